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

@test "balanced finds the keys that are rare in both tables but make many pairs" {
    skewbench predict --nodes 1024 both-hot --zipf 0.5 --left-rows 40M --right-rows 40M --strategy balanced --json out.json
    holds '.joins[0].load_ratio <= 1.05'
}

@test "a hot key reaches no more nodes than it has salts, and its partner goes to each" {
    skewbench predict --nodes 64 gaussdb --strategy salt:salts=1,salt:salts=8,salt,salt:salts=16Ki --json out.json
    holds '[.joins[] | [.per_rank[] | select(.left_rows > 0)] | length] | .[0] == 1 and .[1] >= 6 and .[1] <= 8 and .[3] == 64'
    holds 'all(.joins[]; ([.per_rank[].right_rows] | add) == 127999 + ([.per_rank[] | select(.left_rows > 0)] | length))'
    holds '[.joins[].load_ratio] | . == (sort | reverse) and .[2] > 1.5 and .[3] < 1.2'
}

@test "adaptive splits large partitions at any size, and copies no preserved side" {
    for rows in 200K 20G; do
        skewbench predict --nodes 16 zipf --left-rows "$rows" --right-rows 50K --json out.json \
            --strategy redistribute,adaptive,adaptive:factor=1000000,adaptive:threshold=1024Gi
        holds '.joins | .[0].load_ratio > 3 and .[1].load_ratio < 1.3 and .[1].plan.split_buckets > 0 and .[1].hot_keys == [] and
            all(.[2:][]; .plan.split_buckets == null)'
    done
    printf 'predict --nodes 16 %s --left-rows 64K --right-rows 64K --type {inner,left,right,full,semi} --strategy adaptive\n' \
        zipf 'both-hot --zipf 0 --right-zipf 1.5' nulls >types.suite
    skewbench suite types.suite --json out.json
    holds '[.joins[:10][] | .plan.split_buckets > 0] == [true, true, false, false, true, true, false, true, false, false]'
    holds '[.joins[11, 13].plan.left.nulls] == ["spread", "hashed to one node"]'
}

@test "a few nodes do not trade even traffic for the last percent of load" {
    skewbench predict both-hot --nodes 4 --strategy balanced --json out.json
    holds '.joins[0] | .load_ratio <= 1.02 and ([.per_rank[].bytes_received] | max < 1.2 * add / length)'
}
