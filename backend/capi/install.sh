#!/bin/sh
# Builds the C API, and installs its header, libraries and pkg-config file under PREFIX.
# DESTDIR is put before each path that is written. CARGO_PROFILE is cargo's, `release` by default.
set -eu
case "$#:${1-}" in
    1:-* | 1: | [!1]* | 1[!:]*) echo "usage: $0 PREFIX" >&2; exit 2 ;;
    1:/*) prefix=$1 ;;
    *) prefix=$PWD/$1 ;;
esac
here=$(cd "$(dirname "$0")" && pwd)
profile=${CARGO_PROFILE:-release}
target=${CARGO_TARGET_DIR:-$here/../../target}
cargo build --locked --manifest-path "$here/Cargo.toml" --target-dir "$target" --profile "$profile"
[ "$profile" = dev ] && built=$target/debug || built=$target/$profile

to=${DESTDIR:-}$prefix
install -d "$to/include" "$to/lib/pkgconfig"
install -m 644 "$here/include/wavec.h" "$to/include"
install -m 644 "$built/libwavec.a" "$to/lib"
install -s "$built/libwavec.so" "$to/lib"
id=$(cargo pkgid --manifest-path "$here/Cargo.toml")
cat >"$to/lib/pkgconfig/wavec.pc" <<EOF
prefix=$(printf %s "$prefix" | sed 's/ /\\ /g')
includedir=\${prefix}/include
libdir=\${prefix}/lib

Name: wavec
Description: Compiles LLVM IR to AMD GPU code
Version: ${id##*[#@]}
Cflags: -I\${includedir}
Libs: -L\${libdir} -lwavec
Libs.private: -lpthread -ldl -lm
EOF
