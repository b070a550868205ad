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

@test "values that look like formulas reach a query's output exactly, and never a join's" {
    needs_duckdb
    printf 'k,n\n+a,1\n-b,1\n=1+1,1\n@c,1\n' >cells.csv
    echo 'SELECT k, count(*) AS n FROM cells GROUP BY k ORDER BY k' >cells.sql
    skewbench query --sql cells.sql --table cells=cells.csv --strategy auto --repetitions 1 --output out.csv
    cmp cells.csv out.csv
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
    echo 'SELECT id FROM orders UNION SELECT id FROM customers' >union.sql
    refuses "union.sql: not supported: UNION" on 2 query --sql union.sql "${tables[@]}"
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
