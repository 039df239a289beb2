import { type Result } from '../runtime/model.ts';
import { numeric, sampleDims, showDims, type TensorData } from '../tensor.ts';
import { printable } from './terminal.ts';

const TOP_CLASSES = 3;
const SHOWN_VALUES = 12;

function brief(value: number): string {
  return String(Number(value.toPrecision(4)));
}

/** Indices of the highest scores; the lowest index wins among equals. */
function topClasses(scores: ArrayLike<number>): number[] {
  const indices = Array.from(scores, (_, index) => index);
  return indices.toSorted((a, b) => scores[b] - scores[a]).slice(0, TOP_CLASSES);
}

/** `scores` says that the output is a classifier's. */
export function describeResult(
  name: string,
  { data, dims }: Result<TensorData>,
  scores: boolean,
): string {
  const values = numeric(data);
  if (scores) {
    const classes = topClasses(values).map((index) => `${index} (${brief(values[index])})`);
    return `${printable(name)}: class ${classes.join(', ')}`;
  }
  const shown = Array.from(values.subarray(0, SHOWN_VALUES), brief).join(' ');
  return `${printable(name)}: ${showDims(sampleDims(dims))} ${shown}${values.length > SHOWN_VALUES ? ' …' : ''}`;
}

export function resultAsJson(
  index: number,
  name: string,
  { data, dims }: Result<TensorData>,
  scores: boolean,
): string {
  const values = Array.from(numeric(data));
  const top = scores ? topClasses(values) : undefined;
  return JSON.stringify({ index, input: name, top, dims: sampleDims(dims), data: values });
}
