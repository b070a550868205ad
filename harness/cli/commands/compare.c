#include "datasets/read/source.h"
#include "harness/cli/commands.h"
#include "harness/cli/options.h"
#include "harness/host/whole_file.h"
#include "harness/report/gate.h"
#include "harness/report/terminal/chart.h"
#include "harness/report/terminal/format.h"
#include "harness/results/differences.h"
#include "harness/results/recorder.h"
#include "kernels/base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char USAGE[] =
    "Usage: skewbench compare OLD.json NEW.json [options]\n\n"
    "Exits with 1 if a benchmark has regressed, failed or gone missing, or a run was cut\n"
    "short, and with 5 if the machine's state leaves it unable to tell.\n"
    "Either side may be a folder of result files from several launches.\n";

static Status read_launches(const char *path, Results *launches, Error *error) {
    Words files = {0};
    source_list(path, &files, error);
    for (size_t i = 0; i < files.count && error->status == STATUS_OK; i++) {
        const char *ending = strrchr(files.items[i], '.');
        if (strcmp(files.items[i], path) == 0 || (ending && strcmp(ending, ".json") == 0)) {
            results_read(launches, files.items[i], error);
        }
    }
    words_free(&files);
    return error->status;
}

static void print_differences(const Results launches[2]) {
    if (launches[NEW].count == 0) {
        return;
    }
    Texts sentences = context_differences(&launches[OLD].items[launches[OLD].count - 1].context,
                                          &launches[NEW].items[launches[NEW].count - 1].context);
    for (size_t i = 0; i < sentences.count; i++) {
        print_wrapped("", sentences.items[i]);
    }
    schema_free(&schema_texts, &sentences);
}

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
static size_t print_unfinished(const Results launches[2]) {
    size_t count = 0;
    for (size_t side = OLD; side <= NEW; side++) {
        for (size_t i = 0; i < launches[side].count; i++) {
            const Result *result = &launches[side].items[i];
            if (!result->complete || (side == NEW && is_stale(result))) {
                printf("FAILED    The %s run was cut short: %s%s\n", side == NEW ? "new" : "old",
                       result->file, result->complete ? UNFINISHED_ENDING : "");
                count++;
            }
        }
    }
    return count;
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

typedef struct {
    size_t outcomes[OUTCOMES];
    bool has_few_rounds;
} Tally;

static void print_judgement(const char *name, Judgement *judgement, Tally *tally) {
    static const char *const words[OUTCOMES] = {"ok",      "faster",    "new",
                                                "UNCLEAR", "REGRESSED", "FAILED"};
    enum { NAME_WIDTH = 63 };
    Shown shown = span_shown(span_of(name), 400);
    printf("%-9s %-*s", words[judgement->outcome], judgement->seconds[0] > 0 ? NAME_WIDTH : 0,
           shown.text);
    if (judgement->seconds[0] > 0) {
        printf("%s%*s %8s %8s %+6.1f%%", strlen(shown.text) > NAME_WIDTH ? "\n" : "",
               strlen(shown.text) > NAME_WIDTH ? NAME_WIDTH + 10 : 0, "",
               format_seconds(judgement->seconds[0]).text,
               format_seconds(judgement->seconds[1]).text,
               100 * (judgement->seconds[1] / judgement->seconds[0] - 1));
    }
    printf("\n");
    for (char *rest = NULL, *line = judgement->reasons.data
                                        ? strtok_r(judgement->reasons.data, "\n", &rest)
                                        : NULL;
         line; line = strtok_r(NULL, "\n", &rest)) {
        print_wrapped("            ", line);
    }
    tally->outcomes[judgement->outcome]++;
    tally->has_few_rounds |= judgement->has_few_rounds;
    free(judgement->reasons.data);
}

static Status compare(const Results launches[2], const Benchmarks *all, double threshold,
                      Error *error) {
    print_differences(launches);
    printf("%-9s %-63s %8s %8s %7s\n", "verdict", "benchmark", "old", "new", "change");
    Tally tally = {0};
    for (size_t i = 0; i < all->count; i++) {
        Judgement judgement = judge(all->items[i], launches, threshold);
        print_judgement(all->items[i]->name, &judgement, &tally);
    }
    size_t unfinished = print_unfinished(launches);
    if (tally.has_few_rounds) {
        print_wrapped("", "With under 5 rounds on a side, only time changes over 35% are judged. A "
                          "suite, or a folder of launches, gives more.");
    }
    const size_t *outcomes = tally.outcomes;
    printf("%zu benchmark(s): %zu regressed, %zu failed or missing, %zu faster, %zu new, %zu "
           "unclear\n",
           all->count, outcomes[OUTCOME_REGRESSED], outcomes[OUTCOME_FAILED],
           outcomes[OUTCOME_FASTER], outcomes[OUTCOME_NEW], outcomes[OUTCOME_UNCLEAR]);
    if (outcomes[OUTCOME_REGRESSED] + outcomes[OUTCOME_FAILED] + unfinished) {
        return error_set(error, STATUS_WRONG, "%s",
                         unfinished ? "a run was cut short; launch it again" : "");
    }
    if (outcomes[OUTCOME_UNCLEAR]) {
        return error_set(error, STATUS_CANNOT_TELL,
                         "cannot tell whether %zu benchmark(s) regressed; launch again on a "
                         "quieter machine, or with more --rounds",
                         outcomes[OUTCOME_UNCLEAR]);
    }
    return STATUS_OK;
}

Status command_compare(const Cluster *cluster, int argc, char **argv, Error *error) {
    (void)cluster;
    double percent = 100 * GATE_THRESHOLD;
    Options options = {.usage = USAGE};
    Option option = {"threshold",   "PERCENT", "the slowdown from which time counts (default 15)",
                     OPTION_NUMBER, &percent,  .max = 100000};
    options_add(&options, "", &option, 1);
    if (options_parse(&options, argc, argv, true, error) != STATUS_OK || options.help_wanted) {
        return error->status;
    }
    if (options.operand_count != 2) {
        return error_set(error, STATUS_BAD_INPUT,
                         "compare takes two result files: OLD.json NEW.json");
    }
    Results launches[2] = {{0}};
    Benchmarks all = {0};
    read_launches(options.operands[OLD], &launches[OLD], error);
    add_distinct(&all, &launches[OLD]);
    if (all.count == 0) {
        error_set(error, STATUS_BAD_INPUT, "%s holds no benchmark to compare with",
                  options.operands[OLD]);
    } else if (read_launches(options.operands[NEW], &launches[NEW], error) == STATUS_OK) {
        add_distinct(&all, &launches[NEW]);
        compare(launches, &all, percent / 100, error);
    }
    free(all.items);
    results_free(&launches[OLD]);
    results_free(&launches[NEW]);
    return error->status;
}
