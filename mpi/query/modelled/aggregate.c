/* The stages are those of operators/aggregate.c. The nodes' partial results form a modelled
 * table, whose exchange is planned and routed like one side of a join. */
#include "kernels/aggregate/dense_groups.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/predict/modelled/join_histogram.h"
#include "mpi/predict/predict.h"
#include "mpi/query/heavy_values.h"
#include "mpi/query/modelled/groups.h"
#include "mpi/query/operators/aggregate_exchange.h"
#include "mpi/query/pricing.h"
#include "mpi/query/stream_table.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    QueryExecution *run;
    const States *states;
    ModelledGroups groups;
    double *room; /* for the arrays of each node's figures */
} Aggregator;

enum { NODE_ARRAYS = 12 };

/* Zeroes, one for each node. */
static double *take_array(Aggregator *aggregator) {
    aggregator->room += aggregator->run->nodes;
    return aggregator->room - aggregator->run->nodes;
}

static Work *work_of(const Aggregator *aggregator, uint32_t node) {
    return &query_work(aggregator->run->result, aggregator->groups.number, node)->work;
}

static uint64_t whole(double count) {
    return (uint64_t)(count + 0.5);
}

static double cache_groups(const Aggregator *aggregator, const GroupShape *shape) {
    return (double)grouper_cache_groups(shape, aggregator->run->spec.machine.private_cache);
}

/* If the rows form more groups than fit in the cache, those that miss it are spilled. */
static void merge_on_node(const Aggregator *aggregator, uint32_t node, const GroupShape *shape,
                          double rows, double groups, double cached_share) {
    QueryExecution *run = aggregator->run;
    int threads = run->spec.machine.threads;
    double cached = fmin(groups, cache_groups(aggregator, shape));
    double spilled = groups > cached ? rows * (1 - cached_share) : 0;
    size_t dense_bytes =
        dense_groups_bytes(shape, threads, whole(aggregator->groups.input->rows / run->nodes));
    Grouped grouped = {.rows = whole(rows), .bytes = dense_bytes};
    if (!dense_bytes) {
        grouped.spilled_rows = whole(spilled);
        grouped.bytes = whole(cached * (double)group_table_row_bytes(shape) * threads +
                              spilled * (double)(shape->width * sizeof(Word)));
    }
    aggregate_note_merging(run, node, shape, grouped, dense_bytes > 0);
}

/* Merges each node's input into `cells`. */
static void merge_input(const Aggregator *aggregator, const double *cells) {
    const States *states = aggregator->states;
    const ModelledGroups *groups = &aggregator->groups;
    double cached = groups_cached_share(groups, cache_groups(aggregator, &states->first));
    for (uint32_t node = 0; node < aggregator->run->nodes; node++) {
        double rows = groups->input->node_rows[node];
        work_of(aggregator, node)->rows[LEFT] = whole(rows);
        rows *= (double)states->set_count;
        if (groups->merges_first) {
            merge_on_node(aggregator, node, &states->first, rows, cells[node], cached);
        }
    }
}

/* Counts the groups on their nodes under `last`, and returns them. */
static double *put_out(Aggregator *aggregator, const Placement *last) {
    GroupAssignment assignment = {
        {last, last}, {take_array(aggregator), take_array(aggregator)}, take_array(aggregator)};
    groups_assign(&aggregator->groups, false, &assignment);
    Rounding rounding = {0};
    for (uint32_t node = 0; node < aggregator->run->nodes; node++) {
        aggregator->run->result->answer.rows += work_of(aggregator, node)->output_rows =
            rounding_next(&rounding, assignment.stayed[node]);
    }
    return assignment.stayed;
}

/* `part_cells` are on the nodes as `node_cells` says. */
static void fill_tables(const Aggregator *aggregator, const GroupMove *move,
                        const double *part_cells, const double *node_cells, Table tables[SIDES]) {
    const Frequencies *frequencies = &aggregator->groups.frequencies;
    QueryExecution *run = aggregator->run;
    RowKey key = group_move_key(run, move);
    Table table = stream_table_open(run, &key, move->shape->width, false);
    tables[LEFT] = modelled_input(table, STORED_BY_ID, node_cells);
    tables[RIGHT] = modelled_input(table, STORED_BY_ID, NULL);
    Frequencies cells = {.width = 1, .is_drawn = true};
    double total = 0;
    for (size_t i = 0; i < frequencies_count(frequencies); i++) {
        total += part_cells[i];
    }
    for (size_t i = 0; i < frequencies_count(frequencies); i++) {
        FrequencyEntry entry = *frequencies_entry(frequencies, i);
        entry.share = part_cells[i] / fmax(total, 1);
        if (i < frequencies_listed(frequencies)) {
            frequencies_add_value(&cells, &(Word){(Word)entry.key}, entry.share);
        } else {
            frequencies_add_class(&cells, entry);
        }
    }
    JoinHistogram histogram = {
        .sides = {{&cells, .rows = fmax(total, 1)}, {.keys = &(Frequencies){0}}}};
    join_histogram_fill(&histogram, run->spec.seed, tables);
    frequencies_free(&cells);
}

/* Records that a node has `rows`, sends all but those that `stay`, and ends up with `arriving`,
 * which includes them. */
static void record_move(const Aggregator *aggregator, const GroupMove *move, uint32_t node,
                        double rows, double stay, double arriving) {
    double row_bytes = (double)(move->shape->width * sizeof(Word));
    Work *work = work_of(aggregator, node);
    work->rows[RIGHT] += whole(arriving);
    work->traffic.bytes_sent += whole(fmax(rows - stay, 0) * row_bytes);
    work->traffic.bytes_received += whole(fmax(arriving - stay, 0) * row_bytes);
    if (aggregator->groups.merges_first || move->follows) {
        pricing_note(aggregator->run, node, STEP_KEEP_WORD, rows * row_bytes / sizeof(Word));
        execution_predict_held(aggregator->run, node, (int64_t)(rows * row_bytes));
    }
}

static Plan *plan_move(const Aggregator *aggregator, const GroupMove *move,
                       const double *part_cells, const double *node_cells, Work **works) {
    QueryExecution *run = aggregator->run;
    Table tables[SIDES];
    fill_tables(aggregator, move, part_cells, node_cells, tables);
    Plan *plan = &run->plans[move->number][move->follows != NULL];
    *plan = group_move_plan(run, move, tables);
    if (works) {
        JoinSpec spec = run->spec;
        spec.type = JOIN_SEMI;
        *works = predict_work(tables, NULL, &spec, plan);
    }
    table_free(&tables[LEFT]);
    table_free(&tables[RIGHT]);
    return plan;
}

/* Groups that a join has colocated are one row each, and move only if the join's plan assigned
 * buckets differently. */
static Plan *exchange_cells(Aggregator *aggregator, ModelledRows *input, double *arrived) {
    const ModelledGroups *groups = &aggregator->groups;
    const States *states = aggregator->states;
    QueryExecution *run = aggregator->run;
    double *part_cells = memory_new(frequencies_count(&groups->frequencies), sizeof *part_cells);
    double *cells = take_array(aggregator);
    groups_merge_scattered(groups, part_cells, cells);
    GroupMove move = {groups->number, &states->first, states->group_keys,
                      .may_split = states->distinct_count > 0};
    Work *works = NULL;
    Plan *plan = plan_move(aggregator, &move, part_cells, cells, &works);
    GroupAssignment assignment = {
        {groups->by_group ? &input->colocation.plan->placement : &plan->placement,
         &plan->placement},
        {cells, arrived},
        take_array(aggregator)};
    groups_assign(groups, true, &assignment);
    merge_input(aggregator, cells);
    /* The plan saw no colocated groups, but they decide the size of its rounds too. */
    TableFacts *facts = &plan->inputs[LEFT].table;
    for (uint32_t node = 0; node < run->nodes; node++) {
        facts->largest_shard = max_u64(facts->largest_shard, whole(cells[node]));
    }

    double row_bytes = (double)format_widest(facts->format);
    for (uint32_t node = 0; node < run->nodes; node++) {
        double scattered = (double)works[node].rows[LEFT];
        double colocated_stay =
            input->colocation.is_at_partner ? arrived[node] / run->nodes : assignment.stayed[node];
        double stay =
            colocated_stay + scattered - (double)works[node].traffic.bytes_received / row_bytes;
        arrived[node] += scattered;
        record_move(aggregator, &move, node, cells[node], stay, arrived[node]);
        work_of(aggregator, node)->scanned_rows = whole(cells[node]);
        execution_predict_held(run, node,
                               (int64_t)exchange_channel_bytes(
                                   pipeline_exchange_shape(&run->spec, plan, LEFT, false)));
    }
    free(works);
    free(part_cells);
    return plan;
}

/* Each node of a split group has a partial count, which it sends to the group's own node. */
static void exchange_counts(Aggregator *aggregator, const Plan *first, const double *groups) {
    uint32_t nodes = aggregator->run->nodes;
    const States *states = aggregator->states;
    GroupMove move = {aggregator->groups.number, &states->last, states->group_keys,
                      .follows = first};
    double *part_cells =
        memory_new(frequencies_count(&aggregator->groups.frequencies), sizeof *part_cells);
    for (size_t i = 0; i < frequencies_count(&aggregator->groups.frequencies); i++) {
        part_cells[i] = groups_present(&aggregator->groups, i);
    }
    Plan *plan = plan_move(aggregator, &move, part_cells, groups, NULL);
    double *leaving = take_array(aggregator);
    double *coming = take_array(aggregator);
    for (const HotKey *hot = first->hot_keys; hot < first->hot_keys + plan_hot_count(first);
         hot++) {
        uint32_t home = placement_node(&plan->placement, hot->key);
        for (uint32_t line = 0; line < hot->lines[LEFT]; line++) {
            uint32_t node = hot_key_node(hot, LEFT, line, 0, nodes);
            leaving[node] += node != home;
            coming[home] += node != home;
        }
    }
    for (uint32_t node = 0; node < nodes; node++) {
        record_move(aggregator, &move, node, groups[node] + leaving[node], groups[node],
                    groups[node] + coming[node]);
    }
    free(part_cells);
}

static void merge_everywhere(Aggregator *aggregator, ModelledRows *input) {
    const States *states = aggregator->states;
    OperatorFacts *facts = &aggregator->run->result->facts[aggregator->groups.number];
    double *arrived = take_array(aggregator);
    facts->merges_first = aggregator->groups.merges_first =
        group_move_merges_first(aggregator->run, &states->first,
                                input->rows * (double)states->set_count / aggregator->run->nodes,
                                groups_equal_pairs(&aggregator->groups));
    const Plan *plan = exchange_cells(aggregator, input, arrived);
    const double *groups = put_out(aggregator, &plan->placement);
    for (uint32_t node = 0; node < aggregator->run->nodes; node++) {
        double cells = states->distinct_count ? arrived[node] : groups[node];
        merge_on_node(aggregator, node, &states->first, arrived[node], cells, 0);
        if (states->distinct_count) {
            merge_on_node(aggregator, node, &states->last, cells, groups[node], 0);
        }
    }
    facts->exchanges = true;
    facts->hot_key_count = plan_hot_count(plan);
    if (facts->hot_key_count) {
        exchange_counts(aggregator, plan, groups);
    }
}

void modelled_aggregate(QueryExecution *run, size_t number) {
    ModelledRows input = modelled_rows(run, run->query->operators[number].inputs[LEFT]);
    execution_charge(run, number);
    const States *states = states_open(run, number);
    double *arrays = memory_new(NODE_ARRAYS * (size_t)run->nodes, sizeof *arrays);
    Aggregator aggregator = {run, states, groups_open(states, number, &input), arrays};
    heavy_values_from_model(run, number, LEFT, &aggregator.groups.frequencies, input.rows);
    if (run->nodes == 1) {
        merge_input(&aggregator, put_out(&aggregator, &(Placement){&placement_hash, 1, NULL}));
    } else if (aggregator.groups.by_group &&
               layout_keeps_together(&input.layout, &states->aggregation->groups)) {
        merge_input(&aggregator, put_out(&aggregator, &input.colocation.plan->placement));
    } else if (!run->has_failed) {
        merge_everywhere(&aggregator, &input);
    }

    frequencies_free(&aggregator.groups.frequencies);
    free(input.node_rows);
    free(arrays);
}
