#!/usr/bin/env bats
# One rank's failure must end the whole job, with a message and a status that is not 0.

load ../helpers

# A rank's number, whichever MPI set it.
# shellcheck disable=SC2016
rank='${OMPI_COMM_WORLD_RANK:-$PMI_RANK}'

# second_rank_does COMMAND ARGUMENTS...: runs skewbench on 2 ranks, the second after the command.
second_rank_does() {
    choose_launcher 2 1
    timeout 120 "${launcher[@]}" bash -c "[[ $rank == 0 ]] || { $1; }; exec \"\$@\"" bash "$SKEWBENCH" "${@:2}"
}

@test "an allocation that fails on one rank ends the job with exit 3" {
    run -3 second_rank_does 'ulimit -v 1000000' join uniform --left-rows 200M --right-rows 1K --strategy broadcast
    says "the tables do not fit in memory"
    # An even share would fit, but the second rank stores every row.
    run -3 second_rank_does 'ulimit -v 1000000' join gaussdb --left-rows 70M --left-stored-by join-key \
        --database clickhouse --sharding plain
    says "out of memory"
}

@test "a rank that is killed ends the job" {
    # shellcheck disable=SC2016
    run second_rank_does '(sleep 2; kill -KILL $$) &:' join zipf --repetitions 50000 --json out.json
    [[ $status -ne 0 && $status -ne 124 && -n $output && ! -e out.json ]]
}

@test "a rank that hangs is given up on" {
    # shellcheck disable=SC2016
    SKEWBENCH_STALL_SECONDS=2 run -4 second_rank_does '(sleep 2; kill -STOP $$) &:' join gaussdb --repetitions 100000
    says "no answer from the other ranks for 2 s"
}

@test "a rank that has much to do keeps the others waiting" {
    # One key makes all the output, on one rank. The tables grow until a run outlasts the limit.
    for ((rows = 32000; rows < 1000000; rows += rows / 2)); do
        printf 'k,n\n1,%d\n' "$rows" >hot.csv
        SKEWBENCH_STALL_SECONDS=1 run -0 on 2 join --left hot.csv --left-key k --right hot.csv --right-key k \
            --count-column n --strategy redistribute --repetitions 1 --json out.json
        says "the output will be enormous"
        ! jq -e '.joins[0].seconds[0] > 1.3' out.json || return 0
    done
    false
}

@test "SQL that takes long to prepare is no stall" {
    needs_duckdb
    { echo k && seq 10; } >t.csv
    # DuckDB plans this in one call of seconds.
    seq 6000 | awk 'BEGIN { print "select count(*) from t a join t b using (k) where a.k = 0" } { print "or a.k + " $1 " = 7" }' >q.sql
    SKEWBENCH_STALL_SECONDS=1 on 2 query --sql q.sql --table t=t.csv --strategy redistribute --repetitions 1 --json out.json
    holds '.queries[0].verified'
}

@test "ranks that a suite's line leaves out wait for as long as it runs" {
    echo 'join gaussdb --strategy partial --ranks 1' >own.suite
    choose_launcher 2 1
    SKEWBENCH_STALL_SECONDS=1 run -124 timeout 4 "${launcher[@]}" "$SKEWBENCH" suite own.suite --repetitions 100000
    [[ $output != *"no answer"* ]]
}

@test "only the first rank needs the input, and a host without the output's folder is named" {
    mkdir elsewhere
    seq 5 >t.csv
    tables=(--left t.csv --left-key 1 --right t.csv --right-key 1)
    second_rank_does 'cd elsewhere' join "${tables[@]}" --json out.json
    holds '.joins[0].output_rows == 5'
    refuses "file system that all hosts share" second_rank_does 'cd elsewhere' join "${tables[@]}" --output rows.csv
    [[ -z $(find . -name 'rows.csv*') ]]
}

@test "a full disk leaves no partial file, and the old one intact" {
    unshare --user --map-root-user --mount true || skip "needs a mount namespace"
    mkdir disk
    choose_launcher 2 1
    [[ ${launcher[*]} != *--oversubscribe* ]] || launcher+=(--allow-run-as-root)
    for option in --output --json; do
        # shellcheck disable=SC2016
        run unshare --user --map-root-user --mount bash -c \
            'mount -t tmpfs -o size=8k tmpfs disk && echo old >disk/out && "$@"; echo "status $?; $(ls disk): $(<disk/out)"' \
            bash timeout 120 "${launcher[@]}" "$SKEWBENCH" join gaussdb --strategy partial --repetitions 50 --force "$option" disk/out
        says "No space left on device"
        says "status 2; out: old"
    done
}
