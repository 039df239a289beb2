import { ChannelFlag, MULTIPLIER_BITS } from '../../protocol/layer.ts';

/** `clamp((accumulator × multiplier + bias) >> shift, lowest, highest)`, as the board computes it. */
export interface Line {
  readonly multiplier: number;
  readonly bias: number;
  readonly shift: number;
  readonly lowest: number;
  readonly highest: number;
  /** A `ChannelFlag` for ties, or 0. */
  readonly ties: number;
  /** Whether it steps at exactly the thresholds, and not only within the float32 error bound. */
  readonly exact: boolean;
}

/** The float32 error of a value before rounding, relative to the terms that made it. */
const ERROR_BOUND = 2 ** -21;
const MAX_SHIFT = 44;

/**
 * Fits a line to the thresholds of one channel, whose accumulator runs from `low` to `high`.
 * Undefined if none steps within the error bound of all of them.
 */
export function fitLine(thresholds: Float64Array, low: number, high: number): Line | undefined {
  const lowest = thresholds.findLastIndex((threshold) => threshold <= low) + 1;
  const highest = thresholds.findLastIndex((threshold) => threshold <= high) + 1;
  const [first, last] = [thresholds[lowest] ?? 0, thresholds[highest - 1] ?? 0];
  if (lowest === highest)
    return { multiplier: 0, bias: 0, shift: 0, lowest, highest, ties: 0, exact: true };

  // The steepest slope that could fit sets the shift, so that the multiplier uses its bits.
  const steepest =
    last - first > 1 ? (highest - lowest) / (last - first - 1) : 2 * thresholds.length;
  const shift = Math.min(MAX_SHIFT, MULTIPLIER_BITS - Math.floor(Math.log2(steepest)) - 1);
  const unit = 2 ** shift;

  /** The biases that put every step in its place, counted from the first threshold. */
  const biases = (multiplier: number, ties: number): { least: number; most: number } => {
    let [least, most] = [-Infinity, Infinity];
    for (let level = lowest + 1; level <= highest; level++) {
      const lowered = ties & (level % 2 ? ChannelFlag.oddTiesDown : ChannelFlag.evenTiesDown);
      const needed =
        level * unit + (lowered ? 1 : 0) - (thresholds[level - 1] - first) * multiplier;
      least = Math.max(least, needed);
      most = Math.min(most, needed + multiplier - 1);
    }
    return { least, most };
  };

  let best: (Line & { slack: number }) | undefined;
  for (const ties of [0, ChannelFlag.evenTiesDown, ChannelFlag.oddTiesDown]) {
    const slackOf = (multiplier: number): number => {
      const { least, most } = biases(multiplier, ties);
      return most - least;
    };
    // The slack is concave in the multiplier.
    let multiplier = 1;
    for (let top = 2 ** MULTIPLIER_BITS - 1; multiplier < top;) {
      const middle = Math.floor((multiplier + top) / 2);
      if (slackOf(middle + 1) > slackOf(middle)) multiplier = middle + 1;
      else top = middle;
    }
    const { least, most } = biases(multiplier, ties);
    const bias = Math.floor((least + most) / 2) - first * multiplier;
    const slack = most - least;
    if (!Number.isSafeInteger(bias) || !Number.isSafeInteger(first * multiplier)) continue;
    if (slack > (best?.slack ?? -Infinity)) {
      best = { multiplier, bias, shift, lowest, highest, ties, exact: slack >= 0, slack };
    }
    if (slack >= 0) break;
  }
  if (!best) return undefined;
  const terms =
    best.multiplier * Math.max(Math.abs(first), Math.abs(last)) + (thresholds.length + 1) * unit;
  return -best.slack / 2 <= ERROR_BOUND * terms ? best : undefined;
}
