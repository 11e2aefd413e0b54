import { type Bytes, Handle, call, callForText, inspect } from "../call.js";
import { NONE, struct, u32, u64 } from "../layout.js";
import { type Config, configLayout, putConfig, readConfig } from "./config.js";
import { Diff } from "./diff.js";
import { ID_KINDS, type IdKind, digestLayout, kindNumber, putDigest, readDigest, toU64 } from "./ids.js";

/** Checks beyond the five that always apply. */
export interface GateOptions {
  /** No single row may move further than any row of a null did. */
  perRow?: boolean;
}

export function checkFlags({ perRow }: GateOptions): number {
  return perRow ? 1 : 0;
}

/** What {@link Floor.create} takes. */
export interface FloorFields {
  config: Config;
  idKind: IdKind;
  referenceId: string;
  nulls: bigint | number;
  changedRows: bigint | number;
  totalRows: bigint | number;
  hamming: bigint | number;
}

const infoLayout = struct({
  config: configLayout,
  idKind: u32,
  referenceId: digestLayout,
  nulls: u64,
  changedRows: u64,
  totalRows: u64,
  hamming: u64,
  maxHamming: u64,
  distinctNulls: u64,
});

/** How far rebuilds that changed nothing on purpose ("nulls") strayed from one reference. */
export class Floor extends Handle {
  readonly config: Config;
  readonly idKind: IdKind;
  /** The state id of the reference. */
  readonly referenceId: string;
  readonly nulls: bigint;
  /** Over `totalRows`, the largest share of rows that may change. */
  readonly changedRows: bigint;
  readonly totalRows: bigint;
  /** The limit on the 99th percentile of the changed rows' distances. */
  readonly hamming: number;
  /** The limit on any one row's distance; undefined without per-row data. */
  readonly maxHamming: number | undefined;
  /** How many different contents the nulls had; undefined without per-row data. */
  readonly distinctNulls: bigint | undefined;

  private constructor(address: number) {
    super({ address, free: "semq_floor_free" });
    const info = inspect("semq_floor_info", infoLayout, address);
    this.config = readConfig(info.config);
    this.idKind = ID_KINDS[info.idKind];
    this.referenceId = readDigest(info.referenceId);
    this.nulls = info.nulls;
    this.changedRows = info.changedRows;
    this.totalRows = info.totalRows;
    this.hamming = Number(info.hamming);
    this.maxHamming = info.maxHamming === NONE ? undefined : Number(info.maxHamming);
    this.distinctNulls = info.distinctNulls === NONE ? undefined : info.distinctNulls;
    Object.freeze(this);
  }

  /** Builds a floor without per-row data. */
  static create(fields: FloorFields): Floor {
    const address = call("semq_floor_new", u32, (scope) => [
      putConfig(scope, fields.config),
      kindNumber(fields.idKind),
      putDigest(scope, fields.referenceId, "referenceId"),
      ...(["nulls", "changedRows", "totalRows", "hamming"] as const).map((name) => toU64(fields[name], name)),
    ]);
    return new Floor(address);
  }

  /** Takes the diffs of one reference with its nulls. An error's `field` is the null at fault. */
  static measure(nulls: readonly Diff[], options: GateOptions = {}): Floor {
    const diffs = Array.from(nulls, (diff) => Diff.address(diff));
    return new Floor(call("semq_floor_measure_for", u32, (scope) => [...scope.list(u32, diffs), checkFlags(options)]));
  }

  /** Reads a floor's JSON text. */
  static load(json: string | Bytes): Floor {
    const address = call("semq_floor_load", u32, (scope) => {
      if (typeof json !== "string") return scope.bytes(json);
      const { data, len } = scope.text(json, "the floor");
      return [data, len];
    });
    return new Floor(address);
  }

  /** The JSON text, byte for byte as SEMQ writes it. */
  save(): string {
    return callForText("semq_floor_save", () => [Floor.address(this)]);
  }
}
