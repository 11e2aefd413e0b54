import { Handle, call, check, scoped, typeName } from "../call.js";
import { refuse } from "../error.js";
import { copyBytes, u32 } from "../layout.js";
import { Config, putConfig } from "./config.js";
import { Encoding } from "./encoding.js";
import { type Contents, putContents } from "./ids.js";

/** Turns float32 vectors into an {@link Encoding} and back. */
export class Codec extends Handle {
  readonly config: Config;

  constructor(config: Config) {
    super({ address: call("semq_codec_new", u32, (scope) => [putConfig(scope, config)]), free: "semq_codec_free" });
    this.config = config;
  }

  static quant(dim: number, bins: number): Codec {
    return new Codec(Config.quant(dim, bins));
  }

  static phase(dim: number, sectors: number): Codec {
    return new Codec(Config.phase(dim, sectors));
  }

  static orbit(dim: number, scale?: number): Codec {
    return new Codec(Config.orbit(dim, scale));
  }

  /** Encodes one finite vector of unit length for each id, given row after row. */
  encode(vectors: Float32Array, contents: Contents): Encoding {
    const type = typeName(vectors);
    if (type !== "Float32Array") refuse(`vectors must be a Float32Array; ${type} is never cast`);
    const address = call("semq_codec_encode", u32, (scope) => {
      const rest = putContents(scope, contents);
      return [Codec.address(this), scope.copy(vectors), vectors.length, ...rest];
    });
    return new Encoding(address);
  }

  /** Every unit's representative, `dim` floats a row in id order. It is not normalised. */
  decode(state: Encoding): Float32Array {
    return new Float32Array(this.#expand("semq_codec_decode", state, this.config.dim, 4).buffer);
  }

  /** Every unit's symbol, in id order. */
  unpack(state: Encoding): Uint8Array {
    return this.#expand("semq_codec_unpack", state, this.config.unitsPerRow, 1);
  }

  #expand(name: string, state: Encoding, perRow: number, size: number): Uint8Array<ArrayBuffer> {
    const handles = [Codec.address(this), Encoding.address(state)];
    const count = state.length * perRow;
    return scoped((scope) => {
      const out = scope.allocate(count * size);
      check(scope, name, ...handles, out, count);
      return copyBytes(out, count * size);
    });
  }
}
