import { type Duplex } from 'node:stream';
import { INITIAL_BAUD } from '../../protocol/packet.ts';
import { type Transport, type TransportListener } from './transport.ts';

/** A transport over a stream that ends in a board's UART. `release` frees the port. */
export function duplexTransport(
  name: string,
  wire: Duplex,
  release: () => Promise<void>,
): Transport {
  let listener: TransportListener | undefined;
  wire.on('data', (chunk: Buffer) => listener?.onBytes(chunk));
  wire.on('error', (error) => listener?.onLost(error));
  wire.on('end', () => listener?.onLost());
  wire.on('close', () => listener?.onLost());
  return {
    name,
    bytesPerSecond: INITIAL_BAUD / 10,
    inProcess: false,
    listen: (next) => void (listener = next),
    write: (bytes) => void wire.write(Buffer.from(bytes)),
    close() {
      listener = undefined;
      return release();
    },
  };
}

/** Resolves once the stream's descriptor is closed. */
export function destroy(wire: Duplex): Promise<void> {
  return new Promise((resolve) => {
    if (wire.closed) resolve();
    else wire.destroy().once('close', resolve);
  });
}
