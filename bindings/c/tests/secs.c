// Runs conformance/secs.
#include <string.h>

#include "support.h"

#define GET(key) json_object_get(test, key)

static bool equals(json_t *found, json_t *expected) { return json_equal(DEFER(json_decref, found), expected); }

static json_t *print(const tercet_secs_message_t *message, tercet_secs_form_t form) {
  tercet_buffer_t *text = buffer();
  TRY(tercet_secs_print(message, &(tercet_secs_options_t){.form = form}, text, &failure));
  return to_text(text);
}

static const tercet_secs_message_t *parse(json_t *text, tercet_secs_form_t form) {
  tercet_secs_options_t options = {.form = form, .counts = TERCET_SECS_CHECK_ALL};
  tercet_secs_parsed_t *parsed;
  TRY(tercet_secs_parse(text_of(text), &options, &parsed, &failure));
  return tercet_secs_parsed_info(DEFER(tercet_secs_parsed_free, parsed)).messages;
}

static bool has_body(const tercet_secs_message_t *message, json_t *hex) {
  return message && equals(to_hex(message->body, message->body_len), hex);
}

static bool prints_as_expected(const tercet_secs_message_t *message, json_t *test) {
  return equals(print(message, TERCET_SECS_SML), GET("sml")) && equals(print(message, TERCET_SECS_JSON), GET("json"));
}

static tercet_secs_message_t item_of(json_t *hex) {
  bytes_t bytes = from_hex(hex);
  return (tercet_secs_message_t){.body = bytes.data, .body_len = bytes.len};
}

static bool item_passes(json_t *test) {
  tercet_secs_message_t item = item_of(GET("hex"));
  return prints_as_expected(&item, test) && has_body(parse(GET("sml"), TERCET_SECS_SML), GET("shortest")) &&
         has_body(parse(GET("json"), TERCET_SECS_JSON), GET("shortest"));
}

static bool frames_as_expected(const tercet_secs_message_t *parsed, json_t *test) {
  if (!parsed) return false;
  tercet_secs_message_t message = *parsed;
  tercet_buffer_t *frame = buffer();
  message.device_id = json_integer_value(GET("device_id"));
  message.system_bytes = json_integer_value(GET("system_bytes"));
  return !tercet_secs_frame_encode(&message, frame, &failure) && equals(to_hex(frame->data, frame->len), GET("hex"));
}

static bool frame_passes(json_t *test) {
  bytes_t frame = from_hex(GET("hex"));
  tercet_secs_message_t message;
  return !tercet_secs_frame_decode(frame.data, frame.len, &(size_t){0}, &message, &failure) && prints_as_expected(&message, test) &&
         message.device_id == json_integer_value(GET("device_id")) &&
         frames_as_expected(parse(GET("sml"), TERCET_SECS_SML), test) &&
         frames_as_expected(parse(GET("json"), TERCET_SECS_JSON), test);
}

static bool byte_error_passes(json_t *test) {
  tercet_secs_message_t item = item_of(GET("hex"));
  if (DEFER(json_decref, print(&item, TERCET_SECS_SML))) return false;
  json_t *path = json_array();
  for (size_t i = 0; i < failure->path_len; i++) json_array_append_new(path, json_integer(failure->path[i]));
  return equals(path, GET("path")) && is(GET("kind"), failure->kind) && equals(to_position(failure->offset), GET("offset"));
}

static bool dialect_passes(json_t *test) {
  const tercet_secs_message_t *message = parse(GET("sml"), TERCET_SECS_SML);
  if (!has_body(message, GET("hex"))) return false;
  if (!message->has_header) return json_is_null(GET("stream"));
  json_t *header = json_pack("{si si sb}", "stream", message->stream, "function", message->function, "wait", message->wait);
  return covers(test, DEFER(json_decref, header));
}

static bool failed_in_place(json_t *test) {
  return equals(to_position(failure->line), GET("line")) && equals(to_position(failure->column), GET("column"));
}

static bool sml_error_passes(json_t *test) {
  if (parse(GET("sml"), TERCET_SECS_SML)) return false;
  size_t index;
  json_t *word;
  json_array_foreach(GET("words"), index, word) {
    if (!strstr(failure->message, json_string_value(word))) return false;
  }
  return is(GET("kind"), failure->kind) && failed_in_place(test);
}

static bool hex_passes(json_t *test) {
  tercet_buffer_t *bytes = buffer();
  if (tercet_secs_parse_hex(text_of(GET("text")), bytes, &failure)) return failed_in_place(test);
  return equals(to_hex(bytes->data, bytes->len), GET("hex"));
}

int run_secs(void) {
  return run_file("secs", "items.jsonl", item_passes) + run_file("secs", "frames.jsonl", frame_passes) +
         run_file("secs", "byte-errors.jsonl", byte_error_passes) + run_file("secs", "dialects.jsonl", dialect_passes) +
         run_file("secs", "sml-errors.jsonl", sml_error_passes) + run_file("secs", "hex.jsonl", hex_passes);
}
