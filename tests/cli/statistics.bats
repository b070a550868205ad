#!/usr/bin/env bats
# pg_stats in place of the rows, as a real PostgreSQL writes it.
# shellcheck disable=SC2154

load ../helpers
load ../postgres

setup_file() {
    postgres_start
    [[ -n ${POSTGRES_FOLDER:-} ]] || return 0
    cd "$BATS_FILE_TMPDIR" || return
    # The sample is a quarter of the largest table, and differs from run to run.
    sql -v rows=120000 -v orders=15000 -f "$root/tests/data/skewed.sql" -f "$root/tests/data/warehouse.sql" -c ANALYZE
    skewbench inspect --stats-query | sql >stats.csv
    for table in events users visits region nation supplier customer part partsupp orders lineitem; do
        sql -c "\\copy $table TO $table.csv CSV HEADER"
    done
}

teardown_file() { postgres_stop; }

data=$BATS_FILE_TMPDIR

small_export() {
    cat >stats.csv <<'END'
schemaname,tablename,attname,null_frac,avg_width,n_distinct,n_dndistinct,most_common_vals,most_common_freqs,distributed_by
dw,Orders,customer_id,0.1,4,-0.05,0,"{7,-1}","{.3,.1}",DISTRIBUTED BY (customer_id)
dw,Orders,id,0,8,-1,0,,,DISTRIBUTED BY (customer_id)
dw,Orders,payload,0,300,0,0,,,DISTRIBUTED BY (customer_id)
public,customers,id,0,4,-1,0,,,DISTRIBUTED RANDOMLY
public,kinds,kind,0,4,3,0,"{a,b,c}","{.5,.3,.2}",DISTRIBUTED REPLICATED
END
}

@test "verdicts equal those from the rows, and loads are within 15%" {
    needs_postgres
    for options in "--nodes 8" "--nodes 96 --database greenplum" "--nodes 8 --partitions 32"; do
        # shellcheck disable=SC2086
        skewbench inspect "$data/events.csv" $options --json rows.json
        # shellcheck disable=SC2086
        run -0 skewbench inspect --stats "$data/stats.csv" events $options --json out.json
        says "events (estimated): 120,000 rows"
        fits_100_columns
        jq -s 'map(.keys[]) | group_by(.columns)' rows.json out.json >pairs.json
        holds 'length == 13 and all(.[]; length == 2 and .[1].estimated and .[0].verdict == .[1].verdict
            and ((1 - .[0].idle_fraction) / (1 - .[1].idle_fraction) - 1 | fabs) < 0.15)' pairs.json
    done
}

# predicts_alike LEFT KEY RIGHT KEY OPTIONS...
predicts_alike() {
    local options=(--nodes 32 --strategy 'redistribute,broadcast,balanced' --left-key "$2" --right-key "$4" "${@:5}")
    skewbench predict --left "$data/$1.csv" --right "$data/$3.csv" "${options[@]}" --json exact.json >/dev/null
    run -0 skewbench predict --stats "$data/stats.csv" --left "$1" --right "$3" "${options[@]}" --json out.json
    says ESTIMATED
    jq -s 'map(.joins) | transpose' exact.json out.json >pairs.json
    holds 'length == 3 and all(.[]; .[1].estimated and .[0].input_rows == .[1].input_rows
        and (.[1].load_ratio / .[0].load_ratio - 1 | fabs) < 0.15)' pairs.json
}

@test "a join's predicted load is within 15% of that from the rows" {
    needs_postgres
    for key in even lumpy few zipf hot warm unknown; do
        predicts_alike events "$key" users id
    done
    predicts_alike events nullable users id --type left
    predicts_alike events zipf visits user_id
    predicts_alike lineitem l_partkey,l_suppkey partsupp ps_partkey,ps_suppkey
    predicts_alike events name users name --database greenplum --right-stored-by name
    holds '.joins[2].hot_keys[0] == "user \"1\", {x}"'
}

@test "a prediction takes the storage from the export, and makes up no value" {
    small_export
    predict=(skewbench predict --stats stats.csv --left orders --left-key customer_id --right customers --right-key id
        --rows orders=1G --rows customers=50M --nodes 16 --strategy redistribute --json out.json)
    "${predict[@]}"
    holds '.joins[0] | .input_rows == 1050000000 and ([.per_rank[].bytes_sent] | add) < 50000000 * 16'
    "${predict[@]}" --left-stored-by id --left-carry payload
    holds '.joins[0] | .left_row_bytes == 320 and ([.per_rank[].bytes_sent] | add) > 800000000 * 300'
    printf '%s\n' tablename,attname,null_frac,n_distinct,most_common_vals,most_common_freqs 't,k,0,9,{5},{0.3}' \
        u,k,0,-1,, >stats.csv
    skewbench predict --stats stats.csv --left t --left-key k --right u --right-key k --rows t=90M --rows u=30M \
        --nodes 64 --strategy partial --json out.json
    holds '.joins[0].hot_keys | unique == ["(unnamed)", "5"]'
    holds 'any(.findings[]; .sql // "" | test("5")) and all(.findings[]; .sql // "" | test("unnamed") | not)'
}

@test "a schema gets the same keys from its statistics as from its rows" {
    needs_postgres
    needs_duckdb
    options=(--nodes 8 --sql "$root/tests/data/warehouse-queries.sql" --stored-by orders=o_orderdate --json out.json)
    due='[.tables[] | {key: .table, value: (if .replicate then "all" else .best.columns[0] end)}] | from_entries
        == {lineitem: "l_orderkey", orders: "o_orderkey", customer: "all", partsupp: "ps_partkey",
            part: "all", supplier: "all", nation: "all", region: "all"}'
    skewbench inspect "$data"/{region,nation,supplier,customer,part,partsupp,orders,lineitem}.csv "${options[@]}"
    holds "$due"
    skewbench inspect --stats "$data/stats.csv" "${options[@]}"
    holds "$due"
}

@test "the export has a partitioned table once, with its key and size, and the advice runs" {
    needs_postgres
    sql <<'END'
CREATE SCHEMA "D w";
CREATE TABLE "D w"."Lines" (id int, "Shop id" int, doc json) PARTITION BY HASH ("Shop id");
CREATE TABLE lines_0 PARTITION OF "D w"."Lines" FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE lines_1 PARTITION OF "D w"."Lines" FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO "D w"."Lines" SELECT i, i % 3, '{}' FROM generate_series(1, 9000) i;
ANALYZE "D w"."Lines";
END
    skewbench inspect --stats-query --database postgres | sql >stats.csv
    run -1 grep lines_0 stats.csv
    skewbench inspect --stats stats.csv --table lines --nodes 2 --database postgres --json out.json
    holds '.tables[0] | .rows == 9000 and .current.columns == ["Shop id"] and .best.columns == ["id"]'
    jq '.tables[0].current.node_rows' out.json >estimated.json
    holds ". == [$(sql -c 'SELECT count(*) FROM lines_0'), $(sql -c 'SELECT count(*) FROM lines_1')]" estimated.json
    jq -r '.tables[0].advice[0].sql' out.json | sql
    [[ $(sql -c "SELECT pg_get_partkeydef('\"D w\".\"Lines\"'::regclass)") == "HASH (id)" ]]
}

@test "the whole of pg_stats is recognised when it is given as a table" {
    needs_postgres
    sql -c '\copy (SELECT * FROM pg_stats) TO pg_stats.csv CSV HEADER'
    run -2 skewbench inspect pg_stats.csv --nodes 8
    says "is an export of pg_stats"
    says "give --rows"
    run -0 skewbench inspect - --nodes 8 --rows visits=50K --rows users=50K --json out.json <pg_stats.csv
    says "of unknown size are left out"
    holds '[.tables[] | [.table, .needs_new_key]] == [["visits", true], ["users", false]]'
    run -0 skewbench inspect pg_stats.csv "$data/users.csv" --nodes 8 --json out.json
    holds '[.tables[].table] == ["users"]'
}

@test "an export of Greenplum or GaussDB tells how each table is stored" {
    small_export
    run -0 skewbench inspect --stats stats.csv --rows orders=1M --rows customers=50K --rows kinds=30 --nodes 16 \
        --database gaussdb --json out.json
    says 'ALTER TABLE dw."Orders" DISTRIBUTE BY HASH (id);'
    says "All figures are estimates"
    holds '.tables[0].current | .distinct == 50000 and .nulls == 100000 and .top_value == "7" and .top_rows == 300000'
    holds '[.tables[] | [.needs_new_key, .replicate, .current_is_assumed]]
        == [[true, false, false], [false, false, false], [false, true, false]]'
    holds 'all(.keys[]; .columns != ["payload"])'
    skewbench inspect --stats stats.csv --rows orders=1M --rows customers=50K --key customer_id --nodes 16 --json out.json
    holds '[.keys[] | [.table, .columns]] == [["dw.Orders", ["customer_id"]]]'
}

@test "statistics that cannot answer are refused" {
    small_export
    inspect=(skewbench inspect --stats stats.csv --nodes 4)
    refuses "give --rows customers=N" "${inspect[@]}" --rows orders=9 --join orders.customer_id=customers.id
    refuses "no table 'order'" "${inspect[@]}" --rows order=9
    refuses "takes TABLE=N" "${inspect[@]}" --rows 9
    refuses "whole number" "${inspect[@]}" --rows orders=-9
    refuses "two sizes" "${inspect[@]}" --rows orders=9 --rows dw.orders=8
    refuses "nothing of the values of payload" "${inspect[@]}" --rows orders=9 --key orders.payload
    refuses "need the rows" "${inspect[@]}" --rows orders=9 --where id=1
    predict=(skewbench predict --stats stats.csv --nodes 4 --rows orders=9 --left orders)
    refuses "name the join" "${predict[@]}"
    refuses "give --rows customers=N" "${predict[@]}" --left-key id --right customers --right-key id
    refuses "must pair up" "${predict[@]}" --left-key id --right orders --right-key id,customer_id
    refuses "goes with --stats" skewbench predict zipf --nodes 4 --rows a=1
    seq 3 >rows.csv
    refuses "--stats-query" skewbench inspect --stats rows.csv --nodes 4
    run -2 "${inspect[@]}" --rows orders=9 --json stats.csv --force
    grep -q n_dndistinct stats.csv
}

@test "a nearly full range has no more values than rows that are not NULL" {
    printf '%s\n' tablename,attname,null_frac,n_distinct,most_common_vals,most_common_freqs,histogram_bounds \
        't,k,0.01,-0.99,,,"{1,500,1000}"' >stats.csv
    skewbench inspect --stats stats.csv --rows t=1000 --nodes 4 --json out.json
    holds '.keys[0] | .nulls == 10 and .distinct == 990'
}

@test "the export sizes trees of tables, names those without statistics, and shows which have no hash key" {
    needs_postgres
    sql <<'END'
CREATE DATABASE trees;
\c trees
CREATE TABLE plain AS SELECT 1 AS kind, i AS id FROM generate_series(1, 4000) i;
CREATE TABLE parent (LIKE plain);
CREATE TABLE child () INHERITS (parent);
CREATE TABLE grandchild () INHERITS (child);
INSERT INTO parent TABLE plain LIMIT 500;
INSERT INTO child TABLE plain LIMIT 1000;
INSERT INTO grandchild TABLE plain;
CREATE TABLE ranged (LIKE plain) PARTITION BY RANGE (id);
CREATE TABLE ranged_0 PARTITION OF ranged DEFAULT PARTITION BY LIST (id);
CREATE TABLE ranged_0_0 PARTITION OF ranged_0 DEFAULT;
CREATE TABLE hashed (LIKE plain) PARTITION BY HASH ((id + 1));
CREATE TABLE hashed_0 PARTITION OF hashed FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE TABLE fresh (LIKE plain) PARTITION BY HASH (id);
CREATE TABLE fresh_0 PARTITION OF fresh FOR VALUES WITH (MODULUS 1, REMAINDER 0);
INSERT INTO ranged TABLE plain; INSERT INTO hashed TABLE plain; INSERT INTO fresh TABLE plain;
SELECT pg_stat_force_next_flush();
ANALYZE plain, parent, ranged, hashed, fresh_0;
END
    skewbench inspect --stats-query --database postgres | sql -c '\c trees' -f - >stats.csv
    local inspect=(skewbench inspect --stats stats.csv --nodes 4 --json out.json)
    for database in none postgres; do
        run -0 "${inspect[@]}" --database $database --fail-on-skew
        says "1 table(s) without statistics are left out: fresh."
        says "plain: The table is not partitioned: no change needed."
        holds '[.tables[] | [.table, .rows]] == [["hashed", 4000], ["parent", 5500], ["plain", 4000], ["ranged", 4000]]'
        holds 'all(.tables[].advice[]; .sql == null and (.text | test("skewed") | not))'
    done
    "${inspect[@]}" --database postgres --join ranged.id=plain.id --join parent.id=plain.id
    holds 'all(.tables[] | select(.table != "plain") | .advice[]; .sql == null) and all(.tables[]; .needs_new_key | not)'
    refuses "fresh has no statistics: run ANALYZE" "${inspect[@]}" fresh
    refuses "fresh has no statistics: run ANALYZE" "${inspect[@]}" --join fresh.id=plain.id
    refuses "fresh has no statistics: run ANALYZE" skewbench predict --stats stats.csv --nodes 4 --left fresh --left-key id \
        --right plain --right-key id
    skewbench inspect --stats-query | sql -c '\c trees' -f - >stats.csv
    "${inspect[@]}" plain --database postgres --fail-on-skew
    holds '.tables[0].advice[0] | .kind == "unknown" and .sql == null'
}

@test "a column whose values ANALYZE did not count is no key" {
    needs_postgres
    sql <<'END'
CREATE TYPE period AS RANGE (subtype = float8);
CREATE TABLE stays AS SELECT 1 AS kind, int4range(0, 1 + i % 2) AS nights, period(0, 1 + i % 2) AS hours,
    to_tsvector('simple', 'w' || i % 2) AS words, CASE WHEN i % 9 > 0 THEN int4multirange(int4range(0, 1)) END AS gaps
FROM generate_series(1, 4000) i;
ANALYZE stays;
\copy (SELECT * FROM pg_stats WHERE tablename = 'stays') TO raw.csv CSV HEADER
END
    skewbench inspect --stats-query | sql >stats.csv
    for export in stats.csv raw.csv; do
        skewbench inspect --stats $export stays --rows stays=4000 --nodes 4 --json out.json
        holds '[.keys[].columns] == [["kind"]] and .tables[0].best == null'
    done
}

@test "a database without pg_stats gets no export query" {
    for database in spark clickhouse analyticdb citus; do
        refuses "no --stats-query for it" skewbench inspect --stats-query --database $database
    done
}
