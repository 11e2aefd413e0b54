import { type Bytes, Handle, call, callForBytes, inspect } from "../call.js";
import { array, copyBytes, readText, struct, u32 } from "../layout.js";
import { type Config, configLayout, putConfig, readConfig } from "./config.js";
import { Diff } from "./diff.js";
import { type Contents, ID_KINDS, type Id, type IdKind, type Manifest } from "./ids.js";
import { digestLayout, idsLayout, pairLayout, putContents, putId, readDigest, readIds } from "./ids.js";

const infoLayout = struct({
  config: configLayout,
  idKind: u32,
  count: u32,
  rows: u32,
  width: u32,
  manifest: u32,
  pairs: u32,
  contentDigest: digestLayout,
  stateId: digestLayout,
});

/** A state: sorted ids, one packed row for each, a manifest and two digests. It never changes. */
export class Encoding extends Handle {
  readonly config: Config;
  readonly idKind: IdKind;
  /** The number of rows. */
  readonly length: number;
  readonly manifest: Manifest;
  /** Identifies the config, ids and rows, in hex. */
  readonly contentDigest: string;
  /** Identifies the content and the manifest, in hex. States with the same one are equal. */
  readonly stateId: string;

  /** @internal */
  constructor(address: number) {
    super({ address, free: "semq_encoding_free" });
    const info = inspect("semq_encoding_info", infoLayout, address);
    const pairs = array(pairLayout, info.pairs).read(info.manifest);
    this.config = readConfig(info.config);
    this.idKind = ID_KINDS[info.idKind];
    this.length = info.count;
    this.manifest = Object.freeze(Object.fromEntries(pairs.map(({ key, value }) => [readText(key), readText(value)])));
    this.contentDigest = readDigest(info.contentDigest);
    this.stateId = readDigest(info.stateId);
    Object.freeze(this);
  }

  /** Builds a state from packed rows, one for each id, in any order. */
  static fromRows(config: Config, rows: Bytes, contents: Contents): Encoding {
    return new Encoding(
      call("semq_encoding_new", u32, (scope) => [putConfig(scope, config), ...scope.bytes(rows), ...putContents(scope, contents)]),
    );
  }

  /** Copies and verifies the bytes of a .semq file. */
  static load(file: Bytes): Encoding {
    return new Encoding(call("semq_encoding_load", u32, (scope) => scope.bytes(file)));
  }

  /** The bytes of the .semq file. */
  save(): Uint8Array<ArrayBuffer> {
    return callForBytes("semq_encoding_save", () => [Encoding.address(this)]);
  }

  /** A copy of the ids, in ascending order. */
  ids(): BigUint64Array | string[] {
    return readIds(inspect("semq_encoding_ids", idsLayout, Encoding.address(this)));
  }

  /** A copy of the packed rows, one after another in id order. */
  rows(): Uint8Array {
    const { rows, count, width } = inspect("semq_encoding_info", infoLayout, Encoding.address(this));
    return copyBytes(rows, count * width);
  }

  /** The packed row of `id`, if the state has it. */
  get(id: Id | number): Uint8Array | undefined {
    const row = call("semq_encoding_get", u32, (scope) => [Encoding.address(this), putId(scope, id)]);
    return row ? copyBytes(row, this.config.bytesPerVector) : undefined;
  }

  /** Joins states with the same config, id kind and manifest, and no id in common. */
  concat(...others: Encoding[]): Encoding {
    const parts = [this, ...others].map((part) => Encoding.address(part));
    return new Encoding(call("semq_encoding_concat", u32, (scope) => scope.list(u32, parts)));
  }

  /** What differs in `candidate`, which needs the same config and id kind. */
  diff(candidate: Encoding): Diff {
    return new Diff(call("semq_encoding_diff", u32, () => [Encoding.address(this), Encoding.address(candidate)]));
  }
}
