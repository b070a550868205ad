#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154

load ../helpers

small=(uniform --left-rows 100 --right-rows 10 --strategy redistribute)

@test "another MPI's launcher is found out" {
    for variable in PMI_SIZE OMPI_COMM_WORLD_SIZE SLURM_STEP_NUM_TASKS; do
        refuses "started 3 processes ($variable), but MPI sees 1" env "$variable=3" "$SKEWBENCH" join "${small[@]}" --json out.json
    done
    [[ ! -e out.json ]]
    SLURM_STEP_NUM_TASKS=1 on 2 placement
}

@test "commands that need no ranks work where MPI cannot start, and speak once under a launcher" {
    printf 'k\n1\n' >t.csv
    for command in --version --help "join --brief --help" "join --left -h" "suite --list" "inspect t.csv --nodes 2" "predict --nodes 2 ${small[*]}" \
        "predict --nodes 2 --left t.csv --left-key k --right t.csv --right-key k"; do
        read -ra words <<<"$command"
        OMPI_MCA_pml=missing skewbench "${words[@]}"
    done
    run -0 on 3 --version
    [[ $(grep -c '^skewbench ' <<<"$output") -eq 1 ]]
}

@test "every kind of job runs under a limit on its address space" {
    needs_duckdb
    (ulimit -v 1500000 && skewbench --version) || skip "a sanitizer needs more addresses"
    { echo k && seq 100; } >t.csv
    echo 'select k, count(*) from t a join t b using (k) group by k' >q.sql
    parquet=$BATS_TEST_DIRNAME/../data/sales.parquet
    quick=(--strategy auto --repetitions 1)
    for limit in "-v 3300000" "-v 1500000" "-d 1000000"; do
        (
            # shellcheck disable=SC2086
            ulimit $limit
            skewbench join --left "$parquet" --left-key 1 --right "$parquet" --right-key 1 "${quick[@]}"
            skewbench predict --nodes 4 --query star --scale 0.001 --strategy auto
            skewbench query chain --scale 0.001 "${quick[@]}"
            on 2 query --sql q.sql --table t=t.csv "${quick[@]}" --output rows.csv --json out.json
        )
        holds ".queries[0] | .verified and .output_rows == 100 and .memory_limit < ${limit#* } * 1024"
    done
}

@test "threads that we put on one core are not blamed on the launcher" {
    [[ $(count_cores) -gt 1 ]] || skip "needs two cores"
    choose_launcher 2 2
    HWLOC_SYNTHETIC='pack:1 core:2 pu:1' run -0 "${launcher[@]}" "$SKEWBENCH" placement --threads 2
    [[ $output != *confined* ]]
}

@test "Google Benchmark's variables change nothing" {
    BENCHMARK_LIST_TESTS=true BENCHMARK_REPORT_AGGREGATES_ONLY=true BENCHMARK_OUT=stray.json BENCHMARK_REPETITIONS=many \
        run -0 skewbench join "${small[@]}" --repetitions 3 --json out.json
    holds '(.joins[0].seconds | length) == 3 and ([.benchmarks[] | select(.run_type == "iteration")] | length) == 3'
    [[ ! -e stray.json && $output != *BENCHMARK* ]]
}

@test "escapes in names and values do not reach the terminal" {
    name=$'a\e[2J\r\xc2\x9b.csv'
    printf 'k\e[1m\n\e[31m\n' >"$name"
    run -2 skewbench inspect "no$name" --nodes 2
    says 'noa\x1b[2J\x0d\u009b.csv'
    run -0 skewbench inspect "$name" --nodes 2
    [[ $output != *$'\e'* ]]
    run -0 skewbench join --left "$name" --left-key 1 --right "$name" --right-key 1 --repetitions 1
    [[ $output != *$'\e'* ]]
    skewbench predict --nodes 2 --left "$name" --left-key 1 --right "$name" --right-key 1 --json - >out.json
    holds '.context.command | any(. == "a\u001b[2J\r\u009b.csv")'
}

@test "a signal to run.sh's launcher shell ends the ranks before it" {
    echo "join ${small[*]}" >own.suite
    choose_launcher 2 1
    (without_exit_banners "${launcher[@]}" "$SKEWBENCH" suite "$PWD/own.suite" --rounds 10000 --repetitions 100 --json out.json) 3>&- &
    eventually test -s out.json
    kill -TERM $!
    wait $! || status=$?
    [[ $status -eq 143 ]]
    run -1 pgrep -f "$PWD/own.suite"
}

@test "PAPI's software events count the work of each phase" {
    run -0 skewbench join uniform --left-rows 2Mi --right-rows 1Mi --strategy redistribute --threads 1 --repetitions 1 --json out.json
    [[ -n ${EXPECT_COUNTERS:-} ]] || holds '.joins[0].per_rank[0].counters != {}' || skip "PAPI has no events here"
    # Three million rows take over a millisecond, and the phases no longer than a few whole runs.
    holds '.joins[0] | ([.per_rank[0].counters[].cpu_nanoseconds[0]] | add / 1e9) as $counted | $counted > 0.001 and $counted < 10 * .seconds[0]'
    holds '.joins[0].per_rank[0].counters | .probe.cpu_nanoseconds[0] > .plan.cpu_nanoseconds[0] and .probe.page_faults[0] >= 0'
}
