#!/usr/bin/env bats

load ../helpers

@test "balanced is within 5% of even on many-to-many joins" {
    skewbench predict --nodes 256 both-hot --left-rows 400K --right-rows 400K --strategy balanced --json out.json
    holds '.joins[0].load_ratio <= 1.05'
    skewbench predict --nodes 128 output-skew --left-rows 4M --right-rows 1M --strategy balanced --json out.json
    holds '.joins[0].load_ratio <= 1.05'
}

@test "rows that are dealt by rank go where they were predicted to, on any number of threads" {
    join=(both-hot --left-rows 8K --right-rows 8K --type full --strategy balanced --repetitions 1)
    skewbench predict --nodes 6 "${join[@]}" --json predicted.json
    on 6 join "${join[@]}" --json narrow.json
    on 6 join "${join[@]}" --threads 2 --width 32 --json wide.json
    jq -s 'map(.joins[0])' predicted.json narrow.json wide.json >out.json
    holds 'all(.load_ratio <= 1.05) and .[1].verified and .[2].verified'
    holds 'map([.per_rank[] | [.left_rows, .right_rows, .output_rows]]) | unique | length == 1'
}
