/**
 * Builds `dist/` and the kernels for this machine. `--available` adds every shipped target whose
 * compiler is installed, and `--all` fails unless that is all of them.
 */
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, globSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { binaryPath, PACKAGE_ROOT } from '../kernels/binaries.ts';
import { unlessCurrent } from './cache.ts';
import { buildKernels } from './kernels.ts';
import { findCompiler, LOCAL, SHIPPED, type Target } from './targets.ts';

const { all, available } = parseArgs({
  options: { all: { type: 'boolean' }, available: { type: 'boolean' } },
}).values;

async function buildJavaScript(): Promise<void> {
  const dist = join(PACKAGE_ROOT, 'dist');
  const patterns = ['{host,protocol,mocks}/**/*.ts', 'tsconfig*.json', 'package.json'];
  const files = globSync(patterns, { cwd: PACKAGE_ROOT }).map((file) => join(PACKAGE_ROOT, file));
  await unlessCurrent(dist, files, null, async () => {
    rmSync(dist, { recursive: true, force: true });
    const tsc = join(PACKAGE_ROOT, 'node_modules/typescript/bin/tsc');
    const project = join(PACKAGE_ROOT, 'tsconfig.build.json');
    execFileSync(process.execPath, [tsc, '--project', project], { stdio: ['ignore', 2, 2] });
    chmodSync(join(dist, 'host/cli/main.js'), 0o755);
  });
}

async function buildTarget(target: Target): Promise<void> {
  const required = all || target === LOCAL;
  // An earlier build is kept current, or removed: a stale one would misread descriptors.
  if (!required && !available && !existsSync(binaryPath(target.name))) return;
  const compiler = findCompiler(target);
  if (compiler) return buildKernels(target, compiler);
  if (required) throw new Error(`Building the kernels for ${target.name} needs ${target.needs}.`);
  rmSync(binaryPath(target.name), { force: true });
  console.error(`Left out the kernels for ${target.name}, which need ${target.needs}.`);
}

try {
  await buildJavaScript();
  await Promise.all([...new Set([LOCAL, ...SHIPPED])].map(buildTarget));
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
