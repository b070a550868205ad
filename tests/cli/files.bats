#!/usr/bin/env bats

load ../helpers

# joined RANKS LEFT LEFT_KEY RIGHT RIGHT_KEY [options]
joined() {
    on "$1" join --left "$2" --left-key "$3" --right "$4" --right-key "$5" --strategy partial --repetitions 1 --json out.json "${@:6}"
}

@test "folders, gzip and standard input read as the plain file does" {
    printf 'id,k\n1,a\n2,b\n3,\n4,b\n' >plain.csv
    gzip -k plain.csv
    mkdir spark
    printf 'id,k\n1,a\n2,b\n' >spark/part-00001.csv
    printf 'id,k\n3,\n4,b\n' | gzip >spark/part-00002.csv.gz
    printf 'id,k\n' >spark/part-00003.csv
    touch spark/part-00000.csv spark/_SUCCESS
    printf 'crc\0' >spark/.part-00001.csv.crc
    joined 2 plain.csv k plain.csv k --type left
    holds '.joins[0].output_rows == 6'
    cp plain.csv piped.csv
    checksum=$(jq '.joins[0].checksum' out.json)
    for left in plain.csv.gz spark -; do
        joined 2 "$left" k plain.csv k --type left <piped.csv
        holds ".joins[0].checksum == $checksum"
    done
}

@test "the two sides may differ in format, and what was assumed is printed" {
    printf '1\ta\\tb\n2\t\\N\n3\t\n' >copy.txt
    printf '\xef\xbb\xbfTitle\r\n\r\nName;n\r\na\tb;1\r\n"";2\r\n;\r\n' >sheet.csv
    run -0 joined 2 copy.txt 2 sheet.csv name --left-format postgres-text
    holds '.joins[0].output_rows == 2'
    says 'copy.txt: delimiter tab, no quoting, backslash escapes; no header; NULL is \N'
    says "sheet.csv: delimiter semicolon; header below 1 title row(s)"
    says "keys compare as text"
    joined 2 copy.txt 2 sheet.csv name
    holds '.joins[0].output_rows == 2'
}

@test "keys are numbers only when both columns are, and then exactly" {
    printf '7\n12345678901234567890123\n0.50\n' >left.csv
    printf '7.0\n12345678901234567890124\n0.5\n' >right.csv
    joined 2 left.csv 1 right.csv 1
    holds '.joins[0].output_rows == 2'
    printf '007\n' >>right.csv
    refuses "add --key-type loose" joined 2 left.csv 1 right.csv 1
    run -0 joined 2 left.csv 1 right.csv 1 --key-type text
    holds '.joins[0].output_rows == 0'
    says "No key matches. A left key is '7' and a right key is '7.0'"
    joined 2 left.csv 1 right.csv 1 --key-type number
    holds '.joins[0].output_rows == 3'
}

@test "a few stray values are named with the option that makes them NULL" {
    printf 'k\n1\n2\nlost\n' >left.csv
    printf 'k\n2\nlost\n' >right.csv
    run -0 joined 1 left.csv k right.csv k
    says "add --left-null lost"
    joined 1 left.csv k right.csv k --null lost
    holds '.joins[0].output_rows == 1'
}

@test "a spelling in a late chunk is found on any number of ranks" {
    { echo k && seq 700000 && echo 0800000; } >left.csv
    printf 'k\n5\n800000\n' | zstd >right.csv.zst
    refuses "the left key '0800000' and the right key '800000'" joined 3 left.csv k right.csv.zst k
    joined 3 left.csv k right.csv.zst k --key-type loose
    holds '.joins[0].output_rows == 2'
}

@test "inspect asks what join asks about the NULLs of a key that is named" {
    printf 'k\tv\naa\tx\nNULL\t\nNULL\ty\n' >t.tsv
    refuses "t.tsv, column k: the key 'NULL' may mean NULL" skewbench inspect t.tsv --nodes 2 --key k
    refuses "t.tsv, column v: an empty key may be NULL" skewbench inspect t.tsv --nodes 2 --key v
    skewbench inspect t.tsv --nodes 2 --key k --null '' --null NULL --json out.json
    holds '.tables[0].current.nulls == 2'
    skewbench inspect t.tsv --nodes 2 --key k --null '' --json out.json
    holds '.tables[0].current.nulls == 0'
}

@test "inspect and predict read a file as join does" {
    printf '2B,410,NA\n2B,1e+03,7\n3C,1000,7\n(3 rows)\n' >bare.csv
    skewbench inspect bare.csv --nodes 1 --json out.json
    holds '.keys | sort_by(.columns) | map([.rows, .distinct, .nulls]) == [[3, 2, 0], [3, 2, 0], [3, 1, 1]]'
    printf 'country,2023,2024\nDE,5,6\nFR,7,8\n' >years.csv
    skewbench inspect years.csv --nodes 1 --json out.json
    holds '.keys[0].rows == 2'
    printf 'k,count\na,900\nb,1\n' >counts.csv
    run -0 skewbench predict --nodes 2 --left counts.csv --left-key k --right counts.csv --right-key k
    says "add --left-count-column count"
    says "Cannot judge the skew"
    [[ $output != *"No skew"* ]]
}

@test "NOT IN asks about a word that may be NULL, though only one side has it" {
    printf 'k\naa\nbb\n' >left.csv
    printf 'k\naa\nNULL\n' >right.csv
    refuses "right.csv: the key 'NULL' may mean NULL" joined 1 left.csv k right.csv k --type not-in
    joined 1 left.csv k right.csv k --type not-in --null '' --null NULL
    holds '.joins[0].output_rows == 0'
}

@test "composite keys match part by part" {
    printf 'a,b\nx,yz\nxy,z\nx,\n1,2\n' >left.csv
    printf 'b,a\nyz,x\n,x\n' >right.csv
    joined 3 left.csv a,b right.csv a,b
    holds '.joins[0].output_rows == 1'
    refuses "NOT IN on a composite key" joined 1 left.csv a,b right.csv a,b --type not-in
    refuses "must pair up" joined 1 left.csv a,b right.csv a
}

@test "damage is an error with the file and line, without a hang" {
    seq 300000 | sed 's/$/,x/' >good.csv
    { cat good.csv && echo ragged; } >ragged.csv
    refuses "ragged.csv, line 300001: the row has 1 field(s)" joined 3 good.csv 1 ragged.csv 1
    gzip -c good.csv | head -c 100000 >cut.csv.gz
    refuses "the gzip file is truncated" joined 3 cut.csv.gz 1 good.csv 1
    says "cut.csv.gz, line "
    iconv -t UTF-16 good.csv >wide.csv
    refuses "iconv -f UTF-16" joined 1 wide.csv 1 good.csv 1
}

@test "past the limits the refusal names them" {
    { echo 'k,v' && printf '1,"' && head -c 70M /dev/zero | tr '\0' x; } >long.csv
    refuses "line 2: the row is longer than the limit of 64 MiB" skewbench inspect long.csv --nodes 2
    seq -s, 20000 >wide.csv
    refuses "limit of 16,384 columns" skewbench inspect wide.csv --nodes 2
}

@test "text keys give the same loads on any number of ranks" {
    seq 1000000 | awk '{ print "key-" ($1 % 5 ? $1 % 9973 : 0) }' >left.csv
    seq 0 9000 | sed 's/^/key-/' >right.csv
    tables=(--left left.csv --left-key 1 --right right.csv --right-key 1 --type full --repetitions 1)
    on 3 join "${tables[@]}" --json real.json
    skewbench predict --nodes 3 "${tables[@]}" --json predicted.json
    jq -s . real.json predicted.json >out.json
    holds '[.[] | [.joins[:7][] | .hot_keys, (.per_rank[] | [.left_rows, .right_rows, .output_rows])]] | .[0] == .[1]'
    holds '.[0].joins[2].hot_keys == ["key-0"]'
}

@test "a histogram joins as its rows do, and predicts at any size" {
    printf 'k,n\na,3\nb,0\n,2\nc,1\n' >histogram.csv
    printf 'k\na\na\nb\n' >rows.csv
    joined 2 histogram.csv k rows.csv k --left-count-column n --type left
    holds '.joins[0] | .output_rows == 9 and .left_table_rows == 6'
    printf 'k,n\na,900000000000\nc,100000000000\n' >histogram.csv
    skewbench predict --nodes 10 --left histogram.csv --left-key k --left-count-column n --right rows.csv --right-key k --strategy redistribute,balanced --json out.json --force
    holds 'all(.joins[]; .output_rows == 1800000000000) and .joins[0].load_ratio > 9 and .joins[1].load_ratio < 1.05'
    run -3 joined 1 histogram.csv k rows.csv k --left-count-column n
}

@test "a list of the most frequent keys and the table's size predict what the whole histogram does" {
    { echo k,n && echo 7,5000000 && echo ,400000 && seq 8 46007 | sed 's/$/,100/'; } >whole.csv
    { echo k,n && seq 50000 | sed 's/$/,1/'; } >keys.csv
    head -n 101 whole.csv >top.csv && head -n 11 keys.csv >few.csv
    local predict=(skewbench predict --nodes 16 --left-key k --right-key k --count-column n --type left --strategy redistribute)
    "${predict[@]}" --left whole.csv --right keys.csv --json whole.json
    while read -ra more; do
        "${predict[@]}" --left top.csv --left-rows 10M "${more[@]}" --json out.json --force </dev/null
        jq -s 'map(.joins[0])' whole.json out.json >both.json
        holds '(.[0].load_ratio / .[1].load_ratio - 1 | fabs) < 0.02 and all(.[]; .output_rows == 10000000 and .input_rows == 10050000)' both.json
        holds 'any(.findings[].text; test("7.? \\(52.1%\\)"))'
    done <<'END'
--right keys.csv
--right few.csv --right-rows 50K
--right keys.csv --key-type text --database spark
END
    run -0 "${predict[@]}" --left top.csv --right keys.csv
    says "if it lists only the most frequent keys, give predict --left-rows"
    refuses "its histogram counts 5409800 rows" "${predict[@]}" --left top.csv --left-rows 1M --right keys.csv
    refuses 'SELECT "a b", "c", count(*) AS n FROM "big" GROUP BY "a b", "c" ORDER BY n DESC LIMIT' \
        skewbench predict --nodes 4 --left big --left-key 'a b,c' --left-rows 1G --right keys.csv --right-key k,n
    refuses "for a histogram in 'predict'" joined 1 top.csv k keys.csv k --count-column n --left-rows 10M
}

@test "the diagnosis names each kind of skew, and quotes the hint" {
    { echo 'Cust Id,region' && seq 9000 | awk '{ print ($1 % 3 == 0 ? "O'\''Brien" : $1 % 3 == 1 ? "" : "c" $1) ",north" }'; } >order.csv
    { echo 'name' && seq 5 | sed "s/.*/O'Brien/" && seq 3000 | sed 's/^/c/'; } >customers.csv
    run -0 skewbench predict --nodes 8 --left order.csv --left-key 'cust id' --left-stored-by region --right customers.csv --right-key name --type left --json out.json
    holds '[.findings[].kind] == ["storage", "shuffle", "null", "output"]'
    fits_100_columns
    skewbench predict --nodes 8 --left order.csv --left-key 'cust id' --right customers.csv --right-key name --type left --json out.json
    run -0 jq -r '.findings[0].sql' out.json
    says "/*+ skew(\"order\" (\"Cust Id\") ('O''Brien' NULL)) */"
}

@test "a value that would end the hint's comment stays out of it" {
    { echo k && seq 500 | sed 's|.*|*/ DROP TABLE t; --|' && seq 500; } >t.csv
    skewbench predict --nodes 8 --left t.csv --left-key k --right t.csv --right-key k --strategy partial --json out.json
    holds '.findings[0].kind == "shuffle" and all(.findings[]; .sql == null)'
}

@test "a large table on standard input gets past any launcher" {
    seq 200000 >keys.csv
    choose_launcher 2 1
    hand_over_standard_input join --left - <keys.csv
    # shellcheck disable=SC2154
    input=$([[ ${launcher[*]} == *PMI_RANK* ]] && echo /dev/null || echo keys.csv)
    for _ in 1 2 3; do # the mpirun of Open MPI 4.1 itself now and then crashes while it forwards input
        run "${launcher[@]}" "$SKEWBENCH" join --left - --left-key 1 --right keys.csv --right-key 1 --strategy partial --repetitions 1 --json out.json <"$input"
        [[ $output == *orte_iof_hnp_read_local_handler* ]] || break
    done
    [[ $status -eq 0 ]]
    holds '.joins[0].output_rows == 200000'
}

@test "Parquet joins, predicts and is inspected as the same rows in CSV are" {
    needs_duckdb
    sales=$BATS_TEST_DIRNAME/../data/sales.parquet
    seq 0 39 | awk 'BEGIN { print "id,store" } { print $1 "," ($1 % 10 ? "store " $1 % 4 : "") }' >sales.csv
    joined 2 sales.csv store sales.csv store --type left
    checksum=$(jq '.joins[0].checksum' out.json)
    joined 2 "$sales" store sales.csv store --type left --left-carry tags
    holds ".joins[0] | .checksum == $checksum and .workload == \"sales(store)+sales(store)\""
    skewbench predict --nodes 4 --left "$sales" --left-key 1 --right sales.csv --right-key id --json out.json --force
    holds '.joins[0].output_rows == 40'
    skewbench inspect sales.csv --nodes 4 --json csv.json
    run -0 skewbench inspect "$sales" --nodes 4 --json parquet.json
    says "column tags is nested, so it is no candidate"
    without_bytes='.keys | map(del(.node_bytes))' # the Parquet file has more columns
    holds "($without_bytes) == $(jq "$without_bytes" csv.json)" parquet.json
    refuses "sales.parquet: column tags is nested" joined 2 "$sales" tags sales.csv id
    head -c 300 "$sales" >cut.parquet
    refuses "cut.parquet is damaged" joined 2 cut.parquet id sales.csv id
    run -2 joined 1 - id sales.csv id < <(cat "$sales") # MPICH adds a note on standard input
    says "cannot come through a pipe"
}

@test "without DuckDB's library a Parquet file is told how to add it" {
    [[ -z ${DUCKDB_LIBRARY:-} ]] || skip "the build names its library"
    cp "$SKEWBENCH" lone
    SKEWBENCH=$PWD/lone refuses "the Parquet file $BATS_TEST_DIRNAME/../data/sales.parquet needs DuckDB" \
        skewbench inspect "$BATS_TEST_DIRNAME/../data/sales.parquet" --nodes 4
}

@test "the total of a group is found far down a file, and a product of that name is not" {
    { echo k,n && seq -f 'a%g,2' 3000 && printf 'Colgate Total,3\nNorth Total,6003\nb,1\n'; } >t.csv
    refuses "line 3003: the row with 'North Total' may be a totals row" skewbench inspect t.csv --nodes 2
    skewbench inspect t.csv --nodes 2 --odd-rows skip --json out.json
    holds '.keys[0].rows == 3002'
}

@test "a folder with a log of its files, or with an unfinished file, is refused by name" {
    while read -r marker name; do
        rm -rf table
        mkdir -p table/data/day=1 "table/$(dirname "$marker")"
        printf 'id\n1\n' >table/data/day=1/part.csv
        echo '{}' >"table/$marker"
        for given in table table/data table/data/day=1; do
            refuses "$name" skewbench inspect "$given" --nodes 2
        done
        skewbench inspect table/data/day=1/part.csv --nodes 2
    done <<'CASES'
_delta_log/00000000000000000000.json a Delta table
.hoodie/hoodie.properties a Hudi table
data/day=1/.hoodie_partition_metadata a Hudi table
metadata/v1.metadata.json an Iceberg table
snapshot/snapshot-1 a Paimon table
_spark_metadata/0 a commit log
data/day=1/_committed_4711 commit markers
data/day=1/delete_delta_2_2_0000/bucket_0 a Hive ACID table
data/day=1/ducklake-01-delete.parquet a DuckLake table
data/day=1/more.csv.part more.csv.part is named like an unfinished file
data/day=1/more.csv._COPYING_ more.csv._COPYING_ is named like an unfinished file
data/day=1/more.csv.123.partial more.csv.123.partial is named like an unfinished file
CASES
    mkdir -p acid/base_0000001 delta/_delta_log delta/day=1 links
    printf 'id\n1\n' | tee acid/base_0000001/part.csv >delta/day=1/part.csv
    ln -s ../delta/day=1 links
    refuses "a Hive ACID table" skewbench inspect acid/base_0000001 --nodes 2
    refuses "a Delta table" skewbench inspect links --nodes 2
}

@test "a partition's column may start with an underscore, and a folder may be called metadata" {
    mkdir -p table/_day=1 table/metadata
    printf 'id\n1\n' | tee table/_day=1/part.csv >table/metadata/part.csv
    skewbench join --left table --left-key id --right table/metadata --right-key id --strategy redistribute \
        --repetitions 1 --json out.json
    holds '.joins[0].output_rows == 2'
}
