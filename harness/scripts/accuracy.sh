#!/usr/bin/env bash
# Compares predicted times with measured ones. None of the cases is among calibrate's trials.
set -euo pipefail

if [[ $# -lt 2 || $1 == -* ]]; then
    cat >&2 <<'EOF2'
Usage: skewbench-accuracy FOLDER SKEWBENCH [LAUNCHER...]

Calibrates the launch, then measures and predicts each case under every strategy, and prints the
errors. LAUNCHER is a command such as: mpirun -np 2 --bind-to none

ROWS (default 12000000) is about the size of a case's larger table. CASES names a file of other
cases: on each line the arguments of a join, or 'query' and those of a query. All cases are measured
in turn ROUNDS times (default 3), and a time is the median of those launches. What FOLDER holds
already is not measured again. Needs jq.

The exit status is 1 if the median error is over 12%, or that of a run of over 50 ms is over 30%, or
if a strategy that is predicted fastest takes over 10% longer than the fastest.
EOF2
    exit 2
fi

folder=$1 skewbench=$2
launcher=("${@:3}")
rows=${ROWS:-12000000}
[[ $rows =~ ^[1-9][0-9]{3,14}$ ]] || { echo "ROWS takes a number from 1000" >&2 && exit 2; }
rounds=${ROUNDS:-3}
[[ $rounds =~ ^[1-9][0-9]{0,2}$ ]] || { echo "ROUNDS takes a number from 1" >&2 && exit 2; }
command -v jq >/dev/null || { echo "skewbench-accuracy needs jq" >&2 && exit 2; }

# sizes LEFT RIGHT: each as a percentage of ROWS.
sizes() {
    echo "--left-rows $((rows * $1 / 100)) --right-rows $((rows * $2 / 100))"
}

# scale PERCENTAGE: of ROWS, for a query whose largest table has 32Mi rows.
scale() {
    jq -nr "\"--scale \($rows * $1 / 33554432 | . * 100 | ceil / 10000)\""
}

usual_cases() {
    cat <<EOF2
zipf $(sizes 100 20) --zipf 1.1
clustered $(sizes 80 15)
gaussdb $(sizes 50 50)
nulls $(sizes 100 30)
output-skew $(sizes 70 20)
both-hot $(sizes 6 6)
clickhouse --right-rows $rows
zipf $(sizes 40 5) --width 32 --type full --match-rate 0.6
warm-keys $(sizes 15 4) --width 96
zipf $(sizes 2 1) --left-width 1024 --right-width 56
query star $(scale 25)
query chain $(scale 25)
query groups $(scale 40)
EOF2
}

# A case's files are named after its arguments, so that no other case can take them for its own.
name_of() {
    echo "$folder/$(cksum <<<"$*" | cut -d' ' -f1)"
}

# measure ROUND ARGUMENTS...
measure() {
    local file run=(join "${@:2}")
    file=$(name_of "${@:2}").measured-$1.json
    [[ $2 != query ]] || run=("${@:2}")
    ! jq -e .complete "$file" >/dev/null 2>&1 || return 0
    echo "... measuring ${run[*]}" >&2
    "${launcher[@]}" "$skewbench" "${run[@]}" --machine "$machine" --repetitions 3 --json "$file" \
        </dev/null >/dev/null || exit 2
}

# check ARGUMENTS...
check() {
    local name predict=("$@")
    name=$(name_of "$@")
    [[ $1 != query ]] || predict=(--query "${@:2}")
    [[ $1 != query || $2 != -* ]] || predict=("${@:2}")
    "$skewbench" predict "${predict[@]}" --nodes "$(jq .ranks "$machine")" --machine "$machine" \
        --json "$name.predicted.json" </dev/null >/dev/null || exit 2
    jq -sc --arg case "$*" "$median"'
        map(.joins + (.queries // [])) | [.[1:][][] | select(.status == "ok")] as $runs
        | {$case, times: [.[0][] | .strategy as $own | {strategy, predicted: .predicted_seconds,
            measured: [$runs[] | select(.strategy == $own).median_seconds] | select(length > 0) | median}]}' \
        "$name.predicted.json" "$name".measured-*.json
}

# each_case COMMAND...: runs it with the arguments of each case.
each_case() {
    local arguments
    while read -ra arguments; do
        [[ ${#arguments[@]} -eq 0 ]] || "$@" "${arguments[@]}"
    done <<<"$cases"
}

median='def median: sort | (.[length / 2 | floor] + .[(length - 1) / 2 | floor]) / 2;'

summarise() {
    jq -sr "$median"'
        def percent: . * 100 | round | tostring + "%";
        def column($width): tostring | " " * ([$width - length, 1] | max) + .;
        def error: .predicted / .measured - 1;
        def regret: (min_by(.predicted).measured / (map(.measured) | min)) - 1;
        ([.[].times[] | error | fabs] | sort) as $errors
        | (map(.times | regret) | max) as $regret
        | ($errors | median) as $median
        | ([0, (.[].times[] | select(.measured > 0.05) | error | fabs)] | max) as $worst_long
        | (.[] | "\(.case): the predicted fastest loses \(.times | regret | percent)",
            (.times[] | (.strategy | column(14)) + " measured" + (.measured * 1e4 | round / 10 | column(8))
                + " ms, predicted" + (.predicted * 1e4 | round / 10 | column(8)) + " ms"
                + (error | percent | column(7)))),
          "\n\($errors | length) times: median error \($median | percent), worst \($errors[-1] | percent),"
            + " or \($worst_long | percent) for runs of over 50 ms;"
            + " the predicted fastest loses at most \($regret | percent)",
          if $median <= 0.12 and $worst_long <= 0.3 and $regret <= 0.1 then empty
          else "that is outside the limits\n" | halt_error(1) end' "$1"
}

mkdir -p "$folder"
machine=$folder/machine.json
if [[ ! -s $machine ]]; then
    echo "... calibrating" >&2
    "${launcher[@]}" "$skewbench" calibrate --json "$machine" </dev/null >&2 || exit 2
fi
cases=$(if [[ -n ${CASES:-} ]]; then cat -- "$CASES"; else usual_cases; fi) || exit 2
for ((round = 1; round <= rounds; round++)); do
    each_case measure "$round"
done
each_case check >"$folder/times.jsonl"
summarise "$folder/times.jsonl"
