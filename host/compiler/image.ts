import { FpgaHostError } from '../../protocol/errors.ts';
import { type Layer } from '../../protocol/layer.ts';
import {
  ALIGNMENT,
  inputBytes,
  outputBytes,
  parameterBytes,
  roundUp,
  weightBytes,
} from '../../protocol/layout.ts';
import { type Profile } from '../../protocol/profiles.ts';
import { packParameters, packWeights } from './pack.ts';
import { type Segment } from './partition.ts';

/** All that a model puts in the board's memories. Weights and parameters count from address 0. */
export interface Image {
  readonly weights: Uint8Array;
  readonly parameters: Uint8Array;
  /** The layers of every segment, in turn. */
  readonly layers: readonly Layer[];
  /** The most activation memory that a layer needs. It holds nothing between frames. */
  readonly activationBytes: number;
}

function checkFit(what: string, needed: number, available: number, profile: Profile): void {
  if (needed <= available) return;
  throw new FpgaHostError(
    'MODEL_TOO_LARGE',
    `It needs ${needed} ${what}, and ${profile.name} has ${available}. Use a larger board, fewer bits or a smaller network.`,
  );
}

/** Gives every layer its addresses, and packs it. Tensors alternate between the memory's ends. */
export function buildImage(segments: readonly Segment[], profile: Profile): Image {
  const size = { weights: 0, parameters: 0, activations: 0 };
  const topFor = (bytes: number): number => profile.activationBytes - bytes;
  const placed = segments.flatMap(({ layers }) =>
    layers.map((source, index) => {
      const { descriptor } = source;
      const [input, output] = [inputBytes(descriptor), outputBytes(descriptor)].map((n) =>
        roundUp(n, ALIGNMENT),
      );
      const layer: Layer = {
        ...descriptor,
        inputAddress: index % 2 === 0 ? 0 : topFor(input),
        outputAddress: index % 2 === 0 ? topFor(output) : 0,
        weightAddress: size.weights,
        parameterAddress: size.parameters,
      };
      size.weights += weightBytes(layer, profile);
      size.parameters += roundUp(parameterBytes(layer, profile), ALIGNMENT);
      size.activations = Math.max(size.activations, input + output);
      return { source, layer };
    }),
  );
  checkFit('bytes for weights', size.weights, profile.weightBytes, profile);
  checkFit('bytes for thresholds', size.parameters, profile.parameterBytes, profile);
  checkFit('bytes for activations', size.activations, profile.activationBytes, profile);
  checkFit('layer slots', placed.length, profile.layerSlots, profile);

  const [weights, parameters] = [new Uint8Array(size.weights), new Uint8Array(size.parameters)];
  for (const { source, layer } of placed) {
    packWeights(source.filters.integers, layer, profile, weights);
    packParameters(source.requantisation.channels, layer, profile, parameters);
  }
  return {
    weights,
    parameters,
    layers: placed.map(({ layer }) => layer),
    activationBytes: size.activations,
  };
}
