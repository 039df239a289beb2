import { type Profiled } from '../compiler/describe.ts';
import { grouped, table } from './terminal.ts';

/** The layers as a table, and their total. `origin` says where the cycle counts come from. */
export function describeProfile(
  { layers, cyclesPerFrame, clockHz }: Profiled & { clockHz: number },
  origin: string,
): string {
  const rows = layers.map(({ name, operator, on, weightBits, inputBits, macs, cycles = 0 }) =>
    on === 'board'
      ? [
          name,
          operator,
          on,
          `w${weightBits}a${inputBits}`,
          grouped(macs),
          grouped(cycles),
          `${Math.round((100 * cycles) / cyclesPerFrame)} %`,
        ]
      : [name, operator, on, '', '', '', ''],
  );
  const microseconds = ((1e6 * cyclesPerFrame) / clockHz).toFixed(1);
  return [
    table([['layer', 'operator', 'on', 'bits', 'MACs', 'cycles', 'share'], ...rows], 4),
    '',
    `${grouped(cyclesPerFrame)} cycles a frame, ${microseconds} µs at ${clockHz / 1e6} MHz (${origin}; array only, without the cable)`,
  ].join('\n');
}
