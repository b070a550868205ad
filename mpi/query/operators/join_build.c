/* Fills a join's tables from its build side, as that arrives. */
#include "kernels/base/numbers.h"
#include "mpi/query/operators/join.h"

#include <omp.h>
#include <stdlib.h>

void join_count_rows(const JoinOperator *join, Side side, const Push *push) {
    const QueryExecution *run = join->stream.run;
    uint64_t keyed = thread_counts_take(run, join->keyed_rows);
    uint64_t nulls = thread_counts_take(run, join->null_rows);
    if (push->purpose == PUSH_FIRST) {
        Work *work = &query_work(run->result, join->number, push->node)->work;
        work->keyed[side].rows += keyed;
        work->rows[side] += keyed + nulls;
    }
}

/* They match nothing, so their output is made at once. */
static void keep_null_rows(const JoinOperator *join, Vectors vectors, const bool *is_null) {
    const QueryExecution *run = join->stream.run;
    const RowKey *key = &join->columns->keys[join->build_side];
    bool is_everywhere =
        join->tables[join->build_side].distribution.is_replicated && run->nodes > 1;
    uint32_t listed[VECTOR_ROWS];
    uint32_t nodes[VECTOR_ROWS];
    size_t count = 0;
    for (uint32_t i = 0; i < vectors.count; i++) {
        listed[count] = i;
        nodes[count] = is_everywhere ? join_owner(run, vectors.columns[key->id][i]) : run->node;
        count += is_null[i] && nodes[count] < run->node_count;
    }
    JoinSide halves[SIDES] = {0};
    halves[join->build_side] = (JoinSide){&vectors, listed, NULL};
    Vectors output = join_columns_make(join->columns, halves, count, false);
    vector_list_all(listed, count);
    stored_rows_add(join->null_keys, output, listed, nodes, count);
}

static void add_keyed_rows(const JoinOperator *join, Vectors vectors) {
    const KeptColumns *kept = &join->columns->kept[join->build_side];
    const Word *words[MAX_QUERY_COLUMNS];
    for (size_t word = 0; word < join->budget->table.width; word++) {
        words[word] = vectors.columns[kept->places[word]];
    }
    uint64_t space[VECTOR_ROWS];
    build_table_add(join_table(join, join->stream.run->node),
                    row_key_values(&join->columns->keys[join->build_side], vectors, space),
                    (Vectors){words, vectors.count});
    join->keyed_rows[omp_get_thread_num()].count += vectors.count;
}

static void take_rows(void *context, Vectors vectors) {
    const JoinOperator *join = context;
    bool is_null[VECTOR_ROWS];
    if (row_key_nulls(&join->columns->keys[join->build_side], vectors, is_null) == 0) {
        add_keyed_rows(join, vectors);
        return;
    }
    if (join->null_keys) {
        keep_null_rows(join, vectors, is_null);
    }
    uint32_t listed[VECTOR_ROWS];
    size_t count = 0;
    for (uint32_t i = 0; i < vectors.count; i++) {
        listed[count] = i;
        count += !is_null[i];
    }
    add_keyed_rows(join, vectors_select(vectors, join->build_input->width, listed, count,
                                        &join->keyed_buffers[omp_get_thread_num()]));
}

/* A key of several columns is joined by its hash. If all rows of one hash have the same key, a
 * probe need compare its own with only one of them. */
static bool keys_collide(const JoinOperator *join, const BuildTable *table, size_t batch) {
    const RowKey *key = &join->columns->keys[join->build_side];
    BuiltRows read;
    build_table_read(table, batch, &read);
    bool differ = false;
    for (size_t i = 0; i < read.count; i++) {
        for (size_t part = 0; read.entries[i] & ENTRY_RUN && part < key->count; part++) {
            differ |= join_built_word(join->columns, read.rows[i].ref, key->places[part]) !=
                      join_built_word(join->columns, join_first_row(table, read.entries[i]),
                                      key->places[part]);
        }
    }
    return differ;
}

static void close_table(const JoinOperator *join, BuildTable *table) {
    QueryExecution *run = join->stream.run;
    build_table_close(table);
    run->result->facts[join->number].uses_array &= table->array.slots != NULL;
    if (join->budget->needs_its_array && !table->array.slots) {
        run->faults.lost_array = join->number + 1;
    }
    bool may_collide = join->columns->join->key_count > 1 && build_table_has_runs(table);
    size_t batches = may_collide ? build_table_batches(table) : 0;
#pragma omp parallel for if (batches > 1)
    for (size_t batch = 0; batch < batches; batch++) {
        if (keys_collide(join, table, batch)) {
            query_fault_set(&run->faults.keys_collide, true);
        }
    }
}

/* Called for each node once its table is complete. */
static void note_table(JoinOperator *join, const Push *push, uint64_t rows) {
    QueryExecution *run = join->stream.run;
    const BuildTable *table = join_table(join, push->node);
    join->keyed_rows->count = rows;
    join->null_rows->count = join->null_output ? join->null_output->stored_rows[push->node] : 0;
    join_count_rows(join, join->build_side, push);

    BuildShape shape = join->budget->table;
    shape.key_range = table->array.slots ? shape.key_range : 0;
    uint64_t most = build_table_bytes(&shape, rows);
    execution_predict_memory(run, push->node, most);
    join->held_bytes[push->node] = build_table_kept_bytes(&shape, rows);
    execution_predict_held(run, push->node, (int64_t)join->held_bytes[push->node]);
}

static void open_tables(JoinOperator *join) {
    QueryExecution *run = join->stream.run;
    int threads = run->spec.machine.threads;
    join->built_count = plan_copies_all(join->plan, join->build_side) ? 1 : run->node_count;
    join->built = memory_new(join->built_count, sizeof *join->built);
    join->held_bytes = memory_new(run->node_count, sizeof *join->held_bytes);
    join->shares = memory_aligned((size_t)threads * sizeof *join->shares);
    for (int thread = 0; thread < threads; thread++) {
        join->shares[thread] =
            (BuildShare){slabs_open(run->pool, threads), .words = slabs_open(run->pool, threads)};
    }
    for (BuildTable *table = join->built; table < join->built + join->built_count; table++) {
        *table = (BuildTable){&join->budget->table, run->pool, join->shares, .threads = threads};
        build_table_open(table);
    }
    if (join->budget->semantics.keeps_nulls[join->build_side] &&
        join->columns->keys[join->build_side].null_parts) {
        join->null_keys = stored_rows_open(run, join->stream.width, false);
    }
}

void join_build(JoinOperator *join, PushPurpose purpose) {
    QueryExecution *run = join->stream.run;
    Phase phase = run->meter.phase;
    meter_enter_all(&run->meter, purpose == PUSH_SAMPLE ? phase : PHASE_BUILD);
    open_tables(join);
    uint64_t *rows = memory_new(join->built_count, sizeof *rows);
    Push push = {{take_rows, join}, .purpose = purpose, .stride = 1};
    for (push.node = 0; push.node < run->node_count; push.node++) {
        join->build_input->push(join->build_input, push);
        rows[join_table(join, push.node) - join->built] +=
            thread_counts_take(run, join->keyed_rows);
        if (join->built_count > 1 || push.node + 1 == run->node_count) {
            close_table(join, join_table(join, push.node));
        }
    }
    join->null_output = join->null_keys ? stored_rows_stream(join->null_keys) : NULL;
    for (push.node = 0; push.node < run->node_count; push.node++) {
        note_table(join, &push, rows[join_table(join, push.node) - join->built]);
    }
    free(rows);

    execution_note_memory(run);
    for (size_t thread = 0; !join->budget->table.is_marked && thread < execution_threads(run);
         thread++) {
        slabs_give_back(&join->shares[thread].keys);
    }
    join_find_present_keys(join);
    execution_can_continue(run);
    meter_enter_all(&run->meter, phase);
}

void join_drop_tables(JoinOperator *join) {
    QueryExecution *run = join->stream.run;
    if (!join->built) {
        return;
    }
    execution_note_memory(run);
    for (uint32_t node = 0; node < run->node_count; node++) {
        build_table_free(join_table(join, node));
        execution_predict_held(run, node, -(int64_t)join->held_bytes[node]);
    }
    for (size_t thread = 0; thread < execution_threads(run); thread++) {
        slabs_give_back(&join->shares[thread].keys);
        slabs_give_back(&join->shares[thread].words);
    }
    stream_close(join->null_output);
    free(join->present_keys);
    free(join->shares);
    free(join->held_bytes);
    free(join->built);
    join->built = NULL;
}
