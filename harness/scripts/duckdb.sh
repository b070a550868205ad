#!/usr/bin/env bash
# duckdb.sh SKEWBENCH WORKLOAD [options]: joins the same rows in DuckDB and in skewbench, in turn,
# and checks that count and checksum agree. Loading is outside both timers.
set -euo pipefail

skewbench=$1
workload=("${@:2}")
duckdb=${DUCKDB:-duckdb}
threads=${THREADS:-$(nproc)}
if ! command -v "$duckdb" >/dev/null; then
    echo "duckdb.sh: DuckDB is missing: install duckdb-cli from conda-forge, or set DUCKDB to its path" >&2
    exit 2
fi
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# kernels/rows/checksum.h, for ids below 2^32.
weight() {
    echo "((xor($1.id * $2, ($1.id * $2) >> 32) & 4294967295) | 1)::UBIGINT"
}

load_table() {
    echo "CREATE TABLE $1 AS FROM read_csv('$2.csv', header = true, columns = {'id': 'BIGINT', 'key': 'BIGINT'});"
}

query="SELECT 'answer', count(*), printf('%016x', (coalesce(sum($(weight l 2146121005) * $(weight r 1821285621)), 0)
       % 18446744073709551616)::UBIGINT) FROM l JOIN r USING (key);"

time_duckdb() {
    printf '%s\n' "SET threads = $threads;" "$query" ".timer on" "$query" |
        "$duckdb" -batch -noheader -list -separator ' ' "$folder/tables.db" >"$folder/duckdb.out"
    awk '/^Run Time/ { print $5 }' "$folder/duckdb.out" >>"$folder/duckdb.times"
}

time_skewbench() {
    "$skewbench" join "${workload[@]}" --type inner --strategy redistribute --threads "$threads" \
        --repetitions 1 --result-lines >"$folder/skewbench.out"
    sed -n 's/^RESULT.* median_seconds=\([^ ]*\).*/\1/p' "$folder/skewbench.out" >>"$folder/skewbench.times"
}

median() {
    sort -g "$folder/$1.times" | sed -n 3p
}

"$skewbench" generate "${workload[@]}" --output "$folder" >&2
{ load_table l left && load_table r right; } | (cd "$folder" && "$duckdb" -batch tables.db)
for _ in 1 2 3 4 5; do
    time_duckdb
    time_skewbench
done
theirs=$(awk '/^answer/ { print $2, $3; exit }' "$folder/duckdb.out")
ours=$(sed -n 's/^Verified: \(.*\) rows, checksum \([0-9a-f]*\).*/\1 \2/p' "$folder/skewbench.out" | tr -d ,)
printf '%-10s %10s s  rows and checksum: %s\n' DuckDB "$(median duckdb)" "$theirs" skewbench "$(median skewbench)" "$ours"
[[ $theirs == "$ours" ]] || { echo "duckdb.sh: the answers differ" >&2 && exit 1; }
awk -v a="$(median duckdb)" -v b="$(median skewbench)" 'BEGIN { printf "DuckDB takes %.1f times as long\n", a / b }'
