#!/usr/bin/env bats
# Predictions of tables that are too large to make.

load ../helpers

# agree ARGUMENTS...: modelled, every record is within 2% of the exact one.
agree() {
    skewbench predict "$@" --method exact --json exact.json
    skewbench predict "$@" --method modelled --json modelled.json
    jq -s 'map(.joins + .queries | map({modelled, figures: [.load_ratio, .output_rows, ([.per_rank[].bytes_sent] | add + 1e4)]}))' \
        exact.json modelled.json >out.json
    holds '(.[0] | length > 0 and all(.modelled | not)) and all(.[1][]; .modelled)'
    holds 'map([.[].figures[]]) | transpose | all(.[1] / .[0] | . > 0.98 and . < 1.02)'
}

@test "a cluster's tables are modelled, and marked so" {
    run -0 skewbench predict --nodes 64 zipf --left-rows 48G --right-rows 48G --strategy filter --json out.json
    says MODELLED
    fits_100_columns
    holds '.joins[0] | .modelled and .output_rows == 48e9 and .predicted_seconds > 0 and
        ([.per_rank[].peak_join_bytes] | max < 1e12)'
    run -0 skewbench predict --nodes 64 --query chain --scale 1000 --strategy redistribute --json out.json
    says MODELLED
    holds '.queries[0] | .modelled and .operators[1].output_rows == 33554432000 and
        (.operators[1].heavy_values | length == 5)'
}

@test "NULL rows that one node stores are spread evenly" {
    skewbench predict nulls --nodes 96 --left-stored-by join-key --left-rows 4G --right-rows 1M --strategy balanced --json out.json
    holds '.joins[0] | .modelled and .load_ratio < 1.03'
}

@test "a histogram is modelled as its rows are routed" {
    seq 3000 | awk 'BEGIN { print "k,n" } { print ($1 == 3 ? "" : "key " $1) "," int(100000 / $1) }' >left.csv
    seq 2 2000 | awk 'BEGIN { print "k" } { print "key " $1 }' >right.csv
    agree --nodes 6 --left left.csv --left-key k --left-count-column n --right right.csv --right-key k \
        --type left --strategy redistribute,broadcast,filter,balanced
}

@test "a frequent composite key with a NULL part hashes to one node" {
    seq 3000 | awk 'BEGIN { print "k,j,n"; print ",a,200000" } { print $1 ",a,20" }' >left.csv
    agree --nodes 6 --left left.csv --left-key k,j --count-column n --right left.csv --right-key k,j \
        --type full --strategy redistribute,partial
}

@test "a query's groups lie together after their rows are broadcast" {
    for method in exact modelled; do
        skewbench predict --nodes 16 --query chain --scale 0.01 --strategy broadcast --broadcast-side left --method $method --json $method.json
    done
    jq -s 'map([.queries[0].operators[-1].per_rank[].right_rows] | add) | .[1] / .[0]' exact.json modelled.json >out.json
    holds '. > 0.95 and . < 1.05'
}

@test "each built-in query is modelled as it is run" {
    for query in star:0.01 chain:0.02 groups:0.01 gaussdb-count:1 clickhouse-cube:0.002; do
        agree --nodes 5 --query "${query%:*}" --scale "${query#*:}" --strategy redistribute,broadcast,partial
    done
    agree --nodes 5 --query star --keys sparse --scale 0.01 --strategy redistribute,broadcast,partial
}

@test "a method that cannot be used is refused, without advice to add hosts" {
    run -3 skewbench predict --nodes 64 zipf --left-rows 20T --method exact
    says "--method modelled"
    [[ $output != *hosts* ]]
    run -3 skewbench predict --nodes 64 --query star --scale 1000000 --method exact
    says "--method modelled"
    printf 'k\n1\n' >t.csv
    run -2 skewbench predict --nodes 2 --left t.csv --left-key k --right t.csv --right-key k --method modelled
    says "needs a workload, or a histogram"
}
