import { inputTable } from '../kernels/input-table.ts';
import {
  channelFlags,
  encodings,
  layerRecord,
  linearWords,
  MULTIPLIER_BITS,
  requantisers,
} from '../layer.ts';
import { PLANE_VALUES } from '../layout.ts';
import { type Enumeration, type RecordLayout } from '../record.ts';

function enumeration({ name, members }: Enumeration): string {
  const lines = members.map((member) => {
    const capitalised = member.name[0].toUpperCase() + member.name.slice(1);
    return `  k${name}${capitalised} = ${member.code},`;
  });
  return ['enum {', ...lines, '};'].join('\n');
}

function structure({ name, fields }: RecordLayout): string {
  const lines = fields.map((field) => `  uint${8 * field.bytes}_t ${field.name};`);
  return [`struct __attribute__((packed)) ${name} {`, ...lines, '};'].join('\n');
}

/** `protocol.h`, which the kernels include. */
export function cHeader(): string {
  const sections = [
    '// Generated from protocol/.\n#pragma once\n#include <stdint.h>',
    `enum { kPlaneValues = ${PLANE_VALUES}, kMultiplierBits = ${MULTIPLIER_BITS} };`,
    ...[encodings, requantisers, channelFlags, linearWords, inputTable].map(enumeration),
    structure(layerRecord),
  ];
  return `${sections.join('\n\n')}\n`;
}
