#!/usr/bin/env bats

load ../helpers

small=(--left-rows 60K --right-rows 20K --repetitions 1)

@test "gaussdb on 4 ranks has the rows of the field case" {
    on 4 join gaussdb --repetitions 2 --json out.json
    holds '.format_version == 1 and (.joins | length) == 10 and all(.joins[]; .verified and .output_rows == 128000 and (.seconds | length) == 2)'
    holds '.joins[0] | .strategy == "redistribute" and ([.per_rank[].left_rows] | max) == 128000'
    holds '.joins[1] | .strategy == "broadcast" and ([.per_rank[].left_rows] | add) == 512000'
    holds '.joins[2] | .hot_keys == ["1"] and ([.per_rank[].left_rows] | add) == 128000 and ([.per_rank[].right_rows] | add) == 128003'
    holds '.joins[2].detection | .found == 1 and .missed == 0'
}

@test "the plan names the streams, the skew filter and the phases, within 100 columns" {
    run -0 on 4 join gaussdb --repetitions 1
    says "PART REDISTRIBUTE PART ROUNDROBIN"
    says "PART REDISTRIBUTE PART BROADCAST"
    says "Skew Filter: key = 1"
    says "wait      ["
    says "<- chosen"
    fits_100_columns
    [[ $output != *$'\e'* ]]
    run -0 skewbench predict --nodes 96 both-hot "${small[@]}"
    says "PREDICTED for 96 nodes"
    fits_100_columns
}

@test "naive-broadcast fails verification and shows no throughput" {
    printf '2\n1\n' >t2.csv
    printf '1\n2\n' >t1.csv
    tables=(--left t2.csv --left-key 1 --right t1.csv --right-key 1 --type right --stored-by round-robin --repetitions 1)
    on 2 join "${tables[@]}" --json out.json
    holds 'all(.joins[]; .output_rows == 2)'
    run -1 on 2 join "${tables[@]}" --strategy naive-broadcast --json out.json
    says "expected 2 rows, got 4"
    holds '.benchmarks == [] and (.joins[0] | .status == "wrong" and .verified == false and .seconds == null and .rows_per_second == null)'
}

@test "every workload has the same answer for any rank and thread count, and is predicted exactly" {
    for workload in gaussdb clickhouse uniform zipf clustered warm-keys both-hot output-skew nulls; do
        skewbench join "$workload" "${small[@]}" --strategy redistribute --threads 2 --json one.json
        on 3 join "$workload" "${small[@]}" --seed 1 --json three.json
        skewbench predict --nodes 3 "$workload" "${small[@]}" --json predicted.json
        jq -s . one.json three.json predicted.json >out.json
        holds '[.[0].joins[], .[1].joins[] | .checksum] | unique | length == 1'
        holds '[.[1:][] | [.joins[:7][].per_rank[] | [.left_rows, .right_rows, .output_rows, .bytes_sent]]] | .[0] == .[1]'
        holds '.[2].joins[0] | .predicted and .seconds == null and .verified == null'
    done
}

@test "a table stored by the join key, or replicated, does not move" {
    on 3 join uniform "${small[@]}" --stored-by join-key --strategy redistribute,balanced --json out.json
    holds '[.joins[].per_rank[].bytes_sent] | add == 0'
    on 3 join uniform "${small[@]}" --right-stored-by replicated --json out.json
    holds 'all(.joins[]; .verified) and ([.joins[].per_rank[].bytes_sent] | add == 0)'
}

@test "NULL keys of a preserved side meet on one rank, unless they are spread" {
    on 4 join nulls "${small[@]}" --strategy redistribute,partial --json out.json
    holds '.joins[0].load_ratio > 2 and .joins[1].load_ratio < 1.05'
}

@test "balanced evens out every skewed workload on 96 nodes, where GaussDB's rule does not" {
    skewbench predict --nodes 96 output-skew --strategy balanced --json out.json
    holds '.joins[0].load_ratio <= 1.10'
    for workload in zipf clustered warm-keys both-hot nulls gaussdb; do
        skewbench predict --nodes 96 "$workload" --left-rows 2Mi --right-rows 512Ki --strategy balanced --json out.json
        holds '.joins[0].load_ratio <= 1.10'
    done
    skewbench predict --nodes 96 zipf --left-rows 2Mi --right-rows 512Ki --strategy partial --detect gaussdb --json out.json
    holds '.joins[0] | .load_ratio > 2 and (.hot_keys | length) <= 10'
}

@test "balanced sends less than partial on zipf, and no more than redistribute on uniform" {
    skewbench predict --nodes 8 zipf --left-rows 2Mi --right-rows 512Ki --strategy partial,balanced --json out.json
    holds '[.joins[] | [.per_rank[].bytes_sent] | add] | .[1] <= 0.7 * .[0]'
    skewbench predict --nodes 8 uniform --left-rows 2Mi --right-rows 512Ki --strategy redistribute,balanced --json out.json
    holds '[.joins[] | [.per_rank[].bytes_sent] | add] | .[1] == .[0]'
}

@test "a wrong list of hot keys costs no rows" {
    on 3 join zipf "${small[@]}" --keys dense --type full --hot-keys 19999,5,123456789 --strategy partial,flow,balanced --json out.json
    holds 'all(.joins[]; .verified) and (.joins[0].hot_keys | sort) == ["123456789", "19999", "5"]'
}

@test "a join over the memory limit runs in passes, or is refused with the size it needs" {
    on 2 join uniform --left-rows 1M --right-rows 500K --repetitions 1 --memory-limit 4Mi --json out.json
    holds 'all(.joins[]; .verified and all(.per_rank[]; .peak_join_bytes <= 4194304)) and .joins[0].passes > 2'
    on 2 join zipf --left-rows 2M --right-rows 500K --repetitions 1 --memory-limit 4M --json out.json
    holds '(.joins | length) == 10 and all(.joins[]; .verified and all(.per_rank[]; .peak_join_bytes <= 4000000))'
    on 3 join clustered --left-rows 2M --right-rows 500K --type full --left-stored-by in-order --memory-limit 6M --strategy auto --repetitions 1
    filtered=(uniform --left-rows 500K --right-rows 200K --match-rate 0.2 --strategy filter --repetitions 1)
    run -3 on 2 join "${filtered[@]}" --memory-limit 50K --json refused.json
    says "it needs"
    on 2 join "${filtered[@]}" --memory-limit "$(jq .joins[0].needed_bytes refused.json)"
    run -3 skewbench join uniform --left-rows 10T
    says "the tables do not fit in memory"
}

@test "a probe side that stays is not held" {
    on 2 join uniform --left-rows 4Mi --right-rows 128Ki --strategy broadcast --repetitions 1 --json out.json
    holds 'all(.joins[0].per_rank[]; .peak_join_bytes < 16 * 1048576)'
}

@test "predicted memory bounds a real run's, however hot the keys" {
    for type in semi full; do
        hot=(both-hot --zipf 3 --type "$type" --left-rows "$([[ $type == semi ]] && echo 500K || echo 2K)" --right-rows 500K --threads 2)
        on 2 join "${hot[@]}" --strategy redistribute,broadcast,partial,balanced --repetitions 1 --json real.json
        skewbench predict --nodes 2 "${hot[@]}" --strategy redistribute,broadcast,partial,balanced --json predicted.json
        jq -s . real.json predicted.json >out.json
        holds 'map([.joins[].per_rank[].peak_join_bytes]) | transpose | all(.[0] <= .[1] and .[1] <= 2 * .[0])'
    done
}

@test "wide rows travel whole, keep their checksum, and are predicted exactly" {
    on 3 join nulls "${small[@]}" --type full --json narrow.json
    on 3 join nulls "${small[@]}" --type full --width 128 --memory-limit 2Mi --json wide.json
    skewbench predict --nodes 3 nulls "${small[@]}" --type full --width 128 --memory-limit 2Mi --json predicted.json
    jq -s . narrow.json wide.json predicted.json >out.json
    holds '[.[:2][].joins[].checksum] | unique | length == 1'
    holds '.[1].joins | all(.verified and .payload_checksum and .left_row_bytes == 128) and .[0].name == "nulls/left:60000/right:20000/width:128/limit:2Mi/full/redistribute/ranks:3/threads:1"'
    holds 'map([.joins[0].per_rank[].bytes_sent] | add) | .[1] == 8 * .[0]'
    holds '[.[1:][] | [.joins[:7][].per_rank[] | [.left_rows, .right_rows, .bytes_sent, .bytes_received]]] | .[0] == .[1]'
    holds 'all(.[1].joins[].per_rank[]; .wire_bytes >= .bytes_sent and .peak_join_bytes <= 2097152)'
    refuses "--width must be a multiple of 8" skewbench join zipf --width 20
    refuses "--left-width must be from 16" skewbench join zipf --left-width 8
}

@test "every exchange gives the same rows and bytes, and is named in the result" {
    cat >s.suite <<<'join zipf --left-rows 90K --right-rows 20K --strategy prpd,broadcast --exchange {alltoallv,overlapped,by-host}
query star --scale 0.002 --strategy redistribute'
    on 3 suite s.suite --exchange by-host --rounds 1 --repetitions 1 --json out.json
    holds '[.joins[].exchange] == ["alltoallv", "alltoallv", "overlapped", "overlapped", "by-host", "by-host"]'
    holds 'all(.joins[], .queries[]; .verified and .exchange == (.name | capture("/exchange:(?<given>[^/]+)").given))'
    holds '.queries[0].exchange == "by-host" and ([.joins[] | [.per_rank[].bytes_sent]] | unique | length) == 2'
    skewbench predict --nodes 8 uniform --left-rows 90K --strategy redistribute --json predicted.json
    holds '.joins[0].exchange == "overlapped"' predicted.json
    refuses "alltoallv, overlapped" skewbench join zipf --exchange ring
}

@test "one very wide value does not size every node's buffers" {
    { echo k,v && seq -f '%g,x' 9000 && printf '1,%01000000d\n' 1; } >wide.csv
    files=(--left wide.csv --left-key k --left-carry v --right wide.csv --right-key k --strategy redistribute)
    skewbench predict --nodes 1024 "${files[@]}" --threads 2 --json out.json
    holds 'all(.joins[0].per_rank[]; .peak_join_bytes < 32 * 1048576)'
    on 3 join "${files[@]}" --repetitions 1 --json out.json
    holds '.joins[0] | .verified and .output_rows == 9003'
}

@test "broadcast sends the side with fewer bytes, and auto chooses by bytes" {
    chooses() {
        skewbench predict --nodes 16 "${@:2}" --strategy broadcast,auto --json out.json
        holds ".joins[1].plan.chosen | test(\"^($1)\$\")"
    }
    chooses broadcast uniform --left-rows 1M --right-rows 10K
    holds '.joins[0].plan.right.stream == "BROADCAST"'
    chooses 'redistribute|balanced' uniform --left-rows 1M --right-rows 10K --right-width 1024
    chooses broadcast uniform --left-rows 200K --right-rows 100K --right-width 4096
    holds '.joins[0].plan.left.stream == "BROADCAST"'
    chooses 'redistribute|balanced' uniform --left-rows 1M --right-rows 1M
    chooses 'balanced.*' zipf --left-rows 1M --right-rows 1M
    chooses 'balanced . filter' gaussdb --left-rows 1M --right-rows 1M
}

@test "filter is used only when it would stop rows" {
    skewbench predict --nodes 4 uniform "${small[@]}" --strategy redistribute,filter --json out.json
    holds '.joins | .[0].per_rank == .[1].per_rank and .[1].plan.left.filter_bytes == null'
    skewbench predict --nodes 4 uniform "${small[@]}" --match-rate 0.1 --strategy filter --json out.json
    holds '[.joins[0].per_rank[].left_rows] | add < 9000'
}

@test "--output holds every output row, numbered from 1" {
    printf 'k\na\nb\n\nb\n' >left.csv
    printf 'k\nb\nc\n' >right.csv
    on 3 join --left left.csv --left-key k --right right.csv --right-key k --type full --strategy broadcast --output rows.csv
    [[ $(head -n 1 rows.csv) == left_row,right_row ]]
    [[ $(tail -n +2 rows.csv | LC_ALL=C sort | tr '\n' ' ') == ",2 1, 2,1 3, 4,1 " ]]
    refuses "also uses left.csv" skewbench join --left left.csv --left-key k --right right.csv --right-key k --output ./left.csv
    refuses "also uses ./new" skewbench join gaussdb --output new --json ./new
    mkdir parts
    cp left.csv parts
    refuses "also uses parts" skewbench join --left parts --left-key k --right right.csv --right-key k --json parts/left.csv
    echo 'join --left left.csv --left-key k --right right.csv --right-key k' >own.suite
    refuses "also uses left.csv" skewbench suite own.suite --json left.csv
    run -3 skewbench join --left left.csv --left-key k --right right.csv --right-key k --memory-limit 1
    [[ $(wc -l <left.csv) -eq 5 && -z $(find . -name '*.partial') ]]
}

@test "generated files join to the workload's own answer" {
    on 3 generate nulls --left-rows 100K --right-rows 20K --output a/b
    skewbench generate nulls --left-rows 100K --right-rows 20K --output alone
    cmp a/b/left.csv alone/left.csv
    [[ $(head -n 1 alone/right.csv) == id,key ]]
    on 2 join nulls --left-rows 100K --right-rows 20K --strategy partial --json made.json
    on 2 join --left alone/left.csv --left-key key --right alone/right.csv --right-key key --type left --strategy partial --json read.json
    jq -s . made.json read.json >out.json
    holds '[.[].joins[0] | [.checksum, .load_ratio]] | .[0] == .[1]'
}

@test "with --json - standard output is the JSON alone" {
    on 2 join gaussdb --strategy partial --json - >out.json
    holds '.context | .ranks == 2 and .commit and .compiler and .mpi and .hosts[0].topology.cores >= 1 and .command[1] == "join"'
    holds '.benchmarks[0].name == "gaussdb/inner/partial/ranks:2/threads:1"'
    holds '.joins[0].per_rank[0] | (.cpus | length) == 1 and .peak_rss_bytes > 0 and (.counters | type) == "object"'
}

@test "bad usage gets one message and exit 2, on any number of ranks" {
    refuses "unknown workload 'zipff'" on 3 join zipff
    refuses "unknown option '--bogus'" on 3 join zipf --bogus
    refuses "cannot read missing.csv" on 3 join --left missing.csv --left-key 1 --right missing.csv --right-key 1
    refuses "cannot write no/such/out.json" on 3 join clickhouse --json no/such/out.json
    refuses "unknown strategy 'fast'" skewbench join zipf --strategy partial,fast
    refuses "--threads must be from 1" skewbench join zipf --threads 0
    refuses "takes a whole number" skewbench join zipf --left-rows -5
    refuses "--zipf takes a number" skewbench join zipf --zipf nan
    refuses "--type needs a value" skewbench join zipf --type
    refuses "needs --right FILE" skewbench join --left a --left-key 1
    refuses "name one with --strategy" skewbench join zipf --strategy all --output rows.csv
    refuses "--nodes must be from 1 to 65536" skewbench predict zipf --nodes 1M
    refuses "unknown command" skewbench jion
}

@test "placement gives each thread a processor, and crowding is said once" {
    run -0 on 2 placement
    [[ $(awk 'NR > 1 { print $2 }' <<<"$output" | tr '\n' ' ') == "0 1 " ]]
    run -0 skewbench join gaussdb --threads "$(($(count_cores) + 1))" --repetitions 1
    [[ $(grep -c "wall time hides imbalance" <<<"$output") -eq 1 ]]
}

@test "a slash in a hot key or a column stays within its part of the name" {
    printf 'a/b,n\nx/ranks:9,1\ny,2\n' >t.csv
    skewbench predict --nodes 2 --left t.csv --left-key a/b --right t.csv --right-key a/b --hot-keys x/ranks:9 \
        --strategy partial --threads 1 --json out.json
    holds '.joins[0] | .name == "t(a%2Fb)+t(a%2Fb)/hot:x%2Franks:9/inner/partial/ranks:2/threads:1" and .hot_keys == ["x/ranks:9"]'
}

@test "threads confined to one core get the flag that frees them" {
    [[ $(lscpu -p=core | grep -v '^#' | sort -u | wc -l) -gt 1 ]] || skip "needs two cores"
    run -0 taskset -c "$(skewbench placement | awk 'NR == 2 { print $5 }')" "$SKEWBENCH" placement --threads 2
    says "--map-by slot:PE=2"
}
