import { arrayLike, type NumericArray } from '../../tensor.ts';
import { invalid } from '../constants.ts';
import { type Operation, type Window } from '../graph.ts';
import { type NodeReader } from '../node-reader.ts';
import { readWindow } from './window.ts';

function maxima(
  data: NumericArray,
  { input, output, kernel, strides, dilations, pads }: Window,
): NumericArray {
  const [channels, height, width] = input;
  const result = arrayLike(data, channels * output[0] * output[1]);
  let next = 0;
  for (let channel = 0; channel < channels; channel++) {
    for (let y = 0; y < output[0]; y++) {
      for (let x = 0; x < output[1]; x++) {
        let largest = -Infinity;
        for (
          let i = 0, row = y * strides[0] - pads[0];
          i < kernel[0] && row < height;
          i++, row += dilations[0]
        ) {
          for (
            let j = 0, column = x * strides[1] - pads[1];
            j < kernel[1] && column < width;
            j++, column += dilations[1]
          ) {
            if (row < 0 || column < 0) continue;
            largest = Math.max(largest, data[(channel * height + row) * width + column]);
          }
        }
        result[next++] = largest;
      }
    }
  }
  return result;
}

export function MaxPool(node: NodeReader): Operation {
  const x = node.input(0);
  node.ignore('storage_order');
  const { window, sizes } = readWindow(
    node,
    node.ints('kernel_shape') ?? [],
    node.int('ceil_mode', 0) !== 0,
  );
  if (window.pads.some((pad, side) => pad >= window.kernel[side % 2])) {
    throw invalid('Its padding is as large as its kernel.');
  }
  return {
    inputs: [x],
    type: x.type,
    dims: [1, x.dims[1], ...sizes],
    role: { kind: 'maxPool', window },
    run: ([data]) => maxima(data, window),
  };
}
