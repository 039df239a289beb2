import { roundUp } from '../layout.ts';
import { type Backend, type Kernels, openBackend } from './backends.ts';

/** Vector loops may read and write this far past the end of an array. */
const OVERRUN = 256;
const CACHE_LINE = 64;

/** Memory that the kernels can reach, handed out like a stack, and the kernels themselves. */
export class Workspace {
  /** `allocate` may replace both, so keep offsets and not views. */
  bytes: Uint8Array;
  kernels: Kernels;
  /** Where the next allocation starts. Setting it to an earlier value frees what came after. */
  top: number;
  readonly #backend: Backend = openBackend();

  constructor() {
    this.top = roundUp(this.#backend.start, CACHE_LINE);
    const { bytes, kernels } = this.#backend.grow(this.top);
    this.bytes = bytes;
    this.kernels = kernels;
  }

  /** Returns the offset of `size` bytes with any content. */
  allocate(size: number): number {
    const offset = this.top;
    this.top += roundUp(size + OVERRUN, CACHE_LINE);
    if (this.top > this.bytes.length) Object.assign(this, this.#backend.grow(2 * this.top));
    return offset;
  }
}
