import { Status } from './commands.ts';
import {
  ACCUMULATOR,
  convolvedSize,
  Encoding,
  Engine,
  type Layer,
  levelCount,
  MAX_ACTIVATION_BITS,
  MAX_DSP_BITS,
  MAX_WEIGHT_BITS,
  paddedSize,
  Requantiser,
  requantisers,
} from './layer.ts';
import {
  ALIGNMENT,
  inputBytes,
  outputBytes,
  parameterBytes,
  tileBytes,
  weightBytes,
} from './layout.ts';
import { type Profile } from './profiles.ts';

/** The most values in a layer's padded input, and in its output before pooling. */
export const MAX_MAP_VALUES = 2 ** 22;

/** The `Status` with which a board answers this layer. */
export function checkLayer(layer: Layer, profile: Profile): number {
  if (!hasValidFormats(layer)) return Status.badFormat;
  if (!hasValidGeometry(layer)) return Status.badGeometry;
  return hasValidAddresses(layer, profile) ? Status.ok : Status.badAddress;
}

function isFormat(encoding: number, bits: number, unsignedBits: number, signedBits = 0): boolean {
  switch (encoding) {
    case Encoding.bipolar:
      return bits === 1;
    case Encoding.ternary:
      return bits === 2;
    case Encoding.unsigned:
      return bits >= 1 && bits <= unsignedBits;
    default:
      return encoding === Encoding.signed && bits >= 1 && bits <= signedBits;
  }
}

function hasValidFormats(layer: Layer): boolean {
  const { outputEncoding: encoding, outputBits: bits } = layer;
  const validOutput =
    layer.requantiser === Requantiser.none
      ? encoding === ACCUMULATOR.encoding && bits === ACCUMULATOR.bits
      : requantisers.find(layer.requantiser) !== undefined &&
        isFormat(encoding, bits, MAX_ACTIVATION_BITS) &&
        layer.steps < levelCount({ encoding, bits });
  return (
    validOutput &&
    isFormat(layer.inputEncoding, layer.inputBits, MAX_ACTIVATION_BITS) &&
    isFormat(layer.weightEncoding, layer.weightBits, MAX_WEIGHT_BITS - 1, MAX_WEIGHT_BITS) &&
    layer.padValue < 2 ** layer.inputBits &&
    (layer.engine === Engine.array ||
      (layer.engine === Engine.dsp && layer.weightBits <= MAX_DSP_BITS))
  );
}

/** Whether each of `count` pooling windows holds at least one of `size` positions. */
function poolFits(size: number, count: number, window: number, step: number, pad: number): boolean {
  return count >= 1 && step >= 1 && pad < window && (count - 1) * step - pad < size;
}

function hasValidGeometry(l: Layer): boolean {
  const inputs = Math.min(l.inputHeight, l.inputWidth, l.inputChannels);
  const kernel = Math.min(l.kernelHeight, l.kernelWidth, l.strideY, l.strideX, l.outputChannels);
  if (inputs === 0 || kernel === 0) return false;
  const [paddedHeight, paddedWidth] = paddedSize(l);
  const [height, width] = convolvedSize(l);
  const unpooled =
    l.poolHeight * l.poolWidth * l.poolStrideY * l.poolStrideX === 1 &&
    l.outputHeight === height &&
    l.outputWidth === width;
  return (
    Math.min(height, width) >= 1 &&
    paddedHeight * paddedWidth * l.inputChannels <= MAX_MAP_VALUES &&
    height * width * l.outputChannels <= MAX_MAP_VALUES &&
    poolFits(height, l.outputHeight, l.poolHeight, l.poolStrideY, l.poolPadTop) &&
    poolFits(width, l.outputWidth, l.poolWidth, l.poolStrideX, l.poolPadLeft) &&
    (unpooled || l.requantiser !== Requantiser.none)
  );
}

function hasValidAddresses(layer: Layer, profile: Profile): boolean {
  const { inputAddress, outputAddress, weightAddress, parameterAddress } = layer;
  const inputEnd = inputAddress + inputBytes(layer);
  const outputEnd = outputAddress + outputBytes(layer);
  return (
    (inputAddress | outputAddress | parameterAddress) % ALIGNMENT === 0 &&
    weightAddress % tileBytes(profile) === 0 &&
    Math.max(inputEnd, outputEnd) <= profile.activationBytes &&
    (inputEnd <= outputAddress || outputEnd <= inputAddress) &&
    weightAddress + weightBytes(layer, profile) <= profile.weightBytes &&
    parameterAddress + parameterBytes(layer, profile) <= profile.parameterBytes
  );
}
