#include <ostream>

#include "core/text.hpp"
#include "nn/scan/access.hpp"
#include "nn/schedule/layers.hpp"
#include "nn/schedule/residual.hpp"
#include "transform/compile/program.hpp"

namespace tickgraph::detail {

template <class T>
void print_schedule(std::ostream& out, const Schedule<T>& schedule, const std::string& indent) {
  for (const auto& task : schedule.tasks) {
    const Step<T>& step = schedule.step_of(task);
    if (!step.module) continue;
    out << indent << title_of(step);
    if (step.fused.empty() && is_affine(step.module) && has_activation(step.module)) {
      out << " with " << tickgraph::to_string(setting_of(step.module, "activation"));
    }
    const std::span outputs(step.outputs.data(),
                            step.module.template as<Residual<T>>() ? 1 : step.outputs.size());
    out << " -> " << listed(outputs, [](const auto& output) { return output.shape; })
        << (task.turn.overwrites ? " in place\n" : "\n");
    if (const auto* scan = step.module.template as<nn::Scan<T>>()) {
      const Schedule<T> body(ScanAccess<T>::draft(*scan, false, schedule.draft.may_train(step)));
      print_schedule(out, body, indent + "  ");
    }
  }
}

template decltype(print_schedule<float>) print_schedule<float>;
template decltype(print_schedule<double>) print_schedule<double>;

}  // namespace tickgraph::detail
