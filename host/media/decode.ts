import { readFile } from 'node:fs/promises';
import { blame, describeError } from '../../protocol/errors.ts';
import { accessing, describeStranger } from '../files.ts';
import { LIMITS } from '../limits.ts';
import { importNative } from '../optional.ts';
import { badInput, type Image } from './frame.ts';
import { type AlphaMode } from './pixel-settings.ts';

const SIGNATURE = /^(\x89PNG\r\n|\xff\xd8\xff|RIFF.{4}WEBP)/s;

/** Whether the bytes start like a PNG, JPEG or WebP file. */
export function isEncodedPicture(bytes: Uint8Array | Uint8ClampedArray): boolean {
  return SIGNATURE.test(String.fromCharCode(...bytes.subarray(0, 12)));
}

function hasTransparency(rgba: Uint8Array): boolean {
  for (let i = 3; i < rgba.length; i += 4) if (rgba[i] !== 255) return true;
  return false;
}

/** Upright 8-bit RGB. Colour profiles are not applied, as they are not in training. */
export async function decodePicture(
  bytes: Uint8Array,
  alpha: AlphaMode | undefined,
): Promise<Image> {
  if (!isEncodedPicture(bytes))
    throw badInput(describeStranger(bytes, 'a PNG, JPEG or WebP picture'));
  const { default: sharp } = await importNative('sharp', () => import('sharp'));
  const options = { limitInputPixels: LIMITS.picturePixels, autoOrient: true, ignoreIcc: true };
  const { data, info } = await sharp(bytes, options)
    .flatten(alpha === 'black' || alpha === 'white' ? { background: alpha } : false)
    .toColourspace('srgb')
    .raw({ depth: 'uchar' })
    .toBuffer({ resolveWithObject: true })
    .catch((cause: unknown) => {
      throw badInput(
        `The picture is cut short, damaged or too large (${describeError(cause)}).`,
        cause,
      );
    });
  if (info.channels === 4 && !alpha && hasTransparency(data)) {
    throw badInput(
      'The picture is partly transparent. Say what lies behind it with --alpha black, white or ignore.',
    );
  }
  return { data, width: info.width, height: info.height };
}

export async function readPicture(
  path: string | URL,
  alpha: AlphaMode | undefined,
): Promise<Image> {
  const bytes = await accessing('read', String(path), () => readFile(path));
  return decodePicture(bytes, alpha).catch((error: unknown) => {
    throw blame(String(path), error);
  });
}
