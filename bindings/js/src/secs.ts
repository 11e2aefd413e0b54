/** SECS-II items and HSMS frames, to and from SML and JSON. */
import { type Bytes, type Scope, call, callForBytes, callForText, consume, inspect, scoped, toBytes, typeName } from "./call.js";
import { refuse } from "./error.js";
import { type ValueOf, array, bool, copyBytes, readText, struct, text, u8, u16, u32, unsigned } from "./layout.js";

type Numbers = ArrayLike<number | bigint | string>;
type NumberFormat = "U1" | "U2" | "U4" | "U8" | "I1" | "I2" | "I4" | "I8" | "F4" | "F8";

/**
 * An item in Tercet's lossless JSON form, such as `{ U2: [7, 8] }`. A number that JSON cannot hold
 * exactly is a string, B is hex, and text that is not valid in its encoding is an array of bytes.
 */
export type Item =
  | { L: readonly Item[] }
  | { B: string }
  | { BOOLEAN: readonly (boolean | number)[] }
  | { [F in "A" | "J" | "C" | "W"]: Record<F, string | readonly number[]> }["A" | "J" | "C" | "W"]
  | { [F in NumberFormat]: Record<F, Numbers> }[NumberFormat]
  | { [unknownFormat: `X${string}`]: string };

/** A message's header. What is left out is false or 0. */
export interface Header {
  stream: number;
  function: number;
  /** The W bit. */
  wait?: boolean;
  deviceId?: number;
  systemBytes?: number;
  /** HSMS's presentation and session types. Both are 0 in a data message. */
  ptype?: number;
  stype?: number;
}

/** A message or, without a header, an item alone. */
export interface Message {
  header?: Header;
  /** The bytes of one item; empty for a message that has only a header. */
  body: Uint8Array;
}

export interface ParseOptions {
  /** The declared counts that must match their values: by default, those of lists. */
  counts?: "lists" | "all" | "none";
  /** Told of the wrong counts that were let through. */
  onWarning?: (warning: string) => void;
  /** The encoding of A items, such as "gbk"; by default UTF-8. */
  encoding?: string;
}

export interface PrintOptions {
  oneLine?: boolean;
  /** Adds the names of standard messages and their items as comments. */
  names?: boolean;
  /** The encoding in which 8-bit A items are shown as text. */
  encoding?: string;
}

const [SML, JSON_FORM, EXPLAINED] = [0, 1, 2];
const COUNTS = ["lists", "all", "none"];
const HEADER = { stream: u8, function: u8, wait: bool, deviceId: u16, ptype: u8, stype: u8, systemBytes: u32 };

const messageLayout = struct({ body: u32, bodyLength: u32, hasHeader: bool, ...HEADER });
const optionsLayout = struct({ form: u32, counts: u32, encoding: text, many: bool, oneLine: bool, names: bool });
const parsedLayout = struct({ messages: u32, count: u32, warnings: text });

function putOptions(scope: Scope, form: number, options: ParseOptions & PrintOptions, many = false): number {
  const { counts = "lists", encoding, oneLine, names } = options;
  if (!COUNTS.includes(counts)) refuse(`counts is ${counts}, not one of ${COUNTS.join(", ")}`);
  const label = scope.optionalText(encoding, "encoding");
  return scope.put(optionsLayout, { form, counts: COUNTS.indexOf(counts), encoding: label, many, oneLine, names });
}

function putMessage(scope: Scope, input: Bytes | Message): number {
  const { header, body: bytes } = typeName(input) === "Object" ? (input as Message) : { body: input as Bytes };
  for (const [name, layout] of Object.entries(HEADER)) {
    if (name !== "wait") unsigned((header?.[name as keyof Header] as number) ?? 0, 8 * layout.size, name);
  }
  const [body, bodyLength] = scope.bytes(bytes);
  return scope.put(messageLayout, { ...header, body, bodyLength, hasHeader: header !== undefined });
}

function readMessage({ body, bodyLength, hasHeader, ...header }: ValueOf<typeof messageLayout>): Message {
  return { ...(hasHeader && { header }), body: copyBytes(body, bodyLength) };
}

function putSource(scope: Scope, source: string | Bytes): number {
  if (typeof source === "string") return scope.put(text, scope.text(source, "the text"));
  const [data, len] = scope.bytes(source);
  return scope.put(text, { data, len });
}

function parse(source: string | Bytes, form: number, options: ParseOptions, many: boolean): Message[] {
  const parsed = call("tercet_secs_parse", u32, (scope) => [putSource(scope, source), putOptions(scope, form, options, many)]);
  return consume(parsed, "tercet_secs_parsed_free", () => {
    const { messages, count, warnings } = inspect("tercet_secs_parsed_info", parsedLayout, parsed);
    if (warnings.len) options.onWarning?.(readText(warnings));
    return array(messageLayout, count).read(messages).map(readMessage);
  });
}

function print(input: Bytes | Message, form: number, options: PrintOptions): string {
  return callForText("tercet_secs_print", (scope) => [putMessage(scope, input), putOptions(scope, form, options)]);
}

/** Encodes the one message or item of an SML text, in any common dialect. */
export function parseSml(sml: string | Bytes, options: ParseOptions = {}): Message {
  return parse(sml, SML, options, false)[0];
}

/** Encodes every message and item of an SML text. */
export function parseAllSml(sml: string | Bytes, options: ParseOptions = {}): Message[] {
  return parse(sml, SML, options, true);
}

/** Encodes the one message or item of a JSON text. */
export function parseJson(json: string | Bytes): Message {
  return parse(json, JSON_FORM, {}, false)[0];
}

/** The bytes of hex as people paste it: plain, with commas or 0x, or an xxd or Wireshark dump. */
export function parseHex(hex: string | Bytes): Uint8Array<ArrayBuffer> {
  return callForBytes("tercet_secs_parse_hex", (scope) => [putSource(scope, hex)]);
}

/** Checks a message or an item's bytes, and prints classic SML. */
export function toSml(input: Bytes | Message, options: PrintOptions = {}): string {
  return print(input, SML, options);
}

/** Checks a message or an item's bytes, and prints JSON. */
export function toJson(input: Bytes | Message): string {
  return print(input, JSON_FORM, {});
}

/** Each byte beside its meaning. For faulty bytes, the last row names the fault. */
export function explain(input: Bytes | Message, options: PrintOptions = {}): string {
  return print(input, EXPLAINED, options);
}

/** The item that fills `bytes`. */
export function decode(bytes: Bytes): Item {
  return JSON.parse(toJson(toBytes(bytes)));
}

/** `JSON.stringify` would lose or refuse these numbers. */
function spelt(key: string, value: unknown): unknown {
  if (ArrayBuffer.isView(value)) return spelt(key, Array.from(value as Uint8Array));
  if (/^F[48]$/.test(key) && Array.isArray(value)) return value.map((n) => (Object.is(n, -0) ? "-0.0" : n));
  if (typeof value === "bigint" || Number.isNaN(value)) return String(value);
  if (value === Infinity || value === -Infinity) return value > 0 ? "+Inf" : "-Inf";
  return value;
}

/** The bytes of an item. */
export function encode(item: Item): Uint8Array {
  return parseJson(JSON.stringify(item, spelt)).body;
}

/** Splits whole HSMS frames into messages, without checking their bodies. */
export function decodeFrames(bytes: Bytes): Message[] {
  return scoped((scope) => {
    const [address, length] = scope.bytes(bytes);
    const messages: Message[] = [];
    const offset = scope.put(u32, 0);
    while (u32.read(offset) < length) {
      messages.push(readMessage(call("tercet_secs_frame_decode", messageLayout, () => [address, length, offset])));
    }
    return messages;
  });
}

/** Checks a message's body, and gives its HSMS frame. */
export function encodeFrame(message: Message): Uint8Array<ArrayBuffer> {
  return callForBytes("tercet_secs_frame_encode", (scope) => [putMessage(scope, message)]);
}
