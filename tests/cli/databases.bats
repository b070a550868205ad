#!/usr/bin/env bats
# --database: rows lie where the real systems put them.

load ../helpers
load ../postgres

setup_file() {
    postgres_start
}

teardown_file() {
    postgres_stop
}

# stored_as TYPES DATABASE[/SHARDING]: sets `key` and `database` for a table whose key is k1, k2, ...
stored_as() {
    local type part=0
    key='' database=(--database "${2%/*}")
    [[ $2 != */* ]] || database+=(--sharding "${2#*/}")
    for type in ${1//|/ }; do
        key+=${key:+,}k$((++part))
        database+=(--column-type "k$part=$type")
    done
}

# rows_per_node NODES: as the first column of t.csv has them, in JSON.
rows_per_node() {
    awk -F, -v nodes="$1" 'NR > 1 { rows[$1]++ }
        END { for (node = 0; node < nodes; node++) printf "%s%d", node ? "," : "[", rows[node]; print "]" }' t.csv
}

# inspect_agrees NODES, and likewise the next two: t.csv lies by `key` as its first column says.
inspect_agrees() {
    skewbench inspect t.csv --format postgres-csv --nodes "$1" --key "$key" "${database[@]}" --json keys.json >/dev/null
    holds ".tables[0].current | .nodes_are_exact and .node_rows == $(rows_per_node "$1")" keys.json
}

# The left table is exchanged, and the right one is stored where it is needed.
predict_agrees() {
    skewbench predict --nodes "$1" --format postgres-csv --left t.csv --left-key "$key" --right t.csv --right-key "$key" \
        --right-stored-by "$key" --type full --strategy redistribute "${database[@]}" --json out.json >/dev/null
    holds ".joins[0] | .nodes_are_exact and .plan.right.stream == \"LOCAL\" and
        ([[.per_rank[].left_rows], [.per_rank[].right_rows]] | unique) == [$(rows_per_node "$1")]"
}

query_agrees() {
    echo "SELECT count(*) FROM t FULL JOIN u USING ($key)" >q.sql
    skewbench predict --nodes "$1" --format postgres-csv --sql q.sql --table t=t.csv --table u=t.csv --stored-by "u=$key" \
        --strategy redistribute "${database[@]}" --json out.json >/dev/null
    holds ".queries[0] | .nodes_are_exact and (.operators[0] | .plan.right.stream == \"LOCAL\" and
        ([[.per_rank[].left_rows], [.per_rank[].right_rows]] | unique) == [$(rows_per_node "$1")])"
}

# for_each_known_table PATTERN CHECK...: of those whose database, types and nodes match. The nth key
# has n rows, so that no two can change places unseen.
for_each_known_table() {
    local known=$BATS_TEST_DIRNAME/../data/placement.tsv name types nodes check checked=0
    while read -r name types nodes; do
        stored_as "$types" "$name"
        echo "node,$key" | tee t.csv
        awk -F'\t' -v table="$name $types $nodes" '$1 " " $2 " " $3 == table {
            row = $5 == "" ? "\"\"" : $5; gsub(/\|/, ",", row); gsub(/\\N/, "", row)
            if ($2 == "text" && $5 ~ /,/) row = "\"" $5 "\""
            for (copy = ++keys; copy; copy--) print $4 "," row }' "$known" >>t.csv
        for check in "${@:2}"; do
            "$check" "$nodes" </dev/null
        done
        checked=$((checked + 1))
    done < <(grep -v '^#' "$known" | cut -f 1-3 | uniq | grep -E "$1")
    [[ $checked -gt 0 ]]
}

@test "the options for a database are checked" {
    refuses "choose from none, greenplum" skewbench predict --nodes 3 zipf --database oracle
    refuses "--sharding needs --database clickhouse" skewbench query star --database spark --sharding plain
    refuses "--column-type needs --database" skewbench inspect t.csv --nodes 3 --column-type k=int4
    refuses "is for files" skewbench join zipf --database spark --column-type k=int4
    refuses "is for --sql" skewbench query star --scale 0.001 --database spark --column-type k=int4
    refuses "takes COL=TYPE" skewbench inspect t.csv --nodes 3 --database citus --column-type k
    refuses "choose from int4, int8" skewbench inspect t.csv --nodes 3 --database citus --column-type k=blob
    printf 'k,v\n5000000000,a\n' >t.csv
    local inspect=(skewbench inspect t.csv --nodes 3 --key k --database spark)
    local predict=(skewbench predict --nodes 3 --left t.csv --left-key k --right t.csv --right-key k --database spark)
    refuses "there is no column 'j'" "${inspect[@]}" --column-type j=int4
    refuses "there is no column 'j'" "${predict[@]}" --column-type j=int4
    refuses "two types" "${inspect[@]}" --column-type k=int4 --column-type K=int8
    refuses "some of its values need int8" "${inspect[@]}" --column-type k=int4
    refuses "not all its values are dates" "${predict[@]}" --column-type k=date
    refuses "is text and its partner is not" "${predict[@]}" --column-type left.k=text --column-type right.k=int8
}

@test "inspect and predict put keys where the real systems did" {
    for_each_known_table . inspect_agrees predict_agrees
}

@test "so does a query" {
    needs_duckdb
    for_each_known_table '^spark|^greenplum.*text|^clickhouse/city.*int4' query_agrees
}

# Has NULLs, both ends of each type, and texts of every length up to 50 characters.
make_postgres_rows() {
    sql <<'SQL'
CREATE TABLE IF NOT EXISTS source AS
SELECT nullif(hashint4(i) % 1000000, hashint4(7) % 1000000) AS int4,
       CASE WHEN i % 11 > 0 THEN hashint8extended(i, 1) >> i % 64 END AS int8,
       CASE WHEN i % 13 > 0 THEN left(repeat(md5(i::text) || ' é,"中😀', 2), i % 51) END AS text,
       CASE WHEN i % 17 > 0 THEN date '2000-01-01' + hashint4(-i) % 700000 END AS date
FROM generate_series(1, 2000) AS i
UNION ALL VALUES (-2147483648, -9223372036854775808, 'NA', date '0001-01-01'),
                 (2147483647, 9223372036854775807, '007', '9999-12-31'), (NULL, NULL, NULL, NULL),
                 (0, 0, '', 'infinity'), (-1, -1, ' ', '-infinity')
SQL
}

# export_partitions TYPES MODULUS: writes t.csv, with the remainder of the partition that took each row.
export_partitions() {
    stored_as "$1" postgres
    sql >t.csv <<SQL
BEGIN;
CREATE TABLE bare ($key) AS SELECT ${1//|/,} FROM source;
CREATE TABLE parted (LIKE bare) PARTITION BY HASH ($key);
SELECT format('CREATE TABLE p%s PARTITION OF parted FOR VALUES WITH (MODULUS $2, REMAINDER %1\$s)', i)
FROM generate_series(0, $2 - 1) AS i \gexec
INSERT INTO parted TABLE bare;
COPY (SELECT substr(tableoid::regclass::text, 2) AS node, * FROM parted) TO STDOUT (FORMAT csv, HEADER);
ROLLBACK;
SQL
}

@test "rows lie in the hash partitions that a PostgreSQL server gives them" {
    needs_postgres
    make_postgres_rows
    for table in int4:5 int8:64 text:7 date:12 'text|date|int8|int4:31'; do
        export_partitions "${table%:*}" "${table#*:}"
        inspect_agrees "${table#*:}"
        predict_agrees "${table#*:}"
    done
}

@test "a join and a query on ranks move no row that PostgreSQL has placed" {
    needs_postgres
    make_postgres_rows
    for types in int8 'text|date'; do
        export_partitions "$types" 3
        on 3 join --format postgres-csv --left t.csv --left-key "$key" --left-node-column node --right t.csv \
            --right-key "$key" --right-stored-by "$key" --type left --repetitions 1 --strategy redistribute,balanced \
            "${database[@]}" --json out.json
        holds "all(.joins[]; .verified) and (.joins[0].per_rank |
            map(.left_rows) == $(rows_per_node 3) and all(.bytes_sent == 0))"
    done
    needs_duckdb
    echo "SELECT $key, count(*) FROM t LEFT JOIN u USING ($key) GROUP BY $key" >q.sql
    on 3 query --format postgres-csv --sql q.sql --table t=t.csv --table u=t.csv --stored-by "t=$key" --repetitions 1 \
        "${database[@]}" --json out.json
    holds "all(.queries[]; .verified) and [.queries[0].operators[0].per_rank[].left_rows] == $(rows_per_node 3)"
}

@test "every strategy plans a query on a text key" {
    needs_duckdb
    printf 'k,v\na,1\na,2\n,3\nb,4\n' >t.csv
    echo 'SELECT count(*) FROM t LEFT JOIN t AS u USING (k)' >q.sql
    on 2 query --format postgres-csv --sql q.sql --table t=t.csv --database greenplum --repetitions 1 --json out.json
    holds '.queries | length == 10 and all(.verified and .operators[0].output_rows == 6)'
}

@test "Citus and GaussDB follow from the hash that a PostgreSQL server computes" {
    needs_postgres
    make_postgres_rows
    for rule in 'citus (hashtext(text)::int8 + 2^31)::int8 / floor(2^32 / 96)::int8' 'gaussdb abs(hashtext(text)::int8) % 16384 % 96'; do
        stored_as text "${rule%% *}"
        sql -c "COPY (SELECT ${rule#* } AS node, text AS k1 FROM source WHERE text IS NOT NULL) TO STDOUT (FORMAT csv, HEADER)" >t.csv
        inspect_agrees 96
    done
}

# doubts TEXT ROWS OPTIONS...: inspect and predict both say why the numbers of a table with this key are not exact.
doubts() {
    printf 'k\n%b\n' "$2" >t.csv
    run -0 skewbench inspect t.csv --nodes 3 --key k --json keys.json "${@:3}"
    says "Node numbers are not exact"
    holds ".tables[0].current | .nodes_are_exact == false and (.node_note | contains(\"$1\"))" keys.json
    run -0 skewbench predict --nodes 3 --left t.csv --left-key k --right t.csv --right-key k --strategy redistribute \
        --json out.json "${@:3}"
    says "Node numbers are not exact"
    holds ".joins[0] | .nodes_are_exact == false and (.node_note | contains(\"$1\"))"
}

@test "what is not covered, or was guessed and matters, is not called exact" {
    doubts "as int8" '1\n2' --database spark
    doubts "as int8" '-1\n2' --database clickhouse --sharding plain
    doubts "cityHash64 was assumed" '1\n2' --database clickhouse
    doubts "strings" 'a\nb' --database clickhouse --sharding cityHash64
    doubts "other types" '1.5\n2.25' --database greenplum
    doubts "other types" '2024-01-01 10:00:00' --database postgres
    doubts "as text" '"1"\n"2"' --database greenplum
    doubts "timestamp" '2024-01-01' --database gaussdb
    doubts "as date" '2024-01-01\n0044-03-15 BC' --database postgres
    doubts "refuses NULL" '1\n\n2' --database citus
    doubts "does not publish" '1\n2' --database analyticdb
    for known in greenplum 'clickhouse --sharding plain'; do
        # shellcheck disable=SC2086
        skewbench inspect t.csv --nodes 3 --key k --database $known --json keys.json
        holds '.tables[0].current.nodes_are_exact' keys.json
    done
}

@test "a query says what it had to guess, and what it cannot place" {
    needs_duckdb
    printf 'k\n1\n2\n' >t.csv
    local predict=(skewbench predict --nodes 3 --sql q.sql --table t=t.csv --strategy redistribute)
    echo 'SELECT k + 1, count(*) FROM t GROUP BY 1' >q.sql
    run -0 "${predict[@]}" --database spark
    says "not exact: t.k + 1 was guessed to be int8"
    run -0 "${predict[@]}" --database analyticdb
    says "not exact: AnalyticDB does not publish"
    run -2 "${predict[@]}" --database spark --column-type j=int4
    says "there is no column 'j'"
    echo 'SELECT k, count(*) FROM t GROUP BY ROLLUP (k)' >q.sql
    run -0 "${predict[@]}" --database greenplum
    says "not exact: Greenplum's hash of grouping sets"
}

@test "Parquet declares its types" {
    needs_duckdb
    skewbench inspect "$BATS_TEST_DIRNAME/../data/sales.parquet" --nodes 3 --key 1 --database spark --json keys.json
    holds '.tables[0].current.nodes_are_exact' keys.json
}

@test "a type that shows only late in a file holds for all its rows" {
    { echo k; seq 400000; echo 5000000000; } >t.csv
    skewbench inspect t.csv --nodes 5 --key k --database spark --column-type k=int8 --json declared.json
    skewbench inspect t.csv --nodes 5 --key k --database spark --json keys.json
    holds ".tables[0].current | .nodes_are_exact and .node_rows == $(jq -c .tables[0].current.node_rows declared.json)" keys.json
}

@test "in Spark an int4 is stored as one, and moves to meet an int8" {
    { echo k; yes 1 | head -n 5; } >t.csv # of 8 partitions, the int4 is in 3 and the int8 in 5
    local types=(--database spark --column-type t.k=int4 --column-type u.k=int8 --strategy redistribute --json out.json)
    local moved='.[3].bytes_sent > 0 and .[5].left_rows == 5 and .[5].right_rows == 5'
    cp t.csv u.csv
    skewbench predict --nodes 8 --left t.csv --left-key k --right u.csv --right-key k --stored-by join-key "${types[@]}"
    holds ".joins[0].per_rank | $moved"
    needs_duckdb
    echo 'SELECT count(*) FROM t JOIN u USING (k)' >q.sql
    skewbench predict --nodes 8 --sql q.sql --table t=t.csv --table u=u.csv --stored-by t=k --stored-by u=k "${types[@]}"
    holds ".queries[0].operators[0].per_rank | $moved"
}

@test "the hot segment is named, and a database changes no answer" {
    # Every row of t2 has the key 1, which Greenplum puts on segment 1 of 3, and ClickHouse in shard 2.
    skewbench predict --nodes 3 gaussdb --strategy redistribute --database greenplum --json out.json
    holds '.joins[0] | (.name | contains("/database:greenplum/")) and [.per_rank[].left_rows] == [0, 128000, 0]'
    run -0 skewbench predict --nodes 3 --query gaussdb-count --strategy redistribute --database clickhouse --sharding plain
    says "Busiest Node: 2"
    for command in 'join zipf --left-rows 20K --right-rows 2K' 'query clickhouse-cube --scale 0.001'; do
        read -ra words <<<"$command --repetitions 1"
        on 3 "${words[@]}" --strategy redistribute --json plain.json
        on 3 "${words[@]}" --database spark --json out.json
        holds "[.joins[]?, .queries[]?] | length > 1 and
            all(.verified and .checksum == $(jq '(.joins[0] // .queries[0]).checksum' plain.json))"
    done
}

# nodes_are JSON COLUMN VALUES...: inspect and predict find these names and rows on 3 nodes.
nodes_are() {
    { echo "k,$2"; printf '7,%s\n' "${@:3}"; } >t.csv
    skewbench inspect t.csv --nodes 3 --node-column "$2" --json keys.json
    holds ".tables[0].current | [.node_names, .node_rows] == $1" keys.json
    skewbench predict --nodes 3 --left t.csv --left-key k --left-node-column "$2" --right t.csv --right-key k \
        --strategy broadcast --broadcast-side right --json out.json
    holds ".joins[0] | [.node_names, [.per_rank[].left_rows]] == $1"
}

@test "a node column counts from 0 or from 1, or has names" {
    nodes_are '[null, [0,2,1]]' gp_segment_id 1 1 2
    nodes_are '[["1","2","3"], [2,1,0]]' _shard_num 1 1 2
    nodes_are '[["1","2","3"], [1,0,2]]' node 1 3 3
    nodes_are '[["dn2","dn10","dn11"], [1,2,1]]' node_name dn10 dn11 dn2 dn10
    nodes_are '[["102008","102009","(not in the file)"], [1,2,0]]' shardid 102009 102008 102009
    for wrong in 'both 0 and 3:0 3' 'not one of the 3:1 4' 'numbers and names:1 dn1' 'more than the 3:a b c d'; do
        # shellcheck disable=SC2086
        { echo k,node; printf '7,%s\n' ${wrong#*:}; } >t.csv
        refuses "${wrong%:*}" skewbench inspect t.csv --nodes 3 --node-column node
    done
}
