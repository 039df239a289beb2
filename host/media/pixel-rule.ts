import { FpgaHostError } from '../../protocol/errors.ts';
import { type Span } from '../compiler/input-table.ts';
import { checkOptionNames } from '../options.ts';
import {
  ALPHA_MODES,
  type AlphaMode,
  CHANNEL_ORDERS,
  FITS,
  parseNumbers,
} from './pixel-settings.ts';

/** A pixel `p` from 0 to 255 reaches the model as `(p × scale − mean) / std`. */
export interface PixelOptions {
  /** `1 / 255` for a model trained on 0 to 1, and 1 for one trained on 0 to 255. */
  readonly scale?: number;
  /** One number, or one for each of the model's channels in its own order. */
  readonly mean?: number | readonly number[];
  readonly std?: number | readonly number[];
  /** The order in which the model wants colours. Pictures themselves are taken to be RGB. */
  readonly channelOrder?: 'rgb' | 'bgr';
  /** What to do with other proportions than the model's. The default is `stretch`. */
  readonly fit?: 'stretch' | 'crop';
  /** What lies behind an encoded picture's transparent parts. Without it they are refused. */
  readonly alpha?: AlphaMode;
}

export interface PixelRule {
  readonly scale: number;
  readonly mean: readonly number[];
  readonly std: readonly number[];
  readonly channelOrder: 'rgb' | 'bgr';
  /** Where the scale came from. */
  readonly from: 'options' | 'metadata' | 'quantiser' | 'input type';
}

/** What the model itself says about its input. */
export interface Evidence {
  readonly metadata: ReadonlyMap<string, string>;
  readonly takesBytes: boolean;
  /** Of the quantiser that the input goes to, if it does: one for all channels, or one for each. */
  readonly spans: readonly Span[];
}

function isNumbers(value: unknown, valid: (n: number) => boolean): boolean {
  const list: unknown[] = [value].flat();
  return (
    list.length > 0 && list.every((n) => typeof n === 'number' && Number.isFinite(n) && valid(n))
  );
}

function isOneOf(value: unknown, choices: readonly unknown[]): boolean {
  return choices.includes(value);
}

const CHECKS: Record<keyof PixelOptions, readonly [(value: unknown) => boolean, string]> = {
  scale: [(value) => !Array.isArray(value) && isNumbers(value, (n) => n > 0), 'a number above 0'],
  mean: [(value) => isNumbers(value, () => true), 'one or more numbers'],
  std: [(value) => isNumbers(value, (n) => n > 0), 'one or more numbers above 0'],
  channelOrder: [(value) => isOneOf(value, CHANNEL_ORDERS), CHANNEL_ORDERS.join(' or ')],
  fit: [(value) => isOneOf(value, FITS), FITS.join(' or ')],
  alpha: [(value) => isOneOf(value, ALPHA_MODES), ALPHA_MODES.join(' or ')],
};

export function checkPixelOptions(
  options: PixelOptions,
  code: 'BAD_OPTION' | 'BAD_MODEL' = 'BAD_OPTION',
): void {
  checkOptionNames('pixels', options, Object.keys(CHECKS));
  for (const [name, [valid, wanted]] of Object.entries(CHECKS)) {
    const value = options[name as keyof PixelOptions];
    if (value === undefined || valid(value)) continue;
    const where = code === 'BAD_MODEL' ? ' in the model’s metadata' : '';
    throw new FpgaHostError(
      code,
      `The pixels’ ${name}${where} is ${String(value)}; it must be ${wanted}.`,
    );
  }
}

/** ONNX's own way to say it, in the metadata key `Image.NominalPixelRange`. */
const NOMINAL_RANGES = new Map<string, PixelOptions>([
  ['nominalrange_0_255', { scale: 1 }],
  ['normalized_0_1', { scale: 1 / 255 }],
  ['normalized_1_1', { scale: 2 / 255, mean: 1 }],
]);

function fromMetadata(metadata: ReadonlyMap<string, string>): PixelOptions {
  const entries = new Map(
    [...metadata].map(([key, text]) => [key.toLowerCase(), text.trim().toLowerCase()]),
  );
  const numbers = (key: string): number[] | undefined =>
    entries.has(key) ? parseNumbers(entries.get(key) ?? '') : undefined;
  const nominal = NOMINAL_RANGES.get(entries.get('image.nominalpixelrange') ?? '');
  const scales = numbers('pixel_scale');
  const order =
    entries.get('pixel_channel_order') ??
    /^(rgb|bgr)/.exec(entries.get('image.bitmappixelformat') ?? '')?.[0];
  const options = {
    scale: scales ? (scales.length === 1 ? scales[0] : NaN) : nominal?.scale,
    mean: numbers('pixel_mean') ?? nominal?.mean,
    std: numbers('pixel_std'),
    channelOrder: order as PixelOptions['channelOrder'],
  };
  checkPixelOptions(options, 'BAD_MODEL');
  return options;
}

/**
 * 1 or 255 if every span is centred on 0 to that number and is about as wide. A quantiser for
 * normalised input is centred near 0, and one with a single step shows only its centre.
 */
export function shownRange(spans: readonly Span[]): 1 | 255 | undefined {
  const suits = (top: number, { low, high }: Span): boolean => {
    const [centre, width] = [(low + high) / 2 / top, (high - low) / top];
    return Math.abs(centre - 0.5) <= 0.125 && (width === 0 || (width >= 0.75 && width <= 2));
  };
  return ([1, 255] as const).find(
    (top) => spans.length > 0 && spans.every((span) => suits(top, span)),
  );
}

/** Options come first, then metadata, then what the model shows. It never guesses the scale. */
export function resolvePixelRule(
  options: PixelOptions,
  evidence: Evidence,
  channels: number,
): PixelRule {
  const stored = fromMetadata(evidence.metadata);
  const mean = [options.mean ?? stored.mean ?? 0].flat();
  const std = [options.std ?? stored.std ?? 1].flat();
  for (const [name, { length }] of Object.entries({ mean, std })) {
    if (length === 1 || length === channels) continue;
    throw new FpgaHostError(
      'BAD_OPTION',
      `The pixels’ ${name} has ${length} values, and the model has ${channels} channel(s).`,
    );
  }
  const rest = { mean, std, channelOrder: options.channelOrder ?? stored.channelOrder ?? 'rgb' };
  if (options.scale) return { scale: options.scale, ...rest, from: 'options' };
  if (stored.scale) return { scale: stored.scale, ...rest, from: 'metadata' };
  if (evidence.takesBytes) return { scale: 1, ...rest, from: 'input type' };

  const { spans } = evidence;
  const unnormalised = Array.from({ length: spans.length > 0 ? channels : 0 }, (_, c) => {
    const undo = (x: number): number => x * std[c % std.length] + mean[c % mean.length];
    return { low: undo(spans[c % spans.length].low), high: undo(spans[c % spans.length].high) };
  });
  const top = shownRange(unnormalised);
  if (top) return { scale: top / 255, ...rest, from: 'quantiser' };
  const centred = spans.some(({ low }) => low < 0);
  const likely = centred
    ? 'Its input is probably normalised: pass --scale 1/255 with the --mean and --std used in training'
    : 'Pass --scale 1/255 if it was trained on 0 to 1, or --scale 1 for 0 to 255, with any --mean and --std';
  throw new FpgaHostError(
    'UNKNOWN_PIXEL_SCALE',
    `The model does not show how its pixels are scaled. ${likely} (in the library, the pixels option of load).`,
  );
}
