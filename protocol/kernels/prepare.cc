// Fills a plan from the board's weight and parameter memories.
#include "kernels.h"
#include "plan.h"

namespace {

// The codes of one filter, in the order row, column, input channel.
void readFilter(const Layer& l, const uint8_t* weights, uint32_t channels, uint32_t lanes,
                uint32_t filter, uint16_t* codes) {
  const uint32_t length = l.kernelWidth * l.inputChannels;
  const uint32_t tileBytes = channels * lanes / 8;
  const uint32_t chunkBytes = l.weightBits * tileBytes;
  const uint8_t* chunk = weights + l.weightAddress + filter % channels * lanes / 8 +
                         filter / channels * l.kernelHeight * divideUp(length, lanes) * chunkBytes;
  for (uint32_t row = 0; row < l.kernelHeight; row++) {
    for (uint32_t first = 0; first < length; first += lanes, chunk += chunkBytes) {
      for (uint32_t lane = 0; lane < min(lanes, length - first); lane++) {
        uint32_t code = 0;
        for (uint32_t plane = 0; plane < l.weightBits; plane++) {
          code |= (chunk[plane * tileBytes + lane / 8] >> lane % 8 & 1) << plane;
        }
        *codes++ = code;
      }
    }
  }
}

// A vector has one byte for each filter of a block. The even bytes hold the first half of the
// block, so that splitting the sums into 16-bit vectors leaves the filters in order.
void layNibbles(const Plan& plan, uint32_t filter, const uint16_t* codes) {
  const Layer& l = plan.layer;
  const uint32_t perByte = plan.method == Method::kTables ? 2 : 1;
  const uint32_t inBlock = filter % kBytes;
  uint8_t* to = plan.at<uint8_t>(plan.weights) + (filter - inBlock) * (plan.groups / perByte) +
                inBlock % kShorts * 2 + inBlock / kShorts;
  for (uint32_t group = 0; group < plan.groups; group++) {
    uint32_t nibble = kLookupZero;
    if (group < l.kernelHeight * plan.rowGroups) {
      nibble = 0;
      for (uint32_t i = 0; i < plan.groupSize; i++) nibble |= *codes++ << i * l.weightBits;
    }
    to[group / perByte * kBytes] |= nibble << group % perByte * 4;
  }
  plan.at<int32_t>(plan.bases)[filter] = plan.termBase * int32_t(l.kernelHeight * l.kernelWidth * l.inputChannels);
}

// Four bytes for each filter of a block, group after group.
template <class Weight>
void layProducts(const Plan& plan, uint32_t filter, const uint16_t* codes) {
  const Layer& l = plan.layer;
  const uint32_t inBlock = filter % kShorts, size = plan.groupSize;
  Weight* to = plan.at<Weight>(plan.weights) + ((filter - inBlock) * plan.groups + inBlock) * size;
  uint32_t total = 0;
  for (uint32_t row = 0; row < l.kernelHeight; row++) {
    for (uint32_t i = 0; i < l.kernelWidth * l.inputChannels; i++) {
      const int32_t value = weightValue(l, *codes++);
      to[(row * plan.rowGroups + i / size) * kShorts * size + i % size] = value;
      total += value;
    }
  }
  plan.at<uint32_t>(plan.bases)[filter] = total * plan.levelBase;
}

uint32_t tableEntry(const Plan& plan, uint32_t inputs, uint32_t nibble) {
  const uint32_t bits = plan.layer.weightBits;
  uint32_t entry = 0;
  for (uint32_t i = 0; i < plan.groupSize; i++) {
    const int32_t level = min(inputs >> i * plan.fieldBits & ((1 << plan.fieldBits) - 1), plan.topLevel);
    const int32_t weight = weightValue(plan.layer, nibble >> i * bits & ((1 << bits) - 1));
    entry += (weight * (level * plan.levelStep + plan.levelBase) - plan.termBase) / plan.sumStep;
  }
  return entry;
}

void fillTables(const Plan& plan) {
  uint8_t* to = plan.at<uint8_t>(plan.tables);
  for (uint32_t table = 0; table < 256; table++) {
    for (uint32_t nibble = 0; nibble < 16; nibble++) {
      *to++ = plan.method == Method::kTables
                  ? tableEntry(plan, table, nibble)
                  : tableEntry(plan, table % 16, nibble) | tableEntry(plan, table / 16, nibble) << 4;
    }
  }
}

// Byte offsets, among the operands, of each window and of each group within a window.
void fillStarts(const Plan& plan) {
  const Layer& l = plan.layer;
  const auto bytes = [&plan](uint32_t inputs) {
    return plan.usesTables() ? inputs / plan.groupSize * 2 : inputs * (4 / plan.groupSize);
  };
  for (uint32_t i = 0; i < plan.positions; i++) {
    const uint32_t y = i / plan.convolvedWidth * l.strideY, x = i % plan.convolvedWidth * l.strideX;
    plan.at<uint32_t>(plan.pixelStarts)[i] = bytes((y * plan.paddedWidth + x) * l.inputChannels);
  }
  for (uint32_t i = 0; i < l.kernelHeight * plan.rowGroups; i++) {
    const uint32_t row = i / plan.rowGroups * plan.paddedWidth * l.inputChannels;
    plan.at<uint32_t>(plan.groupStarts)[i] = bytes(row + i % plan.rowGroups * plan.groupSize);
  }
}

void readParameters(const Plan& plan, const uint8_t* parameters, uint32_t channels) {
  const Layer& l = plan.layer;
  for (uint32_t filter = 0; filter < l.outputChannels; filter++) {
    const uint32_t inBlock = filter % channels;
    const uint8_t* block = parameters + l.parameterAddress + (filter - inBlock) * (1 + 4 * plan.words);
    plan.at<uint8_t>(plan.flags)[filter] = block[inBlock];
    for (uint32_t word = 0; word < plan.words; word++) {
      plan.at<int32_t>(plan.parameters)[word * plan.stride + filter] =
          load<int32_t>(block + channels + 4 * (word * channels + inBlock));
    }
  }
}

// For each value of a tile: a mask and an addend that mirror the level, then the largest 16-bit
// sum that stays below each threshold.
void fillShortRows(const Plan& plan) {
  const uint32_t steps = plan.layer.steps;
  int16_t* rows = plan.at<int16_t>(plan.shortRows);
  for (uint32_t i = 0; i < plan.tileValues; i++) {
    const uint32_t filter = i % plan.stride;
    const bool mirrored = plan.at<uint8_t>(plan.flags)[filter] & kChannelFlagMirrorBeforePool;
    rows[i] = mirrored ? -1 : 0;
    rows[plan.tileValues + i] = mirrored ? steps + 1 : 0;
    for (uint32_t step = 0; step < steps; step++) {
      const int64_t threshold = plan.at<int32_t>(plan.parameters)[step * plan.stride + filter];
      const int64_t below = (threshold - 1 - plan.at<int32_t>(plan.bases)[filter]) >> (plan.sumStep - 1);
      rows[(step + 2) * plan.tileValues + i] = max<int64_t>(-32768, min<int64_t>(32767, below));
    }
  }
}

bool needsPool(const Plan& plan) {
  const Layer& l = plan.layer;
  bool needed = plan.stride != l.outputChannels || l.outputHeight != plan.convolvedHeight ||
                l.outputWidth != plan.convolvedWidth || l.poolHeight * l.poolWidth != 1;
  for (uint32_t filter = 0; filter < l.outputChannels; filter++) {
    needed |= (plan.at<uint8_t>(plan.flags)[filter] & kChannelFlagMirrorAfterPool) != 0;
  }
  return needed;
}

}  // namespace

void prepareLayer(uint8_t* descriptor, uint8_t* weights, uint8_t* parameters, uint32_t channels,
                  uint32_t lanes, uint8_t* memory, uint8_t* scratch) {
  const Plan outline = outlinePlan(load<Layer>(descriptor));
  __builtin_memset(memory, 0, outline.planBytes);
  store(memory, outline);
  Plan& plan = *reinterpret_cast<Plan*>(memory);

  const auto lay = plan.usesTables()               ? layNibbles
                   : plan.method == Method::kBytes ? layProducts<int8_t>
                                                   : layProducts<int16_t>;
  uint16_t* codes = reinterpret_cast<uint16_t*>(scratch + plan.operands);
  for (uint32_t filter = 0; filter < plan.layer.outputChannels; filter++) {
    readFilter(plan.layer, weights, channels, lanes, filter, codes);
    lay(plan, filter, codes);
  }
  if (plan.usesTables()) fillTables(plan);
  fillStarts(plan);
  if (plan.layer.requantiser != kRequantiserNone) readParameters(plan, parameters, channels);
  if (plan.shortCompare) fillShortRows(plan);
  plan.needsPool = needsPool(plan);
}
