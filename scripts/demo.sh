#!/usr/bin/env bash
# Installs what is missing, builds, and trains a perceptron on Fashion-MNIST.
# An argument names a folder with the data set's four .gz files, in place of Debian's package.
data=${1:+$(realpath "$1")}
[[ -z ${1:-} || -d $data ]] || { echo "usage: $0 [FASHION_MNIST_FOLDER]" >&2 && exit 2; }
export BUILD_DIR=${BUILD_DIR:-build-demo}
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

say "Step 1 of 4: checking for the packages that the build needs."
install_packages "${library_packages[@]}"
# Without the data set, the program says so and generates images.
[[ -n $data ]] || install_packages dataset-fashion-mnist || true
say "Step 2 of 4: configuring the build in $build_dir."
# The kernels take most of the time, so only those that this machine will run are compiled.
grep -qsw avx512bw /proc/cpuinfo && best=avx512 || best=avx2
configure "$build_dir" -Dexamples=true -Dinstruction_sets="$best" "${unity[@]}"
say "Step 3 of 4: compiling examples/mlp.cpp and the parts of the library that it uses. The first"
say "time, this takes a few minutes. Meanwhile, docs/tutorial.md shows how the library is used."
NINJA_STATUS='[%f of %t, %e s] ' build examples/mlp
say "Step 4 of 4: training."
"$build_dir/examples/mlp" ${data:+"$data"}
