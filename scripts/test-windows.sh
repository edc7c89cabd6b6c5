#!/usr/bin/env bash
# Cross-builds the self-contained library for Windows with MinGW-w64, and runs the suites of its
# layers and the C tests under Wine. For Debian. It installs what is missing. Arguments are Meson
# options. The library is then build-windows/src/c/tickgraph-c.dll.
export BUILD_DIR=${BUILD_DIR:-build-windows}
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages "${self_contained_packages[@]}" doctest-dev \
  g++-mingw-w64-x86-64-posix libz-mingw-w64-dev lld-16 llvm-16 wine wine64

target=x86_64-w64-mingw32
cross=$(realpath -m "$build_dir/cross")
mkdir -p "$cross"/{include,pkgconfig}

# These are only headers, and the same on every system. Linux's other headers must stay out of sight.
ln -sf /usr/include/{doctest,hwy,nlohmann,protozero,xtensor,xtl} "$cross/include"

# describe NAME VERSION [LINE...]: writes a package for pkg-config.
describe() { printf '%s\n' "Name: $1" "Description: $1" "Version: $2" "${@:3}" >"$cross/pkgconfig/$1.pc"; }
for name in libhwy nlohmann_json xtensor; do
  describe "$name" "$(pkg-config --modversion "$name")"
done
describe zlib 1 "libdir=/usr/$target/lib" "Libs: /usr/$target/lib/libz.a"

launcher=
if command -v ccache >/dev/null; then launcher="'ccache', "; fi
# GNU's archiver and linker take minutes over each suite's many sections, and LLVM's take seconds.
# This GCC ignores -fuse-ld, so a script takes the place of its link step.
cat >"$cross/collect2" <<'END'
#!/usr/bin/env bash
for word; do [[ $word == --allow-shlib-undefined ]] || words+=("$word"); done
exec ld.lld-16 "${words[@]}"
END
chmod +x "$cross/collect2"
cat >"$cross/mingw.ini" <<END
[binaries]
c = '$target-gcc-posix'
cpp = [$launcher'$target-g++-posix']
ar = 'llvm-ar-16'
strip = '$target-strip'
pkgconfig = 'pkg-config'
exe_wrapper = 'wine'

[properties]
pkg_config_libdir = '$cross/pkgconfig'
test_link_args = ['-B$cross', '-fno-use-linker-plugin']

[built-in options]
cpp_args = ['-isystem$cross/include']

[host_machine]
system = 'windows'
cpu_family = 'x86_64'
cpu = 'x86_64'
endian = 'little'
END

export WINEPREFIX=$cross/wine WINEDEBUG=-all LC_ALL=C.UTF-8
configure "$build_dir" --cross-file "$cross/mingw.ini" "${self_contained[@]}" "${unity[@]}" \
  -Dtests=true -Dexamples=true "$@"
build tickgraph-c
tests/c/self_contained.sh "$build_dir/src/c/tickgraph-c.dll" $target-
build all
meson test -C "$build_dir" --no-rebuild --print-errorlogs
