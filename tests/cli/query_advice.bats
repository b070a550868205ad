#!/usr/bin/env bats
# Hints and rewrites for whole queries. Each rewrite must give the query's rows on PostgreSQL.

load ../helpers
load ../postgres

# store FOLDER: makes a table of each file, with bigint for what looks like an integer.
store() {
    local file table columns
    for file in "$1"/*.csv; do
        table=\"$(basename "$file" .csv)\"
        columns=$(head -n 2 "$file" | awk -F, 'NR == 1 { split($0, names) } NR == 2 {
            for (i = 1; i <= NF; i++) printf "%s\"%s\" %s", (i > 1 ? ", " : ""), names[i], $i ~ /^-?[0-9]+$/ ? "bigint" : "text" }')
        sql -c "SET client_min_messages = error" -c "DROP TABLE IF EXISTS $table" \
            -c "CREATE TABLE $table ($columns)" \
            -c "\\copy $table FROM pstdin CSV HEADER" -c ANALYZE <"$file"
    done
}

setup_file() {
    postgres_start
    cd "$BATS_FILE_TMPDIR" || return
    seq 24000 | awk 'BEGIN { OFS = ","; print "id,Cust Id,shop,page,amount" }
        { n = $1; print n, n % 3 == 0 ? "it'\''s" : n % 6 == 2 ? "" : "c" n, n % 6 == 2 ? "" : n, n % 2 ? 0 : n % 50, n % 11 ? n % 97 : "" }' >sales.csv
    seq 9000 | awk 'BEGIN { OFS = ","; print "name,no,region" } { print $1 < 3 ? "it'\''s" : $1 == 3 ? "" : "c" $1, $1, $1 % 5 }' >Customers.csv
    seq 300 | awk 'BEGIN { print "n,name" } { print $1 "," ($1 % 9 ? "c" $1 * 7 : "") }' >few.csv
    [[ -z ${POSTGRES_FOLDER:-} ]] || store .
}

teardown_file() { postgres_stop; }

# advise DATABASE QUERY_OPTIONS...
advise() {
    skewbench predict --nodes "${nodes:-16}" --strategy "${strategy:-redistribute}" --database "$@" --json out.json >out.txt
    advice=$(jq -r '.findings[] | select(.kind == "rewrite") | .sql' out.json)
}

advise_on() {
    echo "$2" >query.sql
    advise "$1" --sql query.sql --table sales="$BATS_FILE_TMPDIR/sales.csv" --table Customers="$BATS_FILE_TMPDIR/Customers.csv" \
        --table few="$BATS_FILE_TMPDIR/few.csv"
}

# rewrites REMEDY [ORDER]: the advice gains, and gives the rows of query.sql, in any order unless that is "cat".
rewrites() {
    holds ".findings[-1] | .remedy == \"$1\" and .after.seconds < 0.95 * .before.seconds and .database and .cost"
    sql -P null=NULL -f query.sql >expected.txt
    sql -P null=NULL -c "${advice//GLOBAL /}" >got.txt
    [[ -s expected.txt ]]
    cmp <("${2:-sort}" expected.txt) <("${2:-sort}" got.txt)
}

@test "the ClickHouse case gets key filters, and no swap" {
    needs_postgres
    needs_duckdb
    skewbench generate clickhouse-cube --scale 0.001 --output . && store .
    advise clickhouse --query clickhouse-cube --scale 0.001
    rewrites key-filter
    output=$(<out.txt)
    says "WHERE order_id GLOBAL IN (SELECT order_id FROM refunds)"
    says "GLOBAL LEFT JOIN countries"
    says "For ClickHouse."
    holds '[.findings[].kind] == ["traffic", "traffic", "rewrite"] and (.findings[-1] | .before.bytes_sent > 20 * .after.bytes_sent)'
    advise clickhouse --query clickhouse-cube --method modelled
    holds '.findings[-1] | .before.load_ratio > 15 and (.after.load_ratio - 1 | fabs) < 0.01'
    run -0 on 2 query clickhouse-cube --scale 0.001 --strategy balanced --repetitions 1 --brief
    says "WHERE user_id IN (SELECT user_id FROM refunds)"
}

@test "the built-in queries get hints for GaussDB, and rewrites elsewhere" {
    needs_postgres
    needs_duckdb
    advise gaussdb --query gaussdb-count
    output=$advice says 'SELECT /*+ skew(t2 (b) (1)) */'
    nodes=64 advise gaussdb --query chain --scale 0.012
    output=$advice says 'skew((lines orders) (customer_id) ('
    holds '.findings[-1].text | contains("Its hint assumes the join order (lines JOIN orders).")'
    advise gaussdb --query groups --scale 0.001
    output=$advice says '/*+ skew(visits (page_id)) */'
    advise spark --query star --scale 0.001 --setting spark.sql.autoBroadcastJoinThreshold=-1
    output=$advice says 'BROADCAST(stores)'
    advise citus --query star --scale 0.001
    holds 'any(.findings[]; .sql // "" | test("create_reference_table..stores"))'
    for case in chain:salt groups:two-stages; do
        skewbench generate "${case%:*}" --scale 0.002 --output . && store .
        strategy=balanced advise postgres --query "${case%:*}" --scale 0.002
        rewrites "${case#*:}"
    done
}

@test "a rewritten join keeps its rows, however it is written" {
    needs_postgres
    needs_duckdb
    while read -r remedy query; do
        advise_on postgres "$query" </dev/null
        rewrites "$remedy"
    done <<'END'
salt SELECT s.id, c.no FROM sales s LEFT JOIN "Customers" AS c ON c.name = s."Cust Id" AND c.region > 0 -- FROM sales s;
salt SELECT id, no, 'JOIN sales; "Cust Id" = name' FROM "Customers", SALES /* a /* nested */ select */ WHERE (name = "Cust Id") AND amount IS DISTINCT FROM 3;
salt SELECT id FROM sales s WHERE NOT EXISTS (SELECT * FROM "Customers" c WHERE c.name = s."Cust Id")
salt SELECT /* é select */ region, count(*), sum(id) FROM"Customers" c FULL JOIN sales ON"Cust Id" = name GROUP BY region; -- the end;
salt SELECT s.id, c.no FROM "Customers" c LEFT JOIN sales s ON s."Cust Id" = c.name
salt SELECT s.id, c.no FROM (sales s JOIN "Customers" c ON s."Cust Id" = c.name)
split SELECT s.id, c.no FROM "Customers" c RIGHT OUTER JOIN sales s ON s.shop = c.no
split SELECT * FROM sales s FULL JOIN "Customers" c ON s.shop = c.no
split SELECT s.page, count(*) AS n, sum(no + amount) FROM sales s LEFT JOIN "Customers" c ON (s.shop = c.no) WHERE coalesce(region, 1) > 0 GROUP BY page ORDER BY n
split SELECT a.id, b.id, b.page FROM sales a LEFT JOIN sales b ON a.shop = b.id
split WITH j AS (SELECT region, amount FROM sales JOIN "Customers" ON "Cust Id" = name AND page = region) SELECT region, sum(amount) FROM j GROUP BY 1
key-filter SELECT f.n, s.id FROM few f LEFT JOIN sales s ON f.name = s."Cust Id"
key-filter SELECT n FROM few f WHERE EXISTS (SELECT 1 FROM sales s WHERE f.name = s."Cust Id")
key-filter SELECT n FROM few f WHERE NOT EXISTS (SELECT 1 FROM sales s WHERE f.name = s."Cust Id")
lone-rows SELECT n, s.id, f.name FROM few f FULL JOIN sales s ON f.name = s."Cust Id"
END
}

@test "count(DISTINCT) in two stages keeps its rows and their order" {
    needs_postgres
    needs_duckdb
    while read -r query; do
        advise_on postgres "$query" </dev/null
        rewrites two-stages cat
    done <<'END'
SELECT s.page, count(DISTINCT s.shop) AS shops, count(*), round(avg(amount), 4), min("Cust Id"), sum(amount) FILTER (WHERE id > 9) FROM sales s GROUP BY s.page HAVING count(amount) > 1 ORDER BY shops DESC, s.page LIMIT 9
SELECT page % 7 w, count(DISTINCT shop) + 1 FROM sales WHERE id > 5 GROUP BY w ORDER BY 1
SELECT * FROM (SELECT page + 1, count(distinct shop) AS n FROM sales GROUP BY 1) AS t ORDER BY 1
SELECT count(DISTINCT shop), count(*) FROM sales WHERE (id > 5)
SELECT (page + page) * 2, page + page * 2, count(DISTINCT (shop + 1) * 2) FROM sales GROUP BY page + page, page ORDER BY 1
SELECT count(*) / count(DISTINCT shop) FROM sales
END
}

@test "a query that cannot be rewritten safely, or need not be, is left alone" {
    needs_duckdb
    while read -r kinds query; do
        advise_on postgres "$query" </dev/null
        holds "all(.findings[]; .sql == null) and ([.findings[].kind] | unique | join(\",\")) == \"$kinds\""
    done <<'END'
none SELECT page, sum(amount) FROM sales GROUP BY page
null SELECT * FROM sales s LEFT JOIN "Customers" c ON s.shop = c.no AND c.region > 0
output,shuffle SELECT s.id FROM "Customers" c LEFT JOIN sales s ON s."Cust Id" = c.name AND s.amount > 0
output,shuffle SELECT count(*) FROM sales, "Customers" WHERE name = "Cust Id"
null SELECT s.id FROM sales s LEFT JOIN "Customers" c ON s.shop = c.no + 1
output,shuffle SELECT s.*, c.no FROM sales s JOIN "Customers" c ON s."Cust Id" = c.name
group SELECT page, count(DISTINCT shop), count(DISTINCT id) FROM sales GROUP BY page
group SELECT page, count(DISTINCT shop), count(DISTINCT shop) FILTER (WHERE id > 9) FROM sales GROUP BY page
group SELECT page, count(DISTINCT shop) FROM sales GROUP BY ROLLUP (page)
group SELECT page, sum(amount) / count(DISTINCT shop) FROM sales GROUP BY page
group SELECT total / n FROM (SELECT sum(amount) AS total, count(DISTINCT shop) AS n FROM sales GROUP BY page) AS t
END
}

@test "a planner that copes gets no advice, and an untested one no rewrite" {
    needs_duckdb
    for database in spark clickhouse greenplum; do
        advise $database --query groups --scale 0.001
        holds 'all(.findings[]; .sql == null) and (.findings[0] | .remedy == "none" and (.text | test("in two stages")))'
    done
    advise_on spark 'SELECT s.id, c.no FROM "Customers" c RIGHT OUTER JOIN sales s ON s.shop = c.no'
    holds 'all(.findings[]; .sql == null) and (.findings[0].text | test("Spark avoids this by itself.*broadcasts c"))'
    for database in greenplum citus analyticdb; do
        advise_on $database 'SELECT s.id, c.no FROM "Customers" c RIGHT OUTER JOIN sales s ON s.shop = c.no'
        holds 'all(.findings[]; .sql == null) and .findings[0].kind == "null"'
    done
    for query in clickhouse-cube groups; do
        advise citus --query $query --scale 0.001
        holds 'all(.findings[]; .kind != "rewrite")'
    done
}

@test "without DuckDB, a built-in query's remedy is named" {
    cp "$SKEWBENCH" alone
    [[ -z ${DUCKDB_LIBRARY:-} ]] || skip "this build knows where the library is"
    SKEWBENCH=$PWD/alone advise gaussdb --query gaussdb-count
    holds 'all(.findings[]; .sql == null) and any(.findings[].text; test("skew-hint. would gain.*make libduckdb"))'
}
