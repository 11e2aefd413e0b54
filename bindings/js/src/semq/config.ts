import { type Bytes, type Scope, call, inspect } from "../call.js";
import { refuse } from "../error.js";
import { type ValueOf, array, f32, readText, struct, text, u8, u32, unsigned } from "../layout.js";

const OPERATORS = ["orbit", "phase", "quant"] as const;
const PARAMETERS = { orbit: "scale", phase: "sectors", quant: "bins" } as const;

export type Operator = (typeof OPERATORS)[number];

/** A config in SEMQ's JSON schemas. */
export interface ConfigJson {
  operator: Operator;
  dim: number;
  bins?: number;
  sectors?: number;
  scale?: number;
  rule_revision: number;
}

export const configLayout = struct({ op: u32, dim: u32, parameter: u32 });
const infoLayout = struct({ units: u32, width: u32, maxMagnitude: f32, revision: u32, bytes: array(u8, 13) });

/** How vectors become rows. It is always valid. */
export class Config {
  readonly operator: Operator;
  /** Coordinates in a vector. */
  readonly dim: number;
  /** The bins, sectors or scale. */
  readonly parameter: number;
  readonly unitsPerRow: number;
  readonly bytesPerVector: number;
  /** For quant, where the last bin would end. */
  readonly maxMagnitude: number | undefined;
  readonly ruleRevision: number;
  readonly #bytes: number[];

  constructor(operator: Operator, dim: number, parameter: number) {
    if (!OPERATORS.includes(operator)) refuse(`${operator} is not orbit, phase or quant`, { field: 0 });
    this.operator = operator;
    this.dim = unsigned(dim, 32, "dim");
    this.parameter = unsigned(parameter, 32, PARAMETERS[operator]);
    const info = call("semq_config_info", infoLayout, (scope) => [putConfig(scope, this)]);
    this.unitsPerRow = info.units;
    this.bytesPerVector = info.width;
    this.maxMagnitude = info.maxMagnitude || undefined;
    this.ruleRevision = info.revision;
    this.#bytes = info.bytes;
    Object.freeze(this);
  }

  /** Keeps each coordinate's sign and one of 2 to 64 magnitudes. */
  static quant(dim: number, bins: number): Config {
    return new Config("quant", dim, bins);
  }

  /** Keeps one of 2 to 256 angles for each pair of coordinates. */
  static phase(dim: number, sectors: number): Config {
    return new Config("phase", dim, sectors);
  }

  /** Keeps the signed digital root of each coordinate times `scale`, which is 1 to 2^30. */
  static orbit(dim: number, scale = 50): Config {
    return new Config("orbit", dim, scale);
  }

  /** Reads the 13 bytes that a .semq file holds. */
  static fromBytes(bytes: Bytes): Config {
    return readConfig(call("semq_config_load", configLayout, (scope) => scope.bytes(bytes)));
  }

  toBytes(): Uint8Array {
    return Uint8Array.from(this.#bytes);
  }

  toJSON(): ConfigJson {
    const { operator, dim, parameter, ruleRevision } = this;
    return { operator, dim, [PARAMETERS[operator]]: parameter, rule_revision: ruleRevision };
  }
}

export function putConfig(scope: Scope, config: Config): number {
  if (!(config instanceof Config)) refuse("expected a Config, such as Config.quant(768, 4)");
  return scope.put(configLayout, { op: OPERATORS.indexOf(config.operator), dim: config.dim, parameter: config.parameter });
}

export function readConfig({ op, dim, parameter }: ValueOf<typeof configLayout>): Config {
  return new Config(OPERATORS[op], dim, parameter);
}

/** The vector instructions in use: "simd128". */
export function backend(): string {
  return readText(inspect("semq_backend", text));
}
