#include "c/handles.hpp"

using namespace tickgraph;
using namespace tickgraph::c;

namespace {

template <class Number>
tg_status get_flat(const char* function, tg_model* model, Number* values, size_t count) {
  return with(function, model,
              [&](auto& m) { copy_out(m.flat().values(), values, count, "values"); });
}

template <class Number>
tg_status set_flat(const char* function, tg_model* model, const Number* values, size_t count) {
  return with(function, model, [&](auto& m) {
    m.flat().assign(m.convert(array_at(values, count, m.flat().size(), "values")));
  });
}

}  // namespace

tg_status tg_flat_size(tg_model* model, size_t* size) {
  return with(__func__, model, [&](auto& m) { at(size, "size") = m.flat().size(); });
}

tg_status tg_flat_entry_count(tg_model* model, size_t* count) {
  return with(__func__, model, [&](auto& m) { at(count, "count") = m.flat().layout().size(); });
}

tg_status tg_flat_entry(tg_model* model, size_t index, tg_entry* entry) {
  return with(__func__, model,
              [&](auto& m) { at(entry, "entry") = entry_for_c(m.flat().layout(), index); });
}

tg_status tg_flat_get_float(tg_model* model, float* values, size_t count) {
  return get_flat(__func__, model, values, count);
}

tg_status tg_flat_get_double(tg_model* model, double* values, size_t count) {
  return get_flat(__func__, model, values, count);
}

tg_status tg_flat_set_float(tg_model* model, const float* values, size_t count) {
  return set_flat(__func__, model, values, count);
}

tg_status tg_flat_set_double(tg_model* model, const double* values, size_t count) {
  return set_flat(__func__, model, values, count);
}

tg_status tg_flat_gradient(tg_model* model, tg_var output, const double* seed, size_t seed_count,
                           double* gradient, size_t count) {
  return with(__func__, model, [&]<class T>(Model<T>& m) {
    array_at(gradient, count, m.flat().size(), "gradient");
    const Var<T> y = m.var(output, "output");
    const Shape shape = y.view().shape();
    m.graph.backward(
        y, ArrayRef<T>(m.convert(array_at(seed, seed_count, shape.size(), "seed")), shape));
    copy_out(m.flat().gradients(), gradient, count, "gradient");
  });
}
