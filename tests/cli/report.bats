#!/usr/bin/env bats

load ../helpers

@test "the map of traffic adds up to each rank's bytes, for joins and for queries" {
    adds_up='[.traffic.bytes[] | add] == [.per_rank[].bytes_sent] and
        [.traffic.bytes | transpose[] | add] == [.per_rank[].bytes_received] and
        .traffic.band_ranks == [1, 1, 1] and .per_rank[0].bytes_sent > 0'
    printf '%s\n' 'join zipf --left-rows 50K --right-rows 10K --width {16,64} --strategy redistribute,balanced,broadcast' \
        'query chain --scale 0.002 --strategy redistribute' >mine.suite
    on 3 suite mine.suite --rounds 2 --repetitions 1 --json out.json
    holds "(.joins + .queries) | length == 7 and all($adds_up)"
}
