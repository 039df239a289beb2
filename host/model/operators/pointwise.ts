import {
  type DataType,
  gatherStrided,
  type NumericArray,
  showDims,
  sizeOf,
  stridesOf,
} from '../../tensor.ts';
import { invalid, storageOf } from '../constants.ts';
import { type Operation, type Pointwise, type Value } from '../graph.ts';

export function broadcastDims(shapes: readonly (readonly number[])[]): number[] {
  const rank = Math.max(...shapes.map((dims) => dims.length));
  return Array.from({ length: rank }, (_, axis) => {
    const sizes = shapes.map((dims) => dims[axis - rank + dims.length] ?? 1);
    const size = sizes.find((other) => other !== 1) ?? 1;
    if (sizes.every((other) => other === 1 || other === size)) return size;
    throw invalid(`The shapes ${shapes.map(showDims).join(' and ')} do not broadcast.`);
  });
}

/** Repeats `data` to fill the shape `to`. */
export function broadcast(
  data: NumericArray,
  from: readonly number[],
  to: readonly number[],
): NumericArray {
  const own = stridesOf(from).map((stride, axis) => (from[axis] === 1 ? 0 : stride));
  return gatherStrided(
    data,
    to,
    to.map((_, axis) => own[axis - to.length + from.length] ?? 0),
  );
}

/** Rounds a number as storing it in this type does. */
export function rounderOf(type: DataType): (value: number) => number {
  if (type === 'float32') return Math.fround;
  if (type === 'bool') return (value) => Number(value !== 0);
  if (type === 'int64' || type === 'uint64') return Math.trunc;
  const cell = new (storageOf(type))(1);
  return (value) => ((cell[0] = value), cell[0]);
}

interface Traits {
  readonly type?: DataType;
  readonly monotonic?: boolean;
  readonly levels?: readonly number[] | undefined;
}

/** An element-wise operation. Its type is that of the first input unless `traits` say otherwise. */
export function pointwise(
  inputs: readonly Value[],
  compute: Pointwise['apply'],
  { type = inputs[0].type, monotonic = false, levels }: Traits = {},
): Operation {
  const dims = broadcastDims(inputs.map((input) => input.dims));
  const size = sizeOf(dims);
  const Storage = storageOf(type);
  const round = rounderOf(type);
  const apply: Pointwise['apply'] = (a, b, c) => round(compute(a, b, c));
  // A float32 array rounds by itself.
  const element = type === 'float32' ? compute : apply;

  const spread = (data: readonly NumericArray[], index: number): NumericArray => {
    const operand = data[index] ?? data[0];
    const ready = operand.length === 1 || operand.length === size;
    return ready ? operand : broadcast(operand, (inputs[index] ?? inputs[0]).dims, dims);
  };

  return {
    inputs,
    type,
    dims,
    levels,
    // Integers wrap, so only floats keep their order for certain.
    role: {
      kind: 'pointwise',
      apply,
      monotonic: monotonic && (type.startsWith('float') || !!levels),
    },
    run(data) {
      const a = spread(data, 0);
      const b = inputs.length > 1 ? spread(data, 1) : a;
      const c = inputs.length > 2 ? spread(data, 2) : a;
      const [stepA, stepB, stepC] = [
        a.length > 1 ? 1 : 0,
        b.length > 1 ? 1 : 0,
        c.length > 1 ? 1 : 0,
      ];
      const result = new Storage(size);
      for (let i = 0; i < size; i++) result[i] = element(a[i * stepA], b[i * stepB], c[i * stepC]);
      return result;
    },
  };
}

/** The same constant, shaped to broadcast along `axis` of a tensor of this rank. */
export function alongAxis(constant: Value, axis: number, rank: number): Value {
  const dims = Array.from({ length: rank }, (_, i) => (i === axis ? sizeOf(constant.dims) : 1));
  return { ...constant, dims };
}
