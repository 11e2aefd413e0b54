// Runs conformance/cloud.
#include <string.h>

#include "support.h"

#define GET(key) json_object_get(test, key)

static bool reads_as_expected(const tercet_cloud_reader_t *reader, const tercet_cloud_query_t *query, json_t *expected) {
  tercet_buffer_t *records = buffer();
  tercet_cloud_points_t *points;
  if (tercet_cloud_read_records(reader, query, records, &failure) || tercet_cloud_read(reader, query, &points, &failure)) return false;
  json_int_t count = tercet_cloud_points_view(DEFER(tercet_cloud_points_free, points)).count;
  json_t *found = json_pack("{sI so}", "points", count, "records_sha256", sha256(records->data, records->len));
  return covers(expected, DEFER(json_decref, found));
}

static tercet_cloud_options_t options_of(json_t *test) {
  return (tercet_cloud_options_t){
      .fast = json_is_true(GET("fast")),
      .any_order = json_is_true(GET("any_order")),
      .morton = is(GET("curve"), "morton"),
      .with_time = json_integer_value(GET("dimension")) == 4,
      .precision = json_number_value(GET("precision")),
      .chunk_points = json_integer_value(GET("chunk_points")),
      .window_points = json_integer_value(GET("window_points")),
  };
}

static bool is_refused(json_t *test) {
  bytes_t file = from_hex(GET("hex"));
  if (!tercet_cloud_verify(file.data, file.len, &failure)) return false;
  json_t *found = json_pack("{ss so}", "kind", failure->kind, "offset", to_position(failure->offset));
  return covers(DEFER(json_decref, found), GET("error"));
}

static bool passes(json_t *test) {
  if (GET("error")) return is_refused(test);
  bytes_t file = read_file("cloud", json_string_value(GET("file")));
  tercet_cloud_reader_t *reader;
  if (tercet_cloud_open(file.data, file.len, &reader, &failure)) return false;
  if (!reads_as_expected(DEFER(tercet_cloud_reader_free, reader), NULL, test)) return false;

  size_t index;
  json_t *query;
  json_array_foreach(GET("queries"), index, query) {
    double box[6];
    json_unpack(query, "{s[FFF] s[FFF]}", "min", box, box + 1, box + 2, "max", box + 3, box + 4, box + 5);
    tercet_cloud_query_t region = {.shape = TERCET_CLOUD_BOX, .region = box, .region_len = 6};
    if (!reads_as_expected(reader, &region, query)) return false;
  }

  if (json_is_null(GET("options"))) return true;
  tercet_cloud_options_t options = options_of(GET("options"));
  tercet_buffer_t *again = buffer();
  return !tercet_cloud_extract(reader, NULL, &options, again, &failure) && again->len == file.len &&
         !memcmp(again->data, file.data, file.len);
}

int run_cloud(void) { return run_file("cloud", "cases.jsonl", passes); }
