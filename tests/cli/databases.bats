#!/usr/bin/env bats
# --database: rows lie where the real systems put them.

load ../helpers
load ../postgres

setup_file() {
    postgres_start
}

teardown_file() {
    postgres_stop
}

@test "the options for a database are checked" {
    refuses "choose from none, greenplum" skewbench predict --nodes 3 zipf --database oracle
    refuses "--sharding needs --database clickhouse" skewbench query star --database spark --sharding plain
    refuses "--column-type needs --database" skewbench inspect t.csv --nodes 3 --column-type k=int4
    refuses "is for files" skewbench join zipf --database spark --column-type k=int4
    refuses "takes COL=TYPE" skewbench inspect t.csv --nodes 3 --database citus --column-type k
    refuses "choose from int4, int8" skewbench inspect t.csv --nodes 3 --database citus --column-type k=blob
}

@test "the PostgreSQL server of the tests answers" {
    needs_postgres
    [[ $(sql -c 'SELECT 1') == 1 ]]
}
