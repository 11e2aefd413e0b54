#include "support.h"

#include <sha2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

tercet_error_t *failure;

typedef struct deferred {
  void (*release)(void *);
  void *pointer;
  struct deferred *next;
} deferred_t;

static deferred_t *deferred;

void *defer(void (*release)(void *), void *pointer) {
  deferred_t *entry = malloc(sizeof *entry);
  *entry = (deferred_t){release, pointer, deferred};
  deferred = entry;
  return pointer;
}

static void end_case(void) {
  while (deferred) {
    deferred_t *entry = deferred;
    deferred = entry->next;
    entry->release(entry->pointer);
    free(entry);
  }
  tercet_error_free(failure);
  failure = NULL;
}

void *scratch(size_t size) { return defer(free, calloc(size, 1)); }

tercet_buffer_t *buffer(void) { return DEFER(tercet_buffer_free, scratch(sizeof(tercet_buffer_t))); }

static int digit(char c) { return c <= '9' ? c - '0' : c - 'a' + 10; }

bytes_t from_hex(json_t *hex) {
  json_t *parts = DEFER(json_decref, json_is_array(hex) ? json_incref(hex) : json_pack("[O]", hex));
  json_t *part;
  size_t index, len = 0;
  json_array_foreach(parts, index, part) len += json_string_length(part) / 2;
  uint8_t *data = scratch(len), *next = data;
  json_array_foreach(parts, index, part) {
    for (const char *c = json_string_value(part); *c; c += 2) *next++ = digit(c[0]) << 4 | digit(c[1]);
  }
  return (bytes_t){data, len};
}

static FILE *open_file(const char *folder, const char *name) {
  char path[256];
  snprintf(path, sizeof path, "conformance/%s/%s", folder, name);
  FILE *file = fopen(path, "rb");
  if (!file) {
    perror(path);
    exit(2);
  }
  return file;
}

bytes_t read_file(const char *folder, const char *name) {
  FILE *file = open_file(folder, name);
  fseek(file, 0, SEEK_END);
  size_t len = ftell(file);
  uint8_t *data = scratch(len);
  rewind(file);
  len = fread(data, 1, len, file);
  fclose(file);
  return (bytes_t){data, len};
}

tercet_text_t text_of(json_t *string) {
  return (tercet_text_t){json_string_value(string), json_string_length(string)};
}

json_t *to_hex(const uint8_t *data, size_t len) {
  char *digits = scratch(2 * len + 1);
  for (size_t i = 0; i < 2 * len; i++) digits[i] = "0123456789abcdef"[data[i / 2] >> (i % 2 ? 0 : 4) & 15];
  return json_string(digits);
}

json_t *to_string(tercet_text_t text) { return text.data ? json_stringn(text.data, text.len) : json_null(); }

json_t *to_text(const tercet_buffer_t *text) {
  return text->data[text->len] == 0 ? json_stringn((char *)text->data, text->len) : json_null();
}

json_t *to_position(uint64_t position) { return position == TERCET_NONE ? json_null() : json_integer(position); }

json_t *sha256(const uint8_t *data, size_t len) {
  char digits[SHA256_DIGEST_STRING_LENGTH];
  return json_string(SHA256Data(data, len, digits));
}

bool is(json_t *string, const char *value) {
  return json_is_string(string) && strcmp(json_string_value(string), value) == 0;
}

bool covers(json_t *found, json_t *expected) {
  const char *key;
  json_t *value;
  json_object_foreach(expected, key, value) {
    if (!json_equal(json_object_get(found, key), value)) {
      char *shown = defer(free, json_dumps(json_object_get(found, key), JSON_ENCODE_ANY));
      fprintf(stderr, "  %s is %.200s\n", key, shown ? shown : "absent");
      return false;
    }
  }
  return json_object_size(expected) > 0;
}

int run_file(const char *folder, const char *name, bool (*passes)(json_t *test)) {
  FILE *file = open_file(folder, name);
  char *line = NULL;
  size_t capacity = 0;
  int cases = 0, failures = 0;
  while (getline(&line, &capacity, file) > 0) {
    json_t *test = DEFER(json_decref, json_loads(line, JSON_ALLOW_NUL, NULL));
    cases++;
    if (!test || !passes(test)) {
      failures++;
      fprintf(stderr, "%s:%d fails: %s\n", name, cases, failure ? failure->message : "wrong result");
    }
    end_case();
  }
  free(line);
  fclose(file);
  printf("C: %d of %d cases of %s/%s pass\n", cases - failures, cases, folder, name);
  return cases ? failures : 1;
}

int main(void) { return run_semq() + run_secs() + run_cloud() != 0; }
