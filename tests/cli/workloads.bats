#!/usr/bin/env bats

load ../helpers

size=(--left-rows 9000 --right-rows 3000)

@test "the workloads keep the checksums of release 0.1.0" {
    echo "join {gaussdb,clickhouse,uniform,zipf,clustered,warm-keys,both-hot,output-skew,nulls} ${size[*]} --strategy redistribute" >all.suite
    skewbench suite all.suite --rounds 1 --repetitions 1 --json out.json
    holds '[.joins[].checksum] == ["b8ad8a8412bed40e", "28c7010f82abeb68", "b5f473dd5f93dcd2", "d44e87ab3471d89a",
        "73e22d02c8201c0a", "6f0cc8e90bfa2a1c", "b2768a95dc3b7d72", "e8f9d3d817cd4b57", "e19d3eb09c526032"]'
}

@test "join, predict and generate shape the keys alike, and the name says how" {
    shaped=(warm-keys "${size[@]}" --null-share 0.2 --match-rate 0.5 --hot-share 0.3 --hot-count 2)
    skewbench generate "${shaped[@]}" --output .
    rows=$(awk -F, 'FNR > 1 { if (NR == FNR) right["k" $2]; else rows += ("k" $2) in right } END { print rows }' right.csv left.csv)
    [[ $rows -ge 3580 && $rows -le 3620 ]]
    on 2 join "${shaped[@]}" --repetitions 1 --json out.json
    holds "all(.joins[]; .verified and .output_rows == $rows)"
    holds '.joins[0].name | startswith("warm-keys/hot-count:2/hot-share:0.3/match-rate:0.5/null-share:0.2/left:9000/")'
    skewbench predict --nodes 7 "${shaped[@]}" --json out.json --force
    holds "all(.joins[]; .output_rows == $rows)"
}

@test "an option that cannot shape the keys says where it can" {
    refuses "--right-zipf is for both-hot, not zipf" skewbench predict --nodes 2 zipf --right-zipf 1
    refuses "--zipf is for zipf, clustered and both-hot, not uniform" skewbench predict --nodes 2 uniform --zipf 1
    refuses "--match-rate takes a number from 0 to 1" skewbench predict --nodes 2 zipf --match-rate 50
    refuses "--hot-count is for workloads, not files" skewbench predict --nodes 2 --left a --left-key k --right b --right-key k --hot-count 1
    refuses "cannot go to standard output" skewbench generate zipf --left-rows 5 --output -
    refuses "--null-share is for a join's workloads" skewbench generate greenplum --output . --null-share 0.5
}

@test "the help names every strategy and workload that an error would" {
    for mistake in "zipf --strategy none" none; do
        read -ra words <<<"$mistake"
        run -2 skewbench predict --nodes 2 "${words[@]}"
        choices=${output#*choose from }
        run -0 skewbench join --help
        fits_100_columns
        [[ $(tr -s ' \n' ' ' <<<"$output") == *"$choices"* ]]
    done
}

@test "each sweep of the papers suite gets its plots" {
    command -v gnuplot || skip "needs gnuplot"
    # The suite's own benchmarks, on small tables.
    skewbench suite papers --list --filter /redistribute/ |
        sed -E "s#/(left|right|ranks|threads):[^/]*##g; s#/inner/# ${size[*]} --strategy #; s#/([a-z-]+):# --\\1 #g; s/^/join /" >small.suite
    on 2 suite small.suite --rounds 1 --repetitions 1 --json out.json
    skewbench report out.json --output out.html --plots plots
    ls plots/{throughput-against-{hot-share,zipf,match-rate,width},load-ratio-against-zipf,bytes-sent-against-width}_*.svg
}

@test "the help gives the common options first, and the file options under their own heading" {
    for command in join query predict inspect; do
        run -0 skewbench "$command" --help
        fits_100_columns
        [[ $output == *$'\nOptions:\n'*' --json '*$'\nFile options:\n'*' --delimiter '* ]]
    done
}

@test "the scaling suite is sized by its launch, or by the user" {
    run -0 on 2 suite scaling --list
    says $'\nzipf/inner/balanced/ranks:2/threads:1\n'
    run -0 on 3 suite scaling --threads 8 --list
    says "zipf/left:24Mi/right:6Mi/inner/balanced/ranks:3/threads:8"
    [[ $(wc -l <<<"$output") -eq 24 ]]
    run -0 on 2 suite scaling --threads 2 --left-rows 4096Gi --list --filter 'left:[0-9]{3,}.*balanced'
    [[ $(xargs <<<"$output") == "zipf/left:128Mi/right:32Mi/inner/balanced/ranks:1/threads:"[12]" "*" zipf/left:4194304Mi/right:1048576Mi/inner/balanced/ranks:2/threads:2" ]]
    [[ $(wc -l <<<"$output") -eq 3 ]]
    run -0 skewbench suite scaling --threads 1 --left-rows 3K --right-rows 2K --filter left:3000 --json out.json
    says "2 benchmark(s) in 3 round(s). Expected duration: about 1 s."
    holds 'all(.joins[]; .left_table_rows == 3000 and .right_table_rows == 2000)'
    refuses "are for the suite scaling" skewbench suite quick --left-rows 1K
}
