#include "tests/unit/support/query_case.h"

#include "kernels/base/memory.h"
#include "mpi/plan/strategy.h"
#include "mpi/verify/verify_query.h"
#include "tests/unit/support/join_case.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

QueryCase query_case_new(int ranks, const Strategy *strategy) {
    return (QueryCase){memory_new(1, sizeof(Query)), .spec = test_spec(JOIN_INNER, strategy),
                       .ranks = ranks};
}

void query_case_free(QueryCase *test) {
    for (size_t scan = 0; scan < MAX_OPERATORS; scan++) {
        free(test->tables[scan].items);
    }
    free(test->query);
}

size_t query_case_scan(QueryCase *test, const Word *words, size_t rows, size_t width) {
    Operator op = {.kind = OPERATOR_SCAN};
    TestRows table = {memory_new(rows, sizeof(TestRow)), rows, rows};
    for (size_t i = 0; i < width; i++) {
        Column column = query_add_column(test->query, "stored");
        columns_add(&op.scan.columns, column);
        for (size_t row = 0; row < rows; row++) {
            table.items[row].words[column] = words[row * width + i];
        }
    }
    size_t number = query_add(test->query, &op);
    test->tables[number] = table;
    return number;
}

/* Each rank brings its share of the rows. */
static void store_scan(const Cluster *cluster, const TestRows *rows, BaseTable *table) {
    size_t first = share_start(rows->count, (uint64_t)cluster->rank, (uint64_t)cluster->size);
    size_t count =
        share_start(rows->count, (uint64_t)cluster->rank + 1, (uint64_t)cluster->size) - first;
    const Columns *columns = &table->scan.columns;
    Word *words = memory_new(count * columns->count, sizeof *words);
    const Word *starts[TEST_COLUMNS];
    for (size_t i = 0; i < columns->count; i++) {
        starts[i] = words + i * count;
        for (size_t row = 0; row < count; row++) {
            words[i * count + row] = rows->items[first + row].words[columns->items[i]];
        }
    }
    base_table_add(cluster, table, starts, NULL, count);
    free(words);
}

typedef struct {
    BaseTable *tables;
    PreparedQuery *prepared;
} Stored;

static Stored store(const Cluster *cluster, const QueryCase *test) {
    BaseTable *tables = memory_new(MAX_OPERATORS, sizeof *tables);
    for (size_t scan = 0; scan < test->query->operator_count; scan++) {
        if (test->query->operators[scan].kind == OPERATOR_SCAN) {
            tables[scan] = base_table_open(cluster, test->query, scan, (uint32_t)test->ranks);
            store_scan(cluster, &test->tables[scan], &tables[scan]);
        }
    }
    return (Stored){tables, query_prepare(cluster, test->query, tables)};
}

static void stored_free(Stored stored) {
    query_release(stored.prepared);
    for (size_t scan = 0; scan < MAX_OPERATORS; scan++) {
        base_table_free(&stored.tables[scan]);
    }
    free(stored.tables);
}

static int compare_rows(const void *a, const void *b) {
    return memcmp(a, b, sizeof(TestRow));
}

static bool are_the_right_rows(const Cluster *cluster, const QueryCase *test, const QueryRun *run) {
    size_t width = test->query->outputs.count;
    Bytes all = cluster_gather_all(cluster, run->rows, run->row_count * width * sizeof(Word));
    TestRows expected = {0};
    bool are_right = cluster->rank > 0 ||
                     (query_nested_loop(test, &expected) && expected.count == run->answer.rows &&
                      all.size == expected.count * width * sizeof(Word));
    if (are_right && expected.count) {
        TestRow *rows = memory_new(expected.count, sizeof *rows);
        for (size_t i = 0; i < expected.count; i++) {
            memcpy(rows[i].words, (const Word *)all.data + i * width, width * sizeof(Word));
        }
        qsort(rows, expected.count, sizeof *rows, compare_rows);
        qsort(expected.items, expected.count, sizeof *rows, compare_rows);
        are_right = memcmp(rows, expected.items, expected.count * sizeof *rows) == 0;
        free(rows);
    }
    free(expected.items);
    free(all.data);
    return are_right;
}

/* `real` has each rank's operators in turn. */
static const char *check_prediction(const QueryCase *test, const JoinSpec *spec,
                                    const OperatorWork *real, QueryAnswer answer) {
    Cluster alone = cluster_alone();
    Stored stored = store(&alone, test);
    QueryRun run = query_predict(stored.prepared, spec, max_u64(spec->memory_limit, GIB),
                                 &(QueryHooks){0}, &(Error){0});
    const char *problem =
        run.answer.checksum != answer.checksum ? "the prediction has other rows" : "";
    size_t operators = test->query->operator_count;
    /* A prediction that doubts the limit is made for a larger one, with a larger sample. */
    for (size_t i = 0; !*problem && !run.exceeds_limit && i < operators * run.node_count; i++) {
        const Work *own = &real[i].work;
        const Work *predicted = &query_work(&run, i % operators, (uint32_t)(i / operators))->work;
        if (own->rows[LEFT] != predicted->rows[LEFT] ||
            own->rows[RIGHT] != predicted->rows[RIGHT] ||
            own->output_rows != predicted->output_rows) {
            problem = "the prediction puts rows on other nodes";
        } else if (own->traffic.bytes_sent != predicted->traffic.bytes_sent ||
                   own->traffic.bytes_received != predicted->traffic.bytes_received) {
            problem = "the prediction sends other bytes";
        }
    }
    query_run_free(&run);
    stored_free(stored);
    return problem;
}

static const char *judge_work(const Cluster *cluster, const QueryCase *test, const JoinSpec *spec,
                              const QueryRun *run, QueryOutcome *outcome) {
    size_t operators = test->query->operator_count;
    OperatorWork *works = cluster_gather_all(cluster, run->works, operators * sizeof *works).data;
    Work *nodes = memory_new((size_t)cluster->size, sizeof *nodes);
    const char *problem = "";
    for (size_t number = 0; number < operators; number++) {
        for (size_t rank = 0; rank < (size_t)cluster->size; rank++) {
            nodes[rank] = works[rank * operators + number].work;
            outcome->bytes_sent[number] += nodes[rank].traffic.bytes_sent;
            problem = nodes[rank].peak_bytes > spec->memory_limit ? "it passed the limit" : problem;
        }
        outcome->passes[number] = nodes->passes;
        outcome->uses_array[number] = run->facts[number].uses_array;
        outcome->merges_first[number] = run->facts[number].merges_first;
        outcome->hot_keys[number] = run->facts[number].hot_key_count;
        outcome->load_ratios[number] =
            work_load_ratio(nodes, (uint32_t)cluster->size, run->facts[number].input_rows);
    }
    if (!*problem && cluster->rank == 0 && spec->strategy != &strategy_naive_broadcast) {
        problem = check_prediction(test, spec, works, run->answer);
    }
    free(nodes);
    free(works);
    return problem;
}

static void run_and_judge(const Cluster *cluster, const QueryCase *test, QueryOutcome *outcome) {
    JoinSpec spec = test->spec;
    spec.schedule = exchange_schedule(spec.schedule, (uint32_t)test->ranks, true, &spec.machine);
    Stored stored = store(cluster, test);
    Error verifying = {0};
    ExpectedOfQuery expected = verify_query(cluster, test->query, stored.tables, GIB, &verifying);
    QueryHooks hooks = {.keeps_rows = !test->skips_nested_loop,
                        .finds_heavy_values = spec.seed % 4 == 0};
    QueryRun run = query_run(stored.prepared, &spec, &hooks, &(Error){0});
    *outcome = (QueryOutcome){"", run.status, run.answer.rows, .needed_bytes = run.needed_bytes,
                              .ample_bytes = query_sufficient_limit(
                                  stored.prepared, expected.operator_rows, spec.machine.threads)};
    const char *problem = run.status == verifying.status || run.status == STATUS_NO_MEMORY
                              ? ""
                              : "the run and the verifier end differently";
    if (run.status == STATUS_OK && !*problem) {
        bool is_right = test->skips_nested_loop || are_the_right_rows(cluster, test, &run);
        bool agrees = run.answer.rows == expected.answer.rows &&
                      run.answer.checksum == expected.answer.checksum;
        problem = judge_work(cluster, test, &spec, &run, outcome);
        problem = !is_right ? agrees ? "wrong rows, and the verifier has them too"
                                     : "wrong rows, and the verifier says so"
                  : !agrees ? "the verifier disagrees"
                            : problem;
    }
    snprintf(outcome->problem, sizeof outcome->problem, "%s", problem);
    query_run_free(&run);
    stored_free(stored);
}

QueryOutcome query_case_check(const Cluster *world, const QueryCase *test) {
    QueryOutcome outcome = {0};
    Cluster subset;
    assert_int_equal(query_check(test->query, &(Error){0}), STATUS_OK);
    omp_set_num_threads(test->spec.machine.threads);
    if (cluster_first_ranks(world, test->ranks, &subset)) {
        run_and_judge(&subset, test, &outcome);
        cluster_close(&subset);
    }
    cluster_sleeping_barrier(world);
    cluster_broadcast(world, &outcome, sizeof outcome, 0);
    return outcome;
}
