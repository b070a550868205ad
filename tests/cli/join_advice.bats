#!/usr/bin/env bats
# Hints and rewrites for a join of two tables. Each rewrite must give the join's rows on PostgreSQL.
# shellcheck disable=SC2016

load ../helpers
load ../postgres

setup_file() { postgres_start; }
teardown_file() { postgres_stop; }

# table NAME HEADER ROWS AWK_EXPRESSION: NAME.csv, where n counts from 1.
table() {
    { echo "$2" && seq "$3" | awk "BEGIN { OFS = \",\" } { n = \$1; print $4 }"; } >"$1.csv"
}

# advise LEFT KEY RIGHT KEY OPTIONS...
advise() {
    skewbench predict --nodes 16 --strategy redistribute --brief --left "$1.csv" --left-key "$2" \
        --right "$3.csv" --right-key "$4" --json out.json "${@:5}"
}

# advises REMEDY [SQL]: that is the only advice, and it is predicted to gain.
advises() {
    holds "[.findings[] | select(.sql)] | length == 1 and (.[0] | .remedy == \"$1\"
        and .after.seconds < 0.95 * .before.seconds and .database and .cost)"
    advice=$(jq -r '.findings[].sql // empty' out.json)
    [[ $# -eq 1 ]] || output=$advice says "$2"
}

# The join of the tables $left and $right on $on.
original() {
    case $1 in
    semi) echo "SELECT * FROM $left l WHERE EXISTS (SELECT FROM $right r WHERE $on)" ;;
    anti) echo "SELECT * FROM $left l WHERE NOT EXISTS (SELECT FROM $right r WHERE $on)" ;;
    *) echo "SELECT * FROM $left l $1 JOIN $right r ON $on" ;;
    esac
}

# keeps_rows TYPE [STATEMENT]: after the statement, which is undone, the advice gives the join's rows.
keeps_rows() {
    local rewrite=${advice//GLOBAL /}
    sql -P null=NULL -c BEGIN -c "${2:-}" -c "$(original "$1")" >expected.txt
    sql -P null=NULL -c BEGIN -c "${2:-}" -c "$rewrite" >got.txt
    [[ -s expected.txt || $# -eq 2 ]]
    diff <(sort expected.txt) <(sort got.txt) | head
    cmp <(sort expected.txt) <(sort got.txt)
}

# store NAME_IN_SQL FILE COLUMNS
store() {
    sql -c "SET client_min_messages = error" -c "DROP TABLE IF EXISTS $1" -c "CREATE TABLE $1 ($3)" \
        -c "\\copy $1 FROM pstdin CSV HEADER" -c "ANALYZE $1" <"$2.csv"
}

# Both have hot values, NULLs, and rows without a partner; 9 and -9 are hot and have none.
hot_tables() {
    table a id,k 24000 'n, n % 4 == 0 ? 7 : n % 8 == 1 ? "" : n % 8 == 2 ? 9 : n == 3 ? -5 : n + 10'
    table b k,id 20000 'n % 3 == 0 ? -5 : n % 9 == 1 ? -9 : n < 6 ? 7 : n % 9 == 2 ? '"${1:-\"\"}"' : n * 2, n'
    left=a right=b on='l.k = r.k'
}

@test "hot values and NULLs on both sides are salted, with the same rows for every type of join" {
    needs_postgres
    hot_tables
    store a a 'id int, k int' && store b b 'k bigint, id int'
    for type in inner left right semi anti full; do
        advise a k b k --type $type --database postgres >/dev/null
        advises salt
        keeps_rows $type
    done
    keeps_rows full 'UPDATE a SET k = id % 20 - 10 WHERE id < 200; DELETE FROM a WHERE id >= 200'
    keeps_rows full 'DELETE FROM a WHERE k = 7; DELETE FROM b WHERE k = -5'
}

@test "one side's hot values and NULLs are set aside, even if its rows are identical" {
    needs_postgres
    hot_tables
    table a k 24000 'n % 2 ? 7 : n % 4 ? n : "\\N"'
    table b k,id 20000 'n % 999 ? n : "", n'
    sed 's/\\N//' a.csv >stored.csv
    store a stored 'k int' && store b b 'k bigint, id int'
    for type in inner left; do
        advise a k b k --type $type --database postgres >/dev/null
        advises split "UNION ALL"
        keeps_rows $type
        keeps_rows $type 'DELETE FROM b WHERE k = 7'
    done
    advise a k b k --type right --database postgres >/dev/null
    holds 'all(.findings[]; .sql == null) and (.findings[-1].text | test("columns in which the hot rows differ"))'
}

@test "awkward names and values stay names and values" {
    needs_postgres
    local value=$'it\'s ""a"" \\ */ ;--\n$$ é'
    { echo '"Cust ""Id""",select,l' && for n in $(seq 12000); do
        ((n % 2)) && echo "\"$value\",1,$n" || echo "c$n,$((n % 7 ? n % 5 : 0)),$n"
    done | sed '/^c/s/,0,/,,/'; } >'Order Lines.csv'
    { echo 'r,group' && echo "\"$value\",1" && echo ',1' && seq 11000 | awk '{ print "c" $1 "," $1 % 5 }'; } >user.csv
    left='"Order Lines"' right='"user"' on='l."Cust ""Id""" = r.r AND l."select" = r."group"'
    store "$left" 'Order Lines' '"Cust ""Id""" text, "select" int, l int' && store "$right" user 'r text, "group" int'
    for type in full anti; do
        advise 'Order Lines' 1,2 user r,group --header --type $type --database postgres >/dev/null
        advises salt
        keeps_rows $type
    done
    on='l."Cust ""Id""" = r.r'
    advise 'Order Lines' 1 user r --header --type left --database postgres >/dev/null
    advises split
    keeps_rows left
    advise 'Order Lines' 1 user r --header --type full --database spark >/dev/null
    advises salt 'FROM `Order Lines`'
    output=$advice says '`Cust "Id"` IN ('"'it\\'s \"a\" \\\\ */"
}

@test "a small table that the join preserves filters the large one" {
    needs_postgres
    table refunds id,k 288 'n, n % 9 ? n * 150 % 33000 : ""'
    table accounts k,country 30000 'n % 1000 ? n - n % 2 : "", n % 7'
    store refunds refunds 'id int, k int' && store accounts accounts 'k int, country int'
    on='l.k = r.k'
    run -0 advise refunds k accounts k --type left --database clickhouse
    says "GLOBAL copies all 30,000 rows of accounts"
    fits_100_columns
    advises key-filter "WHERE k GLOBAL IN (SELECT k FROM refunds)"
    holds '.findings[0] | .before.bytes_sent > 40 * .after.bytes_sent'
    while read -r left right type database remedy; do
        advise "$left" k "$right" k --type "$type" --database "$database" >/dev/null </dev/null
        advises "$remedy"
        [[ $advice != *RIGHT* && $advice != *FULL* ]]
        keeps_rows "$type"
    done <<'END'
refunds accounts left gaussdb key-filter
refunds accounts semi greenplum key-filter
refunds accounts anti clickhouse key-filter
refunds accounts inner clickhouse broadcast
refunds accounts right clickhouse broadcast
refunds accounts full clickhouse lone-rows
accounts refunds right clickhouse key-filter
accounts refunds full postgres lone-rows
END
    advise accounts k refunds k --type left --database clickhouse >/dev/null
    holds '[.findings[].kind] == ["none"]'
}

@test "a database that no test runs gets only a hint, a key filter or one statement, and is told so" {
    hot_tables 1
    table few id,k 40 'n, n == 1 ? "" : n * 3'
    for database in greenplum gaussdb citus analyticdb; do
        for case in a:left a:full few:left few:full few:inner few:not-in; do
            advise "${case%:*}" k b k --type "${case#*:}" --database $database >/dev/null
            jq -c '.findings[] | select(.sql) | [.remedy, (.cost | test("untested"))]' out.json
        done
    done >advised.json
    jq -s unique advised.json >out.json
    holds '. == [["key-filter", true], ["replicate", true], ["skew-hint", true]]'
}

@test "what Spark does unasked depends on the files' sizes and on its settings" {
    table a id,k 24000 'n, n % 2 ? "${x}" : n'
    table b k,id 300 'n, n'
    table wide k,note 1400 'n, sprintf("%8000d", n)'
    local spark=(--key-type text --database spark) hashed=(--setting spark.sql.autoBroadcastJoinThreshold=-1)
    run -0 advise a k b k "${spark[@]}"
    says "Spark avoids this by itself"
    fits_100_columns
    holds '.findings[0] | .remedy == "none" and .sql == null and .before.busiest_rows == 24000 / 16 + 300'
    advise a k b k "${spark[@]}" "${hashed[@]}" >/dev/null
    advises broadcast '/*+ BROADCAST(b) */'
    advise a k wide k "${spark[@]}" >/dev/null
    holds "all(.findings[]; .remedy != \"broadcast\") and .findings[0].before.bytes_read == $(cat a.csv wide.csv | wc -c)"
    table b k,id 20000 'n, n'
    run -0 advise a k b k "${spark[@]}" "${hashed[@]}"
    says "Predicted: rows on the busiest node"
    advises setting "SET spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes = "
    mapfile -t settings < <(sed -E 's/SET (.*) = (.*);/--setting=\1=\2/' <<<"$advice")
    advise a k b k "${spark[@]}" "${hashed[@]}" "${settings[@]}" >/dev/null
    holds 'all(.findings[]; .sql == null) and any(.findings[].text; test("splits the large partitions"))'
    advise a k b k "${spark[@]}" "${settings[@]}" --type full >/dev/null
    advises salt "IN ('\$\\{x}')"
    refuses "needs --database spark" advise a k b k "${hashed[@]}"
    refuses "a positive number" advise a k b k "${spark[@]}" --setting spark.sql.autoBroadcastJoinThreshold=1x
    refuses "spark.sql.autoBroadcastJoinThreshold" advise a k b k "${spark[@]}" --setting work_mem=1
}

@test "a small table is replicated only where the planner may not broadcast it" {
    table accounts id,country 30000 'n, n % 2 ? 1 : n % 265'
    table countries country,region 265 'n, n % 7'
    for database in gaussdb greenplum postgres spark; do
        advise accounts country countries country --type left --database $database >/dev/null
        holds 'all(.findings[]; .sql == null) and (.findings[-1].text | test("it broadcasts countries"))'
    done
    advise accounts country countries country --type left --database citus >/dev/null
    advises replicate "PERFORM create_reference_table('countries');"
    advise accounts country countries country --type left --database analyticdb >/dev/null
    advises replicate "DISTRIBUTED BY BROADCAST"
}

@test "GaussDB gets a hint only where it would read it and use it" {
    table no id,rows 30000 'n, n % 4 == 0 ? 99 : n % 4 == 1 ? n % 48 : n % 8 == 2 ? "" : n + 99'
    table b k 20000 'n'
    advise no rows b k --type left >/dev/null
    advises skew-hint '/*+ skew("no" ("rows") (99 1 5 9 13 17 21 25 29 NULL)) */'
    advise no rows b k --type right >/dev/null
    holds 'all(.findings[]; .sql == null)'
    table a id,k 30000 'n, n % 2 ? -1 : n'
    advise a k b k >/dev/null
    holds 'all(.findings[]; .sql == null) and .findings[0].kind == "shuffle"'
    table a k,j 30000 'n % 2 ? 1 : n % 4 ? n : "", n % 2 ? "x" : n % 4 ? "y" : ""'
    table b k,j 20000 'n, "x"'
    advise a k,j b k,j --type left >/dev/null
    advises skew-hint "/*+ skew(a (k j) ((1 'x') (NULL NULL))) */"
}

@test "the prediction agrees with predict's own, and without a gain there is no advice" {
    skewbench predict --nodes 4 gaussdb --strategy redistribute,partial --database gaussdb --json out.json >/dev/null
    advises skew-hint '/*+ skew("left" (key) (1)) */'
    holds '[[.findings[0] | .before, .after], .joins] | transpose | all(
        (.[0].load_ratio / .[1].load_ratio - 1 | fabs) < 0.02
        and (.[0].bytes_sent / ([.[1].per_rank[].bytes_sent] | add) - 1 | fabs) < 0.02)'
    hot_tables
    advise a k b k --left-stored-by k --right-stored-by k --database greenplum >/dev/null
    holds 'all(.findings[]; .sql == null) and (.findings[-1].text | test("No hint or rewrite for Greenplum"))'
    holds '(.joins[0].per_rank | map(.left_rows) | index(max)) as $hot | any(.findings[].text; test("a gives segment \($hot) "))'
}

@test "keys with a NULL part are skewed if their other parts are, and no hint names them" {
    table a k,j,n 30000 'n % 3 ? "" : n, "x", 1'
    table b k,j 20000 'n, "x"'
    { printf 'k,j,n\n,x,20000\n' && grep -v '^[k,]' a.csv; } >counts.csv
    advise a k,j b k,j --type full >/dev/null
    holds 'all(.findings[]; .sql == null) and .findings[0].kind == "null"'
    advise a k,j b k,j --type full --database postgres >/dev/null
    advises split "(k IS NULL OR j IS NULL)"
    holds '.findings[0].before.load_ratio / .joins[0].load_ratio - 1 | fabs < 0.05'
    advise counts k,j b k,j --type full --left-count-column n --method modelled >/dev/null
    holds '.findings[0].kind == "null"'
    run -0 on 3 join --left a.csv --left-key k,j --right b.csv --right-key k,j --type full --strategy redistribute --repetitions 1
    says "NULL skew: 20,000 rows of a"
}
