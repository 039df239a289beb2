/** Where a monotonic function of an integer passes from one level to the next. */
export interface Steps {
  /** For each step, the least argument at or above it: `low` if all are, `high + 1` if none is. */
  readonly thresholds: Float64Array;
  /** The level is `thresholds.length` less the steps reached, and not that count itself. */
  readonly falling: boolean;
}

/**
 * Bisects the function itself between `low` and `high`, so no algebra has to agree with its float32
 * arithmetic. `levels` are its possible results, rising. Undefined if it gives any other.
 */
export function findSteps(
  evaluate: (argument: number) => number,
  levels: ReadonlyMap<number, number>,
  low: number,
  high: number,
): Steps | undefined {
  const steps = levels.size - 1;
  const levelAt = (argument: number): number => levels.get(evaluate(argument)) ?? NaN;
  const [first, last] = [levelAt(low), levelAt(high)];
  const falling = last < first;
  const count = (level: number): number => (falling ? steps - level : level);
  const thresholds = new Float64Array(steps).fill(high + 1).fill(low, 0, count(first));

  const search = (from: number, to: number, below: number, above: number): boolean => {
    if (!(below < above)) return below === above;
    if (to - from === 1) return Boolean(thresholds.fill(to, below, above));
    const middle = Math.floor((from + to) / 2);
    const reached = count(levelAt(middle));
    return search(from, middle, below, reached) && search(middle, to, reached, above);
  };
  return search(low, high, count(first), count(last)) ? { thresholds, falling } : undefined;
}

/** Maps each value to its place in the list. */
export function indexLevels(values: readonly number[]): Map<number, number> {
  return new Map(values.map((value, level) => [value, level]));
}
