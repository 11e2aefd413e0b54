/** An invented island, for trying the page without a file. */
import { cloud } from "tercet";

const SIDE = 560;
const METRES = 800;
const [GROUND, TREES, WATER] = [2, 5, 9];

/** A repeatable number in [0, 1) for each pair of whole numbers. */
function scatter(column: number, row: number): number {
  let bits = Math.imul(column, 0x27d4eb2d) ^ Math.imul(row, 0x165667b1);
  bits = Math.imul(bits ^ (bits >>> 15), 0x2c1b3c6d);
  return ((bits ^ (bits >>> 13)) >>> 0) / 2 ** 32;
}

function smoothNoise(x: number, y: number): number {
  const [column, row] = [Math.floor(x), Math.floor(y)];
  const blend = (from: number, to: number, share: number) => from + (to - from) * share * share * (3 - 2 * share);
  const along = (at: number) => blend(scatter(column, at), scatter(column + 1, at), x - column);
  return blend(along(row), along(row + 1), y - row);
}

/** In metres, for u and v from 0 to 1. */
function elevation(u: number, v: number): number {
  let ridges = 0;
  for (let scale = 4; scale < 100; scale *= 2) ridges += ((1 - Math.abs(2 * smoothNoise(u * scale + 7, v * scale + 3) - 1)) * 2) / scale;
  return 290 * ridges * Math.exp(-11 * ((u - 0.5) ** 2 + (v - 0.5) ** 2)) - 28;
}

/** The height of the cone of the tree, if any, that stands in this part of a grid. */
function canopy(u: number, v: number): number {
  const [x, y] = [u * 70, v * 70];
  const [column, row] = [Math.floor(x), Math.floor(y)];
  const ground = elevation(column / 70, row / 70);
  if (ground < 8 || ground > 40 + 50 * scatter(row, column) || scatter(column, row) < 0.3) return 0;
  const fromTrunk = Math.hypot(x - column - 0.35 - 0.3 * scatter(column + 1, row), y - row - 0.35 - 0.3 * scatter(column, row + 1));
  return Math.max(1 - fromTrunk / 0.36, 0) * 16 * scatter(column, row);
}

export function sampleCloud(): Uint8Array<ArrayBuffer> {
  const [x, y, z, intensity, classification]: number[][] = [[], [], [], [], []];
  for (let row = 0; row < SIDE; row++) {
    for (let column = 0; column < SIDE; column++) {
      const [u, v] = [(column + 0.5 * scatter(column, row)) / SIDE, (row + 0.5 * scatter(row, column)) / SIDE];
      if (Math.hypot(u - 0.5, v - 0.5) > 0.5) continue;
      const [ground, tree] = [elevation(u, v), canopy(u, v)];
      const label = ground < 0 ? WATER : tree ? TREES : GROUND;
      x.push(u * METRES);
      y.push(v * METRES);
      z.push(Math.max(ground + tree, 0));
      classification.push(label);
      intensity.push({ [WATER]: 20, [TREES]: 70, [GROUND]: 140 }[label]! + 60 * smoothNoise(u * 30, v * 30));
    }
  }
  const centimetres = (metres: number[]) => Int32Array.from(metres, (value) => Math.round(100 * value));
  const columns = { intensity: Uint16Array.from(intensity), classification: Uint8Array.from(classification) };
  return cloud.encode({ x: centimetres(x), y: centimetres(y), z: centimetres(z), scale: [0.01, 0.01, 0.01], columns });
}
