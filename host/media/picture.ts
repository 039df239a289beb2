/** 8-bit pixels anywhere in an array. Colour is in the order red, green, blue. */
export interface Picture {
  readonly data: Uint8Array | Uint8ClampedArray;
  readonly width: number;
  readonly height: number;
  readonly channels: number;
  /** The index of the first value, and the distances from there. */
  readonly start: number;
  readonly rowStep: number;
  readonly pixelStep: number;
  readonly channelStep: number;
}

export function interleaved(
  data: Picture['data'],
  height: number,
  width: number,
  channels: number,
): Picture {
  return {
    data,
    width,
    height,
    channels,
    start: 0,
    rowStep: width * channels,
    pixelStep: channels,
    channelStep: 1,
  };
}

/** The largest centred part that has the proportions of `width` × `height`. */
export function cropToFit(picture: Picture, width: number, height: number): Picture {
  const scale = Math.min(picture.width / width, picture.height / height);
  const [keptWidth, keptHeight] = [width, height].map((size) =>
    Math.max(1, Math.round(size * scale)),
  );
  const [left, top] = [(picture.width - keptWidth) >> 1, (picture.height - keptHeight) >> 1];
  const start = picture.start + top * picture.rowStep + left * picture.pixelStep;
  return { ...picture, width: keptWidth, height: keptHeight, start };
}

/** For each new position: the offsets of its two neighbours, and the weight of the second. */
function taps(
  from: number,
  to: number,
  step: number,
): { near: Int32Array; far: Int32Array; weight: Float64Array } {
  const [near, far, weight] = [new Int32Array(to), new Int32Array(to), new Float64Array(to)];
  for (let i = 0; i < to; i++) {
    const centre = Math.max(0, ((i + 0.5) * from) / to - 0.5);
    const first = Math.floor(centre);
    near[i] = first * step;
    far[i] = Math.min(first + 1, from - 1) * step;
    weight[i] = centre - first;
  }
  return { near, far, weight };
}

/** Bilinear, with pixel centres at halves and no smoothing first, as in OpenCV and ONNX's Resize. */
export function resize(picture: Picture, width: number, height: number): Picture {
  const { data, channels, start, channelStep } = picture;
  const rows = taps(picture.height, height, picture.rowStep);
  const { near, far, weight } = taps(picture.width, width, picture.pixelStep);
  const result = new Uint8Array(height * width * channels);
  for (let y = 0; y < height; y++) {
    const down = rows.weight[y];
    for (let channel = 0; channel < channels; channel++) {
      const upper = start + rows.near[y] + channel * channelStep;
      const lower = start + rows.far[y] + channel * channelStep;
      for (let x = 0, to = y * width * channels + channel; x < width; x++, to += channels) {
        const above =
          data[upper + near[x]] + (data[upper + far[x]] - data[upper + near[x]]) * weight[x];
        const below =
          data[lower + near[x]] + (data[lower + far[x]] - data[lower + near[x]]) * weight[x];
        result[to] = above + (below - above) * down + 0.5;
      }
    }
  }
  return interleaved(result, height, width, channels);
}

/** The luma of ITU-R BT.601, which leaves a grey pixel as it is. */
export function toGrey({
  data,
  width,
  height,
  start,
  rowStep,
  pixelStep,
  channelStep,
}: Picture): Picture {
  const result = new Uint8Array(height * width);
  for (let y = 0, to = 0; y < height; y++) {
    for (let x = 0, at = start + y * rowStep; x < width; x++, at += pixelStep) {
      result[to++] =
        (299 * data[at] + 587 * data[at + channelStep] + 114 * data[at + 2 * channelStep] + 500) /
        1000;
    }
  }
  return interleaved(result, height, width, 1);
}
