import { FpgaHostError } from '../../protocol/errors.ts';
import { Fifo } from '../fifo.ts';

export function aborted(signal: AbortSignal): FpgaHostError {
  return new FpgaHostError('ABORTED', 'The call was aborted.', { cause: signal.reason });
}

/** Settles as `promise` does, unless the signal fires first. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return promise;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(aborted(signal));
    signal.addEventListener('abort', abort, { once: true });
    void promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
    if (signal.aborted) abort();
  });
}

/**
 * Starts `task` on each item as it comes, with at most `inFlight` results not yet handed over, and
 * yields the results in order. A result never waits for the source, and an error takes its turn.
 */
export async function* pipeline<Item, Result>(
  source: Iterable<Item> | AsyncIterable<Item>,
  task: (item: Item) => Promise<Result>,
  inFlight: number,
  signal?: AbortSignal,
): AsyncGenerator<Result, void, undefined> {
  const started = new Fifo<Promise<Result>>();
  let unfinished = 0;
  let ended = false;
  let stopped = false;
  let wakeReader: (() => void) | undefined;
  let wakeFeeder: (() => void) | undefined;

  const enqueue = (result: Promise<Result>): void => {
    result.catch(() => {}); // It is reported when its turn comes, if it does.
    started.push(result);
    unfinished++;
    wakeReader?.();
  };

  const feed = async (): Promise<void> => {
    try {
      for await (const item of source) {
        if (stopped) return;
        enqueue(task(item));
        if (unfinished >= inFlight) await new Promise<void>((wake) => (wakeFeeder = wake));
        if (stopped) return;
      }
    } catch (error) {
      enqueue(Promise.reject(error));
    } finally {
      ended = true;
      wakeReader?.();
    }
  };

  if (signal?.aborted) throw aborted(signal);
  const feeding = feed();
  try {
    for (;;) {
      if (started.length === 0 && !ended) {
        await unlessAborted(new Promise<void>((wake) => (wakeReader = wake)), signal);
      }
      if (started.length === 0) return;
      yield await unlessAborted(started.shift(), signal);
      unfinished--;
      wakeFeeder?.();
      wakeFeeder = undefined;
    }
  } finally {
    stopped = true;
    wakeFeeder?.();
    // A source that is busy making a frame is closed once it has; it may never, so nothing waits.
    if (wakeFeeder) await feeding;
  }
}
