import { invalid, readConstant, unsupported } from './constants.ts';
import { type Constant, isConstant, type Operation, type Value } from './graph.ts';
import { type AttributeProto, type NodeProto, toNumber } from './schema.ts';

export type Operator = (node: NodeReader) => Operation;

/** A node as its operator sees it. It notes which attributes were read, so that none is dropped. */
export class NodeReader {
  readonly opset: number;
  readonly inputs: readonly (Value | undefined)[];
  readonly #unread: Map<string, AttributeProto>;

  constructor(node: NodeProto, inputs: readonly (Value | undefined)[], opset: number) {
    this.opset = opset;
    this.inputs = inputs;
    this.#unread = new Map(node.attributes.map((attribute) => [attribute.name, attribute]));
  }

  input(index: number): Value {
    const value = this.inputs[index];
    if (!value) throw invalid(`Its input ${index} is missing.`);
    return value;
  }

  constant(index: number, what: string): Constant {
    const value = this.input(index);
    if (isConstant(value)) return value;
    throw unsupported(`Its ${what} must be constant, and "${value.name}" depends on the input.`);
  }

  optionalConstant(index: number, what: string): Constant | undefined {
    return this.inputs[index] && this.constant(index, what);
  }

  int(name: string, fallback?: number): number {
    return toNumber(this.#take(name)?.int ?? this.#required(name, fallback));
  }

  float(name: string, fallback: number): number {
    return this.#take(name)?.float ?? Math.fround(fallback);
  }

  text(name: string, fallback: string): string {
    return this.#take(name)?.text ?? fallback;
  }

  ints(name: string): number[] | undefined {
    return this.#take(name)?.ints.map(toNumber);
  }

  floats(name: string): number[] | undefined {
    return this.#take(name)?.floats;
  }

  tensor(name: string): Constant | undefined {
    const tensor = this.#take(name)?.tensor;
    return tensor ? readConstant(tensor) : undefined;
  }

  has(name: string): boolean {
    return this.#unread.has(name);
  }

  /** A list that early opsets give as an attribute, and later ones as an input. */
  list(name: string, index: number): number[] | undefined {
    const constant = this.optionalConstant(index, name);
    return constant ? Array.from(constant.data) : this.ints(name);
  }

  /** An axis, which may count from the end, as an index below `rank`. */
  axis(axis: number, rank: number): number {
    if (axis < -rank || axis >= rank) throw invalid(`It has no axis ${axis} among ${rank}.`);
    return axis < 0 ? axis + rank : axis;
  }

  /** For attributes that cannot change the result of inference. */
  ignore(...names: string[]): void {
    for (const name of names) this.#take(name);
  }

  /** For attributes of which only one value is supported. */
  expect(name: string, supported: number): void {
    const value = this.int(name, supported);
    if (value !== supported) throw unsupported(`${name} = ${value} is not supported.`);
  }

  assertAllRead(): void {
    const [name] = this.#unread.keys();
    if (name === undefined) return;
    throw unsupported(`Its attribute "${name}" is not supported (opset ${this.opset}).`);
  }

  #take(name: string): AttributeProto | undefined {
    const attribute = this.#unread.get(name);
    this.#unread.delete(name);
    return attribute;
  }

  #required(name: string, fallback: number | undefined): number {
    if (fallback === undefined) throw invalid(`Its attribute "${name}" is missing.`);
    return fallback;
  }
}
