#!/usr/bin/env bash
# Compares predicted times with measured ones. None of the cases is among calibrate's trials.
set -euo pipefail

if [[ $# -lt 2 || $1 == -* ]]; then
    cat >&2 <<'EOF2'
Usage: skewbench-accuracy FOLDER SKEWBENCH [LAUNCHER...]

Calibrates the launch, then measures and predicts each case under every strategy, and prints the
errors. LAUNCHER is a command such as: mpirun -np 2 --bind-to none

ROWS (default 12000000) is about the size of a case's larger table. CASES names a file of other
cases: on each line the arguments of a join, or 'query' and those of a query. What FOLDER holds
already is not measured again. Needs jq.

The exit status is 1 if the median error is over 12% or the worst over 30%, or if a strategy that
is predicted fastest takes over 10% longer than the fastest.
EOF2
    exit 2
fi

folder=$1 skewbench=$2
launcher=("${@:3}")
rows=${ROWS:-12000000}
[[ $rows =~ ^[1-9][0-9]{3,14}$ ]] || { echo "ROWS takes a number from 1000" >&2 && exit 2; }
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

# is_steady FILE: no strategy's repetitions differ by a quarter, as they do when other work intrudes.
is_steady() {
    jq -e 'all((.joins + (.queries // []))[].seconds // []; length == 0 or max <= 1.25 * min)' "$1" >/dev/null
}

# measure FILE ARGUMENTS...
measure() {
    echo "... measuring ${*:2}" >&2
    "${launcher[@]}" "$skewbench" "${@:2}" --machine "$machine" --repetitions 3 --json "$1" \
        </dev/null >/dev/null || exit 2
}

# check NAME ARGUMENTS...
check() {
    local name=$folder/$1 run=(join "${@:2}") predict=("${@:2}")
    [[ $2 != query ]] || run=("${@:2}") predict=(--query "${@:3}")
    [[ $2 != query || $3 != -* ]] || predict=("${@:3}")
    if ! jq -e .complete "$name.measured.json" >/dev/null 2>&1; then
        measure "$name.measured.json" "${run[@]}"
        is_steady "$name.measured.json" || measure "$name.measured.json" "${run[@]}"
    fi
    "$skewbench" predict "${predict[@]}" --nodes "$(jq .ranks "$machine")" --machine "$machine" \
        --json "$name.predicted.json" </dev/null >/dev/null || exit 2
    jq -sc --arg case "${*:2}" '
        map(.joins + (.queries // []) | INDEX(.strategy)) as [$measured, $predicted]
        | {$case, times: [$measured[] | select(.status == "ok")
            | {strategy, measured: .median_seconds,
               predicted: $predicted[.strategy].predicted_seconds}]}' \
        "$name.measured.json" "$name.predicted.json"
}

summarise() {
    jq -sr '
        def percent: . * 100 | round | tostring + "%";
        def column($width): tostring | " " * ([$width - length, 1] | max) + .;
        def error: .predicted / .measured - 1;
        def regret: (min_by(.predicted).measured / (map(.measured) | min)) - 1;
        ([.[].times[] | error | fabs] | sort) as $errors
        | (map(.times | regret) | max) as $regret
        | ($errors | (.[length / 2 | floor] + .[(length - 1) / 2 | floor]) / 2) as $median
        | (.[] | "\(.case): the predicted fastest loses \(.times | regret | percent)",
            (.times[] | (.strategy | column(14)) + " measured" + (.measured * 1e4 | round / 10 | column(8))
                + " ms, predicted" + (.predicted * 1e4 | round / 10 | column(8)) + " ms"
                + (error | percent | column(7)))),
          "\n\($errors | length) times: median error \($median | percent), worst \($errors[-1] | percent);"
            + " the predicted fastest loses at most \($regret | percent)",
          if $median <= 0.12 and $errors[-1] <= 0.3 and $regret <= 0.1 then empty
          else "that is outside the limits\n" | halt_error(1) end' "$1"
}

mkdir -p "$folder"
machine=$folder/machine.json
if [[ ! -s $machine ]]; then
    echo "... calibrating" >&2
    "${launcher[@]}" "$skewbench" calibrate --json "$machine" </dev/null >&2 || exit 2
fi
cases=$(if [[ -n ${CASES:-} ]]; then cat -- "$CASES"; else usual_cases; fi) || exit 2
while read -ra arguments; do
    # A case's files are named after its arguments, so that no other case can take them for its own.
    [[ ${#arguments[@]} -eq 0 ]] || check "$(cksum <<<"${arguments[*]}" | cut -d' ' -f1)" "${arguments[@]}"
done <<<"$cases" >"$folder/times.jsonl"
summarise "$folder/times.jsonl"
