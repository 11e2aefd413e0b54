/** The WebAssembly module, which is the C interface of `tercet.h` compiled for wasm32. */
import { TercetError, refuse } from "./error.js";

export type Argument = number | bigint;

let exports: WebAssembly.Exports | undefined;
let loading: Promise<void> | undefined;
let memoryView: DataView<ArrayBuffer> | undefined;

type Source = BufferSource | WebAssembly.Module | URL;

interface NodeProcess {
  getBuiltinModule(name: "node:fs/promises"): { readFile(path: URL): Promise<BufferSource> };
}

async function read(url: URL): Promise<BufferSource> {
  // This way of reaching Node's files leaves a bundler nothing to resolve.
  const { process } = globalThis as { process?: NodeProcess };
  if (url.protocol === "file:" && process) return process.getBuiltinModule("node:fs/promises").readFile(url);
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url}: HTTP status ${response.status}`);
  return response.arrayBuffer();
}

async function load(source: Source): Promise<void> {
  const code = source instanceof URL ? await read(source) : source;
  const module = code instanceof WebAssembly.Module ? code : await WebAssembly.compile(code);
  exports = (await WebAssembly.instantiate(module)).exports;
}

/** Loads the module, by default from `tercet.wasm` beside this file. Later calls do nothing. */
export function init(source?: Source): Promise<void> {
  loading ??= load(source ?? new URL("./tercet.wasm", import.meta.url)).catch((error: unknown) => {
    loading = undefined;
    throw error;
  });
  return loading;
}

function exported(name: string): WebAssembly.ExportValue {
  return (exports ?? refuse("Tercet is not loaded yet: await init() first"))[name];
}

/** Calls a C function. Its result is a status, a pointer or nothing. */
export function invoke(name: string, ...values: Argument[]): number {
  try {
    return (exported(name) as (...values: Argument[]) => number)(...values) >>> 0;
  } catch (cause) {
    if (!(cause instanceof WebAssembly.RuntimeError)) throw cause;
    throw new TercetError("Internal", `${name} stopped, most likely past WebAssembly's 4 GiB of memory`, { cause });
  }
}

/** The module's memory. Any call may replace it, so do not keep it. */
export function memory(): DataView<ArrayBuffer> {
  if (!memoryView?.buffer.byteLength) memoryView = new DataView((exported("memory") as WebAssembly.Memory).buffer);
  return memoryView;
}

export function bytesAt(address: number, length: number): Uint8Array<ArrayBuffer> {
  return new Uint8Array(memory().buffer, address, length);
}
