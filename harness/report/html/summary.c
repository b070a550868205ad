/* The sentences that open the report, and the account of the runs that closes it. */
#include "harness/report/html/page.h"

#include "harness/report/gate.h"
#include "harness/report/terminal/format.h"

#include <stdlib.h>

enum { MOST_SENTENCES = 4 };

static void add_failures(Page *page) {
    int verified = 0;
    int predicted = 0;
    for (size_t i = 0; i < json_array_size(page->joins); i++) {
        const json_t *record = json_array_get(page->joins, i);
        verified += record_is_timed(record) && flag_at(record, "verified");
        predicted += flag_at(record, "predicted");
        if (text_at_is(record, "status", "wrong")) {
            page_add(page, "<li class=bad><code>%s</code> gave a wrong result.</li>\n",
                     text_at(record, "name"));
        } else if (!text_at_is(record, "status", "ok")) {
            page_add(page,
                     "<li class=bad><code>%s</code> did not fit in memory: it needs %s on a "
                     "rank.</li>\n",
                     text_at(record, "name"), format_bytes(count_at(record, "needed_bytes")).text);
        }
    }
    if (verified) {
        page_add(page, "<li>%d join(s) ran and were verified.</li>\n", verified);
    }
    if (predicted) {
        page_add(page,
                 "<li>%d join(s) are predictions: their rows and bytes are exact, and nothing was "
                 "timed.</li>\n",
                 predicted);
    }
    if (json_array_size(page->kernels)) {
        page_add(page, "<li>%d kernel(s) were timed alone.</li>\n",
                 (int)json_array_size(page->kernels));
    }
}

/* Lower is better: time, or for a prediction the load ratio. */
static double cost_of(const json_t *record) {
    return number_at(record, record_is_timed(record) ? "median_seconds" : "load_ratio");
}

typedef struct {
    const char *job;
    const json_t *best, *baseline;
    double gain;
} Contest;

/* The best strategy against plain hashing, or else against the worst. */
static Contest contest_of(const char *job, const json_t *records) {
    Contest contest = {.job = job};
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        if (cost_of(record) > 0 && text_at_is(record, "status", "ok")) {
            contest.best =
                !contest.best || cost_of(record) < cost_of(contest.best) ? record : contest.best;
            bool is_worse = cost_of(record) > cost_of(contest.baseline) &&
                            !text_at_is(contest.baseline, "strategy", "redistribute");
            contest.baseline = is_worse || text_at_is(record, "strategy", "redistribute")
                                   ? record
                                   : contest.baseline;
        }
    }
    contest.gain = contest.best ? cost_of(contest.baseline) / cost_of(contest.best) : 0;
    return contest;
}

static void add_contest(Page *page, const Contest *contest) {
    const json_t *best = contest->best;
    page_add(page, "<li>On <i>%s</i>: <b>%s</b> ", contest->job, text_at(best, "strategy"));
    if (record_is_timed(best)) {
        page_add(page, "is fastest at %s", format_seconds(cost_of(best)).text);
    } else {
        page_add(page, "is best balanced");
    }
    if (best != contest->baseline && record_is_timed(best)) {
        page_add(page, ", %.1f times as fast as %s", contest->gain,
                 text_at(contest->baseline, "strategy"));
    }
    page_add(page, ". Its busiest node has %.2f times an even share",
             number_at(best, "load_ratio"));
    if (best != contest->baseline) {
        page_add(page, ", against %.2f under %s", number_at(contest->baseline, "load_ratio"),
                 text_at(contest->baseline, "strategy"));
    }
    page_add(page, ".</li>\n");
}

static void add_contests(Page *page) {
    json_t *jobs = page_group(page->joins, NULL);
    json_t *remaining = json_copy(jobs);
    for (int sentence = 0; sentence < MOST_SENTENCES; sentence++) {
        Contest widest = {0};
        const char *job = NULL;
        json_t *records = NULL;
        json_object_foreach(jobs, job, records) {
            Contest contest = contest_of(job, json_object_get(remaining, job));
            widest = contest.gain > widest.gain ? contest : widest;
        }
        if (widest.best) {
            add_contest(page, &widest);
            json_object_del(remaining, widest.job);
        }
    }
    if (json_object_size(jobs) > MOST_SENTENCES) {
        page_add(page, "<li>Those are the widest gaps among %d joins; all are below.</li>\n",
                 (int)json_object_size(jobs));
    }
    json_decref(remaining);
    json_decref(jobs);
}

static void add_changes(Page *page) {
    size_t count = json_array_size(page->results);
    json_t *old = result_records(count > 1 ? json_array_get(page->results, count - 2) : NULL);
    json_t *new = result_records(json_array_get(page->results, count - 1));
    int outcomes[OUTCOME_FAILED + 1] = {0};
    for (size_t i = 0; i < json_array_size(new); i++) {
        json_t *record = json_array_get(new, i);
        json_t *earlier = result_find(old, text_at(record, "name"));
        json_t *sides[] = {json_pack("[O*]", earlier), json_pack("[O]", record)};
        Judgement judgement = gate_judge(sides[0], sides[1], GATE_THRESHOLD);
        if (outcomes[judgement.outcome]++ < MOST_SENTENCES &&
            judgement.outcome == OUTCOME_REGRESSED) {
            page_add(page,
                     "<li class=bad><code>%s</code> has regressed since the run before: %s</li>\n",
                     text_at(record, "name"), judgement.reasons.data);
        }
        free(judgement.reasons.data);
        json_decref(sides[0]);
        json_decref(sides[1]);
    }
    if (outcomes[OUTCOME_SAME] + outcomes[OUTCOME_FASTER] + outcomes[OUTCOME_REGRESSED]) {
        page_add(page,
                 "<li>Against the run before, %d benchmark(s) regressed, %d got faster and %d did "
                 "not change.</li>\n",
                 outcomes[OUTCOME_REGRESSED], outcomes[OUTCOME_FASTER], outcomes[OUTCOME_SAME]);
    }
    json_decref(old);
    json_decref(new);
}

static void add_remarks(Page *page, const json_t *newest) {
    const json_t *findings = json_object_get(newest, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        page_add(page, "<li>%s <code>%s</code></li>\n",
                 text_at(json_array_get(findings, i), "text"),
                 text_at(json_array_get(findings, i), "sql"));
    }
    const char *emulation = text_at(json_object_get(newest, "context"), "emulated_cluster");
    if (*emulation) {
        page_add(page, "<li>The cluster was emulated on one machine: %s.</li>\n", emulation);
    }
    if (json_is_false(json_object_get(newest, "complete"))) {
        page_add(page, "<li class=bad>The run was cut short; this is what it had finished.</li>\n");
    }
}

void page_add_summary(Page *page) {
    page_add(page, "<h2>What was found</h2>\n<ul>\n");
    add_failures(page);
    add_changes(page);
    add_contests(page);
    add_remarks(page, json_array_get(page->results, json_array_size(page->results) - 1));
    page_add(page, "</ul>\n");
}

void page_add_context(Page *page) {
    page_add(page, "<h2>Runs</h2>\n<ol>\n");
    for (size_t i = 0; i < json_array_size(page->results); i++) {
        const json_t *result = json_array_get(page->results, i);
        const json_t *context = json_object_get(result, "context");
        const json_t *hosts = json_object_get(context, "hosts");
        page_add(page, "<li><b>%s</b>, %s<br><code>", text_at(result, "file"),
                 text_at(context, "date"));
        const json_t *command = json_object_get(context, "command");
        for (size_t word = 0; word < json_array_size(command); word++) {
            const char *text = json_string_value(json_array_get(command, word));
            page_add(page, "%s ", text ? text : "");
        }
        page_add(page,
                 "</code><br>%.0f rank(s) on %d host(s) with %s. Commit %s; %s %s; %s.</li>\n",
                 number_at(context, "ranks"), (int)json_array_size(hosts),
                 text_at(json_array_get(hosts, 0), "cpu"), text_at(context, "commit"),
                 text_at(context, "compiler"), text_at(context, "flags"), text_at(context, "mpi"));
    }
    page_add(page, "</ol>\n");
}
