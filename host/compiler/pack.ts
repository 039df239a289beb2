import { Encoding, type Layer } from '../../protocol/layer.ts';
import { parameterBlockBytes, rowChunks, tileBytes } from '../../protocol/layout.ts';
import { type Profile } from '../../protocol/profiles.ts';
import { writeUnsigned } from '../../protocol/record.ts';
import { type ChannelParameters } from './requantiser.ts';

/** Writes a layer's weights into zeroed memory, as `docs/protocol.md` lays them out. */
export function packWeights(
  integers: Int16Array,
  layer: Layer,
  profile: Profile,
  memory: Uint8Array,
): void {
  const { channels, lanes } = profile;
  const { kernelHeight, weightBits } = layer;
  const tile = tileBytes(profile);
  const chunks = rowChunks(layer, lanes);
  const length = layer.kernelWidth * layer.inputChannels;
  // Ternary codes are two's complement. A bipolar code is the inverse of bit 1 of ±1.
  const [skipped, inverted] = layer.weightEncoding === Encoding.bipolar ? [1, 1] : [0, 0];

  for (let filter = 0; filter < layer.outputChannels; filter++) {
    for (let row = 0; row < kernelHeight; row++) {
      const from = (filter * kernelHeight + row) * length;
      const firstChunk = (Math.floor(filter / channels) * kernelHeight + row) * chunks;
      for (let i = 0; i < length; i += 8) {
        const chunk = firstChunk + Math.floor(i / lanes);
        const at =
          layer.weightAddress +
          chunk * weightBits * tile +
          ((filter % channels) * lanes + (i % lanes)) / 8;
        for (let plane = 0; plane < weightBits; plane++) {
          let byte = 0;
          for (let bit = Math.min(8, length - i) - 1; bit >= 0; bit--) {
            byte = (byte << 1) | (((integers[from + i + bit] >> (plane + skipped)) & 1) ^ inverted);
          }
          memory[at + plane * tile] = byte;
        }
      }
    }
  }
}

export function packParameters(
  parameters: readonly ChannelParameters[],
  layer: Layer,
  profile: Profile,
  memory: Uint8Array,
): void {
  const { channels } = profile;
  parameters.forEach(({ flags, words }, filter) => {
    const block =
      layer.parameterAddress + Math.floor(filter / channels) * parameterBlockBytes(layer, profile);
    const inBlock = filter % channels;
    memory[block + inBlock] = flags;
    for (let word = 0; word < words.length; word++) {
      writeUnsigned(memory, block + channels + 4 * (word * channels + inBlock), 4, words[word]);
    }
  });
}
