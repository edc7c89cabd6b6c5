/* An audio effect whose model lies in the program's own bytes. It takes blocks of whatever length
 * the host sends, and checks them against the model run on the whole signal. */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tickgraph/tickgraph.h>

static const unsigned char model_bytes[] = {
#include "effect_bytes.h"
};

enum { length = 4800, longest_block = 64 };

static void check(tg_status status) {
  if (status == TG_OK) return;
  fprintf(stderr, "%s\n", tg_message());
  exit(1);
}

/* What the audio thread calls. After the longest block, it allocates nothing. */
static void process(tg_function* effect, const float* dry, float* wet, size_t count) {
  const tg_shape shape = {3, {1, (int64_t)count, 1}};
  check(tg_function_set_float(effect, 0, dry, count, &shape));
  check(tg_function_run(effect));
  check(tg_function_get_float(effect, 0, wet, count));
  check(tg_function_tick(effect));
}

int main(void) {
  static float dry[length], wet[length], whole[length];
  for (size_t t = 0; t < length; ++t) dry[t] = sinf(0.05f * (float)t) * cosf(0.003f * (float)t);

  tg_model *model, *stream;
  tg_function* effect;
  size_t latency;
  check(tg_load_memory(model_bytes, sizeof model_bytes, TG_FLOAT, NULL, &model));
  check(tg_stream(model, 1, &stream));
  check(tg_latency(stream, 0, &latency));
  check(tg_compile(stream, &effect));

  for (size_t start = 0, count = longest_block; start < length; start += count) {
    if (start > 0) count = 1 + (7 * count + 3) % 61;
    if (count > length - start) count = length - start;
    process(effect, dry + start, wet + start, count);
  }

  const tg_shape shape = {3, {1, length, 1}};
  tg_var in, out;
  check(tg_find(model, "dry", &in));
  check(tg_find(model, "wet", &out));
  check(tg_set_float(model, in, dry, length, &shape));
  check(tg_get_float(model, out, whole, length));

  size_t differing = 0;
  float peak = 0;
  for (size_t t = latency; t < length; ++t) {
    differing += !(fabsf(wet[t] - whole[t - latency]) < 1e-5f);
    peak = fmaxf(peak, fabsf(wet[t]));
  }
  printf("latency %d samples, peak %.3f, %d samples differ from the whole signal's\n", (int)latency,
         peak, (int)differing);

  tg_function_free(effect);
  tg_model_free(stream);
  tg_model_free(model);
  return differing == 0 && peak > 0.01f ? 0 : 1;
}
