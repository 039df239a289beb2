import { once } from 'node:events';
import { connect } from 'node:net';
import { describeError, FpgaHostError } from '../../protocol/errors.ts';
import { destroy, duplexTransport } from './duplex.ts';
import { type Transport } from './transport.ts';

const CONNECT_MS = 5000;

export async function openTcp(port: string): Promise<Transport> {
  const url = URL.parse(port);
  if (!url?.hostname || !url.port) {
    throw new FpgaHostError('BAD_OPTION', `The port "${port}" is not of the form tcp://HOST:PORT.`);
  }
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const socket = connect({ host, port: Number(url.port), noDelay: true });
  const signal = AbortSignal.timeout(CONNECT_MS);
  try {
    await once(socket, 'connect', { signal });
  } catch (cause) {
    socket.destroy();
    const reason = signal.aborted ? 'no answer' : describeError(cause) || 'refused';
    throw new FpgaHostError(
      'PORT_UNAVAILABLE',
      `Cannot connect to ${port} (${reason}). Check that "fpga-host emulate --listen" or a serial server runs there.`,
      { cause },
    );
  }
  return duplexTransport(port, socket.unref(), () => destroy(socket));
}
