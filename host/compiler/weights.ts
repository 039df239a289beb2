import { type Format, MAX_WEIGHT_BITS } from '../../protocol/layer.ts';
import { unsupported } from '../model/constants.ts';
import { type Product } from '../model/graph.ts';
import { findStep, weightFormat } from './grid.ts';
import { type Placement } from './placement.ts';

/** A layer's weights as integers. */
export interface Filters {
  readonly format: Format;
  /** Each filter in turn, in the order row, column, input channel. */
  readonly integers: Int16Array;
  /** For each filter: what one unit is worth, and the sums of its weights above and below zero. */
  readonly steps: Float64Array;
  readonly positive: Float64Array;
  readonly negative: Float64Array;
}

/** The kernel's size with the holes of its dilation. */
export function kernelReach({
  kernel,
  dilations,
}: NonNullable<Product['window']>): [number, number] {
  return [(kernel[0] - 1) * dilations[0] + 1, (kernel[1] - 1) * dilations[1] + 1];
}

/** Where each weight of a filter in the first group lies among the board's. */
function placeKernel(window: NonNullable<Product['window']>): Placement {
  const { input, kernel, dilations, groups } = window;
  const [, width] = kernelReach(window);
  const taps = kernel[0] * kernel[1];
  return Int32Array.from({ length: (input[0] / groups) * taps }, (_, i) => {
    const [row, column] = [Math.floor((i % taps) / kernel[1]), i % kernel[1]];
    return (row * dilations[0] * width + column * dilations[1]) * input[0] + Math.floor(i / taps);
  });
}

/**
 * Finds each filter's grid. A filter on the board has `length` weights: groups and dilation become
 * zeros among them. `inputs` says where the inputs of a matrix product lie.
 */
export function integerFilters(product: Product, length: number, inputs: Placement): Filters {
  const { filters, window } = product;
  const places = window ? placeKernel(window) : inputs;
  const groups = window?.groups ?? 1;
  const integers = new Int16Array(filters * length);
  const [steps, positive, negative] = [0, 1, 2].map(() => new Float64Array(filters));
  let [low, high, nonZero] = [0, 0, 0];

  for (let f = 0; f < filters; f++) {
    const weights = product.filter(f);
    const step = findStep(weights, 2 ** (MAX_WEIGHT_BITS - 1));
    if (step === undefined) throw notQuantised();
    const start =
      f * length + (Math.floor((f * groups) / filters) * (window?.input[0] ?? 0)) / groups;
    const inverse = 1 / step;
    let [sum, size] = [0, 0];
    for (let i = 0; i < weights.length; i++) {
      const integer = Math.floor(weights[i] * inverse + 0.5);
      integers[start + places[i]] = integer;
      low = Math.min(low, integer);
      high = Math.max(high, integer);
      nonZero += integer === 0 ? 0 : 1;
      sum += integer;
      size += Math.abs(integer);
    }
    [steps[f], positive[f], negative[f]] = [step, (sum + size) / 2, (sum - size) / 2];
  }
  if (high >= 2 ** (MAX_WEIGHT_BITS - 1)) throw notQuantised();
  return {
    format: weightFormat(low, high, nonZero < integers.length),
    integers,
    steps,
    positive,
    negative,
  };
}

function notQuantised(): Error {
  return unsupported(
    `Its weights are not quantised to ${MAX_WEIGHT_BITS} bits or fewer, and the board computes only in integers. Export the model with its quantisers (QONNX or QDQ).`,
  );
}
