import { ByteQueue } from '../../protocol/byte-queue.ts';
import { commandRecord, Opcode, replyRecord, Status, statuses } from '../../protocol/commands.ts';
import { FpgaHostError } from '../../protocol/errors.ts';
import { type Greeting } from '../../protocol/greeting.ts';
import { type Transport } from '../transport/transport.ts';
import { Fifo } from '../fifo.ts';
import { type Handshake, shakeHands } from './handshake.ts';
import { Link, type LinkCounters } from './link.ts';

interface Read {
  /** Replies to the writes and runs queued before it, which must all succeed. */
  earlier: number;
  readonly length: number;
  /** Its argument is valid only during the call. */
  readonly decode: (bytes: Uint8Array) => unknown;
  readonly resolve: (value: unknown) => void;
  readonly reject: (error: unknown) => void;
}

/**
 * Commands to a board, which runs them in order. `write` and `run` only queue; `read` sends all that
 * is queued, and its promise speaks for those too. Any failure ends the channel, so no result can
 * come from a board that has skipped a command.
 */
export class Channel {
  readonly greeting: Greeting;
  readonly transport: Transport;
  readonly #link: Link;
  readonly #reads = new Fifo<Read>();
  readonly #replies = new ByteQueue();
  #queued = 0;
  #failure: FpgaHostError | undefined;
  #closing: Promise<void> | undefined;

  /** Owns the transport from here on, and closes it if the handshake fails. */
  static async open(
    transport: Transport,
    approve: (greeting: Greeting) => void = () => {},
  ): Promise<Channel> {
    try {
      return new Channel(transport, await shakeHands(transport, approve));
    } catch (error) {
      await transport.close();
      throw error;
    }
  }

  constructor(transport: Transport, handshake: Handshake) {
    this.transport = transport;
    this.greeting = handshake.greeting;
    this.#link = new Link(transport, handshake, {
      onStream: (bytes) => this.#onStream(bytes),
      isWaiting: () => this.#reads.length > 0,
      onFailure: (error) => void this.#end(error),
    });
  }

  get counters(): LinkCounters {
    return { ...this.#link.counters };
  }

  /** Throws whatever ended the channel. */
  assertOpen(): void {
    if (this.#failure) throw this.#failure;
  }

  /** The bytes are copied before it returns. */
  write(memory: number, address: number, bytes: Uint8Array): void {
    this.#command(Opcode.write, memory, address, bytes.length);
    this.#link.outgoing.push(bytes);
  }

  run(firstSlot: number, count: number): void {
    this.#command(Opcode.run, 0, firstSlot, count);
  }

  read<T>(
    memory: number,
    address: number,
    length: number,
    decode: (bytes: Uint8Array) => T,
  ): Promise<T> {
    return new Promise((resolve, reject) => {
      const earlier = this.#queued;
      this.#command(Opcode.read, memory, address, length);
      this.#queued = 0;
      this.#reads.push({ earlier, length, decode, resolve: resolve as Read['resolve'], reject });
      this.#link.flush();
    });
  }

  close(): Promise<void> {
    return this.#end(new FpgaHostError('CLOSED', 'The board has been closed. Open it again.'));
  }

  #command(opcode: number, memory: number, address: number, length: number): void {
    this.assertOpen();
    const { outgoing } = this.#link;
    const at = outgoing.extend(commandRecord.size);
    commandRecord.write({ opcode, memory, address, length }, outgoing.bytes, at);
    this.#queued++;
  }

  #onStream(bytes: Uint8Array): void {
    const replies = this.#replies;
    replies.push(bytes);
    for (let read; (read = this.#reads.peek()) && replies.length >= replyRecord.size;) {
      const { status, slot } = replyRecord.read(replies.bytes, replies.start);
      if (status !== Status.ok) return void this.#end(refusal(status, slot));
      if (read.earlier > 0) {
        read.earlier--;
        replies.drop(replyRecord.size);
        continue;
      }
      if (replies.length < replyRecord.size + read.length) return;
      this.#reads.shift();
      try {
        read.resolve(read.decode(replies.view(replyRecord.size, read.length)));
      } catch (error) {
        read.reject(error);
      }
      replies.drop(replyRecord.size + read.length);
    }
  }

  #end(error: FpgaHostError): Promise<void> {
    this.#failure ??= error;
    this.#link.stop();
    while (this.#reads.length > 0) this.#reads.shift().reject(this.#failure);
    return (this.#closing ??= this.transport.close());
  }
}

function refusal(status: number, slot: number): FpgaHostError {
  const { name, meaning } = statuses.find(status) ?? { name: status, meaning: '' };
  const where = status >= Status.badFormat ? `the layer in slot ${slot}` : 'a command';
  return new FpgaHostError(
    'BOARD_REFUSED',
    `The board refused ${where} (${name}). ${meaning} Check that overlay and host are of one version.`,
  );
}
