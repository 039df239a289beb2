import { blame } from '../../protocol/errors.ts';
import { type Profile } from '../../protocol/profiles.ts';
import { describeNode, type Graph, type Node, type Value } from '../model/graph.ts';
import { findHead, type Head } from './head.ts';
import { type BoardLayer, inputPlacement, lowerProduct } from './lower.ts';
import { samePlacement } from './placement.ts';
import { type SoleReader } from './tail.ts';

/** Layers that run one after another on the board, with only the ends on the cable. */
export interface Segment {
  readonly head: Head;
  readonly layers: readonly BoardLayer[];
}

/** A node for the CPU, or a segment for the board. */
export type Stage = Node | Segment;

export function isSegment(stage: Stage): stage is Segment {
  return 'layers' in stage;
}

function soleReaders({ nodes, outputs }: Graph): SoleReader {
  const readers = new Map<Value, Node | undefined>();
  for (const output of outputs.values()) readers.set(output, undefined);
  for (const node of nodes) {
    for (const input of node.inputs) readers.set(input, readers.has(input) ? undefined : node);
  }
  return (value) => readers.get(value);
}

/** Gives every product to the board, with as much around it as integers can do. */
export function partition(graph: Graph, profile: Profile): Stage[] {
  const soleReader = soleReaders(graph);
  const taken = new Set<Node>();
  const segments = new Map<Node, Segment>();
  /** Segments by the tensor that they end in so far. */
  const open = new Map<Value, { head: Head; layers: BoardLayer[] }>();

  for (const node of graph.nodes) {
    const { role } = node;
    if (role?.kind !== 'product') continue;
    try {
      const [input] = node.inputs;
      let segment = soleReader(input) && open.get(input);
      const offered = segment?.layers.at(-1)?.tail.placement;
      const placement = inputPlacement(node, role, offered);
      const layer = lowerProduct(node, role, placement, soleReader, profile);
      if (!segment || !offered || !samePlacement(offered, placement)) {
        const channels = role.window?.input[0] ?? 1;
        const head = findHead(input, placement, channels, layer.input, soleReader, (other) =>
          taken.has(other),
        );
        for (const absorbed of head.nodes) taken.add(absorbed);
        segments.set(node, (segment = { head, layers: [] }));
      }
      segment.layers.push(layer);
      open.set(layer.tail.output, segment);
      for (const absorbed of [node, ...layer.tail.nodes]) taken.add(absorbed);
    } catch (error) {
      throw blame(describeNode(node), error);
    }
  }
  return graph.nodes.flatMap<Stage>((node) => segments.get(node) ?? (taken.has(node) ? [] : node));
}
