#!/usr/bin/env bash
# Installs the onnx package, and runs its node tests in a build that scripts/test.sh has configured.
# Arguments go to check_onnx_import.py.
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages python3-venv
python_environment "$cache_dir/onnx" scripts/onnx-requirements.txt
build tests/formats/run_onnx >&2
"$cache_dir/onnx/bin/python" scripts/check_onnx_import.py "$build_dir/tests/formats/run_onnx" "$@"
