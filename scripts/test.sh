#!/usr/bin/env bash
# Installs what is missing, builds and runs the tests. Arguments are Meson options: -Dwerror=true.
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages "${library_packages[@]}" "${test_packages[@]}"
configure "$build_dir" -Dtests=true -Dexamples=true "${unity[@]}" "$@"
build all
meson test -C "$build_dir" --no-rebuild --print-errorlogs
