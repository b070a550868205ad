/* Together the trials vary each step of a join independently of the others. Their keys are
 * uniform or have a few hot values, and none of them is a user's workload. */
#include "datasets/generate/generate.h"
#include "harness/calibrate/trials.h"
#include "kernels/base/numbers.h"
#include "mpi/exec/join.h"
#include "mpi/plan/strategy.h"

typedef struct {
    uint32_t nodes;
    const Strategy *strategy;
    JoinType type;
    bool has_low_limit; /* so that it takes several passes */
} Attempt;

enum { MOST_ATTEMPTS = 6 };

/* A pair of tables, and the attempts to join them. */
typedef struct {
    double left, right; /* as fractions of the trial set's rows */
    /* replaces `right`: its hash table's size, in multiples of the private cache */
    double cached;
    uint32_t width;
    double unmatched, nulls;
    uint32_t hot_keys, repeats;
    bool is_clustered; /* its one hot key has all the left rows */
    int brief;         /* how many of its attempts a brief calibration runs */
    Attempt attempts[MOST_ATTEMPTS + 1];
} JoinShape;

#define HASHED(count)                                                                              \
    { count, .strategy = &strategy_redistribute }

static const JoinShape SHAPES[] = {
    {0.8, 0.3, .brief = 3,
     .attempts = {{4, .strategy = &strategy_balanced},
                  HASHED(1),
                  HASHED(2),
                  HASHED(32),
                  {2, &strategy_redistribute, .has_low_limit = true}}},
    {0.8, 0.3, .unmatched = 0.9, .nulls = 0.3,
     .attempts = {HASHED(2),
                  {4, .strategy = &strategy_filter},
                  {1, &strategy_prpd, .type = JOIN_LEFT}}},
    {0.2, 0.25, .attempts = {HASHED(1)}}, /* builds on the side whose keys repeat */
    {1, .cached = 0.25, .attempts = {HASHED(1), HASHED(4)}},
    {1, .cached = 0.25, .unmatched = 0.95,
     .attempts = {HASHED(1), {4, .strategy = &strategy_filter}}},
    {1, .cached = 6, .attempts = {HASHED(1), HASHED(2)}},
    {0.8, 0.3, .hot_keys = 4, .brief = 2,
     .attempts = {{4, &strategy_partial, .type = JOIN_SEMI},
                  {4, &strategy_prpd, .type = JOIN_SEMI},
                  {64, &strategy_balanced, .type = JOIN_SEMI}}},
    {0.8, 0.3, .hot_keys = 1, .is_clustered = true, .brief = 1, .attempts = {HASHED(1)}},
    {0.06, 0.015, .attempts = {HASHED(1), HASHED(4)}},
    {0.03, 0.03, .repeats = 256, .brief = 1, .attempts = {HASHED(2)}},
    {0.003, 0.003, .repeats = 3000, .attempts = {HASHED(1)}},
    {0.03, 0.03, .width = 80, .repeats = 64, .attempts = {HASHED(2)}},
    {0.4, 0.1, .width = 24, .attempts = {HASHED(2)}},
    {0.4, 0.1, .width = 72, .attempts = {HASHED(1)}},
    {0.4, 0.1, .width = 40, .attempts = {HASHED(1), HASHED(4)}},
    {0.4, .cached = 0.25, .width = 48, .attempts = {HASHED(1), HASHED(4)}},
    {0.2, 0.05, .width = 160, .brief = 1, .attempts = {HASHED(4), HASHED(1)}},
    {0.08, 0.02, .width = 640, .attempts = {HASHED(1), HASHED(4)}},
};

static Generator generator_of(const TrialSet *trials, const JoinShape *shape) {
    Workload workload = *workload_named(shape->hot_keys ? "warm-keys" : "uniform");
    double rows = (double)trials->rows;
    double cached = shape->cached * (double)trials->machine.private_cache / TABLE_HOT_ROW_BYTES;
    workload.rows[LEFT] = (uint64_t)(shape->left * rows);
    workload.rows[RIGHT] = (uint64_t)(shape->right * rows + fmin(cached, rows / 8));
    workload.payload_bytes[LEFT] = workload.payload_bytes[RIGHT] =
        shape->width ? shape->width - (uint32_t)sizeof(Row) : 0;
    const double knobs[KNOBS] = {[KNOB_ZIPF] = -1,
                                 [KNOB_RIGHT_ZIPF] = -1,
                                 [KNOB_HOT_COUNT] = shape->hot_keys ? (double)shape->hot_keys : -1,
                                 [KNOB_HOT_SHARE] = shape->is_clustered ? 1 : -1,
                                 [KNOB_MATCH_RATE] = 1 - shape->unmatched,
                                 [KNOB_NULL_SHARE] = shape->nulls};
    workload_tune(&workload, knobs, &(Error){0});
    workload.keys[RIGHT] = workload.keys[shape->repeats ? LEFT : RIGHT];
    Generator generator = generator_open(&workload, 0);
    generator.key_count = divide_up(generator.key_count, max_u64(shape->repeats, 1));
    return generator;
}

typedef struct {
    Cluster mirror;
    Table tables[SIDES];
    JoinSpec spec;
    PageArena *memory;
    Work work;
} MirroredJoin;

static void run_join(void *context, PhaseHook *hook, void *hook_context) {
    MirroredJoin *trial = context;
    trial->work = join_run(&trial->mirror, trial->tables, &trial->spec, trial->memory,
                           &(JoinHooks){.hook = hook, .hook_context = hook_context}, &(Error){0})
                      .work;
}

/* Makes the table the first of several identical shards. */
static Table as_one_of(Table table, uint32_t nodes) {
    table.nodes = table.distribution.placement.nodes = nodes;
    table.total_rows *= nodes;
    return table;
}

static void add_equations(TrialSet *trials, MirroredJoin *trial, const Plan *plan,
                          const Budget *budget) {
    double seconds[PHASES];
    trial_time(trials, run_join, trial, seconds);
    JoinCostInput input = join_cost_input(plan, budget, &trials->machine);
    StepCounts counts = {0};
    step_counts_add_join(&counts, &trial->work, &input);
    step_counts_add_checksum(&counts, &trial->work, &input);
    for (Phase phase = 0; phase < PHASES; phase++) {
        /* A short phase has less weight than a long one, but enough to determine its own rates. */
        Equation equation = {.seconds = seconds[phase],
                             .scale = (3 * seconds[phase] + trial_work_seconds(seconds) / 4) / 2};
        trial_count(trials, &counts, phase, &equation);
        if (phase_is_work(phase)) {
            LIST_ADD(&trials->equations, equation);
        }
    }
}

/* The rows per key, as a sample would estimate them. */
static double rows_to_a_key(const JoinShape *shape, Side side) {
    double drawn = side == LEFT && shape->right > 0 ? shape->left / shape->right : 0;
    return 1 + (shape->repeats ? shape->repeats : drawn);
}

static void try_join(TrialSet *trials, const JoinShape *shape, const Table tables[SIDES],
                     const Attempt *attempt, PageArena *memory) {
    MirroredJoin trial = {
        cluster_mirrored((int)attempt->nodes),
        {as_one_of(tables[LEFT], attempt->nodes), as_one_of(tables[RIGHT], attempt->nodes)},
        trial_spec(trials, attempt->nodes, attempt->strategy),
        .memory = memory};
    trial.spec.type = attempt->type;
    if (attempt->has_low_limit) {
        trial.spec.memory_limit = tables[RIGHT].total_rows * BUILD_ROW_BYTES / 2;
    }
    Meter meter = meter_start(NULL, NULL);
    Plan plan = strategy_plan(&trial.mirror, trial.tables, &trial.spec, &meter);
    Budget budget = budget_of(&trial.spec, &plan);
    for (size_t i = 0; i < plan_hot_count(&plan); i++) {
        plan.hot_keys[i].rows[LEFT] *= attempt->nodes; /* the sample saw only this rank's rows */
    }
    for (Side side = LEFT; side < SIDES; side++) {
        plan.inputs[side].table.cold_repeats = rows_to_a_key(shape, side);
    }
    if (shape->is_clustered) {
        plan.inputs[LEFT].table.clustered_share = 1;
        plan.inputs[LEFT].table.cold_rows = 0;
    }
    if (budget.fits) {
        add_equations(trials, &trial, &plan, &budget);
    }
    plan_free(&plan);
}

static void try_shape(TrialSet *trials, const JoinShape *shape, PageArena *memory) {
    Cluster alone = cluster_alone();
    Generator generator = generator_of(trials, shape);
    Table tables[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        tables[side] = generate_table(&alone, &generator, side, STORED_BY_ID,
                                      (Placement){&placement_hash, 1, NULL}, false);
    }
    for (int i = 0; shape->attempts[i].nodes && (!trials->is_brief || i < shape->brief); i++) {
        try_join(trials, shape, tables, &shape->attempts[i], memory);
    }
    table_free(&tables[LEFT]);
    table_free(&tables[RIGHT]);
}

void trials_of_joins(TrialSet *trials) {
    /* As large as any budget, so that its pages serve every trial. */
    PageArena memory = {0};
    page_arena_open(&memory, trial_spec(trials, 1, NULL).memory_limit);
    for (const JoinShape *shape = SHAPES; shape < SHAPES + LENGTH(SHAPES); shape++) {
        if (shape->brief || !trials->is_brief) {
            try_shape(trials, shape, &memory);
        }
    }
    page_arena_close(&memory);
}
