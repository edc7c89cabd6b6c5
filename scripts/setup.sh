# Shared by the other scripts, which source it: installs packages and configures a build.
# shellcheck shell=bash disable=SC2034

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build_dir=${BUILD_DIR:-build}
cache_dir=${XDG_CACHE_HOME:-$HOME/.cache}/tickgraph

self_contained_packages=(
  g++ meson ninja-build pkg-config
  libxtensor-dev libhwy-dev zlib1g-dev nlohmann-json3-dev libprotozero-dev
)
library_packages=(
  "${self_contained_packages[@]}"
  libxtensor-blas-dev libopenblas-dev libzip-dev libfast-float-dev libutf8proc-dev
  libyaml-cpp-dev libcli11-dev
)
# OpenBLAS's OpenMP build ranks below the usual one, which stays the system's choice.
test_packages=(
  doctest-dev cmake git libnlopt-cxx-dev libceres-dev coinor-libipopt-dev
  libopenmpi-dev openmpi-bin libopenblas0-openmp gfortran python3-scipy
)
benchmark_packages=(libbenchmark-dev libceres-dev libeigen3-dev python3-venv)
sanitizer_packages=(clang-16 libclang-rt-16-dev libomp-16-dev llvm-16)
lint_packages=(clang-format-16 clang-tidy-16 shellcheck python3-venv)

say() { echo "$*" >&2; }

# Whether Debian's packages are the ones to use. An active environment.yml brings its own.
uses_apt() {
  command -v apt-get >/dev/null && ! [[ -n ${CONDA_PREFIX:-} && -d $CONDA_PREFIX/include/xtensor ]]
}

apt_get() {
  local sudo=()
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" >&2
}

# Installs those of the packages that are missing. Without apt, lists them and carries on.
install_packages() {
  if ! uses_apt; then
    say "Not installing with apt. This needs the equivalents of these Debian packages: $*"
    return
  fi
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "Installing ${missing[*]}"
  # One unreachable source fails the update, though the others may have all that is needed.
  apt_get update || true
  apt_get install -y --no-install-recommends "${missing[@]}" && return
  say "Could not install them. As root, run: apt-get install ${missing[*]}"
  return 1
}

# python_environment FOLDER REQUIREMENTS: makes the environment, or brings it up to date.
python_environment() {
  cmp -s "$2" "$1/requirements.txt" && "$1/bin/python" -c '' 2>/dev/null && return
  say "Installing $2 into $1"
  python3 -m venv "$1"
  "$1/bin/python" -m pip install --quiet --disable-pip-version-check -r "$2"
  cp "$2" "$1/requirements.txt"
}

# configure FOLDER OPTION...: always afresh, so that new pages and workloads are found.
configure() {
  local folder=$1 log
  shift
  [[ -f $folder/build.ninja ]] && set -- --reconfigure "$@"
  log=$(meson setup "$@" "$folder" 2>&1) && return
  say "$log"
  return 1
}

# Compiling several files as one takes a third of the time. Add -Dunity=off to work on the library.
unity=(-Dunity=on -Dunity_size=16)

# The last two only spare the packages of what the C library leaves out anyway.
self_contained=(-Dblas=disabled -Dopenmp=disabled -Ddata_formats=disabled -Dmpi=disabled)

# build TARGET...: one job a core, since a file that includes xtensor can take a gigabyte.
build() { ninja -C "$build_dir" -j "${JOBS:-$(getconf _NPROCESSORS_ONLN)}" "$@"; }
