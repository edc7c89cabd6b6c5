#!/usr/bin/env bash
# Times workloads beside their peers: run.sh [OPTION...] [WORKLOAD...]. --help lists the options.
caller=$PWD
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/../scripts/setup.sh"

install_packages "${library_packages[@]}" "${benchmark_packages[@]}"
peers=${TICKGRAPH_PEERS:-$cache_dir/peers}
[[ -n ${TICKGRAPH_PEERS:-} ]] || python_environment "$peers" benchmarks/requirements.txt

export PYTHONPATH=$PWD/benchmarks
build_dir=$(realpath -m "$build_dir")
cd "$caller"
exec "$peers/bin/python" -m harness --build "$build_dir" "$@"
