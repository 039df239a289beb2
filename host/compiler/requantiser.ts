import { THRESHOLDS_PER_CYCLE } from '../../protocol/cost.ts';
import { ChannelFlag, LinearWord, Requantiser } from '../../protocol/layer.ts';
import { type Curve } from './chain.ts';
import { fitLine, type Line } from './fit.ts';
import { type Alphabet } from './grid.ts';
import { findSteps, indexLevels } from './steps.ts';

/** What the board needs in order to turn one channel's accumulator into a level. */
export interface ChannelParameters {
  readonly flags: number;
  readonly words: ArrayLike<number>;
}

export interface Requantisation {
  readonly kind: number;
  readonly channels: readonly ChannelParameters[];
}

/** A layer's own arithmetic, from the board's accumulator on. */
export interface Response {
  /** Up to the quantised result, leaving out any pooling. */
  readonly whole: Curve;
  /** Up to the pooling. */
  readonly pooled: Curve | undefined;
  /** The least and the greatest accumulator of each channel. */
  readonly ranges: readonly (readonly [low: number, high: number])[];
}

/** Up to this many steps, a table is used rather than a line that could differ on a tie. */
const ALWAYS_EXACT_STEPS = 15;

function lineWords({ multiplier, bias, shift, lowest, highest }: Line): number[] {
  const words: number[] = [];
  words[LinearWord.multiplier] = multiplier;
  words[LinearWord.biasLow] = bias >>> 0;
  words[LinearWord.biasHigh] = Math.floor(bias / 2 ** 32);
  words[LinearWord.shift] = shift;
  words[LinearWord.limits] = lowest | (highest << 16);
  return words;
}

/** Undefined if some accumulator gives no level at all, as when the arithmetic makes a NaN. */
export function planRequantiser(
  { whole, pooled, ranges }: Response,
  alphabet: Alphabet,
): Requantisation | undefined {
  const levels = indexLevels(alphabet.values);
  const tables: { flags: number; words: Float64Array }[] = [];
  for (const [channel, [low, high]] of ranges.entries()) {
    const steps = findSteps((sum) => whole(sum, channel), levels, low, high);
    if (!steps) return undefined;
    // The pool must pick the sum that the model's pool picks; what follows it may turn that over.
    const before = pooled ? pooled(high, channel) < pooled(low, channel) : steps.falling;
    const after = before !== steps.falling;
    const flags =
      (before ? ChannelFlag.mirrorBeforePool : 0) | (after ? ChannelFlag.mirrorAfterPool : 0);
    tables.push({ flags, words: steps.thresholds });
  }

  const steps = levels.size - 1;
  const byTable = { kind: Requantiser.thresholds, channels: tables };
  if (steps <= THRESHOLDS_PER_CYCLE) return byTable;
  const channels: ChannelParameters[] = [];
  for (const [channel, { flags, words }] of tables.entries()) {
    const line = fitLine(words, ...ranges[channel]);
    if (!line || (!line.exact && steps <= ALWAYS_EXACT_STEPS)) return byTable;
    channels.push({ flags: flags | line.ties, words: lineWords(line) });
  }
  return { kind: Requantiser.linear, channels };
}
