/** A field's width in bytes, and its meaning. Fields are unsigned and little-endian. */
export type FieldSpec = readonly [bytes: 1 | 2 | 4 | 6, meaning: string];

export interface Field<Name extends string = string> {
  readonly name: Name;
  readonly offset: number;
  readonly bytes: number;
  readonly meaning: string;
}

export type Values<R> = R extends RecordLayout<infer Name> ? Record<Name, number> : never;

/** A fixed binary layout. The codecs, the C header and the reference page all come from it. */
export class RecordLayout<Name extends string = string> {
  readonly name: string;
  readonly fields: readonly Field<Name>[];
  /** Bytes in all. Those after the last field are reserved, and written as zero. */
  readonly size: number;
  readonly #used: number;

  constructor(name: string, specs: Record<Name, FieldSpec>, size?: number) {
    let end = 0;
    this.name = name;
    this.fields = Object.entries<FieldSpec>(specs).map(([key, [bytes, meaning]]) => {
      end += bytes;
      return { name: key as Name, offset: end - bytes, bytes, meaning };
    });
    this.#used = end;
    this.size = size ?? end;
  }

  read(source: Uint8Array, at = 0): Record<Name, number> {
    const values = {} as Record<Name, number>;
    for (const { name, offset, bytes } of this.fields) {
      values[name] = readUnsigned(source, at + offset, bytes);
    }
    return values;
  }

  write(values: Record<Name, number>, target: Uint8Array, at = 0): void {
    for (const { name, offset, bytes } of this.fields) {
      writeUnsigned(target, at + offset, bytes, values[name]);
    }
    for (let i = this.#used; i < this.size; i++) target[at + i] = 0;
  }

  encode(values: Record<Name, number>): Uint8Array {
    const bytes = new Uint8Array(this.size);
    this.write(values, bytes);
    return bytes;
  }

  /** The first field that is too narrow for its value. */
  overflow(values: Record<Name, number>): Field<Name> | undefined {
    return this.fields.find(({ name, bytes }) => values[name] >= 256 ** bytes);
  }
}

export function readUnsigned(source: Uint8Array, at: number, bytes: number): number {
  let value = 0;
  for (let i = bytes - 1; i >= 0; i--) value = value * 256 + source[at + i];
  return value;
}

export function writeUnsigned(target: Uint8Array, at: number, bytes: number, value: number): void {
  for (let i = 0; i < bytes; i++) target[at + i] = (i < 4 ? value : value / 2 ** 32) >>> (8 * i);
}

/** Named numbers, each with its meaning. */
export class Enumeration<Name extends string = string> {
  readonly name: string;
  readonly codes: Readonly<Record<Name, number>>;
  readonly members: readonly { name: Name; code: number; meaning: string }[];

  constructor(name: string, specs: Record<Name, readonly [code: number, meaning: string]>) {
    this.name = name;
    this.members = Object.entries<readonly [number, string]>(specs).map(
      ([key, [code, meaning]]) => ({ name: key as Name, code, meaning }),
    );
    this.codes = Object.fromEntries(
      this.members.map((member) => [member.name, member.code]),
    ) as Record<Name, number>;
  }

  find(code: number): { name: Name; meaning: string } | undefined {
    return this.members.find((member) => member.code === code);
  }
}
