/** The C interface's statuses, from 1. */
export const CODES = [
  "InvalidInput",
  "Incompatible",
  "FormatError",
  "IntegrityError",
  "Unsupported",
  "Truncated",
  "Limit",
  "Internal",
] as const;

export type ErrorCode = (typeof CODES)[number];

/** Why and where a call failed. A position that does not apply is undefined. */
export class TercetError extends Error {
  override readonly name = "TercetError";
  readonly code: ErrorCode;
  /** A stable name that may be finer than `code`, such as "overrun" or "Checksum". */
  readonly kind: string;
  /** SEMQ: the row, in input order. */
  declare readonly row?: number;
  /** SEMQ: the coordinate, unit, manifest pair, config field, part or null. */
  declare readonly field?: number;
  /** SEMQ: a file's malformed section. */
  declare readonly section?: number;
  /** SEMQ: the digest that does not match. */
  declare readonly which?: "content" | "state";
  /** .sec: the chunk. */
  declare readonly chunk?: number;
  /** .sec and SECS-II: the byte, from 0. */
  declare readonly offset?: number;
  /** SML, JSON and hex: the line, from 1. */
  declare readonly line?: number;
  /** SML, JSON and hex: the character in the line, from 1. */
  declare readonly column?: number;
  /** SECS-II bytes: the child to take at each level to reach an item within a list. */
  declare readonly path?: number[];

  constructor(code: ErrorCode, message: string, details: Partial<TercetError> = {}) {
    super(message);
    this.code = code;
    this.kind = code;
    Object.assign(this, details);
  }
}

export function refuse(message: string, place?: Partial<TercetError>): never {
  throw new TercetError("InvalidInput", message, place);
}
