import { FpgaHostError } from '../../protocol/errors.ts';
import { type Program } from '../compiler/compile.ts';
import {
  describeLayers,
  describeTensors,
  type Profiled,
  type TensorInfo,
} from '../compiler/describe.ts';
import { type LinkCounters } from '../link/link.ts';
import { type Frame, isFrame } from '../media/frame.ts';
import { InputReader, type PixelReport } from '../media/input-reader.ts';
import { type PixelOptions } from '../media/pixel-rule.ts';
import {
  ARRAY_TYPES,
  arrayLike,
  type NumericArray,
  sampleDims,
  type Tensor,
  type TensorData,
} from '../tensor.ts';
import { type Device, Executor } from './executor.ts';
import { aborted, pipeline, unlessAborted } from './stream.ts';

export interface LoadOptions {
  /** How pictures and `uint8` arrays become the model's input. */
  readonly pixels?: PixelOptions;
  /** Told when the input looks wrongly scaled. By default it is a process warning. */
  readonly onWarning?: (message: string) => void;
}

export interface RunOptions {
  readonly signal?: AbortSignal;
}

export interface StreamOptions extends RunOptions {
  /**
   * How many frames may be taken before their results are handed over. With 1, the source is not
   * asked again until the loop's body has finished. The default is 8, or 1 on the in-process emulator.
   */
  readonly inFlight?: number;
}

export interface Report extends Profiled {
  readonly board: string;
  readonly port: string;
  readonly simulated: boolean;
  readonly frames: number;
  readonly clockHz: number;
  /** For the whole connection, other models included. */
  readonly link: LinkCounters;
  /** What was done to pixels, once any have been given. */
  readonly pixels?: PixelReport;
  readonly warnings: readonly string[];
}

export type Feeds = Readonly<Record<string, Frame>>;

/** A model's output. Nearly all are `float32`; name another array type in `load<Data>()` if not. */
export type Result<Data extends TensorData = Float32Array> = Required<Tensor<Data>>;

const IN_FLIGHT = 8;

/** A compiled model on a board. Calls may overlap; each has taken its frame when it returns. */
export class Model<Data extends TensorData = Float32Array> {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  readonly #program: Program;
  readonly #device: Device;
  readonly #executor: Executor;
  readonly #readers: readonly InputReader[];
  readonly #names: readonly string[];
  readonly #warnings: string[] = [];
  #frames = 0;

  /** @internal */
  constructor(program: Program, device: Device, { pixels = {}, onWarning }: LoadOptions) {
    ({ inputs: this.inputs, outputs: this.outputs } = describeTensors(program));
    this.#program = program;
    this.#device = device;
    this.#executor = new Executor(program, device);
    this.#names = this.inputs.map(({ name }) => name);
    const warn = (message: string): void => {
      this.#warnings.push(message);
      if (onWarning) onWarning(message);
      else process.emitWarning(message, 'FpgaHostWarning');
    };
    this.#readers = program.graph.inputs.map(
      (input) => new InputReader(program, input, pixels, warn),
    );
  }

  /** Runs one frame, or a batch if a tensor has several samples on its first axis. */
  run(frame: Frame, options?: RunOptions): Promise<Result<Data>>;
  run(feeds: Feeds, options?: RunOptions): Promise<Record<string, Result<Data>>>;
  run(input: Frame | Feeds, options?: RunOptions): Promise<unknown> {
    const signal = options?.signal;
    return signal?.aborted
      ? Promise.reject(aborted(signal))
      : unlessAborted(this.#run(input), signal);
  }

  /** Yields each frame's result, in order, as soon as it is ready. */
  stream(
    frames: Iterable<Frame> | AsyncIterable<Frame>,
    options?: StreamOptions,
  ): AsyncGenerator<Result<Data>, void>;
  stream(
    feeds: Iterable<Feeds> | AsyncIterable<Feeds>,
    options?: StreamOptions,
  ): AsyncGenerator<Record<string, Result<Data>>, void>;
  stream(
    source: Iterable<Frame | Feeds> | AsyncIterable<Frame | Feeds>,
    {
      signal,
      inFlight = this.#device.channel.transport.inProcess ? 1 : IN_FLIGHT,
    }: StreamOptions = {},
  ): AsyncGenerator<unknown, void> {
    if (!Number.isInteger(inFlight) || inFlight < 1) {
      throw new FpgaHostError(
        'BAD_OPTION',
        `inFlight is ${inFlight}; it must be a whole number from 1.`,
      );
    }
    if (
      !(source instanceof Object) ||
      !(Symbol.iterator in source || Symbol.asyncIterator in source)
    ) {
      throw new FpgaHostError(
        'BAD_INPUT',
        'stream takes an iterable of frames. For one frame, use run.',
      );
    }
    return pipeline(source, (input) => this.#run(input), inFlight, signal);
  }

  /** What has run so far. The cycles are the board's own, and are there after the first frame. */
  report(): Report {
    const { greeting, transport, counters } = this.#device.channel;
    return {
      board: greeting.profile.name,
      port: transport.name,
      simulated: greeting.simulated,
      frames: this.#frames,
      clockHz: greeting.profile.clockHz,
      ...describeLayers(this.#program, this.#executor.counters),
      link: counters,
      pixels: this.#readers.map((reader) => reader.pixels).find(Boolean),
      warnings: [...this.#warnings],
    };
  }

  async #run(input: Frame | Feeds): Promise<unknown> {
    this.#device.channel.assertOpen();
    const bare = isFrame(input);
    const frames = bare ? this.#onlyFrame(input) : this.#namedFrames(input);
    const read = frames.map((frame, i) => this.#readers[i].read(frame));
    const batches = read.every((batch) => Array.isArray(batch)) ? read : await this.#decoded(read);
    const count = batches[0].length;
    if (batches.some(({ length }) => length !== count)) {
      throw new FpgaHostError('BAD_INPUT', 'The inputs have different numbers of samples.');
    }

    const execute = async (sample: number): Promise<NumericArray[]> =>
      this.#executor.execute(batches.map((batch) => batch[sample]));
    const outputs =
      count === 1
        ? await execute(0)
        : stack(await Promise.all(batches[0].map((_, i) => execute(i))));
    this.#frames += count;
    const results = outputs.map((data, i) => toResult(this.outputs[i], data, count));
    return bare
      ? results[0]
      : Object.fromEntries(this.outputs.map(({ name }, i) => [name, results[i]]));
  }

  /** Waits for pictures to be decoded. Arrays beside them are copied, since they must wait too. */
  #decoded(read: (NumericArray[] | Promise<NumericArray[]>)[]): Promise<NumericArray[][]> {
    return Promise.all(
      read.map(async (batch) => (Array.isArray(batch) ? batch.map((data) => data.slice()) : batch)),
    );
  }

  #onlyFrame(frame: Frame): Frame[] {
    if (this.inputs.length === 1 && this.outputs.length === 1) return [frame];
    const shape = this.#names.map((name) => `${JSON.stringify(name)}: …`).join(', ');
    throw new FpgaHostError(
      'BAD_INPUT',
      `The model has several inputs or outputs, so pass { ${shape} }.`,
    );
  }

  #namedFrames(feeds: Feeds): Frame[] {
    const given = feeds instanceof Object && !Array.isArray(feeds) ? Object.keys(feeds) : [];
    if (given.length === this.#names.length && this.#names.every((name) => isFrame(feeds[name]))) {
      return this.#names.map((name) => feeds[name]);
    }
    const found = given.length > 0 ? `, and got ${JSON.stringify(given.slice(0, 8))}` : '';
    throw new FpgaHostError(
      'BAD_INPUT',
      `Expected a Float32Array, a tensor, a picture or an object of them with the keys ${JSON.stringify(this.#names)}${found}.`,
    );
  }
}

/** Joins the samples' results, output by output. */
function stack(samples: readonly NumericArray[][]): NumericArray[] {
  return samples[0].map((first, output) => {
    const joined = arrayLike(first, first.length * samples.length);
    samples.forEach((sample, i) => joined.set(sample[output], i * first.length));
    return joined;
  });
}

function toResult(
  { type, dims }: TensorInfo,
  values: NumericArray,
  count: number,
): Result<TensorData> {
  const wide = type === 'int64' || type === 'uint64';
  const data = wide ? new ARRAY_TYPES[type](Array.from(values, BigInt)) : values;
  return { type, data, dims: count === 1 ? dims.slice() : [count, ...sampleDims(dims)] };
}
