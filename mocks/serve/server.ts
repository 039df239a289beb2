import { type Duplex } from 'node:stream';
import { type Emulator } from '../emulator/emulator.ts';

export interface Server {
  /** What a host passes as its port. */
  readonly port: string;
  close(): Promise<void>;
}

/** Answers what arrives on `wire`, and stops reading while a host leaves its answers unread. */
export function attach(emulator: Emulator, wire: Duplex): void {
  wire.on('data', (chunk: Buffer) => {
    const answer = emulator.exchange(chunk);
    if (answer.length > 0 && !wire.write(answer.slice())) wire.pause();
  });
  wire.on('drain', () => wire.resume());
  wire.resume();
}
