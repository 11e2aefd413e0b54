// The same as src/main.rs, through the C library.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tercet.h>
#include <time.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int count, char **arguments) {
  FILE *file = count == 5 ? fopen(arguments[1], "rb") : NULL;
  if (!file || fseek(file, 0, SEEK_END)) return 2;
  uint32_t dim = atoi(arguments[2]);
  size_t floats = ftell(file) / sizeof(float), rows = floats / dim;
  float *vectors = malloc(floats * sizeof(float));
  uint64_t *numbers = malloc(rows * sizeof(uint64_t));
  for (size_t row = 0; row < rows; row++) numbers[row] = row;
  rewind(file);
  if (fread(vectors, sizeof(float), floats, file) != floats) return 2;

  semq_codec_t *codec;
  semq_encoding_t *state = NULL;
  double best = INFINITY;
  tercet_set_threads(atoi(arguments[3]));
  if (semq_codec_new((semq_config_t){SEMQ_QUANT, dim, 4}, &codec, NULL)) return 2;
  for (int repeats = atoi(arguments[4]); repeats; repeats--) {
    semq_encoding_free(state);
    double start = now();
    if (semq_codec_encode(codec, vectors, floats, (semq_ids_t){SEMQ_U64, rows, numbers, NULL}, NULL, 0, &state, NULL)) return 2;
    best = fmin(best, now() - start);
  }
  printf("%.9f ", best);
  semq_encoding_info_t info = semq_encoding_info(state);
  for (int i = 0; i < 32; i++) printf("%02x", info.state_id[i]);
}
