/* A probe looks up a vector of keys, lists the rows that are emitted, and makes their columns.
 * Where every row finds one partner, the probe side's columns are not even copied.
 *
 * Repeated keys can turn one vector into many. If an exchange further on pauses the thread among
 * those, the rest of the vector is held until it resumes. */
#include "kernels/base/heartbeat.h"
#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"
#include "mpi/query/operators/join.h"
#include "mpi/query/pipeline.h"

#include <assert.h>

/* The rows of a vector that are emitted, and how far one thread has got with them. */
struct Prober {
    LINE_ALIGNED uint64_t entries[VECTOR_ROWS + BATCH_SLACK];
    uint32_t listed[VECTOR_ROWS];
    size_t count, next;
    size_t paired; /* rows of the next one's run */
    Vectors vectors;
    const VectorBuffer *held;
};

void join_probers_open(JoinOperator *join) {
    QueryExecution *run = join->stream.run;
    const VectorBuffer *held =
        stream_buffers_open(run, run->nodes > 1 ? join->stream.input->width : 0);
    join->probers = execution_take(run, execution_threads(run) * sizeof(Prober));
    for (size_t thread = 0; thread < execution_threads(run); thread++) {
        join->probers[thread].held = &held[thread];
    }
}

static void emit(const JoinOperator *join, JoinSide probed, const uint64_t *refs, size_t count,
                 bool has_repeats) {
    JoinSide halves[SIDES];
    halves[join->probe_side] = probed;
    halves[join->build_side] = (JoinSide){.refs = refs};
    vectors_push(join->push.consumer, join_columns_make(join->columns, halves, count, has_repeats));
}

/* Lists up to a vector of pairs, and returns how many. */
static size_t pair_runs(const HashTable *table, Prober *prober, uint32_t *listed, uint64_t *refs) {
    size_t count = 0;
    size_t next = prober->next;
    size_t paired = prober->paired;
    while (next < prober->count && count < VECTOR_ROWS) {
        const uint64_t *entry = &prober->entries[next];
        bool is_run = *entry & ENTRY_RUN;
        const uint64_t *run = is_run ? table->runs + run_start(*entry) : entry;
        size_t length = is_run ? run_length(*entry) : 1;
        size_t end = min_u64(length, paired + VECTOR_ROWS - count);
        for (; paired < end; paired++, count++) {
            listed[count] = prober->listed[next];
            refs[count] = run[paired];
        }
        next += end == length;
        paired = end == length ? 0 : paired;
    }
    prober->next = next;
    prober->paired = paired;
    return count;
}

/* Returns whether rows are left. */
static bool emit_runs(void *context) {
    const JoinOperator *join = context;
    const BuildTable *table = join_table(join, join->push.node);
    Prober *prober = &join->probers[omp_get_thread_num()];
    /* Only an exchange after the join is waited for. Without one, nothing would resume the join. */
    while (prober->next < prober->count &&
           !(join->push.pausable && pipeline_is_paused(join->stream.run))) {
        uint32_t listed[VECTOR_ROWS];
        uint64_t refs[VECTOR_ROWS];
        size_t count = pair_runs(&table->hashed, prober, listed, refs);
        for (size_t i = 0; table->is_far && i < count; i++) {
            __builtin_prefetch(tuple_at(refs[i]), 0, 2);
        }
        emit(join, (JoinSide){&prober->vectors, listed, NULL}, refs, count, true);
        heartbeat();
    }
    return prober->next < prober->count;
}

/* If no pair of keys differs, the join was exact, including its unmatched rows. Otherwise the query
 * restarts with another hash. */
static void check_keys(const JoinOperator *join, Vectors vectors, const uint64_t *entries) {
    const JoinColumns *columns = join->columns;
    const BuildTable *table = join_table(join, join->push.node);
    bool differ = false;
    for (size_t part = 0; part < columns->join->key_count; part++) {
        const Word *words = vectors.columns[columns->keys[join->probe_side].places[part]];
        size_t place = columns->keys[join->build_side].places[part];
        for (size_t i = 0; i < vectors.count; i++) {
            differ |=
                entries[i] != NO_ROW &&
                words[i] != join_built_word(columns, join_first_row(table, entries[i]), place);
        }
    }
    if (differ) {
        query_fault_set(&join->stream.run->faults.keys_collide, true);
    }
}

typedef struct {
    Vectors vectors;
    const uint64_t *keys;
    size_t found, nulls;
    bool is_null[VECTOR_ROWS];
} LookedUp;

static size_t list_found(Prober *prober, size_t total) {
    LINE_ALIGNED uint64_t places[VECTOR_ROWS + BATCH_SLACK];
    size_t count = loops->list_found(prober->entries, total, places);
    for (size_t i = 0; i < count; i++) {
        prober->entries[i] = prober->entries[places[i]];
        prober->listed[i] = (uint32_t)places[i];
    }
    return count;
}

/* Moves the entries of the rows that are emitted to the front, and returns how many there are. If
 * that is all of them, they may not be listed. */
static size_t list_emitted(const JoinOperator *join, const LookedUp *rows, Prober *prober) {
    const Semantics *semantics = &join->budget->semantics;
    MatchReport report = semantics->reported_rows[join->probe_side];
    bool emits[] = {report == REPORT_UNMATCHED, semantics->emits_pairs || report == REPORT_MATCHED};
    bool drops_nulls = rows->nulls && !semantics->keeps_nulls[join->probe_side];
    size_t total = rows->vectors.count;
    size_t count = emits[true] * rows->found + emits[false] * (total - rows->found);
    if (!join->present_keys && (count == 0 || (count == total && !drops_nulls))) {
        return count;
    }
    if (!join->present_keys && !emits[false]) {
        return list_found(prober, total);
    }
    bool is_emitted[VECTOR_ROWS];
    for (size_t i = 0; i < total; i++) {
        is_emitted[i] = emits[prober->entries[i] != NO_ROW];
    }
    for (size_t i = 0; drops_nulls && i < total; i++) {
        is_emitted[i] &= !rows->is_null[i];
    }
    if (join->present_keys) {
        join_decide_copies(join, rows->vectors, rows->keys, prober->entries, is_emitted);
    }
    count = 0;
    for (uint32_t i = 0; i < total; i++) {
        prober->entries[count] = prober->entries[i];
        prober->listed[count] = i;
        count += is_emitted[i];
    }
    return count;
}

static void start_runs(JoinOperator *join, Prober *prober, Vectors vectors, size_t count) {
    if (count == vectors.count) {
        vector_list_all(prober->listed, count);
    }
    prober->vectors = vectors;
    prober->count = count;
    prober->next = 0;
    if (emit_runs(join)) {
        for (size_t place = 0; place < join->stream.input->width; place++) {
            prober->held->columns[place] = memcpy(
                prober->held->vectors[place], vectors.columns[place], vectors.count * sizeof(Word));
        }
        prober->vectors.columns = prober->held->columns;
    }
}

/* A NULL key needs no care in the lookup, as no table has one. */
static void probe(void *context, Vectors vectors) {
    JoinOperator *join = context;
    const Semantics *semantics = &join->budget->semantics;
    const RowKey *key = &join->columns->keys[join->probe_side];
    const BuildTable *table = join_table(join, join->push.node);
    int thread = omp_get_thread_num();
    Prober *prober = &join->probers[thread];
    uint64_t space[VECTOR_ROWS];
    LookedUp rows;
    assert(prober->next == prober->count);
    rows.vectors = vectors;
    rows.keys = row_key_values(key, vectors, space);
    rows.nulls = row_key_nulls(key, vectors, rows.is_null);
    bool marks = table->shape->is_marked && join->push.purpose != PUSH_SAMPLE;
    rows.found = build_table_look_up(table, rows.keys, vectors.count, marks, prober->entries);
    if (key->count > 1 && rows.found) {
        check_keys(join, vectors, prober->entries);
    }
    join->keyed_rows[thread].count += vectors.count - rows.nulls;
    join->null_rows[thread].count += semantics->keeps_nulls[join->probe_side] ? rows.nulls : 0;

    size_t count = list_emitted(join, &rows, prober);
    if (semantics->emits_pairs && build_table_has_runs(table)) {
        start_runs(join, prober, vectors, count);
    } else {
        emit(join, (JoinSide){&vectors, count < vectors.count ? prober->listed : NULL, NULL},
             prober->entries, count, false);
    }
}

void join_probe(JoinOperator *join, Push push) {
    Pausable pausable = {emit_runs, NULL, join, join->number, push.pausable};
    join->push = push;
    push = push_to(push, probe, join);
    push.pausable = push.pausable ? &pausable : NULL;
    if (push.purpose != PUSH_SAMPLE) {
        meter_enter_all(&join->stream.run->meter, PHASE_PROBE);
    }
    join->stream.input->push(join->stream.input, push);
    join_count_rows(join, join->probe_side, &push);
}
