import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { THIS_TARGET, WASM_TARGET } from '../kernels/binaries.ts';

export interface Target {
  readonly name: string;
  /** The first of these that is installed is used. */
  readonly compilers: readonly string[];
  /** What to install when none is. */
  readonly needs: string;
  readonly kernelFlags: readonly string[];
  readonly linkFlags: readonly string[];
}

const require = createRequire(import.meta.url);

/** Node-API is the same on every platform, so the running Node's headers serve all targets. */
const ADDON_FLAGS = [
  '-shared',
  '-fPIC',
  '-DNAPI_VERSION=8',
  '-DNAPI_DISABLE_CPP_EXCEPTIONS',
  `-I${join(dirname(dirname(process.execPath)), 'include/node')}`,
  `-I${dirname(require.resolve('node-addon-api'))}`,
];

function addonTarget(name: string, crossCompiler?: string): Target {
  const own = name === THIS_TARGET;
  const systemFlags = name.startsWith('darwin')
    ? ['-undefined', 'dynamic_lookup']
    : ['-s', '-static-libstdc++', '-static-libgcc', '-Wl,--gc-sections,--exclude-libs,ALL'];
  return {
    name,
    compilers: own ? [process.env.CXX ?? 'c++'] : crossCompiler ? [crossCompiler] : [],
    needs: own ? 'a C++20 compiler' : `${crossCompiler}`,
    kernelFlags: name.endsWith('x64') ? ['-fPIC', '-mavx2'] : ['-fPIC'],
    linkFlags: [...ADDON_FLAGS, ...systemFlags],
  };
}

const WASM_FLAGS = ['--target=wasm32', '-msimd128', '-mbulk-memory', '-ffreestanding'];

const wasmTarget: Target = {
  name: WASM_TARGET,
  compilers: ['clang++', 'clang++-19'],
  needs: 'clang and lld',
  kernelFlags: WASM_FLAGS,
  linkFlags: [
    ...WASM_FLAGS,
    '-nostdlib',
    '-Wl,--no-entry,--export-dynamic,--export=__heap_base,--strip-all',
  ],
};

/** What a release holds. */
export const SHIPPED: readonly Target[] = [
  addonTarget('linux-x64', 'x86_64-linux-gnu-g++'),
  addonTarget('linux-arm64', 'aarch64-linux-gnu-g++'),
  wasmTarget,
];

/** The one build that this machine needs in order to run. */
export const LOCAL: Target =
  SHIPPED.find(({ name }) => name === THIS_TARGET) ??
  (process.platform === 'darwin' ? addonTarget(THIS_TARGET) : wasmTarget);

/** An installed compiler that can also link for the target. */
export function findCompiler(target: Target): string | undefined {
  return target.compilers.find((compiler) => {
    const linker = target === wasmTarget ? 'wasm-ld' : 'ld';
    const found = spawnSync(compiler, [`-print-prog-name=${linker}`], { encoding: 'utf8' });
    return found.status === 0 && spawnSync(found.stdout.trim(), ['-v']).error === undefined;
  });
}
