/** Reads and writes C values, as wasm32 lays them out. */
import { refuse } from "./error.js";
import { bytesAt, memory } from "./instance.js";

export interface Layout<T> {
  size: number;
  align: number;
  read(address: number): T;
  /** Writes onto zeros, so a struct may leave fields out. */
  write(address: number, value: Partial<T>): void;
}

export type ValueOf<L> = L extends Layout<infer T> ? T : never;

function scalar<T>(size: number, read: (address: number) => T, write: (address: number, value: T) => void): Layout<T> {
  return { size, align: size, read, write: write as Layout<T>["write"] };
}

/** A number that would otherwise wrap round without a word. */
export function unsigned(value: number, bits: number, name: string): number {
  const limit = 2 ** bits - 1;
  if (Number.isInteger(value) && value >= 0 && value <= limit) return value;
  return refuse(`${name} is ${String(value)}, not a whole number from 0 to ${limit}`);
}

export const u8 = scalar(1, (at) => memory().getUint8(at), (at, n) => memory().setUint8(at, n));
export const u16 = scalar(2, (at) => memory().getUint16(at, true), (at, n) => memory().setUint16(at, n, true));
/** Also a pointer and a `size_t`. */
export const u32 = scalar(4, (at) => memory().getUint32(at, true), (at, n) => memory().setUint32(at, n, true));
export const u64 = scalar(8, (at) => memory().getBigUint64(at, true), (at, n) => memory().setBigUint64(at, n, true));
export const f32 = scalar(4, (at) => memory().getFloat32(at, true), (at, n) => memory().setFloat32(at, n, true));
export const f64 = scalar(8, (at) => memory().getFloat64(at, true), (at, n) => memory().setFloat64(at, n, true));
export const bool = scalar(1, (at) => u8.read(at) !== 0, (at, flag) => u8.write(at, flag ? 1 : 0));

export const NONE = 2n ** 64n - 1n;

export function array<T>(item: Layout<T>, length: number): Layout<T[]> {
  return {
    size: item.size * length,
    align: item.align,
    read: (at) => Array.from({ length }, (_, i) => item.read(at + i * item.size)),
    write: (at, values) => values.forEach((value, i) => item.write(at + i * item.size, value!)),
  };
}

export function struct<F extends Record<string, Layout<unknown>>>(fields: F): Layout<{ [K in keyof F]: ValueOf<F[K]> }> {
  const roundUp = (offset: number, align: number) => Math.ceil(offset / align) * align;
  let [size, align] = [0, 1];
  const placed = Object.entries(fields).map(([name, field]) => {
    const offset = roundUp(size, field.align);
    [size, align] = [offset + field.size, Math.max(align, field.align)];
    return { name, field, offset };
  });
  return {
    size: roundUp(size, align),
    align,
    read(at) {
      const value: Record<string, unknown> = {};
      for (const { name, field, offset } of placed) value[name] = field.read(at + offset);
      return value as { [K in keyof F]: ValueOf<F[K]> };
    },
    write(at, value) {
      for (const { name, field, offset } of placed) {
        if (value[name] !== undefined) field.write(at + offset, value[name]!);
      }
    },
  };
}

/** `tercet_text_t` */
export const text = struct({ data: u32, len: u32 });
export type Text = ValueOf<typeof text>;

// An id may start with U+FEFF.
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export function readText({ data, len }: Text): string {
  return decoder.decode(bytesAt(data, len));
}

export function readOptionalText(value: Text): string | undefined {
  return value.data ? readText(value) : undefined;
}

export function readTexts(address: number, count: number): string[] {
  return array(text, count).read(address).map(readText);
}

export function readCString(address: number): string {
  let len = 0;
  while (u8.read(address + len)) len++;
  return readText({ data: address, len });
}

export function copyBytes(address: number, length: number): Uint8Array<ArrayBuffer> {
  return bytesAt(address, length).slice();
}
