/* The sentences that open the report, and the account of the runs that closes it. */
#include "harness/report/html/page.h"

#include "harness/report/gate.h"
#include "harness/report/terminal/format.h"

#include <stdlib.h>

enum { MOST_SENTENCES = 4 };

static void add_failures(Page *page, BenchmarkKind kind, const char *things) {
    int verified = 0;
    int predicted = 0;
    for (size_t i = 0; i < page->newest[kind].count; i++) {
        const Benchmark *record = page->newest[kind].items[i];
        verified += benchmark_is_timed(record) && record->verified;
        predicted += record->predicted;
        if (benchmark_is_wrong_on_purpose(record)) {
            page_add(page, "<li><code>%s</code> is a control, and was caught as wrong.</li>\n",
                     record->name);
        } else if (record->status == ENDING_WRONG) {
            page_add(page, "<li class=bad><code>%s</code> gave a wrong result.</li>\n",
                     record->name);
        } else if (record->status != ENDING_OK) {
            page_add(page,
                     "<li class=bad><code>%s</code> did not fit in memory: it needs %s on a "
                     "rank.</li>\n",
                     record->name, format_bytes(record->needed_bytes).text);
        }
    }
    if (verified) {
        page_add(page, "<li>%d %s ran and were verified.</li>\n", verified, things);
    }
    if (predicted) {
        page_add(page,
                 "<li>%d %s are predictions: their rows and bytes are exact, and nothing was "
                 "timed.</li>\n",
                 predicted, things);
    }
}

/* Lower is better: time, or for a prediction the load ratio. */
static double cost_of(const Benchmark *record) {
    return record->predicted ? record->execution.load_ratio : record->timing.median_seconds;
}

typedef struct {
    const char *job;
    const Benchmark *best, *baseline;
    double gain;
} Contest;

static bool hashes(const Benchmark *record) {
    return strcmp(record->strategy, strategy_redistribute.name) == 0;
}

/* The best strategy against plain hashing, or else against the worst. */
static Contest contest_of(const char *job, const Benchmarks *records) {
    Contest contest = {.job = job};
    for (size_t i = 0; i < records->count; i++) {
        const Benchmark *record = records->items[i];
        if (cost_of(record) > 0 && record->status == ENDING_OK) {
            contest.best =
                !contest.best || cost_of(record) < cost_of(contest.best) ? record : contest.best;
            bool is_worse = !contest.baseline || (cost_of(record) > cost_of(contest.baseline) &&
                                                  !hashes(contest.baseline));
            contest.baseline = is_worse || hashes(record) ? record : contest.baseline;
        }
    }
    contest.gain = contest.best ? cost_of(contest.baseline) / cost_of(contest.best) : 0;
    return contest;
}

static void add_contest(Page *page, const Contest *contest) {
    const Benchmark *best = contest->best;
    page_add(page, "<li>On <i>%s</i>: <b>%s</b> ", contest->job, best->strategy);
    if (benchmark_is_timed(best)) {
        page_add(page, "is fastest at %s", format_seconds(cost_of(best)).text);
    } else {
        page_add(page, "is best balanced");
    }
    if (best != contest->baseline && benchmark_is_timed(best)) {
        page_add(page, ", %.1f times as fast as %s", contest->gain, contest->baseline->strategy);
    }
    page_add(page, ". Its busiest node has %.2f times an even share", best->execution.load_ratio);
    if (best != contest->baseline) {
        page_add(page, ", against %.2f under %s", contest->baseline->execution.load_ratio,
                 contest->baseline->strategy);
    }
    page_add(page, ".</li>\n");
}

static void add_contests(Page *page, BenchmarkKind kind) {
    Groups jobs = page_group(&page->newest[kind], NULL);
    for (int sentence = 0; sentence < MOST_SENTENCES; sentence++) {
        Contest widest = {0};
        Group *told = NULL;
        for (size_t i = 0; i < jobs.count; i++) {
            Contest contest = contest_of(jobs.items[i].label, &jobs.items[i].records);
            told = contest.gain > widest.gain ? &jobs.items[i] : told;
            widest = contest.gain > widest.gain ? contest : widest;
        }
        if (told && widest.best) {
            add_contest(page, &widest);
            told->records.count = 0;
        }
    }
    if (jobs.count > MOST_SENTENCES) {
        page_add(page, "<li>Those are the widest gaps among %d %s; all are below.</li>\n",
                 (int)jobs.count, benchmark_sections[kind].name);
    }
    groups_free(&jobs);
}

static void add_changes(Page *page, const Benchmarks *old, const Benchmarks *new) {
    int outcomes[OUTCOMES] = {0};
    for (size_t i = 0; i < new->count; i++) {
        const Benchmark *earlier = benchmarks_find(old, new->items[i]->name);
        Benchmarks sides[] = {{&earlier, earlier != NULL, 1}, {&new->items[i], 1, 1}};
        Judgement judgement = gate_judge(sides, 1, GATE_THRESHOLD);
        if (outcomes[judgement.outcome]++ < MOST_SENTENCES &&
            judgement.outcome == OUTCOME_REGRESSED) {
            page_add(page,
                     "<li class=bad><code>%s</code> has regressed since the run before: %s</li>\n",
                     new->items[i]->name, judgement.reasons.data);
        }
        free(judgement.reasons.data);
    }
    if (outcomes[OUTCOME_SAME] + outcomes[OUTCOME_FASTER] + outcomes[OUTCOME_REGRESSED]) {
        page_add(page,
                 "<li>Against the run before, %d benchmark(s) regressed, %d got faster and %d did "
                 "not change.</li>\n",
                 outcomes[OUTCOME_REGRESSED], outcomes[OUTCOME_FASTER], outcomes[OUTCOME_SAME]);
    }
    if (outcomes[OUTCOME_UNCLEAR]) {
        page_add(page,
                 "<li>The machine's state leaves it unclear whether %d benchmark(s) have changed "
                 "since the run before.</li>\n",
                 outcomes[OUTCOME_UNCLEAR]);
    }
}

static void add_remarks(Page *page, const Result *newest) {
    for (size_t i = 0; i < newest->findings.count; i++) {
        const Finding *finding = &newest->findings.items[i];
        page_add(page, "<li>%s <code>%s</code></li>\n", finding->text,
                 finding->sql ? finding->sql : "");
    }
    if (newest->context.emulated_cluster) {
        page_add(page, "<li>The cluster was emulated on one machine: %s.</li>\n",
                 newest->context.emulated_cluster);
    }
    if (!newest->complete) {
        page_add(page, "<li class=bad>The run was cut short; this is what it had finished.</li>\n");
    }
}

void page_add_summary(Page *page) {
    const Result *newest = &page->results->items[page->results->count - 1];
    page_add(page, "<h2>What was found</h2>\n<ul>\n");
    add_failures(page, BENCHMARK_JOIN, "join(s)");
    add_failures(page, BENCHMARK_QUERY, "query run(s)");
    if (page->newest[BENCHMARK_KERNEL].count) {
        page_add(page, "<li>%d kernel(s) were timed alone.</li>\n",
                 (int)page->newest[BENCHMARK_KERNEL].count);
    }
    if (page->results->count > 1) {
        add_changes(page, &newest[-1].benchmarks, &newest->benchmarks);
    }
    add_contests(page, BENCHMARK_JOIN);
    add_contests(page, BENCHMARK_QUERY);
    add_remarks(page, newest);
    page_add(page, "</ul>\n");
}

void page_add_context(Page *page) {
    page_add(page, "<h2>Runs</h2>\n<ol>\n");
    for (size_t i = 0; i < page->results->count; i++) {
        const Context *context = &page->results->items[i].context;
        const BuildRecord *build = &context->build;
        page_add(page, "<li><b>%s</b>, %s<br><code>", page->results->items[i].file, context->date);
        for (size_t word = 0; word < context->command.count; word++) {
            page_add(page, "%s ", context->command.items[word]);
        }
        page_add(page, "</code><br>%d rank(s) on %d host(s) with %s. Commit %s; %s %s; %s.</li>\n",
                 (int)context->ranks, (int)context->hosts.count, context->hosts.items[0].cpu,
                 build->commit, build->compiler, build->flags, build->mpi);
    }
    page_add(page, "</ol>\n");
}
