/** The operators that the board runs. They have no form for the CPU. */
import { gatherStrided, sameDims, showDims, sizeOf } from '../../tensor.ts';
import { invalid, unsupported } from '../constants.ts';
import { type Constant, type Operation, type Product, type Value } from '../graph.ts';
import { type NodeReader, type Operator } from '../node-reader.ts';
import { readWindow } from './window.ts';

function product(x: Value, dims: readonly number[], role: Product): Operation {
  if (x.type !== 'float32') throw unsupported(`It computes in ${x.type}. Export it in float32.`);
  if (role.macs === 0) throw invalid('It has no weights.');
  return { inputs: [x], type: x.type, dims, role };
}

function Conv(node: NodeReader): Operation {
  const x = node.input(0);
  const weights = node.constant(1, 'weights');
  const bias = node.optionalConstant(2, 'bias')?.data;
  const groups = node.int('group', 1);
  const [filters, depth, ...kernel] = weights.dims;
  const { window, sizes } = readWindow(node, kernel);
  if (
    depth * groups !== x.dims[1] ||
    filters % groups !== 0 ||
    !sameDims(node.ints('kernel_shape') ?? kernel, kernel)
  ) {
    throw invalid(
      `Its weights ${showDims(weights.dims)} do not suit the input ${showDims(x.dims)}.`,
    );
  }
  if (bias && bias.length !== filters)
    throw invalid(`It has ${bias.length} biases for ${filters} filters.`);
  const length = depth * sizeOf(kernel);
  return product(x, [1, filters, ...sizes], {
    kind: 'product',
    filters,
    filter: (index) => weights.data.subarray(index * length, (index + 1) * length),
    alpha: 1,
    bias,
    window: { ...window, groups },
    macs: filters * length * sizeOf(sizes),
  });
}

/** `filtersFirst` says that each row of the weights is a filter, and not each column. */
function matrixProduct(
  x: Value,
  weights: Constant,
  filtersFirst: boolean,
): Operation & { role: Product } {
  if (weights.dims.length !== 2)
    throw unsupported(`Its weights are ${showDims(weights.dims)}, not a matrix.`);
  const [filters, length] = filtersFirst ? weights.dims : weights.dims.toReversed();
  if (x.dims.at(-1) !== length) {
    throw invalid(
      `Its weights ${showDims(weights.dims)} do not suit the input ${showDims(x.dims)}.`,
    );
  }
  const role: Product = {
    kind: 'product',
    filters,
    filter: filtersFirst
      ? (index) => weights.data.subarray(index * length, (index + 1) * length)
      : (index) => gatherStrided(weights.data, [length], [filters], index),
    alpha: 1,
    bias: undefined,
    window: undefined,
    macs: filters * sizeOf(x.dims),
  };
  return { ...product(x, x.dims.with(-1, filters), role), role };
}

function Gemm(node: NodeReader): Operation {
  node.expect('transA', 0);
  node.ignore('broadcast');
  const operation = matrixProduct(
    node.input(0),
    node.constant(1, 'weights'),
    node.int('transB', 0) !== 0,
  );
  const [alpha, beta] = [node.float('alpha', 1), node.float('beta', 1)];
  const { filters } = operation.role;
  const c = node.optionalConstant(2, 'bias');
  if (c && c.data.length !== 1 && (c.data.length !== filters || c.dims.at(-1) !== filters)) {
    throw unsupported(`Its bias is ${showDims(c.dims)}, not one value for each output.`);
  }
  const bias =
    c && Float32Array.from({ length: filters }, (_, i) => beta * c.data[i % c.data.length]);
  return { ...operation, role: { ...operation.role, alpha, bias } };
}

export const PRODUCTS: Record<string, Operator> = {
  Conv,
  Gemm,
  MatMul: (node) => matrixProduct(node.input(0), node.constant(1, 'weights'), false),
};
