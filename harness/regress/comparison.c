#include "harness/regress/comparison.h"

#include "harness/host/whole_file.h"
#include "harness/results/context.h"

#include <stdlib.h>
#include <unistd.h>

const char *const outcome_verdicts[OUTCOMES] = {"ok",      "faster",    "new",
                                                "UNCLEAR", "REGRESSED", "FAILED"};

const char FEW_ROUNDS_NOTE[] = "With under 5 rounds on a side, only time changes over 35% are "
                               "judged. A suite, or a folder of launches, gives more.";

/* A run that dies leaves the earlier result in place. That is still a good baseline, but says
 * nothing of the new build. */
static bool is_stale(const Result *result) {
    char *target = whole_file_target(result->file);
    char *unfinished = memory_printf("%s" UNFINISHED_ENDING, target);
    bool exists = access(unfinished, F_OK) == 0;
    free(unfinished);
    free(target);
    return exists;
}

/* Such a run may lack benchmarks that the other side lacks too, and lacks rounds of the rest. */
static Strings list_unfinished(const Results launches[2]) {
    Strings sentences = {0};
    for (size_t side = OLD; side <= NEW; side++) {
        for (size_t i = 0; i < launches[side].count; i++) {
            const Result *result = &launches[side].items[i];
            if (!result->complete || (side == NEW && is_stale(result))) {
                LIST_ADD(&sentences, memory_printf("The %s run was cut short: %s%s",
                                                   side == NEW ? "new" : "old", result->file,
                                                   result->complete ? UNFINISHED_ENDING : ""));
            }
        }
    }
    return sentences;
}

/* Adds the first record of each name that is not there yet. */
static void add_distinct(Benchmarks *distinct, const Results *launches) {
    for (size_t launch = 0; launch < launches->count; launch++) {
        const Benchmarks *own = &launches->items[launch].benchmarks;
        for (size_t i = 0; i < own->count; i++) {
            if (!benchmarks_find(distinct, own->items[i]->name)) {
                LIST_ADD(distinct, own->items[i]);
            }
        }
    }
}

/* A benchmark's name includes its ranks and threads, so with other counts it only seems missing. */
static void explain_missing(Text *reasons, const Benchmark *record, const Results *launches) {
    char *wanted = benchmark_name_without(record, "ranks:", "threads:");
    Benchmarks candidates = {0};
    add_distinct(&candidates, launches);
    for (size_t i = 0; i < candidates.count; i++) {
        const Benchmark *other = candidates.items[i];
        char *own = benchmark_name_without(other, "ranks:", "threads:");
        if (strcmp(own, wanted) == 0) {
            text_printf(reasons,
                        "it ran on %d rank(s) x %d thread(s), and now on %d x %d, which cannot be "
                        "compared\n",
                        (int)record->ranks, (int)record->threads, (int)other->ranks,
                        (int)other->threads);
        }
        free(own);
    }
    free(candidates.items);
    free(wanted);
}

static Judgement judge(const Benchmark *record, const Results launches[2], double threshold) {
    Benchmarks sides[2] = {results_named(&launches[OLD], record->name),
                           results_named(&launches[NEW], record->name)};
    Judgement judgement = gate_judge(sides, launches[NEW].count, threshold);
    if (sides[NEW].count == 0) {
        explain_missing(&judgement.reasons, record, &launches[NEW]);
    }
    if (sides[OLD].count && sides[OLD].count < launches[OLD].count) {
        text_printf(&judgement.reasons, "only %zu of the %zu old launches ran it\n",
                    sides[OLD].count, launches[OLD].count);
    }
    free(sides[OLD].items);
    free(sides[NEW].items);
    return judgement;
}

Comparison comparison_of(const Results launches[2], double threshold) {
    Comparison comparison = {.unfinished = list_unfinished(launches)};
    if (launches[NEW].count) {
        comparison.differences =
            context_differences(&launches[OLD].items[launches[OLD].count - 1].context,
                                &launches[NEW].items[launches[NEW].count - 1].context);
    }
    Benchmarks all = {0};
    add_distinct(&all, &launches[OLD]);
    add_distinct(&all, &launches[NEW]);
    for (size_t i = 0; i < all.count; i++) {
        Judgement judgement = judge(all.items[i], launches, threshold);
        LIST_ADD(&comparison.benchmarks, (ComparedBenchmark){all.items[i]->name, judgement});
        comparison.outcomes[judgement.outcome]++;
        comparison.has_few_rounds |= judgement.has_few_rounds;
    }
    free(all.items);
    return comparison;
}

void comparison_free(Comparison *comparison) {
    for (size_t i = 0; i < comparison->benchmarks.count; i++) {
        free(comparison->benchmarks.items[i].judgement.reasons.data);
    }
    free(comparison->benchmarks.items);
    strings_free(&comparison->differences);
    strings_free(&comparison->unfinished);
}

char *comparison_describe(const Comparison *comparison) {
    const size_t *outcomes = comparison->outcomes;
    return memory_printf(
        "%zu benchmark(s): %zu regressed, %zu failed or missing, %zu faster, %zu new, %zu unclear",
        comparison->benchmarks.count, outcomes[OUTCOME_REGRESSED], outcomes[OUTCOME_FAILED],
        outcomes[OUTCOME_FASTER], outcomes[OUTCOME_NEW], outcomes[OUTCOME_UNCLEAR]);
}
