import { ByteQueue } from '../../protocol/byte-queue.ts';
import { FpgaHostError } from '../../protocol/errors.ts';
import { decodeGreeting, type Greeting, PROTOCOL_VERSION } from '../../protocol/greeting.ts';
import {
  MAX_PAYLOAD,
  PACKET_OVERHEAD,
  type PacketHeader,
  PacketKind,
  PacketParser,
  writeControlPacket,
} from '../../protocol/packet.ts';
import { type Transport } from '../transport/transport.ts';
import { linkLost } from './errors.ts';

export interface Handshake {
  readonly greeting: Greeting;
  /** The board's first packet on the new connection. */
  readonly first: PacketHeader;
  readonly roundTripMs: number;
}

const RETRY_MS = 250;
const ATTEMPTS = 16;
/** One attempt in this many is preceded by filler, which takes 0.36 s at the initial rate. */
const FILLER_EVERY = 4;
const SHOWN_BYTES = 24;

function silence(port: string, heard: Uint8Array, echoed: boolean): FpgaHostError {
  const shown = JSON.stringify(Buffer.from(heard).toString('latin1')).replace(/[^ -~]/g, '?');
  const message = echoed
    ? `${port} only echoes what it is sent, so it is not the fpga-host overlay.`
    : heard.length > 0
      ? `${port} sent ${shown}, so it is not the fpga-host overlay, or its baud rate is wrong.`
      : `Nothing answered on ${port}: the overlay is not loaded, or another host holds the board.`;
  return new FpgaHostError('NO_OVERLAY', `${message} Check --port, or use --emulate.`);
}

/** Gets the greeting, lets `approve` throw if it is the wrong board, and opens a connection. */
export function shakeHands(
  transport: Transport,
  approve: (greeting: Greeting) => void,
  connection = 1 + Math.floor(Math.random() * (2 ** 32 - 1)),
): Promise<Handshake> {
  const { promise, resolve, reject } = Promise.withResolvers<Handshake>();
  let greeting: Greeting | undefined;
  let heard: Uint8Array = new Uint8Array(0);
  let echoed = false;
  let attempts = 0;
  let openedAt = 0;

  const send = (filler = 0): void => {
    const line = new ByteQueue();
    line.push(new Uint8Array(filler));
    const kind = greeting ? PacketKind.open : PacketKind.probe;
    writeControlPacket(line, kind, connection, { sequence: greeting?.challenge });
    transport.write(line.view());
  };

  const onGreeting = (answer: Greeting): void => {
    if (answer.version !== PROTOCOL_VERSION) {
      throw new FpgaHostError(
        'WRONG_BOARD',
        `The overlay on ${transport.name} speaks protocol ${answer.version}, and this host ${PROTOCOL_VERSION}. Load the overlay of this version of fpga-host.`,
      );
    }
    approve(answer);
    greeting = answer;
    openedAt = performance.now();
    queueMicrotask(send);
  };

  const onPacket = (header: PacketHeader, payload: Uint8Array): void => {
    if (header.connection !== connection) return;
    if (header.kind === PacketKind.probe) echoed = true;
    // The challenge went stale, so the next attempt asks for a new one.
    if (header.kind === PacketKind.closed) greeting = undefined;
    if (header.kind === PacketKind.greeting && !greeting) onGreeting(decodeGreeting(payload));
    if (header.kind === PacketKind.data && greeting) {
      resolve({ greeting, first: header, roundTripMs: performance.now() - openedAt });
    }
  };
  const parser = new PacketParser(onPacket);

  transport.listen({
    onBytes(bytes) {
      if (heard.length < SHOWN_BYTES)
        heard = Buffer.concat([heard, bytes]).subarray(0, SHOWN_BYTES);
      try {
        parser.push(bytes);
      } catch (error) {
        reject(error);
      }
    },
    onLost: (cause) => reject(linkLost(transport.name, cause)),
  });

  const timer = setInterval(() => {
    if (++attempts > ATTEMPTS) return reject(silence(transport.name, heard, echoed));
    // An earlier host may have left half a packet in either direction.
    parser.skipPartial();
    send(attempts % FILLER_EVERY === 1 ? MAX_PAYLOAD + PACKET_OVERHEAD : 0);
  }, RETRY_MS);
  send();
  return promise.finally(() => clearInterval(timer));
}
