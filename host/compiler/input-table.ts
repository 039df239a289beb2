import { InputTable } from '../../protocol/kernels/input-table.ts';
import { findSteps } from './steps.ts';

const { fround } = Math;
const INFINITY_BITS = 0x7f80_0000;
const floatCell = new Float32Array(1);
const bitsCell = new Int32Array(floatCell.buffer);

/** The floats in order: 0 is zero, and ±`INFINITY_BITS` are the infinities. */
function nthFloat(n: number): number {
  bitsCell[0] = Math.abs(n);
  return n < 0 ? -floatCell[0] : floatCell[0];
}

/** The table for one plane, or undefined if some number gives no level. */
export function makeTable(
  curve: (x: number) => number,
  levels: ReadonlyMap<number, number>,
): number[] | undefined {
  const steps = findSteps((n) => curve(nthFloat(n)), levels, -INFINITY_BITS, INFINITY_BITS);
  if (!steps) return undefined;
  const thresholds = Array.from(steps.thresholds, nthFloat);
  const lowest = thresholds.lastIndexOf(-Infinity) + 1;
  const highest = thresholds.findLastIndex((threshold) => !Number.isNaN(threshold)) + 1;
  const slope = fround((highest - lowest - 1) / (thresholds[highest - 1] - thresholds[lowest]));
  const offset = fround(lowest + 1 - thresholds[lowest] * slope);
  const errors = thresholds
    .slice(lowest, highest)
    .map((threshold, i) => Math.abs(fround(fround(threshold * slope) + offset) - (lowest + 1 + i)));
  const margin = Math.max(...errors, 0) + 2 ** -14;

  const table: number[] = [];
  table[InputTable.steps] = thresholds.length;
  table[InputTable.mirrored] = Number(steps.falling);
  [table[InputTable.lowest], table[InputTable.highest]] = [lowest, highest];
  // With no usable line, every value is in doubt and takes the exact search.
  [table[InputTable.slope], table[InputTable.offset], table[InputTable.margin]] =
    slope > 0 && margin < 0.5 ? [slope, offset, margin] : [0, 0, 1];
  return [...table, ...thresholds];
}

/** The inputs that a quantiser tells apart, to half a step beyond its outer thresholds. */
export interface Span {
  readonly low: number;
  readonly high: number;
}

/** The span of each of these tables. With a single threshold it has no width. */
export function tableSpans(tables: Float32Array): Span[] {
  const size = InputTable.thresholds + tables[InputTable.steps];
  return Array.from({ length: tables.length / size }, (_, plane) => {
    const table = tables.subarray(plane * size, (plane + 1) * size);
    const thresholds = table.subarray(InputTable.thresholds).filter(Number.isFinite);
    const [first, last] = [thresholds[0], thresholds[thresholds.length - 1]];
    const halfStep = (last - first) / Math.max(1, thresholds.length - 1) / 2;
    return { low: first - halfStep, high: last + halfStep };
  });
}
