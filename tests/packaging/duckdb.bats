#!/usr/bin/env bats
# shellcheck disable=SC2154

load ../helpers

@test "run.sh knows which commands need DuckDB" {
    # shellcheck source=harness/scripts/packages.sh
    source "$BATS_TEST_DIRNAME/../../harness/scripts/packages.sh"
    mkdir -p 'sales/day=1'
    echo written >sales/_SUCCESS
    printf PAR1 | tee 'sales/day=1/part-0' >table.data
    echo k >table.csv
    echo 'join --left sales.parquet --right table.csv' >own.suite
    mkfifo pipe
    uses_duckdb query --sql=q.sql
    uses_duckdb join --left table.csv --right=table.data
    uses_duckdb inspect sales
    uses_duckdb predict --query star --database=spark
    run -1 uses_duckdb query star
    run -1 uses_duckdb predict zipf --database spark
    uses_duckdb suite own.suite
    run -1 uses_duckdb join --left table.csv --right pipe --json -
    run -1 uses_duckdb
}

@test "the libstdc++ beside a DuckDB is chosen only if it is newer than the compiler's" {
    script=$BATS_TEST_DIRNAME/../../harness/scripts/newer_runtime.sh
    run -0 "$script" "$PWD/libduckdb.so" c++
    [[ -z $output ]]
    touch libstdc++.so.6.0.9 libstdc++.so.6.0.999
    ln -s libstdc++.so.6.0.9 libstdc++.so.6
    run -0 "$script" "$PWD/libduckdb.so" c++
    [[ -z $output ]]
    ln -sf libstdc++.so.6.0.999 libstdc++.so.6
    run -0 "$script" "$PWD/libduckdb.so" c++
    [[ $output == "$PWD/libstdc++.so.6" ]]
    run -0 make -n -C "$root" BUILD="$PWD/build" DUCKDB_LIBRARY="$PWD/libduckdb.so"
    says "-rpath"
}

@test "a download with the wrong checksum is not kept" {
    mkdir bin
    printf '#!/bin/sh\necho damaged >package.tgz\n' >bin/npm
    chmod +x bin/npm
    PATH=$PWD/bin:$PATH run -2 "$BATS_TEST_DIRNAME/../../harness/scripts/libduckdb.sh" library
    says "the wrong checksum"
    [[ -z $(ls -A library) ]]
}
