import { type DataType, type NumericArray } from '../tensor.ts';

/** A tensor of the graph. Every shape is known when the model is imported. */
export interface Value {
  readonly name: string;
  readonly type: DataType;
  readonly dims: readonly number[];
  /** Set for a constant. 64-bit integers are held as doubles. */
  readonly data?: NumericArray;
  /** Every value that an element can have, in rising order, where these are few. */
  readonly levels?: readonly number[];
  readonly producer?: Node;
}

export type Constant = Value & { readonly data: NumericArray };

export function isConstant(value: Value): value is Constant {
  return value.data !== undefined;
}

/** Each element of the result depends on one element of up to three broadcast inputs. */
export interface Pointwise {
  readonly kind: 'pointwise';
  /** The result is already rounded to its type. */
  readonly apply: (a: number, b: number, c: number) => number;
  /** With the other inputs fixed, it never both rises and falls along the one that varies. */
  readonly monotonic: boolean;
}

/** The result holds exactly the elements of the one input, in the same or another order. */
export interface Rearrangement {
  readonly kind: 'rearrangement';
  readonly keepsOrder: boolean;
}

/** A window over height and width. A 1-D operator has a height of 1. */
export interface Window {
  readonly input: readonly [channels: number, height: number, width: number];
  readonly output: readonly [height: number, width: number];
  readonly kernel: readonly [number, number];
  readonly strides: readonly [number, number];
  readonly dilations: readonly [number, number];
  readonly pads: readonly [top: number, left: number, bottom: number, right: number];
}

export interface MaxPool {
  readonly kind: 'maxPool';
  readonly window: Window;
}

/** Conv, MatMul or Gemm: `alpha × Σ input × weight + bias`, with constant weights. */
export interface Product {
  readonly kind: 'product';
  readonly filters: number;
  /** One filter's weights, in the order input channel, row, column. */
  readonly filter: (index: number) => NumericArray;
  readonly alpha: number;
  readonly bias: ArrayLike<number> | undefined;
  /** For a convolution. A matrix product runs along the last axis. */
  readonly window: (Window & { readonly groups: number }) | undefined;
  readonly macs: number;
}

/** What an operator makes of one node. */
export interface Operation {
  /** What `run` reads: not the inputs that only gave a shape or a setting. */
  readonly inputs: readonly Value[];
  readonly type: DataType;
  readonly dims: readonly number[];
  /** The operator's own promise about its result, as in `Value`. */
  readonly levels?: readonly number[] | undefined;
  /** What the compiler may assume. */
  readonly role?: Pointwise | Rearrangement | MaxPool | Product;
  /** Computes it on the CPU, without changing the inputs. It may return one of them. */
  readonly run?: (inputs: readonly NumericArray[]) => NumericArray;
}

export interface Node extends Operation {
  /** Unique in the graph. */
  readonly name: string;
  readonly operator: string;
  readonly output: Value;
}

/** What is left to compute once constants are folded, in an order that works. */
export interface Graph {
  readonly inputs: readonly Value[];
  readonly outputs: ReadonlyMap<string, Value>;
  readonly nodes: readonly Node[];
  readonly metadata: ReadonlyMap<string, string>;
}

export function describeNode({ name, operator }: { name: string; operator: string }): string {
  return `Node "${name}" (${operator})`;
}
