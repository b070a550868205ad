#!/usr/bin/env bats

load ../helpers

launcher=()

@test "the tarball builds without PAPI, installs, and runs from any folder" {
    make -s -C "$BATS_TEST_DIRNAME/../.." dist BUILD="$PWD/dist"
    tar -xzf dist/skewbench-*.tar.gz
    make -s -C skewbench-*/ -j "$(count_cores)" install BUILD=build PAPI=no CFLAGS=-O1 DESTDIR="$PWD/stage" PREFIX=/opt/bench
    rm -r skewbench-*/
    mkdir elsewhere
    cd elsewhere
    prefix=$BATS_TEST_TMPDIR/stage/opt/bench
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
}

@test "skewbench-versus launches two builds in turn and compares them" {
    echo 'join gaussdb --strategy partial' >small.suite
    LAUNCHES=2 run "$BATS_TEST_DIRNAME/../../harness/scripts/versus.sh" runs "$SKEWBENCH" "$SKEWBENCH" small.suite
    says "1 benchmark(s)"
    says "0 failed or missing"
    [[ $(find runs -name '*.json' | wc -l) -eq 4 ]]
}
