#!/usr/bin/env bash
# Installs what is missing, builds, and trains a perceptron on Fashion-MNIST.
# An argument names a folder with the data set's four .gz files, in place of Debian's package.
data=${1:+$(realpath "$1")}
[[ -z ${1:-} || -d $data ]] || { echo "usage: $0 [FASHION_MNIST_FOLDER]" >&2 && exit 2; }
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages "${library_packages[@]}"
# Without the data set, the program says so and generates images.
[[ -n $data ]] || install_packages dataset-fashion-mnist || true
configure "$build_dir" -Dexamples=true "${unity[@]}"
build examples/mlp
"$build_dir/examples/mlp" ${data:+"$data"}
