import { FpgaHostError } from './errors.ts';
import { type FieldSpec } from './record.ts';

export const PROFILE_FIELDS = {
  clockHz: [4, 'The core’s clock.'],
  channels: [2, 'Output channels that the array works on at once.'],
  lanes: [2, 'Ternary products for each channel and pixel in a cycle; a multiple of 8.'],
  pixels: [2, 'Neighbouring pixels of a row that the array works on at once.'],
  dspLanes: [2, 'Products of up to 8 × 8 bits for each channel and pixel in a cycle.'],
  weightBytes: [4, 'Size of the weight memory.'],
  parameterBytes: [4, 'Size of the requantiser’s memory.'],
  activationBytes: [4, 'Size of the activation memory.'],
  layerSlots: [2, 'Entries in the descriptor memory and in the counter memory.'],
  receiveBytes: [2, 'Size of the receive FIFO, which is the most credit that the board gives.'],
  replyBytes: [2, 'Replies that the board can keep until they are acknowledged.'],
} as const satisfies Record<string, FieldSpec>;

/** What the planner must know about an overlay. A board reports it in its greeting. */
export type Profile = { readonly name: string } & Readonly<
  Record<keyof typeof PROFILE_FIELDS, number>
>;

const KIB = 1024;

const XC7A100T = {
  clockHz: 100_000_000,
  channels: 16,
  lanes: 64,
  pixels: 4,
  dspLanes: 4,
  weightBytes: 384 * KIB,
  parameterBytes: 24 * KIB,
  activationBytes: 96 * KIB,
  layerSlots: 64,
  receiveBytes: 24 * KIB,
  replyBytes: 8 * KIB,
};

const XC7A35T = {
  ...XC7A100T,
  channels: 4,
  weightBytes: 144 * KIB,
  parameterBytes: 6 * KIB,
  activationBytes: 32 * KIB,
  layerSlots: 32,
  receiveBytes: 8 * KIB,
  replyBytes: 4 * KIB,
};

/** The 100T's block RAM with a sixth fewer LUTs. */
const XC7Z020 = { ...XC7A100T, pixels: 3 };

export const PROFILES: readonly Profile[] = [
  { name: 'arty-a7-100t', ...XC7A100T },
  { name: 'arty-a7-35t', ...XC7A35T },
  { name: 'basys3', ...XC7A35T },
  { name: 'cmod-a7-35t', ...XC7A35T },
  { name: 'nexys-a7-100t', ...XC7A100T },
  { name: 'pynq-z2', ...XC7Z020 },
  { name: 'arty-z7-20', ...XC7Z020 },
  { name: 'zybo-z7-20', ...XC7Z020 },
];

const FAMILIES = new Map([['arty', 'arty-a7-']]);

export const BOARD_NAMES: readonly string[] = [...FAMILIES.keys(), ...PROFILES.map((p) => p.name)];

/** The boards that a name stands for; all of them for none. The first is the one to emulate. */
export function profilesNamed(board: string | undefined): readonly Profile[] {
  if (board === undefined) return PROFILES;
  const wanted = board.toLowerCase();
  const prefix = FAMILIES.get(wanted);
  const found = PROFILES.filter(({ name }) => (prefix ? name.startsWith(prefix) : name === wanted));
  if (found.length > 0) return found;
  const [nearest] = BOARD_NAMES.toSorted((a, b) => distance(a, wanted) - distance(b, wanted));
  throw new FpgaHostError(
    'BAD_OPTION',
    `There is no board "${board}"; did you mean ${nearest}? The boards are ${BOARD_NAMES.join(', ')}.`,
  );
}

/** How many letter pairs are in one name and not in the other. */
function distance(a: string, b: string): number {
  return letterPairs(a).symmetricDifference(letterPairs(b)).size;
}

function letterPairs(text: string): Set<string> {
  return new Set(Array.from(text, (_, i) => text.slice(i, i + 2)));
}
