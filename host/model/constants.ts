import { FpgaHostError } from '../../protocol/errors.ts';
import { LIMITS } from '../limits.ts';
import {
  ARRAY_TYPES,
  arrayFromBytes,
  type DataType,
  numeric,
  type NumericArray,
  showDims,
  sizeOf,
} from '../tensor.ts';
import { type Constant } from './graph.ts';
import { ELEMENT_TYPES, type TensorProto, toNumber } from './schema.ts';

export function invalid(message: string): FpgaHostError {
  return new FpgaHostError('BAD_MODEL', message);
}

export function unsupported(message: string): FpgaHostError {
  return new FpgaHostError('UNSUPPORTED_MODEL', message);
}

export function elementType(code: number): DataType {
  const type = ELEMENT_TYPES.get(code);
  if (!type) throw unsupported(`ONNX element type ${code} is not supported. Export as float32.`);
  return type;
}

export function checkDims(name: string, dims: readonly number[]): void {
  const subject = `The tensor "${name}" has the shape ${showDims(dims.slice(0, LIMITS.rank + 1))}`;
  if (!dims.every((dim) => Number.isInteger(dim) && dim >= 0)) throw invalid(`${subject}.`);
  if (dims.length > LIMITS.rank || sizeOf(dims.map((dim) => dim || 1)) > LIMITS.tensorValues) {
    const limit = `${LIMITS.tensorValues} values and ${LIMITS.rank} axes`;
    throw new FpgaHostError('MODEL_TOO_LARGE', `${subject}, past the limit of ${limit}.`);
  }
}

/** The array that holds a type inside the graph. */
export function storageOf(type: DataType): new (length: number) => NumericArray {
  return type === 'int64' || type === 'uint64' ? Float64Array : ARRAY_TYPES[type];
}

export function makeConstant(
  type: DataType,
  dims: readonly number[],
  values: ArrayLike<number>,
): Constant {
  const data = new (storageOf(type))(values.length);
  data.set(values);
  return { name: '', type, dims, data };
}

export function readConstant(tensor: TensorProto): Constant {
  const { name, raw } = tensor;
  const type = elementType(tensor.type);
  const dims = tensor.dims.map(toNumber);
  checkDims(name, dims);
  const lists = [tensor.floats, tensor.doubles, tensor.int32s, tensor.int64s, tensor.uint64s];
  const listed = lists.find((list) => list.length > 0)?.map(toNumber) ?? [];
  const held = raw.length > 0 ? raw.length / ARRAY_TYPES[type].BYTES_PER_ELEMENT : listed.length;
  if (held !== sizeOf(dims)) {
    throw invalid(`The tensor "${name}" has the shape ${showDims(dims)} but holds ${held} values.`);
  }
  if (raw.length > 0) return { name, type, dims, data: numeric(arrayFromBytes(type, raw)) };
  // Listed halves are bit patterns.
  const values = type === 'float16' ? new Float16Array(Uint16Array.from(listed).buffer) : listed;
  return { ...makeConstant(type, dims, values), name };
}
