// Runs conformance/semq.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"

#define GET(key) json_object_get(test, key)

static const char *OPERATORS[] = {"orbit", "phase", "quant"};
static const char *PARAMETERS[] = {"scale", "sectors", "bins"};

static semq_config_t config_of(json_t *config) {
  uint32_t op = 0;
  while (!is(json_object_get(config, "operator"), OPERATORS[op])) op++;
  return (semq_config_t){op, json_integer_value(json_object_get(config, "dim")),
                         json_integer_value(json_object_get(config, PARAMETERS[op]))};
}

static json_t *config_json(semq_config_t config) {
  return json_pack("{ss si si si}", "operator", OPERATORS[config.op], "dim", config.dim,
                   PARAMETERS[config.op], config.parameter, "rule_revision", 0);
}

static semq_ids_t ids_of(json_t *test) {
  size_t index, count = json_array_size(GET("ids"));
  uint64_t *numbers = scratch(count * sizeof *numbers);
  tercet_text_t *texts = scratch(count * sizeof *texts);
  json_t *id;
  json_array_foreach(GET("ids"), index, id) {
    texts[index] = text_of(id);
    numbers[index] = strtoull(texts[index].data, NULL, 10);
  }
  return (semq_ids_t){is(GET("id_kind"), "u64") ? SEMQ_U64 : SEMQ_UTF8, count, numbers, texts};
}

static json_t *ids_json(semq_ids_t ids) {
  json_t *list = json_array();
  for (size_t i = 0; i < ids.count; i++) {
    json_array_append_new(list, ids.kind == SEMQ_U64 ? json_sprintf("%" PRIu64, ids.numbers[i]) : to_string(ids.texts[i]));
  }
  return list;
}

static semq_pair_t *pairs_of(json_t *manifest) {
  semq_pair_t *pairs = scratch(json_array_size(manifest) * sizeof *pairs);
  size_t index;
  json_t *pair;
  json_array_foreach(manifest, index, pair) {
    pairs[index] = (semq_pair_t){text_of(json_array_get(pair, 0)), text_of(json_array_get(pair, 1))};
  }
  return pairs;
}

// The vectors spell a float with its most significant byte first.
static bytes_t floats_of(json_t *hex) {
  bytes_t bytes = from_hex(hex);
  uint32_t *words = (uint32_t *)bytes.data;
  for (size_t i = 0; i < bytes.len / 4; i++) words[i] = __builtin_bswap32(words[i]);
  return bytes;
}

static json_t *rows_json(const uint8_t *rows, size_t count, size_t width) {
  json_t *list = json_array();
  for (size_t i = 0; i < count; i++) json_array_append_new(list, to_hex(rows + i * width, width));
  return list;
}

static json_t *describe(semq_encoding_t *state) {
  semq_encoding_info_t info = semq_encoding_info(DEFER(semq_encoding_free, state));
  tercet_buffer_t *file = buffer();
  TRY(semq_encoding_save(state, file, &failure));
  return json_pack("{sI so so so so so}", "n", (json_int_t)info.count,
                   "rows", rows_json(info.rows, info.count, info.bytes_per_vector),
                   "content_digest", to_hex(info.content_digest, 32), "state_id", to_hex(info.state_id, 32),
                   "file", to_hex(file->data, file->len), "file_sha256", sha256(file->data, file->len));
}

static json_t *describe_floor(semq_floor_t *floor) {
  tercet_buffer_t *json = buffer();
  TRY(semq_floor_save(DEFER(semq_floor_free, floor), json, &failure));
  return json_pack("{so}", "floor", to_text(json));
}

static const semq_encoding_t *load(json_t *hex) {
  bytes_t file = from_hex(hex);
  semq_encoding_t *state;
  TRY(semq_encoding_load(file.data, file.len, &state, &failure));
  return DEFER(semq_encoding_free, state);
}

static const semq_diff_t *diff_of(json_t *reference, json_t *candidate) {
  semq_diff_t *diff;
  TRY(semq_encoding_diff(load(reference), load(candidate), &diff, &failure));
  return DEFER(semq_diff_free, diff);
}

static semq_codec_t *codec_of(json_t *test) {
  semq_codec_t *codec;
  TRY(semq_codec_new(config_of(GET("config")), &codec, &failure));
  return DEFER(semq_codec_free, codec);
}

static semq_check_t checks_of(json_t *test) { return json_is_true(GET("per_row")) ? SEMQ_CHECK_PER_ROW : 0; }

static json_t *run_config(json_t *test) {
  bytes_t bytes = from_hex(GET("bytes"));
  semq_config_t config;
  semq_config_info_t info;
  uint32_t bits;
  TRY(semq_config_load(bytes.data, bytes.len, &config, &failure));
  TRY(semq_config_info(config, &info, &failure));
  if (memcmp(info.bytes, bytes.data, sizeof info.bytes)) return NULL;
  memcpy(&bits, &info.max_magnitude, 4);
  return json_pack("{so si si so}", "config", config_json(config), "units_per_row", (int)info.units_per_row,
                   "bytes_per_vector", (int)info.bytes_per_vector,
                   "max_magnitude", bits ? json_sprintf("%08x", bits) : json_null());
}

static json_t *run_encode(json_t *test) {
  bytes_t vectors = floats_of(GET("vectors"));
  semq_encoding_t *state;
  TRY(semq_codec_encode(codec_of(test), (float *)vectors.data, vectors.len / 4, ids_of(test),
                        pairs_of(GET("manifest")), json_array_size(GET("manifest")), &state, &failure));
  return describe(state);
}

static json_t *run_construct(json_t *test) {
  bytes_t rows = from_hex(GET("rows"));
  semq_encoding_t *state;
  TRY(semq_encoding_new(config_of(GET("config")), rows.data, rows.len, ids_of(test), pairs_of(GET("manifest")),
                        json_array_size(GET("manifest")), &state, &failure));
  return describe(state);
}

static bool is_near(float ours, float theirs, bool phase) {
  int32_t a, b;
  memcpy(&a, &ours, 4);
  memcpy(&b, &theirs, 4);
  return llabs((int64_t)a - b) <= (phase ? 4 : 1) || fabs(ours - theirs) <= (phase ? 1e-15 : 0);
}

static json_t *run_decode(json_t *test) {
  semq_config_t config = config_of(GET("config"));
  json_t *expected = json_object_get(GET("expect"), "vectors");
  bytes_t rows = from_hex(GET("rows"));
  size_t count = json_array_size(GET("rows")), floats = count * config.dim;
  uint64_t *ids = scratch(count * sizeof *ids);
  for (size_t i = 0; i < count; i++) ids[i] = i;
  semq_config_info_t info;
  semq_encoding_t *state;
  TRY(semq_config_info(config, &info, &failure));
  TRY(semq_encoding_new(config, rows.data, rows.len, (semq_ids_t){SEMQ_U64, count, ids, NULL}, NULL, 0, &state, &failure));
  DEFER(semq_encoding_free, state);
  float *ours = scratch(4 * floats), *theirs = (float *)floats_of(expected).data;
  uint8_t *symbols = scratch(count * info.units_per_row);
  TRY(semq_codec_decode(codec_of(test), state, ours, floats, &failure));
  TRY(semq_codec_unpack(codec_of(test), state, symbols, count * info.units_per_row, &failure));
  for (size_t i = 0; i < floats; i++) {
    if (!is_near(ours[i], theirs[i], config.op == SEMQ_PHASE)) return NULL;
  }
  return json_pack("{so sO}", "symbols", rows_json(symbols, count, info.units_per_row), "vectors", expected);
}

static json_t *run_load(json_t *test) {
  bytes_t file = from_hex(GET("file"));
  semq_encoding_t *state;
  TRY(semq_encoding_load(file.data, file.len, &state, &failure));
  return describe(state);
}

static json_t *run_concat(json_t *test) {
  size_t count = json_array_size(GET("parts"));
  const semq_encoding_t **parts = scratch(count * sizeof *parts);
  for (size_t i = 0; i < count; i++) parts[i] = load(json_array_get(GET("parts"), i));
  semq_encoding_t *state;
  TRY(semq_encoding_concat(parts, count, &state, &failure));
  return describe(state);
}

static json_t *units_json(const semq_diff_t *diff, semq_diff_info_t info, size_t row) {
  semq_id_t id = {.kind = info.changed.kind};
  if (id.kind == SEMQ_U64) id.number = info.changed.numbers[row];
  else id.text = info.changed.texts[row];
  size_t count = info.hamming[row];
  semq_unit_t *units = scratch(count * sizeof *units);
  TRY(semq_diff_units(diff, id, units, count, &count, &failure));
  json_t *list = json_array();
  for (size_t i = 0; i < count; i++) {
    json_array_append_new(list, json_pack("[iii]", units[i].unit, units[i].reference, units[i].candidate));
  }
  return list;
}

// The report is built from the struct, and must equal the library's own JSON too.
static json_t *run_diff(json_t *test) {
  const semq_diff_t *diff = diff_of(GET("reference"), GET("candidate"));
  tercet_buffer_t *summary = buffer(), *json = buffer();
  if (!diff) return NULL;
  TRY(semq_diff_summary(diff, summary, &failure));
  TRY(semq_diff_json(diff, json, &failure));
  semq_diff_info_t info = semq_diff_info(diff);
  json_t *changed = json_array(), *units = json_object(), *manifest = json_object(), *id;
  json_t *ids = DEFER(json_decref, ids_json(info.changed));
  size_t row;
  json_array_foreach(ids, row, id) {
    json_array_append_new(changed, json_pack("[Oi]", id, info.hamming[row]));
    json_object_set_new(units, json_string_value(id), units_json(diff, info, row));
  }
  for (size_t i = 0; i < info.manifest_change_count; i++) {
    semq_manifest_change_t change = info.manifest_changes[i];
    json_object_setn_new(manifest, change.key.data, change.key.len,
                         json_pack("[oo]", to_string(change.before), to_string(change.after)));
  }
  json_t *report = json_pack(
      "{so so ss so so so so sI so}", "reference_id", to_hex(info.reference_id, 32),
      "candidate_id", to_hex(info.candidate_id, 32), "id_kind", info.added.kind == SEMQ_U64 ? "u64" : "utf8",
      "config", config_json(info.config), "added", ids_json(info.added), "removed", ids_json(info.removed),
      "changed", changed, "n_unchanged", (json_int_t)info.n_unchanged, "manifest_changes", manifest);
  if (!json_equal(report, DEFER(json_decref, json_loads((char *)json->data, 0, NULL)))) json_object_clear(report);
  return json_pack("{so so so}", "report", report, "summary", to_text(summary), "units", units);
}

static json_t *run_measure(json_t *test) {
  size_t count = json_array_size(GET("nulls"));
  const semq_diff_t **nulls = scratch(count * sizeof *nulls);
  for (size_t i = 0; i < count; i++) {
    int reference, candidate;
    json_unpack(json_array_get(GET("nulls"), i), "[ii]", &reference, &candidate);
    nulls[i] = diff_of(json_array_get(GET("states"), reference), json_array_get(GET("states"), candidate));
    if (!nulls[i]) return NULL;
  }
  semq_floor_t *floor;
  TRY(semq_floor_measure_for(nulls, count, checks_of(test), &floor, &failure));
  return describe_floor(floor);
}

static json_t *run_gate(json_t *test) {
  const semq_diff_t *diff = diff_of(GET("reference"), GET("candidate"));
  tercet_text_t json = text_of(GET("floor"));
  semq_floor_t *floor;
  semq_verdict_t *verdict;
  bool within;
  if (!diff) return NULL;
  TRY(semq_floor_load((uint8_t *)json.data, json.len, &floor, &failure));
  TRY(semq_diff_evaluate(diff, DEFER(semq_floor_free, floor), checks_of(test), &verdict, &failure));
  semq_verdict_info_t info = semq_verdict_info(DEFER(semq_verdict_free, verdict));
  TRY(semq_diff_within(diff, floor, &within, &failure));
  json_t *reasons = ids_json((semq_ids_t){SEMQ_UTF8, info.reason_count, NULL, info.reasons});
  return json_pack("{s{sb so so} sb}", "verdict", "passed", info.passed, "reasons", reasons,
                   "rows", ids_json(info.rows), "within", within);
}

static json_t *run_floor_json(json_t *test) {
  tercet_text_t text = text_of(GET("text"));
  bytes_t json = text.data ? (bytes_t){(uint8_t *)text.data, text.len} : from_hex(GET("hex"));
  semq_floor_t *floor;
  TRY(semq_floor_load(json.data, json.len, &floor, &failure));
  return describe_floor(floor);
}

static const struct {
  const char *kind;
  json_t *(*run)(json_t *test);
} KINDS[] = {
    {"config", run_config}, {"encode", run_encode},         {"construct", run_construct},
    {"decode", run_decode}, {"load", run_load},             {"concat", run_concat},
    {"diff", run_diff},     {"floor_json", run_floor_json}, {"measure", run_measure},
    {"gate", run_gate},
};

static bool passes(json_t *test) {
  static const char *CLASSES[] = {"", "InvalidInput", "Incompatible", "FormatError", "IntegrityError"};
  json_t *found = NULL;
  for (size_t i = 0; i < sizeof KINDS / sizeof *KINDS; i++) {
    if (is(GET("kind"), KINDS[i].kind)) found = DEFER(json_decref, KINDS[i].run(test));
  }
  if (!failure) return covers(found, GET("expect"));
  if (failure->status > TERCET_INTEGRITY || strcmp(failure->kind, CLASSES[failure->status])) return false;
  // Which of two overlapping parts is blamed is left open.
  if (is(GET("id"), "concat/overlap")) return failure->status == TERCET_INVALID_INPUT;
  found = json_pack("{ss so so so ss}", "class", failure->kind, "row", to_position(failure->row),
                    "field", to_position(failure->field), "section", to_position(failure->section),
                    "which", failure->section ? "state" : "content");
  return covers(DEFER(json_decref, found), GET("error"));
}

int run_semq(void) { return run_file("semq", "cases.jsonl", passes); }
