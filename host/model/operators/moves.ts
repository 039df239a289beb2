/** Operators that move elements and compute nothing. */
import { arrayLike, gatherStrided, sameDims, showDims, sizeOf, stridesOf } from '../../tensor.ts';
import { invalid, unsupported } from '../constants.ts';
import { type Operation, type Value } from '../graph.ts';
import { type NodeReader, type Operator } from '../node-reader.ts';
import { broadcast, broadcastDims } from './pointwise.ts';
import { clamp } from './rounding.ts';

/** Sees `x` as `split`, puts those axes in the order `order`, and sees the result as `dims`. */
function permute(
  x: Value,
  split: readonly number[],
  order: readonly number[],
  dims?: number[],
): Operation {
  const sizes = order.map((axis) => split[axis]);
  const strides = order.map((axis) => stridesOf(split)[axis]);
  const moved = order.filter((axis) => split[axis] !== 1);
  return {
    inputs: [x],
    type: x.type,
    dims: dims ?? sizes,
    role: {
      kind: 'rearrangement',
      keepsOrder: moved.every((axis, i) => i === 0 || moved[i - 1] < axis),
    },
    run: ([data]) => gatherStrided(data, sizes, strides),
  };
}

function Transpose(node: NodeReader): Operation {
  const x = node.input(0);
  const axes = [...x.dims.keys()];
  const order = node.ints('perm') ?? axes.toReversed();
  if (
    !sameDims(
      order.toSorted((a, b) => a - b),
      axes,
    )
  ) {
    throw invalid(`${showDims(order)} is not an order of ${axes.length} axes.`);
  }
  return permute(x, x.dims, order);
}

function DepthToSpace(node: NodeReader): Operation {
  const x = node.input(0);
  const block = node.int('blocksize');
  const [batch, depth, height, width] = x.dims;
  const channels = depth / block ** 2;
  const dims = [batch, channels, height * block, width * block];
  return node.text('mode', 'DCR') === 'CRD'
    ? permute(x, [batch, channels, block, block, height, width], [0, 1, 4, 2, 5, 3], dims)
    : permute(x, [batch, block, block, channels, height, width], [0, 3, 4, 1, 5, 2], dims);
}

function Slice(node: NodeReader): Operation {
  const x = node.input(0);
  const [starts = [], ends = []] = [node.list('starts', 1), node.list('ends', 2)];
  const [axes, steps] = [node.list('axes', 3), node.list('steps', 4)];
  const dims = [...x.dims];
  const strides = stridesOf(dims);
  let offset = 0;
  starts.forEach((start, i) => {
    const axis = node.axis(axes?.[i] ?? i, dims.length);
    const [size, step] = [x.dims[axis], steps?.[i] ?? 1];
    const last = step > 0 ? size : size - 1;
    const first = clamp(start < 0 ? start + size : start, 0, last);
    const end = clamp(ends[i] < 0 ? ends[i] + size : ends[i], step > 0 ? 0 : -1, last);
    dims[axis] = Math.max(0, Math.ceil((end - first) / step));
    offset += first * strides[axis];
    strides[axis] *= step;
  });
  const run: Operation['run'] = ([data]) => gatherStrided(data, dims, strides, offset);
  return { inputs: [x], type: x.type, dims, levels: x.levels, run };
}

function Expand(node: NodeReader): Operation {
  const x = node.input(0);
  const dims = broadcastDims([x.dims, Array.from(node.constant(1, 'shape').data)]);
  return {
    inputs: [x],
    type: x.type,
    dims,
    levels: x.levels,
    run: ([data]) => broadcast(data, x.dims, dims),
  };
}

function Gather(node: NodeReader): Operation {
  const x = node.input(0);
  const indices = node.constant(1, 'indices');
  const axis = node.axis(node.int('axis', 0), x.dims.length);
  const [size, inner] = [x.dims[axis], sizeOf(x.dims.slice(axis + 1))];
  if (indices.data.some((index) => index < -size || index >= size)) {
    throw invalid(`An index lies outside its ${size} elements.`);
  }
  const dims = x.dims.toSpliced(axis, 1, ...indices.dims);
  const run: Operation['run'] = ([data]) => {
    const result = arrayLike(data, sizeOf(dims));
    for (let outer = 0, to = 0; to < result.length; outer += size * inner) {
      for (const index of indices.data) {
        const from = outer + (index < 0 ? index + size : index) * inner;
        result.set(data.subarray(from, from + inner), to);
        to += inner;
      }
    }
    return result;
  };
  return { inputs: [x], type: x.type, dims, levels: x.levels, run };
}

function Concat(node: NodeReader): Operation {
  const first = node.input(0);
  const inputs = node.inputs.map((_, index) => node.input(index));
  const axis = node.axis(node.int('axis'), first.dims.length);
  if (
    !inputs.every(({ dims }) => sameDims(dims.toSpliced(axis, 1), first.dims.toSpliced(axis, 1)))
  ) {
    throw invalid(`It cannot join ${inputs.map(({ dims }) => showDims(dims)).join(' and ')}.`);
  }
  const dims = first.dims.with(
    axis,
    inputs.reduce((sum, input) => sum + input.dims[axis], 0),
  );
  const lengths = inputs.map((input) => sizeOf(input.dims.slice(axis)));
  const run: Operation['run'] = (parts) => {
    const result = arrayLike(parts[0], sizeOf(dims));
    for (let outer = 0, to = 0; to < result.length; outer++) {
      parts.forEach((part, i) => {
        result.set(part.subarray(outer * lengths[i], (outer + 1) * lengths[i]), to);
        to += lengths[i];
      });
    }
    return result;
  };
  const levels = inputs.flatMap((input) => input.levels ?? NaN);
  return { inputs, type: first.type, dims, levels, run };
}

function Pad(node: NodeReader): Operation {
  const x = node.input(0);
  const mode = node.text('mode', 'constant');
  if (mode !== 'constant') throw unsupported(`The padding mode "${mode}" is not supported.`);
  const pads = node.list('pads', 1) ?? [];
  const filler = node.optionalConstant(2, 'value')?.data[0] ?? node.float('value', 0);
  const axes = node.list('axes', 3)?.map((axis) => node.axis(axis, x.dims.length)) ?? [
    ...x.dims.keys(),
  ];
  if (pads.length !== 2 * axes.length)
    throw invalid(`It has ${pads.length} pads for ${axes.length} axes.`);
  const padAt = (axis: number, side: number): number =>
    axes.includes(axis) ? pads[side * axes.length + axes.indexOf(axis)] : 0;
  const dims = x.dims.map((dim, axis) => padAt(axis, 0) + dim + padAt(axis, 1));
  const run: Operation['run'] = ([data]) => {
    const result = arrayLike(data, sizeOf(dims)).fill(filler);
    const copy = (axis: number, from: number, to: number): void => {
      if (axis === dims.length) return void (result[to] = data[from]);
      const before = padAt(axis, 0);
      for (let i = Math.max(0, -before); i < Math.min(x.dims[axis], dims[axis] - before); i++) {
        copy(axis + 1, from * x.dims[axis] + i, to * dims[axis] + i + before);
      }
    };
    copy(0, 0, 0);
    return result;
  };
  return { inputs: [x], type: x.type, dims, levels: x.levels?.concat(filler), run };
}

export const MOVES: Record<string, Operator> = {
  Concat,
  DepthToSpace,
  Expand,
  Gather,
  Pad,
  Slice,
  Transpose,
};
