// Tercet: SEMQ fingerprints, .sec point clouds and SECS-II. MIT OR Apache-2.0.
// Generated from bindings/c/src by bindings/c/generate-header; do not edit.
//
// Results  A call that can fail returns a status and puts its result in `*out`, which is zeroed on
//          failure. `error` may be NULL. If it is not, `*error` becomes NULL, or an error to free.
// Pointers A pointer is valid for its stated length, and may be NULL if that is 0. Any other NULL
//          that a call cannot use gives TERCET_INVALID_INPUT, or zeros where there is no status.
// Owners   Free each handle, buffer and error once, with its own function; NULL is ignored. What a
//          handle lends lives as long as the handle. Only tercet_cloud_open keeps an argument.
// Threads  Threads may share any handle until it is freed. No call unwinds.

#ifndef TERCET_H
#define TERCET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Stands for a number that is absent.
#define TERCET_NONE UINT64_MAX

// Stands for per-row data that a floor does not record.
#define SEMQ_NONE TERCET_NONE

// How a call ended. The numbers never change.
typedef enum {
  TERCET_OK = 0,
  // An argument breaks a rule.
  TERCET_INVALID_INPUT = 1,
  // Two valid values cannot be used together.
  TERCET_INCOMPATIBLE = 2,
  // Bytes or text do not follow their format.
  TERCET_FORMAT = 3,
  // A digest or a checksum does not match.
  TERCET_INTEGRITY = 4,
  // A file's version or the floating-point rounding mode is not supported.
  TERCET_UNSUPPORTED = 5,
  // SECS-II bytes, SML or a .sec file end early: more of them may complete the input.
  TERCET_TRUNCATED = 6,
  // A documented limit of size or nesting was passed.
  TERCET_LIMIT = 7,
  // A fault in this library.
  TERCET_INTERNAL = 8,
} tercet_status_t;

// Turns vectors into an encoding and back.
typedef struct semq_codec_t semq_codec_t;

// What differs between two encodings. It keeps the rows that it needs.
typedef struct semq_diff_t semq_diff_t;

// A state: sorted ids, one packed row for each, a manifest and two digests.
typedef struct semq_encoding_t semq_encoding_t;

// How far rebuilds that changed nothing on purpose ("nulls") strayed from one reference.
typedef struct semq_floor_t semq_floor_t;

// The outcome of judging a diff against a floor.
typedef struct semq_verdict_t semq_verdict_t;

// Points that were read.
typedef struct tercet_cloud_points_t tercet_cloud_points_t;

// An open .sec file. Reads of one reader take turns.
typedef struct tercet_cloud_reader_t tercet_cloud_reader_t;

// The messages and items of a text.
typedef struct tercet_secs_parsed_t tercet_secs_parsed_t;

// Borrowed UTF-8. It need not end with a NUL.
typedef struct {
  const char *data;
  size_t len;
} tercet_text_t;

// The type of an array's numbers: one of TERCET_U8 to TERCET_F64.
typedef uint32_t tercet_type_t;

// One number for each point.
typedef struct {
  tercet_text_t name;
  tercet_type_t type;
  const void *data;
} tercet_cloud_array_t;

// Points, array by array.
typedef struct {
  size_t count;
  // x, y and z, which are all TERCET_I32, TERCET_F32 or TERCET_F64; then any other columns.
  const tercet_cloud_array_t *arrays;
  size_t array_count;
  // A TERCET_I32 coordinate `n` stands for `n * scale + offset`. Others do not use these.
  double scale[3];
  double offset[3];
  // The coordinate reference system, as WKT or an "EPSG:" code; `data` is NULL for none.
  tercet_text_t crs;
} tercet_cloud_t;

// Why and where a call failed. A position that does not apply is TERCET_NONE.
typedef struct {
  tercet_status_t status;
  // A stable name that is finer than `status`, such as "overrun" or "Checksum". For SEMQ it is
  // the class, such as "FormatError".
  const char *kind;
  // The place and the cause, for people.
  const char *message;
  // SEMQ: the row, in input order.
  uint64_t row;
  // SEMQ: the coordinate, unit, manifest pair, config field, part or null.
  uint64_t field;
  // SEMQ: a file's malformed section or, for TERCET_INTEGRITY, 0 for the content digest and 1
  // for the state id.
  uint64_t section;
  // .sec: the chunk.
  uint64_t chunk;
  // .sec and SECS-II: the byte, from 0.
  uint64_t offset;
  // SML, JSON and hex: the line, from 1.
  uint64_t line;
  // SML, JSON and hex: the character in the line, from 1.
  uint64_t column;
  // SECS-II bytes: the child to take at each level to reach the item.
  const size_t *path;
  size_t path_len;
} tercet_error_t;

// Where and when points lie. Each `min` is above its `max` if there are none.
typedef struct {
  double min[3];
  double max[3];
  double min_time;
  double max_time;
} tercet_cloud_extent_t;

// A chunk: a compact group of points that can be read alone.
typedef struct {
  size_t points;
  tercet_cloud_extent_t extent;
} tercet_cloud_chunk_t;

// What a file's index says.
typedef struct {
  uint64_t points;
  tercet_cloud_extent_t extent;
  const tercet_cloud_chunk_t *chunks;
  size_t chunk_count;
  // The names of the columns and bit fields besides x, y and z.
  const tercet_text_t *columns;
  size_t column_count;
  // `data` is NULL for none.
  tercet_text_t crs;
} tercet_cloud_info_t;

// The shape of a query's region: one of TERCET_CLOUD_EVERYWHERE to TERCET_CLOUD_FRUSTUM.
typedef uint32_t tercet_cloud_shape_t;

// What to read. All zeros, like a NULL query, is everything.
typedef struct {
  tercet_cloud_shape_t shape;
  // The numbers that `shape` takes, in real coordinates. The boundary is inside.
  const double *region;
  size_t region_len;
  // The first and the last time, or NULL.
  const double *time;
  // The columns to read besides x, y and z; NULL for all. A bit field brings its whole byte.
  const tercet_text_t *columns;
  size_t column_count;
  // Gives arrays as the file holds them. By default, coordinates and scaled columns are real
  // doubles, and each bit field is an array of its own.
  bool stored;
} tercet_cloud_query_t;

// Bytes that the caller owns, until `tercet_buffer_free`. Text is followed by a NUL that `len`
// does not count.
typedef struct {
  uint8_t *data;
  size_t len;
  // For the library's use.
  size_t capacity;
} tercet_buffer_t;

// How a cloud is stored. All zeros, like NULL options, is the default, which loses nothing.
typedef struct {
  // Uses simpler models: a larger file that is quicker to write and read.
  bool fast;
  // Gives up the order of the points for a smaller file.
  bool any_order;
  // Groups points into chunks along a Morton curve, not a Hilbert curve.
  bool morton;
  // Makes time the curve's fourth dimension.
  bool with_time;
  // Keeps each coordinate only to within half of this step.
  double precision;
  // The most points in a chunk, which is the unit that a query reads.
  size_t chunk_points;
  // The most points that writer and reader hold at a time.
  size_t window_points;
} tercet_cloud_options_t;

// A message's header with the bytes of its body, or the bytes of an item alone.
typedef struct {
  // One SECS-II item; empty for a message that has only a header.
  const uint8_t *body;
  size_t body_len;
  // False for an item alone, to which the fields below do not apply.
  bool has_header;
  uint8_t stream;
  uint8_t function;
  // The W bit.
  bool wait;
  uint16_t device_id;
  // HSMS's presentation and session types. Both are 0 in a data message.
  uint8_t ptype;
  uint8_t stype;
  uint32_t system_bytes;
} tercet_secs_message_t;

// A text form: TERCET_SECS_SML, TERCET_SECS_JSON or TERCET_SECS_EXPLAINED.
typedef uint32_t tercet_secs_form_t;

// Which declared counts in SML must match their values. Any other wrong count is a warning.
typedef uint32_t tercet_secs_counts_t;

// How text is read and printed. All zeros, like NULL options, is classic SML.
typedef struct {
  tercet_secs_form_t form;
  tercet_secs_counts_t counts;
  // The encoding of A items, such as "gbk"; `data` is NULL to keep their bytes as they are.
  tercet_text_t encoding;
  // Reads any number of messages and items, not exactly one.
  bool many;
  // Prints SML on one line.
  bool one_line;
  // Prints the names of standard messages and their items as comments.
  bool names;
} tercet_secs_options_t;

// What a text held.
typedef struct {
  // SML gives no device id or system bytes, so they are 0.
  const tercet_secs_message_t *messages;
  size_t count;
  // The wrong counts that were let through; empty if there were none.
  tercet_text_t warnings;
} tercet_secs_parsed_info_t;

// One of SEMQ_ORBIT, SEMQ_PHASE and SEMQ_QUANT.
typedef uint32_t semq_operator_t;

// How vectors become rows. Every function that takes one checks it.
typedef struct {
  semq_operator_t op;
  // Coordinates in a vector, 1 to 65536.
  uint32_t dim;
  uint32_t parameter;
} semq_config_t;

// SEMQ_U64 or SEMQ_UTF8.
typedef uint32_t semq_id_kind_t;

// `count` ids: `numbers` or `texts`, as `kind` says.
typedef struct {
  semq_id_kind_t kind;
  size_t count;
  const uint64_t *numbers;
  const tercet_text_t *texts;
} semq_ids_t;

// A manifest's key and its value.
typedef struct {
  tercet_text_t key;
  tercet_text_t value;
} semq_pair_t;

// What follows from a config.
typedef struct {
  size_t units_per_row;
  size_t bytes_per_vector;
  // For quant, where the last bin would end; otherwise 0.
  float max_magnitude;
  uint32_t rule_revision;
  // The config as a .semq file holds it.
  uint8_t bytes[13];
} semq_config_info_t;

// A manifest key whose value differs. Where the key is absent, the value's `data` is NULL.
typedef struct {
  tercet_text_t key;
  tercet_text_t before;
  tercet_text_t after;
} semq_manifest_change_t;

// A diff's report. Each list is in id order.
typedef struct {
  semq_config_t config;
  uint8_t reference_id[32];
  uint8_t candidate_id[32];
  semq_ids_t added;
  semq_ids_t removed;
  semq_ids_t changed;
  // For each changed id, how many of its units differ.
  const uint32_t *hamming;
  uint64_t n_unchanged;
  const semq_manifest_change_t *manifest_changes;
  size_t manifest_change_count;
} semq_diff_info_t;

// One id: `number` or `text`, as `kind` says.
typedef struct {
  semq_id_kind_t kind;
  uint64_t number;
  tercet_text_t text;
} semq_id_t;

// A unit whose symbol differs.
typedef struct {
  uint32_t unit;
  uint8_t reference;
  uint8_t candidate;
} semq_unit_t;

// What an encoding holds, but for its ids.
typedef struct {
  semq_config_t config;
  semq_id_kind_t id_kind;
  size_t count;
  // `count` rows of `bytes_per_vector`, in id order.
  const uint8_t *rows;
  size_t bytes_per_vector;
  // In the order of the keys' bytes.
  const semq_pair_t *manifest;
  size_t pairs;
  // Identifies the config, ids and rows.
  uint8_t content_digest[32];
  // Identifies the content and the manifest.
  uint8_t state_id[32];
} semq_encoding_info_t;

// Flags for checks beyond the five that always apply.
typedef uint32_t semq_check_t;

// A floor's numbers, and where they were measured.
typedef struct {
  semq_config_t config;
  semq_id_kind_t id_kind;
  uint8_t reference_id[32];
  uint64_t nulls;
  uint64_t changed_rows;
  uint64_t total_rows;
  uint64_t hamming;
  // SEMQ_NONE without per-row data.
  uint64_t max_hamming;
  // SEMQ_NONE without per-row data.
  uint64_t distinct_nulls;
} semq_floor_info_t;

// What a verdict holds.
typedef struct {
  bool passed;
  // The name of every check that failed, such as "changed_ratio".
  const tercet_text_t *reasons;
  size_t reason_count;
  // The rows that failed the per-row check.
  semq_ids_t rows;
} semq_verdict_info_t;

#define TERCET_U8 0

#define TERCET_I8 1

#define TERCET_U16 2

#define TERCET_I16 3

#define TERCET_U32 4

#define TERCET_I32 5

#define TERCET_U64 6

#define TERCET_I64 7

#define TERCET_F32 8

#define TERCET_F64 9

#define TERCET_CLOUD_EVERYWHERE 0

// xmin, ymin, xmax, ymax; or xmin, ymin, zmin, xmax, ymax, zmax.
#define TERCET_CLOUD_BOX 1

// x, y, z, radius.
#define TERCET_CLOUD_SPHERE 2

// A camera, a matrix or six planes, as `tercet cloud query --frustum` takes them.
#define TERCET_CLOUD_FRUSTUM 3

#define TERCET_SECS_SML 0

// JSON that loses nothing, such as {"U2":[7,8]}.
#define TERCET_SECS_JSON 1

// Each byte beside its meaning; only for printing. For faulty bytes, the last row names the fault.
#define TERCET_SECS_EXPLAINED 2

// Those of lists, since a wrong one may mean a lost line.
#define TERCET_SECS_CHECK_LISTS 0

#define TERCET_SECS_CHECK_ALL 1

#define TERCET_SECS_CHECK_NONE 2

// The parameter is the scale, 1 to 2^30, and usually 50.
#define SEMQ_ORBIT 0

// The parameter is the number of sectors, 2 to 256.
#define SEMQ_PHASE 1

// The parameter is the number of bins, 2 to 64.
#define SEMQ_QUANT 2

// No single row may move further than any row of a null did.
#define SEMQ_CHECK_PER_ROW 1

// Ids are numbers.
#define SEMQ_U64 0

// Ids are text of 1 to 4096 bytes with no NUL.
#define SEMQ_UTF8 1

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0".
const char *tercet_version(void);

// Lends the arrays.
tercet_cloud_t tercet_cloud_points_view(const tercet_cloud_points_t *points);

// Frees points.
void tercet_cloud_points_free(tercet_cloud_points_t *points);

// Reads the index of a .sec file. The bytes are not copied, and must stay as they are until the
// reader is freed. Map a large file, and a query touches only the chunks that it needs.
tercet_status_t tercet_cloud_open(const uint8_t *bytes,
                                  size_t len,
                                  tercet_cloud_reader_t **out,
                                  tercet_error_t **error);

// Frees a reader. Points read from it stay valid.
void tercet_cloud_reader_free(tercet_cloud_reader_t *reader);

// Lends the totals, the chunks' extents and the columns' names.
tercet_cloud_info_t tercet_cloud_info(const tercet_cloud_reader_t *reader);

// Decodes the points that `query` matches, in their original order.
tercet_status_t tercet_cloud_read(const tercet_cloud_reader_t *reader,
                                  const tercet_cloud_query_t *query,
                                  tercet_cloud_points_t **out,
                                  tercet_error_t **error);

// Decodes the points of one chunk that `query` matches, so that a cloud of any size can be read
// in little memory.
tercet_status_t tercet_cloud_read_chunk(const tercet_cloud_reader_t *reader,
                                        size_t chunk,
                                        const tercet_cloud_query_t *query,
                                        tercet_cloud_points_t **out,
                                        tercet_error_t **error);

// Decodes the points that `query` matches as packed little-endian records: x, y, z and then each
// column, as stored. For a cloud that came from LAS, these are its point records.
tercet_status_t tercet_cloud_read_records(const tercet_cloud_reader_t *reader,
                                          const tercet_cloud_query_t *query,
                                          tercet_buffer_t *out,
                                          tercet_error_t **error);

// Decodes a whole .sec file, keeps nothing, and checks every byte of it.
tercet_status_t tercet_cloud_verify(const uint8_t *bytes, size_t len, tercet_error_t **error);

// Encodes points as a .sec file. Customary names, such as "gps_time" or "red", pick the models.
tercet_status_t tercet_cloud_encode(const tercet_cloud_t *cloud,
                                    const tercet_cloud_options_t *options,
                                    tercet_buffer_t *out,
                                    tercet_error_t **error);

// Encodes the points that `query` matches as a new .sec file, with the schema, frames and
// attachments of the old one.
tercet_status_t tercet_cloud_extract(const tercet_cloud_reader_t *reader,
                                     const tercet_cloud_query_t *query,
                                     const tercet_cloud_options_t *options,
                                     tercet_buffer_t *out,
                                     tercet_error_t **error);

// Frees an error.
void tercet_error_free(tercet_error_t *error);

// Frees a buffer's bytes and leaves it empty.
void tercet_buffer_free(tercet_buffer_t *buffer);

// Borrows a C string as text.
tercet_text_t tercet_text(const char *string);

// Reads the HSMS frame at `*offset` in `bytes`, and moves `*offset` past it. The body is lent from
// `bytes`, and is not checked. TERCET_TRUNCATED means that the frame is not all there yet.
tercet_status_t tercet_secs_frame_decode(const uint8_t *bytes,
                                         size_t len,
                                         size_t *offset,
                                         tercet_secs_message_t *out,
                                         tercet_error_t **error);

// Checks a message's body, and gives its HSMS frame.
tercet_status_t tercet_secs_frame_encode(const tercet_secs_message_t *message,
                                         tercet_buffer_t *out,
                                         tercet_error_t **error);

// Encodes SML, in any common dialect, or JSON. SML need not be UTF-8.
tercet_status_t tercet_secs_parse(tercet_text_t text,
                                  const tercet_secs_options_t *options,
                                  tercet_secs_parsed_t **out,
                                  tercet_error_t **error);

// Lends the messages and items.
tercet_secs_parsed_info_t tercet_secs_parsed_info(const tercet_secs_parsed_t *parsed);

// Frees the messages and their bodies.
void tercet_secs_parsed_free(tercet_secs_parsed_t *parsed);

// The bytes of hex as people paste it: plain, with commas or 0x, or an xxd or Wireshark dump.
tercet_status_t tercet_secs_parse_hex(tercet_text_t text,
                                      tercet_buffer_t *out,
                                      tercet_error_t **error);

// Checks a message or an item, and prints it. An error's offset counts from the start of `body`.
tercet_status_t tercet_secs_print(const tercet_secs_message_t *message,
                                  const tercet_secs_options_t *options,
                                  tercet_buffer_t *out,
                                  tercet_error_t **error);

// Makes a codec. Floats must round to nearest, here and in `semq_codec_encode`.
tercet_status_t semq_codec_new(semq_config_t config, semq_codec_t **out, tercet_error_t **error);

// Frees a codec.
void semq_codec_free(semq_codec_t *codec);

// Encodes one finite vector of unit length for each id. `floats` is `ids.count * dim`.
tercet_status_t semq_codec_encode(const semq_codec_t *codec,
                                  const float *vectors,
                                  size_t floats,
                                  semq_ids_t ids,
                                  const semq_pair_t *manifest,
                                  size_t pairs,
                                  semq_encoding_t **out,
                                  tercet_error_t **error);

// Writes every unit's representative, in id order. `floats` is the number of rows times `dim`.
tercet_status_t semq_codec_decode(const semq_codec_t *codec,
                                  const semq_encoding_t *encoding,
                                  float *vectors,
                                  size_t floats,
                                  tercet_error_t **error);

// Writes every unit's symbol, in id order. `len` is the number of rows times `units_per_row`.
tercet_status_t semq_codec_unpack(const semq_codec_t *codec,
                                  const semq_encoding_t *encoding,
                                  uint8_t *symbols,
                                  size_t len,
                                  tercet_error_t **error);

// Checks a config, and describes it.
tercet_status_t semq_config_info(semq_config_t config,
                                 semq_config_info_t *out,
                                 tercet_error_t **error);

// Reads a config's 13 bytes.
tercet_status_t semq_config_load(const uint8_t *bytes,
                                 size_t len,
                                 semq_config_t *out,
                                 tercet_error_t **error);

// The vector instructions in use, such as "avx2", "neon" or "simd128".
tercet_text_t semq_backend(void);

// Compares two encodings with the same config and id kind.
tercet_status_t semq_encoding_diff(const semq_encoding_t *reference,
                                   const semq_encoding_t *candidate,
                                   semq_diff_t **out,
                                   tercet_error_t **error);

// Frees a diff.
void semq_diff_free(semq_diff_t *diff);

// Lends the report.
semq_diff_info_t semq_diff_info(const semq_diff_t *diff);

// Writes the units that moved in the row of `id`, which both states must have, and gives their
// number. That is the row's hamming distance, so a `capacity` of `units_per_row` always suffices.
tercet_status_t semq_diff_units(const semq_diff_t *diff,
                                semq_id_t id,
                                semq_unit_t *units,
                                size_t capacity,
                                size_t *out,
                                tercet_error_t **error);

// The report as JSON text, in SEMQ's report schema.
tercet_status_t semq_diff_json(const semq_diff_t *diff,
                               tercet_buffer_t *out,
                               tercet_error_t **error);

// The diff in one line of text.
tercet_status_t semq_diff_summary(const semq_diff_t *diff,
                                  tercet_buffer_t *out,
                                  tercet_error_t **error);

// What kind of change this is, as JSON text. What is within `floor`, which may be NULL, is noise.
tercet_status_t semq_diff_explain(const semq_diff_t *diff,
                                  const semq_floor_t *floor,
                                  tercet_buffer_t *out,
                                  tercet_error_t **error);

// Builds an encoding from packed rows, one for each id, in any order.
tercet_status_t semq_encoding_new(semq_config_t config,
                                  const uint8_t *rows,
                                  size_t len,
                                  semq_ids_t ids,
                                  const semq_pair_t *manifest,
                                  size_t pairs,
                                  semq_encoding_t **out,
                                  tercet_error_t **error);

// Copies and verifies the bytes of a .semq file.
tercet_status_t semq_encoding_load(const uint8_t *bytes,
                                   size_t len,
                                   semq_encoding_t **out,
                                   tercet_error_t **error);

// The bytes of the .semq file.
tercet_status_t semq_encoding_save(const semq_encoding_t *encoding,
                                   tercet_buffer_t *out,
                                   tercet_error_t **error);

// Joins one or more encodings with the same config, id kind and manifest, and no id in common.
tercet_status_t semq_encoding_concat(const semq_encoding_t *const *parts,
                                     size_t count,
                                     semq_encoding_t **out,
                                     tercet_error_t **error);

// Frees an encoding. A diff made from it stays valid.
void semq_encoding_free(semq_encoding_t *encoding);

// Lends the rows, manifest and digests.
semq_encoding_info_t semq_encoding_info(const semq_encoding_t *encoding);

// Lends the ids, in ascending order.
semq_ids_t semq_encoding_ids(const semq_encoding_t *encoding);

// Lends the packed row of `id`, or gives NULL if there is none.
tercet_status_t semq_encoding_get(const semq_encoding_t *encoding,
                                  semq_id_t id,
                                  const uint8_t **out,
                                  tercet_error_t **error);

// Builds a floor without per-row data. `reference_id` has 32 bytes.
tercet_status_t semq_floor_new(semq_config_t config,
                               semq_id_kind_t id_kind,
                               const uint8_t *reference_id,
                               uint64_t nulls,
                               uint64_t changed_rows,
                               uint64_t total_rows,
                               uint64_t hamming,
                               semq_floor_t **out,
                               tercet_error_t **error);

// Measures a floor from the diffs of one reference with its nulls.
tercet_status_t semq_floor_measure(const semq_diff_t *const *nulls,
                                   size_t count,
                                   semq_floor_t **out,
                                   tercet_error_t **error);

// Like `semq_floor_measure`, and also records the data that `checks` need.
tercet_status_t semq_floor_measure_for(const semq_diff_t *const *nulls,
                                       size_t count,
                                       semq_check_t checks,
                                       semq_floor_t **out,
                                       tercet_error_t **error);

// Reads a floor's JSON form.
tercet_status_t semq_floor_load(const uint8_t *json,
                                size_t len,
                                semq_floor_t **out,
                                tercet_error_t **error);

// The floor's JSON text, byte for byte as SEMQ writes it.
tercet_status_t semq_floor_save(const semq_floor_t *floor,
                                tercet_buffer_t *out,
                                tercet_error_t **error);

// The floor's numbers.
semq_floor_info_t semq_floor_info(const semq_floor_t *floor);

// Frees a floor.
void semq_floor_free(semq_floor_t *floor);

// Whether a diff passes the five standard checks.
tercet_status_t semq_diff_within(const semq_diff_t *diff,
                                 const semq_floor_t *floor,
                                 bool *out,
                                 tercet_error_t **error);

// Judges a diff by the five standard checks and by `checks`, and names every one that fails.
tercet_status_t semq_diff_evaluate(const semq_diff_t *diff,
                                   const semq_floor_t *floor,
                                   semq_check_t checks,
                                   semq_verdict_t **out,
                                   tercet_error_t **error);

// Lends what a verdict holds.
semq_verdict_info_t semq_verdict_info(const semq_verdict_t *verdict);

// Frees a verdict.
void semq_verdict_free(semq_verdict_t *verdict);

// Limits each call to `count` threads, the caller's included; 0 restores the default, every core.
// No result depends on it. Threads live for one call, and small inputs never start one.
void tercet_set_threads(size_t count);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TERCET_H */
