import { createReadStream, createWriteStream, rmSync } from 'node:fs';
import { type FileHandle, open, realpath, rename, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { ByteQueue } from '../../protocol/byte-queue.ts';
import { accessing } from '../files.ts';

const BUFFER_BYTES = 1 << 18;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

const drafts = new Set<string>();

function removeDrafts(): void {
  for (const draft of drafts) rmSync(draft, { force: true });
}

process.once('exit', removeDrafts);
for (const signal of SIGNALS) {
  process.once(signal, () => {
    removeDrafts();
    process.kill(process.pid, signal);
  });
}

/** A file that gets its name only when it is whole. Until then an earlier one is untouched. */
export class PendingFile implements AsyncDisposable {
  readonly #path: string;
  readonly #draft: string;
  /** Where the draft is moved to, or undefined for a device or pipe, into which it is copied. */
  readonly #target: string | undefined;
  readonly #file: FileHandle;
  readonly #buffer = new ByteQueue();

  static create(path: string): Promise<PendingFile> {
    return accessing('write', path, async () => {
      const existing = await stat(path).catch(() => undefined);
      if (existing?.isDirectory() || /[/\\]$/.test(path)) throw new Error('it is a folder');
      const target = !existing ? path : existing.isFile() ? await realpath(path) : undefined;
      const draft = join(
        target ? dirname(target) : tmpdir(),
        `.fpga-host-${crypto.randomUUID()}.part`,
      );
      drafts.add(draft);
      return new PendingFile(
        path,
        draft,
        target,
        await open(draft, 'wx', target ? existing?.mode : 0o600),
      );
    });
  }

  constructor(path: string, draft: string, target: string | undefined, file: FileHandle) {
    this.#path = path;
    this.#draft = draft;
    this.#target = target;
    this.#file = file;
  }

  async write(bytes: Uint8Array): Promise<void> {
    this.#buffer.push(bytes);
    if (this.#buffer.length >= BUFFER_BYTES) await this.flush();
  }

  flush(): Promise<void> {
    return accessing('write', this.#path, async () => {
      await this.#file.writeFile(this.#buffer.view());
      this.#buffer.drop();
    });
  }

  async commit(): Promise<void> {
    await this.flush();
    await accessing('write', this.#path, async () => {
      await this.#file.close();
      if (this.#target) await rename(this.#draft, this.#target);
      else await pipeline(createReadStream(this.#draft), createWriteStream(this.#path));
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#file.close();
    rmSync(this.#draft, { force: true });
    drafts.delete(this.#draft);
  }
}
