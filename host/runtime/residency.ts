import { Memory } from '../../protocol/commands.ts';
import { layerRecord } from '../../protocol/layer.ts';
import { type Image } from '../compiler/image.ts';
import { type Channel } from '../link/channel.ts';

/** Keeps track of which models the board holds. They stay until one does not fit beside them. */
export class Residency {
  readonly #channel: Channel;
  #firstSlots = new WeakMap<Image, number>();
  #used = { weights: 0, parameters: 0, slots: 0 };

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  /**
   * The slot of the image's first layer, after queueing its upload if need be. The board runs
   * commands in order, so frames queued earlier still find their own model.
   */
  place(image: Image): number {
    return this.#firstSlots.get(image) ?? this.#upload(image);
  }

  #upload(image: Image): number {
    const channel = this.#channel;
    const { profile } = channel.greeting;
    const fits =
      this.#used.weights + image.weights.length <= profile.weightBytes &&
      this.#used.parameters + image.parameters.length <= profile.parameterBytes &&
      this.#used.slots + image.layers.length <= profile.layerSlots;
    if (!fits) {
      this.#firstSlots = new WeakMap();
      this.#used = { weights: 0, parameters: 0, slots: 0 };
    }

    const { weights, parameters, slots } = this.#used;
    const descriptors = image.layers.map((layer) =>
      layerRecord.encode({
        ...layer,
        weightAddress: weights + layer.weightAddress,
        parameterAddress: parameters + layer.parameterAddress,
      }),
    );
    channel.write(Memory.weights, weights, image.weights);
    channel.write(Memory.parameters, parameters, image.parameters);
    channel.write(Memory.descriptors, slots * layerRecord.size, Buffer.concat(descriptors));
    this.#firstSlots.set(image, slots);
    this.#used = {
      weights: weights + image.weights.length,
      parameters: parameters + image.parameters.length,
      slots: slots + image.layers.length,
    };
    return slots;
  }
}
