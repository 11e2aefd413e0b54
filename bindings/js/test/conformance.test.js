// Runs conformance/ on WebAssembly.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { TercetError, cloud, init, secs, semq } from "tercet";

await init();

const read = (path) => readFileSync(new URL(`../../../conformance/${path}`, import.meta.url));
const bytes = (hex) => Buffer.from([hex].flat().join(""), "hex");
const hex = (data) => Buffer.from(data).toString("hex");
const sha256 = (data) => createHash("sha256").update(data).digest("hex");
const floats = (rows) => new Float32Array(Uint8Array.from(bytes(rows).swap32()).buffer);
const hexRows = (data, width) => hex(data).match(new RegExp(`.{${2 * width}}`, "g")) ?? [];
/** A value as JSON holds it: a bigint is a string, and what is absent is null. */
const plain = (value) => JSON.parse(JSON.stringify(value, (_, it) => (typeof it === "bigint" ? `${it}` : (it ?? null))));

function failureOf(work) {
  try {
    work();
  } catch (error) {
    if (error instanceof TercetError) return error;
    throw error;
  }
  assert.fail("it was accepted");
}

function covers(found, expected) {
  assert.deepEqual(plain(Object.fromEntries(Object.keys(expected).map((key) => [key, found[key]]))), expected);
}

function vectors(path, judge) {
  const cases = read(path).toString().trimEnd().split("\n").map((line) => JSON.parse(line));
  test(`${cases.length} cases of ${path} on ${semq.backend()}`, () => {
    for (const vector of cases) {
      try {
        judge(vector);
      } catch (cause) {
        throw new Error(`${vector.id ?? vector.name} fails`, { cause });
      }
    }
  });
}

const load = (file) => semq.Encoding.load(bytes(file));
const diffOf = (reference, candidate) => load(reference).diff(load(candidate));
const configOf = ({ operator, dim, bins, sectors, scale }) => new semq.Config(operator, dim, bins ?? sectors ?? scale);
const contents = ({ ids, id_kind, manifest }) => ({
  ids: id_kind === "u64" ? ids.map(BigInt) : ids,
  idKind: id_kind,
  manifest: new Map(manifest),
});
const describe = (state) => ({
  n: state.length,
  rows: hexRows(state.rows(), state.config.bytesPerVector),
  content_digest: state.contentDigest,
  state_id: state.stateId,
  file: hex(state.save()),
  file_sha256: sha256(state.save()),
});

const KINDS = {
  config(vector) {
    const config = semq.Config.fromBytes(bytes(vector.bytes));
    assert.equal(hex(config.toBytes()), vector.bytes);
    const max_magnitude = config.maxMagnitude && hex(Buffer.from(Float32Array.of(config.maxMagnitude).buffer).swap32());
    return { config, units_per_row: config.unitsPerRow, bytes_per_vector: config.bytesPerVector, max_magnitude };
  },
  encode: (vector) => describe(new semq.Codec(configOf(vector.config)).encode(floats(vector.vectors), contents(vector))),
  construct: (vector) => describe(semq.Encoding.fromRows(configOf(vector.config), bytes(vector.rows), contents(vector))),
  decode({ config, rows, expect }) {
    const codec = new semq.Codec(configOf(config));
    const state = semq.Encoding.fromRows(codec.config, bytes(rows), { ids: rows.map((_, row) => row) });
    const [ours, theirs] = [codec.decode(state), floats(expect.vectors)];
    const [ourBits, theirBits] = [new Uint32Array(ours.buffer), new Uint32Array(theirs.buffer)];
    const [ulps, dust] = config.operator === "phase" ? [4, 1e-15] : [1, 0];
    assert.equal(ours.length, theirs.length);
    assert.ok(ours.every((x, i) => Math.abs(ourBits[i] - theirBits[i]) <= ulps || Math.abs(x - theirs[i]) <= dust));
    return { symbols: hexRows(codec.unpack(state), codec.config.unitsPerRow), vectors: expect.vectors };
  },
  load: ({ file }) => describe(load(file)),
  concat: ({ parts }) => describe(load(parts[0]).concat(...parts.slice(1).map(load))),
  diff({ reference, candidate }) {
    const diff = diffOf(reference, candidate);
    const { config, added, removed, changed } = diff;
    const report = {
      ...{ reference_id: diff.referenceId, candidate_id: diff.candidateId, id_kind: diff.idKind },
      ...{ config, added, removed, changed, n_unchanged: diff.nUnchanged, manifest_changes: diff.manifestChanges },
    };
    assert.deepEqual(plain(report), plain(diff));
    const units = changed.map(([id]) => [id, diff.units(id).map((it) => [it.unit, it.reference, it.candidate])]);
    return { report, summary: `${diff}`, units: Object.fromEntries(units) };
  },
  measure({ states, nulls, per_row }) {
    const diffs = nulls.map(([reference, candidate]) => diffOf(states[reference], states[candidate]));
    return { floor: semq.Floor.measure(diffs, { perRow: per_row }).save() };
  },
  gate(vector) {
    const [diff, floor] = [diffOf(vector.reference, vector.candidate), semq.Floor.load(vector.floor)];
    return { verdict: diff.evaluate(floor, { perRow: vector.per_row }), within: diff.within(floor) };
  },
  floor_json: (vector) => ({ floor: semq.Floor.load(vector.text ?? bytes(vector.hex)).save() }),
};

vectors("semq/cases.jsonl", (vector) => {
  const run = () => KINDS[vector.kind](vector);
  if (vector.expect) return covers(run(), vector.expect);
  const error = failureOf(run);
  // Which of two overlapping parts is blamed is left open.
  covers({ ...error, class: error.code }, vector.id === "concat/overlap" ? { class: vector.error.class } : vector.error);
});

vectors("secs/items.jsonl", (vector) => {
  const wire = bytes(vector.hex);
  assert.deepEqual([secs.toSml(wire), secs.toJson(wire)], [vector.sml, vector.json]);
  for (const body of [secs.parseSml(vector.sml).body, secs.parseJson(vector.json).body, secs.encode(secs.decode(wire))]) {
    assert.equal(hex(body), vector.shortest);
  }
});

vectors("secs/frames.jsonl", (vector) => {
  const [message] = secs.decodeFrames(bytes(vector.hex));
  assert.deepEqual([secs.toSml(message), secs.toJson(message), message.header.deviceId], [vector.sml, vector.json, vector.device_id]);
  for (const { header, body } of [secs.parseSml(vector.sml), secs.parseJson(vector.json)]) {
    const numbered = { ...header, deviceId: vector.device_id, systemBytes: vector.system_bytes };
    assert.equal(hex(secs.encodeFrame({ header: numbered, body })), vector.hex);
  }
});

vectors("secs/byte-errors.jsonl", ({ hex, kind, offset, path }) => {
  covers({ path: [], ...failureOf(() => secs.decode(bytes(hex))) }, { kind, offset, path });
});

vectors("secs/dialects.jsonl", ({ name, dialect, sml, ...expected }) => {
  const { header, body } = secs.parseSml(sml, { counts: "all" });
  covers({ ...header, hex: hex(body) }, expected);
});

vectors("secs/sml-errors.jsonl", ({ sml, kind, line, column, words }) => {
  const error = failureOf(() => secs.parseSml(sml, { counts: "all" }));
  covers(error, { kind, line, column });
  for (const word of words) assert.ok(error.message.includes(word), word);
});

vectors("secs/hex.jsonl", ({ text, line, column, ...expected }) => {
  if (line) covers(failureOf(() => secs.parseHex(text)), { line, column });
  else assert.equal(hex(secs.parseHex(text)), expected.hex);
});

vectors("cloud/cases.jsonl", (vector) => {
  if (vector.error) return covers(failureOf(() => cloud.verify(bytes(vector.hex))), vector.error);
  const file = read(`cloud/${vector.file}`);
  const reader = new cloud.Reader(file);
  for (const { min, max, points, records_sha256 } of [vector, ...vector.queries]) {
    const query = min ? { box: [...min, ...max] } : {};
    assert.deepEqual([reader.read(query).length, sha256(reader.readRecords(query))], [points, records_sha256]);
  }
  if (!vector.options) return;
  const { fast, precision, any_order, curve, dimension, chunk_points, window_points } = vector.options;
  const layout = { morton: curve === "morton", withTime: dimension === 4, chunkPoints: chunk_points, windowPoints: window_points };
  assert.ok(file.equals(reader.extract({}, { fast, precision, anyOrder: any_order, ...layout })), "the encoder's bytes differ");
});
