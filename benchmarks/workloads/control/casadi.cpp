// Calls the C that CasADi generated, which workload.py has compiled into a library.

#include <dlfcn.h>

#include <span>
#include <string>
#include <vector>

#include "control.hpp"

int main(int argc, char** argv) {
  using Count = long long;
  const harness::Side side(argc, argv);
  void* library = ::dlopen((std::string(argv[1]) + "/control.so").c_str(), RTLD_NOW);
  if (library == nullptr) return 1;
  const std::string name = side.setting("order") == 1 ? "jacobian" : "hessian";
  const auto function = reinterpret_cast<int (*)(const double**, double**, Count*, double*, int)>(
      ::dlsym(library, name.c_str()));
  const auto find_sizes = reinterpret_cast<int (*)(Count*, Count*, Count*, Count*)>(
      ::dlsym(library, (name + "_work").c_str()));

  std::vector<Count> sizes(4);
  find_sizes(sizes.data(), &sizes[1], &sizes[2], &sizes[3]);
  std::vector<const double*> inputs(sizes[0]);
  std::vector<double*> outputs(sizes[1]);
  std::vector<Count> whole_work(sizes[2]);
  std::vector<double> work(sizes[3]);
  std::vector<double> result(name == "jacobian" ? 4 * 6 : 6 * 6);
  control::serve(side, [&](const auto& point, const auto& weights) {
    inputs[0] = point.data();
    inputs[1] = weights.data();
    outputs[0] = result.data();
    function(inputs.data(), outputs.data(), whole_work.data(), work.data(), 0);
    return std::span(result);
  });
}
