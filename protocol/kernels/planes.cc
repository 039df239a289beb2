// Between one byte for each level and the packed layout of an activation tensor.
#include "kernels.h"
#include "protocol.h"
#include "simd.h"

namespace {

constexpr uint32_t kWordBytes = kPlaneValues / 8;

// Where plane 0 keeps the bits of value `index` and of those that follow it.
INLINE uint32_t planeOffset(uint32_t index, uint32_t bits) {
  return index / kPlaneValues * kWordBytes * bits + index % kPlaneValues / 8;
}

// 0xFF in byte i where bit i at `from` is set.
INLINE U8 spreadBits(const uint8_t* from) {
  U8 byte, bit;
  UNROLL for (uint32_t i = 0; i < kBytes; i++) {
    byte[i] = i / 8;
    bit[i] = 1 << i % 8;
  }
  return U8((lookup(U8(repeatWord(from)), byte) & bit) == bit);
}

INLINE void gatherBits(U8 mask, uint8_t* to) {
  const uint32_t bits = signBits(mask);
  __builtin_memcpy(to, &bits, kBytes / 8);
}

}  // namespace

void packLevels(uint8_t* levels, uint32_t count, uint32_t encoding, uint32_t bits, uint8_t* packed) {
  if (bits == 8) {
    __builtin_memcpy(packed, levels, count);
    return;
  }
  const bool ternary = encoding == kEncodingTernary;
  __builtin_memset(levels + count, ternary, kPlaneValues);  // Unused bits are zero.
  for (uint32_t i = 0; i < roundUp(count, kPlaneValues); i += kBytes) {
    const U8 level = load<U8>(levels + i);
    uint8_t* to = packed + planeOffset(i, bits);
    if (ternary) {
      gatherBits(U8(level != 1), to);
      gatherBits(U8(level == 0), to + kWordBytes);
      continue;
    }
    U8 bit = U8{} + 1;
    for (uint32_t plane = 0; plane < bits; plane++, bit += bit) {
      gatherBits(U8((level & bit) == bit), to + plane * kWordBytes);
    }
  }
}

void unpackLevels(uint8_t* packed, uint32_t count, uint32_t encoding, uint32_t bits, uint8_t* levels) {
  if (bits == 8) {
    __builtin_memcpy(levels, packed, count);
    return;
  }
  for (uint32_t i = 0; i < count; i += kBytes) {
    const uint8_t* from = packed + planeOffset(i, bits);
    U8 level = {};
    if (encoding == kEncodingTernary) {
      level = 1 + (spreadBits(from) & (spreadBits(from + kWordBytes) | 1));
    } else {
      for (uint32_t plane = bits; plane-- > 0;) {
        level = level + level - spreadBits(from + plane * kWordBytes);
      }
    }
    store(levels + i, level);
  }
}
