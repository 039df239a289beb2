import { closeSync, constants, openSync } from 'node:fs';
import { ReadStream } from 'node:tty';
import { promisify } from 'node:util';
import { describeError, FpgaHostError } from '../../protocol/errors.ts';
import { INITIAL_BAUD } from '../../protocol/packet.ts';
import { importNative } from '../optional.ts';
import { destroy, duplexTransport } from './duplex.ts';
import { type Transport } from './transport.ts';

const FT2232H = { vendorId: '0403', productId: '6010' };
/** Channel B is the UART, as Linux, Windows and macOS spell it. Channel A is JTAG. */
const CHANNEL_B = /-if01-|B\\0000$|usbserial-.*[1B]$/;

const REMEDIES: readonly (readonly [RegExp, string])[] = [
  [/no such file|not found/i, 'Check the cable and the name, or use --emulate.'],
  [/permission denied/i, 'Join the port’s group (usually "dialout"), and log in again.'],
  [/lock|busy|access denied/i, 'Another program holds it: close any terminal or other fpga-host.'],
];

function importSerialport(): Promise<typeof import('serialport')> {
  return importNative('serialport', () => import('serialport'));
}

/** The UARTs of the attached FT2232H bridges. */
export async function listBoardPorts(): Promise<string[]> {
  const { SerialPort } = await importSerialport();
  // Listing needs udevadm, which containers lack.
  const ports = await SerialPort.list().catch(() => []);
  return ports
    .filter((port) => port.vendorId === FT2232H.vendorId && port.productId === FT2232H.productId)
    .filter((port) => CHANNEL_B.test(port.pnpId ?? port.path))
    .map((port) => port.path);
}

/**
 * serialport opens, locks and configures the port. On POSIX the bytes then go through a second
 * descriptor, since serialport's own poller delays data and hang-ups, stops reading during a
 * blocked write, and aborts in a worker thread. Wrapping its descriptor would release the lock.
 */
export async function openSerial(path: string): Promise<Transport> {
  const { SerialPort } = await importSerialport();
  const port = new SerialPort({ path, baudRate: INITIAL_BAUD, autoOpen: false });
  // Closing fails only when the device has already gone.
  const closePort = (): Promise<void> => new Promise((resolve) => port.close(() => resolve()));
  try {
    await promisify(port.open.bind(port))();
    if (process.platform === 'win32') return duplexTransport(path, port, closePort);
    const descriptor = openSync(path, constants.O_RDWR | constants.O_NOCTTY | constants.O_NONBLOCK);
    const wire = wrap(descriptor);
    return duplexTransport(path, wire.unref(), async () => {
      await destroy(wire);
      closeSync(descriptor);
      await closePort();
    });
  } catch (cause) {
    await closePort();
    const reason = describeError(cause).replace(/^Error:? /, '');
    const remedy = REMEDIES.find(([pattern]) => pattern.test(reason))?.[1];
    const message = `Cannot open ${path} (${reason}). ${remedy ?? 'Check that it is a serial port.'}`;
    throw new FpgaHostError('PORT_UNAVAILABLE', message, { cause });
  }
}

function wrap(descriptor: number): ReadStream {
  try {
    return new ReadStream(descriptor);
  } catch (error) {
    closeSync(descriptor);
    throw error;
  }
}
