// What the conformance runners share. Each turns a case into JSON, to compare with the vectors.
#pragma once

#include <jansson.h>
#include <tercet.h>

// The error of the last failed call in this case.
extern tercet_error_t *failure;
#define TRY(call) do { if ((call) != TERCET_OK) return NULL; } while (0)

// Gives back `pointer`, and frees it when the case ends.
void *defer(void (*release)(void *), void *pointer);
#define DEFER(release, pointer) defer((void (*)(void *))(release), pointer)

// Zeroed memory, and an empty buffer, that are freed when the case ends.
void *scratch(size_t size);
tercet_buffer_t *buffer(void);

typedef struct { uint8_t *data; size_t len; } bytes_t;

// The bytes of a hex string, or of an array of them.
bytes_t from_hex(json_t *hex);
bytes_t read_file(const char *folder, const char *name);
tercet_text_t text_of(json_t *string);
json_t *to_hex(const uint8_t *data, size_t len);
json_t *to_string(tercet_text_t text);
json_t *to_text(const tercet_buffer_t *text);
json_t *to_position(uint64_t position);
json_t *sha256(const uint8_t *data, size_t len);
bool is(json_t *string, const char *value);

// Whether `found` has every key of `expected`, with the same value.
bool covers(json_t *found, json_t *expected);

// Judges every line of a file, prints a summary, and returns the number of failures.
int run_file(const char *folder, const char *name, bool (*passes)(json_t *test));

int run_semq(void);
int run_secs(void);
int run_cloud(void);
