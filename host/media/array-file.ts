/** The arrays in `.npy` and `.npz` files, read a block at a time. */
import { createReadStream } from 'node:fs';
import { type Readable } from 'node:stream';
import { crc32 } from 'node:zlib';
import { ByteQueue } from '../../protocol/byte-queue.ts';
import { describeError, FpgaHostError } from '../../protocol/errors.ts';
import { type TensorData } from '../tensor.ts';
import { badInput } from './frame.ts';
import { type NpyHeader, type ReadBytes, readNpyHeader, readNpySamples } from './npy.ts';

/** A `.npy` file, or one inside a `.npz`. */
export interface StoredArray {
  /** Its key in a `.npz`. */
  readonly key: string;
  readonly bytes: number;
  chunks(): AsyncGenerator<Uint8Array>;
}

const CHUNK_BYTES = 1 << 18;

export function isZip(start: Uint8Array): boolean {
  return start[0] === 0x50 && start[1] === 0x4b;
}

export function npyFile(path: string, bytes: number): StoredArray {
  return {
    key: '',
    bytes,
    async *chunks() {
      yield* createReadStream(path, { highWaterMark: CHUNK_BYTES });
    },
  };
}

function damaged(cause: unknown): unknown {
  if (cause instanceof FpgaHostError) return cause;
  return badInput(`The .npz file is cut short or damaged (${describeError(cause)}).`, cause);
}

/** Walks an archive's arrays. An entry's `open` works only until the walk moves on. */
async function* zipEntries(
  path: string,
): AsyncGenerator<{ key: string; bytes: number; crc: number; open(): Promise<Readable> }> {
  const { openPromise } = await import('yauzl');
  const zip = await openPromise(path, { autoClose: false });
  try {
    for await (const entry of zip.eachEntry()) {
      if (!entry.fileName.endsWith('.npy') || entry.fileName.startsWith('__MACOSX/')) continue;
      const key = entry.fileName.slice(0, -'.npy'.length);
      yield {
        key,
        bytes: entry.uncompressedSize,
        crc: entry.crc32,
        open: () => zip.openReadStreamPromise(entry),
      };
    }
  } finally {
    zip.close();
  }
}

/** The checksum is tested before the last chunk is given. */
async function* zipChunks(path: string, key: string): AsyncGenerator<Uint8Array> {
  try {
    for await (const entry of zipEntries(path)) {
      if (entry.key !== key) continue;
      let [crc, bytes] = [0, 0];
      for await (const chunk of (await entry.open()) as AsyncIterable<Buffer>) {
        crc = crc32(chunk, crc);
        if ((bytes += chunk.length) === entry.bytes && crc !== entry.crc)
          throw new Error('wrong checksum');
        yield chunk;
      }
      return;
    }
  } catch (error) {
    throw damaged(error);
  }
}

export async function npzArrays(path: string): Promise<StoredArray[]> {
  const entries = await Array.fromAsync(zipEntries(path)).catch((error: unknown) => {
    throw damaged(error);
  });
  return entries.map(({ key, bytes }) => ({ key, bytes, chunks: () => zipChunks(path, key) }));
}

function reader(chunks: AsyncGenerator<Uint8Array>): ReadBytes {
  const queue = new ByteQueue();
  return async (count) => {
    while (queue.length < count) {
      const { done, value } = await chunks.next();
      if (done) break;
      queue.push(value);
    }
    const bytes = queue.view(0, Math.min(count, queue.length));
    queue.drop(bytes.length);
    return Buffer.from(bytes);
  };
}

export async function headerOf(array: StoredArray): Promise<NpyHeader> {
  await using chunks = array.chunks();
  return await readNpyHeader(reader(chunks), array.bytes);
}

export async function* samplesOf(array: StoredArray, count: number): AsyncGenerator<TensorData> {
  await using chunks = array.chunks();
  const read = reader(chunks);
  yield* readNpySamples(read, await readNpyHeader(read, array.bytes), count);
}
