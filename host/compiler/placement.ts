import { type Node } from '../model/graph.ts';
import { gatherStrided } from '../tensor.ts';

/** For each element of a tensor, in row-major order, its index in the board's memory. */
export type Placement = Int32Array;

export function inOrder(size: number): Placement {
  const placement = new Int32Array(size);
  for (let i = 0; i < size; i++) placement[i] = i;
  return placement;
}

/** A tensor of whole channels, one after another. The board keeps each pixel's channels together. */
export function planar(channels: number, pixels: number): Placement {
  return gatherStrided(inOrder(channels * pixels), [channels, pixels], [1, channels]);
}

export function samePlacement(a: Placement, b: Placement): boolean {
  return Buffer.compare(new Uint8Array(a.buffer), new Uint8Array(b.buffer)) === 0;
}

/** The placement of a rearranging node's result, given that of its input. */
export function placeResult(node: Node, input: Placement): Placement {
  return node.run?.([input]) as Placement;
}

/** The placement of a rearranging node's input, given that of its result. */
export function placeInput(node: Node, result: Placement): Placement {
  const input = new Int32Array(result.length);
  placeResult(node, inOrder(result.length)).forEach((from, to) => (input[from] = result[to]));
  return input;
}
