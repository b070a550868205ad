#!/usr/bin/env bash
# run.sh BUILD_FOLDER [unit] [cli] [cluster] [packaging]: runs these groups of tests, or all.
set -euo pipefail

tests=$(dirname "$(realpath "$0")")
# shellcheck source=harness/scripts/launch.sh
source "$tests/../harness/scripts/launch.sh"

build=$(realpath "$1")
shift
[[ $# -gt 0 ]] || set -- unit cli cluster packaging
export SKEWBENCH=$build/skewbench CMOCKA_MESSAGE_OUTPUT=TAP
scratch=$(mktemp -d)
log=$scratch/log
trap 'rm -rf "$scratch"' EXIT

# A group is a folder of this one, and a single file may be named in its place.
shared=() alone=()
for group in "$@"; do
    files=("$tests/$group")
    [[ ! -d $tests/$group ]] || files=("$tests/$group"/*.bats)
    [[ $group != unit ]] || files=("$tests"/unit/test_*.c)
    for file in "${files[@]}"; do
        case $file in
        */cluster/* | */calibrate.bats) alone+=("$file") ;; # they measure time, or need idle cores
        *) shared+=("$file") ;;
        esac
    done
done

run_file() {
    local program launcher=()
    program=$build/tests/unit/$(basename "$1" .c)
    if [[ $1 == *.bats ]]; then
        env --default-signal=INT bats --tap "$1" # a background job would ignore Ctrl-C
    else
        cd "$tests/.." # some read files of the checkout
        [[ $program != *_on_ranks ]] || choose_launcher 6 3
        timeout 1200 "${launcher[@]}" "$program"
    fi
}

# run_files JOBS FILES...: each has a TMPDIR of its own, since two launches of Open MPI can remove
# the session folder under each other. Its output is printed whole.
run_files() {
    local file own
    for file in "${@:2}"; do
        while [[ $(jobs -pr | wc -l) -ge $1 ]]; do wait -n || true; done
        own=$(mktemp -d "$scratch/XXX")
        {
            (TMPDIR=$own run_file "$file") </dev/null >"$own.log" 2>&1 ||
                echo "not ok - ${file#"$tests"/} ended with status $?" >>"$own.log"
            flock "$scratch" cat "$own.log"
        } &
    done
    wait
}

# A test spends much of its time waiting for MPI to start, so two files run at once.
{
    run_files "${TEST_JOBS:-2}" "${shared[@]}"
    run_files 1 "${alone[@]}"
} | tee "$log"

skipped=$(grep -c '^ok .* # skip' "$log" || true)
passed=$(($(grep -c '^ok ' "$log" || true) - skipped))
failed=$(grep -c '^not ok' "$log" || true)
echo "$passed passed, $failed failed, $skipped skipped"
[[ $failed -eq 0 && $passed -gt 0 ]]
