#!/usr/bin/env bash
# Has espeak-ng say two sentences with a pause between, and finds them with examples/speech.cpp.
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages "${library_packages[@]}" espeak-ng python3-venv
[[ -x $cache_dir/pip/bin/pip ]] || python3 -m venv "$cache_dir/pip"
model=$("$cache_dir/pip/bin/python" benchmarks/workloads/published/models.py silero)
configure "$build_dir" -Dexamples=true "${unity[@]}"
build examples/speech

espeak-ng -m -w "$build_dir/speech.wav" \
  'This is the first sentence. <break time="2s"/> And here comes the second one.'
"$build_dir/examples/speech" "$model" "$build_dir/speech.wav"
