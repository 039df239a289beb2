import { type Profile, PROFILE_FIELDS } from './profiles.ts';
import { RecordLayout } from './record.ts';

export const PROTOCOL_VERSION = 1;

export const greetingRecord = new RecordLayout('Greeting', {
  version: [2, 'The protocol version. It comes first in every version.'],
  simulated: [2, '1 for the emulator or a simulation, 0 for hardware.'],
  bootNonce: [4, 'Differs after every reset.'],
  challenge: [4, 'What `open` must quote. It differs after every `open` that is accepted.'],
  ...PROFILE_FIELDS,
});

export interface Greeting {
  readonly version: number;
  readonly simulated: boolean;
  readonly bootNonce: number;
  readonly challenge: number;
  readonly profile: Profile;
}

/** The record, then the board's name in ASCII. */
export function encodeGreeting({ profile, simulated, ...rest }: Greeting): Uint8Array {
  const record = greetingRecord.encode({ ...profile, ...rest, simulated: Number(simulated) });
  return Buffer.concat([record, Buffer.from(profile.name)]);
}

export function decodeGreeting(payload: Uint8Array): Greeting {
  const { version, simulated, bootNonce, challenge, ...sizes } = greetingRecord.read(payload);
  const name = new TextDecoder().decode(payload.subarray(greetingRecord.size));
  return { version, simulated: simulated !== 0, bootNonce, challenge, profile: { name, ...sizes } };
}
