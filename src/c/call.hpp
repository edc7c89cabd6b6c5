#pragma once

// The border itself: arguments are checked on the way in, and exceptions stop on the way out.

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "tickgraph/core/error.hpp"
#include "tickgraph/core/shape.hpp"
#include "tickgraph/tickgraph.h"

namespace tickgraph::c {

class BadArgument : public Error {
 public:
  using Error::Error;
};

/// Turns the exception that is being handled into a status and this thread's message.
tg_status report_failure(const char* function) noexcept;

template <class Action>
tg_status guarded(const char* function, const Action& action) noexcept {
  try {
    action();
    return TG_OK;
  } catch (...) {
    return report_failure(function);
  }
}

// Each of these names the argument if it throws.

[[noreturn]] void reject_null(const char* name);
void check_index(std::size_t index, std::size_t count, const char* name);
void check_count(std::size_t count, std::size_t wanted, const char* name);

template <class Object>
Object& at(Object* pointer, const char* name) {
  if (pointer == nullptr) reject_null(name);
  return *pointer;
}

template <class Number>
std::span<Number> array_at(Number* values, std::size_t count, const char* name) {
  if (values == nullptr && count > 0) reject_null(name);
  return {values, count};
}

template <class Number>
std::span<Number> array_at(Number* values, std::size_t count, std::size_t wanted,
                           const char* name) {
  check_count(count, wanted, name);
  return array_at(values, count, name);
}

/// Writes all of `source` into an array of the caller's, as its type.
template <class Values, class Number>
void copy_out(const Values& source, Number* values, std::size_t count, const char* name) {
  Number* next = array_at(values, count, source.size(), name).data();
  for (const auto value : source) *next++ = static_cast<Number>(value);
}

std::string text_at(const char* text, const char* name);
std::filesystem::path path_at(const char* path);

/// It must have no size that is `any`.
Shape shape_from(const tg_shape& shape);
tg_shape shape_for_c(const Shape& shape);

/// From the layout of a flat vector or an objective.
template <class Layout>
tg_entry entry_for_c(const Layout& layout, std::size_t index) {
  check_index(index, layout.size(), "index");
  return {layout[index].name.c_str(), layout[index].offset, shape_for_c(layout[index].shape)};
}

}  // namespace tickgraph::c
