/* The sentences that open the report. */
#include "harness/report/page/page.h"

#include "mpi/plan/strategy.h"

#include <stdlib.h>

static void add_failure(Page *page, const Benchmark *record) {
    bool is_expected = benchmark_is_wrong_on_purpose(record);
    char *label = label_of_name(record->name);
    doc_start(page->doc, BLOCK_ITEM)->style = is_expected ? TEXT_PLAIN : TEXT_BAD;
    page_add_title(page, TEXT_PLAIN, label, venue_setting(&page->venues, record));
    if (record->status == ENDING_WRONG) {
        doc_text(page->doc, " %s.",
                 is_expected ? "is a control, and was caught as wrong" : "gave a wrong result");
    } else {
        doc_text(page->doc, " did not fit in memory: it needs %s on a rank.",
                 format_bytes(record->needed_bytes).text);
    }
    free(label);
}

static void add_count(Page *page, int count, const char *what) {
    if (count) {
        doc_block(page->doc, BLOCK_ITEM, "%d %s.", count, what);
    }
}

static void add_endings(Page *page) {
    int timed[BENCHMARK_KINDS] = {0};
    int predicted = 0;
    for (size_t i = 0; i < page->newest.count; i++) {
        const Benchmark *record = page->newest.items[i];
        timed[record->kind] +=
            benchmark_is_timed(record) && (record->verified || !record->strategy);
        predicted += record->predicted;
        if (record->status != ENDING_OK) {
            add_failure(page, record);
        }
    }
    add_count(page, timed[BENCHMARK_JOIN], "join run(s) were verified");
    add_count(page, timed[BENCHMARK_QUERY], "query run(s) were verified");
    add_count(page, timed[BENCHMARK_KERNEL], "kernel(s) were timed alone");
    add_count(page, predicted, "result(s) are predictions, for which nothing was timed");
}

/* Lower is better: time, or for a prediction without one the load ratio. */
static double cost_of(const Benchmark *record, const Group *job) {
    return group_seconds(job).max > 0 ? record_seconds(record) : record->execution.load_ratio;
}

typedef struct {
    Group *job;
    const Benchmark *best, *baseline;
    double gain;
} Contest;

static bool hashes(const Benchmark *record) {
    return strcmp(record->strategy, strategy_redistribute.name) == 0;
}

/* The best strategy against plain hashing, or else against the worst. */
static Contest contest_of(Group *job) {
    Contest contest = {.job = job};
    for (size_t i = 0; i < job->records.count; i++) {
        const Benchmark *record = job->records.items[i];
        double cost = cost_of(record, job);
        if (cost > 0 && record->status == ENDING_OK) {
            contest.best =
                !contest.best || cost < cost_of(contest.best, job) ? record : contest.best;
            bool is_worse = !contest.baseline ||
                            (cost > cost_of(contest.baseline, job) && !hashes(contest.baseline));
            contest.baseline = is_worse || hashes(record) ? record : contest.baseline;
        }
    }
    contest.gain = contest.best ? cost_of(contest.baseline, job) / cost_of(contest.best, job) : 0;
    return contest;
}

static void add_speed(Page *page, const Contest *contest) {
    const Benchmark *best = contest->best;
    doc_text(page->doc, contest->job->records.count > 1 ? "is fastest at %s" : "takes %s",
             format_seconds(record_seconds(best)).text);
    if (best != contest->baseline) {
        bool may_be_chance =
            benchmark_is_timed(best) &&
            best->timing.median_interval.high >= contest->baseline->timing.median_interval.low;
        doc_text(page->doc, ", %.1f times as fast as %s%s", contest->gain,
                 contest->baseline->strategy,
                 may_be_chance ? " (but their intervals overlap)" : "");
    }
}

static void add_contest(Page *page, const Contest *contest) {
    const Benchmark *best = contest->best;
    doc_block(page->doc, BLOCK_ITEM, "On ");
    page_add_title(page, TEXT_EMPHASIS, contest->job->label, contest->job->where);
    doc_text(page->doc, ": ");
    doc_styled(page->doc, TEXT_STRONG, "%s ", best->strategy);
    if (record_seconds(best) > 0) {
        add_speed(page, contest);
    } else {
        doc_text(page->doc, "is best balanced");
    }
    Figure crowding = format_crowding(page, best);
    doc_text(page->doc, *crowding.text ? ", while %s" : "%s", crowding.text);
    doc_text(page->doc, ". Its busiest node has %.2f times an even share",
             best->execution.load_ratio);
    if (best != contest->baseline) {
        doc_text(page->doc, ", against %.2f under %s", contest->baseline->execution.load_ratio,
                 contest->baseline->strategy);
    }
    doc_text(page->doc, ".");
}

/* What was measured comes before what was predicted, and then the widest gap. */
static bool is_worthier(const Contest *contest, const Contest *other) {
    if (!contest->best || !other->best) {
        return contest->best;
    }
    return contest->best->predicted != other->best->predicted ? other->best->predicted
                                                              : contest->gain > other->gain;
}

static void add_contests(Page *page, BenchmarkKind kind) {
    Groups jobs = page_jobs(page, kind);
    for (int sentence = 0; sentence < MOST_SENTENCES; sentence++) {
        Contest widest = {0};
        for (size_t i = 0; i < jobs.count; i++) {
            Contest contest = contest_of(&jobs.items[i]);
            widest = is_worthier(&contest, &widest) ? contest : widest;
        }
        if (widest.best) {
            add_contest(page, &widest);
            widest.job->records.count = 0;
        }
    }
    if (jobs.count > MOST_SENTENCES) {
        doc_block(page->doc, BLOCK_ITEM, "Those are the widest gaps among %d %s; all are below.",
                  (int)jobs.count, benchmark_sections[kind].name);
    }
    groups_free(&jobs);
}

static void add_remarks(Page *page, const Result *newest) {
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

void page_add_summary(Page *page, const Strings *left_out) {
    page_start_section(page, "What was found");
    add_endings(page);
    page_summarise_history(page);
    page_summarise_side_by_side(page);
    add_contests(page, BENCHMARK_JOIN);
    add_contests(page, BENCHMARK_QUERY);
    page_summarise_forecasts(page);
    add_remarks(page, &page->results->items[page->results->count - 1]);
    for (size_t i = 0; i < left_out->count; i++) {
        doc_start(page->doc, BLOCK_ITEM)->style = TEXT_BAD;
        doc_text(page->doc, "Left out: %s.", left_out->items[i]);
    }
}
