#!/usr/bin/env bash
# newer_runtime.sh LIBRARY CXX...: prints the path of the libstdc++ beside a library, if there is
# one and it is newer than the compiler's.
set -euo pipefail

beside=$(dirname "$1")/libstdc++.so.6
[[ -e $beside ]] || exit 0
# The files behind the links are named by version, as in libstdc++.so.6.0.30.
theirs=$(basename "$(realpath "$beside")")
ours=$(basename "$(realpath -m "$("${@:2}" -print-file-name=libstdc++.so.6)")")
printf '%s\n' "$theirs" "$ours" | sort --check=quiet --version-sort || echo "$beside"
