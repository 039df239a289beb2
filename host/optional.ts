import { describeError, FpgaHostError } from '../protocol/errors.ts';

/** Imports a package with a native part when it is first needed, so that all else works without. */
export async function importNative<T>(name: string, load: () => Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (cause) {
    const missing = (cause as NodeJS.ErrnoException).code === 'ERR_MODULE_NOT_FOUND';
    const state = missing ? 'is missing' : `does not load (${describeError(cause)})`;
    const message = `The package ${name} ${state}. Run "npm install" again on this machine.`;
    throw new FpgaHostError('NATIVE_PART', message, { cause });
  }
}
