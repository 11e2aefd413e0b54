/// <reference lib="esnext.disposable" preserve="true" />
/** The C interface's conventions: arguments, results, errors and handles. */
import { CODES, TercetError, refuse } from "./error.js";
import { type Argument, bytesAt, invoke } from "./instance.js";
import { type Layout, NONE, type Text, array, copyBytes, readCString, readText, struct, u32, u64 } from "./layout.js";

/** Bytes, as Node's `Buffer` and `Blob.arrayBuffer()` give them. */
export type Bytes = Uint8Array | ArrayBuffer;

/** Unlike `instanceof`, this recognises a value from another frame or VM context. */
export function typeName(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

export function toBytes(bytes: Bytes): Uint8Array {
  const type = typeName(bytes);
  if (type === "ArrayBuffer") return new Uint8Array(bytes);
  return type === "Uint8Array" ? (bytes as Uint8Array) : refuse(`expected a Uint8Array or an ArrayBuffer, not ${type}`);
}

const encoder = new TextEncoder();

/** Memory for a call's arguments. */
export class Scope {
  readonly #blocks: [address: number, size: number][] = [];

  allocate(size: number): number {
    const address = size < 2 ** 31 ? invoke("tercet_allocate", size) : 0;
    if (!address) throw new TercetError("Limit", `${size} bytes do not fit in WebAssembly's memory: work in parts`);
    this.#blocks.push([address, size]);
    return address;
  }

  copy(values: ArrayBufferView): number {
    const address = this.allocate(values.byteLength);
    bytesAt(address, values.byteLength).set(new Uint8Array(values.buffer, values.byteOffset, values.byteLength));
    return address;
  }

  bytes(bytes: Bytes): [address: number, length: number] {
    const view = toBytes(bytes);
    return [this.copy(view), view.length];
  }

  /** A struct that C takes by value is passed by address too. */
  put<T>(layout: Layout<T>, value: Partial<T>): number {
    const address = this.allocate(layout.size);
    bytesAt(address, layout.size).fill(0);
    layout.write(address, value);
    return address;
  }

  list<T>(layout: Layout<T>, values: readonly Partial<T>[]): [address: number, length: number] {
    return [this.put(array(layout, values.length), values as T[]), values.length];
  }

  /** `place` gives the position of a faulty string from its index. */
  texts(strings: readonly string[], name: string, place?: (index: number) => Partial<TercetError>): Text[] {
    let room = 0;
    for (const [index, string] of strings.entries()) {
      if (typeof string !== "string") refuse(`${name} is ${typeName(string)}, not a string`, place?.(index));
      // The encoder would put U+FFFD in its place, and two ids could become one.
      if (!string.isWellFormed()) refuse(`${name} has a lone surrogate: ${JSON.stringify(string.slice(0, 80))}`, place?.(index));
      room += 3 * string.length;
    }
    let next = this.allocate(room);
    return strings.map((string) => {
      const len = encoder.encodeInto(string, bytesAt(next, 3 * string.length)).written;
      next += len;
      return { data: next - len, len };
    });
  }

  text(string: string, name: string): Text {
    return this.texts([string], name)[0];
  }

  optionalText(string: string | undefined, name: string): Text | undefined {
    return string === undefined ? undefined : this.text(string, name);
  }

  free(): void {
    for (const [address, size] of this.#blocks.splice(0)) invoke("tercet_deallocate", address, size);
  }
}

export function scoped<T>(work: (scope: Scope) => T): T {
  const scope = new Scope();
  try {
    return work(scope);
  } finally {
    scope.free();
  }
}

const POSITIONS = { row: u64, field: u64, section: u64, chunk: u64, offset: u64, line: u64, column: u64 };
const failure = struct({ status: u32, kind: u32, message: u32, ...POSITIONS, path: u32, pathLength: u32 });

function takeError(address: number): TercetError {
  const found = failure.read(address);
  const details: Record<string, unknown> = { kind: readCString(found.kind) };
  for (const name of Object.keys(POSITIONS) as (keyof typeof POSITIONS)[]) {
    if (found[name] === NONE) continue;
    if (name === "section" && details.kind === "IntegrityError") details.which = found.section ? "state" : "content";
    else details[name] = Number(found[name]);
  }
  if (found.pathLength) details.path = array(u32, found.pathLength).read(found.path);
  const error = new TercetError(CODES[found.status - 1], readCString(found.message), details);
  invoke("tercet_error_free", address);
  return error;
}

/** Calls a function whose last argument is `error`. */
export function check(scope: Scope, name: string, ...values: Argument[]): void {
  const error = scope.allocate(u32.size);
  if (invoke(name, ...values, error)) throw takeError(u32.read(error));
}

type Arguments = (scope: Scope) => Argument[];

/** Calls a function whose last arguments are `out` and `error`. */
export function call<T>(name: string, result: Layout<T>, values: Arguments): T {
  return scoped((scope) => {
    const out = scope.allocate(result.size);
    check(scope, name, ...values(scope), out);
    return result.read(out);
  });
}

/** Calls a function that returns a struct. */
export function inspect<T>(name: string, result: Layout<T>, ...values: Argument[]): T {
  return scoped((scope) => {
    const out = scope.allocate(result.size);
    invoke(name, out, ...values);
    return result.read(out);
  });
}

const buffer = struct({ data: u32, len: u32, capacity: u32 });

function callForBuffer<T>(name: string, values: Arguments, take: (contents: Text) => T): T {
  const contents = call(name, buffer, values);
  try {
    return take(contents);
  } finally {
    scoped((scope) => invoke("tercet_buffer_free", scope.put(buffer, contents)));
  }
}

export function callForBytes(name: string, values: Arguments): Uint8Array<ArrayBuffer> {
  return callForBuffer(name, values, ({ data, len }) => copyBytes(data, len));
}

export function callForText(name: string, values: Arguments): string {
  return callForBuffer(name, values, readText);
}

/** Reads what a handle holds, then frees it. */
export function consume<T>(address: number, free: string, read: (address: number) => T): T {
  try {
    return read(address);
  } finally {
    invoke(free, address);
  }
}

interface Owned {
  address: number;
  free: string;
  /** Memory that the handle borrows. */
  borrowed?: Scope;
}

function release({ address, free, borrowed }: Owned): void {
  invoke(free, address);
  borrowed?.free();
}

const unreachable = new FinalizationRegistry(release);

/** An object in the module's memory. The garbage collector frees it late, so free large ones. */
export class Handle {
  #owned: Owned | undefined;

  /** @internal */
  constructor(owned: Owned) {
    this.#owned = owned;
    unreachable.register(this, owned, this);
  }

  /** @internal */
  static address(value: unknown): number {
    if (!(value instanceof this)) refuse(`expected ${this.name}, not ${value?.constructor?.name ?? value}`);
    return (value.#owned ?? refuse(`the ${this.name} was freed`)).address;
  }

  /** Frees the object now. Later calls do nothing. */
  free(): void {
    if (this.#owned) release(this.#owned);
    this.#owned = undefined;
    unreachable.unregister(this);
  }

  [Symbol.dispose](): void {
    this.free();
  }
}
