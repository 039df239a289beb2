import { type Counters } from './commands.ts';
import { convolvedSize, Encoding, Engine, type Layer, Requantiser } from './layer.ts';
import {
  channelBlocks,
  inputBytes,
  outputBytes,
  parameterBytes,
  rowChunks,
  weightBytes,
} from './layout.ts';
import { type Profile } from './profiles.ts';

/** Cycles to fetch a descriptor, and to fill and drain the pipeline. */
export const LAYER_LATENCY = 32;
/** Thresholds that the requantiser compares in a cycle. */
export const THRESHOLDS_PER_CYCLE = 3;

function passes(encoding: number, bits: number): number {
  return encoding === Encoding.ternary ? 1 : bits;
}

/** Cycles that the sums of one block of channels take for one group of pixels. */
function multiplyCycles(layer: Layer, { lanes, dspLanes }: Profile): number {
  const { inputEncoding, weightEncoding, kernelHeight } = layer;
  if (layer.engine === Engine.dsp) return kernelHeight * rowChunks(layer, dspLanes);
  const binary = inputEncoding === Encoding.bipolar && weightEncoding === Encoding.bipolar;
  const planes = passes(inputEncoding, layer.inputBits) * passes(weightEncoding, layer.weightBits);
  return kernelHeight * rowChunks(layer, binary ? 2 * lanes : lanes) * planes;
}

/** The one cost model: the planner predicts with it, and the emulator counts with it. */
export function layerCounters(layer: Layer, profile: Profile): Counters {
  const [height, width] = convolvedSize(layer);
  const groups = channelBlocks(layer, profile) * height * Math.ceil(width / profile.pixels);
  const multiply = multiplyCycles(layer, profile);
  const requantise =
    layer.requantiser === Requantiser.thresholds
      ? Math.ceil(layer.steps / THRESHOLDS_PER_CYCLE)
      : Math.min(width, profile.pixels);
  return {
    cycles: LAYER_LATENCY + groups * Math.max(multiply, requantise),
    busyCycles: groups * multiply,
    bytesRead: inputBytes(layer) + weightBytes(layer, profile) + parameterBytes(layer, profile),
    bytesWritten: outputBytes(layer),
  };
}
