/** A queue whose `shift` stays quick however long it grows, which an array's does not. */
export class Fifo<T> {
  #front: T[] = [];
  #back: T[] = [];

  get length(): number {
    return this.#front.length + this.#back.length;
  }

  push(item: T): void {
    this.#back.push(item);
  }

  peek(): T | undefined {
    return this.#front.at(-1) ?? this.#back[0];
  }

  /** The queue must not be empty. */
  shift(): T {
    if (this.#front.length === 0) [this.#front, this.#back] = [this.#back.reverse(), this.#front];
    return this.#front.pop() as T;
  }
}
