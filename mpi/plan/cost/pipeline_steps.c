/* Counts the steps of a query's join (mpi/query/operators/join.c) on one node. With S rows of a
 * side that start on the node, B rows built on and J rows probed there:
 *
 *   route      S * passes, if the side moves, is filtered or is cut into passes
 *   exchange   the words sent
 *   keep       B * the words of a row in the table
 *   build      B, unless the table is an array
 *   probe      J
 *   REMOTE     cold probes * the lines that a probe reads * the share that misses the shared cache
 *
 * The operator counts the words of its output itself. Threads do not compute during a round, so
 * every step of an exchange counts as one of sending. */
#include "mpi/plan/cost/step_counts.h"

static void add_sending(StepCounts *counts, Step step, double count) {
    step_counts_append(counts, (StepCount){step, PHASE_PARTITION, WHILE_SENDING, count});
}

void step_counts_add_pipeline_exchange(StepCounts *counts, const Plan *plan, Side side, double rows,
                                       double bytes) {
    add_sending(counts, STEP_ROUTE_VECTOR, rows);
    add_sending(counts, STEP_FIND_HOT, rows * plan_routes_hot(plan, side));
    add_sending(counts, STEP_EXCHANGE_WORD, bytes / sizeof(Word));
}

static void count_side(StepCounts *counts, const Work *work, const JoinCostInput *input,
                       Side side) {
    const Plan *plan = input->plan;
    double own = (double)plan->inputs[side].table.largest_shard;
    double both = own + (double)plan->inputs[other_side(side)].table.largest_shard;
    double rows = (double)work->scanned_rows * own / fmax(both, 1);
    double sent = input->flows[side].sent_bytes;
    double bytes = (double)work->traffic.bytes_sent * sent /
                   fmax(sent + input->flows[other_side(side)].sent_bytes, 1);
    bool is_filtered = side == plan_filtered_side(plan);
    if (input->budget->keyed[side].slots || is_filtered || input->budget->passes > 1) {
        step_counts_add_pipeline_exchange(counts, plan, side, rows, bytes);
    }
    add_sending(counts, STEP_PASS, input->budget->passes > 1 ? rows : 0);
    if (plan_filter_words(plan)) {
        double filter_bytes = (double)plan_filter_words(plan) * sizeof(uint64_t);
        step_counts_add(counts, is_filtered ? STEP_FILTER_TEST : STEP_FILTER_ADD, rows);
        step_counts_add(counts, STEP_FILTER_FAR,
                        rows * cache_miss_share(filter_bytes, input->machine->private_cache));
    }
}

static void count_table(StepCounts *counts, const Work *work, const JoinCostInput *input) {
    const Budget *budget = input->budget;
    const BuildShape *shape = &budget->table;
    Side side = other_side(budget->build_side);
    uint64_t built = work->keyed[budget->build_side].rows;
    double probed = (double)work->keyed[side].rows;
    double cold = probed * table_facts_cold_share(&input->plan->inputs[side].table);
    double bytes = (double)build_table_bytes(shape, built / budget->passes);
    double far = cache_miss_share(bytes, input->machine->private_cache);
    double remote = cache_miss_share(bytes, input->machine->shared_cache / 2);
    bool is_array = shape->key_range > 0;
    step_counts_add(counts, is_array ? STEP_BUILD_ARRAY : STEP_KEEP_WORD,
                    (double)(built * (shape->width + 1)));
    step_counts_add(counts, STEP_BUILD, is_array ? 0 : (double)built);
    step_counts_add(counts, STEP_BUILD_FAR, is_array ? 0 : (double)built * far);
    add_sending(counts, is_array ? STEP_PROBE_ARRAY : STEP_PROBE_VECTOR, probed);
    /* A marked table is read once more, and twice if the ranks must merge their marks. */
    double reads = shape->is_marked +
                   (match_bits_words(input->plan, &budget->semantics, budget->build_side) > 0);
    step_counts_add(counts, STEP_PROBE_VECTOR, reads * (double)built);
    step_counts_add(counts, STEP_VECTOR_REMOTE, reads * (double)built * remote);
    add_sending(counts, STEP_TABLE_FAR, cold * far);
    add_sending(counts, STEP_VECTOR_REMOTE, cold * remote * (!is_array + (shape->array_width > 0)));
}

void step_counts_add_pipeline_join(StepCounts *counts, const Work *work,
                                   const JoinCostInput *input) {
    step_counts_add_planning(counts, input->plan);
    count_side(counts, work, input, LEFT);
    count_side(counts, work, input, RIGHT);
    count_table(counts, work, input);
}
