#include "c/call.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <string_view>

#include "core/buffer.hpp"
#include "formats/text/encoding.hpp"
#include "tickgraph/kernels/machine.hpp"

namespace tickgraph::c {
namespace {

static_assert(TG_MAX_RANK == Shape::max_rank);

/// An array, since a thread's object with a destructor would keep the library loaded, and since
/// memory may just have run out.
thread_local std::array<char, 4096> last_message{};

void set_message(std::string_view function, std::string_view reason) {
  constexpr std::string_view ellipsis = "...";
  const std::size_t room = last_message.size() - function.size() - ellipsis.size() - 3;
  std::size_t length = std::min(room, reason.size());
  const auto inside_character = [&] {
    return (static_cast<unsigned char>(reason[length]) & 0xC0U) == 0x80U;
  };
  while (length > 0 && length < reason.size() && inside_character()) --length;
  char* next = last_message.data();
  for (const std::string_view part : {function, std::string_view(": "), reason.substr(0, length)}) {
    next = std::ranges::copy(part, next).out;
  }
  if (length < reason.size()) next = std::ranges::copy(ellipsis, next).out;
  *next = '\0';
}

}  // namespace

tg_status report_failure(const char* function) noexcept {
  try {
    throw;
  } catch (const BadArgument& error) {
    set_message(function, error.what());
    return TG_BAD_ARGUMENT;
  } catch (const std::bad_alloc&) {
    set_message(function, "there is not enough memory");
    return TG_OUT_OF_MEMORY;
  } catch (const std::exception& error) {
    set_message(function, error.what());
    if (std::strstr(error.what(), detail::out_of_memory) != nullptr) return TG_OUT_OF_MEMORY;
  } catch (...) {
    set_message(function, "an exception of an unknown type was thrown");
  }
  return TG_REFUSED;
}

void reject_null(const char* name) { throw BadArgument("'", name, "' must not be null"); }

void check_index(std::size_t index, std::size_t count, const char* name) {
  if (index >= count) throw BadArgument("'", name, "' must be less than ", count, ", got ", index);
}

void check_count(std::size_t count, std::size_t wanted, const char* name) {
  if (count != wanted) throw BadArgument("'", name, "' must have ", wanted, " values, got ", count);
}

std::string text_at(const char* text, const char* name) { return &at(text, name); }

std::filesystem::path path_at(const char* path) {
  const std::string text = text_at(path, "path");
  // Where paths are bytes, any are allowed. Elsewhere they have to be converted.
  if (sizeof(std::filesystem::path::value_type) > 1 && !formats::text::is_utf8(text)) {
    throw BadArgument("'path' must be UTF-8 text");
  }
  return std::u8string(text.begin(), text.end());
}

Shape shape_from(const tg_shape& shape) {
  if (shape.rank < 0 || shape.rank > TG_MAX_RANK) {
    throw BadArgument("the rank of 'shape' must be from 0 to ", Shape::max_rank, ", got ",
                      shape.rank);
  }
  Shape result;
  for (const std::int64_t size : std::span(shape.sizes).first(shape.rank)) {
    if (size < 0) throw BadArgument("the sizes of 'shape' must not be negative, got ", size);
    result.push_back(size);
  }
  return result;
}

tg_shape shape_for_c(const Shape& shape) {
  tg_shape result{};
  for (const std::size_t size : shape) {
    result.sizes[result.rank++] = size == any ? std::int64_t{TG_ANY} : std::int64_t(size);
  }
  return result;
}

}  // namespace tickgraph::c

using namespace tickgraph::c;

const char* tg_message() { return last_message.data(); }

tg_status tg_version(const char** version) {
  return guarded(__func__, [&] { at(version, "version") = TICKGRAPH_VERSION; });
}

tg_status tg_set_threads(size_t count) {
  return guarded(__func__, [&] { tickgraph::set_threads(static_cast<long long>(count)); });
}
