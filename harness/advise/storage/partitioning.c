/* Judges a table's two levels of partitions, and what a query would scan of them. */
#include "harness/advise/storage/inspection.h"

#include "harness/advise/findings.h"
#include "harness/results/samples.h"
#include "kernels/base/format.h"
#include "kernels/base/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Below this, a second-level partition's overhead outweighs what pruning it saves. */
static const double FEWEST_PERIOD_ROWS = 500000;

static uint32_t even_count(Layout layout) {
    return (uint32_t)round_up(layout.partitions, layout.nodes);
}

static void judge_count(TableRecord *table, const TableSummary *summary, Layout layout) {
    uint32_t fewest = layout.partitions / layout.nodes;
    uint32_t loaded = layout.partitions % layout.nodes;
    uint32_t better = even_count(layout);
    table->has_partitions = true;
    table->partitions = (PartitionsRecord){.count = layout.partitions,
                                           .idle_nodes = fewest ? 0 : layout.nodes - loaded,
                                           .overloaded_nodes = fewest ? loaded : 0,
                                           .advised_count = better};
    if (!loaded) {
        return;
    }
    const KeyProfile *key = summary->keys.items;
    CostEstimate before = key_advice_cost(summary, key, (double)better / layout.partitions);
    CostEstimate after = key_advice_cost(summary, key, 1);
    Text text = {0};
    text_printf(&text, "%u partitions on %u nodes ", layout.partitions, layout.nodes);
    if (fewest < 2) {
        text_printf(&text, fewest ? "leave %u nodes with double work" : "leave %u nodes idle",
                    fewest ? loaded : layout.nodes - loaded);
    } else {
        text_printf(&text, "give %u nodes %u partitions and the rest %u", loaded, fewest + 1,
                    fewest);
    }
    if (cost_gains(before, after)) {
        finding_set_estimates(findings_add(&table->advice, "partitions", "%s. Use %u partitions%s.",
                                           text.data, better, fewest ? "" : ", or a multiple"),
                              before, after);
    } else {
        findings_add(&table->advice, "keep", "%s, which costs too little to rewrite the table for.",
                     text.data);
    }
    free(text.data);
}

static bool is_kept(const Inspection *inspection, size_t index) {
    return !inspection->request.keep || index < inspection->request.keep ||
           inspection->periods.items[index].period == NULL_PERIOD;
}

static char *period_name(int64_t period) {
    int number = (int)(period % 100000000);
    Grain grain = period_grain(period);
    return grain == GRAIN_DAY
               ? memory_printf("%04d-%02d-%02d", number / 10000, number / 100 % 100, number % 100)
           : grain == GRAIN_MONTH ? memory_printf("%04d-%02d", number / 100, number % 100)
                                  : memory_printf("%" PRId64, period);
}

/* The second-level partitions as they are, and as they should be. */
typedef struct {
    Samples kept;     /* their rows, in order */
    uint64_t rows[2]; /* dropped, and kept */
    size_t dated;
    double typical;
    bool are_too_small;
    const char *advised_grain; /* NULL unless they go by dates */
    double merged;             /* how many become one */
    uint64_t advised_count;
} PeriodSizes;

/* The caller frees `kept`. */
static PeriodSizes measure_periods(const Inspection *inspection) {
    static const char *const names[] = {"day", "month", "year"};
    static const double in_coarser[] = {30.4, 12};
    const Periods *periods = &inspection->periods;
    PeriodSizes own = {.merged = 1};
    Grain grain = periods->count ? period_grain(periods->items[0].period) : GRAIN_OTHER;
    for (; own.dated < periods->count && periods->items[own.dated].period != NULL_PERIOD;
         own.dated++) {
        const Period *period = &periods->items[own.dated];
        own.rows[is_kept(inspection, own.dated)] += period->rows;
        grain = period_grain(period->period) == grain ? grain : GRAIN_OTHER;
        if (is_kept(inspection, own.dated)) {
            LIST_ADD(&own.kept, (double)period->rows);
        }
    }
    own.typical = own.kept.count ? samples_median(&own.kept) : 0;
    own.advised_count = max_u64(inspection->request.keep, own.kept.count);
    own.are_too_small = own.kept.count && own.typical < FEWEST_PERIOD_ROWS && own.advised_count > 1;
    if (grain != GRAIN_OTHER) {
        own.advised_grain = names[grain + own.are_too_small];
    }
    if (grain != GRAIN_OTHER && own.are_too_small) {
        /* One more is kept than the window spans, because the newest has only just begun. */
        own.merged = in_coarser[grain];
        own.advised_count = (uint64_t)ceil((double)own.advised_count / own.merged - 0.05) + 1;
    }
    return own;
}

static void advise_on_grain(TableRecord *table, const PeriodSizes *sizes) {
    Formatted typical = format_count((uint64_t)sizes->typical);
    if (!sizes->advised_grain) {
        findings_add(&table->advice, "subpartitions",
                     "Second-level partitions of %s rows are too small. Use a coarser grain, with "
                     "about %s rows in each.",
                     typical.text, format_count((uint64_t)FEWEST_PERIOD_ROWS).text);
        return;
    }
    table->subpartitions.advised_grain = text_copy(sizes->advised_grain);
    findings_add(&table->advice, "subpartitions",
                 "Second-level partitions of %s rows are too small. Make them %sly and keep "
                 "%" PRIu64 ": about %s rows in each.",
                 typical.text, sizes->advised_grain, sizes->advised_count,
                 format_count((uint64_t)(sizes->typical * sizes->merged)).text);
}

static void describe_periods(TableRecord *table, const Inspection *inspection) {
    const Periods *periods = &inspection->periods;
    PeriodSizes sizes = measure_periods(inspection);
    size_t kept = sizes.kept.count;
    SubpartitionsRecord *record = &table->subpartitions;
    table->has_subpartitions = true;
    record->column = text_copy(inspection->summary.names.items[inspection->scan.period_column]);
    record->kept = kept;
    record->kept_rows = sizes.rows[true];
    record->dropped = sizes.dated - kept;
    record->dropped_rows = sizes.rows[false];
    record->null_rows = sizes.dated < periods->count ? periods->items[sizes.dated].rows : 0;
    if (kept) {
        record->newest = period_name(periods->items[0].period);
        record->oldest_kept = period_name(periods->items[kept - 1].period);
        record->least_rows = sizes.kept.items[0];
        record->median_rows = sizes.typical;
        record->most_rows = sizes.kept.items[kept - 1];
    }
    if (sizes.are_too_small) {
        advise_on_grain(table, &sizes);
    }
    free(sizes.kept.items);
}

TableDesign partitioning_design(const Inspection *inspection) {
    const ProfileScan *scan = &inspection->scan;
    TableDesign design = {.partitions =
                              inspection->request.partitions ? even_count(scan->layout) : 0};
    if (scan->period_column != MISSING_COLUMN) {
        PeriodSizes sizes = measure_periods(inspection);
        design.period_column = inspection->summary.names.items[scan->period_column];
        design.period_grain = sizes.advised_grain;
        design.kept_periods = sizes.advised_count;
        design.drops_periods = inspection->request.keep > 0;
        free(sizes.kept.items);
    }
    return design;
}

/* One statement makes all the changes. It goes with the advice on the key, or else with the last
 * finding that needs it. */
static void add_statement(TableRecord *table, const Inspection *inspection) {
    const TableSummary *summary = &inspection->summary;
    const SqlDialect *dialect = summary_dialect(summary);
    const KeyProfile *key = key_advice_present(summary);
    if (table->advice.items[0].sql || !key || summary->present_is_assumed ||
        summary_grade(summary, key) == GRADE_NONE) {
        return;
    }
    for (Finding *last = table->advice.items + table->advice.count; --last > table->advice.items;) {
        bool changes_grain =
            strcmp(last->kind, "subpartitions") == 0 && table->subpartitions.advised_grain;
        if (changes_grain ? dialect->partition_levels > 1
                          : last->has_estimates && dialect->partition_levels > 0) {
            key_advice_set_sql(last, summary, key, partitioning_design(inspection));
            return;
        }
    }
}

static void describe_pruning(TableRecord *table, const Inspection *inspection) {
    ProfileScan scan = inspection->scan;
    scan.stored_by = inspection_stored_by(inspection);
    const Predicate *on_period = scan_predicate_on(&scan, scan.period_column);
    int64_t wanted = 0;
    if (on_period) {
        period_parse(span_of(on_period->value), &wanted);
    }
    uint64_t periods[2] = {0}; /* without pruning, and with it */
    uint64_t rows[2] = {0};
    uint64_t matching = 0;
    for (size_t i = 0; i < inspection->periods.count; i++) {
        const Period *period = &inspection->periods.items[i];
        bool is_scanned = is_kept(inspection, i) && (!on_period || period->period == wanted);
        periods[false] += is_kept(inspection, i);
        rows[false] += is_kept(inspection, i) ? period->rows : 0;
        periods[true] += is_scanned;
        rows[true] += is_scanned ? period->reached : 0;
        matching += is_scanned ? period->matching : 0;
    }
    PruningRecord *record = &table->pruning;
    table->has_pruning = true;
    record->partitions_without = periods[false] * scan.layout.partitions;
    record->rows_without = rows[false];
    record->partitions_with =
        periods[true] * (scan_prunes_partitions(&scan) ? 1 : scan.layout.partitions);
    record->rows_with = rows[true];
    record->matching_rows = matching;
}

void partitioning_judge_count(TableRecord *table, const Inspection *inspection) {
    if (inspection->request.partitions) {
        judge_count(table, &inspection->summary, inspection->scan.layout);
    }
}

void partitioning_describe(TableRecord *table, const Inspection *inspection) {
    partitioning_judge_count(table, inspection);
    if (inspection->scan.period_column != MISSING_COLUMN) {
        describe_periods(table, inspection);
    }
    if (inspection->scan.predicate_count) {
        describe_pruning(table, inspection);
    }
    add_statement(table, inspection);
}
