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

# page FILES...: makes out.html and its plots, and leaves its words in $output.
page() {
    command -v gnuplot >/dev/null || skip "needs gnuplot"
    rm -rf plots
    skewbench report "$@" --output out.html --plots plots
    run -0 sed -E "/<svg/,/<\/svg>/d; s/<(td|th|small)[^>]*>/|/g; s/<[^>]*>//g; s/&#39;/'/g; s/&#62;/>/g" out.html
}

# variant FILE FILTER: the stored result's first join alone, changed. `takes` sets its time.
variant() {
    jq 'def takes($seconds): .joins[] |= (.seconds[] = $seconds | .median_seconds = $seconds |
            .rows_per_second = .input_rows / $seconds | .rounds[].median_seconds = $seconds);
        def on($ranks): .context.ranks = $ranks | .joins[] |= (.ranks = $ranks |
            .name |= sub("ranks:2"; "ranks:\($ranks)") | .per_rank |= [.[range($ranks) % 2]]);
        del(.kernels, .benchmarks, .joins[1:]) | '"$2" old.json >"$1"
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
    page old.json
    run -0 cat out.html
    says "What was found"
    says "is fastest at"
    says "<h2>Throughput against skew"
    [[ $output != *"<script"* && $output != *" src="* && $output != *"<link"* ]]
    ls plots/{throughput,load-ratio}-against-zipf_zipf-left-200000-right-50000-inner-ranks-2-threads-1.svg
    ls plots/{load-per-node,time-per-phase,peak-memory}_zipf-zipf-0.5-left-200000-right-50000-inner-ranks-2-threads-1.svg
    run -1 grep -r PREDICTED plots
}

@test "passes, the cold run and traffic reach the terminal, the page and the CSV" {
    run -0 skewbench join uniform --left-rows 400K --right-rows 400K --strategy redistribute --threads 1 --repetitions 2 --memory-limit 6M --json out.json
    holds '.joins[0] | .passes > 1 and .passes == .plan.passes and .first_seconds > 0 and (.queued_seconds | length) == 2'
    says "; $(jq '.joins[0].passes' out.json) passes"
    jq '.joins[0] |= (.passes = 174 | .first_seconds = 2.5 | .encode_seconds = 1.5 | .per_rank[0] += {wire_bytes: 4096, bytes_received: 2048})' out.json >new.json
    skewbench report new.json --output out.html --csv out.csv
    grep -q ',174,2.5,1.5,4096,2048,16,16,' out.csv
    grep -q '<td>2.50 s<td>.*<td>4.0* KiB<td>2.0* KiB<td>.*<td>174<td' out.html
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
    jq --arg text '=<b id=x>`touch ran`'\''; system("touch ran")' '.joins[] |= (.workload = $text | .hot_keys = [$text] | .name = $text + .name) | .joins[0].strategy = $text |
        .joins[] += {node_names: ["\"`touch ran`%n", "<b id=x>"], traffic: {band_ranks: [1, 1], bytes: [[0, 9], [1, 0]]}} |
        .context += {commit: "`>ran`\"", emulated_cluster: $text}' old.json >new.json
    jq '.context.date = "\"\n!>ran\n"' new.json >undated.json
    skewbench report new.json undated.json old.json --output out.html --csv out.csv
    ! command -v gnuplot || run -1 grep "plots are missing" out.html
    [[ ! -e ran ]]
    run -1 grep '<b id=x>' out.html
    grep -q "\"'=<b id=x>" out.csv
}

@test "users' signs are shown as they were written, in titles and in plots" {
    variant out.json '.joins[0] |= (.name = "a:b(id)+r(id)/hot:12:30/inner/redistribute/ranks:2/threads:1" |
        .node_names = ["[::1]#%s", "<i>&#x41;\\\"@`"])'
    page out.json
    says "a:b(id)+r(id), hot 12:30, inner, ranks 2"
    grep -qF '>[::1]#%s<' plots/load-per-node_a-b-id-r-id-hot-12-30-inner-ranks-2-threads-1.svg
    grep -qF '>&#60;i&#62;&#38;#x41;\&#34;@`<' plots/load-per-node_*
}

@test "the summary says when a lead may be chance" {
    rival='takes(0.020) | .joins[0].median_interval += {low: 0.019, high: 0.021} | .joins += (takes(0.010) | .joins |
        .[0] |= (.strategy = "balanced" | .name |= sub("redistribute"; "balanced") | .median_interval += {low: 0.009, high: 0.011}))'
    variant out.json "$rival"
    page out.json
    says "2.0 times as fast as redistribute. "
    variant out.json "$rival | .joins[1].median_interval.high = 0.0195"
    page out.json
    says "as fast as redistribute (but their intervals overlap)"
}

@test "each prediction in a file is shown with its own links" {
    job='predict --nodes 4,64 --left-rows 2K --right-rows 1K --strategy redistribute --threads 1'
    printf '%s\n' "$job uniform" "$job zipf --link-rate 25 --link-latency 3" "$job nulls --ranks-per-host 4" >mine.suite
    skewbench suite mine.suite --json out.json
    page out.json
    grep -q '^uniform.*ranks 64.*|links of 10 Gbit/s and 10 us$' <<<"$output"
    grep -q '^zipf.*link 25.*ranks 64.*|a latency of 3 us$' <<<"$output"
    grep -q '^nulls.*ranks 4,.*|links of 10 Gbit/s and 10 us$' <<<"$output"
    variant out.json '.joins[0] += {predicted_seconds: 0.012, link_rate: 0.01, link_latency: 50}'
    page out.json
    says "|links of 0.01 Gbit/s and 50 us|"
}

@test "the history marks a step with its commit, among dates and intervals" {
    mkdir nights
    variant night.json .
    jq -c 'range(1; 29) as $day | .context += {date: "2026-02-\($day + 100 | tostring[1:])T02:00:00+00:00", commit: "abcde\($day + 100)"} |
        .joins[0].seconds[] *= (if $day >= 20 then 1.2 else 1 end) * (1 + $day % 3 / 200)' night.json |
        split -l 1 --additional-suffix=.json - nights/
    head -c 300 old.json >nights/cut.json
    page nights
    says "has regressed: time +20"
    says "in a step at abcde120 (2026-02-20)"
    says "Left out: nights/cut.json"
    grep -q '>+20% abcde12<' plots/history-of-time_*
    grep -q '>2026-02-28<' plots/history-of-time_*
    grep -q '<title>abcde107 (2026-02-07): ' plots/history-of-time_*
    mkdir empty
    refuses "empty" skewbench report empty --output out.html
}

@test "a run on another link or CPU stands beside the first, and only a run like it can regress" {
    variant fast.json '.context.emulated_cluster = "2 hosts at 1gbit" | takes(0.010)'
    variant slow.json '.context += {emulated_cluster: "2 hosts at 200mbit", date: "2027-02-01"} | takes(0.048)'
    variant other.json '.context += {emulated_cluster: "2 hosts at 1gbit", date: "2027-03-01"} | .context.hosts[0].cpu = "Other" | takes(0.090)'
    page fast.json slow.json other.json
    [[ $output != *regress* && $output != *History* ]]
    grep -q '^|2 hosts at 1gbit, AMD[^|]*|10.0 ms|' <<<"$output"
    grep -q '^|2 hosts at 200mbit, AMD[^|]*|48.0 ms|' <<<"$output"
    says "|2 hosts at 1gbit, Other|90.0 ms|"
    variant alone.json 'on(1) | .context.emulated_cluster = "2 hosts at 1gbit" | .joins[] |= (.threads = 2 | .name |= sub("threads:1"; "threads:2")) | takes(0.030)'
    page fast.json alone.json
    says "|1 rank(s); 2 thread(s) a rank|30.0 ms|"
    says "|2 rank(s); 1 thread(s) a rank|10.0 ms|"
    variant later.json '.context += {emulated_cluster: "2 hosts at 1gbit", date: "2027-04-01"} | takes(0.020)'
    page fast.json slow.json later.json
    says "1gbit has regressed since the run before: time +100%"
    says "1 benchmark(s) regressed"
}

@test "scaling across launches is strong or weak by the tables' sizes, with its efficiency" {
    variant two.json 'takes(0.012)'
    variant strong.json 'on(8) | takes(0.004)'
    variant weak.json 'on(4) | .joins[] |= (.name |= sub("left:200000/right:50000"; "left:400000/right:100000") |
        (.input_rows, .left_table_rows, .right_table_rows) *= 2) | takes(0.015)'
    variant apart.json 'on(16) | .context.emulated_cluster = "16 hosts at 1gbit" | takes(0.5)'
    page two.json strong.json
    says "Strong scaling over ranks"
    says "200,000 and 50,000 rows in all"
    says "|8|4.00 ms|75% efficient"
    [[ $output != *"Weak scaling"* && $output != *regress* ]]
    ls plots/strong-scaling-over-ranks-{throughput,speedup,efficiency}_*-200000-and-50000-rows-in-all.svg
    page two.json weak.json apart.json
    says "Weak scaling over ranks"
    says "100,000 and 25,000 rows for each rank"
    says "|4|15.0 ms|80% efficient"
    [[ $output != *"Strong scaling"* ]]
}

@test "measured points have error bars, and lines that coincide show each colour" {
    twin='.joins += (.joins | .[] |= (.strategy = "balanced" | .name |= sub("redistribute"; "balanced")))'
    variant two.json "takes(0.012) | .joins[0].median_interval += {low: 0.012, high: 0.012} | $twin"
    variant four.json "on(4) | takes(0.008) | .joins[0].median_interval += {low: 0.008, high: 0.008} | $twin"
    page two.json four.json
    # The colours of the drawing's last four lines, of which the later two lie on top.
    [[ $(grep -o "stroke='rgb([^)]*)'  d=" plots/strong-*throughput* | uniq | grep -v ' 85,  85' | tail -4 | sort | uniq -c | awk '{print $1}' | xargs) == "2 2" ]]
    without=$(grep -c '<path' plots/strong-*throughput*)
    jq '.joins[0].median_interval.high = 0.016' four.json >wide.json
    page two.json wide.json
    [[ $(grep -c '<path' plots/strong-*throughput*) -gt $without ]]
}

@test "counters are shown per row, in all and by phase" {
    variant out.json '.joins[0].per_rank[].counters = {build: {cycles: [125000], instructions: [125000]}, probe: {cycles: [250000, 250000], instructions: [1000000, 375000]}}'
    page out.json
    says "|strategy|cycles|instructions|instructions per cycle"
    says "|redistribute|5|12|2.4"
    says "|probe|redistribute|4|11|2.75"
}

@test "the map names the hot node, also among bands, and a damaged map is refused" {
    # shellcheck disable=SC2016
    variant out.json 'on(4) | .joins[0].traffic = {band_ranks: [1, 1, 1, 1], bytes: [range(4) as $from | [range(4) | if . == $from then 0 elif . == 2 then 9216 else 1024 end]]}'
    page out.json
    says "36.0 KiB in all. |Node 2 receives 27.0 KiB, 3.0 times the mean."
    grep -q '>9.00 KiB<' plots/traffic-under-redistribute_*
    skewbench report out.json --output out.html --plots plots
    variant out.json '.joins[0].traffic = {band_ranks: [1, 1], bytes: [[0, 400], [600, 0]]}'
    page out.json
    says "Node 0 receives 600 B, 1.2 times the mean."$'\n'
    variant out.json 'on(200) | .joins[0].traffic = {band_ranks: [150, 1, 49], bytes: [[22350, 1500, 7350], [150, 0, 49], [7350, 490, 2352]]}'
    page out.json
    says "Node 150 receives 1.94 KiB"
    variant out.json '.joins[0].traffic = {band_ranks: [1, 1], bytes: [[0, 1], [1]]}'
    refuses "joins[0].traffic has no valid 'bytes'" skewbench report out.json --output out.html
}

@test "predictions are plotted against nodes for each link, and stand beside a measurement" {
    job=(zipf --left-rows 20K --right-rows 5K --strategy "redistribute,balanced" --threads 1)
    run -0 skewbench predict --nodes 4,64 --link-rate 25,100 "${job[@]}" --json lists.json
    [[ $(grep -A2 -m1 '^ *64 ' <<<"$output" | awk '{print $1, NF}' | xargs) == "64 5 from 5 to 5" ]]
    page lists.json old.json
    [[ $(grep -m1 '^On ' <<<"$output") != *predicted* ]]
    says "Predicted time at 25 Gbit/s"
    says "Predicted time at 100 Gbit/s"
    grep -q '>balanced<' plots/predicted-time-against-nodes-at-100-gbit-s_*
    [[ $(grep -l '>PREDICTED<' plots/*) == $(ls plots/predicted-*) && $(ls plots) != *-predicted* ]]
    [[ $(grep -c "fill-opacity = '0.12" plots/predicted-time-against-nodes-at-100-*) -eq 2 ]]
    skewbench report lists.json --csv out.csv
    holds ".joins[-1].predicted_range_seconds[1] / $(column predicted_high_seconds | sed 's/.*|//') - 1 | fabs < 1e-4" lists.json
    [[ $(column modelled) != *true* && $output != *modelled* ]]
    jq '.joins[] += {modelled: true, estimated: true}' lists.json >estimated.json
    page estimated.json
    says "estimated from a database's statistics"
    [[ $(column link_rate | tr '|' '\n' | sort -n | uniq -c | xargs) == "4 25 4 100" ]]
    variant out.json 'takes(0.010) | .joins[0] += {predicted_seconds: 0.012, bound: "link", predicted_phase_seconds: {exchange: 0.012}}'
    page out.json
    says "|redistribute|10.0 ms|12.0 ms|+20%|link|"
    grep -q '>(predicted)<' plots/time-per-phase_*
    jq '.joins[0] |= (.name |= sub("/inner"; "/machine:m.json/inner") | .predicted = true)' out.json >predicted.json
    variant ran.json 'takes(0.024) | .joins[0].queued_seconds = [0.012]'
    page predicted.json ran.json
    says "|redistribute|24.0 ms|12.0 ms|-50%|link|"
    says "other work took a core for 50% of the time"
}

@test "a query's operators have their inputs, rows and times" {
    skewbench query chain --scale 0.002 --strategy balanced --threads 1 --repetitions 1 --json ran.json
    jq '.queries[0].operators[1] |= (.per_rank[].seconds = 0.5 | .predicted_seconds = 0.25 | .input_rows = 1234)' ran.json >out.json
    page out.json
    says "Operators under balanced"
    grep -q '^|2\. Hash Join.*|operator 1.*|customers.*|500 ms|250 ms|1,234|' <<<"$output"
}
