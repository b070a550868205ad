#!/usr/bin/env bats
# Keys for a schema: inspect with --join and --sql.

load ../helpers

# table NAME HEADER ROWS AWK_EXPRESSION: NAME.csv, where n counts from 1 and any(k) is one of 1 to k.
table() {
    {
        echo "$2"
        seq "$3" | awk "function any(k) { return 1 + int(rand() * k) } BEGIN { OFS = \",\"; srand(1) } { n = \$1; print $4 }"
    } >"$1.csv"
}

star() {
    table sales id,customer_id,store_id,day_id 100000 'n, any(30000), any(200), any(365)'
    table customers name,id 30000 '"c" n, n'
    table stores id,city 200 'n, "city" n % 9'
    table days id,month 365 'n, n % 12'
    star=(sales.csv customers.csv stores.csv days.csv --nodes 8 --json out.json
        --join sales.customer_id=customers.id --join sales.store_id=stores.id --join days.id=sales.day_id)
}

# designs TABLE:STORAGE...: these are all the tables, each with its columns or "replicated".
designs() {
    diff <(printf '%s\n' "$@" | sort) <(jq -r '.tables[]
        | .table + ":" + if .replicate then "replicated" else .best.columns // [] | join(",") end' out.json | sort)
}

changes_nothing() {
    holds '.design.kind == "keep" and .design.before == .design.after and all(.tables[].advice[]; .sql == null)'
}

@test "a star's facts lie with their largest dimension, and the small ones are replicated" {
    star
    run -0 skewbench inspect "${star[@]}"
    fits_100_columns
    says "makes 3 of the 3 joins local, where 0 are now"
    says "ALTER TABLE sales SET DISTRIBUTED BY (customer_id);"
    says "ALTER TABLE stores SET DISTRIBUTED REPLICATED;"
    says "unique"
    designs sales:customer_id customers:id stores:replicated days:replicated
    holds '.design | .is_best and .after.bytes_sent == 0 and .after.seconds < 0.9 * .before.seconds
        and all(.joins[]; .after.local and (.before.local | not))'
    holds 'all(.tables[].advice[0]; .database == "greenplum" and .cost and .after.seconds < .before.seconds)'

    skewbench inspect "${star[@]}" --stored-by sales=customer_id --stored-by customers=id \
        --stored-by stores=replicated --stored-by days=replicated
    changes_nothing
    designs sales:customer_id customers:id stores:replicated days:replicated
}

@test "the design keeps to what the database and the user allow" {
    star
    run -0 skewbench inspect "${star[@]}" --database citus --stored-by customers=id
    says "distribution_column := 'customer_id', colocate_with := 'customers'"
    says "create_reference_table('days')"
    for limit in "--database spark" "--replicate-limit 0"; do
        # shellcheck disable=SC2086
        skewbench inspect "${star[@]}" $limit
        designs sales:customer_id customers:id stores:id days:id
    done
    run -0 skewbench inspect "${star[@]}" --database spark --partitions 100
    says "CLUSTERED BY (customer_id) INTO 100 BUCKETS"
    skewbench inspect "${star[@]/8/1}"
    changes_nothing
}

@test "a join's traffic and load are those that predict finds" {
    star
    skewbench inspect "${star[@]}"
    skewbench predict --nodes 8 --left sales.csv --left-key customer_id --left-stored-by id --right customers.csv \
        --right-key id --right-stored-by name --strategy redistribute --json predicted.json
    jq -s '{own: .[0].design.joins[0].before, due: .[1].joins[0]}' out.json predicted.json >both.json
    holds '(.own.bytes_sent / ([.due.per_rank[].bytes_sent] | add) - 1 | fabs) < 0.02
        and (.own.load_ratio / .due.load_ratio - 1 | fabs) < 0.02' both.json
}

@test "a skewed column is no key, whatever joins on it" {
    table orders id,customer_id,coupon_id 100000 'n, n % 3 ? any(30000) : 7, n % 2 ? any(30000) : ""'
    table customers id 30000 n
    table coupons id 30000 n
    joins=(orders.csv customers.csv coupons.csv --nodes 8 --join orders.coupon_id=coupons.id --json out.json)
    skewbench inspect "${joins[@]}" --join orders.customer_id=customers.id
    changes_nothing
    skewbench inspect "${joins[@]}" --stored-by orders=customer_id
    designs orders:id customers:id coupons:id
    holds '.tables[0] | .table == "orders" and .needs_new_key'
}

@test "skewed storage stays, with a warning, where even storage would be slower" {
    table orders customer_id,id 100000 'n % 12 ? any(90000) : 7, n'
    table customers id 90000 n
    run -1 skewbench inspect orders.csv customers.csv --nodes 8 --join orders.customer_id=customers.id --fail-on-skew \
        --json out.json
    says "That is skewed"
    changes_nothing
}

@test "composite keys are put in one order, and a part of one will do" {
    table a x,y,id 40000 'n % 7, int(n / 7), n'
    table b id,y,x 40000 'n, int(n / 7), n % 7'
    skewbench inspect a.csv b.csv --nodes 8 --join 'a.(x, y)=b.x,y' --stored-by a=y,x --json out.json
    designs a:y,x b:y,x
    skewbench inspect a.csv b.csv --nodes 8 --join a.x,y=b.x,y --stored-by a=y --json out.json
    designs a:y b:y
    skewbench inspect a.csv b.csv --nodes 8 --join a.x,y=b.x,y --stored-by a=x,y --stored-by b=y,x --json out.json
    holds '.design.joins[0] | (.before.local | not) and .after.local'
}

@test "a join that is named more often weighs more" {
    table facts id,a_id,b_id 60000 'n, any(30000), any(30000)'
    table a id 30000 n
    table b id 30000 n
    for often in a b; do
        skewbench inspect facts.csv a.csv b.csv --nodes 8 --join facts.a_id=a.id --join facts.b_id=b.id \
            --join "$often.id=facts.${often}_id" --json out.json
        designs "facts:${often}_id" a:id b:id
        holds '[.design.joins[].times] | sort == [1, 2]'
    done
}

@test "a real placement is the present storage" {
    table orders gp_segment_id,id,customer_id 40000 'n % 10000 % 4, n, n % 10000'
    table lines gp_segment_id,customer_id 40000 'n % 10000 % 4, n % 10000'
    skewbench inspect orders.csv lines.csv --nodes 4 --join orders.customer_id=lines.customer_id --json out.json
    changes_nothing
    holds '.design.joins[0].before.local'
}

@test "SQL names the joins, of tables that may have no header, and a kept side is not copied" {
    needs_duckdb
    star
    tail -n +2 stores.csv >bare.csv
    echo 'SELECT * FROM shop LEFT JOIN sales ON shop_id = store_id; SELECT * FROM sales JOIN gone USING (id)' >q.sql
    run -0 skewbench inspect --table sales=sales.csv --table shop=<(cat bare.csv) --columns shop=shop_id --sql q.sql \
        --nodes 8 --json out.json
    says "no table 'gone'"
    holds '.design.joins | length == 1 and .[0].type == "left" and .[0].left_columns == ["shop_id"]
        and .[0].before.left == "stays" and .[0].before.right == "hashed"'
    holds 'all(.tables[]; .replicate | not)'
}

@test "what cannot be meant is refused before any table is read" {
    table a id,x 10 n,n
    table b id 10 n
    inspect=(skewbench inspect a.csv b.csv --nodes 4)
    refuses "takes TABLE.COLS=TABLE.COLS" "${inspect[@]}" --join a.id
    refuses "lacks its table" "${inspect[@]}" --join id=b.id
    refuses "no table 'c'" "${inspect[@]}" --join a.id=c.id
    refuses "it has: id, x" "${inspect[@]}" --join a.y=b.id
    refuses "must pair up" "${inspect[@]}" --join a.id,x=b.id
    refuses "names a twice" "${inspect[@]}" --stored-by a=id --stored-by a=x
    refuses "no table in the files given has such a key" "${inspect[@]}" --join a.id=b.id --key z
    refuses "gives 2 names" "${inspect[@]}" --columns b=p,q
    refuses "a table by itself" "${inspect[@]}" --join a.id=b.id --where id=1
    refuses "goes with --stats" "${inspect[@]}" --rows a=5
    echo 'SELECT 1' >q.sql
    run -2 "${inspect[@]}" --sql q.sql --json q.sql --force
    [[ $(cat q.sql) == 'SELECT 1' ]]
}

@test "a local join names the settings that it needs" {
    star
    while read -r database needs; do
        skewbench inspect "${star[@]}" --database "$database" --stored-by sales=id </dev/null
        holds "[.design.text, (.tables[] | select(.table == \"sales\") | .advice[0].text)]
            | all(contains(\"A local join needs keys of one type, $needs\"))"
    done <<'END'
postgres enable_partitionwise_join = on
clickhouse distributed_product_mode = 'local'
spark spark.sql.sources.bucketing.enabled
citus both tables in one co-location group
END
}

@test "keys of different types, or that are converted, do not join locally" {
    needs_duckdb
    while IFS='|' read -r is_local database left right on; do
        printf '%s\n' tablename,attname,null_frac,n_distinct,most_common_vals,most_common_freqs,reltuples,column_type \
            "a,k,0,-1,,,9000,\"$left\"" "b,k,0,-1,,,9000,\"$right\"" >stats.csv
        echo "SET work_mem = '1GB'; SELECT 1 FROM a JOIN b ON ${on:-a.k = b.k}" >q.sql
        run -0 skewbench inspect --stats stats.csv --nodes 4 --sql q.sql --stored-by a=k --stored-by b=k \
            --database "$database" --json out.json </dev/null
        says "1 statement(s) without a query are left out: SET (line 1)"
        holds ".design | .joins[0].after.local == $is_local and (.text | contains(\"differ in type\")) != $is_local"
        holds "any(.tables[].advice[].text; contains(\"locally\")) == $is_local"
    done <<'END'
false|citus|integer|bigint
false|postgres|smallint|integer
false|citus|text|character varying(9)
false|greenplum|uuid|numeric
false|greenplum|integer|text|(a.k)::text = b.k
false|postgres|integer|integer|(a.k)::text = (b.k)::text
true|postgres|character varying(9)|character varying(20)|(a.k)::text = (b.k)::text
true|greenplum|integer|bigint
true|citus|numeric(9,2)|numeric
END
    table a k 9000 n && table b k 9000 n
    skewbench inspect a.csv b.csv --nodes 4 --join a.k=b.k --database spark --column-type a.k=int4 --column-type b.k=int8 \
        --json out.json
    holds '.design.joins[0].after.local | not'
    { echo k && seq -f '%g-01-02 03:00:00' 1000 9999; } >a.csv
    sed '2,$s/$/+00/' a.csv >b.csv
    skewbench inspect a.csv b.csv --nodes 4 --join a.k=b.k --database greenplum --json out.json
    holds '.design.joins[0].after.local | not'
}
