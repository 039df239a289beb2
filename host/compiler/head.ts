import { type Node, type Value } from '../model/graph.ts';
import { clamp } from '../model/operators/rounding.ts';
import { type Curve, curveOf, then, UNCHANGED, varyingInput } from './chain.ts';
import { type Alphabet } from './grid.ts';
import { inOrder, placeInput, type Placement, planar, samePlacement } from './placement.ts';
import { makeTable } from './input-table.ts';
import { indexLevels } from './steps.ts';
import { type SoleReader } from './tail.ts';

/** The nodes before a board segment, done as one pass that turns floats into levels. */
export interface Head {
  readonly nodes: readonly Node[];
  readonly input: Value;
  /** 1 if the input is in the board's order; otherwise it is this many whole channels. */
  readonly planes: number;
  /** An `InputTable` for each plane. */
  readonly tables: Float32Array;
}

interface Candidate {
  readonly nodes: readonly Node[];
  readonly input: Value;
  readonly placement: Placement;
  readonly curve: Curve;
}

const MAX_NODES = 64;

function stepBack(candidate: Candidate, node: Node, channels: number): Candidate | undefined {
  const input = varyingInput(node);
  if (!input) return undefined;
  const longer = { ...candidate, nodes: [node, ...candidate.nodes], input };
  if (node.role?.kind === 'rearrangement') {
    return node.role.keepsOrder
      ? longer
      : { ...longer, placement: placeInput(node, candidate.placement) };
  }
  const curve = curveOf(node, candidate.placement, channels);
  return curve && { ...longer, curve: then(curve, candidate.curve) };
}

/** More planes than a picture has share one table, which keeps compiling quick. */
const MAX_TABLES = 4;

/**
 * The longest head for a board layer that wants `value` at `placement`, which is either in order or
 * `channels` whole planes. `isTaken` says whether a node has been given to the board already.
 */
export function findHead(
  value: Value,
  placement: Placement,
  channels: number,
  alphabet: Alphabet,
  soleReader: SoleReader,
  isTaken: (node: Node) => boolean,
): Head {
  const levels = indexLevels(alphabet.values);
  const curves = channels <= MAX_TABLES ? channels : 1;
  const candidates: Candidate[] = [{ nodes: [], input: value, placement, curve: UNCHANGED }];
  for (const candidate of candidates) {
    const { producer } = candidate.input;
    const free = producer && !isTaken(producer) && soleReader(candidate.input);
    const longer = free && candidates.length < MAX_NODES && stepBack(candidate, producer, curves);
    if (longer) candidates.push(longer);
  }

  for (const { nodes, input, placement: found, curve } of candidates.toReversed()) {
    const ordered = samePlacement(found, inOrder(found.length));
    if (!ordered && !samePlacement(found, planar(channels, found.length / channels))) continue;
    if (!FLOAT32_HOLDS.has(input.type) && nodes.length > 0) continue;
    // Beyond its own range, an integer would wrap.
    const [least, most] = [input.levels?.[0] ?? -Infinity, input.levels?.at(-1) ?? Infinity];
    const tables = Array.from({ length: curves }, (_, channel) =>
      makeTable(
        (x) => nearestBelow(alphabet.values, curve(clamp(x, least, most), channel)),
        levels,
      ),
    );
    if (!tables.every((table) => table !== undefined)) continue;
    if (ordered && tables.some((table) => String(table) !== String(tables[0]))) continue;
    const planes = ordered ? 1 : channels;
    const perPlane = Array.from({ length: planes }, (_, plane) => tables[plane % curves]);
    return { nodes, input, planes, tables: Float32Array.from(perPlane.flat()) };
  }
  throw new Error('The shortest head always works.');
}

const FLOAT32_HOLDS = new Set(['float32', 'float16', 'int8', 'uint8', 'int16', 'uint16', 'bool']);

/** Snaps to a level, for a head whose input is quantised already and has no value in between. */
function nearestBelow(values: readonly number[], x: number): number {
  let [low, high] = [0, values.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (values[middle] <= x) low = middle;
    else high = middle - 1;
  }
  return Number.isNaN(x) ? NaN : values[low];
}
