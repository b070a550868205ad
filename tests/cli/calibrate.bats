#!/usr/bin/env bats
# Times are checked against rates that the tests write, never against the clock.
# shellcheck disable=SC2016,SC2154

load ../helpers

MACHINE=$BATS_TEST_DIRNAME/../data/machine-1.json
small=(--left-rows 200K --right-rows 50K)

# machine FILTER: writes m.json, four hosts on which only what the filter sets takes any time.
machine() {
    jq '.ranks = 4 | .ranks_per_host = 1 | .threads_per_core = 1 | .rates[].nanoseconds = 1e-9
        | .network = {gigabits: 1e6, duplex: 0, latency_microseconds: 0, hop_latencies: 1,
                      call_latencies: 1, slack_microseconds: 0}
        | def rate($step; $to): (.rates[] | select(.step == $step) | .nanoseconds) = $to;'"$1" "$MACHINE" >m.json
}

near='def near($other): (. / $other - 1 | fabs) < 0.01;'

@test "calibrate describes the launch" {
    run on 2 calibrate --seconds 1 --json out.json
    skip_if_busy
    holds '.ranks == 2 and .ranks_per_host == 2 and .threads == 1 and .shared_memory.gigabits > 0
        and .shared_memory.message_microseconds >= 0 and .memory_bandwidth > 0
        and (has("network") | not) and ([.rates[].nanoseconds] | min > 0)'
    says "not measured, as there is one host"
    fits_100_columns
    skewbench predict --nodes 2 zipf "${small[@]}" --machine out.json
}

@test "calibrate stores nothing from a busy host" {
    cpu=$(skewbench placement | awk 'NR == 2 { print $5 }')
    cp "$MACHINE" m.json
    timeout 60 taskset -c "$cpu" sh -c 'while :; do :; done' 3>&- &
    rival=$!
    run taskset -c "$cpu" "$SKEWBENCH" calibrate --seconds 1 --json m.json
    kill "$rival"
    [[ -e /proc/self/schedstat ]] || skip "the kernel keeps no account of waiting threads"
    [[ $status -eq 1 ]]
    says "waited for its core"
    cmp "$MACHINE" m.json
}

@test "calibrate replaces only its own kind of file" {
    echo '{"format_version": 1, "joins": []}' >result.json
    refuses "result.json" skewbench calibrate --json result.json
    cp "$MACHINE" m.json
    refuses "m.json" skewbench predict --nodes 2 zipf --machine m.json --json m.json --force
    cmp "$MACHINE" m.json
}

@test "a slow link takes the busiest node's bytes over its rate, and ranks share a host's" {
    machine '.network.gigabits = 0.1'
    skewbench predict --nodes 4 gaussdb --machine m.json --strategy redistribute --json out.json
    holds "$near"'.joins[0] | .bound == "link" and .link_rate == 0.1 and (has("assumed") | not)
        and (([.per_rank[].bytes_received] | max * 8 / 1e8) as $wire | .predicted_seconds | near($wire))'
    skewbench predict --nodes 8 uniform "${small[@]}" --machine m.json --strategy broadcast \
        --link-rate 0.01 --ranks-per-host 4 --json out.json
    holds "$near"'.joins[0].predicted_seconds | near(4 * 4 * 50000 / 8 * 16 * 8 / 1e7)'
}

@test "latency and output can each be the bound, and sampling costs latency" {
    machine '.'
    skewbench predict --nodes 256 uniform "${small[@]}" --machine m.json --link-latency 1000 --json out.json
    holds '.joins | all(.bound == "latency" and .link_latency == 1000) and (INDEX(.strategy)
        | .balanced.predicted_phase_seconds.detect > 3 * .redistribute.predicted_phase_seconds.detect
        and all(.auto.plan.estimates[]; .seconds > 7 * 16 * 1e-3))'
    machine 'rate("output_row"; 100) | rate("output_repeated_row"; 100)'
    skewbench predict --nodes 4 both-hot --left-rows 50K --right-rows 50K --machine m.json --json out.json
    holds "$near"'all(.joins[]; .bound == "output"
        and (([.per_rank[].output_rows] | max * 1e-7) as $time | .predicted_seconds | near($time)))'
}

@test "larger rounds spare latency, in a join and in a query" {
    machine '.network.latency_microseconds = 1000'
    for job in "uniform ${small[*]}" "--query chain --scale 0.004"; do
        for size in 16Ki 1Mi; do
            # shellcheck disable=SC2086
            skewbench predict --nodes 4 $job --machine m.json --strategy redistribute --round-size $size --json $size.json
        done
        jq -s 'map(.joins + (.queries // []) | .[0])' 16Ki.json 1Mi.json >out.json
        holds '.[0].predicted_seconds > 2 * .[1].predicted_seconds and (.[1].name | test("round:1Mi"))'
    done
}

@test "a run carries the time that predict gives it" {
    export HWLOC_SYNTHETIC='pack:1 l3:1(size=33554432) l2:2(size=1048576) core:1 pu:1' # as in the file
    for job in "join clustered ${small[*]} --width 40" "join nulls ${small[*]}" "query chain --scale 0.004" "query groups --scale 0.004"; do
        read -ra words <<<"$job --machine $MACHINE --strategy redistribute,balanced,auto --repetitions 1"
        on 2 "${words[@]}" --json run.json >/dev/null
        [[ ${words[0]} == join ]] && words=("${words[@]:1}") || words[0]=--query
        skewbench predict --nodes 2 "${words[@]}" --json predicted.json >/dev/null
        jq -s '[.[] | .joins + (.queries // [])] | transpose' run.json predicted.json >out.json
        holds "$near"'length == 3 and all(.[]; .[0].predicted_seconds as $time | (.[1].predicted_seconds / $time - 1 | fabs) < 0.05
            and (.[0].predicted_phase_seconds | add | near($time)))'
    done
    holds "$near"'all(.[][]; .predicted_seconds as $time | [.operators[].predicted_seconds] | add | near($time))'
}

@test "without a file, the machine is measured briefly and the assumptions are stated" {
    run -0 skewbench predict --nodes 16 zipf "${small[@]}" --link-rate 1600 --brief --json out.json
    says "Assumed:"
    says "links of 1600 Gbit/s"
    fits_100_columns
    holds 'all(.joins[]; .predicted_seconds > 0 and .link_rate == 1600
        and (.assumed | test("measured briefly") and test("10 microseconds") and (test("Gbit") | not)))'
    on 2 join zipf "${small[@]}" --strategy partial --repetitions 1 --json run.json
    holds '.joins[0] | .predicted_seconds > 0 and (.assumed | test("cores and links, measured briefly"))' run.json
}

@test "a predicted node has a core for each thread, however few this machine has" {
    large=(uniform --left-rows 8Gi --right-rows 2Gi --nodes "1,2" --link-rate 400 --strategy redistribute --json out.json)
    jq '.ranks = 1 | .ranks_per_host = 1 | .threads_per_core = 64 | del(.shared_memory)' "$MACHINE" >m.json
    skewbench predict "${large[@]}" --threads 128 --machine m.json
    holds '.joins[0].predicted_seconds < 2 * .joins[1].predicted_seconds'
    skewbench predict uniform "${small[@]}" --nodes 1 --threads "$((2 * $(nproc)))" --strategy redistribute --json out.json
    holds '.joins[0].assumed | test("a core for each thread")'
}

@test "auto follows the machine's file" {
    for case in '.network.gigabits = 0.1|balanced' 'rate("route_row"; 1000)|broadcast'; do
        machine "${case%|*}"
        skewbench predict --nodes 16 zipf "${small[@]}" --machine m.json --strategy auto --json out.json
        holds ".joins[0].plan.chosen | startswith(\"${case##*|}\")"
    done
}

@test "a sweep says which of its rows are in one host's memory" {
    machine '.ranks_per_host = 4 | .shared_memory = .network | del(.network, .fabric)'
    run -0 skewbench predict --nodes 2,4,16 zipf "${small[@]}" --machine m.json --strategy redistribute
    says "on links of 10 Gbit/s, but in one host's memory for up to 4 nodes"
    run -0 skewbench predict --nodes 2,4,16 zipf "${small[@]}" --machine m.json --strategy redistribute --link-rate 25
    [[ $output != *"one host's memory"* ]]
}

@test "a miss costs more only beside rows that match" {
    machine 'rate("probe_unmatched_row"; 1000)'
    for rate in 0.00001 0.5; do
        skewbench predict --nodes 1 uniform "${small[@]}" --match-rate $rate --machine m.json --strategy redistribute \
            --threads 1 --json $rate.json
    done
    holds '.joins[0].predicted_seconds < 0.01' 0.00001.json
    holds '.joins[0].predicted_seconds | . > 0.09 and . < 0.11' 0.5.json
}

@test "auto balances once, and that time is in every estimate whichever plan wins" {
    for case in '.network.gigabits = 0.1|balanced' 'rate("route_row"; 1000)|broadcast'; do
        machine "${case%|*} | rate(\"plan_item\"; 1e6)"
        skewbench predict --nodes 16 zipf "${small[@]}" --machine m.json --strategy balanced,auto --json out.json
        holds "$near"'.joins[0].predicted_phase_seconds.plan as $time | $time > 0.1 and (.joins[1]
            | (.predicted_phase_seconds.plan | near($time)) and all(.plan.estimates[]; .seconds > $time))'
        holds ".joins[1].plan.chosen | startswith(\"${case##*|}\")"
    done
}

@test "auto runs within the least limit that redistribute does" {
    job=(zipf --left-rows 8K --right-rows 2K --repetitions 1)
    run -3 on 2 join "${job[@]}" --strategy redistribute --memory-limit 10K --json refused.json
    limit=$(jq .joins[0].needed_bytes refused.json)
    on 2 join "${job[@]}" --strategy redistribute,auto --memory-limit "$limit" --json out.json
    holds "all(.joins[]; .verified and all(.per_rank[]; .peak_join_bytes <= $limit))"
}

@test "a machine's file that is missing, foreign or damaged gets one message" {
    predict=(skewbench predict --nodes 4 zipf "${small[@]}" --strategy auto --machine m.json)
    refuses "cannot read m.json" "${predict[@]}"
    refuses "cannot read m.json" on 2 join zipf --machine m.json
    mkdir m.json
    refuses "cannot read m.json: Is a directory" "${predict[@]}"
    rmdir m.json
    machine '.format_version = 9'
    refuses "m.json has format_version 9" "${predict[@]}"
    echo '[1]' >m.json
    refuses "not a file that calibrate wrote" "${predict[@]}"
    for case in '.network.gigabits = 0|gigabits' '.rates[3].nanoseconds = -1|nanoseconds' '.threads = 0|threads' \
        'del(.network)|network' '.rates = []|rates' '.private_cache = 0|private_cache'; do
        machine "${case%|*}"
        refuses "has no valid '${case##*|}'" "${predict[@]}"
    done
    machine '.rates |= .[5:] + [{step: "of a later release", nanoseconds: 1}]'
    "${predict[@]}"
}

@test "only the probes of repeated keys pay for starting a run" {
    machine 'rate("probe_repeated_row"; 1e6)'
    skewbench predict output-skew --left-rows 3200K --right-rows 800K --nodes 1 --strategy redistribute \
        --machine m.json --json out.json
    # Three keys have 2,000 probes each, at a millisecond a probe.
    holds '.joins[0].predicted_seconds | . > 3 and . < 60'
}

@test "rows that lie among others of their key are priced apart" {
    machine '.rates += [{step: "hold_clustered_row", nanoseconds: 1e3}]'
    local workload
    for workload in gaussdb clustered zipf; do
        skewbench predict $workload --left-rows 1M --right-rows 1M --nodes 1 --strategy redistribute \
            --machine m.json --json $workload.json
    done
    jq -s 'map(.joins[0].predicted_seconds)' {gaussdb,clustered,zipf}.json >out.json
    holds "$near"'(.[0] | near(1)) and .[1] > 0.7 and .[1] < 1 and .[2] < 0.01'
}

@test "the rows that a filter stops cost their output, in a join that emits them" {
    machine 'rate("output_null_row"; 1e3)'
    local type
    for type in left inner; do
        skewbench predict uniform --left-rows 4M --right-rows 100K --match-rate 0.2 --type $type --nodes 4 \
            --strategy filter --machine m.json --json $type.json
    done
    jq -s 'map(.joins[0].predicted_seconds)' {left,inner}.json >out.json
    holds '.[0] > 0.7 and .[0] < 0.9 and .[1] < 0.01'
}

# star_costs STEP STRATEGY: predicts a million facts on four nodes, where only the step takes time, a microsecond.
star_costs() {
    machine ".rates |= map(select(.step != \"$1\")) + [{step: \"$1\", nanoseconds: 1e3}]"
    skewbench predict --query star --scale 0.03125 --nodes 4 --strategy "$2" --machine m.json --json out.json
}

@test "a query pays for the rows that it routes and samples, and for the columns that it writes" {
    # Each of three joins routes a node's quarter of the facts, or more where they are skewed.
    star_costs route_vector_row redistribute
    holds '.queries[0].predicted_seconds | . > 0.78 and . < 2'
    star_costs sample_vector_word balanced
    holds '.queries[0].predicted_phase_seconds.detect > 0.02'
    # Every fact finds one partner, so each join adds one column and copies none.
    star_costs output_word broadcast
    holds "$near"'.queries[0].predicted_seconds | near(3 * 0.262144)'
}

@test "the accuracy script prints each error, and fails a model that is far off" {
    echo "zipf ${small[*]} --strategy redistribute,auto" >cases
    mkdir trial
    jq '.rates[].nanoseconds = 1e6' "$MACHINE" >trial/machine.json
    choose_launcher 2 1
    ROUNDS=2 CASES=cases run -1 "$root/harness/scripts/accuracy.sh" trial "$SKEWBENCH" "${launcher[@]}"
    says "2 times: median error"
    says "outside the limits"
}

@test "a hint gains in the advice what its scheme gains in the table above it" {
    needs_duckdb
    machine '.rates[].nanoseconds = 2 | .network.gigabits = 10 | .network.latency_microseconds = 10'
    local slower=0
    while read -ra case; do
        for nodes in 2 8 64; do
            run -0 skewbench predict "${case[@]}" --nodes $nodes --database gaussdb --machine m.json \
                --strategy redistribute,partial --json out.json </dev/null
            [[ $output != *"nominal rates"* ]]
            jq '(.findings[] | select(.remedy == "skew-hint")) as $hint | [.joins[], .queries[]?] as $table
                | {table: ($table[0].predicted_seconds / $table[1].predicted_seconds),
                   advice: ($hint.before.total_seconds / $hint.after.total_seconds),
                   before: ($hint.before.total_seconds / $table[0].predicted_seconds)}' out.json >gains.json
            holds '.advice / .table - 1 | fabs < 0.2' gains.json
            [[ ${case[0]} == --query ]] || holds '.before - 1 | fabs < 0.1' gains.json
            ! holds '.table < 1' gains.json >/dev/null || slower=$((slower + 1))
        done
    done <<'END'
gaussdb --left-rows 20K --right-rows 20K
gaussdb --left-rows 1G --right-rows 1G
--query gaussdb-count --scale 0.1
END
    [[ $slower -ge 3 ]]
    run -0 skewbench predict gaussdb --left-rows 5K --right-rows 5K --nodes 8 --database gaussdb --strategy redistribute \
        --json out.json
    output=${output//$'\n  '/ }
    says "time $(jq '.findings[0].before.total_seconds * 1e6 | round' out.json) us ->"
    says "at nominal rates. Latency and planning hide the gain"
}

@test "memory bandwidth is the file's, the option's, or assumed and named" {
    many=(uniform --left-rows 1Gi --right-rows 256Mi --nodes 1 --strategy redistribute --json out.json)
    machine '.threads = 128 | .memory_bandwidth = 100'
    skewbench predict "${many[@]}" --machine m.json
    holds "$near"'.joins[0] | .bound == "memory" and (has("assumed") | not) and (.predicted_seconds | near(0.64))'
    skewbench predict "${many[@]}" --machine m.json --threads 256
    holds "$near"'.joins[0] | (.assumed | test("300 GB/s")) and (.predicted_seconds | near(0.64 / 3))'
    skewbench predict "${many[@]}" --machine m.json --memory-bandwidth 50
    holds "$near"'.joins[0] | (.name | test("bandwidth:50")) and (.predicted_seconds | near(1.28))'
    refuses "--memory-bandwidth" skewbench predict "${many[@]}" --memory-bandwidth 0
}

@test "a fabric is congested as measured, as given or as is typical, and the range says how sure that is" {
    even=(uniform --left-rows 8Mi --right-rows 8Mi --method modelled --strategy redistribute --machine m.json)
    machine '.network.gigabits = 0.01 | .fabric = [{hosts: 2, congestion: 1}, {hosts: 4, congestion: 1.5}]'
    skewbench predict "${even[@]}" --nodes 4,24 --json own.json
    skewbench predict "${even[@]}" --nodes 4,24 --oversubscription 1 --json full.json
    jq -s 'map(.joins)' own.json full.json >out.json
    holds "$near"'transpose | map(.[0].predicted_seconds / .[1].predicted_seconds) | (.[0] / 1.5 - 1 | fabs) < 0.03 and (.[1] / 3 - 1 | fabs) < 0.05'
    holds '.joins | map(.predicted_range_seconds | .[1] / .[0]) as [$within, $beyond] | $within < 2 and $beyond > 2 and $beyond < 5
        and all(.predicted_range_seconds[0] <= .predicted_seconds and .predicted_seconds < .predicted_range_seconds[1])
        and (.[0] | has("assumed") | not) and (.[1].assumed | test("by a factor of 3"))' own.json
    refuses "--oversubscription" skewbench predict "${even[@]}" --nodes 4 --oversubscription 0.5
    machine '.fabric = [{hosts: 4, congestion: 1}, {hosts: 2, congestion: 1}]'
    refuses "fabric" skewbench predict "${even[@]}" --nodes 4
}
