// The only file that knows which processor it is for. Everything else is written once, against
// these vectors and a handful of operations that GCC's vector extensions cannot express.
#pragma once

#include <stddef.h>
#include <stdint.h>

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#elif defined(__wasm_simd128__)
#include <wasm_simd128.h>
#else
#error "The kernels need AVX2, NEON or WebAssembly SIMD."
#endif

#define INLINE inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

#if defined(__AVX2__)
constexpr uint32_t kBytes = 32;
#else
constexpr uint32_t kBytes = 16;
#endif
constexpr uint32_t kShorts = kBytes / 2;
constexpr uint32_t kInts = kBytes / 4;

typedef uint8_t U8 __attribute__((vector_size(kBytes)));
typedef int16_t I16 __attribute__((vector_size(kBytes)));
typedef uint16_t U16 __attribute__((vector_size(kBytes)));
typedef int32_t I32 __attribute__((vector_size(kBytes)));
typedef uint32_t U32 __attribute__((vector_size(kBytes)));
typedef float F32 __attribute__((vector_size(kBytes)));

template <class T>
INLINE T load(const void* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
INLINE void store(void* to, T value) {
  __builtin_memcpy(to, &value, sizeof value);
}

template <class T>
INLINE T min(T a, T b) {
  return a < b ? a : b;
}

template <class T>
INLINE T max(T a, T b) {
  return a > b ? a : b;
}

constexpr uint32_t divideUp(uint32_t value, uint32_t by) { return (value + by - 1) / by; }
constexpr uint32_t roundUp(uint32_t value, uint32_t to) { return divideUp(value, to) * to; }

// loadTable  16 bytes, repeated to fill a vector.
// lookup     table[index] within each run of 16 bytes; kLookupZero gives 0.
// signBits   bit i is set where byte i is 0xFF. Every byte must be 0 or 0xFF.
// dotBytes   unsigned × signed bytes, with neighbouring products added. The sums must fit.
// dotShorts  the same for signed 16-bit values, modulo 2^32.
// addPairs   the sums of neighbours in a, then in b.
// narrow     the values of a, then of b, at half the width. They must be from 0 to 255.
constexpr uint8_t kLookupZero = 0x80;

#if defined(__AVX2__)

INLINE __m256i inOrder(__m256i halves) { return _mm256_permute4x64_epi64(halves, 0xD8); }
INLINE U8 loadTable(const uint8_t* from) {
  return U8(_mm256_broadcastsi128_si256(load<__m128i>(from)));
}
INLINE U8 lookup(U8 table, U8 index) {
  return U8(_mm256_shuffle_epi8(__m256i(table), __m256i(index)));
}
INLINE uint32_t signBits(U8 mask) { return _mm256_movemask_epi8(__m256i(mask)); }
INLINE I16 dotBytes(U8 a, U8 b) { return I16(_mm256_maddubs_epi16(__m256i(a), __m256i(b))); }
INLINE U32 dotShorts(I16 a, I16 b) { return U32(_mm256_madd_epi16(__m256i(a), __m256i(b))); }
INLINE I16 addPairs(I16 a, I16 b) { return I16(inOrder(_mm256_hadd_epi16(__m256i(a), __m256i(b)))); }
INLINE U8 narrow(I16 a, I16 b) { return U8(inOrder(_mm256_packus_epi16(__m256i(a), __m256i(b)))); }
INLINE I16 narrow(I32 a, I32 b) { return I16(inOrder(_mm256_packs_epi32(__m256i(a), __m256i(b)))); }

#else

INLINE U8 loadTable(const uint8_t* from) { return load<U8>(from); }
INLINE I16 dotBytes(U8 a, U8 b) {
  return I16(U16(a) & 0xFF) * (I16(U16(b) << 8) >> 8) + I16(U16(a) >> 8) * (I16(b) >> 8);
}

#if defined(__aarch64__)

INLINE U8 lookup(U8 table, U8 index) { return U8(vqtbl1q_u8(uint8x16_t(table), uint8x16_t(index))); }
INLINE uint32_t signBits(U8 mask) {
  const uint8x16_t bits = uint8x16_t(mask & U8{1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128});
  return vaddv_u8(vget_low_u8(bits)) | vaddv_u8(vget_high_u8(bits)) << 8;
}
INLINE U32 dotShorts(I16 a, I16 b) {
  const int16x8_t x = int16x8_t(a), y = int16x8_t(b);
  return U32(vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y)));
}
INLINE I16 addPairs(I16 a, I16 b) { return I16(vpaddq_s16(int16x8_t(a), int16x8_t(b))); }
INLINE U8 narrow(I16 a, I16 b) { return U8(vuzp1q_u8(uint8x16_t(a), uint8x16_t(b))); }
INLINE I16 narrow(I32 a, I32 b) { return I16(vuzp1q_s16(int16x8_t(a), int16x8_t(b))); }

#else

INLINE U8 lookup(U8 table, U8 index) { return U8(wasm_i8x16_swizzle(v128_t(table), v128_t(index))); }
INLINE uint32_t signBits(U8 mask) { return wasm_i8x16_bitmask(v128_t(mask)); }
INLINE U32 dotShorts(I16 a, I16 b) { return U32(wasm_i32x4_dot_i16x8(v128_t(a), v128_t(b))); }
INLINE U8 narrow(I16 a, I16 b) { return U8(wasm_u8x16_narrow_i16x8(v128_t(a), v128_t(b))); }
INLINE I16 narrow(I32 a, I32 b) { return I16(wasm_i16x8_narrow_i32x4(v128_t(a), v128_t(b))); }
INLINE I16 addPairs(I16 a, I16 b) {
  return narrow(I32(wasm_i32x4_extadd_pairwise_i16x8(v128_t(a))),
                I32(wasm_i32x4_extadd_pairwise_i16x8(v128_t(b))));
}

#endif
#endif

// Four bytes from memory, repeated to fill a vector.
INLINE U32 repeatWord(const void* from) { return U32{} + load<uint32_t>(from); }
