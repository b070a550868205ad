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
log=$(mktemp)
trap 'rm -f "$log"' EXIT

run_unit_tests() {
    local source program
    cd "$tests/.." # some read files of the checkout
    for source in "$tests"/unit/test_*.c; do
        program=$build/tests/unit/$(basename "$source" .c)
        launcher=()
        [[ $program != *_on_ranks ]] || choose_launcher 6 3
        timeout 1200 "${launcher[@]}" "$program" </dev/null || echo "not ok - $program ended with status $?"
    done
}

for group in "$@"; do
    if [[ $group == unit ]]; then
        run_unit_tests
    else
        bats --tap "$tests/$group" </dev/null || echo "not ok - the $group tests ended with status $?"
    fi
done 2>&1 | tee "$log"

skipped=$(grep -c '^ok .* # skip' "$log" || true)
passed=$(($(grep -c '^ok ' "$log" || true) - skipped))
failed=$(grep -c '^not ok' "$log" || true)
echo "$passed passed, $failed failed, $skipped skipped"
[[ $failed -eq 0 && $passed -gt 0 ]]
