/* Counts the steps of mpi/exec/hash_join.c on one node. For each side, with S rows stored on the
 * node and J rows joined there, the main counts are:
 *
 *   scan       S * passes
 *   route      S * the fraction that passes the Bloom filter, unless the side stays in place
 *   partition  J, unless the side is probed as it arrives
 *   build      J of the build side * the chunks of the probe side in a pass
 *   probe      J of the probe side
 *   output     the output rows
 *   FAR steps  random accesses * max(1 - cache bytes / bytes of the structure, 0)
 *
 * Wide rows add steps per tuple and per byte. A Work has some figures only for both sides
 * together, and those are split in the proportions of the whole tables. */
#include "mpi/plan/cost/step_counts.h"

#include "kernels/base/numbers.h"

#include <assert.h>

void step_counts_append(StepCounts *counts, StepCount item) {
    if (item.count > 0) {
        assert(counts->count < MOST_STEP_COUNTS);
        counts->items[counts->count++] = item;
    }
}

void step_counts_add_planning(StepCounts *counts, const Plan *plan) {
    double left = (double)plan->inputs[LEFT].table.largest_shard;
    double right = (double)plan->inputs[RIGHT].table.largest_shard;
    step_counts_add(counts, STEP_START, 1);
    step_counts_add(counts, STEP_RECOUNT,
                    (double)plan->recount.rows / plan->nodes +
                        plan->knows_overlap * fmin(left, right));
    step_counts_add(counts, STEP_SAMPLE, (double)plan->sampled_rows / plan->nodes);
    step_counts_add(counts, STEP_PLAN, (double)max_u64(plan_items(plan), plan->candidate_items));
}

static SentRows flow_of(const Plan *plan, Side side) {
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
    return (SentRows){fmin(moving, 1),
                      (double)input->table.keyed_bytes * input->filter_passes * copies};
}

JoinCostInput join_cost_input(const Plan *plan, const Budget *budget, const Machine *machine) {
    return (JoinCostInput){plan, budget, machine, {flow_of(plan, LEFT), flow_of(plan, RIGHT)}};
}

typedef struct {
    StepCounts *counts;
    const Work *work;
    const Plan *plan;
    const Budget *budget;
    const Machine *machine;
    const SentRows *flows;
} NodeCost;

/* Whether the side is probed as it is scanned or arrives, without being partitioned. */
static bool is_streamed(const Budget *budget, Side side) {
    return budget->partitions == 1 && side != budget->build_side;
}

static void add_for_side(const NodeCost *node, Side side, StepTiming timing, Step step,
                         double count) {
    step_counts_append(
        node->counts,
        (StepCount){step, is_streamed(node->budget, side) ? PHASE_PROBE : PHASE_PARTITION,
                    plan_keeps_local(node->plan, side) ? OUTSIDE_EXCHANGE : timing, count});
}

static double share_of(double own, double other) {
    return own > 0 ? own / (own + other) : 0;
}

/* The rows of one side that the node stores. `scanned_rows` covers both sides, and includes NULL
 * keys in a run but not in a prediction. So it is split in proportion to the largest shards, and
 * capped at this side's. */
static double stored_rows(const NodeCost *node, Side side) {
    double own = (double)node->plan->inputs[side].table.largest_shard;
    double other = (double)node->plan->inputs[other_side(side)].table.largest_shard;
    double scanned = (double)node->work->scanned_rows / (double)max_u64(node->work->passes, 1);
    return fmin(scanned * share_of(own, other), own);
}

/* An outer or anti join emits the rows that a filter stops, straight from the table as it does
 * those with NULL keys. They lie among the others, so nearly all the tuples are read for them. */
static void count_stopped_rows(const NodeCost *node, Side side, double rows) {
    const Movement *input = &node->plan->inputs[side];
    if (node->budget->semantics.reported_rows[side] == REPORT_UNMATCHED) {
        double stopped = rows * (1 - input->filter_passes);
        add_for_side(node, side, WHILE_SENDING, STEP_OUTPUT_NULL, stopped);
        add_for_side(node, side, WHILE_SENDING, STEP_OUTPUT_BYTE,
                     rows * (double)table_facts_width(&input->table));
    }
}

static void count_filtering(const NodeCost *node, Side side, double rows) {
    double far = rows * cache_miss_share((double)plan_filter_words(node->plan) * sizeof(uint64_t),
                                         node->machine->private_cache);
    if (side == plan_filtered_side(node->plan)) {
        add_for_side(node, side, WHILE_SENDING, STEP_FILTER_TEST, rows);
        add_for_side(node, side, WHILE_SENDING, STEP_FILTER_FAR, far);
        count_stopped_rows(node, side, rows);
    } else if (plan_filter_words(node->plan)) {
        step_counts_add(node->counts, STEP_FILTER_ADD, rows);
        step_counts_append(node->counts,
                           (StepCount){STEP_FILTER_FAR, PHASE_FILTER, OUTSIDE_EXCHANGE, far});
    }
}

static void count_routing(const NodeCost *node, Side side, double rows) {
    const Plan *plan = node->plan;
    const TableFacts *table = &plan->inputs[side].table;
    const SentRows *flow = &node->flows[side];
    bool to_all = plan_copies_all(plan, side);
    bool is_wide = format_is_wide(table->format);
    double bytes = (double)node->work->traffic.bytes_sent *
                   share_of(flow->sent_bytes, node->flows[other_side(side)].sent_bytes) /
                   (to_all ? fmax(plan->nodes - 1, 1) : 1);
    add_for_side(node, side, WHILE_SENDING, STEP_ROUTE, rows);
    /* The cost of writing to many send slots grows with the square root of log2(nodes). Clustered
     * rows go to one slot at a time. */
    double scattered = rows * (1 - table->clustered_share);
    add_for_side(node, side, WHILE_SENDING, STEP_FAN_OUT,
                 to_all || is_wide ? 0 : scattered * sqrt(bits_for(plan->nodes)));
    add_for_side(node, side, WHILE_SENDING, STEP_FIND_HOT, rows * plan_routes_hot(plan, side));
    add_for_side(node, side, WHILE_SENDING, STEP_SPREAD_HOT, rows * flow->hot_moving);
    add_for_side(node, side, WHILE_SENDING, STEP_SEND_TUPLE, is_wide * bytes / table->row_bytes);
    add_for_side(node, side, WHILE_SENDING, STEP_SEND_BYTE, is_wide * bytes);
}

static void count_scanning(const NodeCost *node, Side side) {
    const Movement *input = &node->plan->inputs[side];
    double stored = stored_rows(node, side);
    double passes = node->budget->passes;
    add_for_side(node, side, WHILE_SENDING, STEP_SCAN, stored * passes);
    add_for_side(node, side, WHILE_SENDING, STEP_PASS, passes > 1 ? stored * passes : 0);
    count_filtering(node, side, stored);
    if (!plan_keeps_local(node->plan, side)) {
        count_routing(node, side, stored * input->filter_passes);
    }
}

static void count_partitioning(const NodeCost *node, Side side) {
    RowVolume volume = node->work->keyed[side];
    double row_bytes = node->plan->inputs[side].table.row_bytes;
    /* Clustered rows fill one write-combining buffer at a time, so no branch is mispredicted. */
    double clustered = (double)volume.rows * node->plan->inputs[side].table.clustered_share;
    add_for_side(node, side, WHILE_RECEIVING, STEP_PARTITION, (double)volume.rows - clustered);
    add_for_side(node, side, WHILE_RECEIVING, STEP_PARTITION_CLUSTERED, clustered);
    if (node->budget->partitioners[side].scatter.fixed_bytes) {
        add_for_side(node, side, WHILE_RECEIVING, STEP_PARTITION_FIXED,
                     (double)volume.rows * (row_bytes - sizeof(Row)));
        return;
    }
    add_for_side(node, side, WHILE_RECEIVING, STEP_PARTITION_TUPLE,
                 (double)volume.tuple_bytes / row_bytes);
    add_for_side(node, side, WHILE_RECEIVING, STEP_PARTITION_BYTE, (double)volume.tuple_bytes);
}

static double cold_probes(const NodeCost *node, double probed) {
    const Plan *plan = node->plan;
    Side side = other_side(node->budget->build_side);
    double sharers = plan_copies_all(plan, side) ? 1 : plan->nodes;
    return fmin(probed, plan->inputs[side].table.cold_rows / sharers);
}

/* Builds and probes one unpartitioned hash table. It may exceed the private cache, and with its
 * tuples the shared one. Only probes of cold keys miss: the entries of hot keys stay in cache. */
static void count_whole_table(const NodeCost *node, double built, double probed) {
    Side side = other_side(node->budget->build_side);
    double rows = built / node->budget->passes;
    double width = (double)table_facts_width(&node->plan->inputs[node->budget->build_side].table);
    double table_bytes = (double)hash_table_hot_bytes((size_t)rows);
    double far = cache_miss_share(table_bytes, node->machine->private_cache);
    double remote = cache_miss_share(table_bytes + rows * width, node->machine->shared_cache / 2);
    double cold = cold_probes(node, probed);
    step_counts_add(node->counts, STEP_BUILD, built);
    step_counts_add(node->counts, STEP_BUILD_FAR, built * far);
    add_for_side(node, side, WHILE_RECEIVING, STEP_TABLE_REMOTE, cold * remote);
    add_for_side(node, side, WHILE_RECEIVING, STEP_PROBE_WHOLE, probed);
    add_for_side(node, side, WHILE_RECEIVING, STEP_TABLE_FAR, cold * far);
}

/* The number of chunks into which a pass cuts the probe side. The hash tables are rebuilt for
 * each. */
static double chunks_in_a_pass(const Work *work, const Budget *budget) {
    Side held = budget->build_side;
    uint64_t passes = max_u64(work->passes, 1);
    RowVolume built = {work->keyed[held].rows / passes, work->keyed[held].tuple_bytes / passes};
    RowVolume probed = work->keyed[other_side(held)];
    double room = (double)budget_chunk_room(budget, held, built, built.rows / budget->partitions);
    double bytes = (double)probed.rows * PARTITIONED_ROW_BYTES + (double)probed.tuple_bytes;
    return fmax(ceil(bytes / budget->passes / fmax(room, 1)), 1);
}

static double null_rows(const Work *work) {
    return (double)(work->rows[LEFT] - work->keyed[LEFT].rows + work->rows[RIGHT] -
                    work->keyed[RIGHT].rows);
}

/* The output rows beyond one for each row of the larger side. They come from runs of a repeated
 * key, which are read from cache and so are cheaper. */
static double repeated_rows(const Work *work) {
    double single = (double)max_u64(work->keyed[LEFT].rows, work->keyed[RIGHT].rows);
    return fmax((double)work->output_rows - null_rows(work) - single, 0);
}

static void add_output(StepCounts *counts, const Plan *plan, const Budget *budget, Step step,
                       double count) {
    Side side = other_side(budget->build_side);
    bool overlaps = is_streamed(budget, side) && !plan_keeps_local(plan, side);
    step_counts_append(counts, (StepCount){step, PHASE_PROBE,
                                           overlaps ? WHILE_RECEIVING : OUTSIDE_EXCHANGE, count});
}

/* The number of probes in batches that produce at least one pair. The other batches end after
 * the lookup. With Poisson matches, a batch has none with probability exp(-pairs per batch). */
static double probes_that_emit(double probed, double pairs) {
    return probed * (1 - exp(-BATCH_ROWS * pairs / fmax(probed, 1)));
}

/* The number of probes that start a run, if runs make `repeated` output rows. A probe of a cold key
 * starts one only if the build side repeats that key. */
static double probes_of_runs(const NodeCost *node, double probed, double repeated) {
    enum { SHORT_RUN = 256 }; /* a longer run costs no more to start */
    double unique = 1 - plan_repeated_share(node->plan, node->budget->build_side);
    return fmin(probed * repeated / fmax(repeated + SHORT_RUN * probed, 1),
                probed - cold_probes(node, probed) * unique);
}

static void count_joining(const NodeCost *node) {
    const Work *work = node->work;
    const Budget *budget = node->budget;
    double built = (double)work->keyed[budget->build_side].rows;
    double probed = (double)work->keyed[other_side(budget->build_side)].rows;
    if (budget->partitions == 1) {
        count_whole_table(node, built, probed);
    } else {
        /* A partition that no row probes gets no hash table. This is the fraction that some row
         * does. */
        double reached = 1 - exp(-(cold_probes(node, probed) + 1) / budget->partitions);
        step_counts_add(node->counts, STEP_BUILD, built * reached * chunks_in_a_pass(work, budget));
        step_counts_add(node->counts, STEP_PROBE, probed);
    }
    for (Side side = LEFT; side < SIDES; side++) {
        bool is_reported = budget->semantics.reported_rows[side] != REPORT_NONE;
        step_counts_add(node->counts, STEP_REPORT_MATCH,
                        is_reported ? (double)work->keyed[side].rows : 0);
    }
    double repeated = repeated_rows(work);
    add_output(node->counts, node->plan, budget, STEP_OUTPUT,
               (double)work->output_rows - null_rows(work) - repeated);
    add_output(node->counts, node->plan, budget, STEP_OUTPUT_RUN, repeated);
    if (budget->semantics.emits_pairs) {
        double pairs = (double)work->output_rows - null_rows(work);
        double emitting = probes_that_emit(probed, pairs);
        add_output(node->counts, node->plan, budget, STEP_PROBE_MISS, emitting - pairs);
        add_output(node->counts, node->plan, budget, STEP_PROBE_RUN,
                   probes_of_runs(node, probed, repeated));
        add_output(node->counts, node->plan, budget, STEP_PROBE_LISTED,
                   emitting * plan_repeated_share(node->plan, budget->build_side));
        step_counts_add(node->counts, STEP_BUILD_RUN,
                        built * plan_repeated_share(node->plan, budget->build_side));
    }
    step_counts_add(node->counts, STEP_OUTPUT_NULL, null_rows(work));
}

void step_counts_add_join(StepCounts *counts, const Work *work, const JoinCostInput *input) {
    if (input->budget->is_pipelined) {
        step_counts_add_pipeline_join(counts, work, input);
        return;
    }
    NodeCost node = {counts, work, input->plan, input->budget, input->machine, input->flows};
    step_counts_add_planning(counts, input->plan);
    for (Side side = LEFT; side < SIDES; side++) {
        if (side == input->budget->build_side &&
            budget_builds_in_place(input->budget, input->plan)) {
            continue;
        }
        count_scanning(&node, side);
        if (!is_streamed(input->budget, side)) {
            count_partitioning(&node, side);
        }
    }
    count_joining(&node);
}

void step_counts_add_checksum(StepCounts *counts, const Work *work, const JoinCostInput *input) {
    const Plan *plan = input->plan;
    const Budget *budget = input->budget;
    double tuples = 0;
    double bytes = 0;
    for (Side side = LEFT; side < SIDES; side++) {
        size_t width = table_facts_width(&plan->inputs[side].table);
        bool comes_out =
            budget->semantics.emits_pairs || budget->semantics.reported_rows[side] != REPORT_NONE;
        tuples += comes_out && width;
        bytes += comes_out ? (double)width : 0;
    }
    double rows = (double)work->output_rows;
    bool are_cached = budget_caches_tuples(budget);
    double cached = are_cached ? rows : repeated_rows(work);
    add_output(counts, plan, budget, STEP_OUTPUT_TUPLE, are_cached ? 0 : rows * tuples);
    add_output(counts, plan, budget, STEP_OUTPUT_BYTE, (rows - cached) * bytes);
    add_output(counts, plan, budget, STEP_OUTPUT_RUN_BYTE, cached * bytes);
}
