import { inspectModel } from '../compiler/inspect.ts';
import { showDims } from '../tensor.ts';
import { describeProfile } from './profile.ts';
import { grouped, table } from './terminal.ts';

export interface InspectFlags {
  readonly board?: string;
  readonly json?: boolean;
}

export async function inspect(model: string, { board, json }: InspectFlags): Promise<void> {
  const inspection = await inspectModel(model, { board });
  if (json) return console.log(JSON.stringify(inspection, undefined, 2));
  const { inputs, outputs, memory, cableBytes } = inspection;
  const facts = [
    ['board', inspection.board],
    ...inputs.map(({ name, type, dims }) => ['input', `${name}: ${type} ${showDims(dims)}`]),
    ...outputs.map(({ name, type, dims }) => ['output', `${name}: ${type} ${showDims(dims)}`]),
    ...Object.entries(memory).map(([name, { used, size }]) => [
      name,
      `${grouped(used)} of ${grouped(size)} bytes`,
    ]),
    [
      'cable',
      `${grouped(cableBytes.sent)} bytes out and ${grouped(cableBytes.received)} back for each frame`,
    ],
  ];
  console.log(`${table(facts, 2)}\n\n${describeProfile(inspection, 'estimated')}`);
}
