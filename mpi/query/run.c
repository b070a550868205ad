/* A run is optimistic in three ways: it keeps a sum in one word, it joins a key of several columns
 * by its hash, and it may plan as if dense keys did not repeat. Each is checked on every
 * row. If one fails the run restarts, and the lost time counts. */
#include "mpi/query/run.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/query/heavy_values.h"
#include "mpi/query/modelled/modelled.h"
#include "mpi/query/operators/operators.h"
#include "mpi/query/pricing.h"

#include <omp.h>
#include <stdlib.h>

typedef struct {
    _Alignas(64) QueryAnswer answer;
} ResultShare;

typedef struct {
    QueryExecution *run;
    uint16_t places[MAX_QUERY_COLUMNS]; /* of the outputs in the root's stream */
    ResultShare *shares;
    size_t word_capacity, node_capacity;
    uint32_t node;
} ResultSink;

static void keep_rows(ResultSink *sink, Vectors vectors) {
    QueryRun *result = sink->run->result;
    size_t width = sink->run->query->outputs.count;
    result->rows = memory_grow(result->rows, &sink->word_capacity,
                               (result->row_count + vectors.count) * width, sizeof(Word));
    result->row_nodes = memory_grow(result->row_nodes, &sink->node_capacity,
                                    result->row_count + vectors.count, sizeof(Word));
    for (size_t i = 0; i < vectors.count; i++, result->row_count++) {
        result->row_nodes[result->row_count] = sink->node;
        for (size_t output = 0; output < width; output++) {
            result->rows[result->row_count * width + output] =
                vectors.columns[sink->places[output]][i];
        }
    }
}

static void take_result(void *context, Vectors vectors) {
    ResultSink *sink = context;
    uint64_t digests[VECTOR_ROWS];
    for (size_t i = 0; i < vectors.count; i++) {
        digests[i] = ROW_DIGEST_START;
    }
    for (size_t output = 0; output < sink->run->query->outputs.count; output++) {
        const Word *words = vectors.columns[sink->places[output]];
        for (size_t i = 0; i < vectors.count; i++) {
            digests[i] = row_digest_add(digests[i], words[i]);
        }
    }
    QueryAnswer answer = sink->shares[omp_get_thread_num()].answer;
    for (size_t i = 0; i < vectors.count; i++) {
        answer.checksum += digests[i];
    }
    answer.rows += vectors.count;
    sink->shares[omp_get_thread_num()].answer = answer;
    if (sink->run->hooks->keeps_rows) {
#pragma omp critical(result_rows)
        keep_rows(sink, vectors);
    }
}

static void make_result(QueryExecution *run) {
    const Query *query = run->query;
    size_t threads = (size_t)run->spec.machine.threads;
    ResultSink sink = {run, .shares = execution_take(run, threads * sizeof(ResultShare))};
    for (size_t i = 0; i < query->outputs.count; i++) {
        sink.places[i] = (uint16_t)columns_find(&run->prepared->operators[query_root(query)].handed,
                                                query->outputs.items[i]);
    }
    VectorStream *root = operator_open(run, query_root(query));
    for (uint32_t node = 0; node < run->node_count; node++) {
        sink.node = (uint32_t)run->cluster->rank + node;
        root->push(root, (Push){{take_result, &sink}, .stride = 1, .node = node});
    }
    run->result->layout = root->layout;
    stream_close(root);
    QueryAnswer *answer = &run->result->answer;
    for (size_t thread = 0; thread < threads; thread++) {
        answer->rows += sink.shares[thread].answer.rows;
        answer->checksum += sink.shares[thread].answer.checksum;
    }
    execution_can_continue(run);
    cluster_sum(run->cluster, (uint64_t *)answer, sizeof *answer / sizeof(uint64_t));
    execution_charge(run, query_root(query));
    meter_enter_all(&run->meter, PHASE_NONE);
}

/* A replicated table is scanned by every node, and counts once. */
static uint64_t input_rows_on_rank(const QueryExecution *run, size_t number) {
    const Operator *op = &run->query->operators[number];
    uint64_t rows = 0;
    for (uint32_t node = 0; node < run->node_count; node++) {
        const Work *work = &query_work(run->result, number, node)->work;
        rows += work->scanned_rows + (op->kind == OPERATOR_AGGREGATE ? work->rows[LEFT] : 0);
    }
    for (Side side = LEFT; run->cluster->rank > 0 && side < operator_input_count(op); side++) {
        const BaseTable *table = &run->prepared->tables[op->inputs[side]];
        rows -= table->scan.storage == STORED_REPLICATED ? min_u64(table->total_rows, rows) : 0;
    }
    return rows;
}

/* Combines the facts of which each rank knows a part, so that all ranks have the same. */
static void share_facts(QueryExecution *run, size_t number) {
    OperatorFacts *facts = &run->result->facts[number];
    if (run->query->operators[number].kind != OPERATOR_SCAN) {
        uint64_t sums[] = {input_rows_on_rank(run, number), !facts->uses_array};
        cluster_sum(run->cluster, sums, LENGTH(sums));
        facts->input_rows += sums[0];
        facts->uses_array = sums[1] == 0;
    }
    if (run->hooks->finds_heavy_values && !run->has_failed) {
        heavy_values_report(run, number);
    }
    heavy_values_free(run->samples[number][LEFT]);
    heavy_values_free(run->samples[number][RIGHT]);
}

static void price(const QueryExecution *run, size_t number) {
    const QueryHooks *hooks = run->hooks;
    if (run->has_failed || run->query->operators[number].kind == OPERATOR_SCAN) {
        return;
    }
    if (hooks->speeds) {
        run->result->facts[number].forecast = pricing_forecast(run, number, hooks->speeds);
    }
    if (hooks->step_counts) {
        pricing_step_counts(&hooks->step_counts[number], run, number,
                            query_work(run->result, number, 0));
    }
}

typedef struct {
    PreparedQuery *prepared;
    const JoinSpec *spec;
    const QueryHooks *hooks;
    bool predicts, sums_are_wide;
    uint64_t hashed_joins;
    double start;
    uint64_t wire_before;
    double phase_seconds[PHASES];
} Attempts;

static QueryFaults attempt(Attempts *attempts, QueryRun *result, Error *error) {
    PreparedQuery *prepared = attempts->prepared;
    size_t operators = prepared->query->operator_count;
    QueryExecution run = execution_open(prepared, attempts->spec, attempts->hooks);
    *result = (QueryRun){.facts = memory_new(operators, sizeof(OperatorFacts)),
                         .node_count = run.node_count,
                         .works = memory_new(operators * run.node_count, sizeof(OperatorWork))};
    run.result = result;
    run.error = error;
    run.sums_are_wide = attempts->sums_are_wide;
    run.hashed_joins = attempts->hashed_joins;
    run.predicts = attempts->predicts;
    run.held_bytes = run.predicts ? memory_new(run.nodes, sizeof(uint64_t)) : NULL;
    if (prepared->tables->distribution) {
        modelled_aggregate(&run, query_root(prepared->query));
    } else {
        make_result(&run);
    }
    result->wire_bytes = cluster_wire_bytes(run.cluster) - attempts->wire_before;
    result->seconds = cluster_slowest(run.cluster, omp_get_wtime() - attempts->start);
    for (Phase phase = 0; phase < PHASES; phase++) {
        result->phase_seconds[phase] = attempts->phase_seconds[phase] += run.meter.seconds[phase];
    }
    for (size_t number = 0; number < operators; number++) {
        share_facts(&run, number);
        price(&run, number);
    }
    execution_close(&run);
    return run.faults;
}

static void open_memory(PreparedQuery *prepared, uint64_t limit) {
    if (prepared->pool_limit != limit || !prepared->pool.range.base) {
        query_drop_pages(prepared);
        pool_open(&prepared->pool, limit);
        prepared->pool_limit = limit;
    }
}

static QueryRun run_to_the_end(Attempts attempts, uint64_t own_bytes, Error *error) {
    PreparedQuery *prepared = attempts.prepared;
    open_memory(prepared, own_bytes);
    cluster_barrier(prepared->cluster);
    attempts.start = omp_get_wtime();
    attempts.wire_before = cluster_wire_bytes(prepared->cluster);
    QueryRun result;
    QueryFaults faults = attempt(&attempts, &result, error);
    while (faults.lost_array ||
           (!faults.needed_bytes && (faults.keys_collide || faults.words_overflow))) {
        attempts.hashed_joins |= faults.lost_array ? (uint64_t)1 << (faults.lost_array - 1) : 0;
        prepared->salt += faults.keys_collide > 0;
        attempts.sums_are_wide |= faults.words_overflow > 0;
        query_run_free(&result);
        faults = attempt(&attempts, &result, error);
    }
    if (faults.overflowing_sum && !faults.needed_bytes) {
        query_report_overflow(prepared->query, (Column)faults.overflowing_sum, error);
    }
    result.needed_bytes = faults.needed_bytes;
    result.exceeds_limit = faults.has_too_many_passes;
    result.status = faults.needed_bytes ? STATUS_NO_MEMORY : error->status;
    return result;
}

QueryRun query_run(PreparedQuery *prepared, const JoinSpec *spec, const QueryHooks *hooks,
                   Error *error) {
    return run_to_the_end((Attempts){prepared, spec, .hooks = hooks}, spec->memory_limit, error);
}

static uint64_t peak_bytes(const PreparedQuery *prepared, const QueryRun *run) {
    uint64_t peak = 0;
    for (size_t i = 0; i < prepared->query->operator_count * run->node_count; i++) {
        peak = max_u64(peak, run->works[i].work.peak_bytes);
    }
    return peak;
}

/* A run on one node says exactly whether the query fits a limit. */
static QueryRun predict_within(PreparedQuery *prepared, JoinSpec spec, uint64_t own_bytes,
                               const QueryHooks *hooks, Error *error) {
    if (prepared->nodes > 1 || prepared->tables->distribution) {
        QueryRun run =
            run_to_the_end((Attempts){prepared, &spec, hooks, .predicts = true}, own_bytes, error);
        /* A real pool needs more than it holds, for fragmentation and the unused ends of slabs. */
        uint64_t peak = peak_bytes(prepared, &run);
        run.exceeds_limit |= peak + peak / 4 > spec.memory_limit;
        return run;
    }
    bool is_limited = spec.memory_limit < own_bytes;
    spec.memory_limit = min_u64(spec.memory_limit, own_bytes);
    QueryRun run = query_run(prepared, &spec, hooks, error);
    run.exceeds_limit = is_limited && run.status == STATUS_NO_MEMORY;
    return run;
}

/* A query that is held back takes more passes and smaller buffers, and so shows little of what it
 * needs. The search for a limit starts from what it takes without one. */
QueryRun query_predict(PreparedQuery *prepared, const JoinSpec *spec, uint64_t own_bytes,
                       const QueryHooks *hooks, Error *error) {
    JoinSpec trial = *spec;
    QueryRun run = predict_within(prepared, trial, own_bytes, hooks, error);
    if (!run.exceeds_limit) {
        return run;
    }
    query_run_free(&run);
    trial.memory_limit = (uint64_t)1 << 62;
    run = predict_within(prepared, trial, own_bytes, hooks, error);
    trial.memory_limit = max_u64(peak_bytes(prepared, &run), spec->memory_limit);
    for (bool is_short = run.status == STATUS_OK; is_short; is_short = run.exceeds_limit) {
        trial.memory_limit += trial.memory_limit / 3;
        query_run_free(&run);
        run = predict_within(prepared, trial, own_bytes, hooks, error);
    }
    run.exceeds_limit = true;
    run.needed_limit = trial.memory_limit;
    return run;
}

void query_run_drop_rows(QueryRun *run) {
    free(run->rows);
    free(run->row_nodes);
    run->rows = run->row_nodes = NULL;
    run->row_count = 0;
}

void query_run_free(QueryRun *run) {
    query_run_drop_rows(run);
    free(run->facts);
    free(run->works);
    *run = (QueryRun){0};
}
