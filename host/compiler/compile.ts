import { blame } from '../../protocol/errors.ts';
import { type Profile } from '../../protocol/profiles.ts';
import { type Graph } from '../model/graph.ts';
import { importGraph } from '../model/import.ts';
import { type ModelSource, readModel, sourceName } from '../model/source.ts';
import { buildImage, type Image } from './image.ts';
import { isSegment, partition, type Stage } from './partition.ts';

/** A model, ready for one kind of board. */
export interface Program {
  readonly profile: Profile;
  readonly graph: Graph;
  readonly stages: readonly Stage[];
  readonly image: Image;
}

export async function compile(source: ModelSource, profile: Profile): Promise<Program> {
  const name = sourceName(source);
  try {
    const graph = importGraph(await readModel(source));
    const stages = partition(graph, profile);
    return { profile, graph, stages, image: buildImage(stages.filter(isSegment), profile) };
  } catch (error) {
    throw blame(name, error);
  }
}
