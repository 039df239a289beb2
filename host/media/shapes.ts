/** Which arrays suit a model's input, and how they divide into samples. */
import { sameDims, sampleDims, showDims, sizeOf } from '../tensor.ts';

/** A model's input as a picture. */
export interface Canvas {
  readonly height: number;
  readonly width: number;
  readonly channels: number;
  readonly channelsFirst: boolean;
}

function squeezed(dims: readonly number[]): number[] {
  return dims.filter((dim) => dim !== 1);
}

function isColourAxis(size: number): boolean {
  return size === 1 || size === 3;
}

/** Undefined for an input that has no height and width, such as a flat vector. */
export function canvasOf(inputDims: readonly number[]): Canvas | undefined {
  const dims = sampleDims(inputDims);
  if (dims.length === 2)
    return { height: dims[0], width: dims[1], channels: 1, channelsFirst: true };
  if (dims.length !== 3) return undefined;
  const [a, b, c] = dims;
  return isColourAxis(a) || (!isColourAxis(c) && a <= c)
    ? { channels: a, height: b, width: c, channelsFirst: true }
    : { height: a, width: b, channels: c, channelsFirst: false };
}

export interface Samples {
  readonly count: number;
  /** One sample's shape. */
  readonly dims: readonly number[];
  /** `model`: it is laid out as the model's input. `picture`: it is height × width (× channels). */
  readonly layout: 'model' | 'picture';
}

/** How an array of this shape divides into samples, or undefined if it does not suit the input. */
export function divideSamples(
  dims: readonly number[],
  bytes: boolean,
  inputDims: readonly number[],
): Samples | undefined {
  const canvas = canvasOf(inputDims);
  const one = { count: 1, dims };
  const many = { count: dims[0], dims: dims.slice(1) };
  const isModel = (sample: readonly number[]): boolean =>
    sameDims(squeezed(sample), squeezed(inputDims));
  const isPicture = (sample: readonly number[]): boolean => {
    const [height, width, channels = 1] = sample;
    if (!bytes || sample.length < 2 || sample.length > 3 || sizeOf(sample) === 0) return false;
    if (!canvas) return isColourAxis(channels) && height * width === sizeOf(inputDims);
    return (
      channels === canvas.channels ||
      (isColourAxis(canvas.channels) && [1, 3, 4].includes(channels))
    );
  };
  // Three colours are last in a picture, even where the sizes would also suit the model's order.
  const exact = (samples: typeof one): Samples | undefined => {
    if (!isModel(samples.dims)) return undefined;
    return {
      ...samples,
      layout: samples.dims[2] === 3 && isPicture(samples.dims) ? 'picture' : 'model',
    };
  };
  const found = (dims.length > 0 ? exact(many) : undefined) ?? exact(one);
  if (found) return found;
  // A bare matrix of another size could as well be a list of vectors, so it is not resized.
  if ((dims.length === 3 || !canvas) && isPicture(dims)) return { ...one, layout: 'picture' };
  return isPicture(many.dims) ? { ...many, layout: 'picture' } : undefined;
}

export function describeMismatch(
  type: string,
  dims: readonly number[],
  inputDims: readonly number[],
): string {
  const wanted = sampleDims(inputDims);
  const transposed =
    sizeOf(dims.slice(-wanted.length)) === sizeOf(wanted) && dims.length >= wanted.length;
  const hint = transposed ? 'Transpose it, or give' : 'Give samples of that shape, or';
  return `The array is ${type} ${showDims(dims)}, and the model takes ${showDims(['samples', ...wanted])}. ${hint} uint8 pictures as [samples, height, width, channels].`;
}
