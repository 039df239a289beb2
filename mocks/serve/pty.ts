import { once } from 'node:events';
import { closeSync } from 'node:fs';
import { ReadStream } from 'node:tty';
import { describeError, FpgaHostError } from '../../protocol/errors.ts';
import { type Addon, loadAddon } from '../../protocol/kernels/binaries.ts';
import { type Emulator } from '../emulator/emulator.ts';
import { attach, type Server } from './server.ts';

function openPty(): ReturnType<Addon['openPty']> {
  try {
    return loadAddon().openPty();
  } catch (cause) {
    const message = `Cannot open a pseudo-terminal here, so use --listen. ${describeError(cause)}.`;
    throw new FpgaHostError('NATIVE_PART', message, { cause });
  }
}

/** The slave stays open here too: otherwise the master fails as soon as the first host leaves. */
export function servePty(emulator: Emulator): Server {
  const { master, slave, path } = openPty();
  const wire = new ReadStream(master);
  attach(emulator, wire);
  return {
    port: path,
    async close() {
      await once(wire.destroy(), 'close');
      closeSync(slave);
    },
  };
}
