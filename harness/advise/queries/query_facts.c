#include "harness/advise/queries/query_facts.h"

#include "harness/advise/joins/exported.h"
#include "kernels/base/numbers.h"

#include <math.h>

static const OperatorRecord *record_in(const Benchmark *record, size_t index) {
    const OperatorRecords *operators = &record->execution.operators;
    return (record->status == RUN_OK || record->predicted) && index < operators->count
               ? &operators->items[index]
               : NULL;
}

/* Prefers the record of a strategy that splits no hot key, since a database would not split one
 * either. */
const OperatorRecord *query_facts_record(const QueryFacts *facts, size_t number) {
    const OperatorRecord *best = NULL;
    size_t shown =
        loaded_query_shown_number(&facts->job->loaded, facts->revision->fragment, number);
    for (size_t i = 0; i < facts->result->benchmarks.count; i++) {
        const OperatorRecord *record = record_in(facts->result->benchmarks.items[i], shown - 1);
        record = facts->result->benchmarks.items[i]->ranks == facts->job->nodes ? record : NULL;
        best = record && (!best || (best->hot_key_count && !record->hot_key_count)) ? record : best;
    }
    return best;
}

bool query_facts_has_replica(const QueryFacts *facts, size_t number) {
    const Operator *operators = facts->revision->fragment->query->operators;
    bool has_replica = false;
    for (Side side = LEFT; side < SIDES; side++) {
        const Operator *input = &operators[operators[number].inputs[side]];
        has_replica |= input->kind == OPERATOR_SCAN && input->scan.storage == STORED_REPLICATED;
    }
    return has_replica;
}

static bool are_same(const Columns *first, const Columns *second) {
    return first->count == second->count &&
           memcmp(first->items, second->items, first->count * sizeof(Column)) == 0;
}

static bool is_placed_by(const Operator *op, const Columns *key, bool hashes) {
    if (op->kind != OPERATOR_JOIN) {
        return op->kind == OPERATOR_SCAN
                   ? op->scan.storage == STORED_BY_COLUMN && are_same(&op->scan.stored_by, key)
                   : op->aggregation.set_count <= 1 && are_same(&op->aggregation.groups, key);
    }
    bool is_placed = false;
    for (Side side = LEFT; side < SIDES; side++) {
        Columns own = revision_key_columns(&op->join, side);
        is_placed |= hashes && !join_pads(&op->join, side) && are_same(&own, key);
    }
    return is_placed;
}

/* A key filter reads the stored table that the key comes from, before any WHERE. */
static double filter_keys(const QueryFacts *facts, Column column) {
    const Fragment *fragment = facts->revision->fragment;
    size_t scan = revision_scan_of(facts->revision, column);
    return scan == MAX_OPERATORS || fragment->filtered_scans >> scan & 1
               ? (double)MAX_ROWS
               : (double)fragment->tables[scan].total_rows;
}

static bool names_table(const Revision *revision, const json_t *mention, const char *given) {
    const char *name = syntax_text(mention, "table_name");
    return strcasecmp(given, name) == 0 ||
           strcasecmp(given, region_printf(revision->script->region, "%s.%s",
                                           syntax_text(mention, "schema_name"), name)) == 0;
}

/* Words hide the width of texts, so it comes from the table's file, as far as the scan reads that.
 * The rows that pass a filter may be any share of the file. */
static void take_width(JoinInput *input, const QueryFacts *facts, size_t scan) {
    const Revision *revision = facts->revision;
    const SqlOptions *sql = &facts->job->request->query.sql;
    for (size_t i = 0; i < sql->resolved.count; i++) {
        const TableRequest *table = &sql->resolved.items[i];
        if (names_table(revision, revision_table_node(revision, scan).node, table->name)) {
            ExportedShape shape = exported_shape(
                revision->script->region, &(ExportedTable){table->path, .options = table->options});
            double row_bytes = input->size.row_bytes;
            exported_widen(input, &shape,
                           revision->fragment->query->operators[scan].scan.columns.count);
            input->size.row_bytes =
                revision->fragment->filtered_scans >> scan & 1 ? row_bytes : input->size.row_bytes;
        }
    }
}

/* Whether the operator that reads a join groups or joins by one side's key. */
static bool feeds_same_key(const Query *query, size_t number) {
    bool feeds = false;
    for (const Operator *op = query->operators + number + 1;
         op < query->operators + query->operator_count; op++) {
        Side input = op->kind == OPERATOR_JOIN && op->inputs[RIGHT] == number ? RIGHT : LEFT;
        for (Side side = LEFT;
             side < SIDES && op->kind != OPERATOR_SCAN && op->inputs[input] == number; side++) {
            Columns key = revision_key_columns(&query->operators[number].join, side);
            Columns next = op->kind == OPERATOR_JOIN ? revision_key_columns(&op->join, input)
                                                     : op->aggregation.groups;
            bool has_key = !join_pads(&query->operators[number].join, side);
            for (size_t part = 0; part < key.count; part++) {
                has_key &= columns_have(&next, key.items[part]);
            }
            feeds |= has_key;
        }
    }
    return feeds;
}

static const FragmentCounts *counts_of(const QueryFacts *facts) {
    return &facts->counts[facts->revision->fragment - facts->job->loaded.fragments];
}

static JoinInput input_of(const QueryFacts *facts, size_t join, Side side, const bool *hashes) {
    const Fragment *fragment = facts->revision->fragment;
    Region *region = facts->revision->script->region;
    size_t number = fragment->query->operators[join].inputs[side];
    const Operator *op = &fragment->query->operators[number];
    Columns key = revision_key_columns(&fragment->query->operators[join].join, side);
    JoinInput input = {.size.row_bytes = (double)query_row_bytes(fragment->prepared, number),
                       .size.is_placed = is_placed_by(op, &key, hashes[number]),
                       .distinct_keys = filter_keys(facts, key.items[0])};
    if (op->kind == OPERATOR_SCAN) {
        input.name = region_printf(region, "%s", span_shown(span_of(op->scan.name), 60).text);
        input.size.rows = (double)fragment->tables[number].total_rows;
        input.size.stored_load = counts_of(facts)->stored_loads[number];
        input.is_stored = !fragment->untimed[number].fragments.count;
        take_width(&input, facts, number);
    } else {
        const OperatorRecord *record = query_facts_record(facts, number);
        input.name = region_printf(region, "the output of operator %d", (int)record->number);
        input.size.rows = (double)record->output_rows;
        input.size.stored_load = 1;
    }
    return input;
}

/* A sample seldom contains the single row of a unique key, so every frequent value is assumed to
 * have a partner, unless the join has too few pairs for that. Its node in the database is not
 * known here, so each value is given a different one. */
static void add_value(JoinCase *join, const HeavyValueRecord *heavy, double pairs) {
    FrequentValue value = {{(double)heavy->left_rows, (double)heavy->right_rows},
                           (uint32_t)join->values.count % join->nodes,
                           .parts = region_new(join->region, join->key_parts * sizeof(char *))};
    Strings parts = join->key_parts > 1 ? csv_split(heavy->value) : (Strings){0};
    bool is_null = false;
    for (size_t part = 0; part < join->key_parts; part++) {
        value.parts[part] = region_printf(join->region, "%s",
                                          part < parts.count ? parts.items[part] : heavy->value);
        is_null |= strcmp(value.parts[part], "NULL") == 0;
    }
    strings_free(&parts);
    bool has_partner = fmax(value.rows[LEFT], value.rows[RIGHT]) <= 2 * pairs;
    for (Side side = LEFT; side < SIDES; side++) {
        JoinInput *input = &join->inputs[side];
        input->size.colliding_nulls = input->size.nulls =
            fmin(input->size.nulls + is_null * value.rows[side], input->size.rows);
        value.rows[side] = fmax(value.rows[side], has_partner);
    }
    if (!is_null) {
        LIST_ADD_IN(join->region, &join->values, value);
    }
}

JoinCase query_facts_join(const QueryFacts *facts, size_t number, const bool *hashes) {
    const Job *job = facts->job;
    const Join *own = &facts->revision->fragment->query->operators[number].join;
    const OperatorRecord *record = query_facts_record(facts, number);
    Region *region = facts->revision->script->region;
    bool *is_number = region_new(region, own->key_count);
    for (size_t part = 0; part < own->key_count; part++) {
        is_number[part] =
            job->loaded.source
                ->origin(facts->revision->fragment->context, own->keys[part].columns[LEFT])
                .is_number;
    }
    JoinCase join = {
        .region = region,
        .dialect = facts->revision->dialect,
        .planner = planner_of(facts->revision->dialect, &job->request->database),
        .feeds_same_key = feeds_same_key(facts->revision->fragment->query, number),
        .speeds = &job->target.advice,
        .nodes = job->nodes,
        .null_node = job->nodes - 1,
        .type = own->type,
        .semantics = semantics_of(own->type, &(TableFacts){.keyed_rows = 1}),
        .inputs = {input_of(facts, number, LEFT, hashes), input_of(facts, number, RIGHT, hashes)},
        .key_parts = own->key_count,
        .is_number = is_number};
    /* Where a semi or anti join's pairs are not counted, the larger input stands for them. */
    double matches = counts_of(facts)->semi_matches[number];
    join.pairs = join_emits_pairs(own) ? (double)record->output_rows
                 : matches >= 0        ? matches
                                : fmax(join.inputs[LEFT].size.rows, join.inputs[RIGHT].size.rows);
    for (size_t i = 0; i < record->heavy_values.count; i++) {
        add_value(&join, &record->heavy_values.items[i], join.pairs);
    }
    for (Side side = LEFT; side < SIDES && matches < 0; side++) {
        join.pairs =
            fmax(join.pairs - join.semantics.keeps_nulls[side] * join.inputs[side].size.nulls, 0);
    }
    return join;
}

/* One stage of an aggregate is priced as a join of its rows with their groups, which are in place.
 * `busiest` is the rows that the busiest node merges. */
static CostEstimate stage_cost(const QueryFacts *facts, InputSize rows, double busiest,
                               double groups) {
    JoinStatistics stage = {
        facts->job->nodes, JOIN_INNER, &facts->job->target.advice,
        .inputs = {rows, {groups, sizeof(Row), .stored_load = 1, .is_placed = true}}};
    cost_set_busiest(&stage, (double[]){busiest, 0}, 0, 0);
    return cost_of_join(&stage, SIDES);
}

/* The second stage gets at most a row for each group from each node. */
GroupCase query_facts_group(const QueryFacts *facts, size_t number) {
    const OperatorRecord *record = query_facts_record(facts, number);
    Spread merged = OVER_RANKS(&record->execution, right_rows);
    if (merged.sum == 0) {
        return (GroupCase){0};
    }
    double nodes = facts->job->nodes, share = merged.sum / nodes, busiest = merged.max;
    if (record->hot_key_count) {
        double hot = record->heavy_values.count ? (double)record->heavy_values.items[0].left_rows /
                                                      (double)record->input_rows
                                                : (double)(*record->keys == 0);
        busiest = fmax(busiest, hot * merged.sum + (1 - hot) * share);
    }
    double input = (double)record->input_rows, groups = (double)record->output_rows;
    double sent = OVER_RANKS(&record->execution, bytes_sent).sum;
    InputSize partial = {merged.sum, sent / merged.sum * nodes / (nodes - 1), .stored_load = 1};
    InputSize second = partial;
    second.rows = fmin(merged.sum, groups * nodes);
    CostEstimate local = stage_cost(
        facts, (InputSize){input, sizeof(Row), .stored_load = 1, .is_placed = true}, 0, 0);
    GroupCase group = {local, local, busiest, share};
    cost_add(&group.before, stage_cost(facts, partial, busiest, groups), 1);
    cost_add(&group.after, stage_cost(facts, partial, share, 0), 1);
    cost_add(&group.after, stage_cost(facts, second, fmin(second.rows, nodes), groups), 1);
    /* In two stages, no node has more rows than it started with. Any skew in those is the input's.
     */
    group.after.busiest_rows = (uint64_t)(OVER_RANKS(&record->execution, left_rows).sum / nodes);
    group.before.busiest_rows = max_u64(group.after.busiest_rows, (uint64_t)busiest);
    return group;
}
