export function roundHalfEven(x: number): number {
  const nearest = Math.round(x);
  return nearest - x === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
}

/** QONNX's rounding modes. The half modes add in float32, as its executor does. */
export const ROUNDING_MODES = new Map<string, (x: number) => number>([
  ['ROUND', roundHalfEven],
  ['HALF_EVEN', roundHalfEven],
  ['CEIL', Math.ceil],
  ['FLOOR', Math.floor],
  ['UP', (x) => Math.sign(x) * Math.ceil(Math.abs(x))],
  ['DOWN', Math.trunc],
  ['ROUND_TO_ZERO', Math.trunc],
  ['HALF_UP', (x) => Math.sign(x) * Math.floor(Math.fround(Math.abs(x) + 0.5))],
  ['HALF_DOWN', (x) => Math.sign(x) * Math.ceil(Math.fround(Math.abs(x) - 0.5))],
]);

export function clamp(x: number, low: number, high: number): number {
  return Math.min(Math.max(x, low), high);
}
