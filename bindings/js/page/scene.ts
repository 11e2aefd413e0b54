/** Turns decoded chunks into vertices, and learns the ranges that colour them. */
import type { cloud } from "tercet";
import type { Colouring } from "./viewer.js";

/** Larger clouds are thinned, to fit an ordinary graphics card. */
const MAX_SHOWN_POINTS = 20_000_000;
const SAMPLES = 20_000;

export interface Vertices {
  /** x, y, z and intensity. */
  floats: Float32Array;
  /** Red, green, blue and class. */
  words: Uint16Array;
}

/** The middle 98% of the numbers, so that stray points do not use up a colour ramp. */
function usualRange(numbers: number[]): [number, number] {
  const sorted = Float32Array.from(numbers).sort();
  const [low, high] = [0.01, 0.99].map((share) => sorted[Math.floor(share * sorted.length)] ?? 0);
  return [low, high > low ? high : low + 1];
}

export class Scene {
  /** The columns to decode. */
  readonly columns: string[];
  /** One point in this many is shown. */
  readonly stride: number;
  /** The distance between neighbours, if the points covered a surface evenly. */
  readonly spacing: number;
  /** What a channel holds at full brightness, or 0 while every point has been black. */
  white = 0;

  readonly #centre: number[];
  readonly #radius: number;
  readonly #names: Record<"red" | "green" | "blue" | "packed" | "intensity" | "class", string | undefined>;
  readonly #sampleStride: number;
  readonly #heights: number[] = [];
  readonly #intensities: number[] = [];
  #seen = 0;
  #toldOfColour = false;

  constructor(reader: cloud.Reader) {
    const find = (pattern: RegExp) => reader.columns.find((name) => pattern.test(name));
    this.#names = {
      red: find(/^(red|r|diffuse_red)$/i),
      green: find(/^(green|g|diffuse_green)$/i),
      blue: find(/^(blue|b|diffuse_blue)$/i),
      packed: find(/^rgba?$/i),
      intensity: find(/intensity|reflect/i),
      class: find(/^(classification|class|label)$/i),
    };
    this.columns = Object.values(this.#names).filter((name) => name !== undefined);
    this.stride = Math.ceil(reader.length / MAX_SHOWN_POINTS);
    this.#sampleStride = Math.ceil(reader.length / this.stride / SAMPLES);

    // Chunks hold equal numbers of points, so their median is where the cloud is, strays or not.
    const boxes = reader.chunks.map(({ extent }) => extent).filter(({ min, max }) => min[0] <= max[0]);
    const median = (axis: number) => Float64Array.from(boxes, ({ min, max }) => (min[axis] + max[axis]) / 2).sort()[boxes.length >> 1];
    const { min, max } = reader.extent;
    const sides = max.map((end, axis) => end - min[axis]);
    this.#centre = [min[0] + sides[0] / 2, min[1] + sides[1] / 2, boxes.length > 8 ? median(2) : min[2] + sides[2] / 2];
    this.#radius = Math.hypot(...sides) / 2 || 1;
    this.spacing = Math.min(1.5 / Math.sqrt(reader.length / this.stride), 0.01);
  }

  get colourings(): Colouring[] {
    const offered = { rgb: this.white > 0, height: true, intensity: this.#names.intensity, class: this.#names.class };
    return (Object.keys(offered) as Colouring[]).filter((colouring) => offered[colouring]);
  }

  /** True once: the first time that it is asked after a point had a colour. */
  gainedColour(): boolean {
    if (this.#toldOfColour || !this.white) return false;
    return (this.#toldOfColour = true);
  }

  range(colouring: Colouring): [number, number] {
    return usualRange(colouring === "intensity" ? this.#intensities : this.#heights);
  }

  /** Positions are scaled into the unit sphere, since float32 cannot hold survey coordinates. */
  take({ length, x, y, z, columns }: cloud.Points): Vertices {
    const column = (name: string | undefined) => (name === undefined ? undefined : columns[name]);
    const [intensity, label, packed] = [this.#names.intensity, this.#names.class, this.#names.packed].map(column);
    const channels = [this.#names.red, this.#names.green, this.#names.blue].map(column);
    const packedBytes = packed?.BYTES_PER_ELEMENT === 4 ? new Uint8Array(packed.buffer) : undefined;
    const gain = channels[0] instanceof Float32Array || channels[0] instanceof Float64Array ? 255 : 1;
    const [floats, words] = [new Float32Array(4 * Math.ceil(length / this.stride)), new Uint16Array(4 * Math.ceil(length / this.stride))];
    const [[centreX, centreY, centreZ], scale] = [this.#centre, 1 / this.#radius];
    let [end, bits] = [0, 0];
    for (let row = 0; row < length; row += this.stride) {
      if (!Number.isFinite(x[row] + y[row] + z[row])) continue;
      floats[end] = (x[row] - centreX) * scale;
      floats[end + 1] = (y[row] - centreY) * scale;
      floats[end + 2] = (z[row] - centreZ) * scale;
      if (intensity) floats[end + 3] = Number(intensity[row]) || 0;
      for (let channel = 0; channel < 3; channel++) {
        words[end + channel] = packedBytes ? packedBytes[4 * row + 2 - channel] : gain * Number(channels[channel]?.[row] ?? 0);
        bits |= words[end + channel];
      }
      if (label) words[end + 3] = Number(label[row]);
      if (this.#seen++ % this.#sampleStride === 0) {
        this.#heights.push(floats[end + 2]);
        this.#intensities.push(floats[end + 3]);
      }
      end += 4;
    }
    if (bits) this.white = Math.max(this.white, bits > 255 ? 65535 : 255);
    return { floats: floats.subarray(0, end), words: words.subarray(0, end) };
  }
}
