/* The rows that an outer, semi or anti join emits without a partner. */
#include "kernels/base/bits.h"
#include "kernels/base/numbers.h"
#include "mpi/query/operators/join.h"

#include <stdlib.h>

static size_t bitmap_words(const JoinOperator *join, Side side) {
    return match_bits_words(join->plan, &join->budget->semantics, side);
}

/* The grid of a key whose rows of this side are copied, or NULL. */
static const HotKey *copying_grid(const JoinOperator *join, Side side, uint64_t key) {
    const HotKey *hot = plan_hot_key(join->plan, key);
    return hot && hot_key_copies(hot, side) > 1 ? hot : NULL;
}

/* Whether this one of the rank's nodes has the copy that stands for the row. */
static bool has_deciding_copy(const JoinOperator *join, const HotKey *hot, Side side, uint32_t node,
                              Word id) {
    const QueryExecution *run = join->stream.run;
    uint32_t cell = hot_key_node_cell(hot, (uint32_t)run->cluster->rank + node, run->nodes);
    uint32_t copy = hot_key_line(hot, other_side(side), cell);
    return copy == node_of_key((uint64_t)id, hot_key_copies(hot, side));
}

void join_find_present_keys(JoinOperator *join) {
    const Plan *plan = join->plan;
    size_t words = bitmap_words(join, join->probe_side);
    join->present_keys = words ? memory_new(words, sizeof(uint64_t)) : NULL;
    for (size_t number = 0; words && number < plan_hot_count(plan); number++) {
        for (uint32_t node = 0; node < join->built_count && !bits_has(join->present_keys, number);
             node++) {
            LINE_ALIGNED uint64_t entries[BATCH_ROOM];
            if (build_table_look_up(&join->built[node], &plan->hot_keys[number].key, 1, false,
                                    entries)) {
                bits_add(join->present_keys, number);
            }
        }
    }
    if (words) {
        cluster_or(join->stream.run->cluster, join->present_keys, words);
    }
}

void join_decide_copies(const JoinOperator *join, Vectors vectors, const uint64_t *keys,
                        const uint64_t *entries, bool *is_emitted) {
    const Semantics *semantics = &join->budget->semantics;
    Side side = join->probe_side;
    const Word *ids = vectors.columns[join->columns->keys[side].id];
    for (size_t i = 0; i < vectors.count; i++) {
        const HotKey *hot = copying_grid(join, side, keys[i]);
        if (hot) {
            bool is_present = bits_has(join->present_keys, (size_t)(hot - join->plan->hot_keys));
            is_emitted[i] = (semantics->emits_pairs && entries[i] != NO_ROW) ||
                            (is_present == (semantics->reported_rows[side] == REPORT_MATCHED) &&
                             has_deciding_copy(join, hot, side, join->push.node, ids[i]));
        }
    }
}

typedef struct {
    const JoinOperator *join;
    const Push *push;
    uint64_t *matched; /* the bitmap; NULL if no row depends on other ranks */
    StoredRows *output;
} TableReader;

static Word id_of(const JoinOperator *join, Row row) {
    uint16_t place = join->columns->keys[join->build_side].id;
    return place == NO_PLACE ? (Word)row.key : join_built_word(join->columns, row.ref, place);
}

static const size_t NO_BIT = SIZE_MAX;

static size_t bit_of(const JoinOperator *join, Row row) {
    if (plan_copies_all(join->plan, join->build_side)) {
        return (size_t)id_of(join, row);
    }
    const HotKey *hot = copying_grid(join, join->build_side, row.key);
    return hot ? (size_t)(hot - join->plan->hot_keys) : NO_BIT;
}

static void note_matches(const TableReader *reader, uint32_t node, const BuiltRows *read) {
    (void)node;
    for (size_t i = 0; i < read->count; i++) {
        size_t bit =
            read->entries[i] & ENTRY_MATCHED ? bit_of(reader->join, read->rows[i]) : NO_BIT;
        if (bit != NO_BIT) {
            bits_add(reader->matched, bit);
        }
    }
}

/* The one of the rank's nodes that emits a row of this node's table; `node_count` or more if none
 * does. A sample has met too few probe rows to tell, and so takes any row to be due. */
static uint32_t emitting_node(const TableReader *reader, uint32_t node, Row row, bool is_matched) {
    const JoinOperator *join = reader->join;
    const QueryExecution *run = join->stream.run;
    Side side = join->build_side;
    size_t bit = reader->matched ? bit_of(join, row) : NO_BIT;
    is_matched = bit == NO_BIT ? is_matched : bits_has(reader->matched, bit);
    bool is_due =
        reader->push->purpose == PUSH_SAMPLE
            ? push_samples(reader->push, (uint64_t)id_of(join, row))
            : is_matched == (join->budget->semantics.reported_rows[side] == REPORT_MATCHED);
    if (!is_due || bit == NO_BIT) {
        return is_due ? node : run->node_count;
    }
    if (plan_copies_all(join->plan, side)) {
        return join_owner(run, id_of(join, row));
    }
    return has_deciding_copy(join, &join->plan->hot_keys[bit], side, node, id_of(join, row))
               ? node
               : run->node_count;
}

static void store_due_rows(const TableReader *reader, uint32_t node, const BuiltRows *read) {
    const JoinOperator *join = reader->join;
    uint64_t refs[BATCH_ROWS];
    uint32_t nodes[BATCH_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < read->count; i++) {
        refs[count] = read->rows[i].ref;
        nodes[count] = emitting_node(reader, node, read->rows[i], read->entries[i] & ENTRY_MATCHED);
        count += nodes[count] < join->stream.run->node_count;
    }
    JoinSide halves[SIDES] = {0};
    halves[join->build_side].refs = refs;
    uint32_t listed[BATCH_ROWS];
    vector_list_all(listed, count);
    stored_rows_add(reader->output, join_columns_make(join->columns, halves, count, false), listed,
                    nodes, count);
}

static void read_tables(const TableReader *reader,
                        void (*take)(const TableReader *, uint32_t node, const BuiltRows *)) {
    const JoinOperator *join = reader->join;
    for (uint32_t node = 0; node < join->built_count; node++) {
        size_t batches = build_table_batches(&join->built[node]);
#pragma omp parallel for if (batches > 1)
        for (size_t batch = 0; batch < batches; batch++) {
            BuiltRows read;
            build_table_read(&join->built[node], batch, &read);
            take(reader, node, &read);
        }
    }
}

void join_push_build_rows(JoinOperator *join, Push push) {
    QueryExecution *run = join->stream.run;
    if (join->budget->semantics.reported_rows[join->build_side] == REPORT_NONE) {
        return;
    }
    size_t words = bitmap_words(join, join->build_side);
    size_t bytes = words * sizeof(uint64_t);
    TableReader reader = {join, &push,
                          words ? memset(execution_borrow(run, bytes), 0, bytes) : NULL,
                          stored_rows_open(run, join->stream.width, false)};
    if (push.purpose != PUSH_SAMPLE) {
        meter_enter_all(&run->meter, PHASE_SETTLE);
    }
    if (push.purpose != PUSH_SAMPLE && words) {
        read_tables(&reader, note_matches);
        cluster_or(run->cluster, reader.matched, words);
    }
    read_tables(&reader, store_due_rows);
    execution_return(run, reader.matched, bytes);

    if (join->null_output) {
        stream_drain(join->null_output, push);
    }
    VectorStream *due = stored_rows_stream(reader.output);
    push.stride = 1;
    stream_drain(due, push);
    stream_close(due);
}
