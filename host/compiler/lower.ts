import { checkLayer, MAX_MAP_VALUES } from '../../protocol/check.ts';
import { Status } from '../../protocol/commands.ts';
import { layerCounters } from '../../protocol/cost.ts';
import { FpgaHostError } from '../../protocol/errors.ts';
import {
  ACCUMULATOR,
  Engine,
  type Layer,
  layerRecord,
  MAX_ACTIVATION_BITS,
  MAX_DSP_BITS,
  Requantiser,
} from '../../protocol/layer.ts';
import { type Profile } from '../../protocol/profiles.ts';
import { unsupported } from '../model/constants.ts';
import { type Node, type Product, type Window } from '../model/graph.ts';
import { sizeOf } from '../tensor.ts';
import { type Curve, then } from './chain.ts';
import { type Alphabet, alphabetOf, integerRange } from './grid.ts';
import { inOrder, type Placement, planar } from './placement.ts';
import { planRequantiser, type Requantisation, type Response } from './requantiser.ts';
import { emptyTail, findTail, type SoleReader, type Tail } from './tail.ts';
import { type Filters, integerFilters, kernelReach } from './weights.ts';

/** A product with its tail, as one integer layer. Its addresses are not yet set. */
export interface BoardLayer {
  readonly node: Node;
  readonly macs: number;
  readonly tail: Tail;
  readonly descriptor: Layer;
  readonly filters: Filters;
  readonly requantisation: Requantisation;
  readonly input: Alphabet;
  /** The output's levels, or what each channel's raw accumulator stands for. */
  readonly output: Alphabet | Curve;
}

const { fround } = Math;

/** A matrix product is a 1 × 1 convolution over a row of pixels. */
function windowOf(node: Node, { window }: Product): Window {
  if (window) return { ...window, kernel: kernelReach(window) };
  const { dims } = node.inputs[0];
  const rows = sizeOf(dims.slice(0, -1));
  const input = [sizeOf(dims) / rows, 1, rows] as const;
  return {
    input,
    output: [1, rows],
    kernel: [1, 1],
    strides: [1, 1],
    dilations: [1, 1],
    pads: [0, 0, 0, 0],
  };
}

/** Where a product wants its input. A lone row may lie in any order, since the weights can follow. */
export function inputPlacement(node: Node, product: Product, offered?: Placement): Placement {
  const [channels, height, width] = windowOf(node, product).input;
  if (product.window) return planar(channels, height * width);
  return (width === 1 && offered) || inOrder(channels * width);
}

function inputAlphabet(node: Node): Required<Alphabet> {
  const [{ levels, name }] = node.inputs;
  const alphabet = levels && alphabetOf(levels);
  if (alphabet?.grid) return { ...alphabet, grid: alphabet.grid };
  throw unsupported(
    `Its input "${name}" is not quantised to ${MAX_ACTIVATION_BITS} bits or fewer with one scale, and the board computes only in integers. Export the model with such a quantiser before this node.`,
  );
}

/** The product's float32 result for each accumulator, and the proof that none of them wraps. */
function respond({ alpha, bias }: Product, filters: Filters, input: Required<Alphabet>): Response {
  const { steps, positive, negative } = filters;
  const [low, high] = integerRange(input);
  const ranges = Array.from(steps, (_, f) => {
    const range = [
      positive[f] * low + negative[f] * high,
      positive[f] * high + negative[f] * low,
    ] as const;
    if (Math.max(-range[0], range[1]) < 2 ** 31 - 1) return range;
    throw unsupported('Its sums could pass the board’s 32 bits. Quantise it to fewer bits.');
  });
  const { step, zero } = input.grid;
  const whole: Curve = (accumulator, f) => {
    const sum = fround((accumulator - zero * (positive[f] + negative[f])) * steps[f] * step);
    return fround(fround(alpha * sum) + (bias?.[f] ?? 0));
  };
  return { whole, pooled: undefined, ranges };
}

function geometry(window: Window, filters: number, pool: Window | undefined) {
  const [outputHeight, outputWidth] = (pool ?? window).output;
  return {
    inputChannels: window.input[0],
    inputHeight: window.input[1],
    inputWidth: window.input[2],
    outputChannels: filters,
    outputHeight,
    outputWidth,
    kernelHeight: window.kernel[0],
    kernelWidth: window.kernel[1],
    strideY: window.strides[0],
    strideX: window.strides[1],
    padTop: window.pads[0],
    padLeft: window.pads[1],
    padBottom: window.pads[2],
    padRight: window.pads[3],
    poolHeight: pool?.kernel[0] ?? 1,
    poolWidth: pool?.kernel[1] ?? 1,
    poolStrideY: pool?.strides[0] ?? 1,
    poolStrideX: pool?.strides[1] ?? 1,
    poolPadTop: pool?.pads[0] ?? 0,
    poolPadLeft: pool?.pads[1] ?? 0,
  } satisfies Partial<Layer>;
}

function withFasterEngine(layer: Layer, profile: Profile): Layer {
  const onDsp = { ...layer, engine: Engine.dsp };
  const faster = layerCounters(onDsp, profile).cycles < layerCounters(layer, profile).cycles;
  return faster && layer.weightBits <= MAX_DSP_BITS ? onDsp : layer;
}

function checkDescriptor(layer: Layer, profile: Profile): void {
  const field = layerRecord.overflow(layer);
  if (field) {
    const limit = 256 ** field.bytes - 1;
    throw new FpgaHostError(
      'MODEL_TOO_LARGE',
      `Its ${field.name} is ${layer[field.name]}; the board takes ${limit}.`,
    );
  }
  if (checkLayer(layer, profile) === Status.badGeometry) {
    throw new FpgaHostError(
      'MODEL_TOO_LARGE',
      `It has a feature map of more than ${MAX_MAP_VALUES} values.`,
    );
  }
}

/** Makes a layer of a product whose input lies at `placement`, with as long a tail as works. */
export function lowerProduct(
  node: Node,
  product: Product,
  placement: Placement,
  soleReader: SoleReader,
  profile: Profile,
): BoardLayer {
  const input = inputAlphabet(node);
  const window = windowOf(node, product);
  const length = window.input[0] * sizeOf(window.kernel);
  const filters = integerFilters(product, length, placement);
  const raw = respond(product, filters, input);

  const pixels = sizeOf(window.output);
  const start = emptyTail(
    node.output,
    product.window ? planar(product.filters, pixels) : inOrder(product.filters * pixels),
  );
  const found = findTail(start, [product.filters, ...window.output], soleReader);
  const alphabet = found?.output.levels && alphabetOf(found.output.levels);
  const requantisation =
    alphabet &&
    planRequantiser(
      {
        ...raw,
        whole: then(raw.whole, found.curve),
        pooled: found.pool && then(raw.whole, found.pool.curve),
      },
      alphabet,
    );
  const [tail, levels] = requantisation ? [found, alphabet] : [start, undefined];

  const layer: Layer = {
    ...geometry(window, product.filters, tail.pool?.window),
    inputAddress: 0,
    outputAddress: 0,
    weightAddress: 0,
    parameterAddress: 0,
    inputEncoding: input.format.encoding,
    inputBits: input.format.bits,
    weightEncoding: filters.format.encoding,
    weightBits: filters.format.bits,
    outputEncoding: (levels?.format ?? ACCUMULATOR).encoding,
    outputBits: (levels?.format ?? ACCUMULATOR).bits,
    engine: Engine.array,
    requantiser: requantisation?.kind ?? Requantiser.none,
    padValue: input.grid.zero,
    steps: levels ? levels.values.length - 1 : 0,
  };
  checkDescriptor(layer, profile);
  return {
    node,
    macs: product.macs,
    tail,
    descriptor: withFasterEngine(layer, profile),
    filters,
    requantisation: requantisation ?? { kind: Requantiser.none, channels: [] },
    input,
    output: levels ?? raw.whole,
  };
}
