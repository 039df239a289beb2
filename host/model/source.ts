import { open, readFile, realpath, stat } from 'node:fs/promises';
import { dirname, isAbsolute, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describeError, FpgaHostError } from '../../protocol/errors.ts';
import { accessing, describeStranger } from '../files.ts';
import { LIMITS } from '../limits.ts';
import { EXTERNAL_LOCATION, ModelMessage, type ModelProto, type TensorProto } from './schema.ts';

/** A path, a `file:`, `http:` or `https:` URL, or the bytes of an ONNX file. */
export type ModelSource = string | URL | Uint8Array | ArrayBuffer;

/** What to call a model in messages. A URL's password and query may be secret. */
export function sourceName(source: ModelSource): string {
  const place = locate(source);
  if (place instanceof URL) return place.origin + place.pathname;
  return typeof place === 'string' ? place : 'The model';
}

function locate(source: ModelSource): string | URL | Uint8Array {
  if (source instanceof Uint8Array) return source;
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  if (typeof source !== 'string' && !(source instanceof URL)) {
    throw new FpgaHostError('BAD_OPTION', 'A model is a path, a URL or the bytes of an ONNX file.');
  }
  const url = /^(https?|file):/i.test(String(source)) ? URL.parse(String(source)) : null;
  return url?.protocol === 'file:' ? fileURLToPath(url) : (url ?? String(source));
}

function checkSize(bytes: number): void {
  if (bytes > LIMITS.modelBytes) {
    throw new FpgaHostError('MODEL_TOO_LARGE', 'It is larger than the limit of 2 GiB.');
  }
}

async function download(url: URL): Promise<Uint8Array> {
  const response = await fetch(url).catch((error: Error) => {
    throw new Error(error.cause ? describeError(error.cause) : 'the request is not valid');
  });
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    checkSize((size += chunk.length));
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function decode(bytes: Uint8Array): ModelProto {
  let cause: unknown;
  try {
    const model = ModelMessage.decode(bytes) as unknown as Partial<ModelProto>;
    if (model.graph?.outputs.length && model.opsets?.length) return model as ModelProto;
  } catch (error) {
    cause = error;
  }
  throw new FpgaHostError('BAD_MODEL', describeStranger(bytes, 'an ONNX model'), { cause });
}

/** Fills in a tensor that is stored in a file beside the model. */
async function readExternal(tensor: TensorProto, modelPath: string | undefined): Promise<number> {
  const entry = Object.fromEntries(tensor.external.map(({ key, value }) => [key, value]));
  const { location = '' } = entry;
  const fault = (problem: string): FpgaHostError =>
    new FpgaHostError('BAD_MODEL', `The tensor "${tensor.name}" is in "${location}", ${problem}.`);
  if (modelPath === undefined) throw fault('so the model must be loaded from a path');
  const folder = dirname(modelPath);
  const path = resolve(folder, location);
  const real = await accessing('read', `its external data ${path}`, () => realpath(path));
  // Model caches link the model and its data into one folder from another.
  const homes = [await realpath(folder), dirname(await realpath(modelPath))];
  const inside = homes.map((home) => relative(home, real));
  if (inside.every((way) => /^\.\.([/\\]|$)/.test(way) || isAbsolute(way))) {
    throw fault('which is outside the model’s folder');
  }
  return accessing('read', `its external data ${path}`, async () => {
    await using file = await open(real);
    const { size } = await file.stat();
    const offset = Number(entry.offset ?? 0);
    const length = Number(entry.length ?? size - offset);
    if (!(offset >= 0 && length >= 0 && offset + length <= size)) throw fault('which is cut short');
    checkSize(length);
    tensor.raw = (await file.read(Buffer.alloc(length), 0, length, offset)).buffer;
    return length;
  });
}

/** Reads and decodes a model. Errors do not name it: the caller does. */
export async function readModel(source: ModelSource): Promise<ModelProto> {
  const place = locate(source);
  const bytes = await accessing('read', 'it', async () => {
    if (place instanceof Uint8Array) return place;
    if (place instanceof URL) return download(place);
    checkSize((await stat(place)).size);
    return readFile(place);
  });
  const model = decode(bytes);
  let total = bytes.length;
  for (const tensor of model.graph.constants) {
    if (tensor.location !== EXTERNAL_LOCATION) continue;
    checkSize((total += await readExternal(tensor, typeof place === 'string' ? place : undefined)));
  }
  return model;
}
