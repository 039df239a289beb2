import { ByteQueue } from '../../protocol/byte-queue.ts';
import { encodeGreeting, PROTOCOL_VERSION } from '../../protocol/greeting.ts';
import {
  MAX_PAYLOAD,
  type PacketHeader,
  PacketKind,
  PacketParser,
  writeControlPacket,
} from '../../protocol/packet.ts';
import { type Profile } from '../../protocol/profiles.ts';
import { StreamEnd } from '../../protocol/stream.ts';
import { CommandEngine } from './commands.ts';
import { Core } from './core.ts';

interface Connection {
  readonly stream: StreamEnd;
  readonly engine: CommandEngine;
  payloadLimit: number;
  gap: boolean;
  owesAnswer: boolean;
}

/** The software board: bytes in, bytes out. Like the overlay, it speaks only when spoken to. */
export class Emulator {
  readonly #core: Core;
  readonly #bootNonce = Math.floor(Math.random() * 2 ** 32);
  readonly #parser = new PacketParser((header, payload) => this.#onPacket(header, payload));
  readonly #line = new ByteQueue();
  #challenge = this.#bootNonce;
  #connection: Connection | undefined;

  constructor(profile: Profile) {
    this.#core = new Core(profile);
  }

  /** Takes bytes from the host and returns the answer, which is valid until the next call. */
  exchange(bytes: Uint8Array): Uint8Array {
    this.#line.drop();
    this.#parser.push(bytes);
    if (this.#connection?.owesAnswer) this.#answer(this.#connection);
    return this.#line.view();
  }

  #onPacket(header: PacketHeader, payload: Uint8Array): void {
    const { kind, connection } = header;
    if (kind === PacketKind.probe) return this.#greet(connection);
    if (kind !== PacketKind.open && kind !== PacketKind.data) return;
    if (kind === PacketKind.open && header.sequence === this.#challenge) this.#open(connection);

    const current = this.#connection;
    if (current?.stream.connection !== connection) {
      return writeControlPacket(this.#line, PacketKind.closed, connection);
    }
    current.owesAnswer = true;
    if (kind === PacketKind.data) this.#onData(current, header, payload);
  }

  #greet(connection: number): void {
    const payload = encodeGreeting({
      version: PROTOCOL_VERSION,
      simulated: true,
      bootNonce: this.#bootNonce,
      challenge: this.#challenge,
      profile: this.#core.profile,
    });
    writeControlPacket(this.#line, PacketKind.greeting, connection, { payload });
  }

  #open(connection: number): void {
    const stream = new StreamEnd(connection);
    const engine = new CommandEngine(this.#core, stream.outgoing);
    this.#connection = { stream, engine, payloadLimit: MAX_PAYLOAD, gap: false, owesAnswer: false };
    this.#challenge = (this.#challenge + 1) >>> 0;
  }

  #onData(current: Connection, header: PacketHeader, payload: Uint8Array): void {
    const { stream, engine } = current;
    if (header.round !== stream.round) {
      stream.round = header.round;
      stream.inFlight = 0;
      current.gap = false;
    }
    stream.acknowledge(header);
    current.payloadLimit = Math.max(1, Math.min(header.payloadLimit, MAX_PAYLOAD));
    const fresh = stream.accept(header, payload, engine.room);
    current.gap ||= fresh === undefined;
    engine.feed(fresh);
  }

  #answer(current: Connection): void {
    const { stream, engine, gap, payloadLimit } = current;
    current.owesAnswer = false;
    do {
      const length = Math.max(0, Math.min(stream.sendable, payloadLimit));
      stream.send(
        this.#line,
        gap ? PacketKind.gap : PacketKind.data,
        length,
        engine.room,
        MAX_PAYLOAD,
      );
    } while (stream.sendable > 0);
  }
}
