#include "datasets/read/source.h"
#include "harness/cli/commands.h"
#include "harness/cli/options.h"
#include "harness/report/gate.h"
#include "harness/report/terminal/chart.h"
#include "harness/report/terminal/format.h"
#include "harness/results/result_file.h"
#include "kernels/base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char USAGE[] = "Usage: skewbench compare OLD.json NEW.json [options]\n\n"
                            "Exits with 1 if a benchmark has regressed, failed or gone missing.\n"
                            "Either side may be a folder of result files from several launches.\n";

typedef struct {
    json_t *benchmarks; /* by name, the records of all launches */
    json_t *context;    /* of the last launch */
    bool is_cut_short;
} Launches;

static void add_launch(Launches *launches, json_t *result) {
    json_t *records = result_records(result);
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        json_array_append(member_or_new(launches->benchmarks, text_at(record, "name"), json_array),
                          record);
    }
    json_decref(records);
    json_decref(launches->context);
    launches->context = json_incref(json_object_get(result, "context"));
    launches->is_cut_short |= json_is_false(json_object_get(result, "complete"));
}

static Status read_launches(const char *path, Launches *launches, Error *error) {
    Words files = {0};
    launches->benchmarks = json_object();
    source_list(path, &files, error);
    for (size_t i = 0; i < files.count && error->status == STATUS_OK; i++) {
        const char *ending = strrchr(files.items[i], '.');
        json_t *result =
            strcmp(files.items[i], path) == 0 || (ending && strcmp(ending, ".json") == 0)
                ? result_read(files.items[i], error)
                : NULL;
        if (result) {
            add_launch(launches, result);
        }
        json_decref(result);
    }
    words_free(&files);
    return error->status;
}

static void print_if_different(const char *label, const json_t *old, const json_t *new,
                               const char *key) {
    const json_t *values[] = {json_object_get(old, key), json_object_get(new, key)};
    if (!values[0] || !values[1] || json_equal(values[0], values[1])) {
        return;
    }
    char *texts[] = {json_dumps(values[0], JSON_ENCODE_ANY),
                     json_dumps(values[1], JSON_ENCODE_ANY)};
    char *line = memory_printf("%s differs: %s -> %s", label, texts[0], texts[1]);
    print_wrapped("", line);
    free(line);
    free(texts[0]);
    free(texts[1]);
}

static void print_differences(const Launches *old, const Launches *new) {
    static const char *const of_run[][2] = {{"ranks", "The rank count"},
                                            {"emulated_cluster", "Hardware: the emulated cluster"},
                                            {"num_cpus", "Hardware: the CPU count"},
                                            {"caches", "Hardware: the cache"},
                                            {"mpi", "MPI"},
                                            {"compiler", "The compiler"},
                                            {"flags", "The build's flags"},
                                            {"commit", "The commit"}};
    static const char *const of_host[][2] = {{"host", "The host"},
                                             {"cpu", "Hardware: the CPU"},
                                             {"topology", "Hardware: the topology"},
                                             {"kernel", "The kernel"},
                                             {"huge_pages", "The huge page setting"}};
    for (size_t i = 0; i < sizeof of_run / sizeof *of_run; i++) {
        print_if_different(of_run[i][1], old->context, new->context, of_run[i][0]);
    }
    const json_t *hosts[] = {json_object_get(old->context, "hosts"),
                             json_object_get(new->context, "hosts")};
    if (json_array_size(hosts[0]) != json_array_size(hosts[1])) {
        printf("Hardware: the host count differs: %zu -> %zu\n", json_array_size(hosts[0]),
               json_array_size(hosts[1]));
    }
    for (size_t i = 0; i < sizeof of_host / sizeof *of_host; i++) {
        print_if_different(of_host[i][1], json_array_get(hosts[0], 0), json_array_get(hosts[1], 0),
                           of_host[i][0]);
    }
    printf(old->is_cut_short ? "The old run was cut short.\n" : "");
    printf(new->is_cut_short ? "The new run was cut short.\n" : "");
}

/* A benchmark's name includes its ranks and threads, so with other counts it only seems missing. */
static void explain_missing(Text *reasons, const json_t *record, json_t *candidates) {
    char *wanted = record_name_without(record, "ranks:", "threads:");
    const char *name = NULL;
    json_t *records = NULL;
    json_object_foreach(candidates, name, records) {
        const json_t *other = json_array_get(records, 0);
        char *own = record_name_without(other, "ranks:", "threads:");
        if (strcmp(own, wanted) == 0) {
            text_printf(reasons,
                        "it ran on %.0f rank(s) x %.0f thread(s), and now on %.0f x %.0f, which "
                        "cannot be compared\n",
                        number_at(record, "ranks"), number_at(record, "threads"),
                        number_at(other, "ranks"), number_at(other, "threads"));
        }
        free(own);
    }
    free(wanted);
}

typedef struct {
    size_t outcomes[OUTCOME_FAILED + 1];
    bool has_few_rounds;
    size_t in_other_state;
} Tally;

static void print_judgement(const char *name, Judgement *judgement, Tally *tally) {
    static const char *const words[] = {"ok", "faster", "new", "REGRESSED", "FAILED"};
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
    tally->in_other_state += judgement->state_differs;
    free(judgement->reasons.data);
}

static Status compare(const Launches *old, const Launches *new, double threshold, Error *error) {
    print_differences(old, new);
    printf("%-9s %-63s %8s %8s %7s\n", "verdict", "benchmark", "old", "new", "change");
    json_t *all = json_copy(old->benchmarks);
    json_object_update_missing(all, new->benchmarks);
    Tally tally = {0};
    const char *name = NULL;
    json_t *records = NULL;
    json_object_foreach(all, name, records) {
        Judgement judgement = gate_judge(json_object_get(old->benchmarks, name),
                                         json_object_get(new->benchmarks, name), threshold);
        if (!json_object_get(new->benchmarks, name)) {
            explain_missing(&judgement.reasons, json_array_get(records, 0), new->benchmarks);
        }
        print_judgement(name, &judgement, &tally);
    }
    size_t total = json_object_size(all);
    json_decref(all);
    if (tally.has_few_rounds) {
        print_wrapped("", "With under 5 rounds on a side, only time changes over 35% are judged. A "
                          "suite, or a folder of launches, gives more.");
    }
    if (tally.in_other_state) {
        printf("For %zu benchmark(s) a plain copy ran at another speed, so the machine was not the "
               "same.\n"
               "There, time in the exchange is judged only past 35%%. Launch again for a closer "
               "look.\n",
               tally.in_other_state);
    }
    size_t regressed = tally.outcomes[OUTCOME_REGRESSED];
    size_t failed = tally.outcomes[OUTCOME_FAILED];
    printf("%zu benchmark(s): %zu regressed, %zu failed or missing, %zu faster, %zu new\n", total,
           regressed, failed, tally.outcomes[OUTCOME_FASTER], tally.outcomes[OUTCOME_NEW]);
    return regressed + failed ? error_set(error, STATUS_WRONG, "%s", "") : STATUS_OK;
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
    Launches sides[2] = {{0}};
    if (read_launches(options.operands[0], &sides[0], error) == STATUS_OK &&
        json_object_size(sides[0].benchmarks) == 0) {
        error_set(error, STATUS_BAD_INPUT, "%s holds no benchmark to compare with",
                  options.operands[0]);
    }
    if (read_launches(options.operands[1], &sides[1], error) == STATUS_OK) {
        compare(&sides[0], &sides[1], percent / 100, error);
    }
    for (size_t side = 0; side < 2; side++) {
        json_decref(sides[side].benchmarks);
        json_decref(sides[side].context);
    }
    return error->status;
}
