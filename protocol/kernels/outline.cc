// Chooses how a layer is computed, and sizes its plan and scratch memory.
#include "kernels.h"
#include "plan.h"

namespace {

// Vector loops may run this far past the end of any array.
constexpr uint32_t kOverrun = 256;
// Beyond this, a byte holds so few table entries that plain products are faster.
constexpr uint32_t kLargestEntry = 31;

void describeInput(Plan& plan) {
  const Layer& l = plan.layer;
  plan.paddedHeight = l.padTop + l.inputHeight + l.padBottom;
  plan.paddedWidth = l.padLeft + l.inputWidth + l.padRight;
  const bool padded = plan.paddedHeight != l.inputHeight || plan.paddedWidth != l.inputWidth;
  const bool bipolar = l.inputEncoding == kEncodingBipolar;
  const bool isUnsigned = l.inputEncoding == kEncodingUnsigned;
  plan.spreadBipolar = bipolar && padded;
  plan.levelStep = bipolar && !padded ? 2 : 1;
  plan.levelBase = isUnsigned ? 0 : -1;
  plan.padLevel = isUnsigned ? l.padValue : 1;
  plan.topLevel = isUnsigned ? (1 << l.inputBits) - 1 : 2 / plan.levelStep;
  plan.convolvedHeight = (plan.paddedHeight - l.kernelHeight) / l.strideY + 1;
  plan.convolvedWidth = (plan.paddedWidth - l.kernelWidth) / l.strideX + 1;
  plan.positions = plan.convolvedHeight * plan.convolvedWidth;
}

void cutRows(Plan& plan, uint32_t groupSize) {
  plan.groupSize = groupSize;
  plan.rowGroups = divideUp(plan.layer.kernelWidth * plan.layer.inputChannels, groupSize);
  plan.groups = plan.layer.kernelHeight * plan.rowGroups;
}

bool chooseTables(Plan& plan) {
  const Layer& l = plan.layer;
  if (l.weightBits > 2) return false;
  cutRows(plan, 4 / l.weightBits);
  if (l.inputChannels % plan.groupSize != 0 || plan.topLevel >> (8 / plan.groupSize)) return false;

  int32_t lowest = 0, highest = 0;
  for (uint32_t code = 0; code < 1u << l.weightBits; code++) {
    for (const int32_t level : (const int32_t[]){0, int32_t(plan.topLevel)}) {
      const int32_t product = weightValue(l, code) * (level * plan.levelStep + plan.levelBase);
      lowest = min(lowest, product);
      highest = max(highest, product);
    }
  }
  plan.termBase = lowest;
  plan.sumStep = l.weightEncoding == kEncodingBipolar ? plan.levelStep : 1;
  const uint32_t largest = plan.groupSize * (highest - lowest) / plan.sumStep;

  const uint32_t upperHalf = divideUp(plan.convolvedHeight, 2) * plan.convolvedWidth;
  const bool nibbles = 3 * largest <= 15 && plan.topLevel >> (4 / plan.groupSize) == 0;
  uint32_t atOnce;
  if (nibbles && plan.convolvedHeight > 1 && upperHalf >= kTilePixels) {
    plan.method = Method::kPairedTables;
    plan.fieldBits = 4 / plan.groupSize;
    plan.positions = upperHalf;
    plan.pairRows = plan.convolvedHeight / 2;
    atOnce = 3;
  } else if (largest <= kLargestEntry && plan.groups % 2 == 0) {
    plan.method = Method::kTables;
    plan.fieldBits = 8 / plan.groupSize;
    atOnce = 2;
  } else {
    return false;
  }
  plan.groups = roundUp(plan.groups, atOnce);
  plan.burst = 255 / largest / atOnce * atOnce;
  plan.pass = 32767 / largest / plan.burst * plan.burst;
  plan.stride = roundUp(l.outputChannels, kBytes);
  return true;
}

void chooseProducts(Plan& plan) {
  const Layer& l = plan.layer;
  const uint32_t largestWeight = l.weightEncoding == kEncodingUnsigned ? (1 << l.weightBits) - 1
                                 : l.weightEncoding == kEncodingSigned ? 1 << (l.weightBits - 1)
                                                                       : 1;
  const bool fitsByte = l.weightBits + (l.weightEncoding == kEncodingUnsigned) <= 8;
  plan.pass = 32767 / (4 * largestWeight * plan.topLevel);
  plan.method = fitsByte && plan.pass >= 2 ? Method::kBytes : Method::kShorts;
  cutRows(plan, plan.method == Method::kBytes ? 4 : 2);
  plan.sumStep = plan.levelStep;
  plan.stride = roundUp(l.outputChannels, kShorts);
}

void placeArrays(Plan& plan) {
  const Layer& l = plan.layer;
  uint32_t end = 0;
  const auto place = [&end](uint32_t bytes) {
    const uint32_t start = end;
    end += roundUp(bytes + kOverrun, 64);
    return start;
  };

  place(sizeof plan);
  const uint32_t weights = plan.groups * plan.stride;
  plan.weights = place(plan.method == Method::kTables         ? weights / 2
                       : plan.method == Method::kPairedTables ? weights
                                                              : weights * 4);
  plan.pixelStarts = place(4 * max(plan.positions, kTilePixels));
  plan.groupStarts = place(4 * plan.groups);
  plan.tables = place(plan.usesTables() ? 256 * 16 : 0);
  plan.bases = place(4 * plan.stride);
  plan.flags = place(plan.stride);
  plan.parameters = place(4 * plan.words * plan.stride);
  plan.shortRows = place(plan.shortCompare ? 2 * (l.steps + 2) * plan.tileValues : 0);
  plan.planBytes = end;

  end = 0;
  const uint32_t inputs = l.inputHeight * l.inputWidth * l.inputChannels;
  const uint32_t padded = plan.paddedHeight * plan.paddedWidth * l.inputChannels;
  plan.image = place(inputs);
  plan.padded = padded == inputs ? plan.image : place(padded);
  // While a plan is prepared, one filter's weights lie here instead.
  plan.operands = place(2 * padded);
  plan.shortSums = place(2 * 2 * plan.tileValues);
  plan.sums = place(2 * 4 * plan.tileValues);
  plan.levels = place(plan.convolvedHeight * plan.convolvedWidth * plan.stride + plan.tileValues);
  plan.pooled = place(l.outputHeight * l.outputWidth * l.outputChannels);
  plan.scratchBytes = end;
}

}  // namespace

Plan outlinePlan(const Layer& layer) {
  Plan plan = {};
  plan.layer = layer;
  describeInput(plan);
  if (!chooseTables(plan)) chooseProducts(plan);
  plan.tilePixels = plan.positions == 1 ? 1 : kTilePixels;
  plan.tileValues = roundUp(plan.tilePixels * plan.stride, kBytes);
  plan.words = layer.requantiser == kRequantiserThresholds ? layer.steps
               : layer.requantiser == kRequantiserLinear   ? kLinearWordLimits + 1
                                                           : 0;
  plan.shortCompare = layer.requantiser == kRequantiserThresholds &&
                      plan.method != Method::kShorts && plan.groups <= plan.pass;
  placeArrays(plan);
  return plan;
}

void measureLayer(uint8_t* descriptor, uint8_t* sizes) {
  const Plan plan = outlinePlan(load<Layer>(descriptor));
  store(sizes, plan.planBytes);
  store(sizes + 4, plan.scratchBytes);
}
