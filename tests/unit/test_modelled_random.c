/* Modelled predictions against exact ones, under seeded choices of every option of `predict`. */
#include "datasets/databases/database.h"
#include "datasets/generate/generate.h"
#include "datasets/generate/key_rules.h"
#include "mpi/predict/modelled/key_class.h"
#include "mpi/predict/predict.h"
#include "tests/unit/support/join_case.h"
#include "tests/unit/support/random_plan.h"
#include "tests/unit/support/support.h"

#include <math.h>
#include <stdlib.h>

#define ONE_OF(random, ...)                                                                        \
    ((const double[]){__VA_ARGS__}[random_below(random, LENGTH(((double[]){__VA_ARGS__})))])

static const Cluster ALONE = {.size = 1};

typedef struct {
    uint64_t number;
    Workload workload;
    Storage storages[SIDES];
    DatabaseChoice database;
    uint32_t nodes;
} Input;

static void turn_knobs(Random *random, Workload *workload) {
    double knobs[KNOBS] = {[KNOB_ZIPF] = ONE_OF(random, 0, 0.5, 0.9, 1.5),
                           [KNOB_RIGHT_ZIPF] = ONE_OF(random, 0, 0.6, 1.1),
                           [KNOB_HOT_COUNT] = ONE_OF(random, 1, 7, 500),
                           [KNOB_HOT_SHARE] = ONE_OF(random, 0.1, 0.9, 1),
                           [KNOB_MATCH_RATE] = ONE_OF(random, 0, 0.1, 0.7),
                           [KNOB_NULL_SHARE] = ONE_OF(random, 0, 0.1, 0.6, 1)};
    for (Knob knob = 0; knob < KNOBS; knob++) {
        knobs[knob] = (workload->knobs >> knob & 1) && one_in(random, 2) ? knobs[knob] : -1;
    }
    assert_int_equal(workload_tune(workload, knobs, &(Error){0}), STATUS_OK);
}

/* One input in five has more keys than are listed, so that classes take part. */
static Input random_input(Random *random, uint64_t number) {
    Input input = {number, workloads[number % WORKLOADS],
                   .nodes = (uint32_t)ONE_OF(random, 1, 2, 3, 8, 24)};
    Workload *workload = &input.workload;
    workload->rows[LEFT] = (uint64_t)ONE_OF(random, 3e4, 1e5, 3e5);
    workload->rows[RIGHT] = (uint64_t)ONE_OF(random, 1e3, 1e4, 3e4, 1e5, 1.5 * KEYS_WORTH_LISTING);
    workload->style = (KeyStyle)random_below(random, KEYS_SORTED + 1);
    turn_knobs(random, workload);
    for (Side side = LEFT; side < SIDES; side++) {
        workload->payload_bytes[side] = (uint32_t)ONE_OF(random, 0, 0, 16, 112, 1008);
        input.storages[side] = (Storage)random_below(random, STORED_IN_ORDER + 1);
    }
    if (input.storages[LEFT] == STORED_REPLICATED && input.storages[RIGHT] == STORED_REPLICATED) {
        input.storages[LEFT] = STORED_BY_ID; /* no plan is valid for two replicas */
    }
    /* The model does not know that every eighth row of this workload has no partner. */
    if (workload->keys[LEFT] == &clickhouse_keys && input.storages[LEFT] == STORED_ROUND_ROBIN) {
        input.storages[LEFT] = STORED_BY_ID;
    }
    if (one_in(random, 3)) {
        input.database.id = (DatabaseId)random_below(random, DATABASES);
        input.database.sharding = (Sharding)random_below(random, SHARDING_CITY_HASH + 1);
    }
    return input;
}

static JoinSpec random_spec(Random *random, const uint64_t hot_keys[2]) {
    JoinSpec spec = test_spec((JoinType)random_below(random, JOIN_TYPES),
                              strategies[random_below(random, STRATEGIES)]);
    spec.detection = (Detection)random_below(random, DETECT_GAUSSDB + 1);
    spec.broadcast_side = (Side)random_below(random, SIDES + 1);
    spec.memory_limit = one_in(random, 4) ? 4 * MIB : 64 * GIB;
    if (one_in(random, 6)) {
        spec.hot_keys = hot_keys;
        spec.hot_key_count = 2;
    }
    return spec;
}

enum { LEFT_ROWS, RIGHT_ROWS, OUTPUT_ROWS, BYTES_SENT, BYTES_RECEIVED, PEAK_BYTES, FIGURES };

static const char *const FIGURE_NAMES[FIGURES] = {"left rows",  "right rows",     "output rows",
                                                  "bytes sent", "bytes received", "peak bytes"};

typedef struct {
    double total[FIGURES], most[FIGURES];
} Summary;

static Summary predict(const Table tables[SIDES], const KeyCounts *counts, const JoinSpec *spec,
                       const Plan *plan) {
    Summary summary = {0};
    Work *works = predict_work(tables, counts, spec, plan);
    for (const Work *work = works; work < works + plan->nodes; work++) {
        const uint64_t figures[FIGURES] = {work->rows[LEFT],
                                           work->rows[RIGHT],
                                           work->output_rows,
                                           work->traffic.bytes_sent,
                                           work->traffic.bytes_received,
                                           work->peak_bytes};
        for (size_t figure = 0; figure < FIGURES; figure++) {
            summary.total[figure] += (double)figures[figure];
            summary.most[figure] = fmax(summary.most[figure], (double)figures[figure]);
        }
    }
    free(works);
    return summary;
}

/* Within 2%, and six standard deviations of a count that chance deals in pieces of size `unit`. */
static bool is_close(double modelled, double exact, double unit) {
    return fabs(modelled - exact) <= 0.02 * exact + 6 * sqrt(unit * fmax(modelled, exact));
}

/* The most output that one row brings to the node that chance gives it. */
static double most_partners(const KeyCounts *counts, const Plan *plan) {
    uint64_t most = 1;
    for (size_t key = 0; key < counts->index.count; key++) {
        const uint64_t *rows = counts->rows[key];
        Side copied = plan_copies_all(plan, LEFT)    ? LEFT
                      : plan_copies_all(plan, RIGHT) ? RIGHT
                      : rows[LEFT] < rows[RIGHT]     ? LEFT
                                                     : RIGHT;
        most = max_u64(most, rows[other_side(copied)] ? rows[copied] : 0);
    }
    for (const HotKey *hot = plan->hot_keys; hot < plan->hot_keys + plan_hot_key_count(plan);
         hot++) {
        size_t key = key_index_find(&counts->index, hot->key);
        for (Side side = LEFT; key != KEY_ABSENT && side < SIDES; side++) {
            most = max_u64(most, hot_key_copies(hot, side) > 1
                                     ? counts->rows[key][side] / hot->lines[side]
                                     : 0);
        }
    }
    return (double)most;
}

typedef struct {
    Table exact[SIDES], modelled[SIDES];
    KeyCounts counts;
} Tables;

/* How many random plans were modelled, and how many refused. */
static size_t plans_modelled, plans_refused;

/* Both follow one plan, since another sample may tip a planner that is at a threshold. */
static size_t count_differences(const Input *input, const Tables *tables, const JoinSpec *spec) {
    Meter meter = meter_start(NULL, NULL);
    Plan plan = strategy_plan(&ALONE, tables->exact, spec, &meter);
    if (spec->strategy == &strategy_random) {
        assert_int_equal(plan_check(&plan, "random", &(Error){0}), STATUS_OK);
        bool is_refused = predict_check(tables->modelled, spec, &plan, &(Error){0}) != STATUS_OK;
        ++*(is_refused ? &plans_refused : &plans_modelled);
        if (is_refused) {
            plan_free(&plan);
            return 0;
        }
    }
    Summary exact = predict(tables->exact, &tables->counts, spec, &plan);
    Summary modelled = predict(tables->modelled, NULL, spec, &plan);
    const uint32_t *payloads = input->workload.payload_bytes;
    double row_bytes = (double)(sizeof(Row) + max_u64(payloads[LEFT], payloads[RIGHT]));
    bool copies_many = plan_copies_all(&plan, LEFT) || plan_copies_all(&plan, RIGHT) ||
                       spec->strategy == &strategy_random;
    const double units[FIGURES] = {1,
                                   1,
                                   most_partners(&tables->counts, &plan),
                                   row_bytes * (copies_many ? plan.nodes : 1),
                                   row_bytes,
                                   row_bytes + BUILD_ROW_BYTES};
    size_t count = 0;
    for (size_t i = 0; i < FIGURES; i++) {
        if (!is_close(modelled.total[i], exact.total[i], units[i]) ||
            !is_close(modelled.most[i], exact.most[i], units[i])) {
            print_message("input %d (%s), %s join, %s: the %s are %g, and up to %g on a node; "
                          "modelled, %g and %g\n",
                          (int)input->number, input->workload.name, join_type_names[spec->type],
                          spec->strategy->name, FIGURE_NAMES[i], exact.total[i], exact.most[i],
                          modelled.total[i], modelled.most[i]);
            count++;
        }
    }
    plan_free(&plan);
    return count;
}

static size_t try_input(uint64_t number) {
    enum { JOINS = 6, RANDOM_PLANS = 3 };
    Random random = {number << 16};
    Input input = random_input(&random, number);
    Generator generator = generator_open(&input.workload, number);
    KeyPlacement by_database = key_placement_of(&input.database, TYPE_INT8, 1);
    Placement placement = {key_placement_function(&by_database), input.nodes, NULL};
    Tables tables;
    for (Side side = LEFT; side < SIDES; side++) {
        tables.exact[side] =
            generate_table(&ALONE, &generator, side, input.storages[side], placement, true);
    }
    generate_modelled_tables(&generator, input.storages, placement, number, tables.modelled);
    tables.counts = key_counts_take(tables.exact);
    const uint64_t hot_keys[] = {generator_spell(&generator, 1), generator_spell(&generator, 3)};
    size_t differences = 0;
    for (int join = 0; join < JOINS + RANDOM_PLANS; join++) {
        JoinSpec spec = random_spec(&random, hot_keys);
        spec.seed = number;
        spec.strategy = join < JOINS ? spec.strategy : &strategy_random;
        differences += count_differences(&input, &tables, &spec);
    }
    key_counts_free(&tables.counts);
    for (Side side = LEFT; side < SIDES; side++) {
        table_free(&tables.exact[side]);
        table_free(&tables.modelled[side]);
    }
    return differences;
}

static void a_model_agrees_with_routing_every_row(void **state) {
    (void)state;
    size_t differences = 0;
    enum { INPUTS = 63 }; /* of fewer, the share that is refused would be chance */
    for (uint64_t number = 0; number < max_u64(case_count(INPUTS), INPUTS); number++) {
        differences += try_input(number);
    }
    assert_int_equal(differences, 0);
    assert_true(plans_modelled > 4 * plans_refused);
}

static void place_by_range(const PlacementFunction *function, Batch batch, uint32_t nodes,
                           uint32_t *places) {
    (void)function;
    for (size_t i = 0; i < batch.count; i++) {
        places[i] = hash_pick(batch.rows[i].key, nodes);
    }
}

static void a_plan_that_depends_on_unknown_keys_is_refused(void **state) {
    (void)state;
    enum { NODES = 16, RARE_KEYS = 100000 };
    Workload workload = *workload_named("uniform");
    Generator generator = generator_open(&workload, 1);
    Table tables[SIDES];
    generate_modelled_tables(&generator, (Storage[]){STORED_BY_ID, STORED_BY_ID},
                             (Placement){&placement_hash, NODES, NULL}, 1, tables);
    JoinSpec spec = test_spec(JOIN_INNER, &strategy_redistribute);
    Plan plan = plan_open(&(Statistics){.nodes = NODES});
    Error error = {0};
    plan.placement.function = &(PlacementFunction){place_by_range};
    assert_int_equal(predict_check(tables, &spec, &plan, &error), STATUS_BAD_INPUT);
    assert_non_null(strstr(error.message, "a function of its own"));
    plan.placement.function = &placement_hash;
    /* The model knows the first keys, and no others. */
    for (uint64_t first = 0; first <= KEYS_WORTH_LISTING; first += KEYS_WORTH_LISTING) {
        for (uint64_t number = first + 1; number <= first + RARE_KEYS; number++) {
            plan_add_grid(&plan, &(KeyFacts){.key = generator_spell(&generator, number)}, 0,
                          (uint32_t[]){1, 1});
        }
        assert_int_equal(predict_check(tables, &spec, &plan, &(Error){0}),
                         first ? STATUS_BAD_INPUT : STATUS_OK);
    }
    plan_free(&plan);
    table_free(&tables[LEFT]);
    table_free(&tables[RIGHT]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_agrees_with_routing_every_row),
        cmocka_unit_test(a_plan_that_depends_on_unknown_keys_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
