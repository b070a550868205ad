#!/usr/bin/env bash
# libduckdb.sh [--check] FOLDER: puts DuckDB's C library in the folder, unless it is there already.
# It comes from DuckDB's own npm package, of which nothing is run. --check only tells whether it is there.
set -euo pipefail

version=1.4.4-r.1
case $(uname -m) in
x86_64) package=x64 checksum=8ac460b152cd05a95065a414879bb09e40534b1fb7a80a7afe6969b6ce039029 ;;
aarch64) package=arm64 checksum=d3a1dec3ffba3fcefa8a15480c80dc244b109cc004e3414a32fa23681e89b0c5 ;;
*) package='' checksum=none ;;
esac
folder=${*: -1}

fail() {
    echo "libduckdb.sh: $*; a copy of your own can be named with DUCKDB_LIBRARY=/path/to/libduckdb.so" >&2
    exit 2
}

[[ ! -s $folder/libduckdb.so || $(cat "$folder/checksum" 2>/dev/null) != "$checksum" ]] || exit 0
[[ $1 != --check ]] || exit 1
[[ -n $package ]] || fail "DuckDB packages its library for x86-64 and arm64 only"
command -v npm >/dev/null || fail "npm, which fetches DuckDB's library, is missing"

# Each file appears whole or not at all, also when two builds fetch at once.
mkdir -p "$folder"
folder=$(realpath "$folder")
work=$(mktemp -d "$folder/fetching.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
echo "libduckdb.sh: fetching DuckDB ${version%-*} (21 MB)" >&2
npm pack --ignore-scripts --no-update-notifier --loglevel=error \
    "@duckdb/node-bindings-linux-$package@$version" >/dev/null </dev/null || fail "npm could not fetch DuckDB's library"
[[ $(cat ./*.tgz | sha256sum) == "$checksum "* ]] || fail "the package that npm fetched has the wrong checksum"
tar -xzf ./*.tgz --no-same-owner --strip-components=1 package/libduckdb.so package/LICENSE
echo "$checksum" >checksum
mv -f LICENSE libduckdb.so checksum "$folder"
