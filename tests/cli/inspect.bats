#!/usr/bin/env bats

load ../helpers

@test "Greenplum's table on one segment is flagged, and a better key is proposed" {
    skewbench generate greenplum --output .
    run -0 skewbench inspect sales.csv --nodes 96 --node-column gp_segment_id --json out.json
    says "ALTER TABLE sales SET DISTRIBUTED BY (sale_id);"
    fits_100_columns
    holds '.keys[0] | .table == "sales" and .columns == ["sale_id"] and .distinct == 16655 and .verdict == "suitable"'
    holds '.keys[] | select(.real_placement) | .node_rows[65] == 16655 and .empty_nodes == 95 and (.skew_coefficient | round) == 980'
    run -0 on 2 inspect sales.csv --nodes 96 --key load_date
    says "DISTRIBUTED BY (sale_id);"
    says "not the database's"
    cut -d, -f2- sales.csv >rows.csv
    run -0 skewbench inspect rows.csv --nodes 96 --key sale_id --fail-on-skew
    says "as even as chance allows for so few rows: no change needed"
}

@test "AnalyticDB's keys get their verdicts, and partition counts their mistakes" {
    skewbench generate analyticdb --left-rows 200K --output .
    skewbench inspect orders.csv --nodes 8 --partitions 256 --key store_id --key order_id --json out.json
    holds '[.keys[] | .columns[0], .verdict] == ["order_id", "suitable", "store_id", "skewed"] and .keys[1].top_value == "1"'
    skewbench inspect orders.csv --nodes 8 --partitions 512 --key order_date --json out.json
    holds '.keys[0].verdict == "unsuitable"'
    run -0 skewbench inspect orders.csv --nodes 64 --partitions 100 --key order_id
    says "36 nodes with double work. Use 128 partitions."
    run -0 skewbench inspect orders.csv --nodes 64 --partitions 32 --key order_id
    says "32 nodes idle"
}

@test "second-level partitions, retention and pruning are counted" {
    printf 'id,day,n\n' >t.csv
    for day in 01 02 03 04; do
        seq 100 | sed "s/$/,2024-02-$day 08:00:00,3000/" >>t.csv
    done
    run -0 skewbench inspect t.csv --nodes 2 --partitions 8 --key id --count-column n --subpartition-by day --keep 3 --where "day='2024-02-03'" --json out.json
    says "Make them monthly and keep 2"
    holds '.tables[0].subpartitions | .kept == 3 and .dropped_rows == 300000 and .median_rows == 300000 and .oldest_kept == "2024-02-02"'
    holds '.tables[0].pruning | [.partitions_without, .rows_without, .partitions_with, .rows_with] == [24, 900000, 8, 300000]'
    skewbench inspect t.csv --nodes 2 --partitions 8 --key id --count-column n --where id=7.0 --json out.json
    holds '.tables[0].pruning | .partitions_with == 1 and .matching_rows == 12000 and .rows_with < 400000'
    printf 'id,day\n1,01/02/2024\n' >t.csv
    refuses "line 2: '01/02/2024' cannot be put in order" skewbench inspect t.csv --nodes 2 --subpartition-by day
}

@test "columns that are even only together are proposed, also from standard input" {
    { echo 'flag,Row,user' && seq 0 39999 | awk '{ print "y," $1 % 200 "," int($1 / 200) }'; } >t.csv
    run -0 skewbench inspect - --nodes 64 <t.csv
    [[ $output == *'DISTRIBUTED BY ("Row", "user");'* || $output == *'DISTRIBUTED BY ("user", "Row");'* ]]
}

@test "among even keys, the one that joins use comes first" {
    { echo 'id,customer' && seq 20000 | awk '{ print $1 "," int($1 / 2) }'; } >t.csv
    skewbench inspect t.csv --nodes 4 --json out.json
    holds '.keys[0].columns == ["id"]'
    skewbench inspect t.csv --nodes 4 --used-by customer --json out.json
    holds '.keys[0].columns == ["customer"]'
}

@test "many tables are listed worst first, with a status for cron" {
    { echo 'k,id' && seq 20000 | sed 's/^/1,/'; } >bad.csv
    { echo 'k,id' && seq 50000 | sed 's/^/,/'; } >worse.csv
    { echo 'k,id' && seq 30 | sed 's/$/,1/'; } >tiny.csv
    skewbench inspect bad.csv tiny.csv worse.csv --nodes 16 --json out.json
    holds '[.tables[] | .table, .needs_new_key] == ["worse", true, "bad", true, "tiny", false]'
    holds '.tables[0].current | .nulls == 50000 and .distinct == 0 and .top_value == null'
    run -1 skewbench inspect bad.csv tiny.csv --nodes 16 --fail-on-skew
    run -0 skewbench inspect tiny.csv --nodes 16 --fail-on-skew
    cp bad.csv public.order.csv
    run -0 skewbench inspect public.order.csv --nodes 16
    says 'ALTER TABLE public."order" SET DISTRIBUTED BY (id);'
}

@test "a GROUP BY of the segment column is enough" {
    printf 'gp_segment_id,count\n0,1000000000000\n2,1200000000000\n' >t.csv
    skewbench inspect t.csv --nodes 3 --node-column gp_segment_id --count-column count --json out.json
    holds '.keys[0] | .node_rows == [1000000000000, 0, 1200000000000] and .verdict == "skewed"'
    refuses "line 3: the node '2' is not one of the 2 nodes" skewbench inspect t.csv --nodes 2 --node-column gp_segment_id --count-column count
}

@test "an even export with gp_segment_id needs no change, and a constant key does" {
    printf 'gp_segment_id,count\n0,1000\n1,1000\n2,1000\n3,1000\n' >t.csv
    run -0 skewbench inspect t.csv --nodes 4 --count-column count --fail-on-skew
    says "The real placement is even"
    seq 12 | sed 's/$/,5/' >bare.csv
    skewbench inspect bare.csv --nodes 2 --json out.json
    holds '.keys[0].rows == 12'
    run -1 skewbench inspect bare.csv --nodes 2 --key 2 --fail-on-skew --table t
    says "ALTER TABLE t SET DISTRIBUTED BY (column1);"
}

@test "7 and 7.0 are one value only in a column of numbers" {
    printf 'n,t\n7,7\n7.0,7.0\n8,x\n' >t.csv
    skewbench inspect t.csv --nodes 1 --json out.json
    holds '[.keys[] | .columns[0], .distinct] == ["t", 3, "n", 2]'
}

@test "a table stored by a column starts where inspect says" {
    skewbench generate greenplum --output .
    skewbench inspect sales.csv --nodes 5 --key store_id --json inspected.json
    skewbench predict --nodes 5 --left sales.csv --left-key sale_id --left-stored-by store_id --right sales.csv --right-key sale_id --strategy broadcast --broadcast-side right --json predicted.json
    jq -s . inspected.json predicted.json >out.json
    holds '.[0].keys[0].node_rows == [.[1].joins[0].per_rank[].left_rows]'
}
