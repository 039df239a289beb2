import { arrayLike, sizeOf } from '../../tensor.ts';
import { type Operation } from '../graph.ts';
import { type Operator } from '../node-reader.ts';

/** `finish` gets an element less the largest of its row, and the sum of the row's exponentials. */
function normalising(finish: (shifted: number, sum: number) => number): Operator {
  return (node) => {
    const x = node.input(0);
    // Before opset 13, a row is everything from the axis on.
    const flattens = node.opset < 13;
    const axis = node.axis(node.int('axis', flattens ? 1 : -1), x.dims.length);
    const span = sizeOf(x.dims.slice(axis));
    const step = flattens ? 1 : span / x.dims[axis];
    const run: Operation['run'] = ([data]) => {
      const result = arrayLike(data, data.length);
      for (let block = 0; block < data.length; block += span) {
        for (let first = block; first < block + step; first++) {
          const end = block + span;
          let [largest, sum] = [-Infinity, 0];
          for (let i = first; i < end; i += step) largest = Math.max(largest, data[i]);
          for (let i = first; i < end; i += step) sum += Math.exp(data[i] - largest);
          for (let i = first; i < end; i += step) result[i] = finish(data[i] - largest, sum);
        }
      }
      return result;
    };
    return { inputs: [x], type: x.type, dims: x.dims, run };
  };
}

export const SOFTMAXES: Record<string, Operator> = {
  Softmax: normalising((shifted, sum) => Math.exp(shifted) / sum),
  LogSoftmax: normalising((shifted, sum) => shifted - Math.log(sum)),
};
