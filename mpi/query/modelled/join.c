/* A modelled join is a lookup: one side's key is unique, and the frequencies of the other's come
 * from lineage.h. */
#include "mpi/query/operators/join.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/predict/modelled/join_histogram.h"
#include "mpi/predict/predict.h"
#include "mpi/query/heavy_values.h"
#include "mpi/query/modelled/modelled.h"
#include "mpi/query/stream_table.h"
#include "mpi/relation/store.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

Table modelled_input(Table table, Storage storage, const double *node_rows) {
    table.storage = storage;
    table.shards = memory_new(table.nodes, sizeof(Shard));
    modelled_table_open(&table, false, (RowSource){0});
    ((ModelledTable *)table.model)->sizes = node_rows;
    return table;
}

static ModelledRows scanned_rows(const QueryExecution *run, size_t number) {
    const BaseTable *table = &run->prepared->tables[number];
    ModelledRows rows = {memory_new(run->nodes, sizeof(double)), .rows = (double)table->total_rows};
    Table by_id = {.storage = STORED_BY_ID, .nodes = run->nodes, .total_rows = table->total_rows};
    for (uint32_t node = 0; node < run->nodes; node++) {
        rows.node_rows[node] = (double)table_rows_on(&by_id, node);
    }
    if (table->scan.storage == STORED_BY_COLUMN) {
        rows.layout = layout_by(table->scan.stored_by.items, table->scan.stored_by.count,
                                run->prepared->operators[number].hash, NULL);
    }
    return rows;
}

/* All unique columns have the same values, so storage by any of them is storage by the key. */
static Storage looked_up_storage(const BaseTable *table) {
    const Scan *scan = &table->scan;
    bool is_by_key =
        scan->storage == STORED_BY_COLUMN &&
        table->distribution->columns[columns_find(&scan->columns, scan->stored_by.items[0])]
            .is_unique;
    return is_by_key ? STORED_BY_KEY : STORED_BY_ID;
}

/* The frequencies of a unique column, for the values and classes of the keys that look it up. */
static Frequencies partners_of(const Frequencies *keys, const BaseTable *table, Column unique) {
    Frequencies partners = {.width = 1};
    double rows = (double)table->total_rows;
    double unused = rows;
    for (size_t i = 0; i < frequencies_listed(keys); i++) {
        uint64_t id = lineage_find(table, unique, *frequencies_words(keys, i));
        frequencies_add_value(&partners, frequencies_words(keys, i), id ? 1 / rows : 0)->id = id;
        unused -= id > 0;
    }
    for (size_t i = 0; i <= keys->classes.count; i++) {
        double values = i < keys->classes.count ? keys->classes.items[i].values : unused;
        frequencies_add_class(
            &partners, (FrequencyEntry){.values = values, .share = fmin(values, unused) / rows});
        unused -= fmin(values, unused);
    }
    return partners;
}

static void model_inputs(JoinOperator *join, Side unique, const ModelledRows inputs[SIDES]) {
    QueryExecution *run = join->stream.run;
    const Operator *op = &run->query->operators[join->number];
    Side driving = other_side(unique);
    Frequencies keys[SIDES] = {{.width = 1}, {.width = 1}};
    lineage_add_frequencies(run->prepared,
                            &(ColumnSelection){.columns = {op->join.keys->columns[driving]}},
                            &keys[driving]);
    keys[unique] = partners_of(&keys[driving], &run->prepared->tables[op->inputs[unique]],
                               op->join.keys->columns[unique]);
    JoinHistogram histogram = {0};
    for (Side side = LEFT; side < SIDES; side++) {
        size_t input = op->inputs[side];
        Table table = stream_table_open(run, &join->columns->keys[side],
                                        run->prepared->operators[input].handed.count, false);
        table.is_produced =
            inputs[side].is_produced && inputs[side].rows > inputs[other_side(side)].rows;
        histogram.sides[side] = (JoinHistogramSide){&keys[side], .rows = inputs[side].rows};
        join->tables[side] =
            side == unique
                ? modelled_input(table, looked_up_storage(&run->prepared->tables[input]), NULL)
                : modelled_input(table, STORED_BY_ID, inputs[side].node_rows);
    }
    join_histogram_fill(&histogram, run->spec.seed, join->tables);
    heavy_values_from_model(run, join->number, driving, &keys[driving], inputs[driving].rows);
    frequencies_free(&keys[LEFT]);
    frequencies_free(&keys[RIGHT]);
}

/* The table is held to the end, as it is if the probe side is the one that drives the query. */
static void predict_nodes(const JoinOperator *join, const ModelledRows inputs[SIDES],
                          ModelledRows *output) {
    QueryExecution *run = join->stream.run;
    const Budget *budget = join->budget;
    Work *works = predict_work(join->tables, NULL, &join->spec, join->plan);
    for (uint32_t node = 0; node < run->nodes; node++) {
        Work *work = &query_work(run->result, join->number, node)->work;
        *work = works[node];
        work->scanned_rows =
            (uint64_t)(inputs[LEFT].node_rows[node] + inputs[RIGHT].node_rows[node]);
        execution_predict_memory(run, node, work->peak_bytes);
        uint64_t table = build_table_kept_bytes(&budget->table, work->keyed[join->build_side].rows /
                                                                    budget->passes);
        execution_predict_held(
            run, node, (int64_t)(table + exchange_channel_bytes(budget->keyed[join->probe_side])));
        output->rows += output->node_rows[node] = (double)work->output_rows;
    }
    join_claim_room(join, 1);
    output->layout = join->stream.layout;
    free(works);
}

static ModelledRows joined_rows(QueryExecution *run, size_t number, const ModelledRows *earlier) {
    const Operator *op = &run->query->operators[number];
    const ModelledRows inputs[SIDES] = {earlier[op->inputs[LEFT]], earlier[op->inputs[RIGHT]]};
    assert(inputs[LEFT].node_rows && inputs[RIGHT].node_rows); /* inputs precede their operator */
    Side driving = other_side(lineage_looked_up(run->prepared, op));
    ModelledRows output = {memory_new(run->nodes, sizeof(double)),
                           .colocation = inputs[driving].colocation, .is_produced = true};
    execution_charge(run, number);
    JoinOperator *join = join_new(run, number);
    model_inputs(join, other_side(driving), inputs);
    if (join_plan(join, (RowLayout[]){inputs[LEFT].layout, inputs[RIGHT].layout}) &&
        predict_check(join->tables, &join->spec, join->plan, run->error) == STATUS_OK &&
        join_count_passes(join, inputs[join->probe_side].passes)) {
        output.passes = join->stream.passes;
        predict_nodes(join, inputs, &output);
        Move move = join->plan->inputs[driving].move;
        Column key = lineage_origin(run->prepared, op->join.keys->columns[driving]);
        if (move != MOVE_STAY) {
            output.colocation = (Colocation){key, join->plan, .is_at_partner = move != MOVE_HASH};
        }
    }
    for (Side side = LEFT; side < SIDES; side++) {
        table_free(&join->tables[side]);
        free(inputs[side].node_rows);
    }
    return output;
}

ModelledRows modelled_rows(QueryExecution *run, size_t last) {
    ModelledRows rows[MAX_OPERATORS] = {0};
    for (size_t number = 0; number <= last; number++) {
        rows[number] = run->query->operators[number].kind == OPERATOR_SCAN
                           ? scanned_rows(run, number)
                           : joined_rows(run, number, rows);
    }
    return rows[last];
}
