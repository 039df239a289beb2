import { FpgaHostError } from '../../protocol/errors.ts';
import { quantiseScratchBytes } from '../../protocol/kernels/backends.ts';
import { type Workspace } from '../../protocol/kernels/workspace.ts';
import { inputBytes } from '../../protocol/layout.ts';
import { readUnsigned } from '../../protocol/record.ts';
import { type BoardLayer } from '../compiler/lower.ts';
import { type Segment } from '../compiler/partition.ts';
import { storageOf } from '../model/constants.ts';
import { bytesOf, type NumericArray, sizeOf } from '../tensor.ts';

export function notANumber(name: string, data: NumericArray): FpgaHostError {
  const message = `The tensor "${name}" has a NaN at index ${data.findIndex(Number.isNaN)}, and no result can come of that.`;
  return new FpgaHostError('BAD_INPUT', message);
}

/** Quantises and packs a segment's input. The bytes are valid until the workspace is next used. */
export function packInput(
  workspace: Workspace,
  { head, layers }: Segment,
  data: NumericArray,
): Uint8Array {
  const { descriptor } = layers[0];
  const [count, size, start] = [data.length, inputBytes(descriptor), workspace.top];
  const tables = workspace.allocate(head.tables.byteLength);
  const levels = workspace.allocate(count);
  const scratch = workspace.allocate(quantiseScratchBytes(count) + size);
  workspace.top = start;

  const { bytes, kernels } = workspace;
  const values = data instanceof Float32Array ? data : new Float32Array(data);
  bytes.set(bytesOf(head.tables), tables);
  if (!kernels.quantise(values, head.planes, count / head.planes, tables, levels, scratch)) {
    throw notANumber(head.input.name, data);
  }
  kernels.packLevels(levels, count, descriptor.inputEncoding, descriptor.inputBits, scratch);
  return bytes.subarray(scratch, scratch + size);
}

/** Makes the model's tensor from a layer's packed output. */
export function unpackOutput(
  workspace: Workspace,
  layer: BoardLayer,
  packed: Uint8Array,
): NumericArray {
  const { descriptor, output, tail } = layer;
  const { placement } = tail;
  const result = new (storageOf(tail.output.type))(sizeOf(tail.output.dims));
  if (typeof output === 'function') {
    for (let i = 0; i < result.length; i++) {
      const at = placement[i];
      result[i] = output(readUnsigned(packed, 4 * at, 4) | 0, at % descriptor.outputChannels);
    }
    return result;
  }

  const source = workspace.allocate(packed.length);
  const levels = workspace.allocate(result.length);
  workspace.top = source;
  const { bytes, kernels } = workspace;
  bytes.set(packed, source);
  kernels.unpackLevels(
    source,
    result.length,
    descriptor.outputEncoding,
    descriptor.outputBits,
    levels,
  );
  for (let i = 0; i < result.length; i++) result[i] = output.values[bytes[levels + placement[i]]];
  return result;
}
