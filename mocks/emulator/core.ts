import { checkLayer } from '../../protocol/check.ts';
import { countersRecord, Memory, Status } from '../../protocol/commands.ts';
import { layerCounters } from '../../protocol/cost.ts';
import { Workspace } from '../../protocol/kernels/workspace.ts';
import { layerRecord } from '../../protocol/layer.ts';
import { memorySizes } from '../../protocol/layout.ts';
import { type Profile } from '../../protocol/profiles.ts';
import { readUnsigned } from '../../protocol/record.ts';

export interface Outcome {
  readonly status: number;
  readonly slot: number;
}

/** The layers of a `run` up to the first that is refused, ready for the kernels. */
interface Program extends Outcome {
  readonly plans: readonly number[];
  readonly scratch: number;
  readonly counters: Uint8Array;
}

/** Prepared programs are dropped when they take more than this. */
const CACHE_BYTES = 128 << 20;

/** The board's memories, and the layers that run from them. */
export class Core {
  readonly profile: Profile;
  readonly sizes: readonly number[];
  readonly #workspace = new Workspace();
  readonly #bases: readonly number[];
  readonly #measured = this.#workspace.allocate(8);
  readonly #programsStart: number;
  readonly #programs = new Map<number, Program>();

  constructor(profile: Profile) {
    this.profile = profile;
    this.sizes = memorySizes(profile);
    this.#bases = this.sizes.map((size) => this.#workspace.allocate(size));
    this.#programsStart = this.#workspace.top;
  }

  write(memory: number, address: number, bytes: Uint8Array): void {
    if (memory !== Memory.activations) this.#forgetPrograms();
    this.#workspace.bytes.set(bytes, this.#bases[memory] + address);
  }

  /** Valid until the next `run`. */
  view(memory: number, address: number, length: number): Uint8Array {
    const start = this.#bases[memory] + address;
    return this.#workspace.bytes.subarray(start, start + length);
  }

  run(firstSlot: number, count: number): Outcome {
    const key = firstSlot * (this.profile.layerSlots + 1) + count;
    let program = this.#programs.get(key);
    if (!program) {
      if (this.#workspace.top > CACHE_BYTES) this.#forgetPrograms();
      program = this.#prepare(firstSlot, count);
      this.#programs.set(key, program);
    }
    const { kernels, bytes } = this.#workspace;
    const activations = this.#bases[Memory.activations];
    for (const plan of program.plans) kernels.runLayer(plan, activations, program.scratch);
    bytes.set(program.counters, this.#bases[Memory.counters] + firstSlot * countersRecord.size);
    return program;
  }

  #forgetPrograms(): void {
    this.#programs.clear();
    this.#workspace.top = this.#programsStart;
  }

  #prepare(firstSlot: number, count: number): Program {
    const { profile } = this;
    const workspace = this.#workspace;
    const accepted: { descriptor: number; plan: number; counters: Uint8Array }[] = [];
    let outcome: Outcome = { status: Status.ok, slot: 0 };
    let scratchBytes = 0;
    for (let slot = firstSlot; slot < firstSlot + count; slot++) {
      const descriptor = this.#bases[Memory.descriptors] + slot * layerRecord.size;
      const layer = layerRecord.read(workspace.bytes, descriptor);
      const status = checkLayer(layer, profile);
      if (status !== Status.ok) {
        outcome = { status, slot };
        break;
      }
      workspace.kernels.measureLayer(descriptor, this.#measured);
      scratchBytes = Math.max(scratchBytes, readUnsigned(workspace.bytes, this.#measured + 4, 4));
      const plan = workspace.allocate(readUnsigned(workspace.bytes, this.#measured, 4));
      const counters = countersRecord.encode(layerCounters(layer, profile));
      accepted.push({ descriptor, plan, counters });
    }

    const scratch = workspace.allocate(scratchBytes);
    const [weights, parameters] = [this.#bases[Memory.weights], this.#bases[Memory.parameters]];
    const { channels, lanes } = profile;
    for (const { descriptor, plan } of accepted) {
      workspace.kernels.prepareLayer(
        descriptor,
        weights,
        parameters,
        channels,
        lanes,
        plan,
        scratch,
      );
    }
    const counters = Buffer.concat(accepted.map((layer) => layer.counters));
    return { ...outcome, plans: accepted.map(({ plan }) => plan), scratch, counters };
  }
}
