import { BIPOLAR, Encoding, type Format, TERNARY } from '../../protocol/layer.ts';
import { MAX_LEVELS } from '../model/levels.ts';

/** How far a value may lie from its grid point, relative to itself: a few float32 roundings. */
const TOLERANCE = 2 ** -22;

/**
 * The largest step of which every value is a whole multiple, none beyond ±`limit`. It is found from
 * the values alone, so it does not matter which operators, if any, quantised them.
 */
export function findStep(values: ArrayLike<number>, limit: number): number | undefined {
  let [smallest, largest] = [Infinity, 0];
  for (let i = 0; i < values.length; i++) {
    const size = Math.abs(values[i]);
    if (size < smallest && size > 0) smallest = size;
    largest = Math.max(largest, size);
  }
  if (largest === 0) return 1;
  // The value that ruled one step out is likely to rule out the next, so the scan goes on from it.
  let at = 0;
  for (let parts = 1; (largest / smallest) * parts < limit + 0.5; parts++) {
    const inverse = parts / smallest;
    let passed = 0;
    for (; passed < values.length; passed++, at = at + 1 === values.length ? 0 : at + 1) {
      const multiple = values[at] * inverse;
      if (Math.abs(multiple - Math.floor(multiple + 0.5)) > Math.abs(multiple) * TOLERANCE) break;
    }
    if (passed === values.length) return smallest / parts;
  }
  return undefined;
}

function bitsFor(largest: number): number {
  return Math.max(1, 32 - Math.clz32(largest));
}

/** The narrowest format for weights from `low` to `high`. */
export function weightFormat(low: number, high: number, hasZero: boolean): Format {
  if (low >= -1 && high <= 1 && !hasZero) return BIPOLAR;
  if (low >= 0) return { encoding: Encoding.unsigned, bits: bitsFor(high) };
  if (low >= -1 && high <= 1) return TERNARY;
  return { encoding: Encoding.signed, bits: 1 + bitsFor(Math.max(high, -low - 1)) };
}

/** How the values of a quantised tensor are held on the board. */
export interface Alphabet {
  readonly format: Format;
  /** The tensor's value at each level. */
  readonly values: readonly number[];
  /** Where the values are evenly spaced: each is `step × (the board's integer − zero)`. */
  readonly grid?: { readonly step: number; readonly zero: number };
}

export function alphabetOf(levels: readonly number[]): Alphabet | undefined {
  const step = findStep(levels, MAX_LEVELS - 1);
  const integers = levels.map((level) => Math.round(level / (step ?? NaN)));
  const [low, high] = [Math.min(integers[0], 0), Math.max(integers[integers.length - 1], 0)];
  if (step === undefined || high - low >= MAX_LEVELS) {
    const format = { encoding: Encoding.unsigned, bits: bitsFor(levels.length - 1) };
    return levels.length <= MAX_LEVELS ? { format, values: levels } : undefined;
  }
  if (low === -1 && high === 1 && levels.length <= 3) {
    const format = levels.includes(0) ? TERNARY : BIPOLAR;
    return { format, values: levels, grid: { step, zero: 0 } };
  }
  const values = Array.from({ length: high - low + 1 }, (_, level) =>
    Math.fround((low + level) * step),
  );
  integers.forEach((integer, i) => (values[integer - low] = levels[i]));
  const format = { encoding: Encoding.unsigned, bits: bitsFor(high - low) };
  return { format, values, grid: { step, zero: -low } };
}

/** The lowest and the highest integer that the board multiplies by. */
export function integerRange({ format, values }: Alphabet): [low: number, high: number] {
  return format.encoding === Encoding.unsigned ? [0, values.length - 1] : [-1, 1];
}
