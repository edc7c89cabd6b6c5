#pragma once

#include <doctest/doctest.h>

#include <initializer_list>
#include <string>
#include <string_view>

#include "tickgraph/core/error.hpp"

namespace tickgraph::testing {

/// Checks that `action` throws an Error whose message holds each of `parts`.
template <class Action>
void check_error(Action&& action, std::initializer_list<std::string_view> parts) {
  try {
    action();
  } catch (const Error& error) {
    const std::string message = error.what();
    for (const std::string_view part : parts) {
      CHECK_MESSAGE(message.find(part) != std::string::npos, message, " lacks ", std::string(part));
    }
    return;
  }
  FAIL_CHECK("no error was thrown; expected ", std::string(*parts.begin()));
}

}  // namespace tickgraph::testing
