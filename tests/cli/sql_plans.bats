#!/usr/bin/env bats
# The order of joins, and queries that DuckDB's steps cut into fragments.

load ../helpers

tables=(--table lines=lines.csv --table orders=orders.csv --table shops=shops.csv --table makers=makers.csv)

# Order 1 has half of the lines. Shops and makers share only four regions.
setup_tables() {
    needs_duckdb
    awk 'BEGIN { print "purchase,maker,units"; for (i = 0; i < 8000; i++) print (i % 2 ? 1 : 1 + i / 2 % 1000) "," i % 199 "," 1 + i % 7 }' >lines.csv
    awk 'BEGIN { print "id,shop,price"; for (i = 1; i <= 1000; i++) print i "," i % 300 "," i % 9 ".5" }' >orders.csv
    awk 'BEGIN { print "id,region"; for (i = 0; i < 300; i++) print i "," i % 4 }' >shops.csv
    awk 'BEGIN { print "id,region"; for (i = 0; i < 199; i++) print i "," i % 4 }' >makers.csv
}

# joins_for FROM [OPTIONS...]: each join's rows, and the load ratio.
joins_for() {
    echo "SELECT count(*) FROM $1 WHERE purchase = orders.id AND shop = shops.id AND maker = makers.id
        AND shops.region = makers.region" >q.sql
    skewbench predict --nodes 8 --sql q.sql "${tables[@]}" --strategy redistribute --json out.json --force "${@:2}" >/dev/null 2>&1
    jq -c '.queries[0] | [[.operators[].output_rows], (.load_ratio * 10 | round)]' out.json
}

@test "the order of FROM changes the joins only with --join-order written" {
    setup_tables
    [[ $(joins_for 'shops, makers, lines, orders') == "$(joins_for 'lines, orders, makers, shops')" ]]
    holds '.queries[0].name | contains("/order:optimized/")'
    [[ $(joins_for 'shops, makers, lines, orders' --join-order written) == '[[14925,'* ]]
    [[ $(joins_for 'shops, makers, lines, orders' --database clickhouse) == '[[14925,'* ]]
    holds '.queries[0].name | contains("/order:written")'
    [[ $(joins_for 'shops, makers, lines, orders' --database clickhouse --join-order optimized) != '[[14925,'* ]]
    holds '.queries[0].name | contains("/order:optimized")'
    refuses "optimized" skewbench query --sql q.sql "${tables[@]}" --join-order best
    # Nothing joins makers to orders, so lines come between them.
    [[ $(joins_for 'orders, makers, lines, shops' --join-order written) == '[[8000,8000,'* ]]
}

@test "a later fragment's rows start where each strategy left them, in a run and in a prediction" {
    setup_tables
    echo 'SELECT maker, sum(units * price) FROM lines JOIN orders ON purchase = orders.id GROUP BY maker' >q.sql
    options=(--sql q.sql "${tables[@]}" --strategy 'redistribute,balanced' --threads 1)
    run -0 on 3 query "${options[@]}" --repetitions 2 --json out.json
    says "-> Scan on intermediate rows: 8,000 rows"
    holds 'all(.queries[]; .verified and .output_rows == 199) and ([.queries[].checksum] | unique | length) == 1'
    holds '.queries[0].operators[1].inputs[0] | .reads == [1] and .untimed == "expressions"'
    holds 'all(.queries[].operators; [.[0].per_rank[].output_rows] == [.[1].per_rank[].left_rows])'
    holds '[.queries[] | [.operators[1].per_rank[].left_rows] | max] | .[0] > 5000 and .[1] < 3300'
    skewbench predict --nodes 3 "${options[@]}" --json predicted.json
    rows='[.queries[].operators[].per_rank[] | .left_rows, .right_rows, .output_rows]'
    [[ $(jq -c "$rows" out.json) == "$(jq -c "$rows" predicted.json)" ]]
    run -0 skewbench report out.json --output page.html
    grep -q 'DuckDB, untimed: expressions' page.html
}

@test "rows that a join has hashed need not move again after one of DuckDB's steps" {
    setup_tables
    echo 'SELECT purchase, sum(units * price) FROM lines JOIN orders ON purchase = orders.id GROUP BY purchase' >q.sql
    on 2 query --sql q.sql "${tables[@]}" --strategy redistribute --repetitions 1 --json out.json
    holds '.queries[0] | .verified and .operators[1].stream == "LOCAL"'
}

@test "a wrong strategy is caught in an early fragment" {
    setup_tables
    echo 'SELECT sum(coalesce(units, 0) * price) FROM orders LEFT JOIN lines ON purchase = orders.id AND maker > 0' >q.sql
    run -1 on 3 query --sql q.sql "${tables[@]}" --strategy naive-broadcast --repetitions 1 --json out.json
    says "gave a wrong result"
    holds '.queries[0] | (.verified | not) and (.operators | length) == 1'
}

@test "integer division is the database's" {
    setup_tables
    echo 'SELECT count(DISTINCT units / 2) AS n, max(units / 2.0) AS most FROM lines' >q.sql
    for case in postgres,4 spark,7; do
        skewbench query --sql q.sql "${tables[@]}" --database "${case%,*}" --repetitions 1 --output out.csv --force
        cmp out.csv <(printf 'n,most\n%s,3.5\n' "${case#*,}")
    done
    echo 'SELECT max(units) / 2, INTERVAL 3 DAY / 2 AS half FROM lines' >q.sql
    skewbench query --sql q.sql "${tables[@]}" --database postgres --repetitions 1 --output out.csv --force
    cmp out.csv <(printf '(max(units) / 2),half\n3,1 day 12:00:00\n')
}

# A sample of the orders would seldom have order 777, whose lines all go to one shop.
@test "balanced finds a hot key that one row makes in the join below" {
    needs_duckdb
    awk 'BEGIN { print "purchase"; for (i = 0; i < 60000; i++) print (i % 2 ? 777 : i) }' >lines.csv
    awk 'BEGIN { print "id,shop"; for (i = 0; i < 200000; i++) print i "," i % 5000 }' >orders.csv
    { echo id; seq 0 4999; } >shops.csv
    echo 'SELECT count(*) FROM lines JOIN orders ON purchase = orders.id JOIN shops ON shop = shops.id' >q.sql
    options=(--sql q.sql "${tables[@]:0:6}" --join-order written --strategy balanced --threads 1)
    on 3 query "${options[@]}" --repetitions 1 --json out.json
    holds '.queries[0] | .verified and .operators[1].load_ratio < 1.1'
    skewbench predict --nodes 3 "${options[@]}" --json predicted.json
    rows='[.queries[].operators[].per_rank[] | .left_rows, .right_rows, .output_rows]'
    [[ $(jq -c "$rows" out.json) == "$(jq -c "$rows" predicted.json)" ]]
}
