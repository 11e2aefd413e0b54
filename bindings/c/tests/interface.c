// What the vectors do not cover: misuse, ownership, the rounding mode, threads and making clouds.
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tercet.h>

#define CHECK(condition) \
  do { if (!(condition)) { fprintf(stderr, "interface.c:%d: %s\n", __LINE__, #condition); exit(1); } } while (0)
#define OK(call) CHECK((call) == TERCET_OK)
#define REFUSED(call, expected, words) \
  do { CHECK((call) == (expected) && error->status == (expected) && strstr(error->message, words)); tercet_error_free(error); } while (0)

static tercet_error_t *error;
static const semq_config_t CONFIG = {SEMQ_QUANT, 2, 4};
static const float VECTORS[] = {0.6f, 0.8f, 1, 0};
static const uint64_t NUMBERS[] = {UINT64_MAX, 7};
static const semq_ids_t IDS = {SEMQ_U64, 2, NUMBERS, NULL};

static void misuse_is_refused(const semq_codec_t *codec) {
  semq_encoding_t *state = (semq_encoding_t *)&state;
  REFUSED(semq_codec_encode(NULL, VECTORS, 4, IDS, NULL, 0, &state, &error), TERCET_INVALID_INPUT, "codec is NULL");
  CHECK(state == NULL);
  REFUSED(semq_codec_encode(codec, NULL, 4, IDS, NULL, 0, &state, &error), TERCET_INVALID_INPUT, "vectors is NULL");
  REFUSED(semq_codec_encode(codec, VECTORS, 4, IDS, NULL, 0, NULL, &error), TERCET_INVALID_INPUT, "out is NULL");
  REFUSED(semq_codec_encode(codec, VECTORS, SIZE_MAX, IDS, NULL, 0, &state, &error), TERCET_INVALID_INPUT, "length");
  CHECK(semq_codec_encode(codec, VECTORS, 3, IDS, NULL, 0, &state, NULL) == TERCET_INVALID_INPUT);
  CHECK(semq_codec_encode(codec, VECTORS, 4, (semq_ids_t){.kind = 2}, NULL, 0, &state, NULL) == TERCET_INVALID_INPUT);

  tercet_text_t texts[] = {tercet_text("a"), tercet_text("\xff")};
  semq_pair_t twice[] = {{texts[0], texts[0]}, {texts[0], texts[0]}};
  REFUSED(semq_codec_encode(codec, VECTORS, 4, (semq_ids_t){SEMQ_UTF8, 2, NULL, texts}, NULL, 0, &state, &error), TERCET_INVALID_INPUT, "row 1");
  REFUSED(semq_codec_encode(codec, VECTORS, 4, IDS, twice, 2, &state, &error), TERCET_INVALID_INPUT, "pair 1 repeats");
  REFUSED(semq_encoding_concat(NULL, 0, &state, &error), TERCET_INVALID_INPUT, "no parts");

  CHECK(semq_encoding_info(NULL).count == 0 && semq_diff_info(NULL).hamming == NULL);
  semq_encoding_free(NULL);
  tercet_buffer_free(NULL);
  tercet_error_free(NULL);
}

static void another_rounding_mode_is_unsupported(const semq_codec_t *codec) {
  semq_encoding_t *state;
  fesetround(FE_UPWARD);
  tercet_status_t status = semq_codec_encode(codec, VECTORS, 4, IDS, NULL, 0, &state, NULL);
  CHECK(status == TERCET_UNSUPPORTED && fegetround() == FE_UPWARD);
  fesetround(FE_TONEAREST);
}

static void a_diff_outlives_its_states(const semq_codec_t *codec) {
  semq_pair_t pair = {tercet_text("note"), tercet_text("")};
  semq_encoding_t *before, *after;
  OK(semq_codec_encode(codec, VECTORS, 4, IDS, NULL, 0, &before, NULL));
  OK(semq_codec_encode(codec, (float[]){0.6f, -0.8f, 1, 0}, 4, IDS, &pair, 1, &after, &error));
  CHECK(error == NULL && semq_encoding_ids(after).numbers[1] == UINT64_MAX);
  CHECK(semq_encoding_info(after).manifest[0].key.len == 4);

  const uint8_t *row;
  OK(semq_encoding_get(before, (semq_id_t){.number = 7}, &row, NULL));
  CHECK(row == semq_encoding_info(before).rows);
  OK(semq_encoding_get(before, (semq_id_t){.number = 8}, &row, NULL));
  CHECK(row == NULL);
  CHECK(semq_encoding_get(before, (semq_id_t){SEMQ_UTF8, 0, pair.key}, &row, NULL) == TERCET_INVALID_INPUT);

  semq_diff_t *diff;
  OK(semq_encoding_diff(before, after, &diff, NULL));
  semq_encoding_free(before);
  semq_encoding_free(after);
  semq_diff_info_t info = semq_diff_info(diff);
  CHECK(info.manifest_changes[0].before.data == NULL && info.manifest_changes[0].after.data != NULL);
  semq_unit_t unit;
  size_t count;
  REFUSED(semq_diff_units(diff, (semq_id_t){.number = UINT64_MAX}, NULL, 0, &count, &error), TERCET_INVALID_INPUT, "room for 0");
  OK(semq_diff_units(diff, (semq_id_t){.number = UINT64_MAX}, &unit, 1, &count, NULL));
  CHECK(count == 1 && unit.unit == 1);

  const semq_diff_t *nulls[] = {diff};
  semq_floor_t *floor;
  semq_verdict_t *verdict;
  REFUSED(semq_floor_measure_for(nulls, 1, 2, &floor, &error), TERCET_INVALID_INPUT, "0x2");
  OK(semq_floor_measure_for(nulls, 1, SEMQ_CHECK_PER_ROW, &floor, NULL));
  CHECK(semq_floor_info(floor).max_hamming == 1 && semq_floor_info(floor).distinct_nulls == 1);
  semq_floor_free(floor);
  OK(semq_floor_new(CONFIG, SEMQ_U64, info.reference_id, 1, 0, 2, 0, &floor, NULL));
  CHECK(semq_floor_info(floor).max_hamming == SEMQ_NONE && semq_floor_info(floor).total_rows == 2);
  CHECK(semq_diff_evaluate(diff, floor, 4, &verdict, NULL) == TERCET_INVALID_INPUT);
  CHECK(semq_diff_evaluate(diff, floor, SEMQ_CHECK_PER_ROW, &verdict, NULL) == TERCET_INCOMPATIBLE);

  tercet_buffer_t diagnosis;
  OK(semq_diff_explain(diff, NULL, &diagnosis, NULL));
  CHECK(strstr((char *)diagnosis.data, "\"findings\""));
  tercet_buffer_free(&diagnosis);
  tercet_buffer_free(&diagnosis);
  semq_floor_free(floor);
  semq_diff_free(diff);
}

enum { POINTS = 3000 };

static void *count_by_chunk(void *reader) {
  size_t total = 0;
  tercet_cloud_query_t query = {.shape = TERCET_CLOUD_BOX, .region = (double[]){100, 0, 149.75, 1000}, .region_len = 4};
  for (size_t chunk = 0; chunk < tercet_cloud_info(reader).chunk_count; chunk++) {
    tercet_cloud_points_t *points;
    OK(tercet_cloud_read_chunk(reader, chunk, &query, &points, NULL));
    total += tercet_cloud_points_view(points).count;
    tercet_cloud_points_free(points);
  }
  CHECK(total == 100);
  return NULL;
}

static void clouds_come_back(void) {
  static int32_t x[POINTS], y[POINTS], z[POINTS];
  static double time[POINTS];
  for (int i = 0; i < POINTS; i++) x[i] = i, y[i] = i * 7 % 101, z[i] = -i % 13, time[i] = i / 4.0;
  tercet_cloud_array_t arrays[] = {
      {.type = TERCET_I32, .data = x}, {.type = TERCET_I32, .data = y}, {.type = TERCET_I32, .data = z},
      {tercet_text("gps_time"), TERCET_F64, time}};
  tercet_cloud_t cloud = {POINTS, arrays, 4, {0.5, 1, 1}, {100, 0, 0}, tercet_text("EPSG:2056")};
  tercet_buffer_t file;
  OK(tercet_cloud_encode(&cloud, &(tercet_cloud_options_t){.chunk_points = 1024}, &file, NULL));

  tercet_cloud_reader_t *reader;
  tercet_cloud_points_t *points;
  OK(tercet_cloud_open(file.data, file.len, &reader, NULL));
  tercet_cloud_info_t info = tercet_cloud_info(reader);
  CHECK(info.points == POINTS && info.chunk_count >= 3 && info.extent.min[0] == 100 && info.crs.len == 9);
  OK(tercet_cloud_read(reader, &(tercet_cloud_query_t){.stored = true}, &points, NULL));
  tercet_cloud_t back = tercet_cloud_points_view(points);
  CHECK(back.scale[0] == 0.5 && !memcmp(back.arrays[1].data, y, sizeof y) && !memcmp(back.arrays[3].data, time, sizeof time));
  tercet_cloud_points_free(points);

  tercet_cloud_query_t query = {.time = (double[]){1, 2}, .columns = &arrays[3].name, .column_count = 0};
  OK(tercet_cloud_read(reader, &query, &points, NULL));
  back = tercet_cloud_points_view(points);
  CHECK(back.count == 5 && back.array_count == 3 && ((const double *)back.arrays[0].data)[0] == 102);
  tercet_cloud_points_free(points);

  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, count_by_chunk, reader) == 0);
  count_by_chunk(reader);
  pthread_join(thread, NULL);

  query = (tercet_cloud_query_t){.columns = &cloud.crs, .column_count = 1};
  REFUSED(tercet_cloud_read(reader, &query, &points, &error), TERCET_INVALID_INPUT, "EPSG:2056");
  REFUSED(tercet_cloud_read_chunk(reader, 99, NULL, &points, &error), TERCET_INVALID_INPUT, "no chunk 99");
  tercet_cloud_reader_free(reader);

  file.data[file.len / 3] ^= 1;
  CHECK(tercet_cloud_verify(file.data, file.len, &error) == TERCET_INTEGRITY && error->offset <= file.len / 3);
  tercet_error_free(error);
  tercet_buffer_free(&file);
  arrays[1].type = TERCET_F32;
  CHECK(tercet_cloud_encode(&cloud, NULL, &file, NULL) == TERCET_INVALID_INPUT);
}

static void sml_counts_and_partial_frames(void) {
  tercet_text_t sml = tercet_text("S1F3 W <L [2] <U4 301>>. S1F1 W.");
  tercet_secs_options_t options = {.many = true};
  tercet_secs_parsed_t *parsed;
  REFUSED(tercet_secs_parse(sml, &options, &parsed, &error), TERCET_FORMAT, "declares 2");
  options.counts = TERCET_SECS_CHECK_NONE;
  OK(tercet_secs_parse(sml, &options, &parsed, NULL));
  tercet_secs_parsed_info_t info = tercet_secs_parsed_info(parsed);
  CHECK(info.count == 2 && info.warnings.len > 0 && info.messages[1].body_len == 0);

  tercet_buffer_t frame;
  tercet_secs_message_t message;
  OK(tercet_secs_frame_encode(&info.messages[0], &frame, NULL));
  for (size_t len = 0; len < frame.len; len++) {
    CHECK(tercet_secs_frame_decode(frame.data, len, &(size_t){0}, &message, NULL) == TERCET_TRUNCATED);
  }
  tercet_buffer_free(&frame);
  tercet_secs_parsed_free(parsed);
  message = (tercet_secs_message_t){.has_header = true, .stream = 128};
  REFUSED(tercet_secs_frame_encode(&message, &frame, &error), TERCET_FORMAT, "stream 128");
}

int main(int count, char **arguments) {
  semq_codec_t *codec;
  OK(semq_codec_new(CONFIG, &codec, NULL));
  misuse_is_refused(codec);
  // Valgrind's arithmetic ignores the rounding mode.
  if (count < 2 || strcmp(arguments[1], "--under-valgrind")) another_rounding_mode_is_unsupported(codec);
  tercet_set_threads(3);
  a_diff_outlives_its_states(codec);
  semq_codec_free(codec);
  clouds_come_back();
  sml_counts_and_partial_frames();
  printf("C: the interface of %s holds\n", tercet_version());
}
