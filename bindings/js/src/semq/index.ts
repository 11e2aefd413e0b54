/** Exact fingerprints of embeddings, byte-compatible with SEMQ 1.1. */
export { Codec } from "./codec.js";
export { Config, type ConfigJson, type Operator, backend } from "./config.js";
export { Diff, type Finding, type Reason, type UnitChange, type Verdict } from "./diff.js";
export { Encoding } from "./encoding.js";
export { Floor, type FloorFields, type GateOptions } from "./floor.js";
export type { Contents, Id, IdKind, Manifest } from "./ids.js";
