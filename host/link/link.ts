import { ByteQueue } from '../../protocol/byte-queue.ts';
import { type FpgaHostError } from '../../protocol/errors.ts';
import {
  MAX_PAYLOAD,
  PACKET_OVERHEAD,
  type PacketHeader,
  PacketKind,
  PacketParser,
} from '../../protocol/packet.ts';
import { StreamEnd } from '../../protocol/stream.ts';
import { type Transport } from '../transport/transport.ts';
import { boardReset, linkLost, linkStalled } from './errors.ts';
import { type Handshake } from './handshake.ts';

export interface LinkCounters {
  bytesSent: number;
  bytesReceived: number;
  retries: number;
}

export interface LinkListener {
  /** The next bytes of the board's stream: in order, intact and once. Valid only during the call. */
  onStream(bytes: Uint8Array): void;
  /** Whether the board owes any bytes. */
  isWaiting(): boolean;
  onFailure(error: FpgaHostError): void;
}

const MIN_PAYLOAD = 32;
/** On a noisy line, little is in flight, since all that follows an error is sent again. */
const PACKETS_IN_FLIGHT = 16;
const BASE_TIMEOUT_MS = 50;
/** The sum of timeouts without progress at which the link gives up. A blocked host adds nothing. */
const GIVE_UP_MS = 6000;

/** A payload size that halves on each error and grows back slowly. */
class PayloadSize {
  value: number;
  readonly #most: number;

  constructor(most: number) {
    this.value = this.#most = most;
  }

  shrink(): void {
    this.value = Math.max(Math.min(MIN_PAYLOAD, this.#most), this.value >> 1);
  }

  grow(): void {
    this.value = Math.min(this.#most, this.value + (this.value >> 4));
  }
}

/** Two reliable byte streams over an unreliable transport. The host drives all recovery. */
export class Link {
  readonly counters: LinkCounters = { bytesSent: 0, bytesReceived: 0, retries: 0 };
  readonly #transport: Transport;
  readonly #listener: LinkListener;
  readonly #stream: StreamEnd;
  readonly #parser = new PacketParser((header, payload) => this.#onPacket(header, payload));
  readonly #line = new ByteQueue();
  readonly #sendSize: PayloadSize;
  readonly #receiveSize = new PayloadSize(MAX_PAYLOAD);
  readonly #roundTripMs: number;
  readonly #replyBytes: number;
  /** Bytes received since the host last sent anything. */
  #unacknowledged = 0;
  #owesPacket = false;
  /** The board's parser may be waiting for the rest of a packet of up to this payload. */
  #longestSent = 0;
  #busy = false;
  #stopped = false;
  #timer: NodeJS.Timeout | undefined;
  #progress = 0;
  #stalledMs = 0;
  #stalledRounds = 0;

  constructor(transport: Transport, handshake: Handshake, listener: LinkListener) {
    const { profile } = handshake.greeting;
    this.#transport = transport;
    this.#listener = listener;
    this.#roundTripMs = handshake.roundTripMs;
    this.#replyBytes = profile.replyBytes;
    this.#sendSize = new PayloadSize(Math.min(MAX_PAYLOAD, profile.receiveBytes >> 2));
    this.#stream = new StreamEnd(handshake.first.connection);
    this.#stream.acknowledge(handshake.first);
    transport.listen({
      onBytes: (bytes) => this.#onBytes(bytes),
      onLost: (cause) => this.#fail(linkLost(transport.name, cause)),
    });
  }

  /** Append to this, then call `flush`. */
  get outgoing(): ByteQueue {
    return this.#stream.outgoing;
  }

  /** Sends what the credit allows. The rest follows as the board makes room. */
  flush(): void {
    if (this.#busy) return;
    this.#busy = true;
    try {
      while (!this.#stopped && this.#fillLine()) {
        this.counters.bytesSent += this.#line.length;
        this.#transport.write(this.#line.view());
        this.#line.drop();
      }
    } finally {
      this.#busy = false;
    }
    this.#watch();
  }

  stop(): void {
    this.#stopped = true;
    this.#watch();
  }

  /** Returns whether there is anything to write. */
  #fillLine(): boolean {
    const stream = this.#stream;
    const size = this.#sendSize.value;
    while (stream.inFlight < PACKETS_IN_FLIGHT * size) {
      const length = Math.min(stream.outgoing.length - stream.inFlight, size);
      // A sliver of credit is used only when no acknowledgement will bring more.
      const allowed = Math.min(length, stream.sendable);
      if (allowed <= 0 || (allowed < length && stream.inFlight > 0)) break;
      this.#addPacket(allowed);
    }
    if (this.#owesPacket || this.#unacknowledged >= this.#replyCredit / 2) this.#addPacket(0);
    return this.#line.length > 0;
  }

  get #replyCredit(): number {
    return Math.min(this.#replyBytes, PACKETS_IN_FLIGHT * this.#receiveSize.value);
  }

  #addPacket(length: number): void {
    this.#stream.send(
      this.#line,
      PacketKind.data,
      length,
      this.#replyCredit,
      this.#receiveSize.value,
    );
    this.#longestSent = Math.max(this.#longestSent, length);
    this.#unacknowledged = 0;
    this.#owesPacket = false;
  }

  #onBytes(bytes: Uint8Array): void {
    this.counters.bytesReceived += bytes.length;
    this.#parser.push(bytes);
    this.flush();
  }

  #onPacket(header: PacketHeader, payload: Uint8Array): void {
    const stream = this.#stream;
    if (this.#stopped || header.connection !== stream.connection) return;
    if (header.kind === PacketKind.closed) return this.#fail(boardReset(this.#transport.name));
    if (header.kind !== PacketKind.data && header.kind !== PacketKind.gap) return;

    if (stream.acknowledge(header) > 0) this.#noteProgress(this.#sendSize);
    const fresh = stream.accept(header, payload, Infinity);
    if (fresh?.length) {
      this.#noteProgress(this.#receiveSize);
      this.#unacknowledged += fresh.length;
      this.#listener.onStream(fresh);
    }

    // What an earlier round lost is already on its way again.
    if (header.round !== stream.round) return;
    if (stream.inFlight === 0) this.#longestSent = 0;
    if (header.kind === PacketKind.gap) {
      stream.inFlight = 0;
      this.#startRound(this.#sendSize);
    } else if (!fresh) {
      this.#startRound(this.#receiveSize);
    }
  }

  #noteProgress(size: PayloadSize): void {
    size.grow();
    this.#progress++;
    this.#stalledMs = this.#stalledRounds = 0;
  }

  /** In a new round the board sends its replies again, and says whether it has missed anything. */
  #startRound(suspect: PayloadSize): void {
    this.#stalledMs += this.#timeoutMs;
    if (this.#stalledMs > GIVE_UP_MS && this.#stalledRounds >= 3) {
      return this.#fail(linkStalled(this.#transport.name, this.#stalledRounds));
    }
    this.#stalledRounds++;
    this.counters.retries++;
    this.#stream.round = (this.#stream.round + 1) & 0xff;
    this.#owesPacket = true;
    suspect.shrink();
  }

  /** Long enough for a packet to go out and another to come back. */
  get #timeoutMs(): number {
    const bytes = this.#sendSize.value + this.#receiveSize.value + 2 * PACKET_OVERHEAD;
    return (
      BASE_TIMEOUT_MS + 2 * this.#roundTripMs + (1000 * bytes) / this.#transport.bytesPerSecond
    );
  }

  /** Keeps a timer running exactly while the board owes something. */
  #watch(): void {
    if (this.#stopped || !this.#listener.isWaiting()) {
      if (this.#timer) clearTimeout(this.#timer);
      this.#timer = undefined;
    } else if (!this.#timer) {
      const progress = this.#progress;
      // The check waits for I/O, so that a host that was blocked first reads what has arrived.
      const timer = setTimeout(
        () => setImmediate(() => this.#onTimer(timer, progress)),
        this.#timeoutMs,
      );
      this.#timer = timer;
    }
  }

  #onTimer(timer: NodeJS.Timeout, progress: number): void {
    if (this.#timer !== timer) return;
    this.#timer = undefined;
    if (progress === this.#progress) this.#parser.skipPartial();
    if (progress === this.#progress && !this.#stopped) {
      this.#line.push(new Uint8Array(this.#longestSent + PACKET_OVERHEAD));
      this.#startRound(this.#receiveSize);
      if (this.#stream.inFlight > 0) this.#sendSize.shrink();
    }
    this.flush();
  }

  #fail(error: FpgaHostError): void {
    if (this.#stopped) return;
    this.stop();
    this.#listener.onFailure(error);
  }
}
