import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { describeError, FpgaHostError } from '../../protocol/errors.ts';
import { type Emulator } from '../emulator/emulator.ts';
import { attach, type Server } from './server.ts';

const MAX_WAITING = 16;
const KEEP_ALIVE_MS = 10_000;

/** Serves one host at a time, as a cable does. The next waits until the first has gone. */
export async function serveTcp(emulator: Emulator, host: string, port: number): Promise<Server> {
  const sockets: Socket[] = [];
  const keepAlive = { keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS };
  const server = createServer({ noDelay: true, ...keepAlive }, (socket) => {
    socket.on('error', () => socket.destroy());
    socket.on('close', () => {
      const place = sockets.indexOf(socket);
      sockets.splice(place, 1);
      if (place === 0 && sockets.length > 0) attach(emulator, sockets[0]);
    });
    if (sockets.push(socket) === 1) attach(emulator, socket);
  });
  server.maxConnections = 1 + MAX_WAITING;

  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    const message = `Cannot listen on ${host}:${port} (${describeError(cause)}). Port 0 picks a free port.`;
    throw new FpgaHostError('PORT_UNAVAILABLE', message, { cause });
  }
  const { address, family, port: chosen } = server.address() as AddressInfo;
  return {
    port: `tcp://${family === 'IPv6' ? `[${address}]` : address}:${chosen}`,
    async close() {
      for (const socket of sockets) socket.destroy();
      await server[Symbol.asyncDispose]();
    },
  };
}
