/* The C interface, in the shared library tickgraph-c. It is C99, and its binary interface only
 * grows.
 *
 *     tg_model* model = NULL;
 *     tg_var x, y;
 *     if (tg_load("model.safetensors", TG_FLOAT, NULL, &model) != TG_OK) return puts(tg_message());
 *     tg_find(model, "x", &x);
 *     tg_find(model, "y", &y);
 *     tg_set_float(model, x, samples, 3, NULL);
 *     tg_get_float(model, y, scores, 2);
 *     tg_model_free(model);
 *
 * These hold for every function:
 * - It returns TG_OK, or else `tg_message` says why not. A call that fails changes no model, and
 *   leaves the place for a new handle as it was.
 * - A null pointer is an error, unless its name ends in `_or_null` or it points to 0 values.
 * - Arrays are contiguous and row-major. Each comes with its count of values, which is checked.
 * - Text and paths are UTF-8. A name that is given out lives as long as its handle.
 * - `float` and `double` are converted to and from the type that the model computes in.
 * - A handle belongs to one thread at a time, and a model's objectives to the model's thread.
 * - Handles may be freed in any order. Freeing null does nothing.
 *
 * Once each has run at the largest shapes, setting, reading, running, ticking and an objective's
 * evaluations allocate nothing. */

#ifndef TICKGRAPH_TICKGRAPH_H
#define TICKGRAPH_TICKGRAPH_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int tg_status;
enum {
  TG_OK = 0,
  TG_BAD_ARGUMENT = 1, /* A null pointer, an index out of range, or an array of the wrong count. */
  TG_REFUSED = 2,      /* The library threw, as for a damaged file or a shape that does not fit. */
  TG_OUT_OF_MEMORY = 3
};

typedef int tg_type;
enum { TG_FLOAT = 1, TG_DOUBLE = 2 };

enum { TG_MAX_RANK = 8, TG_ANY = -1 };

typedef struct tg_shape {
  int64_t rank;
  int64_t sizes[TG_MAX_RANK]; /* In a declared shape, TG_ANY is a size that may change. */
} tg_shape;

/* Where a parameter or an input lies in a flat vector or a point. */
typedef struct tg_entry {
  const char* name;
  size_t offset;
  tg_shape shape;
} tg_entry;

typedef struct tg_options tg_options;
typedef struct tg_model tg_model;
typedef struct tg_function tg_function;
typedef struct tg_state tg_state;
typedef struct tg_objective tg_objective;

/* One value of a model. It also stands for that value in the model's clones. */
typedef size_t tg_var;

/* Why this thread's last failed call failed, or "". It is good until the next one fails. */
const char* tg_message(void);

/* Such as "0.1.0". */
tg_status tg_version(const char** version);

/* For the whole process; the default is 1. A build without OpenMP never starts a thread. */
tg_status tg_set_threads(size_t count);

/* ---- Options. Each call that takes them reads those of its own kind, and does not keep them. */

tg_status tg_options_create(tg_options** options);
tg_status tg_options_free(tg_options* options);

/* Any file: the most bytes that it may expand to. The default is 4 GB. */
tg_status tg_options_limit(tg_options* options, size_t bytes);

/* ONNX: gives a symbolic axis a size. */
tg_status tg_options_size(tg_options* options, const char* axis, size_t size);

/* ONNX: a causal model takes one time step for each tick. */
tg_status tg_options_streaming(tg_options* options);

/* ONNX: an input and an output become one delay. */
tg_status tg_options_state(tg_options* options, const char* input, const char* output);

/* ONNX: an input becomes a constant, from one number for every element or from all of them. */
tg_status tg_options_fixed(tg_options* options, const char* input, const double* values,
                           size_t count);

/* ONNX: adds to the outputs that replace the file's own. Only what they need is read. */
tg_status tg_options_output(tg_options* options, const char* name);

/* Objectives: adds inputs or parameters to the point, which is otherwise the flat vector without
 * what is frozen. Names are those of `Bound` in "optim/objective.hpp". */
tg_status tg_options_over(tg_options* options, const char* name);

/* Objectives: limits a part of the point, or a named Var. Without entries, it limits all. */
tg_status tg_options_bound(tg_options* options, const char* name, double lower, double upper,
                           const size_t* entries, size_t entry_count);
tg_status tg_options_constraint(tg_options* options, const char* name, double lower, double upper,
                                const size_t* entries, size_t entry_count);

/* Objectives: the loss may read delays, which count as constants. */
tg_status tg_options_hold_state(tg_options* options);

/* ---- Models: graphs that compute only what is stale and asked for. */

/* A model file, to compute in `type`. Its outputs are the results of modules that have a name or
 * that nothing reads, in the order of their computation, so find them by name. The model does not
 * keep `bytes`. */
tg_status tg_load(const char* path, tg_type type, const tg_options* options_or_null,
                  tg_model** model);
tg_status tg_load_memory(const void* bytes, size_t size, tg_type type,
                         const tg_options* options_or_null, tg_model** model);

/* An ONNX file. From memory, it can have no external data. */
tg_status tg_import_onnx(const char* path, tg_type type, const tg_options* options_or_null,
                         tg_model** model);
tg_status tg_import_onnx_memory(const void* bytes, size_t size, tg_type type,
                                const tg_options* options_or_null, tg_model** model);

/* Writes a model file, with the state, and without the derivatives that were added through this
 * interface. */
tg_status tg_save(const tg_model* model, const char* path);

/* A copy for another thread, with the inputs' values and the state. Shared parameters must not be
 * written, or first made a flat vector, while another thread computes with them. */
tg_status tg_clone(const tg_model* model, int share_parameters, tg_model** clone);

/* The part between some Vars, as a model with those inputs and outputs. It shares the
 * parameters. */
tg_status tg_extract(const tg_model* model, const tg_var* inputs, size_t input_count,
                     const tg_var* outputs, size_t output_count, tg_model** part);

tg_status tg_model_free(tg_model* model);

/* ---- Values. */

tg_status tg_input_count(const tg_model* model, size_t* count);
tg_status tg_output_count(const tg_model* model, size_t* count);
tg_status tg_input(const tg_model* model, size_t index, tg_var* var);
tg_status tg_output(const tg_model* model, size_t index, tg_var* var);

/* Any Var that has a name. */
tg_status tg_find(tg_model* model, const char* name, tg_var* var);

/* "" if it has none. */
tg_status tg_name(const tg_model* model, tg_var var, const char** name);

tg_status tg_declared_shape(const tg_model* model, tg_var var, tg_shape* shape);

/* Computes the Var if it is stale, and gives the shape that it has now. */
tg_status tg_current_shape(tg_model* model, tg_var var, tg_shape* shape);

/* Copies values into an input, a delay or a parameter. Without a shape they take the declared one,
 * of which at most one size may be TG_ANY. */
tg_status tg_set_float(tg_model* model, tg_var var, const float* values, size_t count,
                       const tg_shape* shape_or_null);
tg_status tg_set_double(tg_model* model, tg_var var, const double* values, size_t count,
                        const tg_shape* shape_or_null);

/* Computes the Var if it is stale, and copies out all its values. */
tg_status tg_get_float(tg_model* model, tg_var var, float* values, size_t count);
tg_status tg_get_double(tg_model* model, tg_var var, double* values, size_t count);

/* ---- Time. */

/* Makes a model of whole sequences, with time on `axis`, into one that takes a signal block by
 * block: set the inputs, read the outputs, and tick. It shares the parameters, and has the same
 * inputs and outputs in the same order. */
tg_status tg_stream(const tg_model* model, size_t axis, tg_model** stream);

/* For a stream and its clones: by how many of its own steps an output lags, and what the steps of
 * each block must be a multiple of. */
tg_status tg_latency(const tg_model* stream, size_t output_index, size_t* steps);
tg_status tg_block_multiple(const tg_model* stream, size_t* steps);

/* Advances every delay. */
tg_status tg_tick(tg_model* model);

/* Gives every delay its initial value, and those with a free batch this one. 0 keeps the batch. */
tg_status tg_reset(tg_model* model, size_t batch);

/* A copy of what the delays hold, for any model of the same type with the same delays. */
tg_status tg_save_state(const tg_model* model, tg_state** state);
tg_status tg_restore_state(tg_model* model, const tg_state* state);
tg_status tg_state_free(tg_state* state);

/* ---- Functions: all of a model's outputs from all its inputs, on a fixed schedule, which is the
 * fastest way to run it. A function follows the model's parameters, and has delays of its own,
 * which start as the model's. Indices are those of `tg_input` and `tg_output`. */

tg_status tg_compile(const tg_model* model, tg_function** function);
tg_status tg_function_free(tg_function* function);

/* An input keeps its values until it is set again. They count from the next run on. */
tg_status tg_function_set_float(tg_function* function, size_t input_index, const float* values,
                                size_t count, const tg_shape* shape_or_null);
tg_status tg_function_set_double(tg_function* function, size_t input_index, const double* values,
                                 size_t count, const tg_shape* shape_or_null);

tg_status tg_function_run(tg_function* function);

/* What the last run computed. A tick, a reset or a restored state ends it. */
tg_status tg_function_shape(const tg_function* function, size_t output_index, tg_shape* shape);
tg_status tg_function_get_float(const tg_function* function, size_t output_index, float* values,
                                size_t count);
tg_status tg_function_get_double(const tg_function* function, size_t output_index, double* values,
                                 size_t count);

tg_status tg_function_tick(tg_function* function);
tg_status tg_function_reset(tg_function* function, size_t batch);
tg_status tg_function_save_state(const tg_function* function, tg_state** state);
tg_status tg_function_restore_state(tg_function* function, const tg_state* state);

/* ---- The flat vector: all parameters, tied ones once. */

tg_status tg_flat_size(tg_model* model, size_t* size);
tg_status tg_flat_entry_count(tg_model* model, size_t* count);
tg_status tg_flat_entry(tg_model* model, size_t index, tg_entry* entry);

tg_status tg_flat_get_float(tg_model* model, float* values, size_t count);
tg_status tg_flat_get_double(tg_model* model, double* values, size_t count);
tg_status tg_flat_set_float(tg_model* model, const float* values, size_t count);
tg_status tg_flat_set_double(tg_model* model, const double* values, size_t count);

/* The gradient of the sum of `output * seed` by the flat vector, for a loss that the caller
 * computes. */
tg_status tg_flat_gradient(tg_model* model, tg_var output, const double* seed, size_t seed_count,
                           double* gradient, size_t count);

/* ---- Derivatives by an input. Each adds Vars to the model: call it once, and then read them like
 * any other. With `batched`, row i of y must depend only on row i of x, and each row has a
 * derivative of its own. */

/* It has the axes of y, then those of x. Batched, [batch, out] by [batch, in] gives
 * [batch, out, in]. */
tg_status tg_jacobian(tg_model* model, tg_var y, tg_var x, int batched, tg_var* jacobian);

/* The Hessian of the sum of `weights * y`. `weights` is a new Var of y's shape, to be set like an
 * input. The Hessian has the axes of x twice or, batched, is [batch, in, in]. */
tg_status tg_weighted_hessian(tg_model* model, tg_var y, tg_var x, int batched, tg_var* weights,
                              tg_var* hessian);

/* ---- Objectives: a loss as a solver wants it. `size` is always that of the point, which is also
 * the count of `gradient`, `direction` and `product`. A call leaves the model at its point. */

/* Of a Var that is one number, or of half the sum of the squares of any Var. */
tg_status tg_objective_create(tg_model* model, tg_var loss, const tg_options* options_or_null,
                              tg_objective** objective);
tg_status tg_least_squares(tg_model* model, tg_var residuals, const tg_options* options_or_null,
                           tg_objective** objective);
tg_status tg_objective_free(tg_objective* objective);

tg_status tg_objective_size(const tg_objective* objective, size_t* size);
tg_status tg_objective_entry_count(const tg_objective* objective, size_t* count);
tg_status tg_objective_entry(const tg_objective* objective, size_t index, tg_entry* entry);

/* Reads where the model is, and puts it elsewhere. */
tg_status tg_objective_point(const tg_objective* objective, double* point, size_t size);
tg_status tg_objective_assign(tg_objective* objective, const double* point, size_t size);

/* They are infinite where there is none. Keeping them is up to the solver. */
tg_status tg_objective_bounds(const tg_objective* objective, double* lower, double* upper,
                              size_t size);

tg_status tg_objective_value(tg_objective* objective, const double* point, size_t size,
                             double* value, double* gradient_or_null);

/* Both are exact. `count` is the square of `size`. */
tg_status tg_objective_hessian_product(tg_objective* objective, const double* point, size_t size,
                                       const double* direction, double* product);
tg_status tg_objective_hessian(tg_objective* objective, const double* point, size_t size,
                               double* hessian, size_t count);

/* For least squares. The Jacobian has a row of `size` for each of the `count` residuals. */
tg_status tg_objective_residual_count(tg_objective* objective, size_t* count);
tg_status tg_objective_residuals(tg_objective* objective, const double* point, size_t size,
                                 double* residuals, size_t count, double* jacobian_or_null);

/* The Jacobian has a row of `size` for each of the `count` constraints. */
tg_status tg_objective_constraint_count(const tg_objective* objective, size_t* count);
tg_status tg_objective_constraint_bounds(const tg_objective* objective, double* lower,
                                         double* upper, size_t count);
tg_status tg_objective_constraints(tg_objective* objective, const double* point, size_t size,
                                   double* values, size_t count, double* jacobian_or_null);

/* The Hessian of `cost_factor` times the value, plus each constraint times its multiplier. */
tg_status tg_objective_lagrangian_hessian(tg_objective* objective, const double* point, size_t size,
                                          double cost_factor, const double* multipliers,
                                          size_t multiplier_count, double* hessian, size_t count);

/* Puts the model at the best point so far that keeps the bounds and constraints. */
tg_status tg_objective_restore_best(tg_objective* objective, double* value);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
