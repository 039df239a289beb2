import { crc32 } from 'node:zlib';
import { ByteQueue } from './byte-queue.ts';
import { Enumeration, readUnsigned, RecordLayout, type Values, writeUnsigned } from './record.ts';

/** The rate of a board's UART after a reset. A byte takes ten bits. */
export const INITIAL_BAUD = 115_200;
export const MAX_PAYLOAD = 4096;
export const SYNC = Uint8Array.of(0xb5, 0x9c);

export const packetKinds = new Enumeration('PacketKind', {
  probe: [1, 'Host to board: asks for the greeting. It changes nothing on the board.'],
  greeting: [2, 'Board to host: the greeting, under the `connection` of the probe.'],
  open: [3, 'Host to board: starts a connection. `sequence` holds the greeting’s `challenge`.'],
  data: [4, 'Either way: part of the sender’s stream. It may be empty.'],
  gap: [5, 'Board to host: as `data`, and bytes of the host’s stream went missing in this round.'],
  closed: [6, 'Board to host: it does not know this connection.'],
});
export const PacketKind = packetKinds.codes;

export const packetHeader = new RecordLayout('PacketHeader', {
  kind: [1, 'A `PacketKind`.'],
  round: [1, 'Counts the host’s attempts at recovery. The board echoes the latest.'],
  length: [2, 'Bytes of payload.'],
  connection: [4, 'A random number, not 0, that the host chose.'],
  sequence: [4, 'Position of the first payload byte in the sender’s stream, modulo 2³².'],
  acknowledged: [4, 'Bytes of the other stream received so far, modulo 2³².'],
  credit: [2, 'Bytes that may be sent beyond `acknowledged`.'],
  payloadLimit: [2, 'The largest payload that the sender wants to receive.'],
});
export type PacketHeader = Values<typeof packetHeader>;

const CHECK_AT = SYNC.length + packetHeader.size;
const PAYLOAD_AT = CHECK_AT + 2;
export const PACKET_OVERHEAD = PAYLOAD_AT + 4;

export const NO_BYTES = new Uint8Array(0);

/** Lets a receiver drop a damaged header at once, instead of waiting out a false length. */
function headerCheck(bytes: Uint8Array, packetAt: number): number {
  let sum = 0;
  for (let i = 0; i < CHECK_AT; i++) sum += (i + 1) * bytes[packetAt + i];
  return sum & 0xffff;
}

/** Appends one packet to `line`. */
export function writePacket(line: ByteQueue, header: PacketHeader, payload: Uint8Array): void {
  const at = line.extend(PACKET_OVERHEAD + payload.length);
  const { bytes } = line;
  const crcAt = at + PAYLOAD_AT + payload.length;
  bytes[at] = SYNC[0];
  bytes[at + 1] = SYNC[1];
  packetHeader.write(header, bytes, at + SYNC.length);
  writeUnsigned(bytes, at + CHECK_AT, 2, headerCheck(bytes, at));
  bytes.set(payload, at + PAYLOAD_AT);
  writeUnsigned(bytes, crcAt, 4, crc32(bytes.subarray(at, crcAt)));
}

/** Appends a packet that belongs to no stream: a probe, a greeting, `open` or `closed`. */
export function writeControlPacket(
  line: ByteQueue,
  kind: number,
  connection: number,
  { sequence = 0, payload = NO_BYTES }: { sequence?: number; payload?: Uint8Array } = {},
): void {
  const unused = { round: 0, acknowledged: 0, credit: 0, payloadLimit: 0 };
  writePacket(line, { kind, length: payload.length, connection, sequence, ...unused }, payload);
}

/** The payload is valid only during the call. */
export type PacketHandler = (header: PacketHeader, payload: Uint8Array) => void;

/** Finds the intact packets in a byte stream, however it is chunked and whatever lies between. */
export class PacketParser {
  readonly #partial = new ByteQueue();
  readonly #onPacket: PacketHandler;

  constructor(onPacket: PacketHandler) {
    this.#onPacket = onPacket;
  }

  push(chunk: Uint8Array): void {
    if (this.#partial.length === 0) {
      const used = this.#scan(chunk);
      if (used < chunk.length) this.#partial.push(chunk.subarray(used));
    } else {
      this.#partial.push(chunk);
      this.#partial.drop(this.#scan(this.#partial.view()));
    }
  }

  /** Gives up on a packet that lost bytes, and looks for packets among those taken for its rest. */
  skipPartial(): void {
    const partial = this.#partial;
    while (partial.length >= PACKET_OVERHEAD) partial.drop(1 + this.#scan(partial.view(1)));
  }

  /** Returns how many bytes are finished with. */
  #scan(bytes: Uint8Array): number {
    let at = 0;
    while (bytes.length - at >= PACKET_OVERHEAD) {
      const size = this.#take(bytes, at);
      if (size === 0) break;
      at += size;
    }
    return at;
  }

  /** Returns the size of the packet at `at`, 1 if there is none, or 0 if more must arrive first. */
  #take(bytes: Uint8Array, at: number): number {
    if (bytes[at] !== SYNC[0] || bytes[at + 1] !== SYNC[1]) return 1;
    if (readUnsigned(bytes, at + CHECK_AT, 2) !== headerCheck(bytes, at)) return 1;
    const header = packetHeader.read(bytes, at + SYNC.length);
    if (header.length > MAX_PAYLOAD) return 1;
    const crcAt = at + PAYLOAD_AT + header.length;
    if (crcAt + 4 > bytes.length) return 0;
    if (readUnsigned(bytes, crcAt, 4) !== crc32(bytes.subarray(at, crcAt))) return 1;
    this.#onPacket(header, bytes.subarray(at + PAYLOAD_AT, crcAt));
    return PACKET_OVERHEAD + header.length;
  }
}
