/* As a plug-in's host: loads the self-contained library, computes, and unloads it, three times.
 * The arguments are the library and square.safetensors. It reads Linux's /proc. */

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickgraph/tickgraph.h>

#define REQUIRE(condition) require(condition, #condition)
#define CALL(function, ...) ((__typeof__(&function))dlsym(library, #function))(__VA_ARGS__)

static void require(int holds, const char* what) {
  if (holds) return;
  printf("failed: %s\n", what);
  exit(1);
}

static int has_line_with(const char* path, const char* text) {
  char line[4096];
  int found = 0;
  FILE* file = fopen(path, "r");
  REQUIRE(file != NULL);
  while (fgets(line, sizeof line, file) != NULL) found = found || strstr(line, text) != NULL;
  fclose(file);
  return found;
}

int main(int count, char** words) {
  static float values[512 * 512];
  const size_t size = sizeof values / sizeof *values;
  REQUIRE(count == 3);
  for (int round = 0; round < 3; ++round) {
    void* library = dlopen(words[1], RTLD_NOW);
    tg_model* model = NULL;
    tg_var x = 0, y = 0, absent = 0;
    REQUIRE(library != NULL && has_line_with("/proc/self/maps", "libtickgraph-c"));
    for (size_t i = 0; i < size; ++i) values[i] = 1;
    REQUIRE(CALL(tg_set_threads, 4) == TG_OK);
    REQUIRE(CALL(tg_load, words[2], TG_FLOAT, NULL, &model) == TG_OK);
    REQUIRE(CALL(tg_input, model, 0, &x) == TG_OK && CALL(tg_output, model, 0, &y) == TG_OK);
    REQUIRE(CALL(tg_set_float, model, x, values, size, NULL) == TG_OK);
    REQUIRE(CALL(tg_get_float, model, y, values, size) == TG_OK && values[size - 1] == 512);
    /* A failure throws inside, and leaves this thread a message. */
    REQUIRE(CALL(tg_find, model, "absent", &absent) == TG_REFUSED);
    REQUIRE(has_line_with("/proc/self/status", "Threads:\t1\n"));
    REQUIRE(CALL(tg_model_free, model) == TG_OK);
    REQUIRE(dlclose(library) == 0 && !has_line_with("/proc/self/maps", "libtickgraph-c"));
  }
  return 0;
}
