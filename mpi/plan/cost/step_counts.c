/* Follows mpi/exec/hash_join.c. A record of work has a node's totals, so what belongs to one side
 * is split off in the proportions of the whole tables. */
#include "mpi/plan/cost/step_counts.h"

#include "kernels/base/numbers.h"

void effort_add_task(Effort *effort, Task task) {
    if (task.count > 0 && effort->count < MOST_TASKS) {
        effort->tasks[effort->count++] = task;
    }
}

void effort_of_planning(Effort *effort, const Plan *plan) {
    double left = (double)plan->inputs[LEFT].table.largest_shard;
    double right = (double)plan->inputs[RIGHT].table.largest_shard;
    effort_add(effort, STEP_START, 1);
    effort_add(effort, STEP_SURVEY,
               (double)plan->recount.rows / plan->nodes + plan->knows_overlap * fmin(left, right));
    effort_add(effort, STEP_SAMPLE, (double)plan->sampled_rows / plan->nodes);
    effort_add(effort, STEP_PLAN, (double)max_u64(plan_items(plan), plan->drafted_items));
}

static Outflow flow_of(const Plan *plan, Side side) {
    const Movement *input = &plan->inputs[side];
    double staying = 0;
    double moving = 0;
    for (size_t i = 0; plan_routes_hot(plan, side) && i < plan_hot_count(plan); i++) {
        const HotKey *hot = &plan->hot_keys[i];
        *(hot->stays[side] ? &staying : &moving) +=
            hot->rows[side] / fmax((double)input->table.keyed_rows, 1);
    }
    double copies = plan_keeps_local(plan, side)       ? 0
                    : plan_copies_all(plan, side)      ? plan->nodes
                    : plan_keeps_cold_rows(plan, side) ? moving
                                                       : fmax(1 - staying, 0.01);
    return (Outflow){fmin(moving, 1),
                     (double)input->table.keyed_bytes * input->filter_passes * copies};
}

JoinTerms join_terms(const Plan *plan, const Budget *budget, const Machine *machine) {
    return (JoinTerms){plan, budget, machine, {flow_of(plan, LEFT), flow_of(plan, RIGHT)}};
}

typedef struct {
    Effort *effort;
    const Work *work;
    const Plan *plan;
    const Budget *budget;
    const Machine *machine;
    const Outflow *flows;
} Node;

/* Whether the side is probed as it is scanned or arrives, and never held. */
static bool streams(const Budget *budget, Side side) {
    return budget->partitions == 1 && side != budget->build_side;
}

static void add_for_side(const Node *node, Side side, Occasion occasion, Step step, double count) {
    effort_add_task(node->effort,
                    (Task){step, streams(node->budget, side) ? PHASE_PROBE : PHASE_PARTITION,
                           plan_keeps_local(node->plan, side) ? DONE_APART : occasion, count});
}

static double share_of(double own, double other) {
    return own > 0 ? own / (own + other) : 0;
}

/* A run counts the NULL keys that it emits among the rows that it scans, and a prediction does not;
 * so neither says more than how a node's shards compare with the largest. */
static double stored_rows(const Node *node, Side side) {
    double own = (double)node->plan->inputs[side].table.largest_shard;
    double other = (double)node->plan->inputs[other_side(side)].table.largest_shard;
    double scanned = (double)node->work->scanned_rows / (double)max_u64(node->work->passes, 1);
    return fmin(scanned * share_of(own, other), own);
}

static void count_filtering(const Node *node, Side side, double rows) {
    double far = rows * far_share((double)plan_filter_words(node->plan) * sizeof(uint64_t),
                                  node->machine->private_cache);
    if (side == plan_filtered_side(node->plan)) {
        add_for_side(node, side, DONE_SENDING, STEP_FILTER_TEST, rows);
        add_for_side(node, side, DONE_SENDING, STEP_FILTER_FAR, far);
    } else if (plan_filter_words(node->plan)) {
        effort_add(node->effort, STEP_FILTER_ADD, rows);
        effort_add_task(node->effort, (Task){STEP_FILTER_FAR, PHASE_FILTER, DONE_APART, far});
    }
}

static void count_routing(const Node *node, Side side, double rows) {
    const Plan *plan = node->plan;
    const TableFacts *table = &plan->inputs[side].table;
    const Outflow *flow = &node->flows[side];
    bool to_all = plan_copies_all(plan, side);
    bool is_wide = format_is_wide(table->format);
    double bytes = (double)node->work->traffic.bytes_sent *
                   share_of(flow->sent_bytes, node->flows[other_side(side)].sent_bytes) /
                   (to_all ? fmax(plan->nodes - 1, 1) : 1);
    add_for_side(node, side, DONE_SENDING, STEP_ROUTE, rows);
    /* Rows go more slowly to more slots, but ever less so. */
    add_for_side(node, side, DONE_SENDING, STEP_FAN_OUT,
                 to_all || is_wide ? 0 : rows * sqrt(bits_for(plan->nodes)));
    add_for_side(node, side, DONE_SENDING, STEP_FIND_HOT, rows * plan_routes_hot(plan, side));
    add_for_side(node, side, DONE_SENDING, STEP_SPREAD_HOT, rows * flow->hot_moving);
    add_for_side(node, side, DONE_SENDING, STEP_SEND_TUPLE, is_wide * bytes / table->row_bytes);
    add_for_side(node, side, DONE_SENDING, STEP_SEND_BYTE, is_wide * bytes);
}

static void count_scanning(const Node *node, Side side) {
    const Movement *input = &node->plan->inputs[side];
    double stored = stored_rows(node, side);
    double passes = node->budget->passes;
    add_for_side(node, side, DONE_SENDING, STEP_SCAN, stored * passes);
    add_for_side(node, side, DONE_SENDING, STEP_PASS, passes > 1 ? stored * passes : 0);
    count_filtering(node, side, stored);
    if (!plan_keeps_local(node->plan, side)) {
        count_routing(node, side, stored * input->filter_passes);
    }
}

static void count_holding(const Node *node, Side side) {
    Intake intake = node->work->keyed[side];
    double row_bytes = node->plan->inputs[side].table.row_bytes;
    add_for_side(node, side, DONE_ON_ARRIVAL, STEP_HOLD, (double)intake.rows);
    add_for_side(node, side, DONE_ON_ARRIVAL, STEP_HOLD_TUPLE,
                 (double)intake.tuple_bytes / row_bytes);
    add_for_side(node, side, DONE_ON_ARRIVAL, STEP_HOLD_BYTE, (double)intake.tuple_bytes);
}

static double cold_probes(const Node *node, double probed) {
    const Plan *plan = node->plan;
    Side side = other_side(node->budget->build_side);
    double sharers = plan_copies_all(plan, side) ? 1 : plan->nodes;
    return fmin(probed, plan->inputs[side].table.cold_rows / sharers);
}

/* A whole table may be past one cache or both; so may the tuples that it points to. Those of
 * hot keys stay in cache. */
static void count_whole_table(const Node *node, double built, double probed) {
    Side side = other_side(node->budget->build_side);
    double rows = built / node->budget->passes;
    double width = (double)table_facts_width(&node->plan->inputs[node->budget->build_side].table);
    double far = far_share(rows * TABLE_HOT_ROW_BYTES, node->machine->private_cache);
    double remote =
        far_share(rows * (TABLE_HOT_ROW_BYTES + width), node->machine->shared_cache / 2);
    double cold = cold_probes(node, probed);
    effort_add(node->effort, STEP_BUILD, built);
    effort_add(node->effort, STEP_BUILD_FAR, built * far);
    add_for_side(node, side, DONE_ON_ARRIVAL, STEP_TABLE_REMOTE, cold * remote);
    add_for_side(node, side, DONE_ON_ARRIVAL, STEP_PROBE_WHOLE, probed);
    add_for_side(node, side, DONE_ON_ARRIVAL, STEP_TABLE_FAR, cold * far);
}

/* The tables are built anew for each chunk of the probe side. */
static double chunks_in_a_pass(const Work *work, const Budget *budget) {
    Side held = budget->build_side;
    uint64_t passes = max_u64(work->passes, 1);
    Intake built = {work->keyed[held].rows / passes, work->keyed[held].tuple_bytes / passes};
    Intake probed = work->keyed[other_side(held)];
    double room = (double)budget_chunk_room(budget, held, built, built.rows / budget->partitions);
    double bytes = (double)probed.rows * HOLD_ROW_BYTES + (double)probed.tuple_bytes;
    return fmax(ceil(bytes / budget->passes / fmax(room, 1)), 1);
}

static double null_rows(const Work *work) {
    return (double)(work->rows[LEFT] - work->keyed[LEFT].rows + work->rows[RIGHT] -
                    work->keyed[RIGHT].rows);
}

/* Pairs beyond one for each row of the larger side come from runs of a key, which are in cache. */
static double repeated_rows(const Work *work) {
    double single = (double)max_u64(work->keyed[LEFT].rows, work->keyed[RIGHT].rows);
    return fmax((double)work->output_rows - null_rows(work) - single, 0);
}

static void add_output(Effort *effort, const Plan *plan, const Budget *budget, Step step,
                       double count) {
    Side side = other_side(budget->build_side);
    bool overlaps = streams(budget, side) && !plan_keeps_local(plan, side);
    effort_add_task(effort,
                    (Task){step, PHASE_PROBE, overlaps ? DONE_ON_ARRIVAL : DONE_APART, count});
}

/* The share of a node's build rows whose table must list repeated keys. A few repeats are enough to
 * make it do so. Rows that stay where they are meet only those of their own node. */
static double listed_share(const Node *node) {
    enum { PER_REPEAT = 3 };
    const Plan *plan = node->plan;
    Side side = node->budget->build_side;
    const TableFacts *table = &plan->inputs[side].table;
    bool is_scattered =
        plan->inputs[side].move == MOVE_STAY && table->distribution.columns != BY_KEY;
    double repeats = (table->cold_repeats - 1) / (is_scattered ? plan->nodes : 1);
    double cold = cold_share(table);
    return 1 - cold + cold * fmin(PER_REPEAT * repeats, 1);
}

/* The probes in batches that have any pair. The others are done once they are looked up. */
static double probes_that_emit(double probed, double pairs) {
    return probed * (1 - exp(-BATCH_ROWS * pairs / fmax(probed, 1)));
}

static void count_joining(const Node *node) {
    enum { SHORT_RUN = 256 }; /* a longer one costs no more to start */
    const Work *work = node->work;
    const Budget *budget = node->budget;
    double built = (double)work->keyed[budget->build_side].rows;
    double probed = (double)work->keyed[other_side(budget->build_side)].rows;
    if (budget->partitions == 1) {
        count_whole_table(node, built, probed);
    } else {
        /* A partition that no row probes gets no table. */
        double reached = 1 - exp(-(cold_probes(node, probed) + 1) / budget->partitions);
        effort_add(node->effort, STEP_BUILD, built * reached * chunks_in_a_pass(work, budget));
        effort_add(node->effort, STEP_PROBE, probed);
    }
    for (Side side = LEFT; side < SIDES; side++) {
        bool is_judged = budget->semantics.lone_rows[side] != REPORT_NONE;
        effort_add(node->effort, STEP_JUDGE, is_judged ? (double)work->keyed[side].rows : 0);
    }
    double repeated = repeated_rows(work);
    add_output(node->effort, node->plan, budget, STEP_OUTPUT,
               (double)work->output_rows - null_rows(work) - repeated);
    add_output(node->effort, node->plan, budget, STEP_OUTPUT_RUN, repeated);
    if (budget->semantics.emits_pairs) {
        double pairs = (double)work->output_rows - null_rows(work);
        double emitting = probes_that_emit(probed, pairs);
        add_output(node->effort, node->plan, budget, STEP_PROBE_MISS, emitting - pairs);
        add_output(node->effort, node->plan, budget, STEP_PROBE_RUN,
                   probed * repeated / fmax(repeated + SHORT_RUN * probed, 1));
        add_output(node->effort, node->plan, budget, STEP_PROBE_LISTED,
                   emitting * listed_share(node));
        effort_add(node->effort, STEP_BUILD_RUN, built * listed_share(node));
    }
    effort_add(node->effort, STEP_OUTPUT_NULL, null_rows(work));
}

void effort_of_join(Effort *effort, const Work *work, const JoinTerms *terms) {
    Node node = {effort, work, terms->plan, terms->budget, terms->machine, terms->flows};
    effort_of_planning(effort, terms->plan);
    for (Side side = LEFT; side < SIDES; side++) {
        if (side == terms->budget->build_side &&
            budget_builds_in_place(terms->budget, terms->plan)) {
            continue;
        }
        count_scanning(&node, side);
        if (!streams(terms->budget, side)) {
            count_holding(&node, side);
        }
    }
    count_joining(&node);
}

void effort_of_checksum(Effort *effort, const Work *work, const JoinTerms *terms) {
    const Plan *plan = terms->plan;
    const Budget *budget = terms->budget;
    double tuples = 0;
    double bytes = 0;
    for (Side side = LEFT; side < SIDES; side++) {
        size_t width = table_facts_width(&plan->inputs[side].table);
        bool comes_out =
            budget->semantics.emits_pairs || budget->semantics.lone_rows[side] != REPORT_NONE;
        tuples += comes_out && width;
        bytes += comes_out ? (double)width : 0;
    }
    double rows = (double)work->output_rows;
    double repeated = repeated_rows(work);
    add_output(effort, plan, budget, STEP_OUTPUT_TUPLE, rows * tuples);
    add_output(effort, plan, budget, STEP_OUTPUT_BYTE, (rows - repeated) * bytes);
    add_output(effort, plan, budget, STEP_OUTPUT_RUN_BYTE, repeated * bytes);
}
