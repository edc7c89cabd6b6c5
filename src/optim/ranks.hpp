#pragma once

#include <exception>

#include "tickgraph/optim/communicator.hpp"

namespace tickgraph::detail {

/// Runs `work`. If that throws, the other ranks, if any, hear of it instead of waiting for ever.
template <class Work>
auto as_one_of(Communicator* ranks, const Work& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    if (ranks != nullptr) ranks->fail(error.what());
    throw;
  } catch (...) {
    if (ranks != nullptr) ranks->fail("an exception that is no std::exception");
    throw;
  }
}

}  // namespace tickgraph::detail
