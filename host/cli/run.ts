import { once } from 'node:events';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { blame, FpgaHostError } from '../../protocol/errors.ts';
import { type TensorInfo } from '../compiler/describe.ts';
import { Fifo } from '../fifo.ts';
import { npyHeader } from '../media/npy.ts';
import { checkPixelOptions, type PixelOptions } from '../media/pixel-rule.ts';
import { openSources, readSources, type Source } from '../media/sources.ts';
import { openBoard } from '../runtime/board.ts';
import { type Feeds, type Model, type Result } from '../runtime/model.ts';
import { bytesOf, sampleDims, type TensorData } from '../tensor.ts';
import { EMULATOR_PORT } from '../transport/open.ts';
import { PendingFile } from './pending-file.ts';
import { describeProfile } from './profile.ts';
import { describeResult, resultAsJson } from './results.ts';
import { Progress, warn } from './terminal.ts';

export interface RunFlags extends PixelOptions {
  readonly board?: string;
  readonly port?: string;
  readonly emulate?: boolean;
  readonly key?: string;
  readonly output?: string;
  readonly select?: string;
  readonly report?: string;
  readonly json?: boolean;
  readonly profile?: boolean;
}

/** An output with no more values than this is a code, not a classifier's scores. */
const CODE_LEVELS = 4;

function wrongCall(message: string): FpgaHostError {
  return new FpgaHostError('BAD_OPTION', message);
}

async function identity(path: string): Promise<string> {
  const status = await stat(path, { bigint: true }).catch(() => undefined);
  return status?.isFile() ? `${status.dev}:${status.ino}` : resolve(path);
}

async function refuseToOverwrite(
  outputs: readonly string[],
  inputs: readonly string[],
): Promise<void> {
  if (outputs.length === 0) return;
  const taken = new Set(await Promise.all(inputs.map(identity)));
  for (const output of outputs) {
    const file = await identity(output);
    if (taken.has(file))
      throw wrongCall(`${output} is also an input or the other output. Choose another name.`);
    taken.add(file);
  }
}

function chooseOutput(
  { inputs, outputs }: Model<TensorData>,
  select: string | undefined,
): TensorInfo {
  if (inputs.length > 1) {
    throw new FpgaHostError(
      'UNSUPPORTED_MODEL',
      'The model has several inputs, and the command feeds one. Use the library’s run({ name: tensor }).',
    );
  }
  const chosen =
    select === undefined && outputs.length === 1
      ? outputs[0]
      : outputs.find(({ name }) => name === select);
  if (!chosen)
    throw wrongCall(
      `Choose an output with --select: ${outputs.map(({ name }) => name).join(', ')}.`,
    );
  return chosen;
}

/** Each sample's result with its name. An error in a sample is laid at its door. */
async function* resultsOf(
  model: Model<TensorData>,
  sources: readonly Source[],
  output: string,
): AsyncGenerator<[string, Result<TensorData>]> {
  const names = new Fifo<string>();
  async function* feeds(): AsyncGenerator<Feeds> {
    for await (const { name, frame } of readSources(sources)) {
      names.push(name);
      yield { [model.inputs[0].name]: frame };
    }
  }
  try {
    for await (const results of model.stream(feeds())) yield [names.shift(), results[output]];
  } catch (error) {
    const name = names.peek();
    throw name && (error as FpgaHostError).code === 'BAD_INPUT' ? blame(name, error) : error;
  }
}

export async function run(
  modelPath: string,
  paths: readonly string[],
  flags: RunFlags,
): Promise<void> {
  const { scale, mean, std, channelOrder, fit, alpha, key } = flags;
  const pixels = { scale, mean, std, channelOrder, fit, alpha };
  checkPixelOptions(pixels);
  await using board = await openBoard({
    board: flags.board,
    port: flags.emulate ? EMULATOR_PORT : flags.port,
  });
  await using arrayFile =
    flags.output === undefined ? undefined : await PendingFile.create(flags.output);
  await using reportFile =
    flags.report === undefined ? undefined : await PendingFile.create(flags.report);
  const model = await board.load<TensorData>(modelPath, { pixels, onWarning: warn });
  const output = chooseOutput(model, flags.select);
  const sources = await openSources(paths, model.inputs[0], { key, alpha, warn });
  await refuseToOverwrite([flags.output ?? [], flags.report ?? []].flat(), [
    modelPath,
    ...sources.map(({ path }) => path),
  ]);
  if (
    Object.values(pixels).some((value) => value !== undefined) &&
    !sources.some((source) => source.pixels)
  ) {
    throw wrongCall(
      'The pixel options apply to pictures and uint8 arrays. These arrays go to the model as they are.',
    );
  }

  const total = sources.reduce((sum, { count }) => sum + count, 0);
  const scores =
    output.dims.filter((dim) => dim > 1).length === 1 && (output.levels ?? Infinity) > CODE_LEVELS;
  await arrayFile?.write(npyHeader(output.type, [total, ...sampleDims(output.dims)]));
  using progress = new Progress(total);
  let index = 0;
  for await (const [name, result] of resultsOf(model, sources, output.name)) {
    if (arrayFile) await arrayFile.write(bytesOf(result.data));
    if (flags.json || !arrayFile) {
      if (process.stdout.isTTY) progress.clear();
      const line = flags.json
        ? resultAsJson(index++, name, result, scores)
        : describeResult(name, result, scores);
      if (!process.stdout.write(`${line}\n`)) await once(process.stdout, 'drain');
    }
    progress.advance();
  }
  progress.clear();

  const report = model.report();
  await reportFile?.write(Buffer.from(`${JSON.stringify(report, undefined, 2)}\n`));
  await reportFile?.flush(); // A full disk must show before either file has its name.
  await arrayFile?.commit();
  await reportFile?.commit();
  if (flags.profile) {
    console.error(
      `\n${describeProfile(report, `${report.board}, ${report.simulated ? 'simulated' : 'measured'}`)}`,
    );
  }
}
