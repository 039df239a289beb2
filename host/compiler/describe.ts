import { type Counters } from '../../protocol/commands.ts';
import { type Node, type Value } from '../model/graph.ts';
import { type DataType } from '../tensor.ts';
import { type Program } from './compile.ts';
import { isSegment } from './partition.ts';

export interface TensorInfo {
  readonly name: string;
  readonly type: DataType;
  /** With a batch of 1. */
  readonly dims: readonly number[];
  /** How many values an element can have, if it is quantised. */
  readonly levels?: number;
}

/** A layer on the board has its counters once they have been read, or predicted. */
export interface LayerReport extends Partial<Counters> {
  readonly name: string;
  readonly operator: string;
  readonly on: 'board' | 'cpu';
  /** The model's own multiply-accumulates for one frame. */
  readonly macs: number;
  readonly weightBits?: number;
  readonly inputBits?: number;
  /** The nodes that the board does as part of this layer. */
  readonly fused?: readonly string[];
}

export interface Profiled {
  readonly cyclesPerFrame: number;
  readonly layers: readonly LayerReport[];
}

export function describeTensors({ graph }: Program): Record<'inputs' | 'outputs', TensorInfo[]> {
  const describe = ({ name, type, dims, levels }: Value): TensorInfo => ({
    name,
    type,
    dims: [...dims],
    levels: levels?.length,
  });
  return { inputs: graph.inputs.map(describe), outputs: [...graph.outputs.values()].map(describe) };
}

function onCpu({ name, operator }: Node): LayerReport {
  return { name, operator, on: 'cpu', macs: 0 };
}

/** Every layer in the order that it runs. `counters` has an entry for each layer of the image. */
export function describeLayers({ stages }: Program, counters: readonly Counters[]): Profiled {
  let slot = 0;
  const layers = stages.flatMap((stage): LayerReport[] => {
    if (!isSegment(stage)) return [onCpu(stage)];
    const onBoard = stage.layers.map(({ node, macs, descriptor, tail }): LayerReport => {
      const { weightBits, inputBits } = descriptor;
      const fused = tail.nodes.map(({ name }) => name);
      return {
        ...onCpu(node),
        on: 'board',
        macs,
        ...counters[slot++],
        weightBits,
        inputBits,
        fused,
      };
    });
    return [...stage.head.nodes.map(onCpu), ...onBoard];
  });
  return { cyclesPerFrame: layers.reduce((sum, { cycles = 0 }) => sum + cycles, 0), layers };
}
