#!/usr/bin/env bats
# What inspect advises, and what it must not.

load ../helpers
load ../postgres

teardown() { postgres_stop; }

# table HEADER ROWS AWK_EXPRESSION: t.csv, where n counts from 1.
table() {
    { echo "$1" && seq "$2" | awk "BEGIN { OFS = \",\"; srand(1) } { n = \$1; print $3 }"; } >t.csv
}

advises_nothing() {
    holds '.tables[0] | all(.advice[]; .sql == null) and (.needs_new_key | not)'
}

@test "a lumpy key that joins use stays, and one that they do not use goes, with the figures" {
    table customer_id,line_id 200000 'n % 1000, n'
    run -0 skewbench inspect t.csv --nodes 16 --key customer_id --used-by customer_id --fail-on-skew --json out.json
    says "keep the key"
    holds '.tables[0].current | .uneven and .idle_fraction > 0.1'
    advises_nothing
    run -0 skewbench inspect t.csv --nodes 16 --key customer_id --json out.json
    says "For Greenplum. It rewrites the table"
    fits_100_columns
    holds '.tables[0].advice[0] | .sql == "ALTER TABLE t SET DISTRIBUTED BY (line_id);" and .database == "greenplum"
        and .before.load_ratio > 1.1 and .after.load_ratio < 1.05 and .after.seconds < .before.seconds
        and (.cost | test("unique constraint.*ANALYZE")) and (.text | test("name it in --used-by"))'
}

@test "a real placement that follows a joined column stays too" {
    table gp_segment_id,customer_id,line_id 100000 'n % 1000 < 30 ? 0 : n % 1000 % 8, n % 1000, n'
    skewbench inspect t.csv --nodes 8 --used-by customer_id --json out.json
    holds '.tables[0].current.uneven'
    advises_nothing
}

@test "two joined columns are not combined into a key that serves neither join" {
    table customer_id,shop_id,line_id 200000 'n % 1000, n % 7, n'
    skewbench inspect t.csv --nodes 16 --key customer_id --used-by customer_id,shop_id --json out.json
    advises_nothing
}

@test "an even table is re-keyed only to make a join local" {
    table id,customer 40000 'n, int(n / 2)'
    skewbench inspect t.csv --nodes 4 --json out.json
    advises_nothing
    skewbench inspect t.csv --nodes 4 --key id --used-by customer --json out.json
    holds '.tables[0].advice[0] | (.sql | test("BY \\(customer\\)")) and .before.bytes_sent == 480000 and .after.bytes_sent == 0'
}

@test "an id beats times, amounts and documents, however many values they have" {
    table kind,updated_at,seen,price,payload,note,createdAt,order_ref 40000 \
        '1, sprintf("2024-01-01 %02d:%02d:%02d", n / 3600, n / 60 % 60, n % 60), sprintf("2024-01-01T00:00:00.%06dZ", n),
        sprintf("%.4e", n / 7), "\"{\"\"a\"\": " n "}\"", sprintf("x%0120d", n), 1700000000 + n, int(n / 2)'
    skewbench inspect t.csv --nodes 4 --json out.json
    holds '.keys[0].columns == ["order_ref"] and .tables[0].best.columns == ["order_ref"]'
    cut -d, -f1,4,5 t.csv >unfit.csv
    skewbench inspect unfit.csv --nodes 4 --json out.json
    holds '.tables[0].advice[0].sql == "ALTER TABLE unfit SET WITH (REORGANIZE=TRUE) DISTRIBUTED RANDOMLY;"'
}

@test "with --key, gp_segment_id is the placement unless it is of another cluster" {
    table gp_segment_id,kind,id 8000 'n % 8, 1, n'
    run -0 skewbench inspect t.csv --nodes 8 --key kind --fail-on-skew --json out.json
    says "The real placement is even"
    advises_nothing
    holds '.keys[0].columns == ["kind"]'
    for nodes in 4 32; do
        run -1 skewbench inspect - --nodes $nodes --key kind --fail-on-skew <t.csv
        says "gp_segment_id is not taken for the placement"
        says "DISTRIBUTED BY (id);"
    done
}

@test "a column that cannot be read does not end the search for a key" {
    table kind,a,note,b,id 5000 '1, 2, n == 4000 ? "caf\351" : "tea", 3, n'
    run -0 skewbench inspect t.csv --nodes 4 --key kind
    says "column note is no candidate"
    says "DISTRIBUTED BY (id);"
    LC_ALL=C cut -d, -f1-4 t.csv >few.csv
    skewbench inspect few.csv --nodes 4 --key kind --json out.json
    holds '.tables[0] | .needs_new_key and .advice[0].sql == null and (.advice[0].text | test("could not be read"))'
}

@test "a table whose bytes lie under one key is not even" {
    table tenant,id,body 20000 'n <= 200 ? 7 : n, n, n <= 200 ? sprintf("x%08000d", n) : "x"'
    run -1 skewbench inspect t.csv --nodes 4 --key tenant --fail-on-skew --json out.json
    says "skewed in bytes"
    says "DISTRIBUTED BY (id);"
    holds ".tables[0].current | (.uneven | not) and .uneven_bytes and (.node_bytes | add) == $(tail -n +2 t.csv | wc -c)"
}

@test "each database gets its own statements, and a table's name keeps its parts" {
    table 'kind,Order Id' 2000 '1, n'
    while read -r database sql; do
        skewbench inspect t.csv --nodes 4 --table DW.Orders --database "$database" --json out.json
        holds ".tables[0].advice[0].database == \"$database\""
        run -0 jq -r '.tables[0].advice[0].sql' out.json
        says "$sql"
    done <<'END'
greenplum ALTER TABLE "DW"."Orders" SET DISTRIBUTED BY ("Order Id");
gaussdb ALTER TABLE "DW"."Orders" DISTRIBUTE BY HASH ("Order Id");
citus PERFORM alter_distributed_table('"DW"."Orders"', distribution_column := 'Order Id');
postgres CREATE TABLE "DW"."Orders_new" (LIKE "DW"."Orders" INCLUDING ALL) PARTITION BY HASH ("Order Id");
spark INSERT INTO `DW`.`Orders_new` SELECT /*+ REPARTITION(4, `Order Id`) */ * FROM `DW`.`Orders`
clickhouse Distributed('{cluster}', 'DW', 'Orders_new_local', cityHash64(`Order Id`))
analyticdb DISTRIBUTED BY HASH(`Order Id`)
END
    run -0 skewbench inspect t.csv --nodes 4 --table '"a.b".c'
    says 'ALTER TABLE "a.b".c SET'
    run -0 skewbench inspect t.csv --nodes 4 --table sales.2024
    says 'ALTER TABLE "sales.2024" SET'
}

@test "a key that the database would refuse is not advised" {
    table a,b,id 40000 'n % 20, int(n / 20) % 20, n == 5 ? "" : n'
    skewbench inspect t.csv --nodes 32 --database citus --json out.json
    holds '.tables[0].advice[0] | .sql == null and (.text | test("that Citus takes"))'
}

@test "AnalyticDB's clauses have the advised partitions of both levels" {
    table id,day 30000 'n, sprintf("2024-02-%02d", n % 20 + 1)'
    skewbench inspect t.csv --nodes 4 --partitions 6 --key id --subpartition-by day --keep 90 --database analyticdb --json out.json
    holds '[.tables[0].advice[].sql // empty] == ["PARTITION BY HASH KEY (id) PARTITION NUM 8
SUBPARTITION BY LIST KEY (day_month long)
SUBPARTITION OPTIONS (available_partition_num = 4)"]'
    run -0 skewbench inspect t.csv --nodes 4 --key id --subpartition-by day --database analyticdb
    says "PARTITION BY VALUE(DATE_FORMAT(day, '%Y%m'))"
    [[ $output != *LIFECYCLE* ]]
}

@test "each database's own node column is the placement, and never a key" {
    for column in _shard_num xc_node_id 'spark_partition_id()'; do
        table "$column,id" 8000 'n % 4, n'
        run -0 skewbench inspect t.csv --nodes 4
        says "The real placement is even: no change needed."
    done
}

@test "a table that lies by its unique join key is not given that key again" {
    postgres_start
    needs_postgres
    sql -c 'CREATE TABLE t (id int) PARTITION BY HASH (id)'
    for n in 0 1 2 3; do
        sql -c "CREATE TABLE t$n PARTITION OF t FOR VALUES WITH (MODULUS 4, REMAINDER $n)"
    done
    sql -c 'INSERT INTO t SELECT generate_series(1, 8000)' \
        -c '\copy (SELECT tableoid::regclass AS part, id FROM t) TO t.csv CSV HEADER'
    run -0 skewbench inspect t.csv --nodes 4 --node-column part --used-by id --database postgres
    says "The real placement is even: no change needed."
    skewbench inspect t.csv --nodes 4 --node-column part --used-by id --json out.json
    holds '.tables[0].advice[0].text | contains("if it is this one, keep it")'
}

@test "in PostgreSQL, a file's first column is not taken for a skewed key" {
    table kind,id 400 '1, n'
    run -0 skewbench inspect t.csv --nodes 4 --database postgres --fail-on-skew
    says "Storage by (kind) would be skewed."
    run -1 skewbench inspect t.csv --nodes 4 --database postgres --fail-on-skew --key kind
    cp t.csv u.csv
    skewbench inspect t.csv u.csv --nodes 4 --database postgres --join t.id=u.id --fail-on-skew --json out.json
    holds '(.design.text | contains("taken to have no hash key")) and all(.tables[].advice[].text; contains("skewed") | not)'
}
