#!/usr/bin/env bats

load ../helpers

launcher=()
small=(--left-rows 200K --right-rows 50K --repetitions 1 --brief)

# compile ARGUMENTS...: as a user would, against the installed copy.
compile() {
    local flags
    read -ra flags <<<"$(pkg-config --cflags --libs skewbench)"
    "${MPICC:-mpicc}" -std=c11 -O1 -Wall -Wextra -Werror "$@" "${flags[@]}"
}

# plugin NAME SOURCE [SED_SCRIPT]: makes NAME.so.
plugin() {
    sed "${3:-}" "$2" >"$1.c"
    compile -shared -fPIC "$1.c" -o "$1.so"
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    export prefix=$PWD/prefix built=$PWD
    export PKG_CONFIG_PATH=$prefix/lib/pkgconfig examples=$prefix/share/doc/skewbench/examples
    local name build=${SKEWBENCH%/*}
    make -s -C "$BATS_TEST_DIRNAME/../.." install-library BUILD="$build" -o "$build/libskewbench.so" PREFIX="$prefix"
    for name in two_choice put sort_merge; do
        plugin "$name" "$examples/$name.c"
        compile -c "$name.c" -Dskewbench_plugin="register_$name" -Dskewbench_plugin_version="${name}_version" -Wno-unused-command-line-argument
    done
    plugin trial "$BATS_TEST_DIRNAME/trial_plugin.c"
    compile -D_GNU_SOURCE -fopenmp "$BATS_TEST_DIRNAME/library_user.c" ./*.o -o library_user
}

# launch RANKS PROGRAM ARGUMENTS...
launch() {
    choose_launcher "$1" 1
    OMP_WAIT_POLICY=passive timeout 300 "${launcher[@]}" "${@:2}"
}

every_strategy() {
    skewbench predict --nodes 2 gaussdb --plugin "$built/two_choice.so" --json - | jq -r '.joins[].strategy'
}

@test "the library exports only its own names, and needs only MPI, OpenMP and the C library" {
    library=$prefix/lib/libskewbench.so
    run -1 grep -v ' skewbench_' <(nm -D --defined-only "$library")
    run -1 grep -E ' (_*[fv]*printf|f?puts|fwrite|perror|_?[Ee]xit|MPI_Abort)\b' <(nm -D --undefined-only "$library")
    run -1 grep -Ev '\[(libmpi|libg?omp|libm\.|libc\.|libpthread|ld-)' <(readelf -d "$library" | grep NEEDED)
    [[ "skewbench $(pkg-config --modversion skewbench)" == "$(skewbench --version | head -n 1)" ]]
}

@test "the example program joins its arrays, and gets a message for a strategy that does not exist" {
    compile "$examples/join_arrays.c" -o join_arrays
    run -0 launch 3 ./join_arrays
    [[ $output == "270000 orders have a customer, and 30000 have none" ]]
    run -2 launch 2 ./join_arrays flow:size=1
    says "the join failed: unknown parameter 'size'"
}

@test "a program gets the right rows under every strategy, exchange, local join and join type" {
    mapfile -t strategies < <(every_strategy)
    for ranks in 1 4; do
        run -0 launch "$ranks" "$built/library_user" results "${strategies[@]}"
        [[ -z $output ]]
    done
}

@test "two threads of a program join at once on two communicators" {
    launch 3 "$built/library_user" communicators auto redistribute
}

@test "a bad argument on one rank is a status on all, and the context stays usable" {
    run -0 launch 3 "$built/library_user" arguments
    [[ -z $output ]]
}

@test "whichever allocation fails, all ranks get a status and nothing leaks" {
    mapfile -t strategies < <(every_strategy)
    run -0 launch 2 "$built/library_user" memory "${strategies[@]}"
    [[ -z $output ]]
}

@test "a plug-in's strategy is listed, verified, predicted and plotted beside ours" {
    run -0 skewbench join --help --plugin "$built/two_choice.so"
    says "two-choice:threshold"
    on 3 join zipf "${small[@]}" --strategy redistribute,two-choice:threshold=0.01 --plugin "$built/two_choice.so" --json out.json
    holds 'all(.joins[]; .verified) and .joins[1].load_ratio < .joins[0].load_ratio'
    skewbench predict --nodes 3 zipf "${small[@]}" --plugin "$built/two_choice.so" --strategy two-choice:threshold=0.01 --json predicted.json
    rows='.joins[-1].per_rank | map([.left_rows, .right_rows, .output_rows, .bytes_sent])'
    holds "($rows) == $(jq -c "$rows" predicted.json)"
    skewbench report out.json --output out.html
    grep -q 'two-choice:threshold=0.01' out.html
}

@test "the manual's commands lead from an empty file to a plot" {
    mkdir bin
    ln -s "$SKEWBENCH" bin/skewbench
    choose_launcher 2 1
    # The first block installs.
    awk '/^```$/ { inside = 0 } inside && block > 1; /^```sh$/ { inside = 1; block++ }' "$BATS_TEST_DIRNAME/../../docs/plugins.md" |
        sed "s|^mpirun -n 2|${launcher[*]}|; s|^mpicc|${MPICC:-mpicc}|" >page.sh
    PATH=$PWD/bin:$PATH run -0 timeout 300 bash -e page.sh
    says "Verified"
    holds '[.joins[] | select(.zipf == 1.5) | {(.strategy): .load_ratio}] | add | .mine < 1.5 and .redistribute > 10' mine.json
    ! command -v gnuplot || grep -q 'mine:piece=0.5' plots/predicted-load-ratio-against-zipf*.svg
}

@test "every call of a plug-in's strategy gives the right rows, in joins and in queries" {
    cat >calls.suite <<'END'
join both-hot --left-rows 20K --right-rows 5K --null-share 0.1 --type {full,semi} --strategy trial:call={0,1,2,3,4}
query {star,groups} --scale 0.01 --strategy trial:call={0,1,2,3,4}
END
    on 3 suite calls.suite --plugin "$built/trial.so" --rounds 1 --repetitions 1 --json out.json
    holds '[.joins[], .queries[] | .verified] | length == 20 and all'
}

@test "a plug-in's query is modelled as it is run, or refused" {
    job=(predict --nodes 16 --query chain --scale 0.05 --plugin "$built/trial.so")
    for method in exact modelled; do
        skewbench "${job[@]}" --strategy trial:call=12 --link-latency 1000 --method $method --json $method.json
    done
    jq -s 'map(.queries[0].operators[-1].predicted_seconds) | .[1] / .[0]' exact.json modelled.json >out.json
    holds '. > 0.8 and . < 1.25'
    refuses "more lines than the key has rows" skewbench "${job[@]}" --strategy trial:call=4 --method modelled
}

@test "a plug-in can weigh the buckets" {
    skewbench predict --nodes 8 warm-keys --left-rows 400K --right-rows 40K --plugin "$built/trial.so" --strategy redistribute,greedy --json out.json
    holds '[.joins[] | [.per_rank[].left_rows] | max] | .[1] < 0.9 * .[0]'
}

@test "a plug-in's exchange and local join are verified and recorded, also under a memory limit" {
    cat >parts.suite <<'END'
join both-hot --left-rows 20K --right-rows 5K --null-share 0.1 --width {16,32,128} --type {full,semi,anti} --strategy balanced,broadcast
join zipf --left-rows 400K --right-rows 40K --type {right,full} --memory-limit 1Mi --strategy redistribute
join zipf --left-rows 20K --right-rows 5K --strategy auto --local-join hash
query star --scale 0.01 --strategy redistribute
END
    on 3 suite parts.suite --exchange put --plugin "$built/put.so" --plugin "$built/sort_merge.so" --rounds 1 --repetitions 1 --json out.json
    holds 'all(.joins[], .queries[]; .verified and .exchange == "put")'
    holds 'all(.joins[:-1][]; .local_join == "sort-merge" and (.name | contains("/exchange:put/local-join:sort-merge/")))'
    holds 'all(.joins[-1], .queries[]; .local_join == null)'
}

@test "calibrate measures the links under a plug-in's exchange, and its file needs no plug-in" {
    run on 2 calibrate --seconds 1 --plugin "$built/put.so" --exchange put --json machine.json
    skip_if_busy
    holds '.exchange == "put"' machine.json
    skewbench predict --nodes 4 gaussdb --strategy auto --machine machine.json
}

@test "a wrong exchange or local join fails verification" {
    plugin drops "$examples/sort_merge.c" 's/left + i, left_run,/left + i, left_run - (left_run > 9),/'
    run -1 skewbench join zipf "${small[@]}" --strategy balanced --plugin drops.so
    says "WRONG RESULT"
    says "balanced with the local join sort-merge gave a wrong result"
    plugin swaps "$examples/put.c" 's/^    MPI_Win_fence(0, inbox->window);/&inbox->slots[(size_t)!rank * inbox->slot_words + 1] ^= 4;/'
    run -1 on 2 join zipf "${small[@]}" --strategy redistribute --plugin swaps.so --exchange put
    says "WRONG RESULT"
    plugin loses "$examples/put.c" 's/^    MPI_Win_fence(0, inbox->window);/&if (rank) memset(inbox->slots, 0x55, inbox->slot_words * 8);/'
    for job in "query star --scale 0.01" "join zipf --width 64 ${small[*]}"; do
        # shellcheck disable=SC2086
        run -1 on 2 $job --strategy redistribute --plugin loses.so --exchange put --json out.json
        says "the exchange put failed verification"
        holds '[.joins[]?, .queries[]? | .verified] == [false]'
    done
}

@test "a plan that is invalid, or differs between the ranks, is not run" {
    faults=([5]="a node twice" "a node that the cluster does not have" "no frequent key has that number"
        "placed twice" "neither left nor right")
    for call in "${!faults[@]}"; do
        run -1 skewbench predict --nodes 4 gaussdb --plugin "$built/trial.so" --strategy "trial:call=$call"
        says "${faults[call]}"
    done
    run -1 on 2 join gaussdb --plugin "$built/trial.so" --strategy trial:call=10
    says "different plans on different ranks"
    run -1 on 2 join gaussdb --plugin "$built/trial.so" --strategy trial:call=11
    says "${faults[6]}"
    run -1 on 2 query groups --scale 0.01 --plugin "$built/trial.so" --strategy trial:call=6
    says "${faults[6]}"
}

@test "a file that is no plug-in for this version is refused" {
    load_it() { refuses "$1" skewbench predict --nodes 2 gaussdb --plugin "$2" "${@:3}"; }
    plugin old "$examples/two_choice.c" 's/^SKEWBENCH_PLUGIN.*/#undef SKEWBENCH_VERSION\n#define SKEWBENCH_VERSION "0.1.9"\nvoid skewbench_gone(void);\n&skewbench_gone();/'
    load_it "old.so was built for skewbench 0.1.9" old.so
    load_it "is no plug-in" "$prefix/lib/libskewbench.so"
    load_it "cannot load the plug-in old.c" old.c
    load_it "cannot register 'put': the name is taken" "$built/put.so" --plugin "$built/put.so"
    plugin named "$examples/two_choice.c" 's|"two-choice"|"a/b"|'
    load_it "cannot register 'a/b': a name is" named.so
}

@test "a plug-in that only some ranks can load ends the job with a message" {
    mkdir 0 1
    cp "$built/put.so" 0
    # shellcheck disable=SC2016
    refuses "cannot load the plug-in put.so" launch 2 sh -c 'cd "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" && exec "$0" join gaussdb --plugin put.so' "$SKEWBENCH"
}
