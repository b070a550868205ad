#!/usr/bin/env bats

load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$BATS_TEST_DIRNAME/../data/format-1.json" old.json
}

# changed FILTER: compares the stored result with a changed copy.
changed() {
    jq "$1" old.json >new.json
    skewbench compare old.json new.json
}

@test "a version 1 file opens whole" {
    run -0 skewbench compare old.json old.json
    says "5 benchmark(s): 0 regressed, 0 failed or missing"
    skewbench report old.json --csv out.csv --output out.html
    [[ $(grep -c ',"ok",' out.csv) -eq 5 ]]
}

@test "a slowdown is a regression, with its benchmark, phase and size" {
    run -1 changed '.joins[1] |= (.seconds[] *= 1.25 | .rounds[].phase_seconds.probe += 0.01)'
    says "REGRESSED zipf/zipf:0.5"
    says "time +25%, most of it in probe"
    says "1 regressed"
    fits_100_columns
    run -0 changed '.joins[].seconds[] *= 1.05'
    run -0 changed '.joins[].seconds[] *= 0.5'
    says "4 faster"
}

@test "a few slow rounds, or one slow launch, are no regression" {
    run -0 changed '.joins[].seconds[0,1,2,3] *= 3'
    jq '.joins[].seconds[0,1] *= 3' old.json >disturbed.json
    jq '.joins[].seconds[] *= 1.5' old.json >slower.json
    run -1 skewbench compare disturbed.json slower.json
    jq 'del(.joins[].rounds)' old.json >once.json
    mv once.json old.json
    run -0 changed '.joins[].seconds[] *= 1.22'
    says "only time changes over 35% are judged"
    run -1 changed '.joins[].seconds[] *= 1.5'
}

@test "when the copy shows another machine state, only the ranks' own work is judged tightly" {
    jq '.joins[].rounds[] |= (.copy_seconds = 0.001 | .phase_seconds.exchange = 0.2 * .median_seconds)' old.json >steady.json
    mv steady.json old.json
    slower_exchange='.joins[] |= (.seconds[] *= 1.3 | .rounds[] |= (.phase_seconds.exchange += 0.3 * .median_seconds | .median_seconds *= 1.3))'
    run -1 changed "$slower_exchange"
    run -0 changed "$slower_exchange | .joins[].rounds[].copy_seconds = 0.002"
    says "the machine was not the same"
    run -1 changed '.joins[] |= (.seconds[] *= 1.25 | .rounds[].copy_seconds = 0.002)'
}

@test "exact figures are gated tightly" {
    run -1 changed '.joins[0].per_rank[].bytes_sent *= 1.01'
    says "bytes sent +1.0%"
    run -1 changed '.joins[0].load_ratio += 0.02'
    run -1 changed '.joins[0].per_rank[].peak_join_bytes *= 1.02'
    run -1 changed '.joins[0].checksum = "0"'
    says "the output differs"
}

@test "what is missing, failed or unverified never passes" {
    run -1 changed 'del(.joins[0])'
    says "missing from the new results"
    run -1 changed '.joins[0].status = "does-not-fit"'
    run -1 changed '.joins[0].verified = false'
    says "unverified"
}

@test "other hardware and rank counts are named" {
    run -0 changed '.context.hosts[0].cpu = "Other"'
    says "Hardware: the CPU differs"
    run -1 changed '.context.ranks = 8 | .joins[].name |= sub("ranks:2"; "ranks:8")'
    says "The rank count differs: 2 -> 8"
    says "cannot be compared"
}

@test "a damaged or newer file is refused" {
    refuses "format_version 2" changed '.format_version = 2'
    refuses "joins[0] has no valid 'seconds'" changed '.joins[0].seconds = ["x"]'
    refuses "no valid 'per_rank'" changed 'del(.joins[1].per_rank[0])'
    head -c 500 old.json >cut.json
    refuses "cut.json, line" skewbench compare old.json cut.json
    refuses "cut.json, line" skewbench report cut.json --output out.html
}

@test "a user's sweep is listed, filtered and run in rounds, and its exact figures repeat" {
    printf '# mine\njoin zipf --zipf {0.5,1} --left-rows 50K --right-rows 10K --strategy partial --ranks {ranks}\nkernel checksum\n' >mine.suite
    run -0 on 3 suite mine.suite --list
    [[ ${#lines[@]} -eq 7 ]]
    says "zipf/zipf:0.5/left:50000/right:10000/inner/partial/ranks:3/threads:1"
    run -0 on 3 suite mine.suite --filter 'zipf:1/|kernel' --rounds 2 --repetitions 5 --json out.json
    [[ $(grep -c '^RESULT name=[^ ]* status=ok median_seconds=' <<<"$output") -eq 4 ]]
    holds '.complete and [.joins[].ranks] == [1, 2, 3] and all(.joins[], .kernels[]; (.seconds | length) == 10 and (.rounds | length) == 2)'
    holds '.joins[0] | .median_interval.low <= .median_seconds and .median_seconds <= .median_interval.high'
    holds '[.benchmarks[] | select(.run_type == "iteration")] | length == 40'
    on 3 suite mine.suite --filter 'zipf:1/|kernel' --rounds 1 --json again.json
    skewbench compare out.json again.json --threshold 100000
    echo 'join zipf --bogus' >>mine.suite
    refuses "mine.suite, line 4: unknown option" on 2 suite mine.suite
}

@test "every built-in suite parses, and every kernel runs" {
    for name in $(skewbench suite --list | cut -d' ' -f1); do
        skewbench suite "$name" --list >>names
    done
    [[ $(wc -l <names) -gt 100 ]]
    on 2 suite kernels --rounds 1 --repetitions 1 --json out.json
    holds '(.kernels | length) == 13 and all(.kernels[]; .rows_per_second > 0)'
    run -0 skewbench suite cases --filter 'greenplum|gaussdb'
    says "by load_date: unsuitable; top value x 16,655; 95 empty nodes"
    says "reported: 185 ms"
}

@test "Google Benchmark's compare.py reads the files" {
    /usr/bin/python3 /usr/share/benchmark/compare.py --help >/dev/null || skip "needs libbenchmark-tools and python3-scipy"
    skewbench join gaussdb --strategy partial --threads 1 --repetitions 9 --json new.json
    run -0 /usr/bin/python3 /usr/share/benchmark/compare.py --no-color benchmarks new.json new.json
    says "gaussdb/inner/partial/ranks:1/threads:1_pvalue"
    run -0 /usr/bin/python3 /usr/share/benchmark/compare.py --no-color benchmarks old.json old.json
    says "_median"
}

@test "the report is one page with its plots, and opens with sentences" {
    command -v gnuplot || skip "needs gnuplot"
    skewbench report old.json old.json --output out.html --plots plots
    run -0 cat out.html
    says "What was found"
    says "is fastest at"
    says "<h2>Throughput against skew"
    says "<h2>History"
    [[ $output != *"<script"* && $output != *" src="* && $output != *"<link"* ]]
    ls plots/{skew,load,phases,memory,history}-1.svg
}

@test "without gnuplot the report keeps its tables" {
    mkdir bin
    printf '#!/bin/sh\nexit 127\n' >bin/gnuplot
    chmod +x bin/gnuplot
    PATH=$PWD/bin:$PATH skewbench report old.json --output out.html
    grep -q "plots are missing" out.html
    grep -q "<table>" out.html
}

@test "users' text stays text in HTML, gnuplot and CSV" {
    # shellcheck disable=SC2016
    jq --arg text '=<b id=x>`touch ran`'\''; system("touch ran")' '.joins[] |= (.workload = $text | .hot_keys = [$text] | .name = $text + .name) | .joins[0].strategy = $text' old.json >new.json
    skewbench report new.json --output out.html --csv out.csv
    [[ ! -e ran ]]
    run -1 grep '<b id=x>' out.html
    grep -q "\"'=<b id=x>" out.csv
}

@test "a run that gets SIGTERM keeps what it has finished" {
    printf 'join gaussdb --strategy partial\njoin zipf --strategy partial --repetitions 50000\n' >long.suite
    "$SKEWBENCH" suite long.suite --json out.json 3>&- &
    eventually test -s out.json
    kill -TERM $!
    wait $! || true
    holds '.complete == false and (.joins | length) == 1 and .joins[0].verified'
}
