#!/usr/bin/env bats
# The query command and what reads its records. tests/unit/test_query_on_ranks.c has the operators.
# shellcheck disable=SC2154

load ../helpers

quick=(--repetitions 1 --json out.json)

# sums_by CSV KEY_FIELD VALUE_FIELD: "key,sum" lines, sorted.
sums_by() {
    awk -F, -v key="$2" -v value="$3" 'NR > 1 { sum[$key] += $value } END { for (k in sum) print k "," sum[k] }' "$1" | sort
}

@test "every built-in query keeps its rows and checksum, under every strategy" {
    while read -r name keys rows checksum; do
        on 3 query "$name" --keys "$keys" --scale 0.001 --brief "${quick[@]}" </dev/null
        holds "(.queries | length) == 10 and all(.queries[]; .query == \"$name\" and .verified and
            .output_rows == $rows and .checksum == \"$checksum\")"
    done <<EOF
gaussdb-count dense 1 f3e1888f1e7e52bc
clickhouse-cube dense 4029 3355976ef427823d
star dense 993 fd38c9d0b10bc78f
chain dense 1046 5fe78e69a86e1c98
groups dense 1047 815a6db4c1973e47
star sparse 993 fd38c9d0b10bc78f
chain sparse 1046 5545c8d9a63907bf
groups sparse 1047 67b45bcc3e3644f0
EOF
}

@test "dense keys index an array and sparse keys a hash table, and the plan says which" {
    run -0 on 2 query star --scale 0.001 --strategy broadcast "${quick[@]}"
    says "as an array of dense keys"
    holds '[.queries[0].operators[].plan.table] == ["array", "array", "array", null]'
    run -0 on 2 query star --keys sparse --scale 0.001 --strategy broadcast "${quick[@]}"
    says "as a hash table"
    holds '.queries[0] | [.operators[].plan.table] == ["hash", "hash", "hash", null] and
        (.name | contains("/keys:sparse/"))'
}

@test "the plan shows each operator's streams, and ends with what costs most" {
    run -0 on 4 query gaussdb-count --strategy redistribute,partial "${quick[@]}"
    says "Streaming(type: GATHER)"
    says "right: Streaming(type: PART REDISTRIBUTE PART ROUNDROBIN)"
    says "Skew Filter: t1.b = 1"
    [[ $(sed '/^Diagnosis/,$d' <<<"$output" | tail -4 | tr -s '\n ' ' ') == *"Costliest operator: 1, Hash Join"*"values of t1.b: 1 "* ]]
    fits_100_columns
    holds '.queries[1] | [.operators[].kind] == ["join", "aggregate"] and .load_ratio < 1.01 and
        ([.operators[0].per_rank[].left_rows] | add) == 128003 and
        ([.per_rank[].bytes_sent] | add) == ([.operators[].per_rank[].bytes_sent] | add)'
    holds '.queries[0].load_ratio > 2.5 and .queries[0].operators[0].output_rows == 128000'
}

@test "--output has the sums of the tables that generate writes" {
    for keys in dense sparse; do
        skewbench generate groups --keys $keys --scale 0.001 --output $keys
        on 2 query groups --keys $keys --scale 0.001 --output $keys.csv "${quick[@]}"
        [[ $(head -1 $keys.csv) == page_id,visitors,duration ]]
        diff <(sums_by $keys/visits.csv 1 3) <(sums_by $keys.csv 1 3)
        diff <(cut -d, -f1,2 $keys/visits.csv | sort -ur | sed 's/,.*/,1/' | sums_by - 1 2) <(sums_by $keys.csv 1 2)
    done
    skewbench query clickhouse-cube --scale 0.0001 --output - --repetitions 1 >cube.csv
    grep -q '^,,,,,[0-9]*,[0-9]*$' cube.csv
    grep -q '^other,other,' cube.csv
}

@test "a prediction has the rows and bytes of the run" {
    figures='[.queries[] | .load_ratio, .output_rows, (.operators[].per_rank[] | .left_rows, .right_rows, .output_rows, .bytes_sent)]'
    for name in chain groups; do
        on 3 query "$name" --scale 0.002 --strategy redistribute,flow,balanced "${quick[@]}"
        skewbench predict --nodes 3 --query "$name" --scale 0.002 --strategy redistribute,flow,balanced --json predicted.json
        diff <(jq "$figures" out.json) <(jq "$figures" predicted.json)
    done
}

@test "a query keeps to the limit, or exits with 3 and names one that will do" {
    run -3 on 2 query chain --scale 0.005 --strategy balanced --memory-limit 256Ki "${quick[@]}"
    says "does not fit in memory"
    limit=$(jq '.queries[0].needed_bytes' out.json)
    on 2 query chain --scale 0.005 --strategy balanced --memory-limit "$limit" "${quick[@]}"
    holds "all(.queries[0].per_rank[]; .peak_join_bytes > 262144 and .peak_join_bytes <= $limit)"
}

@test "the naive swap is an error, but for the suite that is there to show it" {
    run -1 on 2 query clickhouse-cube --scale 0.0001 --strategy naive-broadcast --output rows.csv
    [[ ! -e rows.csv ]]
    printf 'query clickhouse-cube --scale 0.0001 --strategy %s\n' 'naive-broadcast --control' filter >own.suite
    run -0 on 2 suite own.suite --rounds 2 "${quick[@]}"
    says "WRONG RESULT, caught"
    holds '[.queries[] | .status, (.rounds | length)] == ["wrong", 0, "ok", 2]'
    run skewbench compare out.json out.json
    [[ $status -eq 0 || $status -eq 5 ]] # on a busy machine it cannot tell
    says "a control, caught as wrong"
    jq '.queries[1].per_rank[].bytes_sent *= 2' out.json >worse.json
    run -1 skewbench compare out.json worse.json
    says "bytes sent +100.0%"
    skewbench report out.json --output page.html --csv figures.csv
    grep -q 'Hash Join (left) on refunds.order_id' page.html
    grep -q '"clickhouse-cube","query","filter","ok"' figures.csv
}

@test "bad usage gets one message, and nobody's file is replaced" {
    refuses "name a query" skewbench query
    refuses "clickhouse-cube" skewbench query nothing
    refuses "--scale must be above 0" skewbench query star --scale 0
    refuses "choose from sparse, dense" skewbench query star --keys strided
    refuses "predict needs --nodes" skewbench predict --query star
    refuses "one strategy" skewbench query star --strategy all --output rows.csv
    refuses "--scale is for built-in queries" skewbench generate zipf --scale 2 --output tables
    mkdir tables
    printf 'matches\n5\n' | tee rows.csv tables/query.sql
    refuses "rows.csv exists" skewbench query gaussdb-count --output rows.csv
    refuses "query.sql exists" skewbench generate gaussdb-count --output tables
    [[ $(ls tables) == query.sql && $(tail -1 rows.csv) == 5 ]]
}

@test "an even query with frequent values is not said to have no skew" {
    run -0 skewbench predict --query chain --scale 0.02 --nodes 2 --strategy redistribute --brief
    says "Its costliest values"
    says "may overload a node"
    [[ $output != *"No skew"* ]]
}
