import { FpgaHostError } from '../../protocol/errors.ts';
import { type Tensor, type TensorData } from '../tensor.ts';
import { type Picture } from './picture.ts';

/** Raw 8-bit pixels, top row first: sharp's raw output, a canvas's ImageData or a ROS Image. */
export interface Image {
  readonly data: Uint8Array | Uint8ClampedArray;
  readonly width: number;
  readonly height: number;
  /** `mono8`, `rgb8`, `bgr8`, `rgba8` or `bgra8`. By default the size of `data` picks grey, RGB or RGBA. */
  readonly encoding?: string;
  /** Bytes in a row, if rows are padded. It needs `encoding`. */
  readonly step?: number;
}

/**
 * One input. Floats are taken as they are, in the model's own shape. Bytes are pixels: a tensor of
 * height × width × channels, an `Image`, an encoded PNG, JPEG or WebP, or the path of one.
 */
export type Frame = TensorData | Uint8ClampedArray | Tensor | Image | string | URL;

export function isFrame(input: unknown): input is Frame {
  if (ArrayBuffer.isView(input)) return !(input instanceof DataView);
  if (typeof input === 'string' || input instanceof URL) return true;
  const { data, dims, width } = (input ?? {}) as Partial<Tensor & Image>;
  return ArrayBuffer.isView(data) && (Array.isArray(dims) || typeof width === 'number');
}

export function badInput(message: string, cause?: unknown): FpgaHostError {
  return new FpgaHostError('BAD_INPUT', message, { cause });
}

export function isBytes(data: unknown): data is Uint8Array | Uint8ClampedArray {
  const kind = (data as Uint8Array)[Symbol.toStringTag] as string;
  return kind === 'Uint8Array' || kind === 'Uint8ClampedArray';
}

const ENCODINGS = new Map([
  ['mono8', 1],
  ['rgb8', 3],
  ['bgr8', 3],
  ['rgba8', 4],
  ['bgra8', 4],
]);

export function pictureOfImage({ data, width, height, encoding, step }: Image): Picture {
  if (encoding !== undefined && !ENCODINGS.has(encoding)) {
    throw badInput(`The encoding "${encoding}" is not one of ${[...ENCODINGS.keys()].join(', ')}.`);
  }
  const channels = ENCODINGS.get(encoding ?? '') ?? data.length / (width * height);
  const rowStep = step ?? width * channels;
  const whole = [width, height, rowStep].every((size) => Number.isInteger(size) && size > 0);
  if (
    !isBytes(data) ||
    !whole ||
    ![1, 3, 4].includes(channels) ||
    rowStep < width * channels ||
    data.length !== rowStep * height
  ) {
    throw badInput(
      `${data.length} values are not a ${width} × ${height} picture of 8-bit ${encoding ?? 'grey, RGB or RGBA'} pixels.`,
    );
  }
  // Blue first is red first, walked backwards.
  const [start, channelStep] = encoding?.startsWith('bgr') ? [2, -1] : [0, 1];
  return {
    data,
    width,
    height,
    channels: Math.min(channels, 3),
    start,
    rowStep,
    pixelStep: channels,
    channelStep,
  };
}
