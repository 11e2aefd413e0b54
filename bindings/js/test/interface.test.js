// What the vectors do not cover: JavaScript's own types, ownership and making clouds.
import assert from "node:assert/strict";
import { test } from "node:test";
import { cloud, init, secs, semq } from "tercet";
import { memory } from "../dist/instance.js";

assert.throws(() => semq.Codec.quant(2, 4), /await init/);
await assert.rejects(init(new Uint8Array(8)), WebAssembly.CompileError);
await init();

const codec = semq.Codec.quant(2, 4);
const vectors = Float32Array.of(0.6, 0.8, -1, 0, 0, -1);
const invalid = (details = {}) => ({ name: "TercetError", code: "InvalidInput", ...details });

test("ids and manifests come back exactly", () => {
  const numbered = codec.encode(vectors, { ids: [2n ** 64n - 1n, 7, 2n ** 53n + 1n] });
  assert.deepEqual(numbered.ids(), BigUint64Array.of(7n, 2n ** 53n + 1n, 2n ** 64n - 1n));
  assert.deepEqual([numbered.get(7n), numbered.get(8n)], [numbered.rows().slice(0, 1), undefined]);

  const manifest = JSON.parse('{"__proto__": "x", "note": ""}');
  const named = semq.Encoding.load(codec.encode(vectors, { ids: ["😀", "\uFEFFa", "b"], manifest }).save().buffer);
  assert.deepEqual([named.ids(), named.manifest], [["b", "\uFEFFa", "😀"], manifest]);
  assert.equal(codec.encode(new Float32Array(), { ids: new BigUint64Array() }).idKind, "u64");
});

test("nothing is cast, wrapped or replaced", () => {
  for (const id of [-1n, 2n ** 64n, 2 ** 53, 1.5, "2", null]) {
    assert.throws(() => codec.encode(vectors, { ids: [1n, id, 3n] }), invalid({ row: 1 }));
  }
  for (const id of ["\uD800", "a\uDC00", 2n]) {
    assert.throws(() => codec.encode(vectors, { ids: ["a", "b", id] }), invalid({ row: 2 }));
  }
  const ids = ["a", "b", "c"];
  const state = codec.encode(vectors, { ids });
  assert.throws(() => codec.encode(vectors, { ids, manifest: { a: "", b: "\uD800" } }), invalid({ field: 1 }));
  for (const misuse of [
    () => codec.encode(Float64Array.from(vectors), { ids }),
    () => codec.encode([...vectors], { ids }),
    () => codec.encode(vectors, { ids: "abc" }),
    () => codec.encode(vectors, { ids, manifest: { key: ["a", "b"] } }),
    () => codec.encode(vectors, ids),
    () => codec.encode(new Float32Array(), { ids: [] }),
    () => codec.decode(codec),
    () => state.get("\uD800"),
    () => state.get(1n),
    () => semq.Codec.quant(2 ** 32 + 2, 4),
    () => semq.Encoding.load("state.semq"),
    () => semq.Floor.load('{"a": "\uD800"}'),
  ]) {
    assert.throws(misuse, invalid(), `${misuse}`);
  }
});

test("a diff outlives its states, and floors judge it", () => {
  const before = codec.encode(vectors, { ids: [1n, 2n, 3n] });
  const after = codec.encode(vectors, { ids: [2n, 1n, 3n] });
  const [diff, measured] = [before.diff(after), semq.Floor.measure([before.diff(before)], { perRow: true })];
  before.free();
  before.free();
  after[Symbol.dispose]();
  assert.throws(() => before.save(), /Encoding was freed/);
  assert.deepEqual(diff.evaluate(measured, { perRow: true }).rows, [1n, 2n]);
  assert.deepEqual([measured.maxHamming, measured.distinctNulls, diff.explain(measured)[0].kind], [0, 1n, "rows_swapped"]);

  const built = semq.Floor.create({ ...measured, nulls: 2n ** 64n - 1n, changedRows: 2, hamming: 2 });
  assert.deepEqual([built.nulls, built.maxHamming, diff.within(built)], [2n ** 64n - 1n, undefined, true]);
});

function terrain(length) {
  const fill = (Values, value) => Values.from({ length }, (_, i) => value(i));
  const axes = { x: fill(Int32Array, (i) => i), y: fill(Int32Array, (i) => (i * 7) % 101), z: fill(Int32Array, (i) => i % 13) };
  const columns = { gps_time: fill(Float64Array, (i) => i / 4), serial: fill(BigInt64Array, (i) => -(2n ** 62n) + BigInt(i)) };
  return { length, ...axes, columns, scale: [0.5, 1, 1], offset: [100, 0, 0], crs: "EPSG:2056" };
}

test("clouds come back whole, by region and by chunk", () => {
  const points = terrain(3000);
  const file = cloud.encode(points, { chunkPoints: 1024 });
  const reader = new cloud.Reader(file);
  assert.deepEqual(reader.readStored(), points);
  assert.deepEqual([reader.length, reader.columns, reader.extent.min, reader.extent.maxTime], [3000, ["gps_time", "serial"], [100, 0, 0], 749.75]);

  const box = [100, 0, 149.75, 1000];
  assert.deepEqual(cloud.decode(file, { time: [1, 2], columns: [] }).x, Float64Array.of(102, 102.5, 103, 103.5, 104));
  assert.equal(reader.chunks.reduce((sum, _, chunk) => sum + reader.readChunk(chunk, { box }).length, 0), 100);
  assert.deepEqual(cloud.decode(reader.extract({ box })), reader.read({ box }));
  assert.equal(reader.read({ sphere: [100, 0, 0, 0.1] }).length, 1);

  for (const query of [{ bbox: box }, { box, sphere: box }, { box: [1] }, { time: [1] }, { columns: ["none"] }]) {
    assert.throws(() => reader.read(query), invalid());
  }
  assert.throws(() => cloud.encode({ ...points, y: points.y.subarray(1) }), /y has 2999 numbers/);
  file[file.length >> 2] ^= 1;
  assert.throws(() => cloud.verify(file), { code: "IntegrityError", kind: "Checksum" });
});

test("items keep the numbers that JSON lacks", () => {
  const wire = secs.encode({ L: [{ U8: [2n ** 64n - 1n] }, { F4: Float32Array.of(-0, NaN, -Infinity) }, { I1: [-0] }] });
  assert.deepEqual(secs.decode(wire), { L: [{ U8: ["18446744073709551615"] }, { F4: ["-0.0", "NaN", "-Inf"] }, { I1: [0] }] });
  assert.equal(secs.toSml(secs.parseSml('<A "中文">', { encoding: "gbk" }), { encoding: "gbk" }), '<A [4] "中文">');
  assert.throws(() => secs.encodeFrame({ header: { stream: 257, function: 1 }, body: wire }), invalid());
});

test("frames follow one another, and wrong counts are told", () => {
  const [sml, warnings] = ["S1F3 W <L [2] <U4 301>>. S1F1 W.", []];
  assert.throws(() => secs.parseAllSml(sml), { kind: "count", line: 1 });
  const messages = secs.parseAllSml(sml, { counts: "none", onWarning: (warning) => warnings.push(warning) });
  const frames = Buffer.concat([...messages.map(secs.encodeFrame), secs.parseHex("0000000a ffff 0000 0005 00000007")]);
  const decoded = secs.decodeFrames(frames);
  assert.deepEqual([decoded.slice(0, 2), secs.toSml(decoded[2]), warnings.length], [messages, "// Linktest.req", 1]);
  assert.match(secs.toSml(decoded[0], { names: true }), /SVID/);
  assert.throws(() => secs.decodeFrames(frames.subarray(0, 30)), { code: "Truncated", offset: 22 });
});

test("calls leak no memory, whether they succeed or fail", () => {
  const [file, ids] = [cloud.encode(terrain(2000)), ["a", "b", "c".repeat(4000)]];
  const sml = `<A "${"x".repeat(4000)}">`;
  const sizeAfter = (rounds) => {
    for (let round = 0; round < rounds; round++) {
      const state = codec.encode(vectors, { ids });
      state.save();
      state.free();
      cloud.decode(file);
      secs.toSml(secs.parseSml(sml));
      assert.throws(() => secs.parseSml(sml.slice(0, -1)));
      assert.throws(() => cloud.decode(file.subarray(1)));
    }
    return memory().byteLength;
  };
  const settled = sizeAfter(20);
  assert.ok(sizeAfter(1500) - settled < 2 ** 20);
});
