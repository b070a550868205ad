/* Two-phase aggregation. Each node first merges its own rows, so that a hot group costs it one
 * row. It skips that if a sample shows that few rows would merge, and then sends them as they come.
 * The partial results go to the node that the group hashes to, unless the input was already
 * colocated by group.
 *
 * count(distinct) cannot be reduced that far: all of a hot group's values would go to one node.
 * A skew-aware strategy splits that group by value. Each of its nodes counts its own values, and
 * a second exchange adds up the counts. */
#include "kernels/aggregate/dense_groups.h"
#include "mpi/query/heavy_values.h"
#include "mpi/query/operators/aggregate_exchange.h"
#include "mpi/query/operators/aggregate_states.h"
#include "mpi/query/pricing.h"
#include "mpi/query/stored_rows.h"

#include <assert.h>

typedef struct {
    VectorStream stream;
    const GroupShape *shape;
} Merger;

void aggregate_note_merging(const QueryExecution *run, uint32_t node, const GroupShape *shape,
                            Grouped grouped, bool is_dense) {
    execution_predict_memory(run, node, grouped.bytes);
    const Machine *machine = &run->spec.machine;
    double width = (double)shape->width;
    double rows = (double)grouped.rows;
    double far = cache_miss_share((double)grouped.bytes / machine->threads, machine->private_cache);
    pricing_note(run, node, is_dense ? STEP_DENSE_WORD : STEP_GROUP_WORD, rows * width);
    pricing_note(run, node, STEP_DENSE_FAR, is_dense ? rows * far : 0);
    pricing_note(run, node, STEP_SPILL_WORD, (double)grouped.spilled_rows * width);
}

/* The groups come all at once, so the stream can be pushed only whole, and not into an exchange. */
static void push_merged(VectorStream *stream, Push push) {
    assert(push.purpose == PUSH_FIRST && !push.pausable);
    const GroupShape *shape = ((Merger *)stream)->shape;
    QueryExecution *run = stream->run;
    uint64_t rows = stream->input->expected_rows / run->nodes;
    meter_enter_all(&run->meter, PHASE_PARTITION);
    DenseGroups *dense = dense_groups_open(shape, run->pool, run->spec.machine.threads, rows);
    Grouper *grouper = dense ? NULL : grouper_open(shape, run->pool, &run->spec.machine, rows);
    Push merging = push;
    merging.consumer = dense     ? dense_groups_consumer(dense)
                       : grouper ? grouper_consumer(grouper)
                                 : VECTORS_IGNORED;
    stream->input->push(stream->input, merging);

    meter_enter_all(&run->meter, PHASE_BUILD);
    Grouped grouped = dense     ? dense_groups_finish(dense, push.consumer)
                      : grouper ? grouper_finish(grouper, push.consumer)
                                : (Grouped){0};
    aggregate_note_merging(run, push.node, shape, grouped, dense != NULL);
    run->faults.words_overflow |= grouped.has_overflowed;
}

static VectorStream *merge(VectorStream *input, const GroupShape *shape) {
    Merger *merger = execution_take(input->run, sizeof *merger);
    *merger = (Merger){stream_after(input, push_merged), shape};
    merger->stream.width = shape->width;
    merger->stream.stored_rows = NULL;
    return &merger->stream;
}

/* The columns that every grouping set keeps. */
static Columns common_groups(const States *states) {
    const Columns *groups = &states->aggregation->groups;
    uint32_t common = UINT32_MAX;
    for (size_t set = 0; set < states->set_count; set++) {
        common &= states->sets[set];
    }
    Columns columns = {0};
    for (size_t i = 0; i < groups->count; i++) {
        columns_add_value(
            &columns, (ValueColumns){common >> i & 1 ? groups->items[i] : NO_COLUMN, NO_COLUMN});
    }
    return columns;
}

typedef struct {
    const States *states;
    size_t number;
    OperatorFacts *facts;
    const Plan *latest; /* that moved the rows, or NULL */
} Stages;

static VectorStream *merge_everywhere(Stages *stages, VectorStream *input, const GroupShape *shape,
                                      bool is_merged_once) {
    QueryExecution *run = input->run;
    Plan *plan = &run->plans[stages->number][stages->latest != NULL];
    GroupMove move = {stages->number,
                      shape,
                      stages->states->group_keys,
                      shape->keys > stages->states->group_keys,
                      stages->states->group_keys + (stages->states->distinct_count > 1),
                      stages->latest};
    /* Rows that have come from a merge cannot be sampled. */
    bool merges = is_merged_once ||
                  group_move_merges_first(run, shape, (double)input->expected_rows / run->nodes,
                                          group_move_equal_pairs(input, shape));
    VectorStream *arrived =
        aggregate_exchange(merges ? stream_stored(merge(input, shape)) : input, move, plan);
    stages->facts->merges_first |= merges && !stages->latest;
    stages->facts->exchanges = true;
    stages->facts->hot_key_count += plan_hot_count(plan);
    stages->latest = plan;
    return merge(arrived, shape);
}

static VectorStream *count_distinct(Stages *stages, VectorStream *started, const RowLayout *layout,
                                    bool lie_together) {
    const States *states = stages->states;
    Columns with_values = common_groups(states);
    if (states->distinct_count == 1) {
        columns_add_value(&with_values, states->distincts[0]);
    }
    bool values_lie_together = lie_together || layout_keeps_together(layout, &with_values);
    VectorStream *counted = states_count_distinct(
        states, values_lie_together ? merge(started, &states->first)
                                    : merge_everywhere(stages, started, &states->first, false));
    bool is_whole = values_lie_together ? lie_together : plan_hot_count(stages->latest) == 0;
    return is_whole ? merge(counted, &states->last)
                    : merge_everywhere(stages, counted, &states->last, true);
}

VectorStream *aggregate_open(QueryExecution *run, size_t number) {
    const States *states = states_open(run, number);
    const Columns *groups = &states->aggregation->groups;
    VectorStream *input = operator_open(run, run->query->operators[number].inputs[LEFT]);
    RowKey key =
        group_move_key(run, &(GroupMove){number, &states->first, .group_keys = states->group_keys});
    VectorStream *started = heavy_values_sample(
        states_start(states, stream_counted(input, number, offsetof(Work, rows[LEFT]))), number,
        LEFT, &key);
    RowLayout layout = input->layout; /* the input may be closed below */

    Columns common = common_groups(states);
    bool lie_together = run->nodes == 1 || layout_keeps_together(&layout, &common);
    Stages stages = {states, number, &run->result->facts[number], NULL};
    VectorStream *merged =
        states->distinct_count ? count_distinct(&stages, started, &layout, lie_together)
        : lie_together         ? merge(started, &states->last)
                               : merge_everywhere(&stages, started, &states->last, false);
    VectorStream *finished = states_finish(states, merged);
    if (stages.latest) {
        bool is_by_groups = states->set_count == 1 && common.count == groups->count;
        finished->layout = layout_by(groups->items, is_by_groups ? groups->count : 0,
                                     run->prepared->operators[number].hash, stages.latest);
    } else {
        finished->layout = layout;
    }
    return finished;
}
