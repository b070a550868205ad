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

# starting_from FILTER: changes the stored result itself.
starting_from() {
    jq "$1" old.json >start.json
    mv start.json old.json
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
    starting_from 'del(.joins[].rounds)'
    run -0 changed '.joins[].seconds[] *= 1.22'
    says "only time changes over 35% are judged"
    run -1 changed '.joins[].seconds[] *= 1.5'
}

@test "when the copy shows another machine state, a change that it could explain or hide is exit 5" {
    starting_from '.joins[].rounds[].copy_seconds = 0.001'
    run -1 changed '.joins[].seconds[] *= 1.3'
    run -5 changed '.joins[] |= (.seconds[] *= 1.3 | .rounds[].copy_seconds = 0.002)'
    says "from -35% to +30%; the machine was not the same"
    says "cannot tell"
    fits_100_columns
    run -5 changed '.joins[].rounds[].copy_seconds = 0.0005'
    run -0 changed '.joins[].rounds[].copy_seconds = 0.002'
    run -1 changed '.joins[] |= (.seconds[] *= 3 | .rounds[].copy_seconds = 0.002)'
    says "time +200%, or +50% allowing for the machine"
}

@test "time that other work took from the cores is no regression, and hides none" {
    loaded='.joins[] |= (.queued_seconds = (.seconds | map(. / 2)) | .seconds[] *= 2)'
    run -5 changed "$loaded"
    says "other work took the cores"
    run -1 changed "$loaded | .joins[].seconds[] *= 2"
    run -1 changed "$loaded | .joins[0].load_ratio += 1"
    run -0 changed '.joins[] |= (.queued_seconds = .seconds[:2] | .seconds[0,1] *= 2)'
    starting_from "$loaded"
    run -5 changed 'del(.joins[].queued_seconds)'
}

@test "a run that was cut short never passes" {
    run -1 changed '.complete = false'
    says "The new run was cut short"
    run -1 skewbench compare new.json old.json
    mv new.json stale.json.unfinished
    cp old.json stale.json
    run -1 skewbench compare old.json stale.json
    says "stale.json.unfinished"
    run -0 skewbench compare stale.json old.json
}

@test "every launch in a folder counts" {
    mkdir new
    cp old.json new/1.json
    cp old.json new/2.json
    run -0 skewbench compare old.json new
    jq 'del(.joins[0])' old.json >new/2.json
    run -1 skewbench compare old.json new
    says "missing from 1 of the 2 new launches"
    run -0 skewbench compare new old.json
    jq '.joins[].seconds[] *= 2' old.json >new/2.json
    run -1 skewbench compare old.json new
    says "time +100%"
    says "1 of the 2 new launches were slow"
    cp old.json new/3.json
    run -5 skewbench compare old.json new
}

@test "auto's figures are gated plan by plan" {
    jq '.joins |= map(select(.strategy == "auto"))[:1]' "$BATS_TEST_DIRNAME/../data/format-1-skew.json" >old.json
    run -1 changed '.joins[0].per_rank[].peak_join_bytes *= 1.02'
    other='.joins[0] |= (.plan.chosen = "other" | .per_rank[].bytes_sent *= 3)'
    run -0 changed "$other"
    run -1 changed "$other | .joins[0].per_rank[].peak_join_bytes *= 100"
    says "in another plan"
    run -5 changed "$other | .joins[0] |= (.per_rank[].peak_join_bytes *= 3 | .plan.byte_seconds *= 2)"
    run -1 changed '.joins[0] |= (.other_plans = [{plan: (.plan | .chosen = "other"), load_ratio, per_rank: (.per_rank | .[].peak_join_bytes *= 100)}])'
}

@test "the figure that is printed is the one that decided" {
    run -1 changed '.joins[0] |= (.seconds[] *= 0.909 | .per_rank[].bytes_sent *= 2)'
    says "bytes sent +100.0%"
    [[ $output != *-9.1%* ]]
}

@test "bytes on the wire are gated where the baseline has them" {
    run -0 changed '.joins[0].per_rank[].wire_bytes = 5000'
    starting_from '.joins[0].per_rank[].wire_bytes = 1000'
    run -1 changed '.joins[0].per_rank[].wire_bytes = 5000'
    says "bytes on the wire +400.0%"
}

@test "exact figures are gated tightly" {
    run -1 changed '.joins[0].per_rank[].bytes_sent *= 1.01'
    says "bytes sent +1.0%"
    run -1 changed '.joins[0].load_ratio += 0.02'
    run -1 changed '.joins[0].per_rank[].peak_join_bytes *= 1.02'
    run -1 changed '.joins[0].checksum = "0"'
    says "the output differs"
    starting_from '.joins[0].payload_checksum = "1"'
    run -1 changed '.joins[0].payload_checksum = "2"'
    says "other columns differ"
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
    refuses "joins[1].per_rank[0] has no valid 'bytes_sent'" changed '.joins[1].per_rank[0].bytes_sent = "1"'
    refuses "joins[2] has no valid 'checksum'" changed 'del(.joins[2].checksum)'
    refuses "kernels[0] has no valid 'status'" changed '.kernels[0].status = "fine"'
    refuses "context.hosts[0] has no valid 'cpu'" changed '.context.hosts[0].cpu = null'
    refuses "has no valid 'complete'" changed 'del(.complete)'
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
    run skewbench compare out.json again.json --threshold 100000
    says "0 regressed, 0 failed"
    echo 'join zipf --bogus' >>mine.suite
    refuses "mine.suite, line 4: unknown option" on 2 suite mine.suite
}

@test "every built-in suite parses, and every kernel runs" {
    for name in $(skewbench suite --list | cut -d' ' -f1); do
        skewbench suite "$name" --list >>names
    done
    [[ $(wc -l <names) -gt 100 ]]
    on 2 suite kernels --rounds 1 --repetitions 1 --json out.json
    holds "(.kernels | length) == $(skewbench suite kernels --list | wc -l) and all(.kernels[]; .rows_per_second > 0)"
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

@test "a run that gets SIGTERM keeps what it has finished" {
    printf 'join gaussdb --strategy partial\njoin zipf --strategy partial --repetitions 50000\n' >long.suite
    "$SKEWBENCH" suite long.suite --json out.json 3>&- &
    eventually test -s out.json
    kill -TERM $!
    wait $! || true
    holds '.complete == false and (.joins | length) == 1 and .joins[0].verified'
}
