// Turns a frame of floats into levels, by the thresholds that the compiler found for it.
#include "kernels.h"
#include "protocol.h"
#include "simd.h"

namespace {

// The definition: the level counts the thresholds that x reaches. A NaN is never reached.
INLINE uint32_t search(const float* table, float x) {
  uint32_t low = 0, high = table[kInputTableSteps];
  while (low < high) {
    const uint32_t middle = (low + high) / 2;
    if (x >= table[kInputTableThresholds + middle]) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

template <uint32_t Steps>
struct Compare {
  F32 thresholds[Steps];

  explicit Compare(const float* table) {
    for (uint32_t i = 0; i < Steps; i++) thresholds[i] = table[kInputTableThresholds + i] - F32{};
  }

  INLINE I32 operator()(F32 x, I32&) const {
    I32 level = {};
    UNROLL for (const F32& threshold : thresholds) level -= x >= threshold;
    return level;
  }
};

// A straight line through the thresholds, which is trusted except close to a step.
struct Estimate {
  float slope, offset, trusted;
  F32 lowest, highest;

  explicit Estimate(const float* table)
      : slope(table[kInputTableSlope]),
        offset(table[kInputTableOffset]),
        trusted(0.5f - table[kInputTableMargin]),
        lowest(F32{} + table[kInputTableLowest] + 0.5f),
        highest(F32{} + table[kInputTableHighest] + 0.5f) {}

  INLINE I32 operator()(F32 x, I32& doubtful) const {
    const F32 y = min(max(x * slope + offset, lowest), highest);
    const I32 level = __builtin_convertvector(y, I32);
    const F32 fromCentre = y - __builtin_convertvector(level, F32) - 0.5f;
    doubtful |= F32(I32(fromCentre) & 0x7FFFFFFF) >= trusted;
    return level;
  }
};

// Returns whether every value was a number.
template <class Method>
bool quantisePlane(const float* values, uint32_t length, const float* table, uint8_t* levels) {
  const Method method(table);
  bool numbers = true;
  const auto exactly = [&](uint32_t from, uint32_t to) {
    for (uint32_t i = from; i < to; i++) {
      numbers &= values[i] == values[i];
      levels[i] = search(table, values[i]);
    }
  };
  uint32_t i = 0;
  for (; i + kBytes <= length; i += kBytes) {
    I32 parts[4], doubtful = {};
    F32 sum = {};
    UNROLL for (uint32_t part = 0; part < 4; part++) {
      const F32 x = load<F32>(values + i + part * kInts);
      parts[part] = method(x, doubtful);
      sum = part == 0 ? x : sum + x;
    }
    store(levels + i, narrow(narrow(parts[0], parts[1]), narrow(parts[2], parts[3])));
    if (__builtin_expect(signBits(U8(doubtful | (sum != sum))) != 0, 0)) exactly(i, i + kBytes);
  }
  exactly(i, length);
  if (table[kInputTableMirrored] != 0) {
    const uint8_t steps = table[kInputTableSteps];
    for (i = 0; i < length; i++) levels[i] = steps - levels[i];
  }
  return numbers;
}

// Three planes into pixels, 16 pixels to a run of a vector. It reads and writes past the end.
void interleaveColours(const uint8_t* planes, uint32_t length, uint8_t* pixels) {
  U8 picks[3][3];
  for (uint32_t part = 0; part < 3; part++) {
    for (uint32_t plane = 0; plane < 3; plane++) {
      for (uint32_t i = 0; i < kBytes; i++) {
        const uint32_t at = part * 16 + i % 16;
        picks[part][plane][i] = at % 3 == plane ? at / 3 : kLookupZero;
      }
    }
  }
  for (uint32_t i = 0; i < length; i += kBytes) {
    U8 colours[3];
    UNROLL for (uint32_t plane = 0; plane < 3; plane++) {
      colours[plane] = load<U8>(planes + plane * length + i);
    }
    UNROLL for (uint32_t part = 0; part < 3; part++) {
      const U8 mixed = lookup(colours[0], picks[part][0]) | lookup(colours[1], picks[part][1]) |
                       lookup(colours[2], picks[part][2]);
      UNROLL for (uint32_t run = 0; run < kBytes; run += 16) {
        __builtin_memcpy(pixels + (i + run) * 3 + part * 16,
                         reinterpret_cast<const uint8_t*>(&mixed) + run, 16);
      }
    }
  }
}

}  // namespace

uint32_t quantise(const float* values, uint32_t planes, uint32_t length, uint8_t* tables,
                  uint8_t* levels, uint8_t* scratch) {
  const float* table = reinterpret_cast<const float*>(tables);
  const uint32_t steps = table[kInputTableSteps];
  const auto method = steps == 1   ? quantisePlane<Compare<1>>
                      : steps == 2 ? quantisePlane<Compare<2>>
                      : steps == 3 ? quantisePlane<Compare<3>>
                                   : quantisePlane<Estimate>;
  if (planes == 1) return method(values, length, table, levels);
  for (uint32_t plane = 0; plane < planes; plane++, table += kInputTableThresholds + steps) {
    if (!method(values + plane * length, length, table, scratch + plane * length)) return false;
  }
  if (planes == 3) {
    interleaveColours(scratch, length, levels);
    return true;
  }
  for (uint32_t plane = 0; plane < planes; plane++) {
    for (uint32_t i = 0; i < length; i++) levels[i * planes + plane] = scratch[plane * length + i];
  }
  return true;
}
