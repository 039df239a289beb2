export type NumericArray =
  | Float16Array
  | Float32Array
  | Float64Array
  | Int8Array
  | Uint8Array
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array;

export type TensorData = NumericArray | BigInt64Array | BigUint64Array;

/** The array that holds each element type, under ONNX Runtime's names. */
export const ARRAY_TYPES = {
  float16: Float16Array,
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  bool: Uint8Array,
} as const;

export type DataType = keyof typeof ARRAY_TYPES;

/** Shaped like ONNX Runtime's tensors, which are accepted as they are. */
export interface Tensor<Data extends TensorData = TensorData> {
  readonly type?: DataType;
  readonly data: Data;
  readonly dims: readonly number[];
}

export function sizeOf(dims: readonly number[]): number {
  let size = 1;
  for (const dim of dims) size *= dim;
  return size;
}

export function sameDims(a: readonly number[], b: readonly number[]): boolean {
  return a.length === b.length && a.every((dim, axis) => dim === b[axis]);
}

export function showDims(dims: readonly (number | string)[]): string {
  return `[${dims.join(', ')}]`;
}

/** One sample's shape: the model's without its batch axis of 1. */
export function sampleDims(dims: readonly number[]): readonly number[] {
  return dims[0] === 1 ? dims.slice(1) : dims;
}

/** Elements between neighbours along each axis, in row-major order. */
export function stridesOf(dims: readonly number[]): number[] {
  return dims.map((_, axis) => sizeOf(dims.slice(axis + 1)));
}

/** Copies little-endian bytes, which need not be aligned, into an array of their type. */
export function arrayFromBytes(type: DataType, bytes: Uint8Array): TensorData {
  return new ARRAY_TYPES[type](new Uint8Array(bytes).buffer);
}

export function bytesOf(data: TensorData): Uint8Array {
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

/** The same values as numbers: 64-bit integers become doubles. */
export function numeric(data: TensorData): NumericArray {
  return data instanceof BigInt64Array || data instanceof BigUint64Array
    ? Float64Array.from(data as Iterable<bigint>, Number)
    : data;
}

/** A new array of the same kind as `data`. */
export function arrayLike<Data extends TensorData>(data: Data, length: number): Data {
  const Kind = data instanceof Uint8Array ? Uint8Array : data.constructor;
  return new (Kind as new (length: number) => Data)(length);
}

/** Gathers the elements at `offset + Σ index × stride` for every index in `dims`. */
export function gatherStrided<Data extends TensorData>(
  data: Data,
  dims: readonly number[],
  strides: readonly number[],
  offset = 0,
): Data {
  const result = arrayLike(data, sizeOf(dims));
  const [length, step] = [dims.at(-1) ?? 1, strides.at(-1) ?? 0];
  let next = 0;
  const copy = (axis: number, from: number): void => {
    if (axis >= dims.length - 1) {
      for (let i = 0; i < length; i++) result[next++] = data[from + i * step];
    } else {
      for (let i = 0; i < dims[axis]; i++) copy(axis + 1, from + i * strides[axis]);
    }
  };
  if (result.length > 0) copy(0, offset);
  return result;
}
