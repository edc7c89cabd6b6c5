#!/usr/bin/env bash
# Runs a program as several ranks on this machine, over shared memory.
#
#   local-ranks.sh COUNT PROGRAM [ARGUMENT...]
#
# It works in a temporary folder. Open MPI does not run as root, so root's ranks run as nobody.
set -euo pipefail

count=$1 program=$2
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The user nobody may not be able to read the build folder.
cp "$program" "$scratch/program"
{ ldd "$program" || true; } | awk '/libtickgraph/ { print $3 }' | xargs -r cp -t "$scratch"
cd "$scratch"
export HOME=$scratch TMPDIR=$scratch LD_LIBRARY_PATH=$scratch${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
# Open MPI leaks, from plug-ins that are unloaded before a report could name them.
export ASAN_OPTIONS=detect_leaks=0

user=()
if ((EUID == 0)); then
  chown -R nobody "$scratch"
  user=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
fi
if ! "${user[@]}" mpirun --version 2>&1 | grep 'Open MPI' >/dev/null; then
  echo "This needs Open MPI's mpirun, within reach of a user other than root." >&2
  exit 77
fi

# Ranks that share a core must not spin while they wait.
"${user[@]}" mpirun -n "$count" --host "localhost:$count" --bind-to none \
  --mca pml ob1 --mca btl self,vader --mca mpi_yield_when_idle 1 ./program "$@"
