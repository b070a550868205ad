/* Operators are visited bottom-up, since a remedy changes how the next operator's input is
 * distributed. The advice is one statement with all the remedies, and is given if the whole query
 * gains. */
#include "harness/advise/diagnose.h"

#include "harness/advise/findings.h"
#include "harness/advise/joins/joins.h"
#include "harness/advise/queries/query_facts.h"
#include "kernels/base/format.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

enum { BEFORE, AFTER };

typedef struct {
    QueryFacts facts;
    Revision revision;
    Region *region;
    Findings *findings;
    bool hashes[2][MAX_OPERATORS];
    CostEstimate sums[2];
    double least_seconds;     /* an operator that takes less is not reported */
    Text steps, costs, kinds; /* of the remedies */
} QueryDiagnosis;

static void add_estimates(QueryDiagnosis *diagnosis, CostEstimate before, CostEstimate after) {
    cost_add(&diagnosis->sums[BEFORE], before, 1);
    cost_add(&diagnosis->sums[AFTER], after, 1);
}

static void add_once(Text *text, const char *between, const char *words) {
    if (!text->data || !strstr(text->data, words)) {
        text_printf(text, "%s%s", text->data ? between : "", words);
    }
}

static void add_step(QueryDiagnosis *diagnosis, size_t number, const char *kind, const char *words,
                     const char *cost) {
    text_printf(&diagnosis->steps, " Operator %d: %s.",
                (int)query_facts_record(&diagnosis->facts, number)->number, words);
    add_once(&diagnosis->kinds, ",", kind);
    add_once(&diagnosis->costs, " ", cost);
}

/* A hint names an intermediate result by its tables, and so holds only if the database joins them
 * first. */
static void note_join_order(QueryDiagnosis *diagnosis, size_t input) {
    const Revision *revision = &diagnosis->revision;
    if (revision->fragment->query->operators[input].kind == OPERATOR_JOIN) {
        text_printf(&diagnosis->steps, " Its hint assumes the join order %s.",
                    revision_join_order(revision, input));
    }
}

static void name_operator(QueryDiagnosis *diagnosis, size_t number, size_t first_finding) {
    const OperatorRecord *record = query_facts_record(&diagnosis->facts, number);
    for (size_t i = first_finding; i < diagnosis->findings->count; i++) {
        char *text = diagnosis->findings->items[i].text;
        diagnosis->findings->items[i].text =
            memory_printf("Operator %d, %s. %s", (int)record->number,
                          span_shown(span_of(record->description), 200).text, text);
        free(text);
    }
}

/* Settings hold for the whole query, so the finest of its joins' are kept. */
static bool write_remedy(Revision *revision, size_t number, const JoinCase *join,
                         const Remedy *remedy) {
    if (!script_tree(revision->script)) {
        return false;
    }
    if (remedy->kind == REMEDY_SETTING) {
        bool is_finer = revision->split.size == 0 || remedy->split.size < revision->split.size;
        revision->split = is_finer ? remedy->split : revision->split;
        revision->forces_split |= remedy->forces_split;
        return true;
    }
    SqlChange change = {0};
    JoinText text = revision_locate_join(revision, number, join, remedy);
    return rewrite_join(join, &text, remedy, &change) &&
           change_merge(join->region, &revision->change, &change);
}

/* Applies the best remedy that can be written into the query's text, and returns it. */
static Remedy treat_join(QueryDiagnosis *diagnosis, size_t number, const JoinCase *join,
                         const Remedy *unasked) {
    for (RemedyKinds kinds = ALL_REMEDIES & ~(1U << REMEDY_REPLICATE);;) {
        Remedy remedy = remedy_choose(join, unasked, kinds);
        if (remedy.kind == REMEDY_NONE ||
            write_remedy(&diagnosis->revision, number, join, &remedy)) {
            return remedy;
        }
        kinds &= ~(1U << remedy.kind);
    }
}

static const char *obstacle(const QueryDiagnosis *diagnosis) {
    return script_tree(diagnosis->revision.script)
               ? "it cannot be written into this query"
               : "writing it into the query needs DuckDB's library, which 'make libduckdb' fetches";
}

static Finding *last_finding(const QueryDiagnosis *diagnosis) {
    return &diagnosis->findings->items[diagnosis->findings->count - 1];
}

/* In a database that may not broadcast a small table, replicating it beats any rewrite. */
static bool advise_replica(QueryDiagnosis *diagnosis, size_t number, const JoinCase *join,
                           CostEstimate before, const Remedy *remedy) {
    const Revision *revision = &diagnosis->revision;
    size_t scan = revision->fragment->query->operators[number].inputs[remedy->side];
    const json_t *table = revision_table_node(revision, scan).node;
    if (!table || revision->fragment->filtered_scans >> scan & 1) {
        return false;
    }
    Finding *finding = last_finding(diagnosis);
    finding_add_words(finding, "%s.", remedy_in_words(join, remedy));
    finding_set_remedy(finding, remedy_names[remedy->kind], before, remedy->estimate);
    finding_set_design(
        finding, join->dialect,
        &(TableDesign){
            STORE_REPLICATED,
            .table = sql_name(diagnosis->region, revision_stored_name(revision, table, false))});
    return true;
}

/* Whether a join's rows come out hashed by its key. */
static bool keeps_hashing(const JoinCase *join, const Remedy *plan) {
    return !join->dialect->joins.broadcasts_right &&
           (plan->kind == REMEDY_NONE || plan->kind == REMEDY_FILTER);
}

static void review_join(QueryDiagnosis *diagnosis, size_t number) {
    JoinCase join = query_facts_join(&diagnosis->facts, number, diagnosis->hashes[BEFORE]);
    JoinCase later = query_facts_join(&diagnosis->facts, number, diagnosis->hashes[AFTER]);
    Remedy before = planner_plan(&join), after = planner_plan(&later);
    Remedy ideal = remedy_choose(&join, &before, ALL_REMEDIES);
    size_t first = diagnosis->findings->count;
    if (before.estimate.seconds >= diagnosis->least_seconds &&
        symptoms_add(diagnosis->findings, &join, before.estimate, &ideal) &&
        !(ideal.kind == REMEDY_REPLICATE &&
          advise_replica(diagnosis, number, &join, before.estimate, &ideal))) {
        Remedy remedy = treat_join(diagnosis, number, &later, &after);
        if (remedy.kind != REMEDY_NONE) {
            add_step(diagnosis, number, remedy_names[remedy.kind], remedy_in_words(&later, &remedy),
                     remedy_caveat(&later, &remedy));
            for (Side side = LEFT; side < SIDES && remedy.kind == REMEDY_SKEW_HINT; side++) {
                if (remedy_spreads(&remedy, side)) {
                    note_join_order(
                        diagnosis,
                        diagnosis->revision.fragment->query->operators[number].inputs[side]);
                }
            }
            after = remedy;
        } else {
            symptoms_explain(last_finding(diagnosis), &join, &before, &ideal,
                             ideal.kind == REMEDY_NONE ? NULL : obstacle(diagnosis));
        }
    }
    name_operator(diagnosis, number, first);
    diagnosis->hashes[AFTER][number] = keeps_hashing(&later, &after);
    add_estimates(diagnosis, before.estimate, after.estimate);
}

static bool hint_groups(QueryDiagnosis *diagnosis, const Operator *op, SqlChange *change) {
    const JoinTraits *traits = &diagnosis->revision.dialect->joins;
    InputText input = {0};
    revision_locate_hint(&diagnosis->revision, op->inputs[LEFT], &op->aggregation.groups, &input);
    return input.select && input.hint_columns.count && op->aggregation.set_count <= 1 &&
           change_add_hint(
               diagnosis->region, change, input.select,
               traits->skew_hint(diagnosis->region, &input.hint_tables, &input.hint_columns, NULL));
}

static bool treat_groups(QueryDiagnosis *diagnosis, size_t number) {
    Revision *revision = &diagnosis->revision;
    const JoinTraits *traits = &revision->dialect->joins;
    SqlChange change = {0};
    bool is_written =
        traits->skew_hint
            ? hint_groups(diagnosis, &revision->fragment->query->operators[number], &change)
            : query_edit_distinct(revision->script, &change);
    if (!is_written || !change_merge(diagnosis->region, &revision->change, &change)) {
        return false;
    }
    if (traits->skew_hint) {
        add_step(diagnosis, number, remedy_names[REMEDY_SKEW_HINT],
                 "Have the planner aggregate in two stages",
                 "The hint needs skew_option to be on.");
        note_join_order(diagnosis, revision->fragment->query->operators[number].inputs[LEFT]);
    } else {
        add_step(diagnosis, number, "two-stages",
                 "Group by the counted value too, and then count those groups",
                 "The groups are exchanged twice.");
    }
    return true;
}

/* Adds the remedy, or the reason for none, and returns whether there is one. */
static bool advise_groups(QueryDiagnosis *diagnosis, size_t number, const GroupCase *group) {
    const JoinTraits *traits = &diagnosis->revision.dialect->joins;
    const char *title = sql_dialect_title(diagnosis->revision.dialect);
    Finding *finding = last_finding(diagnosis);
    if (traits->planner.counts_in_stages) {
        finding_add_words(
            finding,
            "%s avoids this by itself: it counts distinct values in two stages. Change nothing.",
            title);
        finding_set_remedy(finding, remedy_names[REMEDY_NONE], group->after, group->after);
    } else if (!traits->skew_hint && !traits->is_tested) {
        finding_add_words(finding, "%s has no hint for this, and no rewrite is tested there.",
                          title);
    } else if (treat_groups(diagnosis, number)) {
        return true;
    } else {
        finding_add_words(finding, "Counting in two stages would gain, but %s.",
                          obstacle(diagnosis));
    }
    return false;
}

static bool counts_distinct(const Aggregation *aggregation) {
    bool counts = false;
    for (size_t i = 0; i < aggregation->aggregate_count; i++) {
        counts |= aggregation->aggregates[i].function == FUNCTION_COUNT_DISTINCT;
    }
    return counts;
}

/* Only count(DISTINCT) can be skewed. Other aggregates are pre-aggregated on each node, so a hot
 * group sends one row from each. */
static void review_aggregate(QueryDiagnosis *diagnosis, size_t number,
                             const Aggregation *aggregation) {
    GroupCase group = query_facts_group(&diagnosis->facts, number);
    const SqlDialect *dialect = diagnosis->revision.dialect;
    uint32_t nodes = diagnosis->facts.job->nodes;
    bool is_treated = false;
    if (counts_distinct(aggregation) && group.before.seconds >= diagnosis->least_seconds &&
        cost_gains(group.before, group.after) &&
        evenness_is_overloaded(group.busiest, group.share * nodes, nodes, REPORTING_TOLERANCE)) {
        findings_add(diagnosis->findings, "group",
                     "Group skew: count(DISTINCT) brings all the values of a group together, "
                     "which gives one "
                     "node %s rows, %.1f times its share.",
                     format_count((uint64_t)group.busiest).text, group.busiest / group.share);
        is_treated = advise_groups(diagnosis, number, &group);
        name_operator(diagnosis, number, diagnosis->findings->count - 1);
    }
    bool is_staged = counts_distinct(aggregation) && dialect->joins.planner.counts_in_stages;
    CostEstimate before = is_staged ? group.after : group.before;
    add_estimates(diagnosis, before, is_treated ? group.after : before);
}

static bool has_frequent_values(const Result *result) {
    bool found = false;
    for (size_t i = 0; i < result->benchmarks.count; i++) {
        const OperatorRecords *operators = &result->benchmarks.items[i]->execution.operators;
        for (size_t index = 0; index < operators->count; index++) {
            found |= operators->items[index].heavy_values.count > 0;
        }
    }
    return found;
}

static void conclude(QueryDiagnosis *diagnosis) {
    const char *steps = region_text(diagnosis->region, &diagnosis->steps);
    const char *costs = region_text(diagnosis->region, &diagnosis->costs);
    const char *kinds = region_text(diagnosis->region, &diagnosis->kinds);
    CostEstimate *sums = diagnosis->sums;
    if (diagnosis->revision.change.edits.count) {
        costs = region_printf(diagnosis->region,
                              "%s An expression without an alias may get another name.", costs);
    }
    if (diagnosis->findings->count == 0) {
        findings_add(
            diagnosis->findings, "none",
            has_frequent_values(diagnosis->facts.result)
                ? "This query is spread evenly over %u nodes. Its most frequent values may "
                  "overload a node of a larger cluster; 'predict --nodes N' shows that."
                : "No skew: this query is spread evenly over %u nodes.",
            diagnosis->facts.job->nodes);
    } else if (*steps && cost_gains(sums[BEFORE], sums[AFTER])) {
        Finding *finding =
            findings_add(diagnosis->findings, "rewrite", "Change the query.%s", steps);
        finding_set_remedy(finding, kinds, sums[BEFORE], sums[AFTER]);
        finding_set_rewrite(finding, diagnosis->revision.dialect,
                            revision_sql(&diagnosis->revision), costs);
    } else if (*steps) {
        findings_add(diagnosis->findings, "keep",
                     "That is too small a part of the query for a hint or a rewrite to gain.");
    }
}

static bool is_exchanging_join(const QueryDiagnosis *diagnosis, size_t number) {
    return diagnosis->revision.fragment->query->operators[number].kind == OPERATOR_JOIN &&
           !query_facts_has_replica(&diagnosis->facts, number);
}

/* Turns to a fragment, and returns its seconds. */
static double weigh_operators(QueryDiagnosis *diagnosis, const Fragment *fragment) {
    diagnosis->revision.fragment = fragment;
    memset(diagnosis->hashes, 0, sizeof diagnosis->hashes);
    const Query *query = diagnosis->revision.fragment->query;
    double seconds = 0;
    for (size_t number = 0; number < query->operator_count; number++) {
        if (query->operators[number].kind == OPERATOR_AGGREGATE) {
            seconds += query_facts_group(&diagnosis->facts, number).before.seconds;
        } else if (is_exchanging_join(diagnosis, number)) {
            JoinCase join = query_facts_join(&diagnosis->facts, number, diagnosis->hashes[BEFORE]);
            Remedy unasked = planner_plan(&join);
            seconds += unasked.estimate.seconds;
            diagnosis->hashes[BEFORE][number] = keeps_hashing(&join, &unasked);
        }
    }
    return seconds;
}

static void review_operators(QueryDiagnosis *diagnosis, const Fragment *fragment) {
    const Query *query = fragment->query;
    weigh_operators(diagnosis, fragment);
    for (size_t number = 0; number < query->operator_count; number++) {
        const Operator *op = &query->operators[number];
        if (op->kind == OPERATOR_AGGREGATE) {
            review_aggregate(diagnosis, number, &op->aggregation);
        } else if (is_exchanging_join(diagnosis, number)) {
            review_join(diagnosis, number);
        }
    }
}

static void review_fragments(QueryDiagnosis *diagnosis, const LoadedQuery *loaded) {
    for (size_t i = 0; i < loaded->fragment_count; i++) {
        diagnosis->least_seconds +=
            LEAST_GAIN / 2 * weigh_operators(diagnosis, &loaded->fragments[i]);
    }
    for (size_t i = 0; i < loaded->fragment_count; i++) {
        review_operators(diagnosis, &loaded->fragments[i]);
    }
    conclude(diagnosis);
}

/* Sets each stored table's load ratio. A modelled table has too few real rows to tell, and counts
 * as even. So does an intermediate result, whose place depends on the strategy. Collective. */
static void weigh_tables(const Job *job, const Fragment *fragment, double *loads) {
    uint64_t busiest[MAX_OPERATORS] = {0};
    const BaseTable *tables = fragment->tables;
    for (size_t scan = 0; scan < MAX_OPERATORS; scan++) {
        for (uint32_t shard = 0; shard < tables[scan].shard_count; shard++) {
            busiest[scan] = max_u64(busiest[scan], tables[scan].shards[shard].rows);
        }
    }
    cluster_max(job->cluster, busiest, MAX_OPERATORS);
    for (size_t scan = 0; scan < MAX_OPERATORS; scan++) {
        double share = fmax((double)tables[scan].total_rows, 1) / job->nodes;
        loads[scan] =
            fragment->untimed[scan].fragments.count ? 1 : fmax((double)busiest[scan] / share, 1);
    }
}

void diagnose_query(const Job *job, Result *result) {
    Region region = {0};
    QueryDiagnosis diagnosis = {.facts = {job, &diagnosis.revision, .result = result},
                                .region = &region};
    const LoadedQuery *loaded = &job->loaded;
    const Fragment *last = diagnosis.revision.fragment = loaded_query_last(loaded);
    diagnosis.facts.counts = region_new(&region, loaded->fragment_count * sizeof(FragmentCounts));
    for (size_t i = 0; i < loaded->fragment_count && last->prepared; i++) {
        const Fragment *fragment = &loaded->fragments[i];
        weigh_tables(job, fragment, diagnosis.facts.counts[i].stored_loads);
        for (size_t number = 0; number < fragment->query->operator_count && job->nodes > 1;
             number++) {
            diagnosis.facts.counts[i].semi_matches[number] =
                semi_join_matches(job->cluster, fragment, number);
        }
    }
    if (result && job->nodes > 1 && last->prepared &&
        query_facts_record(&diagnosis.facts, query_root(last->query))) {
        diagnosis.findings = &result->findings;
        Script script = {&region, .sql = loaded->sql};
        diagnosis.revision =
            (Revision){loaded, sql_dialect(job->request->database.choice.id, DATABASE_gaussdb),
                       .script = &script};
        review_fragments(&diagnosis, loaded);
        script_close(&script);
    }
    region_free(&region);
}
