import { showDims } from '../../tensor.ts';
import { invalid, unsupported } from '../constants.ts';
import { type Window } from '../graph.ts';
import { type NodeReader } from '../node-reader.ts';

const AUTO_PADS = new Set(['NOTSET', '', 'VALID', 'SAME_UPPER', 'SAME_LOWER']);

/** The window of a Conv or a MaxPool, and the spatial sizes of its result. */
export function readWindow(
  node: NodeReader,
  kernel: readonly number[],
  ceilMode = false,
): { window: Window; sizes: number[] } {
  const { dims } = node.input(0);
  const rank = dims.length - 2;
  if (rank < 1 || rank > 2 || dims[0] !== 1) {
    throw unsupported(
      `Its input is ${showDims(dims)}. Export with a batch of 1 or a free batch, and one or two spatial axes.`,
    );
  }
  const perAxis = (name: string, fallback: number, count = rank): number[] => {
    const values = node.ints(name) ?? Array<number>(count).fill(fallback);
    if (values.length === count && values.every((value) => value >= fallback)) return values;
    throw invalid(`Its ${name} are ${showDims(values)}.`);
  };
  const [strides, dilations, given] = [
    perAxis('strides', 1),
    perAxis('dilations', 1),
    perAxis('pads', 0, 2 * rank),
  ];
  const autoPad = node.text('auto_pad', 'NOTSET');
  if (!AUTO_PADS.has(autoPad)) throw invalid(`Its auto_pad is "${autoPad}".`);

  const axes = dims.slice(2).map((size, axis) => {
    const [stride, dilation] = [strides[axis], dilations[axis]];
    const reach = (kernel[axis] - 1) * dilation + 1;
    let [before, after] = autoPad === 'VALID' ? [0, 0] : [given[axis], given[rank + axis]];
    if (autoPad.startsWith('SAME')) {
      const total = Math.max(0, (Math.ceil(size / stride) - 1) * stride + reach - size);
      before = autoPad === 'SAME_UPPER' ? Math.floor(total / 2) : Math.ceil(total / 2);
      after = total - before;
    }
    let count = (ceilMode ? Math.ceil : Math.floor)((before + size + after - reach) / stride) + 1;
    if (ceilMode && (count - 1) * stride >= before + size) count--;
    if (kernel.length !== rank || kernel[axis] < 1 || count < 1) {
      throw invalid(`Its kernel ${showDims(kernel)} does not fit the input ${showDims(dims)}.`);
    }
    return { size, kernel: kernel[axis], stride, dilation, before, after, count };
  });

  const flat = { size: 1, kernel: 1, stride: 1, dilation: 1, before: 0, after: 0, count: 1 };
  const [y, x] = rank === 1 ? [flat, ...axes] : axes;
  const window: Window = {
    input: [dims[1], y.size, x.size],
    output: [y.count, x.count],
    kernel: [y.kernel, x.kernel],
    strides: [y.stride, x.stride],
    dilations: [y.dilation, x.dilation],
    pads: [y.before, x.before, y.after, x.after],
  };
  return { window, sizes: axes.map(({ count }) => count) };
}
