import { createHash, hash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { PACKAGE_ROOT } from '../kernels/binaries.ts';

export const CACHE = join(PACKAGE_ROOT, '.cache');

/** Runs `build` unless `output` was made from these very files and settings. */
export async function unlessCurrent(
  output: string,
  files: readonly string[],
  settings: unknown,
  build: () => Promise<void>,
): Promise<void> {
  const digest = createHash('sha256').update(JSON.stringify(settings));
  for (const file of files.toSorted()) digest.update(file).update(readFileSync(file));
  const wanted = digest.digest('hex');
  const stamp = join(CACHE, `${hash('sha1', output)}.stamp`);
  if (existsSync(output) && existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;

  console.error(`Building ${relative(PACKAGE_ROOT, output)}`);
  mkdirSync(CACHE, { recursive: true });
  rmSync(stamp, { force: true });
  await build();
  writeFileSync(stamp, wanted);
}
