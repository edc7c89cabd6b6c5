#!/usr/bin/env bash
# Builds and runs a user's program against the library.
#
#   check.sh pkg-config|cmake BUILD   installs a finished build, moves it, and uses it that way
#   check.sh subproject               fetches the tree by git and compiles only the user's file
#   check.sh self-contained           builds the self-contained C library, and uses it both ways
#   check.sh --all [OPTION...]        builds in build-install, static and shared, with formats and
#                                     without, then the self-contained library and the subproject
set -euo pipefail

root=$(realpath "$(dirname "$0")/../..")
consumer=$root/tests/install/consumer
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
read -ra compiler <<<"${CXX:-c++}"
read -ra c_compiler <<<"${CC:-cc}"
model=$root/tests/released/0.1.0/modules.safetensors

# install_moved BUILD: sets `prefix` to an installation that is not where it was configured to be.
install_moved() {
  local staging file
  staging=$(mktemp -d -p "$scratch")
  meson install -C "$1" --no-rebuild --quiet --destdir "$staging"
  file=$(find "$staging" -path '*/include/tickgraph/tickgraph.hpp')
  prefix=${file%/include/tickgraph/tickgraph.hpp}
  [[ ! -e $prefix/bin/tickgraph ]] || "$prefix/bin/tickgraph" --version
}

with_pkg_config() (
  cd "$(mktemp -d -p "$scratch")"
  file=$(find "$prefix" -name tickgraph.pc)
  export PKG_CONFIG_PATH=${file%/*}:${PKG_CONFIG_PATH:-}
  found=$(pkg-config --cflags --libs tickgraph)
  read -ra flags <<<"${CXXFLAGS:-} $found"
  "${compiler[@]}" -std=c++20 "$consumer/consumer.cpp" "${flags[@]}" -o consumer
  LD_LIBRARY_PATH=$(pkg-config --variable=libdir tickgraph):${LD_LIBRARY_PATH:-}
  export LD_LIBRARY_PATH
  ./consumer

  # MPI comes only to a program that asks for it.
  [[ $found != *-lmpi* ]]
  [[ -f ${file%/*}/tickgraph-mpi.pc ]] || exit 0
  read -ra flags <<<"${CXXFLAGS:-} $(pkg-config --cflags --libs tickgraph-mpi)"
  "${compiler[@]}" -std=c++20 "$consumer/ranks.cpp" "${flags[@]}" -o ranks
  ./ranks
)

with_cmake() (
  cd "$(mktemp -d -p "$scratch")"
  # The last word leaves out a launcher such as ccache.
  CXX=${compiler[-1]} cmake -G Ninja -S "$consumer" -DCMAKE_PREFIX_PATH="$prefix"
  ninja
  ./consumer
)

# The C library needs no more than a C compiler.
c_with_pkg_config() (
  cd "$(mktemp -d -p "$scratch")"
  file=$(find "$prefix" -name tickgraph-c.pc)
  read -ra flags <<<"${CFLAGS:-} $(pkg-config --cflags --libs "$file")"
  flags+=("-Wl,-rpath,$(pkg-config --variable=libdir "$file")")
  "${c_compiler[@]}" -std=c99 "$root/tests/install/c_consumer/consumer.c" "${flags[@]}" -o consumer
  ./consumer "$model"
)

c_with_cmake() (
  cd "$(mktemp -d -p "$scratch")"
  CC=${c_compiler[-1]} cmake -G Ninja -S "$root/tests/install/c_consumer" -DCMAKE_PREFIX_PATH="$prefix"
  ninja
  ./consumer "$model"
)

# use_installation pkg_config|cmake: from C++ and, unless the formats are off, from C.
use_installation() {
  "with_$1"
  [[ ! -d $prefix/include/tickgraph/formats ]] || "c_with_$1"
}

self_contained() {
  "$root/scripts/self-contained.sh" "$@"
  prefix=$scratch/self-contained
  cp -RP "$root/${BUILD_DIR:-build-self-contained}/package" "$prefix"
  "$root/tests/c/self_contained.sh" "$(find "$prefix" -name libtickgraph-c.so.0)"
  c_with_pkg_config
  c_with_cmake
}

# as_subproject TARGET: from a repository of the tree as it is now, committed or not.
as_subproject() (
  mkdir "$scratch/origin"
  cp -R "$root"/{meson.build,meson_options.txt,include,modules,packaging,src} "$scratch/origin"
  cd "$scratch/origin"
  git init --quiet --initial-branch=main
  git add .
  git -c user.name=test -c user.email=test@example.org -c commit.gpgsign=false commit -qm Test

  cp -R "$consumer" "$scratch/user"
  cd "$scratch/user"
  mkdir subprojects
  printf '[wrap-git]\nurl = file://%s\nrevision = main\n[provide]\ndependency_names = tickgraph\n' \
    "$scratch/origin" >subprojects/tickgraph.wrap
  meson setup --force-fallback-for=tickgraph build
  ninja -C build "$1"
)

every_way() {
  local kind formats build=$root/build-install
  [[ -f $build/build.ninja ]] || meson setup "$build" "$root"
  for kind in static shared; do
    for formats in enabled disabled; do
      echo "== $kind, formats $formats"
      meson configure "$build" -Ddefault_library=$kind -Dformats=$formats "$@"
      ninja -C "$build"
      install_moved "$build"
      (
        [[ $formats == disabled ]] || export CXXFLAGS="${CXXFLAGS:-} -DWITH_FORMATS"
        use_installation pkg_config
        use_installation cmake
      )
    done
  done
  echo "== self-contained"
  self_contained "$@"
  echo "== subproject"
  as_subproject consumer
  (cd "$scratch" && user/build/consumer)
}

case ${1:-} in
  pkg-config) install_moved "$2"; use_installation pkg_config ;;
  cmake) install_moved "$2"; use_installation cmake ;;
  self-contained) self_contained "${@:2}" ;;
  subproject) as_subproject consumer.p/consumer.cpp.o ;;
  --all) every_way "${@:2}" ;;
  *) sed -n '2,8s/^# \?//p' "$0" >&2; exit 2 ;;
esac
