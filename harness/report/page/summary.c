/* The sentences that open the report. */
#include "harness/report/page/page.h"

#include "mpi/plan/strategy.h"

#include <stdlib.h>

static void add_failure(ReportPage *page, const Benchmark *record) {
    bool is_expected = benchmark_is_wrong_on_purpose(record);
    char *label = label_of_name(record->name);
    doc_start(page->doc, BLOCK_ITEM)->style = is_expected ? TEXT_PLAIN : TEXT_BAD;
    page_add_title(page, TEXT_PLAIN, label, setting_label(&page->settings, record));
    if (record->status == RUN_WRONG) {
        doc_text(page->doc, " %s.",
                 is_expected ? "is a control, and was caught as wrong" : "gave a wrong result");
    } else {
        doc_text(page->doc, " did not fit in memory: it needs %s on a rank.",
                 format_bytes(record->needed_bytes).text);
    }
    free(label);
}

static void add_count(ReportPage *page, int count, const char *what) {
    if (count) {
        doc_block(page->doc, BLOCK_ITEM, "%d %s.", count, what);
    }
}

static void add_endings(ReportPage *page) {
    int timed[BENCHMARK_KINDS] = {0};
    int predicted = 0;
    for (size_t i = 0; i < page->newest.count; i++) {
        const Benchmark *record = page->newest.items[i];
        timed[record->kind] +=
            benchmark_is_timed(record) && (record->verified || !record->strategy);
        predicted += record->predicted;
        if (record->status != RUN_OK) {
            add_failure(page, record);
        }
    }
    add_count(page, timed[BENCHMARK_JOIN], "join run(s) were verified");
    add_count(page, timed[BENCHMARK_QUERY], "query run(s) were verified");
    add_count(page, timed[BENCHMARK_KERNEL], "kernel(s) were timed alone");
    add_count(page, predicted, "result(s) are predictions, for which nothing was timed");
}

/* Lower is better: time, or for a prediction without one the load ratio. */
static double cost_of(const Benchmark *record, const RecordGroup *job) {
    return group_seconds(job).max > 0 ? record_seconds(record) : record->execution.load_ratio;
}

typedef struct {
    RecordGroup *job;
    const Benchmark *best, *baseline;
    double gain;
} StrategyGap;

static bool hashes(const Benchmark *record) {
    return strcmp(record->strategy, strategy_redistribute.name) == 0;
}

/* The best strategy against plain hashing, or else against the worst. */
static StrategyGap gap_of(RecordGroup *job) {
    StrategyGap gap = {.job = job};
    for (size_t i = 0; i < job->records.count; i++) {
        const Benchmark *record = job->records.items[i];
        double cost = cost_of(record, job);
        if (cost > 0 && record->status == RUN_OK) {
            gap.best = !gap.best || cost < cost_of(gap.best, job) ? record : gap.best;
            bool is_worse =
                !gap.baseline || (cost > cost_of(gap.baseline, job) && !hashes(gap.baseline));
            gap.baseline = is_worse || hashes(record) ? record : gap.baseline;
        }
    }
    gap.gain = gap.best ? cost_of(gap.baseline, job) / cost_of(gap.best, job) : 0;
    return gap;
}

static void add_speed(ReportPage *page, const StrategyGap *gap) {
    const Benchmark *best = gap->best;
    doc_text(page->doc, gap->job->records.count > 1 ? "is fastest at %s" : "takes %s",
             format_seconds(record_seconds(best)).text);
    if (best != gap->baseline) {
        bool may_be_chance =
            benchmark_is_timed(best) &&
            best->timing.median_interval.high >= gap->baseline->timing.median_interval.low;
        doc_text(page->doc, ", %.1f times as fast as %s%s", gap->gain, gap->baseline->strategy,
                 may_be_chance ? " (but their intervals overlap)" : "");
    }
}

static void add_gap(ReportPage *page, const StrategyGap *gap) {
    const Benchmark *best = gap->best;
    doc_block(page->doc, BLOCK_ITEM, "On ");
    page_add_title(page, TEXT_EMPHASIS, gap->job->label, gap->job->where);
    doc_text(page->doc, ": ");
    doc_styled(page->doc, TEXT_STRONG, "%s ", best->strategy);
    if (record_seconds(best) > 0) {
        add_speed(page, gap);
    } else {
        doc_text(page->doc, "is best balanced");
    }
    Formatted crowding = format_crowding(page, best);
    doc_text(page->doc, *crowding.text ? ", while %s" : "%s", crowding.text);
    doc_text(page->doc, ". Its busiest node has %.2f times an even share",
             best->execution.load_ratio);
    if (best != gap->baseline) {
        doc_text(page->doc, ", against %.2f under %s", gap->baseline->execution.load_ratio,
                 gap->baseline->strategy);
    }
    doc_text(page->doc, ".");
}

/* What was measured comes before what was predicted, and then the widest gap. */
static bool ranks_higher(const StrategyGap *gap, const StrategyGap *other) {
    if (!gap->best || !other->best) {
        return gap->best;
    }
    return gap->best->predicted != other->best->predicted ? other->best->predicted
                                                          : gap->gain > other->gain;
}

static void add_gaps(ReportPage *page, BenchmarkKind kind) {
    RecordGroups jobs = page_jobs(page, kind);
    for (int sentence = 0; sentence < MOST_SENTENCES; sentence++) {
        StrategyGap widest = {0};
        for (size_t i = 0; i < jobs.count; i++) {
            StrategyGap gap = gap_of(&jobs.items[i]);
            widest = ranks_higher(&gap, &widest) ? gap : widest;
        }
        if (widest.best) {
            add_gap(page, &widest);
            widest.job->records.count = 0;
        }
    }
    if (jobs.count > MOST_SENTENCES) {
        doc_block(page->doc, BLOCK_ITEM, "Those are the widest gaps among %d %s; all are below.",
                  (int)jobs.count, benchmark_sections[kind].name);
    }
    groups_free(&jobs);
}

static void add_remarks(ReportPage *page, const Result *newest) {
    for (size_t i = 0; i < newest->findings.count; i++) {
        doc_start(page->doc, BLOCK_ITEM);
        view_finding(page->doc, &newest->findings.items[i]);
    }
    if (newest->context.emulated_cluster) {
        doc_block(page->doc, BLOCK_ITEM,
                  "The latest run's cluster was emulated on one machine: %s.",
                  newest->context.emulated_cluster);
    }
    if (!newest->complete) {
        doc_start(page->doc, BLOCK_ITEM)->style = TEXT_BAD;
        doc_text(page->doc, "The latest run was cut short; this is what it had finished.");
    }
}

void page_add_summary(ReportPage *page, const Strings *left_out) {
    page_start_section(page, "What was found");
    add_endings(page);
    page_summarise_history(page);
    page_summarise_side_by_side(page);
    add_gaps(page, BENCHMARK_JOIN);
    add_gaps(page, BENCHMARK_QUERY);
    page_summarise_forecasts(page);
    add_remarks(page, &page->results->items[page->results->count - 1]);
    for (size_t i = 0; i < left_out->count; i++) {
        doc_start(page->doc, BLOCK_ITEM)->style = TEXT_BAD;
        doc_text(page->doc, "Left out: %s.", left_out->items[i]);
    }
}
