#!/usr/bin/env bats

load ../helpers

launcher=()

# install_as NAME [VARIABLE=VALUE...]: from the unpacked tarball, under the folder NAME.
install_as() {
    make -s -C skewbench-*/ -j "$(count_cores)" install BUILD=build PAPI=no CFLAGS=-O1 DESTDIR="$PWD/$1" \
        PREFIX=/opt/bench DUCKDB_FOLDER=build/duckdb DUCKDB_LIBRARY= "${@:2}"
}

# Without DuckDB, and then with the tests' own copy of it: as if fetched, and as a user's.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    make -s -C "$BATS_TEST_DIRNAME/../.." dist BUILD="$PWD/dist"
    tar -xzf dist/skewbench-*.tar.gz
    install_as plain
    local library=${SKEWBENCH%/*}/libduckdb.so
    if [[ -e $library ]]; then
        library=$(realpath "$library")
        install_as fetched libduckdb DUCKDB_FOLDER="${library%/*}"
        install_as own DUCKDB_LIBRARY="$library"
    fi
    rm -r skewbench-*/
}

count_with() {
    printf 'k\n1\n1\n' >t.csv
    echo 'SELECT count(*) AS pairs FROM t JOIN t u USING (k)' >q.sql
    "$BATS_FILE_TMPDIR/$1/opt/bench/bin/skewbench" query --sql q.sql --table t=t.csv --strategy auto --output "$1.csv"
}

@test "without DuckDB, SQL and Parquet get one message that says how to add it" {
    refuses "--sql needs DuckDB's library, which this build lacks. Add it with \`make libduckdb\`" count_with plain
    printf 'PAR1\0\0\0\0PAR1' >t.parquet
    refuses "make libduckdb" "$BATS_FILE_TMPDIR/plain/opt/bench/bin/skewbench" inspect t.parquet --nodes 4
}

@test "an installed copy finds the library that came with it, or the user's own" {
    [[ -e ${SKEWBENCH%/*}/libduckdb.so || -n ${EXPECT_DUCKDB:-} ]] || skip "DuckDB's library was not fetched"
    for name in fetched own; do
        count_with "$name"
        [[ $(<"$name.csv") == $'pairs\n4' ]]
    done
    [[ ! -e $BATS_FILE_TMPDIR/own/opt/bench/lib/skewbench ]]
    [[ $(ldd "$BATS_FILE_TMPDIR/fetched/opt/bench/bin/skewbench") != *duckdb* ]]
}

@test "the tarball builds without PAPI, installs, and runs from any folder" {
    prefix=$BATS_FILE_TMPDIR/plain/opt/bench
    installed=$prefix/bin/skewbench
    choose_launcher 2 1
    run -0 "${launcher[@]}" "$installed" join gaussdb --json out.json
    says "this build leaves PAPI out"
    holds 'all(.joins[]; .verified) and (.context.flags | test("-O1"))'
    run -0 "$installed" --version
    says "skewbench 0."
    "$prefix/bin/skewbench-emulate" --help
    grep -q '^\.TH SKEWBENCH 1' "$prefix/share/man/man1/skewbench.1"
    [[ $(ldd "$installed") != *libpapi* ]]
    [[ -e $prefix/include/skewbench.h && -e $prefix/lib/libskewbench.so && -e $prefix/lib/pkgconfig/skewbench.pc ]]
}

@test "skewbench-versus launches two builds in turn and compares them" {
    echo 'join gaussdb --strategy partial' >small.suite
    LAUNCHES=2 run "$BATS_TEST_DIRNAME/../../harness/scripts/versus.sh" runs "$SKEWBENCH" "$SKEWBENCH" small.suite
    says "1 benchmark(s)"
    says "0 failed or missing"
    [[ $(find runs -name '*.json' | wc -l) -eq 4 ]]
}
