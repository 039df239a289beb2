// Runs one prepared layer, from its packed input to its packed output.
#include "kernels.h"
#include "multiply.h"
#include "requantise.h"

namespace {

void pad(const Plan& plan, const uint8_t* image, uint8_t* padded) {
  const Layer& l = plan.layer;
  const uint32_t length = l.inputWidth * l.inputChannels, pitch = plan.paddedWidth * l.inputChannels;
  const bool spread = plan.spreadBipolar;
  __builtin_memset(padded, plan.padLevel, plan.paddedHeight * pitch);
  uint8_t* __restrict to = padded + l.padTop * pitch + l.padLeft * l.inputChannels;
  for (uint32_t y = l.inputHeight; y > 0; y--, image += length, to += pitch) {
    for (uint32_t i = 0; i < length; i++) to[i] = spread ? image[i] * 2 : image[i];
  }
}

// Replaces each group of levels by the byte offset of its table.
void numberTables(const Plan& plan, const uint8_t* levels, uint32_t count, int16_t* offsets) {
  const uint32_t size = plan.groupSize, groups = count / size;
  uint8_t places[4];
  for (uint32_t i = 0; i < 4; i++) places[i] = 1 << i % size * plan.fieldBits;
  const U8 place = U8(repeatWord(places));
  for (uint32_t i = 0; i < groups; i += kShorts, levels += size * kShorts) {
    I16 numbers = dotBytes(load<U8>(levels), place);
    if (size == 4) numbers = addPairs(numbers, dotBytes(load<U8>(levels + kBytes), place));
    store(offsets + i, U16(numbers) << 4);
  }
  if (plan.method != Method::kPairedTables) return;
  const Layer& l = plan.layer;
  const uint32_t below = plan.pairRows * l.strideY * plan.paddedWidth * l.inputChannels / size;
  for (uint32_t i = 0; i < groups - below; i += kShorts) {
    store(offsets + i, load<U16>(offsets + i) + (load<U16>(offsets + i + below) << 4));
  }
}

// The input as the plan's method reads it.
const uint8_t* readOperands(const Plan& plan, uint8_t* packed, uint8_t* scratch) {
  const Layer& l = plan.layer;
  const uint32_t count = plan.paddedHeight * plan.paddedWidth * l.inputChannels;
  uint8_t *image = scratch + plan.image, *levels = scratch + plan.padded;
  unpackLevels(packed, l.inputHeight * l.inputWidth * l.inputChannels, l.inputEncoding, l.inputBits, image);
  if (levels != image) pad(plan, image, levels);
  if (plan.method == Method::kBytes) return levels;
  int16_t* operands = reinterpret_cast<int16_t*>(scratch + plan.operands);
  if (plan.usesTables()) {
    numberTables(plan, levels, count, operands);
  } else {
    for (uint32_t i = 0; i < count; i++) operands[i] = levels[i];
  }
  return scratch + plan.operands;
}

template <Method M, uint32_t Pixels>
INLINE void sumPass(const Plan& plan, const Tile<Pixels>& tile, int16_t* sums) {
  if constexpr (M == Method::kPairedTables) sumPairedTables(plan, tile, sums);
  if constexpr (M == Method::kTables) sumTables(plan, tile, sums);
  if constexpr (M == Method::kBytes) sumProducts<I16>(plan, tile, sums);
}

template <Method M, uint32_t Pixels>
void sumWide(const Plan& plan, Tile<Pixels> tile, int16_t* __restrict shorts, uint32_t* __restrict sums) {
  if constexpr (M == Method::kShorts) return sumProducts<U32>(plan, tile, sums);
  const uint32_t values = plan.tileValues * (M == Method::kPairedTables ? 2 : 1);
  __builtin_memset(sums, 0, 4 * values);
  for (; tile.first < plan.groups; tile.first += plan.pass) {
    tile.last = min(tile.first + plan.pass, plan.groups);
    sumPass<M>(plan, tile, shorts);
    for (uint32_t i = 0; i < values; i++) sums[i] += shorts[i];
  }
}

// Turns the wide sums of pixels [pixel, pixel + count) into levels, or into the output itself.
void finishWide(const Plan& plan, uint32_t* __restrict sums, uint32_t pixel, uint32_t count,
                uint8_t* levels, uint8_t* output) {
  const uint32_t filters = plan.layer.outputChannels, step = plan.sumStep;
  const uint32_t* bases = plan.at<uint32_t>(plan.bases);
  for (; count > 0; count--, pixel++, sums += plan.stride) {
    for (uint32_t f = 0; f < filters; f++) sums[f] = sums[f] * step + bases[f];
    if (plan.layer.requantiser == kRequantiserNone) {
      __builtin_memcpy(output + 4 * pixel * filters, sums, 4 * filters);
    } else {
      requantise(plan, reinterpret_cast<int32_t*>(sums), levels + pixel * plan.stride);
    }
  }
}

template <Method M, uint32_t Pixels>
__attribute__((noinline)) void convolve(const Plan& __restrict plan, const uint8_t* operands,
                                        uint8_t* __restrict scratch, uint8_t* output) {
  int16_t* shorts = reinterpret_cast<int16_t*>(scratch + plan.shortSums);
  uint32_t* sums = reinterpret_cast<uint32_t*>(scratch + plan.sums);
  uint8_t* levels = scratch + plan.levels;
  const uint32_t count = min(Pixels, plan.positions);
  for (uint32_t next = 0; next < plan.positions; next += Pixels) {
    const uint32_t first = min(next, plan.positions - count);  // The last tile steps back to fit.
    Tile<Pixels> tile = {{}, 0, plan.groups};
    UNROLL for (uint32_t p = 0; p < Pixels; p++) {
      tile.windows[p] = operands + plan.at<uint32_t>(plan.pixelStarts)[first + p];
    }
    if (plan.shortCompare) {
      sumPass<M>(plan, tile, shorts);
    } else {
      sumWide<M>(plan, tile, shorts, sums);
    }
    UNROLL for (uint32_t half = 0; half < (M == Method::kPairedTables ? 2 : 1); half++) {
      const uint32_t pixel = first + half * plan.pairRows * plan.convolvedWidth;
      if (plan.shortCompare) {
        compareShortSums(plan, shorts + half * plan.tileValues, levels + pixel * plan.stride);
      } else {
        finishWide(plan, sums + half * plan.tileValues, pixel, count, levels, output);
      }
    }
  }
}

template <Method M>
auto convolverFor(const Plan& plan) {
  return plan.tilePixels == 1 ? convolve<M, 1> : convolve<M, kTilePixels>;
}

}  // namespace

void runLayer(uint8_t* memory, uint8_t* activations, uint8_t* scratch) {
  const Plan& plan = *reinterpret_cast<const Plan*>(memory);
  const Layer& l = plan.layer;
  const auto convolver = plan.method == Method::kPairedTables ? convolve<Method::kPairedTables, kTilePixels>
                         : plan.method == Method::kTables     ? convolverFor<Method::kTables>(plan)
                         : plan.method == Method::kBytes      ? convolverFor<Method::kBytes>(plan)
                                                              : convolverFor<Method::kShorts>(plan);
  uint8_t* output = activations + l.outputAddress;
  convolver(plan, readOperands(plan, activations + l.inputAddress, scratch), scratch, output);
  if (l.requantiser == kRequantiserNone) return;

  if (plan.needsPool) pool(plan, scratch + plan.levels, scratch + plan.pooled);
  packLevels(scratch + (plan.needsPool ? plan.pooled : plan.levels),
             l.outputHeight * l.outputWidth * l.outputChannels, l.outputEncoding, l.outputBits, output);
}
