import { execFile } from 'node:child_process';
import { globSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { cHeader } from '../generate/header.ts';
import { binaryPath, PACKAGE_ROOT, WASM_TARGET } from '../kernels/binaries.ts';
import { CACHE, unlessCurrent } from './cache.ts';
import { type Target } from './targets.ts';

const run = promisify(execFile);

const SOURCES = join(PACKAGE_ROOT, 'protocol/kernels');

/** Without contraction, float arithmetic rounds on every target as it does in the compiler. */
const FLAGS = [
  '-std=c++20',
  '-O3',
  '-Wall',
  '-Wextra',
  '-ffp-contract=off',
  '-fno-exceptions',
  '-fno-rtti',
  '-fno-strict-aliasing',
  '-fvisibility=hidden',
];

export async function buildKernels(target: Target, compiler: string): Promise<void> {
  const folder = join(CACHE, target.name);
  const output = binaryPath(target.name);
  const header = cHeader();
  const files = globSync('*.{cc,h}', { cwd: SOURCES }).map((name) => join(SOURCES, name));
  const binding = join(SOURCES, 'addon.cc');
  const flags = [...FLAGS, `-I${folder}`];

  const compile = async (source: string): Promise<string> => {
    const object = join(folder, `${basename(source)}.o`);
    await run(compiler, [...flags, ...target.kernelFlags, '-c', source, '-o', object]);
    return object;
  };

  await unlessCurrent(output, files, [compiler, flags, target, header], async () => {
    mkdirSync(folder, { recursive: true });
    mkdirSync(dirname(output), { recursive: true });
    writeFileSync(join(folder, 'protocol.h'), header);
    const kernels = files.filter((file) => file.endsWith('.cc') && file !== binding);
    const objects = await Promise.all(kernels.map(compile));
    const inputs = target.name === WASM_TARGET ? objects : [binding, ...objects];
    const linked = join(folder, basename(output));
    await run(compiler, [...flags, ...inputs, ...target.linkFlags, '-o', linked]);
    renameSync(linked, output); // A running process may have the old file mapped.
  });
}
