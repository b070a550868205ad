#!/usr/bin/env bats

load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$BATS_TEST_DIRNAME/../data/format-1.json" old.json
}

# column NAME: that column of out.csv, in one line. The tests' cells have no quotes within.
column() {
    jq -Rrs --arg name "$1" 'split("\n")[:-1] | map([(. + ",") | scan("(\"[^\"]*\"|[^,]*),")[] | gsub("\""; "")]) |
        (.[0] | index($name)) as $at | [.[1:][][$at]] | join("|")' out.csv
}

@test "the map of traffic adds up to each rank's bytes, for joins and for queries" {
    adds_up='[.traffic.bytes[] | add] == [.per_rank[].bytes_sent] and
        [.traffic.bytes | transpose[] | add] == [.per_rank[].bytes_received] and
        .traffic.band_ranks == [1, 1, 1] and .per_rank[0].bytes_sent > 0'
    printf '%s\n' 'join zipf --left-rows 50K --right-rows 10K --width {16,64} --strategy redistribute,balanced,broadcast' \
        'query chain --scale 0.002 --strategy redistribute' >mine.suite
    on 3 suite mine.suite --rounds 2 --repetitions 1 --json out.json
    holds "(.joins + .queries) | length == 7 and all($adds_up)"
}

@test "the CSV keeps its released columns, and every row has all columns" {
    skewbench report old.json --csv out.csv
    [[ $(head -1 out.csv) == file,date,commit,name,workload,type,strategy,status,predicted,ranks,threads,median_seconds,low_seconds,high_seconds,rows_per_second,copies,output_rows,load_ratio,bytes_sent,peak_join_bytes,passes,first_seconds,encode_seconds,wire_bytes,max_bytes_received,left_row_bytes,right_row_bytes,predicted_seconds,kind,* ]]
    [[ $(sed 's/"[^"]*"//g' out.csv | awk -F, '{print NF}' | sort -u | wc -l) -eq 1 ]]
    [[ -z $(head -1 out.csv | tr , '\n' | sort | uniq -d) ]]
    [[ $(column kind) == "join|join|join|join|kernel" ]]
}

@test "the CSV has the parameters, the link, the phases and the counters" {
    skewbench join zipf --left-rows 3K --right-rows 1Ki --zipf 0.75 --null-share 0.25 --width 32 --keys dense --seed 7 --strategy balanced --threads 1 --repetitions 3 --json ran.json
    jq '.context.emulated_cluster = "4 hosts at 200mbit" | .joins[0].per_rank[0].counters =
        {build: {cycles: [4024, 4024]}, probe: {cycles: [20120], tlb_misses: [0]}}' ran.json >out.json
    skewbench report out.json --csv out.csv
    for pair in left_table_rows=3000 right_table_rows=1024 zipf=0.75 null_share=0.25 hot_share= left_row_bytes=32 \
        seed=7 options=keys=dense link=200mbit link_rate=0.2 passes=1 repetitions=3 cycles_per_row=7 \
        build_cycles_per_row=2 probe_cycles_per_row=5 tlb_misses_per_row=0 cache_misses_per_row= wait_cycles_per_row=; do
        [[ $(column "${pair%%=*}") == "${pair#*=}" ]]
    done
    phases=$(for phase in detect plan filter partition exchange build probe settle wait; do column "${phase}_seconds"; done | paste -sd+)
    holds "($phases) / .joins[0].median_seconds - 1 | fabs < 0.0001"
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

@test "passes, the cold run and traffic reach the terminal, the page and the CSV" {
    run -0 skewbench join uniform --left-rows 400K --right-rows 400K --strategy redistribute --threads 1 --repetitions 2 --memory-limit 6M --json out.json
    holds '.joins[0] | .passes > 1 and .passes == .plan.passes and .first_seconds > 0 and (.queued_seconds | length) == 2'
    says "; $(jq '.joins[0].passes' out.json) passes"
    jq '.joins[0] |= (.passes = 174 | .first_seconds = 2.5 | .encode_seconds = 1.5 | .per_rank[0] += {wire_bytes: 4096, bytes_received: 2048})' out.json >new.json
    skewbench report new.json --output out.html --csv out.csv
    grep -q ',174,2.5,1.5,4096,2048,16,16,' out.csv
    grep -q '<td>2.50 s<td>.*<td>4.0* KiB<td>2.0* KiB<td>.*<td>174<td>' out.html
    grep -q 'text keys took 1.50 s' out.html
}

@test "rows that are not narrow say their width" {
    run -0 skewbench predict --nodes 2 uniform --left-rows 1K --right-rows 1K --left-width 64 --strategy redistribute --json out.json
    says "(64 and 16 bytes wide)"
    skewbench report out.json --csv out.csv
    grep -q ',64,16,' out.csv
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
