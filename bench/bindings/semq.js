// Times SEMQ encoding in each binding, as a ratio to Rust. Usage: semq.js SCRATCH RUST C GO
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { init, semq } from "../../bindings/js/dist/index.js";
import { printTable, race } from "./timing.js";

const DIM = 768;
const [scratch, ...programs] = process.argv.slice(2);
await init();

function unitVectors(rows) {
  const vectors = new Float32Array(rows * DIM);
  for (let row = 0; row < rows; row++) {
    const vector = vectors.subarray(row * DIM, (row + 1) * DIM);
    let squares = 0;
    for (let i = 0; i < DIM; i++) squares += (vector[i] = Math.random() - Math.random()) ** 2;
    for (let i = 0, norm = Math.sqrt(squares); i < DIM; i++) vector[i] /= norm;
  }
  return vectors;
}

const table = [];
for (const [rows, threads, repeats] of [[100_000, 1, 5], [100_000, 2, 5], [100, 1, 500]]) {
  const [vectors, path] = [unitVectors(rows), `${scratch}/vectors.f32`];
  writeFileSync(path, vectors);
  const [codec, ids] = [semq.Codec.quant(DIM, 4), BigUint64Array.from({ length: rows }, (_, row) => BigInt(row))];
  let stateId;
  const [wasm] = race([() => {
    const state = codec.encode(vectors, { ids });
    stateId = state.stateId;
    state.free();
  }], repeats);

  const best = programs.map(() => Infinity);
  for (let round = 0; round < 4; round++) {
    for (const [index, program] of programs.entries()) {
      const [seconds, id] = execFileSync(program, [path, DIM, threads, repeats]).toString().trim().split(" ");
      assert.equal(id, stateId);
      best[index] = Math.min(best[index], Number(seconds));
    }
  }
  const [rust, c, go] = best;
  const shown = (seconds) => `${(1000 * seconds).toPrecision(3)} ms`;
  const beside = (seconds) => `${shown(seconds)} (${(seconds / rust).toFixed(2)})`;
  table.push({ Rows: rows.toLocaleString("en"), Threads: threads, Rust: shown(rust), C: beside(c), Go: beside(go), WebAssembly: threads === 1 ? beside(wasm) : "" });
}
printTable(table);
