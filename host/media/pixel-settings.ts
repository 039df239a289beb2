/** How pixel settings are spelt as text. The command line loads this at once, so it imports nothing. */
export const CHANNEL_ORDERS = ['rgb', 'bgr'] as const;
export const FITS = ['stretch', 'crop'] as const;
export const ALPHA_MODES = ['ignore', 'black', 'white'] as const;
export type AlphaMode = (typeof ALPHA_MODES)[number];

/** Numbers or fractions, as in `1/255` or `[0.49, 0.48, 0.45]`. What is neither becomes NaN. */
export function parseNumbers(text: string): number[] {
  const items = text
    .replace(/^\s*[[(]|[\])]\s*$/g, '')
    .replace(/\s*\/\s*/g, '/')
    .trim();
  return items.split(/\s*,\s*|\s+/).map((item) => {
    const [top, bottom = 1, extra] = item.split('/').map((part) => (part ? Number(part) : NaN));
    return extra === undefined ? top / bottom : NaN;
  });
}
