import { Handle, call, callForText, check, consume, inspect, scoped } from "../call.js";
import { array, bool, readOptionalText, readText, readTexts, struct, text, u8, u32, u64 } from "../layout.js";
import { type Config, configLayout, readConfig } from "./config.js";
import { Floor, type GateOptions, checkFlags } from "./floor.js";
import { ID_KINDS, type Id, type IdKind, digestLayout, idsLayout, putId, readDigest, readIds } from "./ids.js";

export type Reason = "no_common_rows" | "removed_rows" | "changed_ratio" | "hamming" | "encoder" | "row_above_max";

/** The outcome of judging a diff against a floor. */
export interface Verdict {
  passed: boolean;
  /** Every check that failed. */
  reasons: Reason[];
  /** The rows that failed the per-row check, in id order. */
  rows: Id[];
}

/** A unit of a row whose symbol differs. */
export interface UnitChange {
  unit: number;
  reference: number;
  candidate: number;
}

/** One kind of change that the evidence shows. */
export interface Finding {
  /** Such as "rows_swapped" or "precision". */
  kind: string;
  title: string;
  evidence: string[];
  /** How many rows it was seen in. */
  rows: number;
  /** The first or the worst of those, as text. */
  ids: string[];
  /** The coordinates concerned. */
  columns: number[];
}

const infoLayout = struct({
  config: configLayout,
  referenceId: digestLayout,
  candidateId: digestLayout,
  added: idsLayout,
  removed: idsLayout,
  changed: idsLayout,
  hamming: u32,
  unchanged: u64,
  manifestChanges: u32,
  manifestChangeCount: u32,
});
const changeLayout = struct({ key: text, before: text, after: text });
const unitLayout = struct({ unit: u32, reference: u8, candidate: u8 });
const verdictLayout = struct({ passed: bool, reasons: u32, reasonCount: u32, rows: idsLayout });

/** What differs between two states, in id order. It keeps the rows that it needs. */
export class Diff extends Handle {
  readonly config: Config;
  readonly idKind: IdKind;
  readonly referenceId: string;
  readonly candidateId: string;
  /** Ids only in the candidate. */
  readonly added: readonly Id[];
  /** Ids only in the reference. */
  readonly removed: readonly Id[];
  /** Ids whose rows differ, each with the number of units that do. */
  readonly changed: readonly [id: Id, hamming: number][];
  readonly nUnchanged: number;
  /** A value is undefined where its key is absent. */
  readonly manifestChanges: Readonly<Record<string, [before: string | undefined, after: string | undefined]>>;

  /** @internal */
  constructor(address: number) {
    super({ address, free: "semq_diff_free" });
    const info = inspect("semq_diff_info", infoLayout, address);
    const changes = array(changeLayout, info.manifestChangeCount).read(info.manifestChanges);
    this.config = readConfig(info.config);
    this.idKind = ID_KINDS[info.changed.kind];
    this.referenceId = readDigest(info.referenceId);
    this.candidateId = readDigest(info.candidateId);
    this.added = [...readIds(info.added)];
    this.removed = [...readIds(info.removed)];
    this.changed = [...readIds(info.changed)].map((id, row) => [id, u32.read(info.hamming + row * u32.size)]);
    this.nUnchanged = Number(info.unchanged);
    this.manifestChanges = Object.fromEntries(
      changes.map(({ key, before, after }) => [readText(key), [readOptionalText(before), readOptionalText(after)]]),
    );
  }

  /** The units that moved in the row of `id`, which both states must have. */
  units(id: Id | number): UnitChange[] {
    return scoped((scope) => {
      const room = this.config.unitsPerRow;
      const [units, count] = [scope.allocate(room * unitLayout.size), scope.allocate(u32.size)];
      check(scope, "semq_diff_units", Diff.address(this), putId(scope, id), units, room, count);
      return array(unitLayout, u32.read(count)).read(units);
    });
  }

  /** Whether the diff passes the five standard checks. */
  within(floor: Floor): boolean {
    return call("semq_diff_within", bool, () => [Diff.address(this), Floor.address(floor)]);
  }

  /** Names every check that fails. */
  evaluate(floor: Floor, options: GateOptions = {}): Verdict {
    const verdict = call("semq_diff_evaluate", u32, () => [Diff.address(this), Floor.address(floor), checkFlags(options)]);
    return consume(verdict, "semq_verdict_free", () => {
      const { passed, reasons, reasonCount, rows } = inspect("semq_verdict_info", verdictLayout, verdict);
      return { passed, reasons: readTexts(reasons, reasonCount) as Reason[], rows: [...readIds(rows)] };
    });
  }

  /** The kinds of change, the most telling first. What is within `floor` counts as noise. */
  explain(floor?: Floor): Finding[] {
    return JSON.parse(callForText("semq_diff_explain", () => [Diff.address(this), floor ? Floor.address(floor) : 0])).findings;
  }

  /** The diff in SEMQ's report schema, where ids are strings. */
  toJSON(): Record<string, unknown> {
    return JSON.parse(callForText("semq_diff_json", () => [Diff.address(this)]));
  }

  /** The diff in one line. */
  override toString(): string {
    return callForText("semq_diff_summary", () => [Diff.address(this)]);
  }
}
