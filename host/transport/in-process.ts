import { type Transport, type TransportListener } from './transport.ts';

/** How long a loop of calls may keep timers, signals and I/O waiting. */
const TURN_MS = 8;

/** Calls a board directly. `exchange` returns the answer, which is valid until its next call. */
export function inProcessTransport(
  name: string,
  board: { exchange(bytes: Uint8Array): Uint8Array },
): Transport {
  let listener: TransportListener | undefined;
  let turnEnds: number | undefined;
  const held: Uint8Array[] = [];

  const deliver = (bytes: Uint8Array): void => listener?.onBytes(board.exchange(bytes));

  const nextTurn = (): void => {
    turnEnds = undefined;
    if (held.length > 0) write(Buffer.concat(held.splice(0)));
  };

  const write = (bytes: Uint8Array): void => {
    const now = performance.now();
    if (turnEnds === undefined) {
      turnEnds = now + TURN_MS;
      setImmediate(nextTurn);
    }
    if (now <= turnEnds) deliver(bytes);
    else held.push(bytes.slice());
  };

  return {
    name,
    bytesPerSecond: Infinity,
    inProcess: true,
    listen: (next) => void (listener = next),
    write,
    close: () => Promise.resolve(void (listener = undefined)),
  };
}
