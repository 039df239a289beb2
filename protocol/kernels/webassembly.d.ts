/** TypeScript declares WebAssembly only among the browser's globals. This is the part used here. */
declare namespace WebAssembly {
  class Module {
    constructor(bytes: Uint8Array);
    private readonly code: unknown;
  }
  class Instance {
    constructor(module: Module);
    readonly exports: unknown;
  }
  interface Memory {
    readonly buffer: ArrayBuffer;
    grow(pages: number): number;
  }
}
