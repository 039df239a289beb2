import { FpgaHostError } from '../protocol/errors.ts';

/** A misspelt option would otherwise be ignored, and its default used without a word. */
export function checkOptionNames(owner: string, options: object, known: readonly string[]): void {
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw new FpgaHostError(
    'BAD_OPTION',
    `${owner} has no option "${unknown}". It has ${known.join(', ')}.`,
  );
}
