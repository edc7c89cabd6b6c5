#include "modules/table/row.hpp"

#include <doctest/doctest.h>

#include <exception>
#include <utility>

namespace tickgraph::testing {

const Rows& rows() {
  static const Rows table = [] {
    Rows all;
    const auto add = [&](const char* family, Rows some) {
      for (Row& row : some) all.emplace_back(std::move(row)).family = family;
    };
    add("basic", basic_rows());
    add("elementwise", elementwise_rows());
    add("loss", loss_rows());
    add("image", image_rows());
    add("normalization", normalization_rows());
    add("attention", attention_rows());
    add("recurrent", recurrent_rows());
    return all;
  }();
  return table;
}

void for_each_row(const std::function<void(const Row&)>& check) {
  for (const Row& row : rows()) {
    SUBCASE((row.family + '/' + row.name).c_str()) {
      try {
        check(row);
      } catch (const std::exception& error) {  // Otherwise it would end the later rows too.
        FAIL_CHECK(std::string(error.what()));
      }
    }
  }
}

}  // namespace tickgraph::testing
