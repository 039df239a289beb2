/** Operators that read or change shapes and leave the elements in their order. */
import { showDims, sizeOf } from '../../tensor.ts';
import { invalid, makeConstant, storageOf, unsupported } from '../constants.ts';
import { type Constant, type Operation, type Value } from '../graph.ts';
import { type NodeReader, type Operator } from '../node-reader.ts';

function view(input: Value, dims: readonly number[]): Operation {
  if (sizeOf(dims) !== sizeOf(input.dims)) {
    throw invalid(`It cannot make ${showDims(input.dims)} into ${showDims(dims)}.`);
  }
  const role = { kind: 'rearrangement', keepsOrder: true } as const;
  return { inputs: [input], type: input.type, dims, role, run: (data) => data[0] };
}

function fixed({ type, dims, data }: Constant): Operation {
  return { inputs: [], type, dims, run: () => data };
}

function Reshape(node: NodeReader): Operation {
  const x = node.input(0);
  const keepZeros = node.int('allowzero', 0) !== 0;
  const asked = (node.list('shape', 1) ?? []).map((dim, axis) =>
    dim === 0 && !keepZeros ? x.dims[axis] : dim,
  );
  const rest = sizeOf(x.dims) / sizeOf(asked.filter((dim) => dim !== -1));
  return view(
    x,
    asked.map((dim) => (dim === -1 && Number.isInteger(rest) ? rest : dim)),
  );
}

function Flatten(node: NodeReader): Operation {
  const x = node.input(0);
  const axis = node.int('axis', 1);
  return view(x, [sizeOf(x.dims.slice(0, axis)), sizeOf(x.dims.slice(axis))]);
}

function Squeeze(node: NodeReader): Operation {
  const x = node.input(0);
  const axes = node.list('axes', 1)?.map((axis) => node.axis(axis, x.dims.length));
  return view(
    x,
    x.dims.filter((dim, axis) => (axes ? !axes.includes(axis) : dim !== 1)),
  );
}

function Unsqueeze(node: NodeReader): Operation {
  const x = node.input(0);
  const axes = node.list('axes', 1) ?? [];
  const dims = [...x.dims];
  const places = axes.map((axis) => node.axis(axis, x.dims.length + axes.length));
  for (const place of places.toSorted((a, b) => a - b)) dims.splice(place, 0, 1);
  return view(x, dims);
}

function Dropout(node: NodeReader): Operation {
  node.ignore('ratio', 'seed', 'is_test');
  if (node.optionalConstant(2, 'training mode')?.data[0]) {
    throw unsupported('It is in training mode. Export the model in evaluation mode.');
  }
  return view(node.input(0), node.input(0).dims);
}

function Shape(node: NodeReader): Operation {
  const dims = node.input(0).dims.slice(node.int('start', 0), node.int('end', Infinity));
  return fixed(makeConstant('int64', [dims.length], dims));
}

function ConstantNode(node: NodeReader): Operation {
  if (node.has('value_float'))
    return fixed(makeConstant('float32', [], [node.float('value_float', 0)]));
  if (node.has('value_int')) return fixed(makeConstant('int64', [], [node.int('value_int')]));
  const [floats, ints] = [node.floats('value_floats'), node.ints('value_ints')];
  const list = floats ?? ints;
  const constant = list
    ? makeConstant(floats ? 'float32' : 'int64', [list.length], list)
    : node.tensor('value');
  if (!constant) throw unsupported('Its value is not a dense tensor of numbers.');
  return fixed(constant);
}

function ConstantOfShape(node: NodeReader): Operation {
  const dims = Array.from(node.constant(0, 'shape').data);
  const { type, data } = node.tensor('value') ?? makeConstant('float32', [], [0]);
  return { inputs: [], type, dims, run: () => new (storageOf(type))(sizeOf(dims)).fill(data[0]) };
}

export const SHAPES: Record<string, Operator> = {
  Identity: (node) => view(node.input(0), node.input(0).dims),
  Constant: ConstantNode,
  ConstantOfShape,
  Dropout,
  Flatten,
  Reshape,
  Shape,
  Squeeze,
  Unsqueeze,
};
