#!/usr/bin/env bash
# Runs the tests under Clang's sanitizers: sanitize.sh address,undefined|thread [MESON_OPTION...]
sanitizers=${1:-address,undefined}
export BUILD_DIR=${BUILD_DIR:-build-${sanitizers%%,*}}
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages "${sanitizer_packages[@]}"
export CXX=${SANITIZER_CXX:-clang++-16}
export CC=${CXX/clang++/clang}
export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1
# OpenMP's library is not instrumented, but its tool Archer tells TSan how it orders the threads.
# One test starts threads after a fork.
export TSAN_OPTIONS=ignore_noninstrumented_modules=1:die_after_fork=0
# Optimizing instrumented kernels takes ten times as long as it then saves.
exec scripts/test.sh -Db_sanitize="$sanitizers" -Db_lundef=false -Doptimization=0 \
  -Dexamples=false "${@:2}"
