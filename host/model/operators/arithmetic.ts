import { elementType, invalid, makeConstant } from '../constants.ts';
import { isConstant, type Operation } from '../graph.ts';
import { type NodeReader, type Operator } from '../node-reader.ts';
import { alongAxis, pointwise } from './pointwise.ts';
import { clamp, roundHalfEven } from './rounding.ts';

const { fround } = Math;
const MONOTONIC = { monotonic: true };

function unary(compute: (x: number) => number, monotonic: boolean): Operator {
  return (node) => pointwise([node.input(0)], compute, { monotonic });
}

function binary(compute: (a: number, b: number) => number, monotonic: boolean): Operator {
  return (node) => pointwise([node.input(0), node.input(1)], compute, { monotonic });
}

function comparison(holds: (a: number, b: number) => boolean, monotonic: boolean): Operator {
  const traits = { type: 'bool', monotonic, levels: [0, 1] } as const;
  return (node) => pointwise([node.input(0), node.input(1)], (a, b) => Number(holds(a, b)), traits);
}

/** Min, Max and Sum take any number of inputs; up to three are supported. */
function variadic(combine: (a: number, b: number) => number): Operator {
  return (node) => {
    const inputs = node.inputs.map((_, index) => node.input(index));
    if (inputs.length === 1) return pointwise(inputs, (a) => a, MONOTONIC);
    if (inputs.length === 2) return pointwise(inputs, combine, MONOTONIC);
    if (inputs.length !== 3) throw invalid(`It has ${inputs.length} inputs; 1 to 3 are supported.`);
    return pointwise(inputs, (a, b, c) => combine(fround(combine(a, b)), c), MONOTONIC);
  };
}

/** Folded to one multiplication and one addition in float32, in ONNX Runtime's order. */
function BatchNormalization(node: NodeReader): Operation {
  const x = node.input(0);
  const [gamma, beta, mean, variance] = [1, 2, 3, 4].map(
    (i) => node.constant(i, 'statistics').data,
  );
  const epsilon = node.float('epsilon', 1e-5);
  node.ignore('momentum', 'is_test');
  node.expect('spatial', 1);
  node.expect('training_mode', 0);
  if ([gamma, beta, mean, variance].some(({ length }) => length !== x.dims[1])) {
    throw invalid(`Its statistics are not one value for each of ${x.dims[1]} channels.`);
  }
  const scales = Float32Array.from(
    gamma,
    (g, c) => fround(1 / fround(Math.sqrt(fround(variance[c] + epsilon)))) * g,
  );
  const shifts = Float32Array.from(beta, (b, c) => b - fround(mean[c] * scales[c]));
  const operands = [scales, shifts].map((values) =>
    alongAxis(makeConstant('float32', [values.length], values), 1, x.dims.length),
  );
  return pointwise(
    [x, ...operands],
    (value, scale, shift) => fround(value * scale) + shift,
    MONOTONIC,
  );
}

function Clip(node: NodeReader): Operation {
  const x = node.input(0);
  const low = node.optionalConstant(1, 'minimum')?.data[0] ?? node.float('min', -Infinity);
  const high = node.optionalConstant(2, 'maximum')?.data[0] ?? node.float('max', Infinity);
  const levels = x.levels?.map((level) => clamp(level, low, high));
  return pointwise([x], (value) => clamp(value, low, high), { monotonic: true, levels });
}

export const ARITHMETIC: Record<string, Operator> = {
  Add: binary((a, b) => a + b, true),
  Sub: binary((a, b) => a - b, true),
  Mul: binary((a, b) => a * b, true),
  Div: (node) => binary((a, b) => a / b, isConstant(node.input(1)))(node),
  Pow: binary((a, b) => a ** b, false),
  Min: variadic(Math.min),
  Max: variadic(Math.max),
  Sum: variadic((a, b) => a + b),

  Neg: unary((x) => -x, true),
  Abs: unary(Math.abs, false),
  Reciprocal: unary((x) => 1 / x, false),
  Sqrt: unary(Math.sqrt, true),
  Exp: unary(Math.exp, true),
  Log: unary(Math.log, true),
  Floor: unary(Math.floor, true),
  Ceil: unary(Math.ceil, true),
  Round: unary(roundHalfEven, true),
  Sign: (node) => pointwise([node.input(0)], Math.sign, { monotonic: true, levels: [-1, 0, 1] }),

  Relu: unary((x) => Math.max(x, 0), true),
  Sigmoid: unary((x) => 1 / (1 + Math.exp(-x)), true),
  Tanh: unary(Math.tanh, true),
  LeakyRelu(node) {
    const alpha = node.float('alpha', 0.01);
    return unary((x) => (x < 0 ? x * alpha : x), alpha >= 0)(node);
  },
  PRelu(node) {
    const monotonic = node.input(1).data?.every((slope) => slope >= 0) ?? false;
    return binary((x, slope) => (x < 0 ? x * slope : x), monotonic)(node);
  },
  HardSigmoid(node) {
    const [alpha, beta] = [node.float('alpha', 0.2), node.float('beta', 0.5)];
    return unary((x) => clamp(fround(alpha * x) + beta, 0, 1), true)(node);
  },
  BatchNormalization,
  Clip,

  Equal: comparison((a, b) => a === b, false),
  Less: comparison((a, b) => a < b, true),
  LessOrEqual: comparison((a, b) => a <= b, true),
  Greater: comparison((a, b) => a > b, true),
  GreaterOrEqual: comparison((a, b) => a >= b, true),
  Where(node) {
    const inputs = [node.input(0), node.input(1), node.input(2)];
    return pointwise(inputs, (chosen, a, b) => (chosen ? a : b), {
      type: inputs[1].type,
      monotonic: true,
    });
  },
  Cast(node) {
    node.ignore('saturate');
    return pointwise([node.input(0)], (x) => x, {
      type: elementType(node.int('to')),
      monotonic: true,
    });
  },
};
