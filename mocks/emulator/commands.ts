import { ByteQueue } from '../../protocol/byte-queue.ts';
import {
  type Command,
  commandRecord,
  Memory,
  Opcode,
  replyRecord,
  Status,
} from '../../protocol/commands.ts';
import { NO_BYTES } from '../../protocol/packet.ts';
import { type Core } from './core.ts';

/** Executes one connection's stream of commands. It stalls while the replies have no room. */
export class CommandEngine {
  readonly #core: Core;
  readonly #replies: ByteQueue;
  readonly #fifo = new ByteQueue();
  /** The `read` or `write` under way; its address and length move as it goes. */
  #transfer: Command | undefined;
  #discarding = false;

  constructor(core: Core, replies: ByteQueue) {
    this.#core = core;
    this.#replies = replies;
  }

  /** Free bytes in the receive FIFO. */
  get room(): number {
    return this.#core.profile.receiveBytes - this.#fifo.length;
  }

  /** Takes more of the stream, which may be nothing, and does all that can be done. */
  feed(bytes: Uint8Array = NO_BYTES): void {
    if (this.#fifo.length === 0) {
      const used = this.#execute(bytes);
      if (used < bytes.length) this.#fifo.push(bytes.subarray(used));
    } else {
      this.#fifo.push(bytes);
      this.#fifo.drop(this.#execute(this.#fifo.view()));
    }
  }

  /** Returns how many of the bytes it used. */
  #execute(bytes: Uint8Array): number {
    const core = this.#core;
    for (let at = 0; ;) {
      const replyRoom = core.profile.replyBytes - this.#replies.length;
      const transfer = this.#transfer;
      if (!transfer) {
        if (bytes.length - at < commandRecord.size || replyRoom < replyRecord.size) return at;
        this.#begin(commandRecord.read(bytes, at));
        at += commandRecord.size;
        continue;
      }
      const { opcode, memory, address } = transfer;
      const count = Math.min(
        transfer.length,
        opcode === Opcode.read ? replyRoom : bytes.length - at,
      );
      if (count === 0) return at;
      if (opcode === Opcode.read) {
        this.#replies.push(core.view(memory, address, count));
      } else {
        if (!this.#discarding) core.write(memory, address, bytes.subarray(at, at + count));
        at += count;
      }
      transfer.address += count;
      transfer.length -= count;
      if (transfer.length === 0) this.#transfer = undefined;
    }
  }

  #begin(command: Command): void {
    const { opcode, address, length } = command;
    let status = this.#check(command);
    let slot = 0;
    if (status === Status.ok && opcode === Opcode.run) {
      ({ status, slot } = this.#core.run(address, length));
    }
    this.#discarding = status !== Status.ok;
    if (length > 0 && (opcode === Opcode.write || (opcode === Opcode.read && !this.#discarding))) {
      this.#transfer = command;
    }
    const at = this.#replies.extend(replyRecord.size);
    replyRecord.write({ opcode, status, slot }, this.#replies.bytes, at);
  }

  #check({ opcode, memory, address, length }: Command): number {
    const { sizes, profile } = this.#core;
    if (opcode === Opcode.run) {
      return address + length <= profile.layerSlots ? Status.ok : Status.outOfRange;
    }
    if (opcode !== Opcode.read && opcode !== Opcode.write) return Status.badOpcode;
    if (memory >= sizes.length || (memory === Memory.counters && opcode === Opcode.write)) {
      return Status.badMemory;
    }
    return address + length <= sizes[memory] ? Status.ok : Status.outOfRange;
  }
}
