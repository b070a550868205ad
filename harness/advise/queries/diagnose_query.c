/* Operators are visited bottom-up, since a remedy changes how the next operator's input is
 * distributed. The advice is one statement with all the remedies, and is given if the whole query
 * gains. */
#include "harness/advise/diagnose.h"

#include "harness/advise/findings.h"
#include "harness/advise/joins/joins.h"
#include "harness/advise/queries/query_edit.h"
#include "harness/advise/queries/query_facts.h"
#include "kernels/base/format.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

enum { BEFORE, AFTER };

static const Remedy none = {.kind = REMEDY_NONE};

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

/* Applies the best remedy that can be written into the query's text, and returns it. */
static Remedy treat_join(QueryDiagnosis *diagnosis, size_t number, const JoinCase *join,
                         CostEstimate untreated) {
    for (RemedyKinds kinds = IN_PLACE_REMEDIES;;) {
        Remedy remedy = remedy_choose(join, untreated, kinds);
        QueryEdit change = {0};
        if (remedy.kind == REMEDY_NONE ||
            (query_edit_join(&diagnosis->revision, number, join, &remedy, &change) &&
             revision_accept(&diagnosis->revision, &change))) {
            return remedy;
        }
        kinds &= ~(1U << remedy.kind);
    }
}

/* In a database without a broadcast hint, replicating a small table beats any rewrite. */
static void advise_replica(QueryDiagnosis *diagnosis, size_t number, const JoinCase *join,
                           CostEstimate before, const Remedy *remedy) {
    const Fragment *fragment = diagnosis->revision.fragment;
    size_t scan = fragment->query->operators[number].inputs[remedy->side];
    TablePlace place = revision_find_table(&diagnosis->revision, scan);
    Finding *finding = &diagnosis->findings->items[diagnosis->findings->count - 1];
    if (!place.select || fragment->filtered_scans >> scan & 1) {
        finding_add_words(finding,
                          "The planner should broadcast %s: run ANALYZE, and check with EXPLAIN.",
                          join->inputs[remedy->side].name);
        return;
    }
    finding_add_words(finding, "%s.", remedy_in_words(join, remedy));
    finding->remedy = text_copy(remedy_names[remedy->kind]);
    finding_set_estimates(finding, before, remedy->estimate);
    finding_set_design(
        finding, join->dialect,
        &(TableDesign){STORE_REPLICATED, .table = sql_name(diagnosis->region, place.stored_name)});
}

static void review_join(QueryDiagnosis *diagnosis, size_t number) {
    JoinCase join = query_facts_join(&diagnosis->facts, number, diagnosis->hashes[BEFORE]);
    JoinCase later = query_facts_join(&diagnosis->facts, number, diagnosis->hashes[AFTER]);
    CostEstimate before = remedy_cost(&join, &none);
    Remedy ideal = remedy_choose(&join, before, ALL_REMEDIES);
    Remedy remedy = {REMEDY_NONE, .estimate = remedy_cost(&later, &none)};
    size_t first = diagnosis->findings->count;
    bool has_symptoms = before.seconds >= diagnosis->least_seconds &&
                        symptoms_add(diagnosis->findings, &join, before, &ideal);
    if (has_symptoms && ideal.kind == REMEDY_REPLICATE) {
        advise_replica(diagnosis, number, &join, before, &ideal);
    } else if (has_symptoms) {
        remedy = treat_join(diagnosis, number, &later, remedy.estimate);
        if (remedy.kind != REMEDY_NONE) {
            add_step(diagnosis, number, remedy_names[remedy.kind], remedy_in_words(&later, &remedy),
                     remedy_caveat(&later, &remedy));
        } else {
            finding_add_words(&diagnosis->findings->items[diagnosis->findings->count - 1], "%s",
                              ideal.kind == REMEDY_NONE
                                  ? symptoms_without_remedy(&join)
                                  : "No remedy can be written into this query; 'skewbench predict' "
                                    "has one for the join of the two inputs alone.");
        }
    }
    name_operator(diagnosis, number, first);
    diagnosis->hashes[AFTER][number] = diagnosis->hashes[BEFORE][number] &&
                                       (remedy.kind == REMEDY_NONE || remedy.kind == REMEDY_FILTER);
    add_estimates(diagnosis, before, remedy.estimate);
}

static bool hint_groups(QueryDiagnosis *diagnosis, const Operator *op) {
    Revision *revision = &diagnosis->revision;
    const JoinTraits *traits = &revision->dialect->joins;
    const Columns *groups = &op->aggregation.groups;
    Strings tables = {0}, columns = {0};
    QueryEdit change = {0};
    size_t select = revision_find_tables(revision, op->inputs[LEFT], &tables);
    bool is_written =
        traits->skew_hint && select && groups->count && op->aggregation.set_count <= 1 &&
        revision_name_columns(revision, op->inputs[LEFT], groups, &columns) &&
        query_edit_add_hint(diagnosis->region, &change, select,
                            traits->skew_hint(diagnosis->region, &tables, &columns, NULL)) &&
        revision_accept(revision, &change);
    strings_free(&tables);
    strings_free(&columns);
    return is_written;
}

static bool treat_groups(QueryDiagnosis *diagnosis, size_t number) {
    QueryEdit change = {0};
    if (hint_groups(diagnosis, &diagnosis->revision.fragment->query->operators[number])) {
        add_step(diagnosis, number, remedy_names[REMEDY_SKEW_HINT],
                 "Have the planner aggregate in two stages",
                 "The hint needs skew_option to be on.");
        return true;
    }
    if (query_edit_distinct(&diagnosis->revision.script, &change) &&
        revision_accept(&diagnosis->revision, &change)) {
        add_step(diagnosis, number, "two-stages",
                 "Group by the counted value too, and then count those groups",
                 "The groups are exchanged twice, and an aggregate without an alias may get "
                 "another name.");
        return true;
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
        Finding *finding =
            findings_add(diagnosis->findings, "group",
                         "Group skew: count(DISTINCT) brings all the values of a group together, "
                         "which gives one "
                         "node %s rows, %.1f times its share.",
                         format_count((uint64_t)group.busiest).text, group.busiest / group.share);
        is_treated = !dialect->joins.needs_no_stages && treat_groups(diagnosis, number);
        if (!is_treated) {
            finding_add_words(
                finding,
                dialect->joins.needs_no_stages
                    ? "%s counts distinct values in its own way, which a rewrite does not improve."
                    : "No remedy for %s can be written into this query.",
                sql_dialect_title(dialect));
        }
        name_operator(diagnosis, number, diagnosis->findings->count - 1);
    }
    add_estimates(diagnosis, group.before, is_treated ? group.after : group.before);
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
        finding->remedy = text_copy(kinds);
        finding_set_estimates(finding, sums[BEFORE], sums[AFTER]);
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
            seconds += remedy_cost(&join, &none).seconds;
            diagnosis->hashes[BEFORE][number] = !join.dialect->joins.broadcasts_right;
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
    diagnosis.facts.stored_loads =
        region_new(&region, loaded->fragment_count * sizeof(double[MAX_OPERATORS]));
    for (size_t i = 0; i < loaded->fragment_count; i++) {
        weigh_tables(job, &loaded->fragments[i], diagnosis.facts.stored_loads[i]);
    }
    if (result && job->nodes > 1 && last->prepared &&
        query_facts_record(&diagnosis.facts, query_root(last->query))) {
        diagnosis.findings = &result->findings;
        diagnosis.revision =
            (Revision){loaded, sql_dialect(job->request->database.choice.id, DATABASE_gaussdb),
                       .script = script_read(&region, loaded->sql)};
        review_fragments(&diagnosis, loaded);
    }
    region_free(&region);
}
