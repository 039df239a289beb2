import { type Counters, countersRecord, Memory } from '../../protocol/commands.ts';
import { type Workspace } from '../../protocol/kernels/workspace.ts';
import { outputBytes } from '../../protocol/layout.ts';
import { type Program } from '../compiler/compile.ts';
import { isSegment, type Segment, type Stage } from '../compiler/partition.ts';
import { type Channel } from '../link/channel.ts';
import { type Value } from '../model/graph.ts';
import { type NumericArray } from '../tensor.ts';
import { notANumber, packInput, unpackOutput } from './codec.ts';
import { type Residency } from './residency.ts';

/** What the models on one board share. */
export interface Device {
  readonly channel: Channel;
  readonly residency: Residency;
  readonly workspace: Workspace;
}

/** Gives one tensor from those before it, which are the inputs and then each step's result. */
type Step = (tensors: readonly NumericArray[]) => NumericArray | Promise<NumericArray>;

function stageInputs(stage: Stage): readonly Value[] {
  return isSegment(stage) ? [stage.head.input] : stage.inputs;
}

function stageOutput(stage: Stage): Value {
  return isSegment(stage) ? stage.layers[stage.layers.length - 1].tail.output : stage.output;
}

/** Takes frames through a program's stages, on the CPU and on the board. */
export class Executor {
  /** By layer of the image. Latencies are fixed, so they are read with the first frame only. */
  readonly counters: Counters[] = [];
  readonly #program: Program;
  readonly #device: Device;
  readonly #indices: Map<Value, number>;
  readonly #steps: readonly Step[];
  readonly #outputs: readonly Value[];
  /** For each input, whether it is packed at once and never read again. */
  readonly #borrowed: readonly boolean[];

  constructor(program: Program, device: Device) {
    const { graph, stages } = program;
    this.#program = program;
    this.#device = device;
    this.#indices = new Map(
      [...graph.inputs, ...stages.map(stageOutput)].map((value, i) => [value, i]),
    );
    this.#outputs = [...graph.outputs.values()];

    let slot = 0;
    this.#steps = stages.map((stage): Step => {
      if (isSegment(stage))
        return this.#boardStep(stage, (slot += stage.layers.length) - stage.layers.length);
      const { run, inputs } = stage;
      if (!run) throw new Error(`${stage.name} has no form for the CPU.`);
      const readers = inputs.map((input) => this.#reader(input));
      return (tensors) => run(readers.map((read) => read(tensors)));
    });

    const [first, ...later] = stages;
    const kept = new Set([...later.flatMap(stageInputs), ...this.#outputs]);
    const packed = first && isSegment(first) ? first.head.input : undefined;
    this.#borrowed = graph.inputs.map((input) => input === packed && !kept.has(input));
  }

  /** The inputs are finished with when it returns, and the outputs share no memory with anything. */
  execute(inputs: readonly NumericArray[]): NumericArray[] | Promise<NumericArray[]> {
    const tensors = inputs.map((data, i) => {
      if (this.#borrowed[i]) return data;
      if (data.includes(NaN)) throw notANumber(this.#program.graph.inputs[i].name, data);
      return data.slice();
    });
    return this.#resume(tensors);
  }

  #resume(tensors: NumericArray[]): NumericArray[] | Promise<NumericArray[]> {
    for (let i = tensors.length - this.#borrowed.length; i < this.#steps.length; i++) {
      const result = this.#steps[i](tensors);
      if (result instanceof Promise)
        return result.then((data) => (tensors.push(data), this.#resume(tensors)));
      tensors.push(result);
    }
    const shared = this.#outputs.length > 1;
    return this.#outputs.map((output) => {
      const data = this.#reader(output)(tensors);
      return shared || output.data ? data.slice() : data;
    });
  }

  #reader(value: Value): (tensors: readonly NumericArray[]) => NumericArray {
    const index = this.#indices.get(value) ?? -1;
    return (tensors) => value.data ?? tensors[index];
  }

  #boardStep(segment: Segment, offset: number): Step {
    const { channel, residency, workspace } = this.#device;
    const { image } = this.#program;
    const count = segment.layers.length;
    const [first, last] = [image.layers[offset], image.layers[offset + count - 1]];
    const read = this.#reader(segment.head.input);
    const resultBytes = outputBytes(last);
    const decode = (bytes: Uint8Array): NumericArray =>
      unpackOutput(workspace, segment.layers[count - 1], bytes);
    const keepCounters = (bytes: Uint8Array): void => {
      for (let i = 0; i < count; i++)
        this.counters[offset + i] = countersRecord.read(bytes, i * countersRecord.size);
    };
    let counted = false;

    return (tensors) => {
      const packed = packInput(workspace, segment, read(tensors));
      const slot = residency.place(image) + offset;
      channel.write(Memory.activations, first.inputAddress, packed);
      channel.run(slot, count);
      if (!counted) {
        counted = true;
        const { size } = countersRecord;
        // Whatever fails this read fails the next, which reports it.
        channel.read(Memory.counters, slot * size, count * size, keepCounters).catch(() => {});
      }
      return channel.read(Memory.activations, last.outputAddress, resultBytes, decode);
    };
  }
}
