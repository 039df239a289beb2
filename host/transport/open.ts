import { FpgaHostError } from '../../protocol/errors.ts';
import { type Profile } from '../../protocol/profiles.ts';
import { inProcessTransport } from './in-process.ts';
import { listBoardPorts, openSerial } from './serial.ts';
import { openTcp } from './tcp.ts';
import { type Transport } from './transport.ts';

export const EMULATOR_PORT = 'emulator';

async function onlyAttachedBoard(): Promise<string> {
  const ports = await listBoardPorts();
  if (ports.length === 1) return ports[0];
  throw new FpgaHostError(
    'NO_BOARD',
    ports.length === 0
      ? 'No board is attached. Plug one in and name it with --port, or add --emulate to use the software board (port: "emulator" in the library).'
      : `Several boards are attached: ${ports.join(', ')}. Choose one with --port.`,
  );
}

/** Opens a port by the name that the user gave. `profile` is the board to simulate, if any. */
export async function openTransport(
  wanted: string | undefined,
  profile: Profile,
): Promise<Transport> {
  const port = wanted ?? (process.env.FPGA_HOST_PORT || (await onlyAttachedBoard()));
  if (port === EMULATOR_PORT) {
    const { Emulator } = await import('../../mocks/emulator/emulator.ts');
    return inProcessTransport(port, new Emulator(profile));
  }
  if (port.startsWith('tcp:')) return openTcp(port);
  if (/^COM\d+$/i.test(port) || (/[/\\]/.test(port) && !port.includes('://'))) {
    return openSerial(port);
  }
  throw new FpgaHostError(
    'BAD_OPTION',
    `This version has no port "${port}". Give a serial device (/dev/ttyUSB1, COM4), tcp://HOST:PORT or emulator.`,
  );
}
