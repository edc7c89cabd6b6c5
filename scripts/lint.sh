#!/usr/bin/env bash
# Lints the files and folders given, or the whole tree. What clang-tidy has passed is remembered.
paths=()
for path; do paths+=("$(realpath -e "$path")") || exit 2; done
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages "${library_packages[@]}" "${test_packages[@]}" "${benchmark_packages[@]}" \
  "${lint_packages[@]}"
python_environment "$cache_dir/lint" scripts/lint/requirements.txt
# Never built: it only tells clang-tidy each file's flags.
configure build-lint -Dtests=true -Dexamples=true -Dbenchmarks=true
PYTHONPATH=scripts "$cache_dir/lint/bin/python" -m lint --build build-lint \
  --cache "$cache_dir/passed" --jobs "${JOBS:-$(getconf _NPROCESSORS_ONLN)}" "${paths[@]}"
