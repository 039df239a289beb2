import { existsSync } from 'node:fs';
import { FpgaHostError } from '../errors.ts';
import { type Addon, binaryPath, loadAddon, loadWasm, WASM_TARGET } from './binaries.ts';

/** The functions of `kernels.h`. Numbers named after data are offsets into the workspace. */
export interface Kernels {
  /** Stores two 32-bit sizes at `sizes`: that of the layer's plan, then that of its scratch. */
  measureLayer(descriptor: number, sizes: number): void;
  /** Lays the layer's weights and parameters out again as a plan. */
  prepareLayer(
    descriptor: number,
    weights: number,
    parameters: number,
    channels: number,
    lanes: number,
    plan: number,
    scratch: number,
  ): void;
  runLayer(plan: number, activations: number, scratch: number): void;
  /** Makes `length` pixels of `planes` levels from `planes` runs of floats. Returns 0 on a NaN. */
  quantise(
    values: Float32Array,
    planes: number,
    length: number,
    tables: number,
    levels: number,
    scratch: number,
  ): number;
  packLevels(levels: number, count: number, encoding: number, bits: number, packed: number): void;
  unpackLevels(packed: number, count: number, encoding: number, bits: number, levels: number): void;
}

/** One build of the kernels, with the memory that they work in. */
export interface Backend {
  /** The lowest offset that is free to use. */
  readonly start: number;
  /** Makes the memory at least `size` bytes long, keeping its content. */
  grow(size: number): { bytes: Uint8Array; kernels: Kernels };
}

const WASM_PAGE = 65_536;

function nativeBackend(addon: Addon): Backend {
  let bytes = new Uint8Array(0);
  return {
    start: 0,
    grow(size) {
      const raw = new Uint8Array(size + 64);
      const aligned = raw.subarray(addon.bytesToAlign(raw));
      aligned.set(bytes.subarray(0, size));
      bytes = aligned.subarray(0, size);
      const bound = Object.entries(addon.kernels).map(([name, kernel]) => [
        name,
        kernel.bind(undefined, bytes),
      ]);
      return { bytes, kernels: Object.fromEntries(bound) as Kernels };
    },
  };
}

type WasmExports = Omit<Kernels, 'quantise'> & {
  memory: WebAssembly.Memory;
  __heap_base: { readonly value: number };
  quantise(...offsets: number[]): number;
};

function wasmBackend(module: WebAssembly.Module): Backend {
  const wasm = new WebAssembly.Instance(module).exports as WasmExports;
  return {
    start: wasm.__heap_base.value,
    grow(size) {
      wasm.memory.grow(Math.max(0, Math.ceil((size - wasm.memory.buffer.byteLength) / WASM_PAGE)));
      const { buffer } = wasm.memory;
      const floats = new Float32Array(buffer);
      const quantise: Kernels['quantise'] = (values, planes, length, tables, levels, scratch) => {
        // The module sees only its own memory, so the values go into the scratch, after the levels.
        const first = Math.ceil((scratch + values.length) / 4);
        floats.set(values, first);
        return wasm.quantise(4 * first, planes, length, tables, levels, scratch);
      };
      return { bytes: new Uint8Array(buffer), kernels: { ...wasm, quantise } };
    },
  };
}

/** The scratch memory that `quantise` needs for this many values. */
export function quantiseScratchBytes(values: number): number {
  return 5 * values + 4;
}

/** The addon where it works, and otherwise WebAssembly. `FPGA_HOST_KERNELS` insists on one. */
export function openBackend(): Backend {
  const wanted = process.env.FPGA_HOST_KERNELS || undefined;
  if (wanted !== undefined && wanted !== 'native' && wanted !== 'wasm') {
    throw new FpgaHostError('BAD_OPTION', `FPGA_HOST_KERNELS is "${wanted}", not native or wasm.`);
  }
  if (wanted !== 'wasm') {
    try {
      const addon = loadAddon();
      if (addon.supported) return nativeBackend(addon);
      const message = 'The native kernels need AVX2. Use a package with the WebAssembly build.';
      throw new FpgaHostError('NATIVE_PART', message);
    } catch (error) {
      if (wanted === 'native' || !existsSync(binaryPath(WASM_TARGET))) throw error;
    }
  }
  return wasmBackend(loadWasm());
}
