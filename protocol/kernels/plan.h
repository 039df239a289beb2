// A layer, laid out again for this processor. A plan holds offsets, so that it can be moved.
#pragma once

#include "protocol.h"
#include "simd.h"

// Four ways to the same sums, from the fastest to the most general.
enum class Method : uint32_t {
  // Two or four narrow weights make a nibble, which picks their dot product with as many inputs
  // from a table of 16. Here a table's entry holds the products of two pixels, a nibble each.
  kPairedTables,
  kTables,  // The same for one pixel, which leaves room for wider inputs.
  kBytes,   // Products of bytes, summed in 16 bits.
  kShorts,  // Products of 16-bit values, summed in 32 bits.
};

constexpr uint32_t kTilePixels = 4;

struct Plan {
  Layer layer;
  Method method;

  // A level u of the padded input stands for u × levelStep + levelBase.
  uint32_t paddedHeight, paddedWidth;
  uint32_t topLevel, padLevel;
  int32_t levelStep, levelBase;
  bool spreadBipolar;  // Bipolar levels are doubled, to make room for padding between them.

  // The kernel's rows are cut into groups of inputs, and one instruction takes one group.
  uint32_t groupSize, rowGroups, groups;
  uint32_t fieldBits;  // Bits that an input takes in a table's number.
  uint32_t burst;      // Groups whose table entries can be summed in a byte.
  uint32_t pass;       // Groups that can be summed in 16 bits.

  // A product is a table's term × sumStep + termBase; an accumulator is a sum × sumStep + its base.
  int32_t sumStep, termBase;

  uint32_t convolvedHeight, convolvedWidth;
  uint32_t positions;   // Pixels to visit; with paired tables, those of the upper half.
  uint32_t pairRows;    // How far below a pixel its partner lies.
  uint32_t tilePixels;  // Pixels visited at once.
  uint32_t stride;      // Output channels, rounded up to whole vectors.
  uint32_t tileValues;
  uint32_t words;      // Parameters for each channel.
  bool shortCompare;   // The 16-bit sums are compared with thresholds as they are.
  bool needsPool;

  // Offsets from the plan's start.
  uint32_t pixelStarts, groupStarts, weights, tables, bases, flags, parameters, shortRows;
  // Offsets in the scratch memory.
  uint32_t image, padded, operands, shortSums, sums, levels, pooled;
  uint32_t planBytes, scratchBytes;

  template <class T>
  T* at(uint32_t offset) const {
    return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(this) + offset);
  }

  bool usesTables() const { return method == Method::kPairedTables || method == Method::kTables; }
};

// Chooses the method and works out every size, from the descriptor alone.
Plan outlinePlan(const Layer& layer);

// The integer that a weight's code stands for.
inline int32_t weightValue(const Layer& layer, uint32_t code) {
  switch (layer.weightEncoding) {
    case kEncodingBipolar:
      return code ? 1 : -1;
    case kEncodingTernary:
      return code & 1 ? (code & 2 ? -1 : 1) : 0;
    case kEncodingSigned:
      return int32_t(code) - int32_t(code >> (layer.weightBits - 1) << layer.weightBits);
    default:
      return code;
  }
}
