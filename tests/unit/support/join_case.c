#include "tests/unit/support/join_case.h"

#include "kernels/base/list.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/exec/join.h"
#include "mpi/plan/memory/budget.h"
#include "mpi/predict/predict.h"
#include "mpi/relation/store.h"
#include "mpi/verify/verify.h"
#include "tests/unit/support/support.h"
#include "tests/unit/support/tuples.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TestTable test_table(const uint64_t *keys, size_t count, uint64_t null_key, int ranks) {
    TestTable table = {memory_new(count, sizeof(NewRow)), count, STORED_BY_COLUMN, 0, false};
    for (size_t i = 0; i < count; i++) {
        table.rows[i] =
            (NewRow){{keys[i], i + 1}, 0, (uint32_t)((i + 1) % (size_t)ranks), keys[i] == null_key};
    }
    return table;
}

JoinSpec test_spec(JoinType type, const Strategy *strategy) {
    return (JoinSpec){.type = type,
                      .strategy = strategy,
                      .broadcast_side = SIDES,
                      .seed = 1,
                      .memory_limit = GIB,
                      .machine = {1, 256 * KIB, 4 * MIB},
                      .speeds = speeds_nominal(1)};
}

void join_case_free(JoinCase *test) {
    free(test->tables[LEFT].rows);
    free(test->tables[RIGHT].rows);
}

typedef struct {
    uint64_t left, right;
} Pair;

typedef LIST(Pair) PairList;

static void add_pair(PairList *pairs, uint64_t left, uint64_t right) {
    LIST_ADD(pairs, (Pair){left, right});
}

static void collect(void *pairs, Pairs ids) {
#pragma omp critical
    for (size_t i = 0; i < ids.count; i++) {
        add_pair(pairs, ids.refs[LEFT][i], ids.refs[RIGHT][i]);
    }
}

typedef enum { IS_FALSE, IS_UNKNOWN, IS_TRUE } Truth;

static Truth equals(const NewRow *a, const NewRow *b) {
    return a->is_null || b->is_null ? IS_UNKNOWN : a->row.key == b->row.key ? IS_TRUE : IS_FALSE;
}

/* SQL's `key = ANY (table)`. */
static Truth is_in(const NewRow *row, const TestTable *table) {
    Truth any = IS_FALSE;
    for (size_t i = 0; i < table->count; i++) {
        any = equals(row, &table->rows[i]) > any ? equals(row, &table->rows[i]) : any;
    }
    return any;
}

static PairList nested_loop(const TestTable tables[SIDES], JoinType type) {
    PairList pairs = {0};
    for (size_t l = 0; l < tables[LEFT].count; l++) {
        for (size_t r = 0; type <= JOIN_FULL && r < tables[RIGHT].count; r++) {
            if (equals(&tables[LEFT].rows[l], &tables[RIGHT].rows[r]) == IS_TRUE) {
                add_pair(&pairs, l + 1, r + 1);
            }
        }
        Truth found = is_in(&tables[LEFT].rows[l], &tables[RIGHT]);
        bool keeps_unmatched = type == JOIN_LEFT || type == JOIN_FULL || type == JOIN_ANTI;
        if ((keeps_unmatched && found != IS_TRUE) || (type == JOIN_SEMI && found == IS_TRUE) ||
            (type == JOIN_NOT_IN && found == IS_FALSE)) {
            add_pair(&pairs, l + 1, NO_ROW);
        }
    }
    for (size_t r = 0; (type == JOIN_RIGHT || type == JOIN_FULL) && r < tables[RIGHT].count; r++) {
        if (is_in(&tables[RIGHT].rows[r], &tables[LEFT]) != IS_TRUE) {
            add_pair(&pairs, NO_ROW, r + 1);
        }
    }
    return pairs;
}

static int compare_pairs(const void *a, const void *b) {
    return memcmp(a, b, sizeof(Pair));
}

static bool are_the_right_pairs(const Cluster *cluster, const JoinCase *test, const PairList *own) {
    Bytes all = cluster_gather_all(cluster, own->items, own->count * sizeof(Pair));
    bool same = true;
    if (cluster->rank == 0) {
        PairList expected = nested_loop(test->tables, test->spec.type);
        same = all.size == expected.count * sizeof(Pair);
        if (same && expected.count) {
            qsort(all.data, expected.count, sizeof(Pair), compare_pairs);
            qsort(expected.items, expected.count, sizeof(Pair), compare_pairs);
            same = memcmp(all.data, expected.items, all.size) == 0;
        }
        free(expected.items);
    }
    free(all.data);
    return same;
}

static Row write_tuple(const TestTable *source, Row row, char *place) {
    size_t length = hash_mix(row.ref) % (source->most_payload + 1);
    if (source->most_payload > 4 * KIB) {
        /* Of every magnitude, and the first is as long as can be. */
        length = row.ref == 1 ? source->most_payload : length >> hash_seeded(1, row.ref) % 20;
    }
    length = source->is_fixed ? source->most_payload : length;
    char *payload = memory_new(length, 1);
    for (size_t i = 0; i < length; i++) {
        payload[i] = (char)hash_seeded(row.ref, i);
    }
    Row written = tuple_write(place, row.key, row.ref, payload, length);
    free(payload);
    return written;
}

static Table store_table(const Cluster *cluster, const TestTable *source, int ranks) {
    Table table = store_open(cluster, source->storage, (RowFormat){source->most_payload > 0, 0},
                             (uint32_t)ranks);
    table.total_rows = source->count;
    size_t count = cluster->rank == 0 ? source->count : 0;
    size_t stride = tuple_bytes_for(source->most_payload);
    NewRow *rows = memory_new(count, sizeof *rows);
    char *tuples = memory_new(count, stride);
    for (size_t i = 0; i < count; i++) {
        NewRow *row = memcpy(&rows[i], &source->rows[i], sizeof *row);
        /* Every third NULL stands for a composite key that is NULL only in part. */
        row->row.key = row->is_null && i % 3 ? NULL_KEY : row->row.key;
        row->node = source->storage == STORED_BY_COLUMN
                        ? row->node
                        : store_node_of(&table, row->row.key, row->row.ref);
        row->row =
            source->most_payload ? write_tuple(source, row->row, tuples + i * stride) : row->row;
    }
    store_rows(cluster, &table, rows, count);
    store_close(cluster, &table);
    free(tuples);
    free(rows);
    return table;
}

static void store_tables(const Cluster *cluster, const JoinCase *test, Table tables[SIDES]) {
    tables[LEFT] = store_table(cluster, &test->tables[LEFT], test->ranks);
    tables[RIGHT] = store_table(cluster, &test->tables[RIGHT], test->ranks);
    if (tables[LEFT].storage == STORED_BY_COLUMN && tables[RIGHT].storage == STORED_BY_COLUMN) {
        colocation_observe(cluster, tables, test->spec.memory_limit);
    }
}

/* Blocks send some rows again, which a prediction does not foresee. */
static const char *judge_prediction(const Work *real, const Work *predicted, bool had_blocks) {
    bool same_traffic = real->traffic.bytes_sent == predicted->traffic.bytes_sent &&
                        real->traffic.bytes_received == predicted->traffic.bytes_received;
    if (memcmp(real->rows, predicted->rows, sizeof real->rows) != 0 ||
        real->output_rows != predicted->output_rows || (!same_traffic && !had_blocks)) {
        return "the prediction differs";
    }
    return real->peak_bytes > predicted->peak_bytes ? "more memory than was predicted" : "";
}

static const char *check_prediction(const Cluster *cluster, const JoinCase *test,
                                    const JoinSpec *spec, const Work *real, bool had_blocks) {
    const char *problem = "";
    if (cluster->rank == 0) {
        Cluster alone = cluster_alone();
        Table tables[SIDES];
        store_tables(&alone, test, tables);
        Meter meter = meter_start(NULL, NULL);
        Plan plan = strategy_plan(&alone, tables, spec, &meter);
        KeyCounts counts = key_counts_take(tables);
        Work *predicted = predict_work(tables, &counts, spec, &plan);
        for (int rank = 0; rank < cluster->size && !*problem; rank++) {
            problem = judge_prediction(&real[rank], &predicted[rank], had_blocks);
        }
        free(predicted);
        key_counts_free(&counts);
        plan_free(&plan);
        table_free(&tables[LEFT]);
        table_free(&tables[RIGHT]);
    }
    return problem;
}

static void swap_payloads(const Table *table) {
    const Rows *rows = &table->shards[0].keyed;
    Tuple *with_payload[2] = {0};
    for (size_t i = 0, found = 0; found < 2 && i < rows->count; i++) {
        with_payload[found] = (Tuple *)tuple_at(rows->rows[i].ref);
        found += tuple_words(with_payload[found]) > 0;
    }
    if (with_payload[1]) {
        uint64_t first = with_payload[0]->payload[0];
        with_payload[0]->payload[0] = with_payload[1]->payload[0];
        with_payload[1]->payload[0] = first;
    }
}

static bool repeats(const Cluster *cluster, const Table tables[SIDES], const JoinSpec *spec,
                    PageArena *memory, const JoinRun *first) {
    JoinRun again = join_run(cluster, tables, spec, memory, &(JoinHooks){0}, &(Error){0});
    uint64_t same = answers_equal(again.answer, first->answer) &&
                    memcmp(&again.work, &first->work, sizeof again.work) == 0;
    cluster_min(cluster, &same, 1);
    return same;
}

static const char *run_and_judge(const Cluster *cluster, const JoinCase *test,
                                 const Table tables[SIDES], const JoinSpec *spec,
                                 CaseOutcome *outcome) {
    Answer expected = verify_expected(cluster, tables, spec->type, spec->memory_limit / 8).answer;
    if (test->swaps_payloads) {
        swap_payloads(&tables[LEFT]);
    }
    PageArena memory = {0};
    PairList pairs = {0};
    JoinRun run = join_run(
        cluster, tables, spec, &memory,
        &(JoinHooks){.writer = {test->skips_nested_loop ? NULL : collect, &pairs}}, &(Error){0});
    bool is_steady = !test->runs_twice || repeats(cluster, tables, spec, &memory, &run);
    page_arena_close(&memory);
    Work *works = cluster_gather_all(cluster, &run.work, sizeof run.work).data;
    outcome->rows = run.answer.rows;
    outcome->had_blocks = run.work.passes > outcome->passes;
    for (int rank = 0; rank < cluster->size; rank++) {
        outcome->bytes_sent += works[rank].traffic.bytes_sent;
        outcome->peak_bytes = max_u64(outcome->peak_bytes, works[rank].peak_bytes);
    }
    bool has_right_pairs = test->skips_nested_loop || are_the_right_pairs(cluster, test, &pairs);
    const char *misprediction =
        spec->strategy == &strategy_naive_broadcast
            ? ""
            : check_prediction(cluster, test, spec, works, outcome->had_blocks);
    free(works);
    free(pairs.items);
    if (!answers_equal(expected, run.answer)) {
        return has_right_pairs ? "the verifier disagrees" : "wrong pairs, and the verifier says so";
    }
    return !has_right_pairs ? "wrong pairs, and the verifier agrees with them"
           : outcome->peak_bytes > spec->memory_limit ? "more memory than the limit"
           : !is_steady                               ? "a second run differs"
                                                      : misprediction;
}

static CaseOutcome check_on(const Cluster *cluster, const JoinCase *test) {
    JoinSpec spec = test->spec;
    omp_set_num_threads(test->granted_threads ? test->granted_threads : spec.machine.threads);
    spec.schedule = exchange_schedule(spec.schedule, (uint32_t)cluster->size,
                                      test->host_seed % 4 == 0, &spec.machine);
    Table tables[SIDES];
    store_tables(cluster, test, tables);
    spec.memory_limit =
        test->raises_limit ? needed_limit(cluster, tables, spec) : spec.memory_limit;
    Meter meter = meter_start(NULL, NULL);
    Plan plan = strategy_plan(cluster, tables, &spec, &meter);
    Budget budget = budget_of(&spec, &plan);
    CaseOutcome outcome = {.passes = budget.passes,
                           .hot_keys = plan_hot_count(&plan),
                           .partitions = budget.partitions};
    Error error = {0};
    if (plan_check(&plan, spec.strategy->name, &error) == STATUS_OK && !budget.fits) {
        error_set(&error, STATUS_NO_MEMORY, "it needs %zu bytes, of which the plan has %zu",
                  (size_t)budget.needed_bytes, (size_t)budget.plan_bytes);
    }
    snprintf(outcome.problem, sizeof outcome.problem, "%.150s",
             error.status ? error.message : run_and_judge(cluster, test, tables, &spec, &outcome));
    plan_free(&plan);
    table_free(&tables[LEFT]);
    table_free(&tables[RIGHT]);
    return outcome;
}

CaseOutcome join_case_check(const Cluster *world, const JoinCase *test) {
    CaseOutcome outcome = {0};
    Cluster cluster;
    if (cluster_first_ranks(world, test->ranks, &cluster)) {
        if (test->host_seed) {
            support_invent_hosts(&cluster, test->host_seed);
        }
        outcome = check_on(&cluster, test);
        cluster_close(&cluster);
    }
    cluster_sleeping_barrier(world);
    cluster_broadcast(world, &outcome, sizeof outcome, 0);
    return outcome;
}
