import { type DataType, sizeOf } from '../../tensor.ts';
import { elementType, invalid, makeConstant, unsupported } from '../constants.ts';
import { type Operation, type Value } from '../graph.ts';
import { integersBetween, levelsOfType, MAX_LEVELS, uniformValue } from '../levels.ts';
import { type NodeReader, type Operator } from '../node-reader.ts';
import { alongAxis, pointwise } from './pointwise.ts';
import { clamp, roundHalfEven, ROUNDING_MODES } from './rounding.ts';

const { fround } = Math;

/** `x >= 0 ? 1 : -1`, but a NaN stays one, so that it is noticed. */
function polarity(x: number): number {
  return x >= 0 ? 1 : x < 0 ? -1 : NaN;
}

/** Scales, shifts, clips and rounds, then undoes the shift and the scale. */
function Quant(node: NodeReader): Operation {
  const operands = [node.input(0), node.constant(1, 'scale'), node.constant(2, 'zero point')];
  const bits = uniformValue(node.constant(3, 'bit width'));
  const [signed, narrow] = [node.int('signed', 1) !== 0, node.int('narrow', 1) !== 0];
  const mode = node.text('rounding_mode', 'ROUND');
  const round = ROUNDING_MODES.get(mode.toUpperCase());
  if (!round) throw unsupported(`The rounding mode "${mode}" is not supported.`);
  if (bits === undefined || !Number.isInteger(bits) || bits < 1 || bits > 64) {
    throw unsupported('Its bit width must be one whole number from 1 to 64.');
  }
  const bipolar = signed && bits === 1;
  const low = signed ? Number(narrow) - 2 ** (bits - 1) : 0;
  const high = signed ? 2 ** (bits - 1) - 1 : 2 ** bits - 1 - Number(narrow);
  const restore = (q: number, scale: number, zero: number): number =>
    fround(fround(q - zero) * scale);
  const compute = (x: number, scale: number, zero: number): number => {
    const y = fround(fround(x / scale) + zero);
    return restore(bipolar ? polarity(y) : round(fround(clamp(y, low, high))), scale, zero);
  };
  const [, scale = NaN, zero = NaN] = operands.map(uniformValue);
  const integers = bipolar
    ? [-1, 1]
    : high - low < MAX_LEVELS
      ? integersBetween(low, high)
      : undefined;
  const levels = integers?.map((q) => restore(q, scale, zero));
  return pointwise(operands, compute, { type: 'float32', monotonic: true, levels });
}

function BipolarQuant(node: NodeReader): Operation {
  const operands = [node.input(0), node.constant(1, 'scale')];
  const size = uniformValue(operands[1]) ?? NaN;
  const traits = { type: 'float32', monotonic: true, levels: [-size, size] } as const;
  return pointwise(operands, (x, scale) => polarity(x) * scale, traits);
}

/** Counts the thresholds of its channel that a value reaches. */
function MultiThreshold(node: NodeReader): Operation {
  const x = node.input(0);
  const { data, dims } = node.constant(1, 'thresholds');
  if (dims.length !== 2) throw invalid('Its thresholds are not a matrix.');
  const [channels, steps] = dims;
  const [scale, bias] = [node.float('out_scale', 1), node.float('out_bias', 0)];
  const axis = node.text('data_layout', 'NCHW').endsWith('C') ? x.dims.length - 1 : 1;
  node.ignore('out_dtype');
  const restore = (count: number): number => fround(fround(count * scale) + bias);
  const compute = (value: number, channel: number): number => {
    let count = 0;
    for (let i = 0; i < steps; i++) if (value >= data[channel * steps + i]) count++;
    return Number.isNaN(value) ? NaN : restore(count);
  };
  const channel = makeConstant('int32', [channels], integersBetween(0, channels - 1));
  const levels = steps < MAX_LEVELS ? integersBetween(0, steps).map(restore) : undefined;
  const traits = { type: 'float32', monotonic: true, levels } as const;
  return pointwise([x, alongAxis(channel, axis, x.dims.length)], compute, traits);
}

/** The input, scale and zero point of QuantizeLinear or DequantizeLinear, ready to broadcast. */
function linearOperands(node: NodeReader, zeroType: DataType): Value[] {
  const x = node.input(0);
  const axis = node.int('axis', 1);
  node.expect('block_size', 0);
  const zero = node.optionalConstant(2, 'zero point') ?? makeConstant(zeroType, [], [0]);
  const shaped = [node.constant(1, 'scale'), zero].map((operand) =>
    sizeOf(operand.dims) === 1
      ? { ...operand, dims: [] }
      : alongAxis(operand, node.axis(axis, x.dims.length), x.dims.length),
  );
  return [x, ...shaped];
}

const INTEGER_RANGES: Partial<Record<DataType, readonly [number, number]>> = {
  int8: [-128, 127],
  uint8: [0, 255],
  int16: [-32_768, 32_767],
  uint16: [0, 65_535],
};

function QuantizeLinear(node: NodeReader): Operation {
  const declared = node.int('output_dtype', 0);
  const operands = linearOperands(node, declared ? elementType(declared) : 'uint8');
  node.ignore('saturate');
  const { type } = operands[2];
  const range = INTEGER_RANGES[type];
  if (!range) throw unsupported(`Quantising to ${type} is not supported.`);
  const [low, high] = range;
  const compute = (x: number, scale: number, zero: number): number =>
    clamp(roundHalfEven(fround(x / scale)) + zero, low, high);
  return pointwise(operands, compute, { type, monotonic: true, levels: levelsOfType(type) });
}

function DequantizeLinear(node: NodeReader): Operation {
  const operands = linearOperands(node, node.input(0).type);
  const traits = { type: operands[1].type, monotonic: true };
  return pointwise(operands, (q, scale, zero) => fround(q - zero) * scale, traits);
}

export const QONNX_QUANTISERS: Record<string, Operator> = {
  Quant,
  IntQuant: Quant,
  BipolarQuant,
  MultiThreshold,
};

export const LINEAR_QUANTISERS: Record<string, Operator> = { QuantizeLinear, DequantizeLinear };
