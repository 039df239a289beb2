import { countersRecord, Memory } from './commands.ts';
import { type Layer, layerRecord, linearWords, Requantiser } from './layer.ts';
import { type Profile } from './profiles.ts';

/** Tensors and parameters start at a multiple of this. */
export const ALIGNMENT = 16;
/** Values in one word of a bit plane. */
export const PLANE_VALUES = 64;

export function roundUp(value: number, multiple: number): number {
  return Math.ceil(value / multiple) * multiple;
}

/** The size in bytes of each memory, indexed by `Memory`. */
export function memorySizes(profile: Profile): number[] {
  const sizes: number[] = [];
  sizes[Memory.weights] = profile.weightBytes;
  sizes[Memory.parameters] = profile.parameterBytes;
  sizes[Memory.descriptors] = profile.layerSlots * layerRecord.size;
  sizes[Memory.activations] = profile.activationBytes;
  sizes[Memory.counters] = profile.layerSlots * countersRecord.size;
  return sizes;
}

/** Widths of whole bytes are plain integers; the others are bit planes. */
export function tensorBytes(values: number, bits: number): number {
  return ((bits % 8 === 0 ? values : roundUp(values, PLANE_VALUES)) * bits) / 8;
}

export function inputBytes(layer: Layer): number {
  return tensorBytes(layer.inputHeight * layer.inputWidth * layer.inputChannels, layer.inputBits);
}

export function outputBytes(layer: Layer): number {
  const values = layer.outputHeight * layer.outputWidth * layer.outputChannels;
  return tensorBytes(values, layer.outputBits);
}

/** One bit plane of `lanes` weights for each of `channels` filters. */
export function tileBytes(profile: Profile): number {
  return (profile.channels * profile.lanes) / 8;
}

export function channelBlocks(layer: Layer, profile: Profile): number {
  return Math.ceil(layer.outputChannels / profile.channels);
}

/** How many groups of `lanes` products a row of the kernel takes. */
export function rowChunks(layer: Layer, lanes: number): number {
  return Math.ceil((layer.kernelWidth * layer.inputChannels) / lanes);
}

export function weightBytes(layer: Layer, profile: Profile): number {
  const chunks = layer.kernelHeight * rowChunks(layer, profile.lanes);
  return channelBlocks(layer, profile) * chunks * layer.weightBits * tileBytes(profile);
}

/** A block of channels has a byte of flags for each, then rows of one 32-bit word for each. */
export function parameterBlockBytes(layer: Layer, profile: Profile): number {
  if (layer.requantiser === Requantiser.none) return 0;
  const words = layer.requantiser === Requantiser.linear ? linearWords.members.length : layer.steps;
  return profile.channels * (1 + 4 * words);
}

export function parameterBytes(layer: Layer, profile: Profile): number {
  return channelBlocks(layer, profile) * parameterBlockBytes(layer, profile);
}
