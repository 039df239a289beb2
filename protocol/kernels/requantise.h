// From a tile's sums to levels, and from levels to their pooled maxima.
#pragma once

#include "plan.h"

INLINE void compareShortSums(const Plan& plan, const int16_t* sums, uint8_t* levels) {
  const uint32_t values = plan.tileValues, rows = plan.layer.steps + 2;
  const int16_t* table = plan.at<int16_t>(plan.shortRows);
  for (uint32_t i = 0; i < values; i += kBytes) {
    const I16 low = load<I16>(sums + i), high = load<I16>(sums + i + kShorts);
    I16 counts[2] = {};
    for (uint32_t row = 2; row < rows; row++) {
      counts[0] -= low > load<I16>(table + row * values + i);
      counts[1] -= high > load<I16>(table + row * values + i + kShorts);
    }
    UNROLL for (uint32_t half = 0; half < 2; half++) {
      const int16_t* mirror = table + i + half * kShorts;
      counts[half] = (counts[half] ^ load<I16>(mirror)) + load<I16>(mirror + values);
    }
    store(levels + i, narrow(counts[0], counts[1]));
  }
}

INLINE uint32_t linearLevel(const Plan& plan, uint32_t filter, int32_t accumulator) {
  const auto word = [&](uint32_t row) { return plan.at<uint32_t>(plan.parameters)[row * plan.stride + filter]; };
  const int64_t multiplier = word(kLinearWordMultiplier) & ((1 << kMultiplierBits) - 1);
  const uint64_t bias = uint64_t(word(kLinearWordBiasHigh)) << 32 | word(kLinearWordBiasLow);
  const int64_t scaled = uint64_t(accumulator * multiplier) + bias;
  const uint32_t shift = word(kLinearWordShift) & 63, limits = word(kLinearWordLimits);
  int64_t level = scaled >> shift;
  if (uint64_t(level) << shift == uint64_t(scaled) && level > 0) {
    const uint32_t flag = level & 1 ? kChannelFlagOddTiesDown : kChannelFlagEvenTiesDown;
    level -= (plan.at<uint8_t>(plan.flags)[filter] & flag) != 0;
  }
  return min<int64_t>(max<int64_t>(level, limits & 0xFFFF), min<uint32_t>(limits >> 16, plan.layer.steps));
}

// One pixel's accumulators.
inline void requantise(const Plan& plan, const int32_t* __restrict accumulators, uint8_t* __restrict levels) {
  const uint32_t filters = plan.layer.outputChannels, steps = plan.layer.steps;
  if (plan.layer.requantiser == kRequantiserLinear) {
    for (uint32_t f = 0; f < filters; f++) levels[f] = linearLevel(plan, f, accumulators[f]);
  } else {
    __builtin_memset(levels, 0, filters);
    for (uint32_t step = 0; step < steps; step++) {
      const int32_t* thresholds = plan.at<int32_t>(plan.parameters) + step * plan.stride;
      for (uint32_t f = 0; f < filters; f++) levels[f] += accumulators[f] >= thresholds[f];
    }
  }
  const uint8_t* flags = plan.at<uint8_t>(plan.flags);
  for (uint32_t f = 0; f < filters; f++) {
    levels[f] = flags[f] & kChannelFlagMirrorBeforePool ? steps - levels[f] : levels[f];
  }
}

// It also drops the unused channels: each pixel overwrites what the last wrote past its end.
inline void pool(const Plan& plan, const uint8_t* levels, uint8_t* pooled) {
  const Layer l = plan.layer;
  const int32_t height = plan.convolvedHeight, width = plan.convolvedWidth, stride = plan.stride;
  const uint8_t* flags = plan.at<uint8_t>(plan.flags);
  for (int32_t y = 0; y < l.outputHeight; y++) {
    const int32_t top = y * l.poolStrideY - l.poolPadTop, bottom = min(top + l.poolHeight, height);
    for (int32_t x = 0; x < l.outputWidth; x++, pooled += l.outputChannels) {
      const int32_t left = x * l.poolStrideX - l.poolPadLeft, right = min(left + l.poolWidth, width);
      for (uint32_t f = 0; f < l.outputChannels; f += kBytes) {
        U8 largest = {};
        for (int32_t row = max(top, 0); row < bottom; row++) {
          for (int32_t column = max(left, 0); column < right; column++) {
            largest = max(largest, load<U8>(levels + (row * width + column) * stride + f));
          }
        }
        const U8 mirrored = load<U8>(flags + f) & uint8_t(kChannelFlagMirrorAfterPool);
        store(pooled + f, mirrored == 0 ? largest : uint8_t(l.steps) - largest);
      }
    }
  }
}
