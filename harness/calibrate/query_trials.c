/* Small queries that exercise the steps that only queries have: exchanging and probing vectors,
 * producing columns, and each method of merging groups. All read the same two tables. */
#include "datasets/queries/builtin.h"
#include "harness/calibrate/trials.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/plan/strategy.h"
#include "mpi/query/run.h"

#include <stdlib.h>

enum { EVENTS, ITEMS, ITEM_KINDS };
enum { EVENTS_PER_ITEM = 8, KIND_COUNT = 500 };

static void sum_by(QueryBuilder *builder, size_t input, const char *group) {
    builder_aggregate(builder, input, (const char *[]){group, NULL});
    builder_result(builder, "total", FUNCTION_SUM, "events.amount");
}

static void by_kind(QueryBuilder *builder) {
    sum_by(builder, EVENTS, "events.kind");
}

static void by_item(QueryBuilder *builder) {
    sum_by(builder, EVENTS, "events.item");
}

static void by_code(QueryBuilder *builder) {
    sum_by(builder, EVENTS, "events.code");
}

static void by_item_and_code(QueryBuilder *builder) {
    builder_aggregate(builder, EVENTS, (const char *[]){"events.item", "events.code", NULL});
    builder_result(builder, "total", FUNCTION_SUM, "events.amount");
}

static void distinct_items(QueryBuilder *builder) {
    sum_by(builder, EVENTS, "events.code");
    builder_result(builder, "items", FUNCTION_COUNT_DISTINCT, "events.item");
}

static size_t join_items(QueryBuilder *builder) {
    return builder_join(builder, JOIN_INNER, EVENTS, "events.item", ITEMS, "items.item");
}

static void one_join(QueryBuilder *builder) {
    sum_by(builder, join_items(builder), "items.kind");
}

static void two_joins(QueryBuilder *builder) {
    sum_by(builder,
           builder_join(builder, JOIN_INNER, join_items(builder), "items.kind", ITEM_KINDS,
                        "kinds.kind"),
           "kinds.family");
}

typedef struct {
    void (*build)(QueryBuilder *builder);
    size_t tables;
    uint32_t nodes;
    double rows; /* as a fraction of the trial set's rows */
    const Strategy *strategy;
    bool hashes_items;  /* their key is sparse, as a code always is */
    bool has_few_items; /* so that their table is in cache, and few events have one */
} QueryShape;

/* A brief calibration runs only the first five. */
static const QueryShape SHAPES[] = {
    {two_joins, 3, 4, 0.3, &strategy_redistribute, .hashes_items = true},
    {distinct_items, 1, 4, 0.2, .strategy = &strategy_redistribute},
    {two_joins, 3, 1, 0.5, .strategy = &strategy_redistribute},
    {one_join, 2, 1, 1, &strategy_redistribute, true, true},
    {one_join, 2, 2, 1, &strategy_filter, true, true},
    {one_join, 2, 2, 0.5, .strategy = &strategy_redistribute},
    {one_join, 2, 1, 1, &strategy_redistribute, .hashes_items = true},
    {two_joins, 3, 2, 0.5, .strategy = &strategy_balanced},
    {by_kind, 1, 4, 0.5, .strategy = &strategy_redistribute},
    {by_item, 1, 2, 0.5, .strategy = &strategy_redistribute},
    {by_code, 1, 4, 0.5, .strategy = &strategy_redistribute},
    {by_item_and_code, 1, 1, 0.3, .strategy = &strategy_redistribute},
};

enum { BRIEF_SHAPES = 5 };

static BuiltinQuery query_of(const TrialSet *trials, const QueryShape *shape) {
    uint64_t rows = (uint64_t)(shape->rows * (double)trials->rows);
    BuiltinQuery query = {
        "trial",
        {{"events", rows,
          .columns = {{"item", &uniform_column, .first = 1, .per = EVENTS_PER_ITEM, .of = EVENTS},
                      {"kind", UNIFORM(1, 1, KIND_COUNT)},
                      {"code", UNIFORM(1, 1, KIND_COUNT), .is_key = true},
                      {"amount", UNIFORM(2, 0, 1000)}}},
         {"items", shape->has_few_items ? KIND_COUNT : divide_up(rows, EVENTS_PER_ITEM),
          .columns = {{"item", .rule = &serial_column}, {"kind", UNIFORM(3, 1, KIND_COUNT)}}},
         {"kinds", KIND_COUNT,
          .columns = {{"kind", .rule = &serial_column}, {"family", UNIFORM(3, 1, KIND_COUNT)}}}},
        .build = shape->build};
    query.tables[EVENTS].columns[0].is_key = query.tables[ITEMS].columns[0].is_key =
        shape->hashes_items;
    query.tables[shape->tables].name = NULL;
    return query;
}

typedef struct {
    PreparedQuery *prepared;
    JoinSpec spec;
    StepCounts *step_counts;
    size_t operators;
} MirroredQuery;

static void run_query(void *context, PhaseHook *hook, void *hook_context) {
    MirroredQuery *trial = context;
    memset(trial->step_counts, 0, trial->operators * sizeof(StepCounts));
    QueryRun run = query_run(trial->prepared, &trial->spec,
                             &(QueryHooks){.hook = hook,
                                           .hook_context = hook_context,
                                           .step_counts = trial->step_counts},
                             &(Error){0});
    query_run_free(&run);
}

/* The operators' phases are interleaved, so only the total time is used. */
static void add_equation(TrialSet *trials, MirroredQuery *trial) {
    double seconds[PHASES];
    trial_time(trials, run_query, trial, seconds);
    Equation equation = {.seconds = trial_work_seconds(seconds),
                         .scale = trial_work_seconds(seconds)};
    for (size_t number = 0; number < trial->operators; number++) {
        trial_count(trials, &trial->step_counts[number], PHASE_NONE, &equation);
    }
    LIST_ADD(&trials->equations, equation);
}

static void try_shape(TrialSet *trials, const QueryShape *shape) {
    Cluster alone = cluster_alone();
    Cluster mirror = cluster_mirrored((int)shape->nodes);
    BuiltinQuery query = query_of(trials, shape);
    BuiltinData data = builtin_data(&query, 1, 0);
    data.is_sparse = true;
    LoadedQuery loaded = {0};
    builtin_load(&alone, &data, 1, &loaded);
    const Query *built = loaded.fragments->query;
    BaseTable *tables = loaded.fragments->tables;
    for (size_t scan = 0; scan < shape->tables; scan++) {
        tables[scan].nodes = shape->nodes;
        tables[scan].total_rows *= shape->nodes;
    }
    size_t operators = built->operator_count;
    MirroredQuery trial = {query_prepare(&mirror, built, tables),
                           trial_spec(trials, shape->nodes, shape->strategy),
                           memory_new(operators, sizeof(StepCounts)), operators};
    add_equation(trials, &trial);
    free(trial.step_counts);
    query_release(trial.prepared);
    loaded_query_free(&loaded);
}

void trials_of_queries(TrialSet *trials) {
    for (size_t i = 0; i < (trials->is_brief ? BRIEF_SHAPES : LENGTH(SHAPES)); i++) {
        try_shape(trials, &SHAPES[i]);
    }
}
