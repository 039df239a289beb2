import { layerCounters } from '../../protocol/cost.ts';
import { inputBytes, outputBytes } from '../../protocol/layout.ts';
import { profilesNamed } from '../../protocol/profiles.ts';
import { type ModelSource } from '../model/source.ts';
import { checkOptionNames } from '../options.ts';
import { compile } from './compile.ts';
import { describeLayers, describeTensors, type Profiled, type TensorInfo } from './describe.ts';
import { isSegment } from './partition.ts';

export interface Inspection extends Profiled {
  readonly board: string;
  readonly clockHz: number;
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  readonly memory: Readonly<
    Record<'weights' | 'parameters' | 'activations', { used: number; size: number }>
  >;
  /** The packed tensors that cross the cable for each frame, without framing. */
  readonly cableBytes: { readonly sent: number; readonly received: number };
}

/** Compiles a model and says what the cost model predicts. It needs no board. */
export async function inspectModel(
  source: ModelSource,
  options: { readonly board?: string } = {},
): Promise<Inspection> {
  checkOptionNames('inspectModel', options, ['board']);
  const [profile] = profilesNamed(options.board);
  const program = await compile(source, profile);
  const { image } = program;
  const cableBytes = { sent: 0, received: 0 };
  for (const { layers } of program.stages.filter(isSegment)) {
    cableBytes.sent += inputBytes(layers[0].descriptor);
    cableBytes.received += outputBytes(layers[layers.length - 1].descriptor);
  }
  return {
    board: profile.name,
    clockHz: profile.clockHz,
    ...describeTensors(program),
    ...describeLayers(
      program,
      image.layers.map((layer) => layerCounters(layer, profile)),
    ),
    memory: {
      weights: { used: image.weights.length, size: profile.weightBytes },
      parameters: { used: image.parameters.length, size: profile.parameterBytes },
      activations: { used: image.activationBytes, size: profile.activationBytes },
    },
    cableBytes,
  };
}
