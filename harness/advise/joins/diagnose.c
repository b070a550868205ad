#include "harness/advise/diagnose.h"

#include "harness/advise/findings.h"
#include "harness/advise/joins/exported.h"
#include "harness/advise/rewrite/rewrite.h"
#include "kernels/base/format.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"
#include "mpi/predict/modelled/modelled_table.h"

#include <math.h>
#include <stdlib.h>

/* A generated table has the names that `generate` gives it. */
static JoinedTable table_of(const Dataset *dataset, Side side) {
    static char key_name[] = "key";
    static char *key_names[] = {key_name};
    static const Strings key = {key_names, 1, 1};
    return dataset->table_names.count
               ? (JoinedTable){dataset->table_names.items[side], .key = &dataset->key_columns[side]}
               : (JoinedTable){side_name(side), .key = &key};
}

static const char *name_of(const Job *job, Side side, Region *region) {
    const char *name = table_of(&job->dataset, side).table;
    bool is_twice = strcmp(name, table_of(&job->dataset, other_side(side)).table) == 0;
    DisplayText shown = span_shown(span_of(name), 100);
    return !job->request->on_files ? region_printf(region, "the %s table", name)
           : is_twice              ? region_printf(region, "the %s %s", side_name(side), shown.text)
                                   : region_printf(region, "%s", shown.text);
}

/* Without a path unless the file has the table's rows, as a histogram or statistics do not. */
static ExportedTable export_of(const Job *job, Side side) {
    const FileSide *file = &job->request->files[side];
    bool has_rows = job->request->on_files && !file->count_column && !job->request->statistics.path;
    return (ExportedTable){has_rows ? file->path : NULL, file->options, file->key};
}

/* A join of two files is taken to need every column that it can put out. */
static void take_width(JoinCase *join, const Job *job, Side side) {
    ExportedTable table = export_of(job, side);
    ExportedShape shape = table.path ? exported_shape(join->region, &table) : (ExportedShape){0};
    bool is_output = side == LEFT || join->semantics.emits_pairs;
    exported_widen(&join->inputs[side], &shape, is_output ? shape.columns.count : join->key_parts);
    join->inputs[side].lacks_width = is_output && job->request->on_files &&
                                     !job->request->files[side].carry &&
                                     shape.columns.count <= join->key_parts;
}

/* Collective. */
static JoinInput input_of(const Job *job, const Plan *plan, Side side, Region *region) {
    const Table *table = &job->dataset.tables[side];
    const TableFacts *facts = &plan->inputs[side].table;
    uint64_t busiest = 0;
    for (const Shard *shard = table->shards; shard < table->shards + table->shard_count; shard++) {
        busiest = max_u64(busiest, rows_total(&shard->keyed) + rows_total(&shard->nulls));
    }
    cluster_max(job->cluster, &busiest, 1);
    InputSize size = {.rows = (double)table->total_rows,
                      .row_bytes = facts->row_bytes,
                      .nulls = (double)facts->null_rows,
                      .colliding_nulls = (double)facts->wholly_null_rows,
                      .stored_load =
                          (double)busiest * table->nodes / fmax((double)table->total_rows, 1),
                      .is_placed = plan_keeps_cold_rows(plan, side)};
    return (JoinInput){name_of(job, side, region), size, .is_stored = true,
                       .distinct_keys = (double)facts->keyed_rows};
}

/* The rows with a NULL in a part of their key that each node would get. The caller frees them.
 * Collective. */
static uint64_t *count_partly_null_rows(const Job *job, const Table *table, const Plan *plan) {
    uint64_t *rows = memory_new(plan->nodes, sizeof *rows);
    for (size_t i = 0; table->model && i < modelled_table_of(table)->partly_null.count; i++) {
        const KeyEntry *entry = &modelled_table_of(table)->partly_null.items[i];
        rows[placement_node(&plan->placement, entry->key)] += entry->rows;
    }
    for (uint32_t shard = 0; !table->model && shard < table_counted_shards(table); shard++) {
        const Rows *nulls = &table->shards[shard].nulls;
        for (size_t i = 0; i < nulls->count; i++) {
            if (nulls->rows[i].key != NULL_KEY) {
                rows[placement_node(&plan->placement, nulls->rows[i].key)] += rows_weight(nulls, i);
            }
        }
    }
    cluster_sum(job->cluster, rows, plan->nodes);
    return rows;
}

/* Such a row hashes by the other parts of its key, and those may be skewed too. Collective. */
static void find_partly_null_skew(JoinCase *join, const Job *job, const Plan *plan, Side side) {
    InputSize *size = &join->inputs[side].size;
    double all = size->nulls - size->colliding_nulls, nodes = join->nodes;
    if (all == 0 || nodes == 1 || !join->semantics.keeps_nulls[side]) {
        return;
    }
    uint64_t *rows = count_partly_null_rows(job, &job->dataset.tables[side], plan);
    uint32_t busiest = 0;
    for (uint32_t node = 1; node < join->nodes; node++) {
        busiest = rows[node] > rows[busiest] ? node : busiest;
    }
    double excess = ((double)rows[busiest] * nodes - all) / (nodes - 1);
    if (excess > size->colliding_nulls &&
        evenness_is_overloaded((double)rows[busiest], all, join->nodes, REPORTING_TOLERANCE)) {
        size->colliding_nulls = excess;
        join->inputs[side].has_partly_null_skew = true;
        join->null_node = busiest;
    }
    free(rows);
}

/* A key's largest share of the left rows, the right rows or the output pairs. */
static double heaviness(const JoinCase *join, const KeyFacts *key) {
    return fmax(key->rows[LEFT] * key->rows[RIGHT] / fmax(join->pairs, 1),
                fmax(key->rows[LEFT] / fmax(join->inputs[LEFT].size.rows, 1),
                     key->rows[RIGHT] / fmax(join->inputs[RIGHT].size.rows, 1)));
}

static int compare_heaviest_first(const void *a, const void *b, void *join) {
    const KeyFacts *first = a, *second = b;
    double lead = heaviness(join, first) - heaviness(join, second);
    return lead != 0 ? (lead < 0) - (lead > 0)
                     : (first->key > second->key) - (first->key < second->key);
}

/* Collective. */
static void add_values(JoinCase *join, const Job *job, Statistics *statistics, const Plan *plan) {
    if (statistics->key_count) {
        qsort_r(statistics->keys, statistics->key_count, sizeof(KeyFacts), compare_heaviest_first,
                join);
    }
    uint64_t keys[MAX_LISTED_VALUES];
    size_t listed = min_u64(statistics->key_count, MAX_LISTED_VALUES);
    for (const KeyFacts *key = statistics->keys; key < statistics->keys + statistics->key_count;
         key++) {
        if (join->values.count < listed) {
            keys[join->values.count] = key->key;
        }
        LIST_ADD_IN(join->region, &join->values,
                    (FrequentValue){{key->rows[LEFT], key->rows[RIGHT]},
                                    .node = placement_node(&plan->placement, key->key)});
    }
    Text *texts = dataset_key_texts(&job->dataset, job->cluster, keys, listed);
    for (size_t i = 0; i < listed; i++) {
        const char **parts = region_new(join->region, join->key_parts * sizeof *parts);
        const char *text = region_text(join->region, &texts[i]);
        for (size_t part = 0; part < join->key_parts; part++, text += strlen(text) + 1) {
            parts[part] = text;
        }
        join->values.items[i].parts = parts;
    }
    free(texts);
}

/* Collective. */
static JoinCase case_of(const Job *job, Region *region) {
    const Dataset *dataset = &job->dataset;
    SamplingSpec sampling = strategy_sampling(&strategy_balanced);
    sampling.detection = DETECT_EXACT;
    sampling.memory_limit = job->spec.memory_limit;
    Statistics statistics = statistics_gather(job->cluster, dataset->tables, &sampling);
    Plan plan = plan_open(&statistics);
    const DatabaseChoice *database = &job->request->database.choice;
    JoinCase join = {.region = region,
                     .dialect = sql_dialect(database->id, DATABASE_gaussdb),
                     .speeds = &job->target.advice,
                     .nodes = statistics.nodes,
                     .null_node = placement_node(&plan.placement, NULL_KEY),
                     .node_names = database_places(database) ? &dataset->node_names : NULL,
                     .type = job->spec.type,
                     .semantics = semantics_of(job->spec.type, &statistics.tables[RIGHT]),
                     .pairs = (double)job->pairs,
                     .key_parts = dataset->shape.parts,
                     .is_number = dataset->shape.is_number};
    join.planner = planner_of(join.dialect, &job->request->database);
    for (Side side = LEFT; side < SIDES; side++) {
        join.inputs[side] = input_of(job, &plan, side, region);
        find_partly_null_skew(&join, job, &plan, side);
    }
    add_values(&join, job, &statistics, &plan);
    plan_free(&plan);
    statistics_free(&statistics);
    return join;
}

static void check_storage(Findings *findings, const JoinCase *join, const JoinInput *input) {
    double busiest = round(input->size.stored_load * input->size.rows / join->nodes);
    if (evenness_is_overloaded(busiest, input->size.rows, join->nodes, REPORTING_TOLERANCE)) {
        findings_add(
            findings, "storage",
            "Storage skew: one node stores %s rows of %s, %.1f times its share. 'skewbench "
            "inspect' finds a better distribution key.",
            format_count((uint64_t)busiest).text, input->name, input->size.stored_load);
    }
}

static void check_matches(Findings *findings, const Dataset *dataset, uint64_t pairs) {
    if (pairs == 0 && dataset->first_keys[LEFT].data && dataset->first_keys[RIGHT].data) {
        warn_once("%s",
                  findings_add(findings, "no-match",
                               "No key matches. A left key is %s and a right key is %s; they "
                               "compare as %s (see --key-type).",
                               dataset->first_keys[LEFT].data, dataset->first_keys[RIGHT].data,
                               dataset->shape.is_number[0] ? "numbers" : "text")
                      ->text);
    }
}

/* A salt needs the columns' names, and rows that differ. */
static void learn_columns(JoinedTable *table, const JoinCase *join, const Job *job,
                          const Remedy *remedy, Side side) {
    ExportedTable export = export_of(job, side);
    ExportedShape shape = export.path ? exported_shape(join->region, &export) : (ExportedShape){0};
    table->columns = shape.has_names ? shape.columns : (Strings){0};
    if (shape.has_names && remedy_spreads(remedy, side)) {
        SaltSample sample = exported_sample(join->region, &export);
        table->salt_columns = sample_salt_columns(join->region, &sample, join->nodes);
    }
}

/* The best remedy whose SQL can be written. */
static Remedy writable_remedy(const JoinCase *join, const Job *job, const Remedy *unasked,
                              const char **sql) {
    JoinedTable tables[SIDES] = {table_of(&job->dataset, LEFT), table_of(&job->dataset, RIGHT)};
    for (RemedyKinds kinds = ALL_REMEDIES;;) {
        Remedy remedy = remedy_choose(join, unasked, kinds);
        for (Side side = LEFT; side < SIDES && remedy.kind == REMEDY_SALT; side++) {
            learn_columns(&tables[side], join, job, &remedy, side);
        }
        if (remedy.kind == REMEDY_NONE || remedy.kind == REMEDY_REPLICATE ||
            (*sql = rewrite_two_tables(join, tables, &remedy))) {
            return remedy;
        }
        kinds &= ~(1U << remedy.kind);
    }
}

/* One remedy treats all the skew of a join, and is attached to its first finding. */
static void check_exchange(Findings *findings, const JoinCase *join, const Job *job) {
    Remedy unasked = planner_plan(join), ideal = remedy_choose(join, &unasked, ALL_REMEDIES);
    size_t first = findings->count;
    if (!symptoms_add(findings, join, unasked.estimate, &ideal)) {
        return;
    }
    const char *sql = NULL;
    Remedy remedy = writable_remedy(join, job, &unasked, &sql);
    if (remedy.kind == REMEDY_NONE) {
        symptoms_explain(&findings->items[findings->count - 1], join, &unasked, &ideal,
                         ideal.kind == REMEDY_SALT ? "it needs the tables' rows with a header, and "
                                                     "columns in which the hot rows differ"
                                                   : "it cannot be written with these names");
        return;
    }
    Finding *finding = &findings->items[first];
    finding_add_words(finding, "%s%s.", remedy_in_words(join, &remedy),
                      rewrite_is_hint(join, &remedy)
                          ? ". The hint goes after the SELECT that reads the table, and takes its "
                            "alias if it has one"
                          : "");
    finding_set_remedy(finding, remedy_names[remedy.kind], unasked.estimate, remedy.estimate);
    if (remedy.kind == REMEDY_REPLICATE) {
        finding_set_design(
            finding, join->dialect,
            &(TableDesign){STORE_REPLICATED, .table = table_of(&job->dataset, remedy.side).table});
    } else {
        finding_set_rewrite(finding, join->dialect, sql, remedy_caveat(join, &remedy));
    }
}

static void add_findings(Findings *findings, const JoinCase *join, const Job *job) {
    const Dataset *dataset = &job->dataset;
    const Table *tables = dataset->tables;
    check_matches(findings, dataset, (uint64_t)join->pairs);
    for (Side side = LEFT; side < SIDES; side++) {
        if (!tables[side].distribution.is_replicated) {
            check_storage(findings, join, &join->inputs[side]);
        }
    }
    if (!tables[LEFT].distribution.is_replicated && !tables[RIGHT].distribution.is_replicated) {
        check_exchange(findings, join, job);
    }
    if (dataset->histogram_hint.data) {
        findings_add(findings, "unknown",
                     "Cannot judge the skew of rows that the lines may count: %s.",
                     dataset->histogram_hint.data);
    }
    if (findings->count == 0) {
        findings_add(findings, "none",
                     join->nodes == 1 ? "One node cannot be skewed. 'skewbench predict --nodes N' "
                                        "judges this join for your cluster."
                                      : "No skew: this join is spread evenly over %u nodes.",
                     join->nodes);
    }
}

void diagnose_join(const Job *job, Result *result) {
    if (job->request->on_files || job->request->database.choice.id) {
        Region region = {0};
        JoinCase join = case_of(job, &region);
        if (result) {
            for (Side side = LEFT; side < SIDES; side++) {
                take_width(&join, job, side);
            }
            add_findings(&result->findings, &join, job);
        }
        region_free(&region);
    }
}
