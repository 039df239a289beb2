/** Input past these is refused before memory is taken for it. `docs/models.md` lists them. */
export const LIMITS = {
  /** Protocol buffers end at 2 GiB. */
  modelBytes: 2 ** 31 - 1,
  nodes: 100_000,
  rank: 16,
  tensorValues: 2 ** 28,
  /** The values of all tensors together, stored or computed. */
  graphValues: 2 ** 30,
  picturePixels: 2 ** 27,
  npyHeaderBytes: 2 ** 20,
  /** A Fortran-order array cannot be read sample by sample, so it is read whole. */
  fortranBytes: 2 ** 31,
} as const;
