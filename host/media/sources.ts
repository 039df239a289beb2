/** Files and folders as a list of samples. Every header is checked before the first sample is read. */
import { open, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { blame } from '../../protocol/errors.ts';
import { type TensorInfo } from '../compiler/describe.ts';
import { accessing, describeStranger } from '../files.ts';
import { showDims } from '../tensor.ts';
import { headerOf, isZip, npyFile, npzArrays, samplesOf, type StoredArray } from './array-file.ts';
import { isEncodedPicture, readPicture } from './decode.ts';
import { badInput, type Frame } from './frame.ts';
import { isNpy } from './npy.ts';
import { type AlphaMode } from './pixel-settings.ts';
import { describeMismatch, divideSamples } from './shapes.ts';

export interface Sample {
  /** The file, and for an array the index in it. */
  readonly name: string;
  readonly frame: Frame;
}

export interface Source {
  readonly path: string;
  readonly count: number;
  /** Whether the pixel rule applies to it. */
  readonly pixels: boolean;
  samples(): AsyncIterable<Sample>;
}

export interface SourceOptions {
  /** Which array of a `.npz` to read. */
  readonly key?: string;
  readonly alpha?: AlphaMode;
  readonly warn: (message: string) => void;
}

const PICTURE_NAME = /\.(png|jpe?g|webp)$/i;
const ARRAY_NAME = /\.np[yz]$/i;
const UNREAD_PICTURE_NAME = /\.(avif|bmp|gif|hei[cf]|jfif|p[bgp]m|tiff?)$/i;
/** Sources whose first sample is read ahead, so that pictures are decoded side by side. */
const READ_AHEAD = 4;

/** `frame2` before `frame10`. Names that differ only in zeros or accents still have one order. */
function naturalOrder(names: readonly string[]): string[] {
  return names.toSorted().toSorted(new Intl.Collator('en', { numeric: true }).compare);
}

/** A folder's pictures or, if it has none, its arrays. */
async function listFolder(folder: string, warn: SourceOptions['warn']): Promise<string[]> {
  const entries = await accessing('read', folder, () => readdir(folder, { withFileTypes: true }));
  const names = entries
    .filter((entry) => !entry.isDirectory() && !entry.name.startsWith('.'))
    .map(({ name }) => name);
  const pattern = [PICTURE_NAME, ARRAY_NAME].find((kind) => names.some((name) => kind.test(name)));
  if (!pattern)
    throw badInput(
      `${folder}: The folder has no PNG, JPEG, WebP, .npy or .npz file. Folders inside it are not searched.`,
    );
  const unread = names.filter((name) => UNREAD_PICTURE_NAME.test(name));
  if (unread.length > 0)
    warn(
      `${folder}: Left out ${unread.length} picture(s) such as ${unread[0]}; only PNG, JPEG and WebP are read.`,
    );
  return naturalOrder(names.filter((name) => pattern.test(name))).map((name) => join(folder, name));
}

async function arraySource(path: string, array: StoredArray, input: TensorInfo): Promise<Source> {
  const { type, dims } = await headerOf(array);
  const division = divideSamples(dims, type === 'uint8', input.dims);
  if (!division) throw badInput(describeMismatch(type, dims, input.dims));
  if (division.count === 0) throw badInput(`The array is ${showDims(dims)}, so it has no samples.`);
  // A batch of one, so that the library divides it just as the whole array was divided.
  const frameDims = division.dims === dims ? dims : [1, ...division.dims];
  return {
    path,
    count: division.count,
    pixels: type === 'uint8',
    async *samples() {
      let index = 0;
      try {
        for await (const data of samplesOf(array, division.count)) {
          yield { name: `${path}[${index++}]`, frame: { type, data, dims: frameDims } };
        }
      } catch (error) {
        throw blame(path, error);
      }
    },
  };
}

/** The array with the given key, else the one named like the input, else the only one that suits. */
async function npzSource(
  path: string,
  input: TensorInfo,
  key: string | undefined,
): Promise<Source> {
  const arrays = await npzArrays(path);
  const keys = arrays.map((array) => array.key).join(', ') || 'none';
  const named = arrays.find((array) => array.key === (key ?? input.name));
  if (named) return arraySource(path, named, input);
  if (key !== undefined) throw badInput(`It has no array "${key}". Its arrays: ${keys}.`);
  if (arrays.length === 1) return arraySource(path, arrays[0], input);
  const suited: Source[] = [];
  for (const array of arrays)
    suited.push(
      ...(await arraySource(path, array, input).then(
        (source) => [source],
        () => [],
      )),
    );
  if (suited.length === 1) return suited[0];
  const problem = suited.length > 1 ? 'Several of its arrays suit' : 'None of its arrays suits';
  throw badInput(
    `${problem} the model’s input ${showDims(input.dims)}. Choose with --key among: ${keys}.`,
  );
}

async function fileSource(
  path: string,
  input: TensorInfo,
  { key, alpha }: SourceOptions,
): Promise<Source> {
  const { start, size } = await accessing('read', path, async () => {
    const status = await stat(path);
    if (!status.isFile()) throw new Error('it is not a regular file');
    await using file = await open(path);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(64));
    return { start: buffer.subarray(0, bytesRead), size: status.size };
  });
  if (isEncodedPicture(start)) {
    const samples = async function* (): AsyncIterable<Sample> {
      yield { name: path, frame: await readPicture(path, alpha) };
    };
    return { path, count: 1, pixels: true, samples };
  }
  try {
    if (isNpy(start)) return await arraySource(path, npyFile(path, size), input);
    if (isZip(start)) return await npzSource(path, input, key);
    throw badInput(describeStranger(start, 'a .npy, .npz, PNG, JPEG or WebP file'));
  } catch (error) {
    throw blame(path, error);
  }
}

export async function openSources(
  paths: readonly string[],
  input: TensorInfo,
  options: SourceOptions,
): Promise<Source[]> {
  const sources: Source[] = [];
  for (const path of paths) {
    const isFolder = (await accessing('read', path, () => stat(path))).isDirectory();
    for (const file of isFolder ? await listFolder(path, options.warn) : [path]) {
      sources.push(await fileSource(file, input, options));
    }
  }
  return sources;
}

export async function* readSources(sources: readonly Source[]): AsyncGenerator<Sample> {
  const begin = (
    source: Source,
  ): { rest: AsyncIterator<Sample>; first: Promise<IteratorResult<Sample>> } => {
    const rest = source.samples()[Symbol.asyncIterator]();
    const first = rest.next();
    first.catch(() => {}); // It is reported when its turn comes.
    return { rest, first };
  };
  const begun = sources.slice(0, READ_AHEAD).map(begin);
  try {
    for (let next = begun.length; begun.length > 0; begun.shift()) {
      if (next < sources.length) begun.push(begin(sources[next++]));
      const { rest, first } = begun[0];
      for (let item = await first; !item.done; item = await rest.next()) yield item.value;
    }
  } finally {
    await Promise.allSettled(begun.map(async ({ rest }) => rest.return?.()));
  }
}
