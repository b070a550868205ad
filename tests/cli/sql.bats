#!/usr/bin/env bats

load ../helpers

tables=(--table orders=orders.csv --table customers=customers.csv)

# Customer 1 has half of the orders, and customer 4 is unknown.
write_tables() {
    awk 'BEGIN { print "id,customer,price"; for (i = 0; i < 6000; i++) print i "," (i % 2 ? 1 : 2 + i / 2 % 3) ",1.25" }' >orders.csv
    printf 'id,region\n1,"North, far"\n2,South\n3,\n5,East\n' >customers.csv
    cat >top.sql <<'SQL'
SELECT coalesce(region, 'other') AS region, count(DISTINCT o.id) AS orders, sum(price * 2) AS revenue
FROM orders o LEFT JOIN customers c ON o.customer = c.id
GROUP BY 1 HAVING avg(price) > 1 ORDER BY revenue DESC LIMIT 2;
SQL
    printf 'region,orders,revenue\n"North, far",3000,7500.00\nother,2000,5000.00\n' >expected.csv
}

@test "SQL runs on ranks and in a prediction, and says what was not timed" {
    needs_duckdb
    write_tables
    run -0 on 3 query --sql top.sql "${tables[@]}" --stored-by customers=id --strategy redistribute,balanced \
        --repetitions 1 --json out.json
    says "Outside the timer, DuckDB"
    says "North, far"
    says "DuckDB, untimed: expressions"
    holds '(.queries | length) == 2 and all(.queries[]; .verified and .output_rows == 2)'
    holds '[.queries[0].operators[].kind] == ["join", "aggregate"]'
    run -0 skewbench predict --nodes 16 --sql top.sql "${tables[@]}" --strategy redistribute,balanced --json out.json --force
    holds '.queries[0].load_ratio > 2 * .queries[1].load_ratio'
}

@test "SQL reads pipes, folders and files without a header, each with its own options" {
    needs_duckdb
    write_tables
    for customer in 1 2 3 4; do
        mkdir -p "orders/customer=$customer"
        awk -F, -v c=$customer '$2 == c { print $1 ";1,25" }' orders.csv | gzip >"orders/customer=$customer/part-0.csv.gz"
    done
    sed 's/^3,$/3,NA/' customers.csv | on 2 query --sql top.sql --table orders=orders --table customers=- \
        --columns orders=id,price --table-option 'orders.delimiter=;' --table-option customers.null=NA \
        --strategy auto --repetitions 1 --output out.csv
    cmp expected.csv out.csv
}

@test "texts that a spreadsheet would run are guarded and counted, unless they are to be kept" {
    needs_duckdb
    printf 'k,=n\n+a,-1\n-b,1\n=1+1,1\n@c,1\n' >cells.csv
    echo 'SELECT * FROM cells ORDER BY k' >cells.sql
    query=(query --sql cells.sql --table cells=cells.csv --repetitions 1)
    run -0 skewbench "${query[@]}" --output out.csv
    says "5 text(s) in the output got a '"
    cmp out.csv <(printf '%s\n' "k,'=n" "'+a,-1" "'-b,1" "'=1+1,1" "'@c,1")
    skewbench "${query[@]}" --output kept.csv --formulas keep
    cmp cells.csv kept.csv
skewbench join --left cells.csv --left-key k --right cells.csv --right-key k --strategy auto --repetitions 1 --output rows.csv
    [[ $(grep -c '^[0-9]*,[0-9]*$' rows.csv) -eq 4 && $(wc -l <rows.csv) -eq 5 ]]
}

@test "the query.sql of each built-in query gives the built-in's rows" {
    needs_duckdb
    for name in gaussdb-count clickhouse-cube star chain groups; do
        skewbench generate "$name" --scale 0.0005 --output "$name"
        named=()
        for table in "$name"/*.csv; do
            named+=(--table "$(basename "$table" .csv)=$table")
        done
        skewbench query "$name" --scale 0.0005 --strategy auto --repetitions 1 --output "$name.built-in"
        skewbench query --sql "$name/query.sql" "${named[@]}" --strategy auto --repetitions 1 --output "$name.sql"
        [[ $(wc -l <"$name.sql") -gt 1 ]]
        diff <(sort "$name.built-in") <(sort "$name.sql")
    done
}

@test "a query that cannot be run gets one message on any number of ranks, and destroys nothing" {
    needs_duckdb
    write_tables
    echo 'SELECT id FROM orders USING SAMPLE 5' >sample.sql
    refuses "sample.sql: not supported: SAMPLE" on 2 query --sql sample.sql "${tables[@]}"
    echo "SELECT CAST(region AS INTEGER) FROM customers" >cast.sql
    run -2 on 2 query --sql cast.sql "${tables[@]}" --strategy auto --output out.csv
    says "cast.sql: Conversion Error"
    [[ ! -e out.csv ]]
    run -2 skewbench query --sql top.sql "${tables[@]}" --stored-by orders=nothing
    says "orders has no column 'nothing'"
    refuses "must start with the NAME of a --table" skewbench query --sql top.sql "${tables[@]}" --stored-by id
    refuses "--table takes NAME=PATH" skewbench query --sql top.sql --table orders.csv
    refuses "orders.csv" skewbench query --sql top.sql "${tables[@]}" --strategy auto --output orders.csv --force
    [[ $(wc -l <orders.csv) -eq 6001 ]]
}

@test "a result in Parquet is exact, with its types" {
    needs_duckdb
    printf 'k,n,day\n=1+1,9223372036854775807,2024-03-01\n=1+1,2,\n"",0,2024-03-02\n' >t.csv
    echo 'SELECT k, sum(n) AS total, max(day) AS day, max(n) / 4 AS part FROM t GROUP BY k' >sums.sql
    on 2 query --sql sums.sql --table t=t.csv --repetitions 1 --output out.parquet
    echo 'SELECT k, total + 1 AS more, day + 1 AS next, part FROM t' >again.sql
    skewbench query --sql again.sql --table t=out.parquet --repetitions 1 --output out.csv --formulas keep
    cmp out.csv <(printf '%s\n' k,more,next,part '"",1,2024-03-03,0.0' =1+1,9223372036854775810,2024-03-02,2.305843009213694e+18)

    skewbench query groups --scale 0.0005 --repetitions 1 --output out.parquet
    skewbench query groups --scale 0.0005 --repetitions 1 --output groups.csv
    echo 'FROM t' >all.sql
    skewbench query --sql all.sql --table t=out.parquet --repetitions 1 --output out.csv
    diff <(sort groups.csv) <(sort out.csv)

    echo "SELECT INTERVAL '1 microsecond' * n AS span FROM t WHERE n = 2" >span.sql
    run -2 skewbench query --sql span.sql --table t=t.csv --repetitions 1 --output span.parquet
    says "Parquet cannot hold the value 00:00:00.000002 of span exactly"
    [[ -z $(compgen -G 'span.parquet*') ]]
}

@test "SQL refuses only the inexact Parquet columns that it uses, and inspect leaves them out" {
    needs_duckdb
    table=$BATS_TEST_DIRNAME/../data/nanoseconds.parquet
    echo 'SELECT count(DISTINCT local) AS n, sum(id) AS ids FROM t' >exact.sql
    skewbench query --sql exact.sql --table t="$table" --repetitions 1 --output out.csv
    cmp out.csv <(printf 'n,ids\n2,3\n')
    for column in zoned list big; do
        echo "SELECT $column FROM t" >inexact.sql
        refuses "column $column has " skewbench query --sql inexact.sql --table t="$table"
    done
    run -0 skewbench inspect "$table" --nodes 2
    says "column zoned has times whose nanoseconds cannot be read, so it is no candidate"
}
