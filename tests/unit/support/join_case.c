#include "tests/unit/support/join_case.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/model/predict.h"
#include "mpi/verify/verify.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TestTable test_table(const uint64_t *keys, size_t count, uint64_t null_key, int ranks) {
    TestTable table = {memory_new(count, sizeof(NewRow)), count, STORED_BY_COLUMN};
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
                      .speeds = {4e-9, 8e-9}};
}

void join_case_free(JoinCase *test) {
    free(test->tables[LEFT].rows);
    free(test->tables[RIGHT].rows);
}

typedef struct {
    uint64_t left, right;
} Pair;

typedef struct {
    Pair *items;
    size_t count, capacity;
} Pairs;

static void add_pair(Pairs *pairs, uint64_t left, uint64_t right) {
    pairs->items = memory_grow(pairs->items, &pairs->capacity, pairs->count + 1, sizeof(Pair));
    pairs->items[pairs->count++] = (Pair){left, right};
}

static void collect(void *pairs, const uint64_t *left, const uint64_t *right, size_t count) {
#pragma omp critical
    for (size_t i = 0; i < count; i++) {
        add_pair(pairs, left[i], right[i]);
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

static Pairs nested_loop(const TestTable tables[SIDES], JoinType type) {
    Pairs pairs = {0};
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

static bool are_the_right_pairs(const Cluster *cluster, const JoinCase *test, const Pairs *own) {
    Bytes all = cluster_gather_all(cluster, own->items, own->count * sizeof(Pair));
    bool same = true;
    if (cluster->rank == 0) {
        Pairs expected = nested_loop(test->tables, test->spec.type);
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

static void store_tables(const Cluster *cluster, const JoinCase *test, Table tables[SIDES]) {
    for (Side side = LEFT; side < SIDES; side++) {
        const TestTable *source = &test->tables[side];
        tables[side] = store_open(cluster, source->storage, (uint32_t)test->ranks);
        tables[side].total_rows = source->count;
        for (size_t i = 0; source->storage != STORED_BY_COLUMN && i < source->count; i++) {
            source->rows[i].node =
                store_node_of(&tables[side], source->rows[i].row, source->rows[i].is_null);
        }
        store_rows(cluster, &tables[side], source->rows, cluster->rank == 0 ? source->count : 0);
        store_close(cluster, &tables[side]);
    }
}

static bool is_as_predicted(const Cluster *cluster, const JoinCase *test, const JoinSpec *spec,
                            const NodeLoad *own) {
    NodeLoad *real = cluster_gather_all(cluster, own, sizeof *own).data;
    bool same = true;
    Cluster alone;
    if (cluster_first_ranks(cluster, 1, &alone)) {
        Table tables[SIDES];
        store_tables(&alone, test, tables);
        Meter meter = meter_start(NULL, NULL);
        Plan plan = strategy_plan(&alone, tables, spec, &meter);
        KeyCounts counts = predict_count_keys(tables);
        NodeLoad *predicted = predict_loads(tables, &counts, spec, &plan);
        for (int rank = 0; rank < cluster->size; rank++) {
            same &= memcmp(&real[rank], &predicted[rank], offsetof(NodeLoad, peak_bytes)) == 0;
        }
        free(predicted);
        predict_free_counts(&counts);
        plan_free(&plan);
        table_free(&tables[LEFT]);
        table_free(&tables[RIGHT]);
        cluster_close(&alone);
    }
    free(real);
    return same;
}

static const char *run_and_judge(const Cluster *cluster, const JoinCase *test,
                                 const Table tables[SIDES], const JoinSpec *spec,
                                 const Sizing *sizing, uint64_t *rows) {
    JoinMemory memory;
    join_memory_open(&memory, sizing);
    Pairs pairs = {0};
    JoinRun run = join_run(
        cluster, tables, spec, &memory,
        &(JoinTaps){.write = test->skips_nested_loop ? NULL : collect, .write_context = &pairs});
    join_memory_close(&memory);
    *rows = run.answer.rows;
    Answer expected = verify_expected(cluster, tables, spec->type, spec->memory_limit / 8).answer;
    bool has_right_pairs = test->skips_nested_loop || are_the_right_pairs(cluster, test, &pairs);
    bool is_predicted = spec->strategy == &strategy_naive_broadcast ||
                        is_as_predicted(cluster, test, spec, &run.load);
    free(pairs.items);
    cluster_max(cluster, &run.load.peak_bytes, 1);
    if (memcmp(&expected, &run.answer, sizeof expected) != 0) {
        return has_right_pairs ? "the verifier disagrees" : "wrong pairs, and the verifier says so";
    }
    return !has_right_pairs ? "wrong pairs, and the verifier agrees with them"
           : run.load.peak_bytes > sizing->needed_bytes ? "more memory than was said to be needed"
           : !is_predicted                              ? "the prediction differs"
                                                        : "";
}

static CaseOutcome check_on(const Cluster *cluster, const JoinCase *test) {
    JoinSpec spec = test->spec;
    omp_set_num_threads(spec.machine.threads);
    spec.schedule = exchange_schedule(spec.schedule, (uint32_t)cluster->size, true, &spec.machine,
                                      spec.memory_limit);
    Table tables[SIDES];
    store_tables(cluster, test, tables);
    Meter meter = meter_start(NULL, NULL);
    Plan plan = strategy_plan(cluster, tables, &spec, &meter);
    Sizing sizing = sizing_check(cluster, tables, &spec, &plan);
    CaseOutcome outcome = {.fitted = sizing.fits,
                           .passes = sizing.passes,
                           .hot_keys = plan_hot_count(&plan),
                           .partitions = sizing_footprint(&spec, &plan, sizing.passes).partitions};
    if (sizing.fits) {
        snprintf(outcome.problem, sizeof outcome.problem, "%s",
                 run_and_judge(cluster, test, tables, &spec, &sizing, &outcome.rows));
    }
    plan_free(&plan);
    table_free(&tables[LEFT]);
    table_free(&tables[RIGHT]);
    return outcome;
}

CaseOutcome join_case_check(const Cluster *world, const JoinCase *test) {
    CaseOutcome outcome = {0};
    Cluster cluster;
    if (cluster_first_ranks(world, test->ranks, &cluster)) {
        outcome = check_on(&cluster, test);
        cluster_close(&cluster);
    }
    cluster_rest(world);
    cluster_broadcast(world, &outcome, sizeof outcome, 0);
    return outcome;
}
