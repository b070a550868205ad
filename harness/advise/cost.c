#include "harness/advise/cost.h"

#include "kernels/base/numbers.h"
#include "mpi/plan/cost/estimate.h"

#include <assert.h>
#include <stdlib.h>

/* A database has its own memory, so no plan is charged for passes. */
static const uint64_t AMPLE_MEMORY = (uint64_t)1 << 40;

void cost_add_key(JoinStatistics *join, uint32_t node, const double rows[SIDES], double output) {
    assert(node < join->nodes);
    LIST_ADD(&join->keys, (KeyFacts){key_on_node(join->keys.count, node, join->nodes),
                                     .rows = {rows[LEFT], rows[RIGHT]}});
    LIST_ADD(&join->output_rows, output);
}

static double keyed_rows(const InputSize *input) {
    return input->rows - input->nulls;
}

/* Solves busiest = hot + (all - hot) / nodes. */
static double hot_rows(double busiest, double all, double nodes) {
    return nodes > 1 ? fmin(fmax((busiest * nodes - all) / (nodes - 1), 0), all) : 0;
}

void cost_set_busiest(JoinStatistics *join, const double rows[SIDES], double output,
                      double all_output) {
    double hot[SIDES], hot_output = hot_rows(output, all_output, join->nodes);
    for (Side side = LEFT; side < SIDES; side++) {
        hot[side] = hot_rows(rows[side], keyed_rows(&join->inputs[side]), join->nodes);
    }
    cost_add_key(join, 0, hot, hot_output);
    join->cold_output = all_output - hot_output;
}

static uint64_t whole(double count) {
    return (uint64_t)fmin(round(count), 0x1p62);
}

static TableFacts table_facts(const JoinStatistics *join, Side side) {
    const InputSize *input = &join->inputs[side];
    double share = input->is_replicated ? 1 : input->stored_load / join->nodes;
    double payload = fmax(input->row_bytes - sizeof(Tuple), 0);
    TableFacts table = {.keyed_rows = whole(keyed_rows(input)),
                        .null_rows = whole(input->nulls),
                        .largest_shard = whole(keyed_rows(input) * share),
                        .most_nulls = whole(input->nulls * share),
                        .wholly_null_rows = whole(input->colliding_nulls),
                        .keyed_bytes = whole(keyed_rows(input) * input->row_bytes),
                        .row_bytes = input->row_bytes,
                        .format.most_payload_bytes =
                            input->row_bytes > sizeof(Row) ? (uint32_t)ceil(payload) : 0,
                        .distribution = {input->is_placed ? BY_KEY : BY_NO_COLUMN,
                                         {&placement_hash, join->nodes, NULL},
                                         .is_replicated = input->is_replicated},
                        .cold_rows = keyed_rows(input)};
    for (size_t i = 0; i < join->keys.count; i++) {
        table.cold_rows = fmax(table.cold_rows - join->keys.items[i].rows[side], 0);
    }
    return table;
}

/* A cold key is taken to repeat as often as the output shows that it must. */
static Statistics statistics_of(const JoinStatistics *join) {
    Statistics statistics = {join->nodes,
                             {table_facts(join, LEFT), table_facts(join, RIGHT)},
                             join->keys.items,
                             .key_count = join->keys.count};
    for (Side side = LEFT; side < SIDES; side++) {
        const InputSize *input = &join->inputs[side];
        double partners = fmax(statistics.tables[other_side(side)].cold_rows, 1);
        statistics.tables[side].cold_repeats = fmax(join->cold_output / partners, 1);
        statistics.sender_excess[side] = fmax(input->stored_load - 1, 0);
    }
    return statistics;
}

Plan cost_open_plan(const JoinStatistics *join) {
    Statistics statistics = statistics_of(join);
    return plan_open(&statistics);
}

/* An even share of the tables' rows and of the output, as in work_load_ratio. */
static double even_rows(const JoinStatistics *join, const Plan *plan) {
    Semantics semantics = semantics_of(join->type, &plan->inputs[RIGHT].table);
    double rows = 0;
    for (size_t i = 0; i < join->output_rows.count; i++) {
        rows += join->output_rows.items[i];
    }
    for (Side side = LEFT; side < SIDES; side++) {
        rows += join->inputs[side].rows + semantics.keeps_nulls[side] * join->inputs[side].nulls;
    }
    return rows / join->nodes;
}

static bool are_nominal(const Speeds *speeds) {
    Speeds nominal = speeds_nominal(1);
    bool are_so = true;
    for (Step step = 0; step < STEPS; step++) {
        are_so &= speeds->step_seconds[step] == nominal.step_seconds[step];
    }
    return are_so;
}

CostEstimate cost_of_plan(Plan *plan, JoinStatistics *join) {
    const Speeds *speeds = join->speeds;
    JoinSpec spec = {join->type, .memory_limit = AMPLE_MEMORY, .machine = speeds->machine,
                     .schedule =
                         exchange_schedule((Schedule){0}, join->nodes,
                                           join->nodes <= speeds->ranks_per_host, &speeds->machine),
                     .speeds = *speeds};
    Statistics statistics = statistics_of(join);
    LIST_ADD(&join->output_rows, join->cold_output);
    statistics.output_rows = join->output_rows.items;
    Estimate estimate = estimate_plan(plan, &statistics, &spec);
    double total_seconds = estimate.seconds;
    if (plan->sampled_rows) { /* a sample's traffic is planning too, but counts as the link's */
        plan->sampled_rows = 0;
        estimate = estimate_plan(plan, &statistics, &spec);
    }
    double even = even_rows(join, plan);
    plan_free(plan);
    free(join->keys.items);
    free(join->output_rows.items);
    return (CostEstimate){even > 0 ? estimate.busiest_load / even : 1,
                          whole(estimate.bytes_sent),
                          fmax(estimate.seconds - estimate.fixed_seconds, 0),
                          total_seconds,
                          are_nominal(speeds),
                          even,
                          .busiest_rows = whole(estimate.busiest_input)};
}

CostEstimate cost_of_join(JoinStatistics *join, Side broadcast) {
    Plan plan = cost_open_plan(join);
    if (broadcast != SIDES) {
        plan_broadcast(&plan, broadcast);
    }
    return cost_of_plan(&plan, join);
}

CostEstimate cost_of_scan(double rows, double stored_load, uint32_t nodes, const Speeds *speeds) {
    double seconds =
        rows * stored_load / nodes * speeds->step_seconds[STEP_SCAN] / speeds->machine.threads;
    return (CostEstimate){stored_load,
                          0,
                          seconds,
                          seconds,
                          are_nominal(speeds),
                          rows / nodes,
                          .busiest_rows = whole(rows * stored_load / nodes)};
}

void cost_add(CostEstimate *sum, CostEstimate part, double times) {
    double rows = sum->even_rows + times * part.even_rows;
    double busiest = sum->load_ratio * sum->even_rows + times * part.load_ratio * part.even_rows;
    *sum = (CostEstimate){rows > 0 ? busiest / rows : 1,
                          whole((double)sum->bytes_sent + times * (double)part.bytes_sent),
                          sum->seconds + times * part.seconds,
                          sum->total_seconds + times * part.total_seconds,
                          sum->is_nominal || part.is_nominal,
                          rows,
                          max_u64(sum->busiest_rows, times > 0 ? part.busiest_rows : 0),
                          whole((double)sum->bytes_read + times * (double)part.bytes_read)};
}
