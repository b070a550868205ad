#include "harness/advise/joins/diagnose.h"

#include "harness/advise/databases/sql.h"
#include "harness/cli/messages.h"
#include "harness/report/terminal/format.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* As many values as GaussDB's hint takes. */
enum { MOST_VALUES = 10, VALUES_IN_A_SENTENCE = 5 };

typedef struct {
    const Job *job;
    Statistics statistics;
    Semantics semantics;
    Findings findings;
} Case;

static const char *table_name(const Case *study, Side side) {
    const Words *names = &study->job->dataset.table_names;
    return names->count ? names->items[side] : "";
}

static void add_finding(Case *study, const char *kind, Text *text, Text *sql) {
    LIST_ADD(&study->findings, (Finding){text_copy(kind), text->data, .sql = sql->data});
}

static bool is_uneven(double busiest, double total, uint32_t nodes) {
    return is_overloaded(busiest, total, nodes, REPORTING_TOLERANCE);
}

static void check_storage(Case *study, Side side) {
    const Table *table = &study->job->dataset.tables[side];
    uint64_t busiest = 0;
    for (uint32_t shard = 0; shard < table->shard_count; shard++) {
        busiest = max_u64(busiest, rows_total(&table->shards[shard].keyed) +
                                       rows_total(&table->shards[shard].nulls));
    }
    cluster_max(study->job->cluster, &busiest, 1);
    if (!table->distribution.is_replicated &&
        is_uneven((double)busiest, (double)table->total_rows, table->nodes)) {
        Text text = {0};
        text_printf(&text,
                    "Storage skew: one node stores %s rows of %s, %.1f times its share. 'skewbench "
                    "inspect' finds a better distribution key.",
                    format_count(busiest).text, table_name(study, side),
                    (double)busiest * table->nodes / (double)table->total_rows);
        add_finding(study, "storage", &text, &(Text){0});
    }
}

/* The keys that weigh most by some measure, heaviest first. */
typedef struct {
    uint64_t keys[MOST_VALUES];
    double weights[MOST_VALUES];
    size_t count, unlisted;
    double busiest, total; /* over the nodes, when all keys are hashed */
    Text *texts;
} Culprits;

/* `side` is SIDES to weigh keys by their output. */
static double weight_of(const KeyFacts *key, Side side) {
    return side == SIDES ? key->rows[LEFT] * key->rows[RIGHT] : key->rows[side];
}

static void rank_culprit(Culprits *culprits, uint64_t key, double weight) {
    culprits->unlisted += culprits->count >= VALUES_IN_A_SENTENCE;
    size_t at = culprits->count < MOST_VALUES ? culprits->count++ : MOST_VALUES;
    for (; at > 0 && culprits->weights[at - 1] < weight; at--) {
        if (at < MOST_VALUES) {
            culprits->keys[at] = culprits->keys[at - 1];
            culprits->weights[at] = culprits->weights[at - 1];
        }
    }
    if (at < MOST_VALUES) {
        culprits->keys[at] = key;
        culprits->weights[at] = weight;
    }
}

/* Finds none unless hashing would be uneven. Collective. */
static Culprits find_culprits(const Case *study, Side side, double total) {
    const Statistics *statistics = &study->statistics;
    Culprits culprits = {.total = total};
    double *loads = memory_new(statistics->nodes, sizeof *loads);
    double cold = total;
    for (size_t i = 0; i < statistics->key_count; i++) {
        const KeyFacts *key = &statistics->keys[i];
        double weight = weight_of(key, side);
        double *load = &loads[node_of_key(key->key, statistics->nodes)];
        culprits.busiest = fmax(culprits.busiest, *load += weight);
        cold -= weight;
        if (weight > 1 && weight > 0.1 * total / statistics->nodes) {
            rank_culprit(&culprits, key->key, weight);
        }
    }
    free(loads);
    culprits.busiest += cold / statistics->nodes;
    culprits.count = is_uneven(culprits.busiest, total, statistics->nodes) ? culprits.count : 0;
    culprits.texts =
        dataset_key_texts(&study->job->dataset, study->job->cluster, culprits.keys, culprits.count);
    return culprits;
}

static void free_culprits(Culprits *culprits) {
    for (size_t i = 0; i < culprits->count; i++) {
        free(culprits->texts[i].data);
    }
    free(culprits->texts);
}

/* As SQL, the parts of a composite key in parentheses with `between` them. */
static void add_key(Text *out, const KeyShape *shape, const Text *key, const char *between) {
    const char *part_text = key->data;
    for (size_t part = 0; part < shape->parts; part++, part_text += strlen(part_text) + 1) {
        text_printf(out, "%s", part ? between : shape->parts > 1 ? "(" : "");
        char *string = sql_literal(QUOTING_STANDARD, part_text);
        text_printf(out, "%s", shape->is_number[part] ? part_text : string);
        free(string);
    }
    text_printf(out, "%s", shape->parts > 1 ? ")" : "");
}

static void list_culprits(Text *text, const Case *study, const Culprits *culprits) {
    for (size_t i = 0; i < min_u64(culprits->count, VALUES_IN_A_SENTENCE); i++) {
        Text value = {0};
        add_key(&value, &study->job->dataset.shape, &culprits->texts[i], ", ");
        text_printf(text, "%s %s (%.3g%%)", i ? "," : "",
                    span_shown((Span){value.data, value.length}, 60).text,
                    100 * culprits->weights[i] / culprits->total);
        free(value.data);
    }
    text_printf(text, culprits->unlisted ? " and %zu more." : ".", culprits->unlisted);
}

/* GaussDB's hint. One that could not stand in a comment is not given. */
static Text skew_hint(const Case *study, Side side, const Text *values) {
    const Words *columns = &study->job->dataset.key_columns[side];
    Text inner = {0};
    char *table = sql_bare_table(QUOTING_STANDARD, table_name(study, side), "");
    text_printf(&inner, "%s", table);
    free(table);
    for (size_t part = 0; part < columns->count; part++) {
        char *name = sql_identifier(QUOTING_STANDARD, columns->items[part]);
        text_printf(&inner, part ? " %s" : " (%s", name);
        free(name);
    }
    text_printf(&inner, values->data ? ") (%s)" : ")", values->data);
    Text hint = {0};
    if (!sql_breaks_comment(inner.data)) {
        text_printf(&hint, "/*+ skew(%s) */", inner.data);
    }
    free(inner.data);
    return hint;
}

static Text hint_values(const Case *study, const Culprits *culprits) {
    Text values = {0};
    for (size_t i = 0; i < culprits->count; i++) {
        Text value = {0};
        add_key(&value, &study->job->dataset.shape, &culprits->texts[i], " ");
        if (!sql_breaks_comment(value.data)) {
            text_printf(&values, "%s%s", values.data ? " " : "", value.data);
        }
        free(value.data);
    }
    return values;
}

static void check_shuffle(Case *study, Side side) {
    Culprits culprits =
        find_culprits(study, side, (double)study->statistics.tables[side].keyed_rows);
    if (culprits.count) {
        Text text = {0};
        text_printf(&text,
                    "Shuffle skew: hashing %s gives one node %.1f times its share. Hot values, of "
                    "its non-NULL keys:",
                    table_name(study, side),
                    culprits.busiest * study->statistics.nodes / culprits.total);
        list_culprits(&text, study, &culprits);
        Text values = hint_values(study, &culprits);
        Text hint = skew_hint(study, side, &values);
        add_finding(study, "shuffle", &text, &hint);
        free(values.data);
    }
    free_culprits(&culprits);
}

static void check_nulls(Case *study, Side side) {
    const TableFacts *table = &study->statistics.tables[side];
    uint32_t nodes = study->statistics.nodes;
    double total = (double)(table->keyed_rows + table->null_rows);
    /* A composite key that is only partly NULL is hashed like any other. */
    double nulls = (double)table->wholly_null_rows;
    if (study->semantics.keeps_nulls[side] &&
        is_uneven(nulls + (total - nulls) / nodes, total, nodes)) {
        Text text = {0};
        text_printf(&text,
                    "NULL skew: %s rows of %s (%.3g%%) have a NULL key. This join keeps them, and "
                    "hashing sends them all to one node.",
                    format_count(table->wholly_null_rows).text, table_name(study, side),
                    100 * nulls / total);
        char null[] = "NULL";
        Text hint = skew_hint(study, side,
                              &(Text){.data = study->job->dataset.shape.parts == 1 ? null : NULL});
        add_finding(study, "null", &text, &hint);
    }
}

/* Where one side is unique, the output only mirrors the other side's shuffle skew. */
static void check_output(Case *study, double pairs) {
    const TableFacts *tables = study->statistics.tables;
    Culprits culprits = find_culprits(study, SIDES, pairs);
    bool multiplies = false;
    for (size_t i = 0; culprits.count && i < study->statistics.key_count; i++) {
        const KeyFacts *key = &study->statistics.keys[i];
        multiplies |= key->key == culprits.keys[0] && key->rows[LEFT] > 1 && key->rows[RIGHT] > 1;
    }
    double input_share =
        (double)(tables[LEFT].keyed_rows + tables[RIGHT].keyed_rows) / study->statistics.nodes;
    if (multiplies && culprits.busiest > input_share / 2) {
        Text text = {0};
        text_printf(&text,
                    "Output skew: keys that repeat on both sides make one node put out %.1f times "
                    "its share of the %s matching pairs. Values:",
                    culprits.busiest * study->statistics.nodes / pairs,
                    format_count((uint64_t)pairs).text);
        list_culprits(&text, study, &culprits);
        add_finding(study, "output", &text, &(Text){0});
    }
    free_culprits(&culprits);
}

static void check_matches(Case *study, uint64_t pairs) {
    const Dataset *dataset = &study->job->dataset;
    if (pairs == 0 && dataset->first_keys[LEFT].data && dataset->first_keys[RIGHT].data) {
        Text text = {0};
        text_printf(&text,
                    "No key matches. A left key is %s and a right key is %s; they compare as %s "
                    "(see --key-type).",
                    dataset->first_keys[LEFT].data, dataset->first_keys[RIGHT].data,
                    dataset->shape.is_number[0] ? "numbers" : "text");
        warn_once("%s", text.data);
        add_finding(study, "no-match", &text, &(Text){0});
    }
}

void diagnose_join(const Job *job, uint64_t pairs, Result *result) {
    Survey survey = strategy_balanced.survey;
    survey.detection = DETECT_EXACT;
    survey.memory_limit = job->spec.memory_limit;
    Case study = {.job = job,
                  .statistics = statistics_gather(job->cluster, job->dataset.tables, &survey)};
    study.semantics = semantics_of(job->spec.type, &study.statistics.tables[RIGHT]);
    const TableFacts *tables = study.statistics.tables;
    bool hashes =
        !tables[LEFT].distribution.is_replicated && !tables[RIGHT].distribution.is_replicated;
    check_matches(&study, pairs);
    for (Side side = LEFT; side < SIDES; side++) {
        check_storage(&study, side);
        if (hashes) {
            check_shuffle(&study, side);
            check_nulls(&study, side);
        }
    }
    if (hashes && study.semantics.emits_pairs) {
        check_output(&study, (double)pairs);
    }
    if (job->dataset.histogram_hint.data) {
        Text text = {0};
        text_printf(&text, "Cannot judge the skew of rows that the lines may count: %s.",
                    job->dataset.histogram_hint.data);
        add_finding(&study, "unknown", &text, &(Text){0});
    }
    if (study.findings.count == 0) {
        Text text = {0};
        text_printf(&text,
                    study.statistics.nodes == 1
                        ? "One node cannot be skewed. 'skewbench predict --nodes N' judges this "
                          "join for your cluster."
                        : "No skew: this join is spread evenly over %u nodes.",
                    study.statistics.nodes);
        add_finding(&study, "none", &text, &(Text){0});
    }
    free(study.statistics.keys);
    if (result) {
        result->findings = study.findings;
    } else {
        schema_free(LIST_OF(&finding_schema), &study.findings);
    }
}
