/** Ids, manifests and digests. */
import { type Scope, typeName } from "../call.js";
import { type TercetError, refuse } from "../error.js";
import { NONE, type ValueOf, array, copyBytes, readTexts, struct, text, u8, u32, u64 } from "../layout.js";

export const ID_KINDS = ["u64", "utf8"] as const;
export type IdKind = (typeof ID_KINDS)[number];

/** A u64 id is a bigint. A number is taken too, if it is a safe integer. */
export type Id = bigint | string;

/** Describes a state. A change to `encoder` or `encoder_revision` fails a gate. */
export type Manifest = Readonly<Record<string, string>>;

/** What goes with a state's vectors or rows. */
export interface Contents {
  /** One for each row, all of one kind. */
  ids: BigUint64Array | readonly (Id | number)[];
  manifest?: Manifest | ReadonlyMap<string, string>;
  /** Needed only when `ids` is an empty array. */
  idKind?: IdKind;
}

export const idsLayout = struct({ kind: u32, count: u32, numbers: u32, texts: u32 });
export const pairLayout = struct({ key: text, value: text });
export const digestLayout = array(u8, 32);
const idLayout = struct({ kind: u32, number: u64, text });

export function toU64(value: unknown, name: string, place?: Partial<TercetError>): bigint {
  const number = Number.isSafeInteger(value) ? BigInt(value as number) : value;
  if (typeof number === "bigint" && number >= 0n && number <= NONE) return number;
  return refuse(`${name} is the ${typeof value} ${String(value)}, not a bigint from 0 to 2^64 - 1`, place);
}

export function kindNumber(kind: IdKind): number {
  return ID_KINDS.includes(kind) ? ID_KINDS.indexOf(kind) : refuse(`idKind is ${kind}, not "u64" or "utf8"`);
}

export function putId(scope: Scope, id: Id | number): number {
  if (typeof id === "string") return scope.put(idLayout, { kind: 1, text: scope.text(id, "the id") });
  return scope.put(idLayout, { number: toU64(id, "the id") });
}

function putIds(scope: Scope, { ids, idKind }: Contents): number {
  const packed = typeName(ids) === "BigUint64Array";
  if (!packed && !Array.isArray(ids)) refuse(`ids is ${typeName(ids)}, not an array or a BigUint64Array`);
  if (!packed && !idKind && !ids.length) refuse("with no ids, idKind must be given");
  const [kind, count] = [kindNumber(idKind ?? (typeof ids[0] === "string" ? "utf8" : "u64")), ids.length];
  if (ID_KINDS[kind] === "utf8") {
    const [texts] = scope.list(text, scope.texts(ids as string[], "an id", (row) => ({ row })));
    return scope.put(idsLayout, { kind, count, texts });
  }
  const numbers = packed ? (ids as BigUint64Array) : BigUint64Array.from(ids as unknown[], (id, row) => toU64(id, "an id", { row }));
  return scope.put(idsLayout, { kind, count, numbers: scope.copy(numbers) });
}

/** The arguments `ids`, `manifest` and `pairs`. */
export function putContents(scope: Scope, contents: Contents): number[] {
  const ids = putIds(scope, contents ?? refuse("ids must be given, as { ids }"));
  const { manifest = {} } = contents;
  const type = typeName(manifest);
  if (type !== "Map" && type !== "Object") refuse(`the manifest is ${type}, not an object or a Map`);
  const entries = type === "Map" ? [...(manifest as Map<string, string>)] : Object.entries(manifest);
  const texts = scope.texts(entries.flat(), "a manifest key or value", (index) => ({ field: index >> 1 }));
  return [ids, scope.list(text, texts)[0], entries.length];
}

export function readIds({ kind, count, numbers, texts }: ValueOf<typeof idsLayout>): BigUint64Array | string[] {
  return ID_KINDS[kind] === "u64" ? new BigUint64Array(copyBytes(numbers, 8 * count).buffer) : readTexts(texts, count);
}

export function readDigest(bytes: number[]): string {
  return bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function putDigest(scope: Scope, hex: string, name: string): number {
  if (!/^[0-9a-f]{64}$/i.test(hex)) refuse(`${name} is not 64 hex digits`);
  return scope.put(digestLayout, hex.match(/../g)!.map((pair) => parseInt(pair, 16)));
}
