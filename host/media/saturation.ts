import { type Span } from '../compiler/input-table.ts';
import { type NumericArray } from '../tensor.ts';
import { shownRange } from './pixel-rule.ts';

function brief(value: number): number {
  return Number(value.toPrecision(3)) || 0;
}

/** A warning if a frame looks scaled twice or not at all. Zeros are background, and say nothing. */
export function checkSaturation(data: NumericArray, spans: readonly Span[]): string | undefined {
  const top = shownRange(spans);
  const low = top ? 0 : Math.min(...spans.map((span) => span.low));
  const high = top ?? Math.max(...spans.map((span) => span.high));
  if (!(high > low)) return undefined;
  const width = high - low;
  let [counted, beyond, tiny] = [0, 0, 0];
  for (const value of data) {
    if (value === 0) continue;
    counted++;
    if (value > high + width || value < low - width) beyond++;
    if (Math.abs(value) <= 1) tiny++;
  }
  const expected = `the model’s quantiser covers ${brief(low)} to ${brief(high)}. Check how the input is scaled.`;
  if (beyond > counted / 2) return `Most of the first frame saturates: ${expected}`;
  const faint = top === 255 && counted > 0 && tiny === counted;
  return faint ? `The first frame stays within 0 to 1, but ${expected}` : undefined;
}
