/* Operators are taken inputs first, since a remedy changes where the next one finds its rows. The
 * advice is one statement with all the remedies, and is given if the whole query gains. */
#include "harness/advise/queries/diagnose_query.h"

#include "harness/advise/gain.h"
#include "harness/advise/joins/outlook.h"
#include "harness/advise/joins/symptoms.h"
#include "harness/advise/queries/join_change.h"
#include "harness/advise/queries/operator_case.h"
#include "harness/advise/queries/two_stages.h"
#include "kernels/base/format.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

enum { BEFORE, AFTER };

static const Remedy none = {.tactic = TACTIC_NONE};

typedef struct {
    QueryFacts facts;
    Revision revision;
    Region *region;
    Findings *findings;
    bool hashes[2][MAX_OPERATORS];
    Outlook sums[2]; /* their load ratios are weighted by `rows` */
    double rows;
    double least_seconds;       /* that an operator must take to be worth a word */
    Text steps, costs, tactics; /* of the remedies */
} Review;

static void add_outlooks(Review *review, Outlook before, Outlook after, double rows) {
    const Outlook outlooks[] = {before, after};
    for (size_t i = BEFORE; i <= AFTER; i++) {
        review->sums[i].load_ratio += outlooks[i].load_ratio * rows;
        review->sums[i].bytes_sent += outlooks[i].bytes_sent;
        review->sums[i].seconds += outlooks[i].seconds;
    }
    review->rows += rows;
}

static void add_once(Text *text, const char *between, const char *words) {
    if (!text->data || !strstr(text->data, words)) {
        text_printf(text, "%s%s", text->data ? between : "", words);
    }
}

static void add_step(Review *review, size_t number, const char *tactic, const char *words,
                     const char *cost) {
    text_printf(&review->steps, " Operator %d: %s.",
                (int)query_facts_record(&review->facts, number)->number, words);
    add_once(&review->tactics, ",", tactic);
    add_once(&review->costs, " ", cost);
}

static void name_operator(Review *review, size_t number, size_t first_finding) {
    const OperatorRecord *record = query_facts_record(&review->facts, number);
    for (size_t i = first_finding; i < review->findings->count; i++) {
        char *text = review->findings->items[i].text;
        review->findings->items[i].text =
            memory_printf("Operator %d, %s. %s", (int)record->number,
                          span_shown(span_of(record->description), 200).text, text);
        free(text);
    }
}

/* The best remedy that the text allows, which is then part of the revision. */
static Remedy treat_join(Review *review, size_t number, const JoinCase *join, Outlook untreated) {
    for (Tactics tactics = TACTICS_IN_PLACE;;) {
        Remedy remedy = remedy_choose(join, untreated, tactics);
        Change change = {0};
        if (remedy.tactic == TACTIC_NONE ||
            (join_change_write(&review->revision, number, join, &remedy, &change) &&
             revision_accept(&review->revision, &change))) {
            return remedy;
        }
        tactics &= ~(1U << remedy.tactic);
    }
}

/* Where no hint has a small table broadcast, storing it everywhere beats any rewrite. */
static void advise_replica(Review *review, size_t number, const JoinCase *join, Outlook before,
                           const Remedy *remedy) {
    const LoadedQuery *loaded = review->revision.loaded;
    size_t scan = loaded->query->operators[number].inputs[remedy->side];
    TablePlace place = revision_find_table(&review->revision, scan);
    Finding *finding = &review->findings->items[review->findings->count - 1];
    if (!place.select || loaded->filtered_scans >> scan & 1) {
        finding_add_words(finding,
                          "The planner should broadcast %s: run ANALYZE, and check with EXPLAIN.",
                          join->inputs[remedy->side].name);
        return;
    }
    finding_add_words(finding, "%s.", remedy_in_words(join, remedy));
    finding->remedy = text_copy(tactic_names[remedy->tactic]);
    finding_set_outlooks(finding, before, remedy->outlook);
    finding_set_design(
        finding, join->dialect,
        &(TableDesign){STORE_REPLICATED, .table = sql_name(review->region, place.stored_name)});
}

static void review_join(Review *review, size_t number) {
    JoinCase join = query_facts_join(&review->facts, number, review->hashes[BEFORE]);
    JoinCase later = query_facts_join(&review->facts, number, review->hashes[AFTER]);
    Outlook before = outlook_of_join(&join, &none);
    Remedy ideal = remedy_choose(&join, before, ALL_TACTICS);
    Remedy remedy = {TACTIC_NONE, .outlook = outlook_of_join(&later, &none)};
    size_t first = review->findings->count;
    bool has_symptoms = before.seconds >= review->least_seconds &&
                        symptoms_add(review->findings, &join, before, &ideal);
    if (has_symptoms && ideal.tactic == TACTIC_REPLICATE) {
        advise_replica(review, number, &join, before, &ideal);
    } else if (has_symptoms) {
        remedy = treat_join(review, number, &later, remedy.outlook);
        if (remedy.tactic != TACTIC_NONE) {
            add_step(review, number, tactic_names[remedy.tactic], remedy_in_words(&later, &remedy),
                     remedy_cost(&later, &remedy));
        } else {
            finding_add_words(&review->findings->items[review->findings->count - 1], "%s",
                              ideal.tactic == TACTIC_NONE
                                  ? symptoms_without_remedy(&join)
                                  : "No remedy can be written into this query; 'skewbench predict' "
                                    "has one for the join of the two inputs alone.");
        }
    }
    name_operator(review, number, first);
    review->hashes[AFTER][number] =
        review->hashes[BEFORE][number] &&
        (remedy.tactic == TACTIC_NONE || remedy.tactic == TACTIC_FILTER);
    add_outlooks(review, before, remedy.outlook,
                 join.inputs[LEFT].rows + join.inputs[RIGHT].rows + outlook_output_rows(&join));
}

static bool hint_groups(Review *review, const Operator *op) {
    Revision *revision = &review->revision;
    const JoinWays *ways = &revision->dialect->joins;
    const Columns *groups = &op->aggregation.groups;
    Strings tables = {0}, columns = {0};
    Change change = {0};
    size_t select = revision_find_tables(revision, op->inputs[LEFT], &tables);
    bool is_written =
        ways->skew_hint && select && groups->count && op->aggregation.set_count <= 1 &&
        revision_name_columns(revision, op->inputs[LEFT], groups, &columns) &&
        change_add_hint(review->region, &change, select,
                        region_keep(review->region, ways->skew_hint(&tables, &columns, NULL))) &&
        revision_accept(revision, &change);
    strings_free(&tables);
    strings_free(&columns);
    return is_written;
}

static bool treat_groups(Review *review, size_t number) {
    Change change = {0};
    if (hint_groups(review, &review->facts.job->loaded.query->operators[number])) {
        add_step(review, number, tactic_names[TACTIC_SKEW_HINT],
                 "Have the planner aggregate in two stages",
                 "The hint needs skew_option to be on.");
        return true;
    }
    if (two_stages_write(&review->revision.script, &change) &&
        revision_accept(&review->revision, &change)) {
        add_step(review, number, "two-stages",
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

/* Other aggregates are merged on each node first, so a hot group costs them one row. */
static void review_aggregate(Review *review, size_t number, const Aggregation *aggregation) {
    GroupCase group = query_facts_group(&review->facts, number);
    const SqlDialect *dialect = review->revision.dialect;
    uint32_t nodes = review->facts.job->nodes;
    bool is_treated = false;
    if (counts_distinct(aggregation) && group.before.seconds >= review->least_seconds &&
        outlook_gains(group.before, group.after) &&
        is_overloaded(group.busiest, group.share * nodes, nodes, REPORTING_TOLERANCE)) {
        Finding *finding =
            findings_add(review->findings, "group",
                         "Group skew: count(DISTINCT) brings all the values of a group together, "
                         "which gives one "
                         "node %s rows, %.1f times its share.",
                         format_count((uint64_t)group.busiest).text, group.busiest / group.share);
        is_treated = !dialect->joins.needs_no_stages && treat_groups(review, number);
        if (!is_treated) {
            finding_add_words(
                finding,
                dialect->joins.needs_no_stages
                    ? "%s counts distinct values in its own way, which a rewrite does not improve."
                    : "No remedy for %s can be written into this query.",
                sql_dialect_title(dialect));
        }
        name_operator(review, number, review->findings->count - 1);
    }
    add_outlooks(review, group.before, is_treated ? group.after : group.before, group.rows);
}

static void conclude(Review *review) {
    const char *steps = region_text(review->region, &review->steps);
    const char *costs = region_text(review->region, &review->costs);
    const char *tactics = region_text(review->region, &review->tactics);
    Outlook *sums = review->sums;
    if (review->findings->count == 0) {
        findings_add(review->findings, "none",
                     "No skew: this query is spread evenly over %u nodes.",
                     review->facts.job->nodes);
    } else if (*steps && outlook_gains(sums[BEFORE], sums[AFTER])) {
        sums[BEFORE].load_ratio /= review->rows;
        sums[AFTER].load_ratio /= review->rows;
        Finding *finding = findings_add(review->findings, "rewrite", "Change the query.%s", steps);
        finding->remedy = text_copy(tactics);
        finding_set_outlooks(finding, sums[BEFORE], sums[AFTER]);
        finding_set_rewrite(finding, review->revision.dialect, revision_sql(&review->revision),
                            costs);
    } else if (*steps) {
        findings_add(review->findings, "keep",
                     "That is too small a part of the query for a hint or a rewrite to gain.");
    }
}

static bool is_exchanging_join(const Review *review, size_t number) {
    return review->revision.loaded->query->operators[number].kind == OPERATOR_JOIN &&
           !query_facts_has_replica(&review->facts, number);
}

static void weigh_operators(Review *review) {
    const Query *query = review->revision.loaded->query;
    double seconds = 0;
    for (size_t number = 0; number < query->operator_count; number++) {
        if (query->operators[number].kind == OPERATOR_AGGREGATE) {
            seconds += query_facts_group(&review->facts, number).before.seconds;
        } else if (is_exchanging_join(review, number)) {
            JoinCase join = query_facts_join(&review->facts, number, review->hashes[BEFORE]);
            seconds += outlook_of_join(&join, &none).seconds;
            review->hashes[BEFORE][number] = !join.dialect->joins.broadcasts_right;
        }
    }
    review->least_seconds = LEAST_GAIN / 2 * seconds;
}

static void review_operators(Review *review) {
    const Query *query = review->revision.loaded->query;
    weigh_operators(review);
    for (size_t number = 0; number < query->operator_count; number++) {
        const Operator *op = &query->operators[number];
        if (op->kind == OPERATOR_AGGREGATE) {
            review_aggregate(review, number, &op->aggregation);
        } else if (is_exchanging_join(review, number)) {
            review_join(review, number);
        }
    }
    conclude(review);
}

/* A modelled table holds few of its rows, and so counts as even. Collective. */
static void weigh_tables(const Job *job, double *loads) {
    uint64_t busiest[MAX_OPERATORS] = {0};
    const BaseTable *tables = job->loaded.tables;
    for (size_t scan = 0; scan < MAX_OPERATORS; scan++) {
        for (uint32_t shard = 0; shard < tables[scan].shard_count; shard++) {
            busiest[scan] = max_u64(busiest[scan], tables[scan].shards[shard].rows);
        }
    }
    cluster_max(job->cluster, busiest, MAX_OPERATORS);
    for (size_t scan = 0; scan < MAX_OPERATORS; scan++) {
        double share = fmax((double)tables[scan].total_rows, 1) / job->nodes;
        loads[scan] = fmax((double)busiest[scan] / share, 1);
    }
}

void diagnose_query(const Job *job, Result *result) {
    Region region = {0};
    Review review = {.facts = {job, &review.revision, .result = result}, .region = &region};
    weigh_tables(job, review.facts.stored_loads);
    if (result && job->nodes > 1 &&
        query_facts_record(&review.facts, query_root(job->loaded.query))) {
        review.findings = &result->findings;
        review.revision = (Revision){
            &job->loaded, sql_dialect(job->request->database.choice.id, DATABASE_gaussdb),
            .script = script_read(&region, job->loaded.sql)};
        review_operators(&review);
    }
    region_free(&region);
}
