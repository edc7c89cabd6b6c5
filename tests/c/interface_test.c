/* The C interface, from C. Its argument is the folder with the models of write_models.cpp. */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickgraph/tickgraph.h>
#include <wchar.h>

static const char* folder;
static tg_type type;
static int failures;

static void check(int holds, const char* what, int line) {
  if (holds) return;
  printf("line %d, type %d: %s\n  the last message: %s\n", line, type, what, tg_message());
  ++failures;
}

static int are_near(const double* got, const double* wanted, size_t count) {
  const double tolerance = type == TG_FLOAT ? 1e-5 : 1e-13;
  for (size_t i = 0; i < count; ++i) {
    if (!(fabs(got[i] - wanted[i]) <= tolerance * (1 + fabs(wanted[i])))) return 0;
  }
  return 1;
}

static int holds(tg_model* model, tg_var var, const double* wanted, size_t count) {
  double got[16];
  return tg_get_double(model, var, got, count) == TG_OK && are_near(got, wanted, count);
}

static int gives(const tg_function* function, double wanted) {
  double got = 0;
  return tg_function_get_double(function, 0, &got, 1) == TG_OK && got == wanted;
}

/* A list of numbers as two arguments: the pointer and the count. */
#define LIST(...) (const double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double)
#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) check((call) == TG_OK, #call, __LINE__)
#define FAILS(call, status, part) \
  check((call) == (status) && strstr(tg_message(), part) != NULL, #call, __LINE__)

static const char* path_of(const char* name) {
  static char path[4096];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return path;
}

static tg_model* load(const char* name) {
  tg_model* model = NULL;
  OK(tg_load(path_of(name), type, NULL, &model));
  return model;
}

static size_t read_bytes(const char* name, char* bytes, size_t room) {
  FILE* file = fopen(path_of(name), "rb");
  if (file == NULL) exit(2);
  const size_t size = fread(bytes, 1, room, file);
  fclose(file);
  return size;
}

static tg_var find(tg_model* model, const char* name) {
  tg_var var = (tg_var)-1;
  OK(tg_find(model, name, &var));
  return var;
}

/* At x = (1, 1), h is (6, 7, 8). Frees the model. */
static void check_is_layer(tg_model* model) {
  size_t count = 0;
  OK(tg_input_count(model, &count));
  CHECK(count == 1);
  OK(tg_output_count(model, &count));
  CHECK(count == 2);
  OK(tg_set_double(model, find(model, "x"), LIST(1, 1), NULL));
  CHECK(holds(model, find(model, "y"), LIST(36, 49, 64)));
  OK(tg_model_free(model));
}

static void a_model_lists_its_inputs_and_outputs(void) {
  tg_model* model = load("layer.safetensors");
  tg_var x = 0, y = 0;
  const char* name = "";
  tg_shape shape = {0};
  OK(tg_input(model, 0, &x));
  OK(tg_output(model, 1, &y));
  OK(tg_name(model, y, &name));
  CHECK(strcmp(name, "y") == 0 && find(model, "y") == y && find(model, "x") == x);
  OK(tg_declared_shape(model, y, &shape));
  CHECK(shape.rank == 2 && shape.sizes[0] == TG_ANY && shape.sizes[1] == 3);

  const float rows[] = {1, 0, 0, 1};
  float out[6] = {0};
  OK(tg_set_float(model, x, rows, 4, NULL));
  OK(tg_current_shape(model, y, &shape));
  CHECK(shape.sizes[0] == 2);
  OK(tg_get_float(model, y, out, 6));
  CHECK(out[0] == 4 && out[2] == 4 && out[3] == 25 && out[5] == 25);
  check_is_layer(model);
}

static void both_kinds_of_file_load_from_a_path_and_from_memory(void) {
  static char bytes[1 << 16];
  tg_model* model = NULL;
  size_t size = read_bytes("layer.safetensors", bytes, sizeof bytes);
  OK(tg_load_memory(bytes, size, type, NULL, &model));
  FAILS(tg_load_memory(bytes, size - 1, type, NULL, &model), TG_REFUSED, "cut short");
  bytes[size - 1] ^= 1;
  FAILS(tg_load_memory(bytes, size, type, NULL, &model), TG_REFUSED, "checksum");
  FAILS(tg_load_memory("PK\3\4", 4, type, NULL, &model), TG_REFUSED, "zip");
  FAILS(tg_load_memory(NULL, 0, type, NULL, &model), TG_REFUSED, "empty");
  FAILS(tg_load(path_of("absent"), type, NULL, &model), TG_REFUSED, "absent: cannot open");
  memset(bytes, 0, size);
  check_is_layer(model);

  size = read_bytes("layer.onnx", bytes, sizeof bytes);
  OK(tg_import_onnx_memory(bytes, size, type, NULL, &model));
  FAILS(tg_import_onnx_memory(bytes, size / 2, type, NULL, &model), TG_REFUSED, "damaged");
  memset(bytes, 0, size);
  check_is_layer(model);
  OK(tg_import_onnx(path_of("layer.onnx"), type, NULL, &model));
  check_is_layer(model);
}

static void options_reach_the_readers(void) {
  tg_options* options = NULL;
  tg_model* model = NULL;
  OK(tg_options_create(&options));
  OK(tg_options_limit(options, 1));
  FAILS(tg_load(path_of("counter.safetensors"), type, options, &model), TG_REFUSED, "limits");
  OK(tg_options_free(options));

  tg_shape shape = {0};
  OK(tg_options_create(&options));
  OK(tg_options_size(options, "batch", 5));
  OK(tg_import_onnx(path_of("layer.onnx"), type, options, &model));
  OK(tg_declared_shape(model, find(model, "y"), &shape));
  CHECK(shape.sizes[0] == 5);
  OK(tg_model_free(model));
  OK(tg_options_free(options));

  tg_var x = 0;
  OK(tg_options_create(&options));
  OK(tg_options_streaming(options));
  OK(tg_import_onnx("tests/formats/fixtures/onnx/lstm.script.onnx", type, options, &model));
  OK(tg_input(model, 0, &x));
  OK(tg_declared_shape(model, x, &shape));
  CHECK(shape.rank == 2);
  OK(tg_model_free(model));
  OK(tg_options_free(options));
}

static void an_import_takes_state_constants_and_other_outputs(void) {
  tg_options* options = NULL;
  tg_model* model = NULL;
  size_t inputs = 1, outputs = 0;
  OK(tg_options_create(&options));
  OK(tg_options_state(options, "before", "before.next"));
  OK(tg_import_onnx(path_of("counter.onnx"), type, options, &model));
  OK(tg_set_double(model, find(model, "x"), LIST(2), NULL));
  OK(tg_tick(model));
  CHECK(holds(model, find(model, "total"), LIST(4)));
  OK(tg_model_free(model));
  OK(tg_options_free(options));

  OK(tg_options_create(&options));
  OK(tg_options_size(options, "batch", 1));
  OK(tg_options_fixed(options, "x", LIST(1, 0)));
  OK(tg_options_output(options, "h"));
  OK(tg_import_onnx(path_of("layer.onnx"), type, options, &model));
  OK(tg_input_count(model, &inputs));
  OK(tg_output_count(model, &outputs));
  CHECK(inputs == 0 && outputs == 1 && holds(model, find(model, "h"), LIST(2, 2, 2)));
  OK(tg_model_free(model));
  OK(tg_options_free(options));
}

static void a_bad_argument_is_named_and_changes_nothing(void) {
  tg_model* model = load("layer.safetensors");
  tg_model* other = NULL;
  const tg_var x = find(model, "x"), y = find(model, "y");
  tg_var var = 0;
  double out[4] = {0};
  FAILS(tg_get_double(model, y, out, 3), TG_REFUSED, "'x'");
  OK(tg_set_double(model, x, LIST(1, 1), NULL));

  FAILS(tg_load(NULL, type, NULL, &other), TG_BAD_ARGUMENT, "tg_load: 'path' must not be null");
  FAILS(tg_load("any", 7, NULL, &other), TG_BAD_ARGUMENT, "got 7");
  FAILS(tg_load("any", type, NULL, NULL), TG_BAD_ARGUMENT, "'model'");
  FAILS(tg_tick(NULL), TG_BAD_ARGUMENT, "'model'");
  FAILS(tg_function_run(NULL), TG_BAD_ARGUMENT, "'function'");
  FAILS(tg_objective_value(NULL, out, 2, out, NULL), TG_BAD_ARGUMENT, "'objective'");
  FAILS(tg_input(model, 1, &var), TG_BAD_ARGUMENT, "less than 1, got 1");
  FAILS(tg_find(model, "z", &var), TG_REFUSED, "'z'");
  FAILS(tg_get_double(model, 99, out, 3), TG_BAD_ARGUMENT, "'var'");
  FAILS(tg_get_double(model, y, out, 4), TG_BAD_ARGUMENT, "must have 3 values, got 4");
  FAILS(tg_get_double(model, y, NULL, 3), TG_BAD_ARGUMENT, "'values'");
  FAILS(tg_set_double(model, x, LIST(1, 2, 3), NULL), TG_BAD_ARGUMENT, "[any, 2]");
  FAILS(tg_set_double(model, x, NULL, 2, NULL), TG_BAD_ARGUMENT, "'values'");
  FAILS(tg_set_double(model, y, LIST(1, 2, 3), NULL), TG_REFUSED, "'y'");
  FAILS(tg_set_double(model, x, LIST(1, 2), (&(tg_shape){2, {2, 2}})), TG_BAD_ARGUMENT, "got 2");
  FAILS(tg_set_double(model, x, LIST(1, 2), (&(tg_shape){2, {2, 1}})), TG_REFUSED, "[2, 1]");
  FAILS(tg_set_double(model, x, LIST(1, 2), (&(tg_shape){2, {-1, 2}})), TG_BAD_ARGUMENT, "got -1");
  FAILS(tg_set_double(model, x, LIST(1, 2), (&(tg_shape){9, {0}})), TG_BAD_ARGUMENT, "rank");
  FAILS(tg_latency(model, 0, &var), TG_BAD_ARGUMENT, "tg_stream");
  FAILS(tg_set_threads(0), TG_REFUSED, "got 0");
  CHECK(other == NULL && out[0] == 0 && holds(model, y, LIST(36, 49, 64)));
  OK(tg_model_free(model));
  OK(tg_model_free(NULL));
}

static void a_long_message_is_cut_between_characters(void) {
  static char name[9001];
  tg_model* model = NULL;
  for (size_t i = 0; i < 3000; ++i) memcpy(name + 3 * i, "\xE6\xA8\xA1", 3);
  FAILS(tg_load(name, type, NULL, &model), TG_REFUSED, "\xE6\xA8\xA1...");
  CHECK(strlen(tg_message()) < 4096);
}

static void state_ticks_and_is_saved_cloned_and_reset(void) {
  tg_model* model = load("counter.safetensors");
  tg_model* clone = NULL;
  tg_state* state = NULL;
  const tg_var x = find(model, "x"), total = find(model, "total");
  OK(tg_set_double(model, x, LIST(2), NULL));
  OK(tg_tick(model));
  OK(tg_save_state(model, &state));
  OK(tg_clone(model, 1, &clone));
  OK(tg_tick(model));
  CHECK(holds(model, total, LIST(6)) && holds(clone, total, LIST(4)));
  OK(tg_restore_state(model, state));
  CHECK(holds(model, total, LIST(4)));
  OK(tg_reset(model, 0));
  CHECK(holds(model, total, LIST(2)));
  OK(tg_reset(model, 2));
  OK(tg_set_double(model, x, LIST(1, 10), NULL));
  OK(tg_tick(model));
  CHECK(holds(model, total, LIST(2, 20)));
  OK(tg_model_free(model));
  OK(tg_model_free(clone));

  OK(tg_load(path_of("counter.safetensors"), TG_FLOAT + TG_DOUBLE - type, NULL, &model));
  FAILS(tg_restore_state(model, state), TG_BAD_ARGUMENT, "computes in");
  OK(tg_model_free(model));
  OK(tg_state_free(state));
}

static void a_function_runs_and_ticks_after_its_model_is_gone(void) {
  tg_model* model = load("counter.safetensors");
  tg_function* function = NULL;
  tg_state* state = NULL;
  tg_shape shape = {0};
  float value = 3;
  OK(tg_compile(model, &function));
  OK(tg_model_free(model));
  FAILS(tg_function_get_float(function, 0, &value, 1), TG_REFUSED, "tg_function_run");
  FAILS(tg_function_run(function), TG_REFUSED, "'x'");
  FAILS(tg_function_set_float(function, 1, &value, 1, NULL), TG_BAD_ARGUMENT, "input_index");
  OK(tg_function_set_float(function, 0, &value, 1, NULL));
  OK(tg_function_run(function));
  OK(tg_function_shape(function, 0, &shape));
  CHECK(shape.rank == 2 && shape.sizes[0] == 1 && gives(function, 3));
  OK(tg_function_tick(function));
  FAILS(tg_function_get_float(function, 0, &value, 1), TG_REFUSED, "tg_function_run");
  OK(tg_function_save_state(function, &state));
  OK(tg_function_reset(function, 0));
  OK(tg_function_set_double(function, 0, LIST(4), NULL));
  OK(tg_function_run(function));
  CHECK(gives(function, 4));
  OK(tg_function_restore_state(function, state));
  OK(tg_function_run(function));
  OK(tg_function_get_float(function, 0, &value, 1));
  CHECK(value == 7);
  OK(tg_state_free(state));
  OK(tg_function_free(function));
}

/* The whole sequence 1, 2, 3, 4, 5 gives 8, 14, 20, 26 and one more. */
static void a_stream_gives_the_whole_sequence_later_by_its_latency(void) {
  tg_model* model = load("filter.safetensors");
  tg_model *first = NULL, *stream = NULL;
  tg_var x = 0, y = 0;
  size_t latency = 0, multiple = 0;
  OK(tg_stream(model, 1, &first));
  OK(tg_clone(first, 0, &stream));
  OK(tg_latency(stream, 0, &latency));
  OK(tg_block_multiple(stream, &multiple));
  CHECK(latency == 1 && multiple == 1);
  OK(tg_input(stream, 0, &x));
  OK(tg_output(stream, 0, &y));
  OK(tg_set_double(stream, x, LIST(1, 2, 3), (&(tg_shape){3, {1, 3, 1}})));
  CHECK(holds(stream, y, LIST(0, 8, 14)));
  OK(tg_tick(stream));
  OK(tg_set_double(stream, x, NULL, 0, (&(tg_shape){3, {1, 0, 1}})));
  OK(tg_tick(stream));
  OK(tg_set_double(stream, x, LIST(4, 5), (&(tg_shape){3, {1, 2, 1}})));
  CHECK(holds(stream, y, LIST(20, 26)));
  OK(tg_model_free(model));
  OK(tg_model_free(first));
  OK(tg_model_free(stream));
}

static void the_flat_vector_is_shared_only_on_request(void) {
  tg_model* model = load("layer.safetensors");
  tg_model *twin = NULL, *copy = NULL, *part = NULL;
  const tg_var x = find(model, "x"), h = find(model, "h"), y = find(model, "y");
  size_t count = 0;
  tg_entry entry = {0};
  double values[9] = {0};
  float floats[9] = {0};
  OK(tg_set_double(model, x, LIST(1, 1), NULL));
  OK(tg_flat_size(model, &count));
  CHECK(count == 9);
  OK(tg_flat_entry_count(model, &count));
  OK(tg_flat_entry(model, 1, &entry));
  CHECK(count == 2 && entry.offset == 6 && entry.shape.rank == 1 && entry.shape.sizes[0] == 3);
  CHECK(entry.name != NULL && strcmp(entry.name, "layer.bias") == 0);
  OK(tg_flat_get_double(model, values, 9));
  CHECK(are_near(values, LIST(1, 2, 3, 4, 5, 6, 1, 0, -1)));
  OK(tg_flat_gradient(model, y, LIST(1, 0, 2), values, 9));
  CHECK(are_near(values, LIST(12, 0, 32, 12, 0, 32, 12, 0, 32)));

  OK(tg_clone(model, 1, &twin));
  OK(tg_clone(model, 0, &copy));
  OK(tg_extract(model, &x, 1, &h, 1, &part));
  OK(tg_flat_get_float(model, floats, 9));
  floats[6] = 2;
  OK(tg_flat_set_float(model, floats, 9));
  FAILS(tg_flat_set_double(model, values, 8), TG_BAD_ARGUMENT, "must have 9 values, got 8");
  CHECK(holds(model, y, LIST(49, 49, 64)) && holds(twin, y, LIST(49, 49, 64)));
  CHECK(holds(part, find(part, "h"), LIST(7, 7, 8)));
  OK(tg_output_count(part, &count));
  CHECK(count == 1);
  OK(tg_flat_set_double(twin, LIST(0, 0, 0, 0, 0, 0, 1, 2, 3)));
  CHECK(holds(model, y, LIST(1, 4, 9)));
  check_is_layer(copy);
  OK(tg_model_free(model));
  OK(tg_model_free(twin));
  OK(tg_model_free(part));
}

/* The slope of y[k] by x[i] is 2 h[k] W[i][k], and its curvature is 2 W[i][k] W[j][k]. */
static void derivatives_follow_the_input_and_stay_out_of_the_file(int batched) {
  tg_model* model = load("layer.safetensors");
  const tg_var x = find(model, "x"), y = find(model, "y");
  tg_var jacobian = 0, weights = 0, hessian = 0;
  tg_shape shape = {0};
  OK(tg_jacobian(model, y, x, batched, &jacobian));
  OK(tg_weighted_hessian(model, y, x, batched, &weights, &hessian));
  OK(tg_set_double(model, x, LIST(1, 1), NULL));
  CHECK(holds(model, jacobian, LIST(12, 48, 28, 70, 48, 96)));
  OK(tg_set_double(model, x, LIST(0, 0), NULL));
  CHECK(holds(model, jacobian, LIST(2, 8, 0, 0, -6, -12)));
  OK(tg_set_double(model, weights, LIST(1, 0, 2), NULL));
  CHECK(holds(model, hessian, LIST(38, 80, 80, 176)));
  OK(tg_current_shape(model, hessian, &shape));
  CHECK(shape.rank == (batched ? 3 : 4));

  OK(tg_save(model, path_of("derived.saved")));
  check_is_layer(load("derived.saved"));
  CHECK(remove(path_of("derived.saved")) == 0);
  OK(tg_model_free(model));
}

static void an_objective_gives_rosenbrocks_derivatives(void) {
  tg_model* model = load("rosenbrock.safetensors");
  tg_options* options = NULL;
  tg_objective* f = NULL;
  const size_t second = 1;
  size_t count = 0;
  tg_entry entry = {0};
  double p[2] = {0}, a[4] = {0}, b[4] = {0}, value = 0;
  OK(tg_options_create(&options));
  OK(tg_options_over(options, "p"));
  OK(tg_options_bound(options, "p", -3, 4, &second, 1));
  OK(tg_options_constraint(options, "radius", 0, 5, NULL, 0));
  OK(tg_objective_create(model, find(model, "loss"), options, &f));
  OK(tg_options_free(options));
  OK(tg_objective_size(f, &count));
  CHECK(count == 2);
  OK(tg_objective_entry_count(f, &count));
  OK(tg_objective_entry(f, 0, &entry));
  CHECK(count == 1 && entry.name != NULL && strcmp(entry.name, "p") == 0);
  OK(tg_objective_bounds(f, a, b, 2));
  CHECK(a[0] == -HUGE_VAL && a[1] == -3 && b[1] == 4);

  OK(tg_objective_point(f, p, 2));
  OK(tg_objective_value(f, p, 2, &value, a));
  CHECK(are_near(&value, LIST(24.2)) && are_near(a, LIST(-215.6, -88)));
  OK(tg_objective_hessian(f, p, 2, a, 4));
  CHECK(are_near(a, LIST(1330, 480, 480, 200)));
  OK(tg_objective_hessian_product(f, p, 2, (const double[]){1, -1}, a));
  CHECK(are_near(a, LIST(850, 280)));
  FAILS(tg_objective_hessian(f, p, 2, a, 2), TG_BAD_ARGUMENT, "'hessian' must have 4");
  FAILS(tg_objective_value(f, p, 3, &value, NULL), TG_BAD_ARGUMENT, "'point' must have 2");

  OK(tg_objective_constraint_count(f, &count));
  OK(tg_objective_constraint_bounds(f, a, b, 1));
  CHECK(count == 1 && a[0] == 0 && b[0] == 5);
  OK(tg_objective_constraints(f, p, 2, a, 1, b));
  CHECK(are_near(a, LIST(2.44)) && are_near(b, LIST(-2.4, 2)));
  OK(tg_objective_lagrangian_hessian(f, p, 2, 0.5, LIST(3), a, 4));
  CHECK(are_near(a, LIST(671, 240, 240, 106)));

  OK(tg_objective_assign(f, LIST(5, 5)));
  CHECK(holds(model, find(model, "radius"), LIST(50)));
  OK(tg_objective_restore_best(f, &value));
  CHECK(are_near(&value, LIST(24.2)) && holds(model, find(model, "radius"), LIST(2.44)));
  OK(tg_objective_free(f));

  OK(tg_least_squares(model, find(model, "residuals"), NULL, &f));
  OK(tg_model_free(model));
  OK(tg_objective_residual_count(f, &count));
  OK(tg_objective_residuals(f, p, 2, a, 2, b));
  CHECK(count == 2 && are_near(a, LIST(-4.4, 2.2)) && are_near(b, LIST(24, 10, -1, 0)));
  FAILS(tg_objective_residuals(f, p, 2, a, 1, b), TG_BAD_ARGUMENT, "must have 2 values, got 1");
  OK(tg_objective_free(f));
}

static void an_objective_reads_delays_only_if_they_are_held(void) {
  tg_model* model = load("counter.safetensors");
  const tg_var total = find(model, "total");
  tg_options* options = NULL;
  tg_objective* f = NULL;
  double value = 0;
  OK(tg_set_double(model, find(model, "x"), LIST(2), NULL));
  OK(tg_tick(model));
  OK(tg_options_create(&options));
  OK(tg_options_over(options, "x"));
  FAILS(tg_objective_create(model, total, options, &f), TG_REFUSED, "hold_state");
  OK(tg_options_hold_state(options));
  OK(tg_objective_create(model, total, options, &f));
  OK(tg_objective_value(f, LIST(5), &value, NULL));
  CHECK(value == 7);
  OK(tg_objective_free(f));
  OK(tg_options_free(options));
  OK(tg_model_free(model));
}

/* With x[i][j] = i + j and n = 512, y[i][j] = n i j + (i + j) (sum of k) + (sum of k k). */
static void a_large_product_is_right_on_any_number_of_threads(size_t threads) {
  enum { n = 512 };
  static double values[n * n], wanted[n * n];
  tg_model* model = load("square.safetensors");
  for (size_t at = 0; at < n * n; ++at) {
    const double i = (double)(at / n), j = (double)(at % n);
    values[at] = i + j;
    wanted[at] = n * i * j + (i + j) * n * (n - 1) / 2 + (n - 1.0) * n * (2 * n - 1) / 6;
  }
  OK(tg_set_threads(threads));
  OK(tg_set_double(model, find(model, "x"), values, n * n, NULL));
  OK(tg_get_double(model, find(model, "y"), values, n * n));
  CHECK(are_near(values, wanted, n * n));
  OK(tg_set_threads(1));
  OK(tg_model_free(model));
}

static void a_file_with_a_name_beyond_ascii_is_written_replaced_and_read(void) {
  const char* name = "mod\xC3\xA8le-\xE6\xA8\xA1\xF0\x9F\x99\x82.saved";
  tg_model* model = load("counter.safetensors");
  OK(tg_save(model, path_of(name)));
  OK(tg_model_free(model));
  model = load("layer.safetensors");
  OK(tg_save(model, path_of(name)));
  FAILS(tg_save(model, folder), TG_REFUSED, "regular file");
  FAILS(tg_save(model, path_of("\xC3\xA8/absent")), TG_REFUSED, "\xC3\xA8/absent");
  OK(tg_model_free(model));
  check_is_layer(load(name));
#ifdef _WIN32
  wchar_t wide[4096];
  mbstowcs(wide, folder, 4000);
  CHECK(_wremove(wcscat(wide, L"/mod\u00E8le-\u6A21\U0001F642.saved")) == 0);
  FAILS(tg_load("\xE8", type, NULL, &model), TG_BAD_ARGUMENT, "UTF-8");
#else
  CHECK(remove(path_of(name)) == 0);
#endif
}

int main(int count, char** words) {
  const char* version = NULL;
  if (count != 2) return 2;
  folder = words[1];
  CHECK(*tg_message() == '\0' && tg_version(&version) == TG_OK && strchr(version, '.') != NULL);
  for (type = TG_FLOAT; type <= TG_DOUBLE; ++type) {
    a_model_lists_its_inputs_and_outputs();
    both_kinds_of_file_load_from_a_path_and_from_memory();
    options_reach_the_readers();
    an_import_takes_state_constants_and_other_outputs();
    a_bad_argument_is_named_and_changes_nothing();
    a_long_message_is_cut_between_characters();
    state_ticks_and_is_saved_cloned_and_reset();
    a_function_runs_and_ticks_after_its_model_is_gone();
    a_stream_gives_the_whole_sequence_later_by_its_latency();
    the_flat_vector_is_shared_only_on_request();
    derivatives_follow_the_input_and_stay_out_of_the_file(0);
    derivatives_follow_the_input_and_stay_out_of_the_file(1);
    an_objective_gives_rosenbrocks_derivatives();
    an_objective_reads_delays_only_if_they_are_held();
    a_large_product_is_right_on_any_number_of_threads(type == TG_FLOAT ? 1 : 2);
    a_file_with_a_name_beyond_ascii_is_written_replaced_and_read();
  }
  return failures > 0;
}
