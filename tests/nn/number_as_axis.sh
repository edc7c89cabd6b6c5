#!/usr/bin/env bash
# number_as_axis.sh COMPILER...: the compiler must point nn::max(x, 0.0) to maximum.
warnings() {
  "${compiler[@]}" -std=c++20 -fsyntax-only -Iinclude -x c++ - 2>&1 <<<"
    #include <tickgraph/modules/reductions.hpp>
    auto largest = tickgraph::nn::Max<>($1);"
}
compiler=("$@")
[[ $(warnings 0.0) == *deprecated*'maximum or minimum'* && -z $(warnings 0) ]]
