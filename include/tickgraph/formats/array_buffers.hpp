#pragma once

// The library's side of arrays.hpp, on plain buffers. Not part of the public interface.

#include <concepts>
#include <filesystem>
#include <functional>
#include <vector>

#include "tickgraph/core/shape.hpp"
#include "tickgraph/formats/read_options.hpp"

namespace tickgraph::detail {

template <class T>
concept FileValue = std::same_as<T, float> || std::same_as<T, double>;

/// Gives room for a row-major array. A reader calls it once, when the shape has been checked.
template <class T>
using Allocate = std::function<T*(const Shape&)>;

template <class T>
std::vector<ColumnInfo> read_array_into(const std::filesystem::path& path,
                                        const ReadOptions& options, const Allocate<T>& allocate);

template <class T>
void write_array_from(const std::filesystem::path& path, const Shape& shape, const T* values);

}  // namespace tickgraph::detail
