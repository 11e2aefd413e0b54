// Times .sec decoding on WebAssembly beside laz-perf. Usage: cloud.js SCRATCH TERCET FILE.laz...
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { createLazPerf } from "laz-perf";
import { cloud, init } from "../../bindings/js/dist/index.js";
import { printTable, race } from "./timing.js";

const [scratch, tercet, ...paths] = process.argv.slice(2);
const [lazPerf] = await Promise.all([createLazPerf(), init()]);

/** Each point is decoded in place and all are copied out once, which is laz-perf's quickest way. */
function lazRecords(file) {
  const [input, reader] = [lazPerf._malloc(file.length), new lazPerf.LASZip()];
  lazPerf.HEAPU8.set(file, input);
  reader.open(input, file.length);
  const [count, size] = [reader.getCount(), reader.getPointLength()];
  const output = lazPerf._malloc(count * size);
  for (let point = 0; point < count; point++) reader.getPoint(output + point * size);
  const records = lazPerf.HEAPU8.slice(output, output + count * size);
  reader.delete();
  lazPerf._free(input);
  lazPerf._free(output);
  return records;
}

function secRecords(file) {
  const reader = new cloud.Reader(file);
  const records = reader.readRecords();
  reader.free();
  return records;
}

printTable(paths.map((path) => {
  execFileSync(tercet, ["cloud", "encode", path, "-o", `${scratch}/cloud.sec`], { stdio: "ignore" });
  const [laz, sec] = [readFileSync(path), readFileSync(`${scratch}/cloud.sec`)];
  assert.ok(Buffer.compare(lazRecords(laz), secRecords(sec)) === 0, `the records of ${path} differ`);
  const points = cloud.decode(sec).length;
  const [theirs, records, arrays] = race([() => lazRecords(laz), () => secRecords(sec), () => cloud.decode(sec)]);
  const rate = (seconds) => (points / seconds / 1e6).toFixed(2);
  const beside = (seconds) => `${rate(seconds)} (${(theirs / seconds).toFixed(1)}x)`;
  return { File: basename(path), Points: points.toLocaleString("en"), "laz-perf": rate(theirs), readRecords: beside(records), decode: beside(arrays) };
}));
