import { Emulator } from '../../mocks/emulator/emulator.ts';
import { servePty } from '../../mocks/serve/pty.ts';
import { serveTcp } from '../../mocks/serve/tcp.ts';
import { FpgaHostError } from '../../protocol/errors.ts';
import { profilesNamed } from '../../protocol/profiles.ts';

export interface EmulateFlags {
  readonly board?: string;
  readonly listen?: string;
  readonly pty?: boolean;
}

const LOOPBACK = '127.0.0.1';

function parseAddress(address: string): [host: string, port: number] {
  const [, host, port] = /^(?:tcp:\/\/)?(?:\[?(.*?)\]?:)?(\d+)$/.exec(address) ?? [];
  if (Number(port) <= 65_535) return [host || LOOPBACK, Number(port)];
  throw new FpgaHostError(
    'BAD_OPTION',
    `--listen takes HOST:PORT or PORT, such as ${LOOPBACK}:0, not "${address}".`,
  );
}

export async function emulate({ board, listen, pty }: EmulateFlags): Promise<void> {
  if (listen === undefined && !pty) {
    throw new FpgaHostError(
      'BAD_OPTION',
      'Say where to serve the board: --listen HOST:PORT or --pty.',
    );
  }
  const [profile] = profilesNamed(board);
  const emulator = new Emulator(profile);
  const server =
    listen === undefined ? servePty(emulator) : await serveTcp(emulator, ...parseAddress(listen));
  const signalled = new Promise((resolve) =>
    process.once('SIGINT', resolve).once('SIGTERM', resolve),
  );
  console.log(server.port);
  console.error(`Emulating ${profile.name}. Pass the line above to --port; stop with Ctrl-C.`);
  await signalled;
  await server.close();
}
