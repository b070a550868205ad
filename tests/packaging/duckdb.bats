#!/usr/bin/env bats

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
    uses_duckdb suite own.suite
    run -1 uses_duckdb join --left table.csv --right pipe --json -
    run -1 uses_duckdb
}

@test "a download with the wrong checksum is not kept" {
    mkdir bin
    printf '#!/bin/sh\necho damaged >package.tgz\n' >bin/npm
    chmod +x bin/npm
    PATH=$PWD/bin:$PATH run -2 "$BATS_TEST_DIRNAME/../../harness/scripts/libduckdb.sh" library
    says "the wrong checksum"
    [[ -z $(ls -A library) ]]
}
