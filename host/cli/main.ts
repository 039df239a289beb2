#!/usr/bin/env node
/** Declares the commands. Each is imported only when it runs, so that `--help` is instant. */
import { createRequire } from 'node:module';
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { describeError, FpgaHostError } from '../../protocol/errors.ts';
import { BOARD_NAMES } from '../../protocol/profiles.ts';
import { ALPHA_MODES, CHANNEL_ORDERS, FITS, parseNumbers } from '../media/pixel-settings.ts';
import type { EmulateFlags } from './emulate.ts';
import type { InspectFlags } from './inspect.ts';
import type { RunFlags } from './run.ts';
import { printable } from './terminal.ts';

const WRONG_CALL = 2;

function numbers(text: string): number[] {
  const values = parseNumbers(text);
  if (values.every(Number.isFinite)) return values;
  throw new InvalidArgumentError(
    'Give numbers or fractions with commas between, such as 0.49,0.48,0.45.',
  );
}

function oneNumber(text: string): number {
  const [value, ...rest] = parseNumbers(text);
  if (Number.isFinite(value) && rest.length === 0) return value;
  throw new InvalidArgumentError('Give one number or fraction, such as 1/255.');
}

function boardOption(): Option {
  return new Option('--board <name>', BOARD_NAMES.join(', '));
}

const { version } = createRequire(import.meta.url)('fpga-host/package.json') as { version: string };

const program = new Command('fpga-host')
  .description('Runs quantised ONNX networks on an FPGA overlay, or on its bit-exact emulator.')
  .version(version)
  .exitOverride();

program
  .command('run')
  .description('run a model on arrays, pictures or folders of them')
  .argument('<model>', 'an ONNX or QONNX file')
  .argument('<inputs...>', '.npy, .npz, PNG, JPEG or WebP files, or folders')
  .addOption(boardOption())
  .option(
    '--port <where>',
    'a serial device, tcp://HOST:PORT or emulator (default: $FPGA_HOST_PORT, else the attached board)',
  )
  .addOption(new Option('--emulate', 'use the software board').conflicts('port'))
  .option('--key <name>', 'the array to read from a .npz file')
  .optionsGroup('Results:')
  .option('--output <file.npy>', 'save the results, with samples on the first axis')
  .option('--select <name>', 'the output to give, of a model that has several')
  .option('--report <file.json>', 'save cycles, link counters and what was done to pixels')
  .option('--json', 'print a line of JSON for each sample')
  .option('--profile', 'print the cycles of each layer to stderr')
  .optionsGroup('Pictures and uint8 arrays become (pixel × scale − mean) / std:')
  .option('--scale <number>', '1/255 for a model trained on 0 to 1; 1 for 0 to 255', oneNumber)
  .option('--mean <numbers>', 'one number, or one for each channel', numbers)
  .option('--std <numbers>', 'one number, or one for each channel', numbers)
  .addOption(
    new Option('--channel-order <order>', 'the order that the model wants').choices(CHANNEL_ORDERS),
  )
  .addOption(
    new Option('--fit <how>', 'for pictures of other proportions; stretch unless given').choices(
      FITS,
    ),
  )
  .addOption(
    new Option('--alpha <background>', 'what lies behind transparent pixels').choices(ALPHA_MODES),
  )
  .action(async (model: string, inputs: string[], flags: RunFlags) =>
    (await import('./run.ts')).run(model, inputs, flags),
  );

program
  .command('inspect')
  .description(
    'show where each layer runs, its predicted cycles and the memory used; needs no board',
  )
  .argument('<model>', 'an ONNX or QONNX file')
  .addOption(boardOption())
  .option('--json', 'print JSON')
  .action(async (model: string, flags: InspectFlags) =>
    (await import('./inspect.ts')).inspect(model, flags),
  );

program
  .command('emulate')
  .description('serve a software board to other processes, and print its port')
  .addOption(boardOption())
  .option(
    '--listen <host:port>',
    'serve over TCP, on loopback if the host is left out; port 0 picks a free one',
  )
  .addOption(new Option('--pty', 'serve on a pseudo-terminal').conflicts('listen'))
  .action(async (flags: EmulateFlags) => (await import('./emulate.ts')).emulate(flags));

// The reader has gone, as `| head` does.
process.stdout.on('error', () => process.exit(1));

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : WRONG_CALL;
  } else if (error instanceof FpgaHostError) {
    console.error(`error: ${printable(error.message)} [${error.code}]`);
    process.exitCode = error.code === 'BAD_OPTION' ? WRONG_CALL : 1;
  } else {
    console.error(
      `error: ${printable(describeError(error))}. This is a fault in fpga-host; please report it.`,
    );
    process.exitCode = 1;
  }
}
