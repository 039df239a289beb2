/** NumPy's array format: a Python dictionary as text, then the elements. */
import { LIMITS } from '../limits.ts';
import { describeStranger } from '../files.ts';
import {
  ARRAY_TYPES,
  arrayFromBytes,
  type DataType,
  gatherStrided,
  showDims,
  sizeOf,
  stridesOf,
  type TensorData,
} from '../tensor.ts';
import { badInput } from './frame.ts';

const MAGIC = Buffer.from('\x93NUMPY', 'latin1');

const CODES: Record<DataType, string> = {
  float16: 'f2',
  float32: 'f4',
  float64: 'f8',
  int8: 'i1',
  uint8: 'u1',
  int16: 'i2',
  uint16: 'u2',
  int32: 'i4',
  uint32: 'u4',
  int64: 'i8',
  uint64: 'u8',
  bool: 'b1',
};

export interface NpyHeader {
  readonly type: DataType;
  readonly dims: readonly number[];
  readonly bigEndian: boolean;
  readonly fortranOrder: boolean;
}

/** Gives the next `count` bytes, or fewer at the end of the file. */
export type ReadBytes = (count: number) => Promise<Buffer>;

export function isNpy(start: Uint8Array): boolean {
  return MAGIC.equals(start.subarray(0, MAGIC.length));
}

/** Reads a header, and checks it against the size of the whole file. */
export async function readNpyHeader(read: ReadBytes, fileBytes: number): Promise<NpyHeader> {
  const start = await read(MAGIC.length + 2);
  const lengthBytes = start[MAGIC.length] === 1 ? 2 : 4;
  const field = await read(lengthBytes);
  if (!isNpy(start) || field.length < lengthBytes)
    throw badInput(describeStranger(start, 'a NumPy array'));
  const length = field.readUIntLE(0, lengthBytes);
  const text = length <= LIMITS.npyHeaderBytes ? (await read(length)).toString('latin1') : '';
  const entry = (key: string, value: RegExp): string | undefined =>
    new RegExp(`['"]${key}['"]\\s*:\\s*${value.source}`).exec(text)?.[1];
  const [shape, order] = [
    entry('shape', /\(([\d\sL,]*)\)/),
    entry('fortran_order', /(True|False)/),
  ];
  if (text.length !== length || shape === undefined || !order)
    throw badInput('The array’s header is cut short or damaged.');

  const descr = entry('descr', /['"]([^'"]*)/) ?? 'records';
  const type = (Object.keys(CODES) as DataType[]).find(
    (name) => CODES[name] === descr.replace(/^[<>|=]/, ''),
  );
  if (!type)
    throw badInput(
      `The array’s type is "${descr.slice(0, 20)}", not plain numbers. Save it as float32 or uint8.`,
    );
  const dims = (shape.match(/\d+/g) ?? []).map(Number);
  if (dims.length > LIMITS.rank) throw badInput(`The array has more than ${LIMITS.rank} axes.`);
  const claimed = sizeOf(dims) * ARRAY_TYPES[type].BYTES_PER_ELEMENT;
  const held = fileBytes - start.length - lengthBytes - length;
  if (claimed !== held) {
    const cause =
      claimed > held
        ? 'The file is cut short or its header is wrong'
        : 'The file holds more than one array, or its header is wrong';
    throw badInput(
      `${cause}: ${type} ${showDims(dims)} takes ${claimed} bytes, and it has ${held}.`,
    );
  }
  return { type, dims, bigEndian: descr.startsWith('>'), fortranOrder: order === 'True' };
}

async function readElements(
  read: ReadBytes,
  { type, bigEndian }: NpyHeader,
  count: number,
): Promise<TensorData> {
  const width = ARRAY_TYPES[type].BYTES_PER_ELEMENT;
  const bytes = await read(count * width);
  if (bytes.length < count * width) throw badInput('The file is cut short.');
  if (bigEndian && width > 1) bytes[({ 2: 'swap16', 4: 'swap32' } as const)[width] ?? 'swap64']();
  return arrayFromBytes(type, bytes);
}

const BLOCK_VALUES = 1 << 16;

/** The array that follows a header, as `count` equal parts in row-major order. */
export async function* readNpySamples(
  read: ReadBytes,
  header: NpyHeader,
  count: number,
): AsyncGenerator<TensorData> {
  const { dims, type, fortranOrder } = header;
  const size = sizeOf(dims) / count;
  if (size > LIMITS.tensorValues)
    throw badInput(`A sample has more than ${LIMITS.tensorValues} values.`);
  if (fortranOrder && sizeOf(dims) * ARRAY_TYPES[type].BYTES_PER_ELEMENT > LIMITS.fortranBytes) {
    throw badInput(
      'An array in Fortran order is limited to 2 GiB. Save numpy.ascontiguousarray of it.',
    );
  }
  const perBlock = fortranOrder ? count : Math.ceil(BLOCK_VALUES / size);
  for (let first = 0; first < count; first += perBlock) {
    const stored = await readElements(read, header, Math.min(perBlock, count - first) * size);
    const block = fortranOrder
      ? gatherStrided(stored, dims, stridesOf(dims.toReversed()).toReversed())
      : stored;
    for (let at = 0; at < block.length; at += size) yield block.subarray(at, at + size);
  }
}

/** The bytes that come before the elements of a little-endian, row-major array. */
export function npyHeader(type: DataType, dims: readonly number[]): Uint8Array {
  const order = ARRAY_TYPES[type].BYTES_PER_ELEMENT === 1 ? '|' : '<';
  const shape = dims.length === 1 ? `${dims[0]},` : dims.join(', ');
  const text = `{'descr': '${order}${CODES[type]}', 'fortran_order': False, 'shape': (${shape}), }`;
  const length = Math.ceil((MAGIC.length + 5 + text.length) / 64) * 64 - MAGIC.length - 4;
  return Buffer.concat([
    MAGIC,
    Uint8Array.of(1, 0, length, length >> 8),
    Buffer.from(`${text.padEnd(length - 1)}\n`),
  ]);
}
