import { isConstant, type Node, type Value } from '../model/graph.ts';
import { uniformValue } from '../model/levels.ts';
import { broadcast } from '../model/operators/pointwise.ts';
import { sizeOf } from '../tensor.ts';
import { type Placement } from './placement.ts';

/** One or more element-wise nodes, as a monotonic function for each channel. */
export type Curve = (x: number, channel: number) => number;

export const UNCHANGED: Curve = (x) => x;

export function then(first: Curve, second: Curve): Curve {
  return (x, channel) => second(first(x, channel), channel);
}

/** The node's only input that is not constant. */
export function varyingInput(node: Node): Value | undefined {
  const varying = node.inputs.filter((input) => !isConstant(input));
  return varying.length === 1 ? varying[0] : undefined;
}

/** The operand's value in each channel, if it is the same throughout each. */
function perChannel(
  operand: Value,
  node: Node,
  placement: Placement,
  channels: number,
): Float64Array | undefined {
  const values = new Float64Array(channels).fill(uniformValue(operand) ?? NaN);
  if (!operand.data || !Number.isNaN(values[0])) return values;
  const spread = broadcast(operand.data, operand.dims, node.dims);
  for (let i = 0; i < spread.length; i++) {
    const channel = placement[i] % channels;
    if (Number.isNaN(values[channel])) values[channel] = spread[i];
    if (values[channel] !== spread[i]) return undefined;
  }
  return values;
}

/** The node as a curve, if it is one for a tensor that lies on the board like this. */
export function curveOf(node: Node, placement: Placement, channels: number): Curve | undefined {
  const input = varyingInput(node);
  const { role } = node;
  if (!input || role?.kind !== 'pointwise' || !role.monotonic) return undefined;
  if (sizeOf(input.dims) !== sizeOf(node.dims)) return undefined;
  const operands = node.inputs.map((operand) => perChannel(operand, node, placement, channels));
  if (!operands.every((operand) => operand !== undefined)) return undefined;
  const [a, b = a, c = a] = operands;
  const { apply } = role;
  const curves: Curve[] = [
    (x, i) => apply(x, b[i], c[i]),
    (x, i) => apply(a[i], x, c[i]),
    (x, i) => apply(a[i], b[i], x),
  ];
  return curves[node.inputs.indexOf(input)];
}
