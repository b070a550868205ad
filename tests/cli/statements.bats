#!/usr/bin/env bats
# A statement that replaces a table keeps everything or changes nothing. The others rename nothing.
# shellcheck disable=SC2016

load ../helpers
load ../postgres

setup_file() { postgres_start; }
teardown_file() { postgres_stop; }

# advise DATABASE [OPTIONS...]: advice.sql re-keys the table t, whose 400 rows are all of one kind, by id.
advise() {
    { echo kind,id && seq 400 | sed 's/^/1,/'; } >t.csv
    skewbench inspect t.csv --nodes 4 --key kind --database "$@" --json out.json >/dev/null </dev/null
    jq -r '.tables[0].advice[0].sql' out.json >advice.sql
}

start_afresh() {
    needs_postgres
    sql <<'END'
SET client_min_messages = error;
DROP SCHEMA IF EXISTS public, other CASCADE;
CREATE SCHEMA public;
GRANT ALL ON SCHEMA public TO PUBLIC;
SELECT format('CREATE ROLE %I', name) FROM unnest('{An app, reader, stranger}'::text[]) name
WHERE name NOT IN (SELECT rolname FROM pg_roles) \gexec
END
}

# All that defines the objects that match the pattern.
dump() {
    env -i "$POSTGRES_BIN/pg_dump" --schema-only --dbname="host=$POSTGRES_FOLDER port=5432 user=skewbench dbname=postgres" "$@" |
        grep -vE '^(--|$|SET |\\)'
}

@test "PostgreSQL's statement keeps the rows, and lays them out as predicted" {
    start_afresh
    { echo 'kind,"Order $$ ""Id"""' && seq 4000 | sed 's/^/1,/'; } >t.csv
    local name='"DW"."it'\''s"'
    sql -c 'CREATE SCHEMA "DW"' -c "CREATE TABLE $name"' (kind int, "Order $$ ""Id""" int PRIMARY KEY)' \
        -c "\\copy $name FROM pstdin CSV HEADER" <t.csv
    skewbench inspect t.csv --nodes 4 --table "DW.it's" --database postgres --json out.json
    jq -r '.tables[0].advice[0].sql' out.json | sql
    holds ".tables[0].best.node_rows == [$(sql -c "SELECT count(*) FROM $name GROUP BY tableoid ORDER BY tableoid" | paste -sd,)]"
    [[ $(sql -c 'SELECT count(*) FROM "DW"."it'\''s_old"') == 4000 ]]
    [[ $(sql -c "SELECT count(*) FROM pg_stats WHERE schemaname = 'DW' AND inherited") == 2 ]]
}

@test "PostgreSQL's new table differs from the old one only in its key" {
    start_afresh
    advise postgres
    sql <<'END'
CREATE SCHEMA other AUTHORIZATION "An app";
SET ROLE "An app";
CREATE TABLE other.kinds (kind int PRIMARY KEY) PARTITION BY HASH (kind);
CREATE TABLE other.kinds_0 PARTITION OF other.kinds FOR VALUES WITH (MODULUS 1, REMAINDER 0);
INSERT INTO other.kinds VALUES (1), (3);
CREATE TABLE other.t (kind int REFERENCES other.kinds ON UPDATE CASCADE, gone int,
    id int GENERATED ALWAYS AS IDENTITY (INCREMENT 2 CYCLE), "No" serial, note text COLLATE "POSIX" DEFAULT '%s',
    twice int GENERATED ALWAYS AS (2 * kind) STORED, parent int,
    CONSTRAINT "The key" PRIMARY KEY (id, kind), UNIQUE (id, "No", kind) DEFERRABLE,
    FOREIGN KEY (parent, kind) REFERENCES other.t) PARTITION BY HASH (kind);
CREATE TABLE other.t_0 PARTITION OF other.t FOR VALUES WITH (MODULUS 1, REMAINDER 0);
INSERT INTO other.t (kind) SELECT 1 FROM generate_series(1, 400);
ALTER TABLE other.t DROP gone, ALTER note SET STATISTICS 500, ALTER note SET STORAGE EXTERNAL,
    ADD CONSTRAINT late CHECK (id > 100) NOT VALID;
CREATE INDEX "by ON ONLY note" ON other.t (lower(note)) WITH (fillfactor = 70) WHERE kind > 0;
COMMENT ON TABLE other.t IS 'it''s';
COMMENT ON COLUMN other.t.id IS 'a';
COMMENT ON CONSTRAINT late ON other.t IS 'b';
COMMENT ON INDEX other."The key" IS 'c';
COMMENT ON SEQUENCE other.t_id_seq IS 'd';
REVOKE TRUNCATE ON other.t FROM "An app";
GRANT SELECT, UPDATE (note) ON other.t TO reader WITH GRANT OPTION;
GRANT SELECT (id) ON other.t TO PUBLIC;
GRANT USAGE ON other.t_id_seq, other."t_No_seq" TO reader;
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO stranger;
ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO stranger;
END
    dump -t other.t -t 'other.t_*_seq' >before.sql
    sql -c 'SET ROLE "An app"' -c 'SET search_path = public, other' -f advice.sql
    run ! sql -c 'TABLE other.t_0'
    sql -c 'DROP TABLE other.t_old' -c 'ALTER DEFAULT PRIVILEGES FOR ROLE "An app" REVOKE ALL ON TABLES FROM stranger' \
        -c 'ALTER DEFAULT PRIVILEGES FOR ROLE "An app" REVOKE ALL ON SEQUENCES FROM stranger'
    dump -t other.t -t 'other.t_*_seq' | diff <(sed 's/BY HASH (kind)/BY HASH (id)/' before.sql) -
    [[ $(dump -n other) != *stranger* ]]
    sql -c 'SET ROLE "An app"' -c 'INSERT INTO other.t (kind) VALUES (3)'
    [[ $(sql -c 'SELECT max(id), count(DISTINCT "No"), sum(twice) FROM other.t') == '801|401|806' ]]
}

@test "PostgreSQL's statement keeps constants exact, however the session prints them" {
    start_afresh
    advise postgres
    sql -c "CREATE TABLE t (kind int, id int, at timestamptz CHECK (at >= '2020-01-01 00:00+00'),
        x float8 CHECK (x < '0.30000000000000004'::float8))"
    local checks="SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 't'::regclass ORDER BY 1"
    sql -c "$checks" >before.txt
    sql -c "SET DateStyle = 'SQL, DMY'; SET TimeZone = 'Asia/Kolkata'; SET extra_float_digits = 0" -f advice.sql
    sql -c 'TABLE t_old' -c "$checks" | cmp before.txt -
}

@test "PostgreSQL's old table holds no foreign key, and a superuser's copy keeps its owner" {
    start_afresh
    advise postgres
    sql <<'END'
CREATE TABLE kinds (kind int PRIMARY KEY);
INSERT INTO kinds VALUES (1);
CREATE TABLE t (kind int REFERENCES kinds, id serial PRIMARY KEY, twice int GENERATED ALWAYS AS (2 * kind) STORED);
INSERT INTO t VALUES (1);
ALTER TABLE t OWNER TO "An app";
END
    sql -f advice.sql -c 'SET ROLE "An app"' -c 'INSERT INTO t VALUES (1, 1) ON CONFLICT ON CONSTRAINT t_pkey DO NOTHING'
    run ! sql -c 'DELETE FROM kinds'
    sql -c 'DELETE FROM t' -c 'DELETE FROM kinds'
}

@test "PostgreSQL's statement names what it would lose, and changes nothing even if the client goes on" {
    start_afresh
    advise postgres
    local partitioned='PARTITION BY HASH (kind); CREATE TABLE u PARTITION OF t FOR VALUES WITH (MODULUS 1, REMAINDER 0)'
    while IFS='|' read -r lost rest; do
        run -0 sql -v ON_ERROR_STOP=0 -v ON_ERROR_ROLLBACK=on <<END
SET client_min_messages = error;
CREATE TABLE t (kind int, id int NOT NULL) ${rest/PARTITIONED/$partitioned};
SELECT 't'::regclass::oid AS old \gset
\i advice.sql
SELECT 'unchanged' WHERE 't'::regclass = :old AND to_regclass('t_new') IS NULL AND to_regclass('t_old') IS NULL;
DROP PUBLICATION IF EXISTS p;
DROP SCHEMA public CASCADE;
CREATE SCHEMA public;
END
        says "a copy of t would lose: "
        says "$lost"
        says unchanged
        [[ $(grep -c ERROR <<<"$output") -eq 1 ]]
    done <<'END'
view v|; CREATE VIEW v AS SELECT count(*) FROM t
materialized view v|; CREATE MATERIALIZED VIEW v AS SELECT id FROM t
rule r|; CREATE RULE r AS ON DELETE TO t DO INSTEAD NOTHING
rule r|; CREATE TABLE u (id int); CREATE RULE r AS ON INSERT TO u DO ALSO DELETE FROM t
trigger g|; CREATE TRIGGER g BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()
u_id_fkey|; CREATE UNIQUE INDEX ON t (id); CREATE TABLE u (id int REFERENCES t (id))
publication p|; CREATE PUBLICATION p FOR TABLE t
publication p|; CREATE PUBLICATION p FOR ALL TABLES
publication p|PARTITIONED; CREATE PUBLICATION p FOR ALL TABLES
replica identity|; ALTER TABLE t REPLICA IDENTITY FULL
row security|; ALTER TABLE t ENABLE ROW LEVEL SECURITY
policy o|; CREATE POLICY o ON t USING (true)
policy o|; CREATE TABLE u (id int); CREATE POLICY o ON u USING (id IN (SELECT id FROM t))
function f()|; CREATE FUNCTION f() RETURNS SETOF t LANGUAGE sql AS 'TABLE t'
function f(t[])|; CREATE FUNCTION f(t[]) RETURNS int LANGUAGE sql AS 'SELECT 1'
table u|; CREATE TABLE u (whole t)
default value|; CREATE TABLE u (source regclass DEFAULT 't')
table u|; CREATE TABLE u () INHERITS (t)
link to table u|; CREATE TABLE u (); ALTER TABLE t INHERIT u
statistics object s|; CREATE STATISTICS s ON kind, id FROM t
kind of t|; ALTER TABLE t SET UNLOGGED
settings of t|WITH (fillfactor = 50)
settings of t|; ALTER TABLE t ALTER id SET (n_distinct = -1)
settings of pg_toast|; ALTER TABLE t ADD note text; ALTER TABLE t SET (toast.autovacuum_enabled = off)
settings of t_pkey|; ALTER TABLE t ADD PRIMARY KEY (id) WITH (fillfactor = 50)
settings of i|; CREATE INDEX i ON t (id); CLUSTER t USING i
grants by reader|; GRANT USAGE ON SCHEMA public TO reader; GRANT SELECT ON t TO reader WITH GRANT OPTION; SET ROLE reader; GRANT SELECT ON t TO stranger; RESET ROLE
range or list partitions of t|PARTITION BY RANGE (kind)
range or list partitions of u|PARTITIONED PARTITION BY LIST (id)
index i|PARTITIONED; CREATE INDEX i ON u (id)
constraint c|PARTITIONED; ALTER TABLE u ADD CONSTRAINT c CHECK (id > 0)
view v|PARTITIONED; CREATE VIEW v AS TABLE u
settings of u.kind|PARTITIONED; ALTER TABLE u ALTER kind SET NOT NULL
settings of u.kind|PARTITIONED; ALTER TABLE u ALTER kind SET DEFAULT 1
settings of u.kind|PARTITIONED; ALTER TABLE u ALTER kind SET STATISTICS 5
grants, owner or comments of u|PARTITIONED; GRANT SELECT ON u TO reader
grants, owner or comments of u|PARTITIONED; ALTER TABLE u OWNER TO reader
grants, owner or comments of u|PARTITIONED; COMMENT ON COLUMN u.id IS 'a'
END
}

@test "PostgreSQL itself refuses a unique key without the new one, and a shared identity" {
    start_afresh
    advise postgres
    for rest in 'PRIMARY KEY (kind))' \
        "n int GENERATED ALWAYS AS IDENTITY); CREATE TABLE u (n int DEFAULT nextval('t_n_seq'))"; do
        sql -c 'DROP TABLE IF EXISTS t, u' -c "CREATE TABLE t (kind int, id int, $rest"
        dump >before.sql
        run ! sql -f advice.sql
        dump | cmp before.sql -
    done
}

waiters_are() {
    [[ $(sql -c 'SELECT count(*) FROM pg_locks WHERE NOT granted') == "$1" ]]
}

@test "PostgreSQL's new table has the rows of writers that came before and during the copy" {
    start_afresh
    advise postgres
    sql -c 'CREATE TABLE t (kind int, id serial)'
    mkfifo first
    sql <first >first.txt 3>&- &
    local first=$! copier writer
    exec 7>first
    echo 'BEGIN; INSERT INTO t VALUES (1) RETURNING kind;' >&7
    eventually test -s first.txt
    sql -c 'SET default_transaction_isolation = serializable' -f advice.sql 3>&- 7>&- &
    copier=$!
    eventually waiters_are 1
    sql -c 'INSERT INTO t VALUES (2)' 3>&- 7>&- &
    writer=$!
    eventually waiters_are 2
    echo 'COMMIT;' >&7
    exec 7>&-
    wait $first && wait $copier && wait $writer
    [[ $(sql -c 'SELECT kind, id FROM t ORDER BY 1' -c 'SELECT kind FROM t_old' | paste -sd' ') == '1|1 2|2 1' ]]
}

# The function stands in for Citus's, which also replaces the table and drops what it cannot carry over.
@test "Citus's statement is undone if the new table lacks anything" {
    start_afresh
    advise citus
    sql <<'END'
CREATE FUNCTION alter_distributed_table(source regclass, distribution_column text) RETURNS void LANGUAGE plpgsql AS $$
begin
    DROP TABLE t CASCADE;
    CREATE TABLE t (kind int, id int PRIMARY KEY, note text);
    CREATE VIEW v AS TABLE t;
end $$;
CREATE TABLE t (kind int, id int PRIMARY KEY, note text);
CREATE VIEW v AS TABLE t;
END
    sql -f advice.sql
    while IFS='|' read -r lost add remove; do
        sql -c "$add"
        dump >before.sql
        run ! sql -f advice.sql
        says "$lost"
        dump | cmp before.sql -
        sql -c "$remove"
    done <<'END'
u_id_fkey|CREATE TABLE u (id int REFERENCES t)|DROP TABLE u
view w|CREATE VIEW w AS TABLE v|DROP VIEW w
function f(t)|CREATE FUNCTION f(t) RETURNS int LANGUAGE sql AS 'SELECT 1'|DROP FUNCTION f
table t|ALTER TABLE t REPLICA IDENTITY FULL|ALTER TABLE t REPLICA IDENTITY DEFAULT
reader=r|GRANT SELECT ON t TO reader|REVOKE SELECT ON t FROM reader
END
}

@test "ClickHouse, Spark and AnalyticDB get a clause and a copy, and nothing is created, renamed or dropped" {
    while read -r database clause; do
        advise "$database"
        run -0 grep '^--' advice.sql
        says "$clause"
        [[ $(grep -v '^--' advice.sql | tr -d '\n' | tr ';' '\n' | cut -d' ' -f1-3 | paste -sd,) == \
            'INSERT INTO t_new,SELECT (SELECT count(*)' ]]
    done <<'END'
spark CLUSTERED BY (id) INTO 4 BUCKETS
analyticdb Keep its primary key
clickhouse Distributed('{cluster}', currentDatabase(), 't_new_local', cityHash64(id))
END
    grep -q 'parallel_distributed_insert_select = 0' advice.sql
    { printf 'kind,"a\nDROP TABLE t; */"\n' && seq 400 | sed 's/^/1,/'; } >t.csv
    skewbench inspect t.csv --header --nodes 4 --database spark --json out.json
    holds '.tables[0].advice[0].sql | split("\n") | map(select(test("DROP"))) | length == 1 and all(startswith("-- "))'
}
