#!/usr/bin/env bats
# The rows that files become: how wide they are, and on which node they lie.

load ../helpers

# tables LEFT LEFT_KEY RIGHT RIGHT_KEY: sets `tables` to the options for them.
tables() {
    tables=(--left "$1" --left-key "$2" --right "$3" --right-key "$4" --strategy redistribute --repetitions 1 --json out.json --force)
}

@test "carried columns travel at their size, and change neither the rows nor the checksum" {
    skewbench generate zipf --left-rows 20000 --right-rows 500 --width 128 --output .
    tables left.csv key right.csv key
    on 2 join "${tables[@]}"
    cp out.json narrow.json
    on 2 join "${tables[@]}" --left-carry payload
    holds ".joins[0] | .left_row_bytes == 128 and .right_row_bytes == 16 and .verified and
        .checksum == $(jq '.joins[0].checksum' narrow.json) and (.name | contains(\"/left-carry:payload/\")) and
        ([.per_rank[].bytes_sent] | add) > 7 * $(jq '[.joins[0].per_rank[].bytes_sent] | add' narrow.json)"
    holds '.joins[0].name | contains("carry") | not' narrow.json
    sent=$(jq -c '[.joins[0].per_rank[].bytes_sent]' out.json)
    skewbench predict --nodes 2 "${tables[@]}" --left-carry payload
    holds "[.joins[0].per_rank[].bytes_sent] == $sent"
    refuses "--carry is for files" skewbench predict --nodes 2 zipf --carry payload
}

@test "a text key counts at its own size, and carried bytes raise no question" {
    printf 'k,a,b\n123456789012345x,,\xff\n123456789012345y,\\N,\xfe\n' >left.csv
    tables left.csv k left.csv k
    skewbench predict --nodes 2 "${tables[@]}" --right-carry k,a,b --right-stored-by replicated
    holds '.joins[0] | .left_row_bytes == 32 and .right_row_bytes == 40 and .output_rows == 2'
}

@test "a row past the limit is refused with its line" {
    { printf 'k,text\n1,a\n2,' && head -c 1100000 /dev/zero | tr '\0' x; } >long.csv
    tables long.csv k long.csv k
    refuses "long.csv, line 3: the key and the carried columns take 1100002 bytes, which is past the limit of 1048568" \
        on 2 join "${tables[@]}" --carry text
}

@test "a huge histogram is predicted with its carried bytes" {
    printf 'k,n,text\n1,3000000000,0123456789abcdef\n2,1000000000,0123456789abcdef\n' >left.csv
    printf 'k\n1\n2\n' >right.csv
    tables left.csv k right.csv k
    skewbench predict --nodes 4 "${tables[@]}" --left-count-column n --left-carry text
    holds '.joins[0] | .left_row_bytes == 32 and .output_rows == 4e9 and ([.per_rank[].bytes_sent] | add / 96e9 | . > 0.99 and . < 1.01)'
}

@test "join, predict and inspect put each value on the same node" {
    awk 'BEGIN { print "integer,decimal,text,part,id"
        for (v = 1; v <= 12; v++) for (i = 0; i < 2 ^ (v % 7); i++)
            print (v == 3 ? ",,," : v * 1001 "," v ".50,name " v "," (v % 4 ? v : "")) "," ++id }' >t.csv
    { head -n 1 t.csv && tail -n +2 t.csv | tac; } >reversed.csv
    printf 'integer,decimal,text,part\nnone,0.125,other,0\n' >other.csv
    for key in integer decimal text text,part; do
        skewbench inspect t.csv --nodes 3 --key "$key" --json inspected.json >/dev/null
        nodes=$(jq -c '.tables[0].current.node_rows' inspected.json)
        skewbench inspect reversed.csv --nodes 5 --partitions 3 --key "$key" --json inspected.json >/dev/null
        holds ".tables[0].current.node_rows == $nodes + [0, 0]" inspected.json
        tables reversed.csv "$key" other.csv "$key"
        on 3 join "${tables[@]}" --type left
        holds "[.joins[0].per_rank[].output_rows] == $nodes"
        skewbench predict --nodes 3 "${tables[@]}" --type left --left-stored-by "$key"
        holds "[.joins[0].per_rank[].output_rows] == $nodes"
        tables t.csv part other.csv part
        skewbench predict --nodes 3 "${tables[@]}" --type left --left-stored-by "$key" --right-stored-by replicated
        holds "[.joins[0].per_rank[].output_rows] == $nodes"
    done
}

@test "two texts with one hash do not match" {
    printf 'k\napple\napple\n-6270213052491855068\n' >left.csv
    printf 'k\n-6270213052491855068\npear\n' >right.csv
    tables left.csv k right.csv k
    on 2 join "${tables[@]}"
    holds '.joins[0] | .output_rows == 1 and .verified'
}

@test "composite keys with a NULL part spread, and wholly NULL ones do not" {
    { echo a,b,c && seq 4000 | sed 's/$/,,x/'; } >partly.csv
    { echo a,b,c && seq 4000 | sed 's/.*/,,x/'; } >wholly.csv
    printf 'a,b\n1,1\n' >right.csv
    tables partly.csv a,b right.csv a,b
    run -0 on 2 join "${tables[@]}" --type left
    holds '.joins[0] | .output_rows == 4000 and all(.per_rank[]; .output_rows > 1800)'
    says "No skew"
    tables wholly.csv a,b right.csv a,b
    run -0 on 2 join "${tables[@]}" --type left
    holds '[.joins[0].per_rank[].output_rows] | max == 4000'
    says "NULL skew"
}

@test "tables whose node columns put equal keys together send nothing" {
    seq 600 | awk 'BEGIN { print "k,node" } { print "key" $1 % 50 "," $1 % 2 }' >left.csv
    head -n 51 left.csv >right.csv
    tables left.csv k right.csv k
    on 2 join "${tables[@]}" --node-column node
    holds '.joins[0] | .output_rows == 600 and .verified and all(.per_rank[]; .bytes_sent == 0)'
    skewbench predict --nodes 2 "${tables[@]}" --node-column node
    holds 'all(.joins[0].per_rank[]; .bytes_sent == 0)'
    echo key1,0 >>right.csv
    on 2 join "${tables[@]}" --node-column node
    holds '.joins[0] | .output_rows == 612 and .verified and any(.per_rank[]; .bytes_sent > 0)'
}
