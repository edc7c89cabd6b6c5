#!/usr/bin/env bash
# Builds the self-contained C library, and puts it, stripped, into build-self-contained/package with
# its header and its pkg-config and CMake files. Arguments are Meson options.
export BUILD_DIR=${BUILD_DIR:-build-self-contained}
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages "${self_contained_packages[@]}"
configure "$build_dir" "${self_contained[@]}" "${unity[@]}" --prefix=/ -Dstrip=true "$@"
build tickgraph-c
meson install -C "$build_dir" --no-rebuild --quiet --tags c --destdir package
say "The library is in $build_dir/package."
