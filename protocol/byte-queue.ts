const KEPT_BYTES = 1 << 20;

/** A growing first-in, first-out queue whose content is always contiguous. */
export class ByteQueue {
  /** The content is `bytes[start..start + length]`. Adding to the queue may change both. */
  bytes = new Uint8Array(256);
  start = 0;
  length = 0;

  /** Adds `count` bytes for the caller to fill, and returns their index in `bytes`. */
  extend(count: number): number {
    const needed = this.length + count;
    if (this.start + needed > this.bytes.length) {
      const content = this.view();
      if (needed * 2 > this.bytes.length) this.bytes = new Uint8Array(needed * 2);
      this.bytes.set(content);
      this.start = 0;
    }
    this.length = needed;
    return this.start + needed - count;
  }

  push(chunk: Uint8Array): void {
    const at = this.extend(chunk.length);
    this.bytes.set(chunk, at);
  }

  /** Part of the content, valid until the queue next grows. */
  view(from = 0, count = this.length - from): Uint8Array {
    return this.bytes.subarray(this.start + from, this.start + from + count);
  }

  drop(count = this.length): void {
    this.start += count;
    this.length -= count;
    if (this.length > 0) return;
    this.start = 0;
    if (this.bytes.length > KEPT_BYTES) this.bytes = new Uint8Array(KEPT_BYTES);
  }
}
