#include "harness/advise/storage/partitioning.h"

#include "harness/advise/storage/findings.h"
#include "harness/report/terminal/format.h"
#include "harness/results/samples.h"
#include "kernels/base/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Below this, a second-level partition's overhead outweighs what pruning it saves. */
static const double FEWEST_PERIOD_ROWS = 500000;

void partitioning_judge_count(TableRecord *table, Layout layout) {
    uint32_t fewest = layout.partitions / layout.nodes;
    uint32_t loaded = layout.partitions % layout.nodes;
    uint32_t better = (fewest + 1) * layout.nodes;
    table->has_partitions = true;
    table->partitions = (PartitionsRecord){.count = layout.partitions,
                                           .idle_nodes = fewest ? 0 : layout.nodes - loaded,
                                           .overloaded_nodes = fewest ? loaded : 0,
                                           .advised_count = loaded ? better : layout.partitions};
    if (loaded && fewest == 0) {
        findings_advise(
            table, NULL,
            "%u partitions on %u nodes leave %u nodes idle. Use %u partitions, or a multiple.",
            layout.partitions, layout.nodes, layout.nodes - loaded, better);
    } else if (loaded && fewest == 1) {
        findings_advise(
            table, NULL,
            "%u partitions on %u nodes leave %u nodes with double work. Use %u partitions.",
            layout.partitions, layout.nodes, loaded, better);
    } else if (loaded) {
        findings_advise(table, NULL,
                        "%u partitions on %u nodes give %u nodes %u partitions and the rest %u. "
                        "Use %u partitions.",
                        layout.partitions, layout.nodes, loaded, fewest + 1, fewest, better);
    }
}

static bool is_kept(const Inspection *inspection, size_t index) {
    return !inspection->request->keep || index < inspection->request->keep ||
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

static void advise_on_grain(TableRecord *table, Grain grain, double typical, uint64_t kept) {
    static const char *const coarser[] = {"month", "year"};
    static const double periods_in_coarser[] = {30.4, 12};
    if (typical >= FEWEST_PERIOD_ROWS || kept < 2) {
        return;
    }
    if (grain == GRAIN_OTHER) {
        findings_advise(table, NULL,
                        "Second-level partitions of %s rows are too small. Use a coarser grain, "
                        "with about %s rows in each.",
                        format_count((uint64_t)typical).text,
                        format_count((uint64_t)FEWEST_PERIOD_ROWS).text);
        return;
    }
    /* One more is kept than the window spans, because the newest has only just begun. */
    table->subpartitions.advised_grain = text_copy(coarser[grain]);
    findings_advise(table, NULL,
                    "Second-level partitions of %s rows are too small. Make them %sly and keep "
                    "%.0f: about %s rows in each.",
                    format_count((uint64_t)typical).text, coarser[grain],
                    ceil((double)kept / periods_in_coarser[grain] - 0.05) + 1,
                    format_count((uint64_t)(typical * periods_in_coarser[grain])).text);
}

static void describe_periods(TableRecord *table, const Inspection *inspection) {
    const Periods *periods = &inspection->periods;
    SubpartitionsRecord *record = &table->subpartitions;
    table->has_subpartitions = true;
    Samples kept = {0};
    uint64_t rows[2] = {0}; /* dropped, and kept */
    size_t dated = 0;
    Grain grain = periods->count ? period_grain(periods->items[0].period) : GRAIN_OTHER;
    for (; dated < periods->count && periods->items[dated].period != NULL_PERIOD; dated++) {
        const Period *period = &periods->items[dated];
        rows[is_kept(inspection, dated)] += period->rows;
        grain = period_grain(period->period) == grain ? grain : GRAIN_OTHER;
        if (is_kept(inspection, dated)) {
            samples_add(&kept, (double)period->rows);
        }
    }
    record->column = text_copy(inspection->columns.items[inspection->scan.period_column]);
    record->kept = kept.count;
    record->kept_rows = rows[true];
    record->dropped = dated - kept.count;
    record->dropped_rows = rows[false];
    record->null_rows = dated < periods->count ? periods->items[dated].rows : 0;
    if (kept.count) {
        double typical = samples_median(&kept);
        record->newest = period_name(periods->items[0].period);
        record->oldest_kept = period_name(periods->items[kept.count - 1].period);
        record->least_rows = kept.values[0];
        record->median_rows = typical;
        record->most_rows = kept.values[kept.count - 1];
        advise_on_grain(table, grain, typical, max_u64(inspection->request->keep, kept.count));
    }
    free(kept.values);
}

static void describe_pruning(TableRecord *table, const Inspection *inspection) {
    Scan scan = inspection->scan;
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

void partitioning_describe(TableRecord *table, const Inspection *inspection) {
    if (inspection->request->partitions) {
        partitioning_judge_count(table, inspection->scan.layout);
    }
    if (inspection->scan.period_column != NO_COLUMN) {
        describe_periods(table, inspection);
    }
    if (inspection->scan.predicate_count) {
        describe_pruning(table, inspection);
    }
}
