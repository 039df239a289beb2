import { MAX_ACTIVATION_BITS } from '../../protocol/layer.ts';
import { type DataType } from '../tensor.ts';
import { isConstant, type Operation, type Value } from './graph.ts';

export const MAX_LEVELS = 2 ** MAX_ACTIVATION_BITS;

/** The one value that fills a constant, if there is only one. */
export function uniformValue({ data }: Value): number | undefined {
  return data?.every((element) => element === data[0]) ? data[0] : undefined;
}

export function integersBetween(low: number, high: number): number[] {
  return Array.from({ length: high - low + 1 }, (_, i) => low + i);
}

export function levelsOfType(type: DataType): number[] | undefined {
  if (type === 'bool') return [0, 1];
  if (type === 'int8') return integersBetween(-128, 127);
  return type === 'uint8' ? integersBetween(0, 255) : undefined;
}

/** The levels that follow from those of the one input that varies. */
function inheritedLevels({ inputs, role }: Operation): readonly number[] | undefined {
  const varying = inputs.filter((input) => !isConstant(input));
  const levels = varying.length === 1 ? varying[0].levels : undefined;
  if (role?.kind === 'rearrangement' || role?.kind === 'maxPool') return levels;
  if (!levels || role?.kind !== 'pointwise') return undefined;
  const fixed = inputs.map((input) => (isConstant(input) ? (uniformValue(input) ?? NaN) : 0));
  if (fixed.some(Number.isNaN)) return undefined;
  const position = inputs.indexOf(varying[0]);
  return levels.map((level) => role.apply(...(fixed.with(position, level) as [0, 0, 0])));
}

/** Every value that the result can have, if there are few. This is what "quantised" means here. */
export function levelsOf(operation: Operation): number[] | undefined {
  const levels = inheritedLevels(operation) ?? operation.levels ?? levelsOfType(operation.type);
  return levels?.every(Number.isFinite)
    ? [...new Set(levels)].toSorted((a, b) => a - b)
    : undefined;
}
