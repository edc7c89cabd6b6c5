// How the modules of derivatives treat rows, so that derivatives are lazy by rows too.

#include "core/row_use.hpp"
#include "nn/derivative/helpers.hpp"
#include "nn/derivative/wrappers.hpp"

namespace tickgraph::detail {
namespace {

using Role = RowUse::Role;

/// The use of a wrapper's module. Nothing but a plain row-wise one carries over.
template <class T>
RowUse inner_use(const AnyModule<T>& inner, RowUse use) {
  describe_rows(inner, use);
  if (use.kind != RowUse::Kind::each) use.kind = RowUse::Kind::mixed;
  return use;
}

}  // namespace

template <class T>
void Scaled<T>::describe_rows(RowUse& use) const {
  if (directed.empty() || axis == 0) return;
  use.kind = RowUse::Kind::each;
  std::ranges::fill(use.roles, Role::rows);
}

template <class T>
void Shaped<T>::describe_rows(RowUse& use) const {
  const Shape& from = use.inputs[0];
  std::ranges::fill(use.roles, Role::unread);
  const bool keeps_rows = from.rank() > 0 && use.output.rank() > 0 && from[0] == use.output[0] &&
                          (!broadcasts || from.rank() == use.output.rank());
  use.roles[0] = keeps_rows ? Role::rows : Role::shared;
  if (keeps_rows) use.kind = RowUse::Kind::each;
  use.needs_setup = false;
}

template <class T>
void Again<T>::describe_rows(RowUse& use) const {
  // The mode is another node's, so take the one that mixes more.
  const RowUse own =
      inner_use(this->inner, {{use.inputs.begin() + 1, use.inputs.end()}, use.output, true});
  use.kind = own.draws ? RowUse::Kind::mixed : own.kind;
  use.roles[0] = own.draws ? Role::shared : Role::unread;
  std::ranges::copy(own.roles, use.roles.begin() + 1);
}

template <class T>
void AtMaximum<T>::describe_rows(RowUse& use) const {
  use.kind = RowUse::Kind::each;
}

template <class T>
void Adjoint<T>::describe_rows(RowUse& use) const {
  RowUse own{use.inputs, use.inputs[chosen.size()], use.training};
  own.inputs.resize(chosen.size());
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (chosen[i] != 0 && is_linear()) own.inputs[i] = outlined_shape(own.inputs[i]);
  }
  own = inner_use(this->inner, own);
  use.kind = own.draws ? RowUse::Kind::mixed : own.kind;
  std::ranges::fill(use.roles, Role::rows);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    use.roles[i] = own.roles[i];
    // The gradient of what all rows share is a sum over them.
    if (chosen[i] != 0 && own.roles[i] != Role::rows) use.kind = RowUse::Kind::mixed;
  }
}

template <class T>
void Each<T>::describe_rows(RowUse& use) const {
  const auto plain = [&](const Shape& shape) {
    return without_axis(shape, std::min(axis, shape.rank() - 1));
  };
  RowUse own{use.inputs, plain(use.output), use.training};
  for (std::size_t i = 0; i < directed.size(); ++i) {
    if (directed[i] != 0) own.inputs[i] = plain(own.inputs[i]);
  }
  own = inner_use(this->inner, own);
  use.roles = own.roles;
  if (axis > 0 && own.output.rank() > 0 && !own.draws) use.kind = own.kind;
}

template void Scaled<float>::describe_rows(RowUse&) const;
template void Scaled<double>::describe_rows(RowUse&) const;
template void Shaped<float>::describe_rows(RowUse&) const;
template void Shaped<double>::describe_rows(RowUse&) const;
template void Again<float>::describe_rows(RowUse&) const;
template void Again<double>::describe_rows(RowUse&) const;
template void AtMaximum<float>::describe_rows(RowUse&) const;
template void AtMaximum<double>::describe_rows(RowUse&) const;
template void Adjoint<float>::describe_rows(RowUse&) const;
template void Adjoint<double>::describe_rows(RowUse&) const;
template void Each<float>::describe_rows(RowUse&) const;
template void Each<double>::describe_rows(RowUse&) const;

}  // namespace tickgraph::detail
