import { type Node, type Value, type Window } from '../model/graph.ts';
import { type Curve, curveOf, then, UNCHANGED } from './chain.ts';
import { type Placement, placeResult, planar, samePlacement } from './placement.ts';

/** The nodes after a product that the board's requantiser and pool can stand in for. */
export interface Tail {
  readonly nodes: readonly Node[];
  readonly output: Value;
  readonly placement: Placement;
  readonly curve: Curve;
  /** The pooling among them, with the curve up to it. */
  readonly pool?: { readonly window: Window; readonly curve: Curve };
}

/** The node that reads a value, when nothing else does and it is not an output of the graph. */
export type SoleReader = (value: Value) => Node | undefined;

const MAX_POOL_FIELD = 255;

function canPool(
  { input, kernel, strides, dilations }: Window,
  tail: Tail,
  shape: readonly number[],
): boolean {
  return (
    !tail.pool &&
    input.every((size, axis) => size === shape[axis]) &&
    dilations.every((dilation) => dilation === 1) &&
    Math.max(...kernel, ...strides) <= MAX_POOL_FIELD &&
    samePlacement(tail.placement, planar(input[0], input[1] * input[2]))
  );
}

function extend(tail: Tail, node: Node, shape: readonly number[]): Tail | undefined {
  const { role } = node;
  const [channels] = shape;
  const longer = { ...tail, nodes: [...tail.nodes, node], output: node.output };
  if (role?.kind === 'rearrangement')
    return { ...longer, placement: placeResult(node, tail.placement) };
  if (role?.kind === 'maxPool') {
    const { window } = role;
    if (!canPool(window, tail, shape)) return undefined;
    const placement = planar(channels, window.output[0] * window.output[1]);
    return { ...longer, placement, pool: { window, curve: tail.curve } };
  }
  const curve = curveOf(node, tail.placement, channels);
  return curve && { ...longer, curve: then(tail.curve, curve) };
}

export function emptyTail(output: Value, placement: Placement): Tail {
  return { nodes: [], output, placement, curve: UNCHANGED };
}

/** Longer chains than any exporter writes are left to the CPU. */
const MAX_NODES = 64;

/**
 * The longest tail that ends in a quantised tensor, or undefined if none does. `shape` is the
 * channels, height and width of the product's result on the board.
 */
export function findTail(
  start: Tail,
  shape: readonly number[],
  soleReader: SoleReader,
): Tail | undefined {
  let quantised: Tail | undefined;
  for (let tail: Tail | undefined = start; tail && tail.nodes.length <= MAX_NODES;) {
    if (tail.output.levels) quantised = tail;
    const node = soleReader(tail.output);
    tail = node && extend(tail, node, shape);
  }
  return quantised;
}
