// Stands in for team.cpp: no thread ever starts.

#include "kernels/team.hpp"

namespace tickgraph::kernels {

void prepare_team() {}

void run_on_team(std::size_t count, void (*task)(void*, std::size_t), void* context) {
  for (std::size_t i = 0; i < count; ++i) task(context, i);
}

}  // namespace tickgraph::kernels
