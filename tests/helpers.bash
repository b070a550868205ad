# shellcheck shell=bash
# What the bats tests share. Each test runs in a folder of its own.

bats_require_minimum_version 1.5.0
root=$(realpath "$BATS_TEST_DIRNAME/../..")
# shellcheck source=harness/scripts/launch.sh
source "$root/harness/scripts/launch.sh"

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

skewbench() {
    timeout 300 "$SKEWBENCH" "$@"
}

# on RANKS ARGUMENTS...
on() {
    choose_launcher "$1" 1
    timeout 300 "${launcher[@]}" "$SKEWBENCH" "${@:2}"
}

# holds FILTER [FILE]: the jq filter is true of the file, by default out.json.
holds() {
    jq -e "$1" "${2:-out.json}" >/dev/null || {
        echo "not true: $1"
        jq -c 'del(.context, .benchmarks)' "${2:-out.json}" | head -c 3000
        return 1
    }
}

# says TEXT: the output of the last `run` has the text.
says() {
    # shellcheck disable=SC2154
    [[ $output == *"$1"* ]] || {
        printf 'expected: %s\nin: %s\n' "$1" "${output:0:3000}"
        return 1
    }
}

# refuses TEXT COMMAND...: exits with 2 and has one message, which has the text.
refuses() {
    run -2 "${@:2}"
    says "$1"
    [[ $(grep -c '^skewbench: ' <<<"$output") -eq 1 ]]
}

fits_100_columns() {
    [[ $(grep -v '^skewbench: ' <<<"$output" | wc -L) -le 100 ]]
}

# Waits up to a minute for a command to succeed.
eventually() {
    local try
    for ((try = 0; try < 600; try++)); do
        ! "$@" >/dev/null 2>&1 || return 0
        sleep 0.1
    done
    return 1
}

# After a `run` of calibrate, which must have succeeded unless other work disturbed it.
skip_if_busy() {
    # shellcheck disable=SC2154
    [[ $status -ne 1 || $output != *"waited for its core"* ]] || skip "calibrate needs an idle host"
    [[ $status -eq 0 ]]
}

needs_duckdb() {
    [[ -e ${SKEWBENCH%/*}/libduckdb.so || -n ${DUCKDB_LIBRARY:-}${EXPECT_DUCKDB:-} ]] || skip "DuckDB's library is missing"
}
