#!/usr/bin/env bats

load ../helpers

small=(--left-rows 400K --right-rows 40K)

@test "a parameter changes the plan, is named unless it is the default, and is recorded" {
    run -0 on 2 join zipf "${small[@]}" --repetitions 1 --json out.json \
        --strategy flow,flow:threshold=0.01,flow:sample=4Ki:threshold=1e-3,FLOW:threshold=.001:sample=4096,flow:sketch=1,prpd:threshold=1
    fits_100_columns
    holds '[.joins[].strategy] == ["flow", "flow:threshold=0.001:sample=4096", "flow:sketch=1", "prpd:threshold=1"]'
    holds 'all(.joins[]; .verified and (.name | split("/")[-3]) == .strategy)'
    holds '.joins[0].parameters == {threshold: 0.01, sample: 1024, sketch: 128}'
    holds '.joins[1].parameters == {threshold: 0.001, sample: 4096, sketch: 128}'
    holds '[.joins[].hot_keys | length] | .[1] > .[0] and .[0] > .[2] and .[3] == 0'
    run -0 skewbench report out.json --csv -
    says ',"flow:sketch=1",'
}

@test "each strategy's sample has the size that is asked for" {
    for name in partial prpd flow balanced auto; do
        skewbench predict --nodes 64 uniform --strategy "$name:sample=4Ki,$name:sample=8Ki" --left-rows 1Mi --right-rows 1Mi --json "$name.json" >log
        holds '[.joins[].detection.sampled_rows] == [2 * 64 * 4096, 2 * 64 * 8192]' "$name.json"
    done
}

@test "filter's threshold decides whether it filters" {
    skewbench predict --nodes 8 uniform --match-rate 0.3 "${small[@]}" --strategy filter:sample=2K,filter:threshold=0.1 --json out.json
    holds '[.joins[] | [.per_rank[].bytes_sent] | add] | .[0] < .[1]'
}

@test "queries take parameters, and suites sweep them" {
    cat >sweep.suite <<'END'
query star --scale 0.01 --strategy auto:sample={64,2048}
predict --nodes 32 zipf --left-rows 400K --right-rows 40K --strategy flow:threshold={0.01,0.001}:sample={1Ki,4Ki},balanced
END
    on 2 suite sweep.suite --rounds 1 --repetitions 1 --json out.json
    holds '[.queries[] | select(.verified).strategy] == ["auto:sample=64", "auto"]'
    holds '[.joins[].parameters.threshold] == [0.01, null, 0.01, 0.001, 0.001]'
    skewbench report out.json --output out.html --plots plots
    if command -v gnuplot; then
        ls plots/throughput-against-sample_star-*
        grep -q '>flow:sample=4096<' plots/predicted-load-ratio-against-threshold_*
    fi
}

@test "the help lists the parameters, and a bad one gets one message" {
    for command in join query predict; do
        run -0 skewbench "$command" --help
        says "flow:threshold"
        says "(default 0.01)"
        fits_100_columns
    done
    bad() { refuses "$1" skewbench predict --nodes 2 zipf --strategy "$2"; }
    bad "unknown parameter 'size': choose from threshold, sample, sketch" flow:size=1
    bad "unknown parameter ''" flow:
    bad "redistribute has no parameters" redistribute:sample=1
    bad "flow:sample is given twice" flow:sample=1:sample=2
    for value in "" 2 -1 nan 1% 0.1=2; do
        bad "flow:threshold takes a number from 0 to 1, not '$value'" "flow:threshold=$value"
    done
    bad "flow:sketch takes a whole number from 1" flow:sketch=1.5
    bad "unknown strategy 'flo'" flo:sketch=1
}
