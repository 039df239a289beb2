// The innermost loops. Each sums groups [first, last) for every filter and the pixels of one tile.
#pragma once

#include "plan.h"

template <uint32_t Pixels>
struct Tile {
  const uint8_t* windows[Pixels];
  uint32_t first, last;
};

// Stores a vector of sums, or adds it to those of earlier bursts.
INLINE void addSums(int16_t* to, U16 sums, bool fresh) {
  store(to, fresh ? sums : sums + load<U16>(to));
}

INLINE U8 tableAt(const uint8_t* tables, const uint8_t* operand) {
  return loadTable(tables + load<uint16_t>(operand));
}

// The partners' sums follow the tile's own. Three entries are added as nibbles; the bytes are then
// summed twice, once shifted by a nibble, and that is enough to tell all four nibbles of a 16-bit
// lane apart afterwards, starting from the highest.
INLINE void sumPairedTables(const Plan& plan, const Tile<kTilePixels>& tile, int16_t* sums) {
  const uint32_t* starts = plan.at<uint32_t>(plan.groupStarts);
  const uint8_t* tables = plan.at<uint8_t>(plan.tables);
  const uint32_t stride = plan.stride, partner = plan.tileValues, burst = plan.burst;
  for (uint32_t filter = 0; filter < stride; filter += kBytes) {
    const U8* weights = plan.at<U8>(plan.weights + filter * plan.groups) + tile.first;
    for (uint32_t first = tile.first; first < tile.last; first += burst) {
      U8 plain[kTilePixels] = {}, shifted[kTilePixels] = {};
      const uint32_t* end = starts + min(first + burst, tile.last);
      for (const uint32_t* start = starts + first; start != end; start += 3, weights += 3) {
        UNROLL for (uint32_t p = 0; p < kTilePixels; p++) {
          const U8 three = lookup(tableAt(tables, tile.windows[p] + start[0]), weights[0]) +
                           lookup(tableAt(tables, tile.windows[p] + start[1]), weights[1]) +
                           lookup(tableAt(tables, tile.windows[p] + start[2]), weights[2]);
          plain[p] += three;
          shifted[p] += U8(U16(three) >> 4);
        }
      }
      UNROLL for (uint32_t p = 0; p < kTilePixels; p++) {
        const U16 oddPartner = U16(shifted[p]) >> 8;
        const U16 odd = ((U16(plain[p]) >> 8) - (oddPartner << 4)) & 0xFF;
        const U16 evenPartner = (U16(shifted[p]) - (odd << 4)) & 0xFF;
        const U16 even = (U16(plain[p]) - (evenPartner << 4)) & 0xFF;
        int16_t* to = sums + p * stride + filter;
        addSums(to, even, first == tile.first);
        addSums(to + kShorts, odd, first == tile.first);
        addSums(to + partner, evenPartner, first == tile.first);
        addSums(to + partner + kShorts, oddPartner, first == tile.first);
      }
    }
  }
}

template <uint32_t Pixels, uint32_t Blocks>
INLINE void sumTableBlocks(const Plan& plan, const Tile<Pixels>& tile, uint32_t filter, int16_t* sums) {
  const uint32_t* starts = plan.at<uint32_t>(plan.groupStarts);
  const uint8_t* tables = plan.at<uint8_t>(plan.tables);
  const uint32_t blockVectors = plan.groups / 2, stride = plan.stride, burst = plan.burst;
  const U8* weights = plan.at<U8>(plan.weights + filter * blockVectors) + tile.first / 2;
  for (uint32_t first = tile.first; first < tile.last; first += burst) {
    U8 bytes[Blocks][Pixels] = {};
    const uint32_t* end = starts + min(first + burst, tile.last);
    for (const uint32_t* start = starts + first; start != end; start += 2, weights++) {
      UNROLL for (uint32_t b = 0; b < Blocks; b++) {
        const U8 both = weights[b * blockVectors];
        const U8 low = both & 15, high = U8(U16(both) >> 4) & 15;
        UNROLL for (uint32_t p = 0; p < Pixels; p++) {
          bytes[b][p] += lookup(tableAt(tables, tile.windows[p] + start[0]), low) +
                         lookup(tableAt(tables, tile.windows[p] + start[1]), high);
        }
      }
    }
    UNROLL for (uint32_t b = 0; b < Blocks; b++) {
      UNROLL for (uint32_t p = 0; p < Pixels; p++) {
        int16_t* to = sums + p * stride + filter + b * kBytes;
        addSums(to, U16(bytes[b][p]) & 0xFF, first == tile.first);
        addSums(to + kShorts, U16(bytes[b][p]) >> 8, first == tile.first);
      }
    }
  }
}

// A lone pixel shares each table among several blocks of filters instead.
template <uint32_t Pixels>
INLINE void sumTables(const Plan& plan, const Tile<Pixels>& tile, int16_t* sums) {
  constexpr uint32_t kBlocks = kTilePixels / Pixels;
  uint32_t filter = 0;
  for (; filter + kBlocks * kBytes <= plan.stride; filter += kBlocks * kBytes) {
    sumTableBlocks<Pixels, kBlocks>(plan, tile, filter, sums);
  }
  for (; filter < plan.stride; filter += kBytes) sumTableBlocks<Pixels, 1>(plan, tile, filter, sums);
}

INLINE void addProducts(I16& sums, U32 inputs, U8 weights) { sums += dotBytes(U8(inputs), weights); }
INLINE void addProducts(U32& sums, U32 inputs, U8 weights) { sums += dotShorts(I16(inputs), I16(weights)); }
INLINE void storeProducts(int16_t* to, const I16 (&sums)[2]) { store(to, addPairs(sums[0], sums[1])); }
INLINE void storeProducts(uint32_t* to, const U32 (&sums)[2]) {
  store(to, sums[0]);
  store(to + kInts, sums[1]);
}

// Vector is I16 for products of bytes, and U32 for products of 16-bit values.
template <class Vector, uint32_t Pixels, class Sum>
INLINE void sumProducts(const Plan& plan, const Tile<Pixels>& tile, Sum* sums) {
  const uint32_t* starts = plan.at<uint32_t>(plan.groupStarts);
  const uint32_t stride = plan.stride;
  for (uint32_t filter = 0; filter < stride; filter += kShorts) {
    const U8* weights = plan.at<U8>(plan.weights + 4 * filter * plan.groups) + 2 * tile.first;
    Vector totals[Pixels][2] = {};
    const uint32_t* start = starts + tile.first;
    do {
      UNROLL for (uint32_t p = 0; p < Pixels; p++) {
        const U32 inputs = repeatWord(tile.windows[p] + *start);
        addProducts(totals[p][0], inputs, weights[0]);
        addProducts(totals[p][1], inputs, weights[1]);
      }
      weights += 2;
    } while (++start != starts + tile.last);
    UNROLL for (uint32_t p = 0; p < Pixels; p++) storeProducts(sums + p * stride + filter, totals[p]);
  }
}
