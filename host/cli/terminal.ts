/** Names come from users' files, and must not be able to drive the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, '\uFFFD');
}

export function warn(message: string): void {
  console.error(`warning: ${printable(message)}`);
}

export function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** Lines up rows of cells. The first `textColumns` are aligned left, and the rest right. */
export function table(rows: readonly (readonly string[])[], textColumns: number): string {
  const widths = rows[0].map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, row[column].length), 0),
  );
  const align = (cell: string, column: number): string =>
    column < textColumns ? cell.padEnd(widths[column]) : cell.padStart(widths[column]);
  return rows.map((row) => printable(row.map(align).join('  ').trimEnd())).join('\n');
}

const REDRAW_MS = 100;

/** A line on stderr that counts samples, when that is a terminal. */
export class Progress implements Disposable {
  readonly #total: number;
  readonly #started = performance.now();
  #drawnAt = this.#started;
  #done = 0;
  #visible = false;

  constructor(total: number) {
    this.#total = total;
  }

  advance(): void {
    this.#done++;
    if (!process.stderr.isTTY || performance.now() - this.#drawnAt < REDRAW_MS) return;
    this.#drawnAt = performance.now();
    const rate = Math.round((1000 * this.#done) / (this.#drawnAt - this.#started));
    process.stderr.write(
      `\r${grouped(this.#done)} of ${grouped(this.#total)} samples, ${grouped(rate)} a second\x1b[K`,
    );
    this.#visible = true;
  }

  clear(): void {
    if (this.#visible) process.stderr.write('\r\x1b[K');
    this.#visible = false;
  }

  [Symbol.dispose](): void {
    this.clear();
  }
}
