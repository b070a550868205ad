#!/usr/bin/env bats

load ../helpers

@test "balanced is within 5% of even on many-to-many joins" {
    skewbench predict --nodes 256,509 both-hot --left-rows 500K --right-rows 500K --strategy balanced --json out.json
    holds 'all(.joins[]; .load_ratio <= 1.05)'
    skewbench predict --nodes 128 output-skew --left-rows 4M --right-rows 1M --strategy balanced --json out.json
    holds '.joins[0].load_ratio <= 1.05'
}

@test "on few nodes, the light keys of a sorted table are not taken to lie evenly" {
    skewbench predict --nodes 2,3,4 clustered --left-rows 2Mi --right-rows 512Ki --strategy balanced --json out.json
    holds 'all(.joins[]; .load_ratio <= 1.03)'
}

@test "a recount evens out light keys, in a run as in both kinds of prediction" {
    join=(warm-keys --hot-count 600 --hot-share 0.9 --left-rows 400K --right-rows 20K --stored-by join-key --strategy "redistribute,balanced")
    on 6 join "${join[@]}" --threads 2 --repetitions 1 --json real.json
    skewbench predict --nodes 6 "${join[@]}" --json exact.json
    jq -s 'map(.joins[1] | [.per_rank[] | [.left_rows, .right_rows, .bytes_sent]])' real.json exact.json >out.json
    holds '.[0] == .[1]'
    holds '.joins[1].load_ratio <= 1.03' real.json
    skewbench predict --nodes 1024 warm-keys --hot-count 200000 --hot-share 0.9 --left-rows 200M --right-rows 50M --strategy redistribute,balanced --json modelled.json
    holds '.joins[0].load_ratio > 1.15 and .joins[1].load_ratio <= 1.05' modelled.json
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
