import { Enumeration, RecordLayout, type Values } from './record.ts';

export const encodings = new Enumeration('Encoding', {
  unsigned: [0, 'The code is the value. Activations have 1 to 8 bits, and weights 1 to 15.'],
  signed: [1, 'Two’s complement: weights of 1 to 16 bits, or accumulators of 32.'],
  bipolar: [2, 'One bit: 0 is −1, and 1 is +1.'],
  ternary: [3, 'Two bits: bit 0 says that the value is not 0, and bit 1 that it is negative.'],
});
export const Encoding = encodings.codes;

export const engines = new Enumeration('Engine', {
  array: [0, 'The ternary array, with one pass for each pair of bit planes.'],
  dsp: [1, 'The DSP slices, for operands of up to 8 bits.'],
});
export const Engine = engines.codes;

export const requantisers = new Enumeration('Requantiser', {
  none: [0, 'The output is the accumulator, as 32 signed bits. No pooling.'],
  thresholds: [1, 'The level is how many of `steps` thresholds the accumulator reaches.'],
  linear: [2, 'The level is `(accumulator × multiplier + bias) >> shift`, clamped.'],
});
export const Requantiser = requantisers.codes;

export const channelFlags = new Enumeration('ChannelFlag', {
  mirrorBeforePool: [1, 'The level becomes `steps − level`: the channel falls as its sum rises.'],
  mirrorAfterPool: [2, 'The same after pooling. Mirroring on both sides takes the minimum.'],
  evenTiesDown: [4, 'Linear: an even level with nothing shifted out is lowered by one.'],
  oddTiesDown: [8, 'The same for an odd level. Either flag gives rounding half to even.'],
});
export const ChannelFlag = channelFlags.codes;

export const linearWords = new Enumeration('LinearWord', {
  multiplier: [0, 'Unsigned; the low 24 bits count.'],
  biasLow: [1, 'The low half of the 64-bit signed bias.'],
  biasHigh: [2, 'The high half.'],
  shift: [3, 'The low 6 bits count.'],
  limits: [4, 'The lowest level in the low 16 bits, the highest above. Neither passes `steps`.'],
});
export const LinearWord = linearWords.codes;
export const MULTIPLIER_BITS = 24;

export const layerRecord = new RecordLayout(
  'Layer',
  {
    inputAddress: [4, 'In the activation memory.'],
    outputAddress: [4, 'In the activation memory.'],
    weightAddress: [4, 'In the weight memory, at the start of a tile.'],
    parameterAddress: [4, 'In the parameter memory.'],
    inputChannels: [4, 'A dense layer has one pixel, with every input as a channel.'],
    inputHeight: [2, 'Without padding.'],
    inputWidth: [2, 'Without padding.'],
    outputChannels: [2, 'Filters, or the outputs of a dense layer.'],
    outputHeight: [2, 'After pooling.'],
    outputWidth: [2, 'After pooling.'],
    kernelHeight: [2, 'Rows of the convolution’s window.'],
    kernelWidth: [2, 'Its columns.'],
    strideY: [1, 'Rows between windows.'],
    strideX: [1, 'Columns between windows.'],
    padTop: [1, 'Rows of padding above the input.'],
    padLeft: [1, 'Columns on its left.'],
    padBottom: [1, 'Rows below.'],
    padRight: [1, 'Columns on its right.'],
    poolHeight: [1, 'Rows of the maximum’s window; 1 for no pooling.'],
    poolWidth: [1, 'Its columns.'],
    poolStrideY: [1, 'Rows between pooling windows.'],
    poolStrideX: [1, 'Columns between them.'],
    poolPadTop: [1, 'Rows by which the first window overhangs. What overhangs is ignored.'],
    poolPadLeft: [1, 'The same in columns.'],
    inputEncoding: [1, 'An `Encoding`.'],
    inputBits: [1, 'Bits in a code.'],
    weightEncoding: [1, 'An `Encoding`.'],
    weightBits: [1, 'Bits in a code.'],
    outputEncoding: [1, 'An `Encoding`.'],
    outputBits: [1, 'Bits in a code.'],
    engine: [1, 'An `Engine`. It changes the time taken, never the result.'],
    requantiser: [1, 'A `Requantiser`.'],
    padValue: [2, 'What padding holds when the input is unsigned. Otherwise it holds 0.'],
    steps: [2, 'The highest output level. Level 0 is the lowest value of the encoding.'],
  },
  64,
);
export type Layer = Values<typeof layerRecord>;

export interface Format {
  readonly encoding: number;
  readonly bits: number;
}

export const BIPOLAR: Format = { encoding: Encoding.bipolar, bits: 1 };
export const TERNARY: Format = { encoding: Encoding.ternary, bits: 2 };
export const ACCUMULATOR: Format = { encoding: Encoding.signed, bits: 32 };
export const MAX_ACTIVATION_BITS = 8;
export const MAX_WEIGHT_BITS = 16;
export const MAX_DSP_BITS = 8;

/** How many levels an activation format holds. */
export function levelCount({ encoding, bits }: Format): number {
  return encoding === Encoding.ternary ? 3 : 2 ** bits;
}

/** Height and width of the input with its padding. */
export function paddedSize(layer: Layer): [height: number, width: number] {
  return [
    layer.padTop + layer.inputHeight + layer.padBottom,
    layer.padLeft + layer.inputWidth + layer.padRight,
  ];
}

/** Height and width after the convolution and before pooling. */
export function convolvedSize(layer: Layer): [height: number, width: number] {
  const [height, width] = paddedSize(layer);
  return [
    Math.floor((height - layer.kernelHeight) / layer.strideY) + 1,
    Math.floor((width - layer.kernelWidth) / layer.strideX) + 1,
  ];
}
