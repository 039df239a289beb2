/**
 * Times `await model.run(frame)` on the emulator beside onnxruntime-node on the same network in
 * standard operators: one thread, one frame at a time, in alternating rounds.
 *
 *   npm run bench [-- MODEL...]
 */
import { existsSync, readFileSync, statSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { InferenceSession, Tensor } from 'onnxruntime-node';
import { table } from '../host/cli/terminal.ts';
import { inspectModel, openBoard } from '../host/index.ts';
import { headerOf, npyFile, samplesOf } from '../host/media/array-file.ts';

const CORPUS = process.env.FPGA_HOST_CORPUS ?? join(import.meta.dirname, '../../shared/corpus');
const MODELS = [
  'tfc-w1a1',
  'tfc-w2a2',
  'lfc-w1a1',
  'cnv-w1a1',
  'cnv-w2a2',
  'tnn128',
  'tnn128-rgb8',
];
const WARM_UP_ROUNDS = 4;
const ROUNDS = 21;
const ROUND_MS = 50;

type Runner = (frame: Float32Array) => Promise<unknown>;

async function readFrames(path: string): Promise<Float32Array[]> {
  const array = npyFile(path, statSync(path).size);
  return (await Array.fromAsync(
    samplesOf(array, (await headerOf(array)).dims[0]),
  )) as Float32Array[];
}

/** Microseconds a frame. */
async function timeRound(run: Runner, frames: readonly Float32Array[]): Promise<number> {
  const start = performance.now();
  let count = 0;
  do {
    for (const frame of frames) await run(frame);
    count += frames.length;
  } while (performance.now() - start < ROUND_MS);
  return (1000 * (performance.now() - start)) / count;
}

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

async function compare(name: string): Promise<string[]> {
  const folder = join(CORPUS, 'models', name);
  const frames = await readFrames(join(folder, 'input.npy'));
  const compiling = performance.now();
  await inspectModel(join(folder, 'model.onnx'));
  const compileMs = performance.now() - compiling;

  await using board = await openBoard({ board: 'arty', port: 'emulator' });
  const model = await board.load(join(folder, 'model.onnx'));
  const options = { intraOpNumThreads: 1, interOpNumThreads: 1, logSeverityLevel: 3 } as const;
  const peer = await InferenceSession.create(join(folder, 'standard.onnx'), options);
  const { dims } = model.inputs[0];
  const [inputName] = peer.inputNames;
  const runners: Runner[] = [
    (frame) => model.run(frame),
    (frame) => peer.run({ [inputName]: new Tensor('float32', frame, dims) }),
  ];

  const [ours, theirs]: number[][] = [[], []];
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    const times = [await timeRound(runners[0], frames), await timeRound(runners[1], frames)];
    if (round < 0) continue;
    ours.push(times[0]);
    theirs.push(times[1]);
  }
  await peer.release();
  const ratio = median(ours.map((time, round) => theirs[round] / time));
  return [
    name,
    median(ours).toFixed(1),
    median(theirs).toFixed(1),
    `${ratio.toFixed(1)}×`,
    compileMs.toFixed(0),
  ];
}

if (!existsSync(CORPUS)) {
  console.error('The benchmark needs the model corpus. Point FPGA_HOST_CORPUS at it.');
  process.exit(1);
}
const wider =
  existsSync('/proc/cpuinfo') && /avx512|avx_vnni/.test(readFileSync('/proc/cpuinfo', 'utf8'));
console.log(
  `${cpus()[0].model}, Node.js ${process.versions.node}. Measured end to end; medians of ${ROUNDS} rounds.`,
);
if (wider)
  console.log(
    'onnxruntime may use AVX-512 or VNNI on this processor. The emulator uses AVX2 alone.',
  );
const rows = [['model', 'fpga-host µs', 'onnxruntime µs', 'speed-up', 'compile ms']];
for (const name of process.argv.length > 2 ? process.argv.slice(2) : MODELS)
  rows.push(await compare(name));
console.log(table(rows, 1));
