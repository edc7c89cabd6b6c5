#!/usr/bin/env bash
# Generates the reference from the public headers, as HTML.
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages doxygen
export REFERENCE_DIR=$build_dir/reference
mkdir -p "$REFERENCE_DIR"
doxygen docs/Doxyfile
say "Wrote $REFERENCE_DIR/annotated.html"
