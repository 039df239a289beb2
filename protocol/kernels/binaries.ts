import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { describeError, FpgaHostError } from '../errors.ts';

const require = createRequire(import.meta.url);

export const PACKAGE_ROOT = dirname(require.resolve('fpga-host/package.json'));
export const THIS_TARGET = `${process.platform}-${process.arch}`;
export const WASM_TARGET = 'wasm32';

export function binaryPath(target: string): string {
  const name = target === WASM_TARGET ? 'kernels.wasm' : 'kernels.node';
  return join(PACKAGE_ROOT, 'prebuilds', target, name);
}

export interface Addon {
  /** As `Kernels`, with the workspace as a first argument. */
  readonly kernels: Record<string, (workspace: Uint8Array, ...rest: unknown[]) => number>;
  /** False on an x86-64 processor without AVX2, where no kernel may be called. */
  readonly supported: boolean;
  bytesToAlign(bytes: Uint8Array): number;
  openPty(): { master: number; slave: number; path: string };
}

function loadBinary<T>(target: string, load: (path: string) => T): T {
  const path = binaryPath(target);
  const remedy = 'Install fpga-host again, or run "npm run build" in a clone.';
  if (!existsSync(path)) {
    throw new FpgaHostError('NATIVE_PART', `The kernels for ${target} are missing. ${remedy}`);
  }
  try {
    return load(path);
  } catch (cause) {
    const message = `The kernels for ${target} do not load (${describeError(cause)}). ${remedy}`;
    throw new FpgaHostError('NATIVE_PART', message, { cause });
  }
}

export function loadAddon(): Addon {
  return loadBinary(THIS_TARGET, (path) => require(path) as Addon);
}

let wasm: WebAssembly.Module | undefined;

export function loadWasm(): WebAssembly.Module {
  return (wasm ??= loadBinary(WASM_TARGET, (path) => new WebAssembly.Module(readFileSync(path))));
}
