/* A modelled join is a lookup: one side's key is unique, and the frequencies of the other's come
 * from lineage.h. */
#include "mpi/query/operators/join.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/predict/modelled/modelled_table.h"
#include "mpi/predict/predict.h"
#include "mpi/query/heavy_values.h"
#include "mpi/query/modelled/modelled.h"
#include "mpi/relation/store.h"

#include <stdlib.h>

Relation *modelled_relation(QueryExecution *run, const Packing *packing, Storage storage,
                            const double *node_rows) {
    Relation *relation = execution_take(run, sizeof *relation);
    *relation = (Relation){relation_open_table(run, packing, false), .packing = *packing};
    relation->table.storage = storage;
    relation->table.is_unordered = false;
    relation->table.shards = memory_new(run->nodes, sizeof(Shard));
    modelled_table_open(&relation->table, false, (RowSource){0});
    ((ModelledTable *)relation->table.model)->sizes = node_rows;
    return relation;
}

uint64_t modelled_key(const QueryExecution *run, size_t number, const Frequencies *frequencies,
                      size_t value) {
    const ColumnHash *hash = run->prepared->operators[number].hash;
    uint64_t key = frequencies->listed[value].key;
    return column_hash_marks_keys(hash, frequencies->width)
               ? column_hash_mark(hash, frequencies_words(frequencies, value), key, run->nodes)
               : key;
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

void modelled_rows_release(ModelledRows *rows, QueryExecution *run) {
    for (Side side = LEFT; side < SIDES; side++) {
        if (rows->held[side]) {
            relation_note_freed(rows->held[side], run);
            table_free(&rows->held[side]->table);
            rows->held[side] = NULL;
        }
    }
}

/* All unique columns have the same values, so storage by any of them is storage by the key. */
static Storage looked_up_storage(const BaseTable *table) {
    const Scan *scan = &table->scan;
    bool is_by_key =
        scan->storage == STORED_BY_COLUMN &&
        table->distribution->frequencies[columns_find(&scan->columns, scan->stored_by.items[0])]
            .is_unique;
    return is_by_key ? STORED_BY_KEY : STORED_BY_ID;
}

typedef struct {
    QueryExecution *run;
    size_t number;
    Side unique, driving;
    Relation *inputs[SIDES];
    uint64_t rows[SIDES];
} ModelledInputs;

/* Returns whether the value has a partner. */
static bool add_value(const ModelledInputs *filling, const Frequencies *keys, size_t value,
                      uint64_t rows) {
    Table *unique = &filling->inputs[filling->unique]->table;
    uint64_t key = modelled_key(filling->run, filling->number, keys, value);
    uint64_t id = (uint64_t)*frequencies_words(keys, value);
    bool has_partner = id >= 1 && id <= filling->rows[filling->unique];
    modelled_table_add(&filling->inputs[filling->driving]->table,
                       (KeyEntry){key, rows, .home = ANY_NODE});
    modelled_table_add(unique,
                       (KeyEntry){key, has_partner, .home = store_node_of(unique, key, id)});
    return has_partner;
}

static void fill_tables(const ModelledInputs *filling, const Frequencies *keys) {
    KeyClass *classes = memory_new(keys->classes.count + 1, sizeof *classes);
    size_t count = 0;
    uint64_t unused = filling->rows[filling->unique];
    double owed = 0;
    for (size_t i = 0; i < frequencies_count(keys); i++) {
        const FrequencyEntry *part = frequencies_entry(keys, i);
        uint64_t rows =
            rng_round_with_carry(&owed, part->share * (double)filling->rows[filling->driving]);
        if (i < frequencies_listed(keys)) {
            unused -= add_value(filling, keys, i, rows);
            continue;
        }
        KeyClass *class = &classes[count++];
        class->keys = (uint64_t)part->values;
        class->rows[filling->driving] = rows;
        class->at_random[filling->driving] = true;
        unused -= class->rows[filling->unique] = min_u64(class->keys, unused);
    }
    classes[count].keys = classes[count].rows[filling->unique] = unused;
    Table tables[SIDES] = {filling->inputs[LEFT]->table, filling->inputs[RIGHT]->table};
    modelled_tables_close(tables, classes, count + (unused > 0), filling->run->spec.seed);
    filling->inputs[LEFT]->table = tables[LEFT];
    filling->inputs[RIGHT]->table = tables[RIGHT];
    free(classes);
}

/* Takes the inputs' rows, and returns how the driving input was colocated. */
static Colocation keep_inputs(ModelledInputs *filling, const JoinColumns *columns,
                              const ModelledRows *earlier) {
    QueryExecution *run = filling->run;
    const Operator *op = &run->query->operators[filling->number];
    ModelledRows inputs[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        inputs[side] = earlier[op->inputs[side]];
        bool drives = side == filling->driving;
        filling->rows[side] = (uint64_t)inputs[side].rows;
        filling->inputs[side] = modelled_relation(
            run, &columns->packings[side],
            drives ? STORED_BY_ID : looked_up_storage(&run->prepared->tables[op->inputs[side]]),
            drives ? inputs[side].node_rows : NULL);
        filling->inputs[side]->layout = inputs[side].layout;
    }
    Frequencies keys = {.width = 1};
    lineage_add_frequencies(
        run->prepared, &(ColumnSelection){.columns = {op->join.keys->columns[filling->driving]}},
        &keys);
    fill_tables(filling, &keys);
    heavy_values_from_model(run, filling->number, filling->driving, &keys,
                            inputs[filling->driving].rows);
    frequencies_free(&keys);
    for (Side side = LEFT; side < SIDES; side++) {
        modelled_rows_release(&inputs[side], run);
        free(inputs[side].node_rows);
    }
    return inputs[filling->driving].colocation;
}

static void predict_nodes(const JoinOperator *join, ModelledRows *output) {
    QueryExecution *run = join->stream.run;
    Work *works = predict_work(join->tables, NULL, &join->spec, join->plan);
    for (uint32_t node = 0; node < run->nodes; node++) {
        join_record_predicted(join, node, works[node]);
        output->rows += output->node_rows[node] = (double)works[node].output_rows;
    }
    output->layout = join->stream.layout;
    free(works);
}

static ModelledRows joined_rows(QueryExecution *run, size_t number, const ModelledRows *earlier) {
    const Operator *op = &run->query->operators[number];
    JoinColumns *columns = join_columns_open(run, number);
    Side unique = lineage_looked_up(run->prepared, op);
    ModelledInputs filling = {run, number, unique, .driving = other_side(unique)};
    ModelledRows output = {memory_new(run->nodes, sizeof(double)),
                           .colocation = keep_inputs(&filling, columns, earlier)};
    execution_charge(run, number);
    for (Side side = LEFT; side < SIDES; side++) {
        if (!run->prepared->operators[op->inputs[side]].stored) {
            relation_note_kept(output.held[side] = filling.inputs[side], run);
        }
    }
    const JoinOperator *join = run->has_failed ? NULL : join_plan(columns, filling.inputs);
    if (join) {
        predict_nodes(join, &output);
        Move move = join->plan->inputs[filling.driving].move;
        Column key = lineage_origin(run->prepared, op->join.keys->columns[filling.driving]);
        if (move != MOVE_STAY) {
            output.colocation = (Colocation){key, join->plan, .is_at_partner = move != MOVE_HASH};
        }
    }
    for (Side side = LEFT; side < SIDES; side++) {
        if (!output.held[side]) {
            table_free(&filling.inputs[side]->table);
        }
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
