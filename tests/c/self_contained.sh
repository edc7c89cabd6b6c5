#!/usr/bin/env bash
# Checks a self-contained tickgraph-c, for Linux or Windows: its size, its needs and its exports.
#
#   self_contained.sh LIBRARY [PREFIX]   PREFIX is that of the cross tools, if any
set -euo pipefail
export LC_ALL=C

library=$1
tools=${2:-}
header=$(dirname "$0")/../../include/tickgraph/tickgraph.h
stripped=$(mktemp)
trap 'rm -f "$stripped"' EXIT

"${tools}strip" -o "$stripped" "$library"
size=$(wc -c <"$stripped")
headers=$("${tools}objdump" -p "$library")
if [[ $library == *.dll ]]; then
  needs=$(awk '/DLL Name:/ { print $3 }' <<<"$headers")
  exports=$(sed -n '/^\[Ordinal\/Name Pointer\] Table/,/^$/s/^\t\[.*\] //p' <<<"$headers")
else
  needs=$(awk '$1 == "NEEDED" { print $2 }' <<<"$headers")
  exports=$("${tools}nm" --dynamic --defined-only --extern-only --format=just-symbols "$library")
fi
echo "$size bytes stripped, $(wc -l <<<"$exports") exports, and it needs ${needs//$'\n'/, }"

runtimes='^(libc|libm|libdl|libpthread|libgcc_s|libstdc\+\+|ld-linux.*|kernel32|advapi32|msvcrt)\.'
if grep -Eiv "$runtimes" <<<"$needs"; then
  echo "It must need only the C and C++ runtimes, but needs the above."
  exit 1
fi
if ! diff <(sed -En 's/^(tg_status|const char\*) (tg_[a-z_]+)\(.*/\2/p' "$header" | sort) \
  <(sort <<<"$exports"); then
  echo "It must export just what the header declares (<), but differs as above."
  exit 1
fi
# A DLL holds the C++ runtime as well.
if [[ $library != *.dll ]] && ((size >= 6000000)); then
  echo "It must be under 6 MB."
  exit 1
fi
