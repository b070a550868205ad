#!/usr/bin/env bats
# Hosts with many cores, by oversubscribed threads and a synthetic topology.

load ../helpers

launcher=()
export OMP_WAIT_POLICY=passive

@test "two ranks on two sockets of 64 cores each get a socket" {
    choose_launcher 2 1
    run -0 "${launcher[@]}" env HWLOC_SYNTHETIC="pack:2 numa:4 l3:2 l2:8 core:1 pu:2" "$SKEWBENCH" placement --threads 64
    [[ $(awk '$2 ~ /^[01]$/ { print $2, $NF }' <<<"$output" | sort -u | xargs) == "0 0 0 1 0 2 0 3 1 4 1 5 1 6 1 7" ]]
}

@test "joins and queries are right on many threads, at every kind of width" {
    cat >many.suite <<'END'
join zipf --left-rows 400K --right-rows 200K --width {16,24,128} --type full --strategy balanced,broadcast --ranks {1,3}
query {chain,groups} --scale 0.02 --keys {dense,sparse} --strategy balanced --ranks {1,3}
END
    on 3 suite many.suite --threads 24 --rounds 1 --repetitions 1 --json out.json
    holds '[.joins[], .queries[] | .verified and .threads == 24] | length == 20 and all'
}

@test "many threads share the arrivals of rows that differ in width" {
    seq 100000 | awk 'BEGIN { print "k,v" } { printf "%d,%0" $1 % 90 + 1 "d\n", $1 % 30011, 7 }' >t.csv
    for exchange in alltoallv overlapped; do
        on 3 join --left t.csv --right t.csv --left-key k --right-key k --carry v --strategy redistribute,broadcast \
            --threads 20 --exchange $exchange --repetitions 1 --brief --json $exchange.json
        holds '[.joins[] | .verified and .output_rows == 339868] == [true, true]' $exchange.json
    done
}
