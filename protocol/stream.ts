import { ByteQueue } from './byte-queue.ts';
import { NO_BYTES, type PacketHeader, writePacket } from './packet.ts';

/**
 * One end of a connection's two byte streams. Host and board keep the same books: bytes stay queued
 * until they are acknowledged, and a byte that arrives twice is passed on once.
 */
export class StreamEnd {
  /** Bytes not yet acknowledged: first those in flight, then those waiting for credit. */
  readonly outgoing = new ByteQueue();
  readonly connection: number;
  round = 0;
  inFlight = 0;
  /** What the other end last allowed. */
  credit = 0;
  #acknowledged: number;
  #received: number;

  /** Both streams start at the position `connection`. */
  constructor(connection: number) {
    this.connection = connection;
    this.#acknowledged = connection;
    this.#received = connection;
  }

  /** Bytes that could be sent now. */
  get sendable(): number {
    return Math.min(this.outgoing.length, this.credit) - this.inFlight;
  }

  /** Takes the acknowledgement and credit from a header. Returns the bytes newly acknowledged. */
  acknowledge(header: PacketHeader): number {
    const count = (header.acknowledged - this.#acknowledged) >>> 0;
    if (count > this.outgoing.length) return 0; // From an older packet.
    this.outgoing.drop(count);
    this.#acknowledged = header.acknowledged;
    this.inFlight = Math.max(0, this.inFlight - count);
    this.credit = header.credit;
    return count;
  }

  /** The new part of a payload, or undefined if it lies after a gap or is larger than `room`. */
  accept(header: PacketHeader, payload: Uint8Array, room: number): Uint8Array | undefined {
    const seen = (this.#received - header.sequence) | 0;
    if (seen < 0 || payload.length - seen > room) return undefined;
    const fresh = seen === 0 ? payload : payload.subarray(seen);
    this.#received = (this.#received + fresh.length) >>> 0;
    return fresh;
  }

  /** Appends a packet with the next `length` bytes to `line`. */
  send(line: ByteQueue, kind: number, length: number, credit: number, payloadLimit: number): void {
    const header = {
      kind,
      round: this.round,
      length,
      connection: this.connection,
      sequence: (this.#acknowledged + this.inFlight) >>> 0,
      acknowledged: this.#received,
      credit,
      payloadLimit,
    };
    writePacket(line, header, length === 0 ? NO_BYTES : this.outgoing.view(this.inFlight, length));
    this.inFlight += length;
  }
}
