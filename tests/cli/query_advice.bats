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
    advise "$1" --sql query.sql --table sales="$BATS_FILE_TMPDIR/sales.csv" --table Customers="$BATS_FILE_TMPDIR/Customers.csv"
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
    advise gaussdb --query gaussdb-count
    output=$advice says 'SELECT /*+ skew(t2 (b) (1)) */'
    nodes=64 advise gaussdb --query chain --scale 0.012
    output=$advice says 'skew((lines orders) (customer_id) ('
    advise gaussdb --query groups --scale 0.001
    output=$advice says '/*+ skew(visits (page_id)) */'
    advise spark --query star --scale 0.001
    output=$advice says 'BROADCAST(stores)'
    advise greenplum --query star --scale 0.001
    holds 'any(.findings[]; .sql == "ALTER TABLE stores SET DISTRIBUTED REPLICATED;")'
    [[ $advice != *stores.copy_salt* ]]
    for case in star:salt groups:two-stages; do
        skewbench generate "${case%:*}" --scale 0.001 --output . && store .
        strategy=balanced advise postgres --query "${case%:*}" --scale 0.001
        rewrites "${case#*:}"
    done
}

@test "a salted join keeps its rows, however it is written" {
    needs_postgres
    needs_duckdb
    while read -r query; do
        advise_on greenplum "$query" </dev/null
        rewrites salt
    done <<'END'
SELECT s.id, c.no FROM sales s LEFT JOIN "Customers" AS c ON c.name = s."Cust Id" AND c.region > 0 -- FROM sales s
SELECT id, no, 'JOIN sales; "Cust Id" = name' FROM "Customers", SALES /* a /* nested */ select */ WHERE (name = "Cust Id") AND amount IS DISTINCT FROM 3;
SELECT s.id, c.no FROM "Customers" c RIGHT OUTER JOIN sales s ON s.shop = c.no
SELECT id FROM sales s WHERE NOT EXISTS (SELECT * FROM "Customers" c WHERE c.name = s."Cust Id")
WITH j AS (SELECT region, amount FROM sales JOIN "Customers" ON "Cust Id" = name AND page = region) SELECT region, sum(amount) FROM j GROUP BY 1
END
}

@test "count(DISTINCT) in two stages keeps its rows and their order" {
    needs_postgres
    needs_duckdb
    while read -r query; do
        advise_on greenplum "$query" </dev/null
        rewrites two-stages cat
    done <<'END'
SELECT s.page, count(DISTINCT s.shop) AS shops, count(*), round(avg(amount), 4), min("Cust Id"), sum(amount) FILTER (WHERE id > 9) FROM sales s GROUP BY s.page HAVING count(amount) > 1 ORDER BY shops DESC, s.page LIMIT 9
SELECT page % 7 w, count(DISTINCT shop) + 1 FROM sales WHERE id > 5 GROUP BY w ORDER BY 1
SELECT * FROM (SELECT page + 1, count(distinct shop) AS n FROM sales GROUP BY 1) AS t ORDER BY 1
SELECT count(DISTINCT shop), count(*) FROM sales
SELECT count(*) / count(DISTINCT shop) FROM sales
END
}

@test "a query that cannot be rewritten safely, or need not be, is left alone" {
    needs_duckdb
    while read -r kinds query; do
        advise_on greenplum "$query" </dev/null
        holds "all(.findings[]; .sql == null) and ([.findings[].kind] | unique | join(\",\")) == \"$kinds\""
    done <<'END'
none SELECT page, sum(amount) FROM sales GROUP BY page
null SELECT * FROM sales s LEFT JOIN "Customers" c ON s.shop = c.no
null SELECT s.id FROM sales s FULL JOIN "Customers" c ON s.shop = c.no
null SELECT s.id FROM sales s LEFT JOIN "Customers" c ON s.shop = c.no + 1
group SELECT page, count(DISTINCT shop), count(DISTINCT id) FROM sales GROUP BY page
group SELECT page + page * 2, count(DISTINCT shop) FROM sales GROUP BY page + page, page
group SELECT page, count(DISTINCT shop) FROM sales GROUP BY ROLLUP (page)
group SELECT page, sum(amount) / count(DISTINCT shop) FROM sales GROUP BY page
group SELECT total / n FROM (SELECT sum(amount) AS total, count(DISTINCT shop) AS n FROM sales GROUP BY page) AS t
END
}

@test "Spark gets no salt, and Citus no subquery" {
    needs_duckdb
    for database in spark citus; do
        advise_on $database 'SELECT s.id, c.no FROM "Customers" c RIGHT OUTER JOIN sales s ON s.shop = c.no'
        holds 'all(.findings[]; .sql == null) and .findings[0].kind == "null"'
    done
    for query in clickhouse-cube groups; do
        advise citus --query $query --scale 0.001
        holds 'all(.findings[]; .kind != "rewrite")'
    done
}
