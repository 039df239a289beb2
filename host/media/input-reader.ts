import { type Program } from '../compiler/compile.ts';
import { tableSpans } from '../compiler/input-table.ts';
import { isSegment } from '../compiler/partition.ts';
import { storageOf } from '../model/constants.ts';
import { type Value } from '../model/graph.ts';
import {
  numeric,
  type NumericArray,
  showDims,
  sizeOf,
  type Tensor,
  type TensorData,
} from '../tensor.ts';
import { decodePicture, isEncodedPicture, readPicture } from './decode.ts';
import { badInput, type Frame, type Image, isBytes, pictureOfImage } from './frame.ts';
import { cropToFit, interleaved, type Picture, resize, toGrey } from './picture.ts';
import {
  checkPixelOptions,
  type Evidence,
  type PixelOptions,
  type PixelRule,
  resolvePixelRule,
} from './pixel-rule.ts';
import { checkSaturation } from './saturation.ts';
import { type Canvas, canvasOf, describeMismatch, divideSamples } from './shapes.ts';

export interface PixelReport extends PixelRule {
  /** How pictures of another size were fitted, if there were any. */
  readonly resized: 'stretch' | 'crop' | false;
}

/** Turns whatever a caller passes into samples for one input of a model. */
export class InputReader {
  readonly #input: Value;
  readonly #size: number;
  readonly #canvas: Canvas | undefined;
  readonly #options: PixelOptions;
  readonly #evidence: Evidence;
  #warn: ((message: string) => void) | undefined;
  #pixels: { rule: PixelRule; tables: Float32Array[] } | undefined;
  #resized = false;

  constructor(
    program: Program,
    input: Value,
    options: PixelOptions,
    warn: (message: string) => void,
  ) {
    checkPixelOptions(options);
    const segment = program.stages.filter(isSegment).find(({ head }) => head.input === input);
    const spans = segment ? tableSpans(segment.head.tables) : [];
    this.#input = input;
    this.#size = sizeOf(input.dims);
    this.#canvas = canvasOf(input.dims);
    this.#options = { ...options };
    this.#evidence = {
      metadata: program.graph.metadata,
      takesBytes: input.type === 'uint8',
      spans,
    };
    this.#warn = warn;
  }

  get pixels(): PixelReport | undefined {
    const resized = this.#resized && (this.#options.fit ?? 'stretch');
    return this.#pixels && { ...this.#pixels.rule, resized };
  }

  /** The samples may share the frame's memory. A promise, for an encoded picture, never does. */
  read(frame: Frame): NumericArray[] | Promise<NumericArray[]> {
    const { alpha } = this.#options;
    if (typeof frame === 'string' || frame instanceof URL) {
      return readPicture(frame, alpha).then((image) => this.read(image));
    }
    if (isBytes(frame) && this.#isEncoded(frame)) {
      return decodePicture(new Uint8Array(frame), alpha).then((image) => this.read(image));
    }
    const samples = ArrayBuffer.isView(frame)
      ? [this.#bare(frame)]
      : 'dims' in frame
        ? this.#tensor(frame)
        : [this.#image(frame)];
    if (this.#warn) {
      const warning = checkSaturation(samples[0], this.#evidence.spans);
      if (warning) this.#warn(warning);
      this.#warn = undefined;
    }
    return samples;
  }

  /** Raw pixels can start as a JPEG does, so at their exact size it must also end as one. */
  #isEncoded(bytes: Uint8Array | Uint8ClampedArray): boolean {
    const raw = bytes.length === this.#size && bytes[0] === 0xff && bytes.at(-1) !== 0xd9;
    return !raw && isEncodedPicture(bytes);
  }

  #bare(data: TensorData | Uint8ClampedArray): NumericArray {
    if (data.length !== this.#size) {
      const remedy = isBytes(data)
        ? ' Give pixels of another size as { data, width, height }.'
        : '';
      throw badInput(
        `The frame has ${data.length} values, and the model takes ${showDims(this.#input.dims)}, which is ${this.#size}.${remedy}`,
      );
    }
    if (!isBytes(data)) return this.#numbers(data);
    const { height, width, channels } = this.#target;
    return this.#paint(interleaved(data, height, width, channels));
  }

  #tensor({ data, dims, type }: Tensor): NumericArray[] {
    if (data.length !== sizeOf(dims))
      throw badInput(`The tensor is ${showDims(dims)} but has ${data.length} values.`);
    const bytes = isBytes(data) && type !== 'bool';
    const samples = divideSamples(dims, bytes, this.#input.dims);
    if (!samples?.count)
      throw badInput(describeMismatch(type ?? data[Symbol.toStringTag], dims, this.#input.dims));
    const size = sizeOf(samples.dims);
    return Array.from({ length: samples.count }, (_, i) => {
      const sample = data.subarray(i * size, (i + 1) * size);
      if (!bytes || !isBytes(sample)) return this.#numbers(sample);
      const [height, width, channels = 1] = samples.dims;
      return this.#paint(
        samples.layout === 'model'
          ? this.#inModelOrder(sample)
          : this.#fit(interleaved(sample, height, width, channels)),
      );
    });
  }

  #image(image: Image): NumericArray {
    return this.#paint(this.#fit(pictureOfImage(image)));
  }

  /** In the input's own type. Values that an integer input cannot hold are refused. */
  #numbers(data: TensorData): NumericArray {
    const Storage = storageOf(this.#input.type);
    if (data instanceof Storage) return data;
    const values = numeric(data);
    const converted = new Storage(values.length);
    converted.set(values);
    const lost = this.#input.type.startsWith('float')
      ? -1
      : converted.findIndex((value, i) => value !== values[i]);
    if (lost >= 0)
      throw badInput(`The model takes ${this.#input.type}, which cannot hold ${values[lost]}.`);
    return converted;
  }

  /** An input with no height and width is filled like one grey row. */
  get #target(): Canvas {
    return this.#canvas ?? { height: 1, width: this.#size, channels: 1, channelsFirst: true };
  }

  #inModelOrder(data: Uint8Array): Picture {
    const { height, width, channels, channelsFirst } = this.#target;
    const picture = interleaved(data, height, width, channels);
    return channelsFirst
      ? { ...picture, rowStep: width, pixelStep: 1, channelStep: height * width }
      : picture;
  }

  /** Gives a picture the model's size and number of channels. */
  #fit(source: Picture): Picture {
    const { height, width, channels } = this.#canvas ?? { ...source, channels: 1 };
    const colours =
      [source.channels, channels].every((count) => count <= 4 && count !== 2) && channels < 4;
    if (height * width * channels !== this.#size || (source.channels !== channels && !colours)) {
      throw badInput(
        `A ${source.width} × ${source.height} picture does not suit the model’s input, ${showDims(this.#input.dims)}.`,
      );
    }
    let picture = source;
    if (picture.width !== width || picture.height !== height) {
      this.#resized = true;
      picture = resize(
        this.#options.fit === 'crop' ? cropToFit(picture, width, height) : picture,
        width,
        height,
      );
    }
    if (channels === 1 && picture.channels > 1) return toGrey(picture);
    return { ...picture, channels, channelStep: picture.channels === 1 ? 0 : picture.channelStep };
  }

  #paint({
    data,
    height,
    width,
    channels,
    start,
    rowStep,
    pixelStep,
    channelStep,
  }: Picture): NumericArray {
    const { rule, tables } = (this.#pixels ??= this.#resolve(channels));
    const result = new Float32Array(this.#size);
    const [planeStep, step] = this.#target.channelsFirst ? [height * width, 1] : [1, channels];
    for (let channel = 0; channel < channels; channel++) {
      const table = tables[channel];
      const source = rule.channelOrder === 'bgr' && channels === 3 ? 2 - channel : channel;
      for (let y = 0, to = channel * planeStep; y < height; y++) {
        let from = start + y * rowStep + source * channelStep;
        for (let x = 0; x < width; x++, from += pixelStep, to += step)
          result[to] = table[data[from]];
      }
    }
    return this.#numbers(result);
  }

  #resolve(channels: number): { rule: PixelRule; tables: Float32Array[] } {
    const { fround } = Math;
    const rule = resolvePixelRule(this.#options, this.#evidence, channels);
    const tables = Array.from({ length: channels }, (_, c) => {
      const [mean, std] = [rule.mean, rule.std].map((values) => fround(values[c % values.length]));
      return Float32Array.from(
        { length: 256 },
        (_, p) => fround(fround(p * rule.scale) - mean) / std,
      );
    });
    return { rule, tables };
  }
}
