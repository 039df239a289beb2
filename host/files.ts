import { getSystemErrorMessage } from 'node:util';
import { describeError, FpgaHostError } from '../protocol/errors.ts';

/** Runs a file operation, and turns its failure into an error that names the file. */
export async function accessing<T>(
  verb: 'read' | 'write',
  path: string,
  operation: () => Promise<T> | T,
): Promise<T> {
  try {
    return await operation();
  } catch (cause) {
    if (cause instanceof FpgaHostError) throw cause;
    const { errno } = cause as NodeJS.ErrnoException;
    const reason = errno && errno < 0 ? getSystemErrorMessage(errno) : describeError(cause);
    throw new FpgaHostError('FILE_ACCESS', `Cannot ${verb} ${path}: ${reason}.`, { cause });
  }
}

/** Why a file that should hold `expected` does not, as far as its first bytes tell. */
export function describeStranger(start: Uint8Array, expected: string): string {
  if (start.length === 0) return 'The file is empty.';
  const text = Buffer.from(start.subarray(0, 64)).toString('latin1');
  if (text.startsWith('version https://git-lfs')) {
    return 'The file is a Git LFS pointer. Fetch its content with "git lfs pull".';
  }
  if (/^\s*<(!doctype|html)/i.test(text)) return `The file is a web page, not ${expected}.`;
  return `The file is not ${expected}, or it is cut short or damaged.`;
}
