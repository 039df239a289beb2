import { unsupported } from '../constants.ts';
import { type Operator } from '../node-reader.ts';
import { type NodeProto } from '../schema.ts';
import { ARITHMETIC } from './arithmetic.ts';
import { MaxPool } from './max-pool.ts';
import { MOVES } from './moves.ts';
import { PRODUCTS } from './products.ts';
import { LINEAR_QUANTISERS, QONNX_QUANTISERS } from './quantisers.ts';
import { SHAPES } from './shapes.ts';
import { SOFTMAXES } from './softmax.ts';

const QONNX_DOMAINS = new Set([
  'qonnx.custom_op.general',
  'finn.custom_op.general',
  'onnx.brevitas',
]);

const STANDARD: Record<string, Operator> = {
  ...ARITHMETIC,
  ...LINEAR_QUANTISERS,
  ...MOVES,
  ...PRODUCTS,
  ...SHAPES,
  ...SOFTMAXES,
  MaxPool,
};

export function isStandardDomain(domain: string): boolean {
  return domain === '' || domain === 'ai.onnx';
}

export function findOperator({ domain, operator }: NodeProto): Operator {
  const table = isStandardDomain(domain)
    ? STANDARD
    : QONNX_DOMAINS.has(domain)
      ? QONNX_QUANTISERS
      : {};
  if (Object.hasOwn(table, operator)) return table[operator];
  const name = isStandardDomain(domain) ? operator : `${domain}.${operator}`;
  throw unsupported(
    `The operator ${name} is not supported. Export the model without it; docs/models.md lists those that are.`,
  );
}
