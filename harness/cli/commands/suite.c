/* A suite runs in rounds. Each round loads every benchmark's tables anew and runs it a few times,
 * so a benchmark's times are spread over the whole run and over fresh memory. That spread is what
 * lets `compare` tell a slower build from a busy minute. */
#include "datasets/read/source.h"
#include "harness/cli/commands.h"
#include "harness/report/report.h"
#include "harness/results/figures.h"
#include "harness/suite/entry.h"
#include "kernels/base/memory.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char USAGE[] =
    "Usage: skewbench suite NAME [options]\n"
    "       skewbench suite FILE [options]\n"
    "       skewbench suite --list\n\n"
    "Runs a named set of benchmarks, or a file of them such as:\n"
    "  join zipf --zipf {0.5,1} --strategy partial,balanced --ranks {ranks}\n"
    "  query star --scale 0.25 --strategy redistribute,auto\n"
    "  predict zipf --nodes 32,256,1024 --link-rate 25,100\n";

typedef struct {
    const char *name, *filter;
    uint64_t rounds, threads;
    bool lists, is_builtin, is_scaling;
    SuiteSettings settings;
    Recorder recorder;
    Sweep sweep;
    SuiteEntry *entries;
    size_t entry_count;
} Suite;

static void read_file(const char *path, Text *text, Error *error) {
    Source source;
    if (access(path, F_OK) != 0) {
        error_set(error, STATUS_BAD_INPUT,
                  "'%s' is neither a suite nor a file; 'skewbench suite --list' names the suites",
                  path);
    } else if (source_open(&source, path, error) == STATUS_OK) {
        text_add(text, source.block.data, source.block.length);
        source_next(&source);
        if (source.problem || source.block.length) {
            error_set(error, STATUS_BAD_INPUT, "%s: %s", path,
                      source.problem ? source.problem : "a suite's file is limited to 1 MiB");
        }
        source_close(&source);
    }
}

/* The first rank reads the file, so the other hosts need not have it. The caller frees the text. */
static char *suite_text(const Cluster *cluster, Suite *suite, Error *error) {
    const BuiltinSuite *builtin = builtin_suites;
    while (builtin->name && strcmp(builtin->name, suite->name) != 0) {
        builtin++;
    }
    suite->rounds = suite->rounds ? suite->rounds : builtin->name ? builtin->rounds : 5;
    suite->settings.repetitions = suite->settings.repetitions ? suite->settings.repetitions
                                  : builtin->name             ? builtin->repetitions
                                                              : 3;
    suite->is_builtin = builtin->name != NULL;
    suite->is_scaling = builtin->name && !builtin->text;
    if (!suite->is_scaling && (suite->settings.rows[LEFT] || suite->settings.rows[RIGHT])) {
        error_set(error, STATUS_BAD_INPUT,
                  "--left-rows and --right-rows are for the suite scaling");
    }
    if (builtin->name) {
        return suite->is_scaling ? scaling_suite_text(&suite->settings) : text_copy(builtin->text);
    }
    Text own = {0};
    if (cluster->rank == 0) {
        read_file(suite->name, &own, error);
    }
    cluster_agree(cluster, error);
    Bytes all = cluster_gather_all(cluster, own.data, own.length);
    char *text = memory_printf("%.*s", (int)all.size, (const char *)all.data);
    free(all.data);
    free(own.data);
    return text;
}

static Status parse_entries(Suite *suite, Error *error) {
    suite->entries = memory_new(suite->sweep.count, sizeof(SuiteEntry));
    KeyIndex offered = {0};
    suite->settings.offered = &offered;
    for (size_t i = 0; i < suite->sweep.count && error->status == STATUS_OK; i++) {
        Error own = {0};
        if (entry_parse(&suite->entries[suite->entry_count++], &suite->sweep.items[i],
                        &suite->settings, &own) != STATUS_OK) {
            error_set(error, own.status, "%s, line %zu: %s", suite->name,
                      suite->sweep.items[i].line, own.message);
        }
    }
    if (offered.count == 0) {
        error_set(error, STATUS_BAD_INPUT,
                  suite->filter ? "no benchmark of %s matches --filter; --list shows their names"
                                : "%s holds no benchmark",
                  suite->name);
    }
    suite->settings.offered = NULL;
    key_index_free(&offered);
    return error->status;
}

typedef struct {
    const char *name;
    size_t line;
} NamedLine;

static int by_name_and_line(const void *first, const void *second) {
    const NamedLine *a = first;
    const NamedLine *b = second;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

/* Records of one name are merged as rounds, so two different joins must not share one. */
static Status check_names(const Suite *suite, Error *error) {
    LIST(NamedLine) all = {0};
    for (size_t i = 0; i < suite->entry_count; i++) {
        const Strings *names = &suite->entries[i].names;
        for (size_t n = 0; n < names->count; n++) {
            LIST_ADD(&all, (NamedLine){names->items[n], suite->sweep.items[i].line});
        }
    }
    if (all.count) {
        qsort(all.items, all.count, sizeof *all.items, by_name_and_line);
    }
    for (size_t i = 1; i < all.count; i++) {
        if (strcmp(all.items[i - 1].name, all.items[i].name) == 0) {
            error_set(error, STATUS_BAD_INPUT,
                      "%s, line %zu: the benchmark %s is on line %zu already", suite->name,
                      all.items[i].line, all.items[i].name, all.items[i - 1].line);
        }
    }
    free(all.items);
    return error->status;
}

static Status load(const Cluster *cluster, Suite *suite, Error *error) {
    regex_t filter;
    if (suite->filter && regcomp(&filter, suite->filter, REG_EXTENDED | REG_NOSUB) != 0) {
        return error_set(error, STATUS_BAD_INPUT,
                         "--filter takes a regular expression, and '%s' is none", suite->filter);
    }
    suite->settings.filter = suite->filter ? &filter : NULL;
    char *text = suite_text(cluster, suite, error);
    if (sweep_read(suite->name, text, cluster->size, suite->settings.threads, &suite->sweep,
                   error) == STATUS_OK &&
        parse_entries(suite, error) == STATUS_OK) {
        check_names(suite, error);
    }
    free(text);
    if (suite->filter) {
        regfree(&filter);
    }
    suite->settings.filter = NULL;
    return error->status;
}

/* Finds whatever is wrong with the suite's files before any benchmark runs. */
static Status check_files(const Cluster *cluster, Suite *suite, Pinning *pinning, Error *error) {
    Claims *claims = &suite->recorder.claims;
    claim_input(claims, suite->is_builtin ? NULL : suite->name);
    for (size_t i = 0; cluster->rank == 0 && i < suite->entry_count; i++) {
        request_claim_inputs(&suite->entries[i].request, claims);
    }
    recorder_open(&suite->recorder, cluster, pinning, error);
    for (size_t i = 0; i < suite->entry_count && error->status == STATUS_OK; i++) {
        Error own = {0};
        if (entry_try_files(&suite->entries[i], cluster, pinning, &own) != STATUS_OK) {
            error_set(error, own.status, "%s, line %zu: %s", suite->name,
                      suite->sweep.items[i].line, own.message);
        }
    }
    return error->status;
}

/* So that a batch job whose time limit is too short can be cancelled at once. Collective. */
static void print_duration(const Cluster *cluster, const Suite *suite, const Pinning *pinning) {
    const Request *largest = &suite->entries[suite->entry_count - 1].request;
    Calibration calibration =
        calibrate_briefly(cluster, pinning, largest->schedule.transport,
                          (JobSize){(uint32_t)cluster->size, largest->workload.rows[LEFT],
                                    .memory_limit = UINT64_MAX});
    double seconds = 0;
    size_t benchmarks = 0;
    for (size_t i = 0; i < suite->entry_count; i++) {
        seconds += (double)suite->rounds * scaling_round_seconds(&suite->entries[i], &calibration);
        benchmarks += suite->entries[i].names.count;
    }
    if (suite->recorder.prints) {
        progress_done();
        printf("%zu benchmark(s) in %d round(s). Expected duration: about %.0f %s.\n\n", benchmarks,
               (int)suite->rounds, ceil(seconds < 120 ? seconds : seconds / 60),
               seconds < 120 ? "s" : "minutes");
        fflush(stdout);
    }
}

static void run_rounds(const Cluster *cluster, Suite *suite, Pinning *pinning, Error *error) {
    Recorder *recorder = &suite->recorder;
    if (check_files(cluster, suite, pinning, error) != STATUS_OK) {
        return;
    }
    if (recorder->result) {
        recorder->result->context.suite = text_copy(suite->name);
    }
    if (suite->is_scaling) {
        print_duration(cluster, suite, pinning);
    }
    SuitePrinter printer = {0};
    for (uint64_t round = 0; round < suite->rounds && error->status == STATUS_OK; round++) {
        progress_set_stage("round %d of %d: ", (int)round + 1, (int)suite->rounds);
        bool prints = recorder->prints && round + 1 == suite->rounds;
        EntryRun run = {cluster, pinning, recorder, prints ? &printer : NULL};
        for (size_t i = 0; i < suite->entry_count && error->status == STATUS_OK; i++) {
            if (suite->entries[i].names.count) {
                entry_run(&suite->entries[i], &run, error);
            }
        }
    }
    if (recorder_finish(recorder, cluster, error) == STATUS_OK) {
        if (recorder->prints) {
            figures_print_lines(recorder->result);
        }
        measure_verdict(recorder->result, true, error);
    }
}

static void list(const Suite *suite) {
    for (const BuiltinSuite *builtin = builtin_suites; !suite->name && builtin->name; builtin++) {
        printf("%-10s %s\n", builtin->name, builtin->summary);
    }
    for (size_t i = 0; i < suite->entry_count; i++) {
        for (size_t n = 0; n < suite->entries[i].names.count; n++) {
            puts(suite->entries[i].names.items[n]);
        }
    }
}

static void run(const Cluster *cluster, Suite *suite, Error *error) {
    Pinning pinning = pinning_open();
    pinning_apply(&pinning, cluster, (int)suite->threads);
    suite->settings.cluster = cluster;
    suite->settings.threads = pinning.machine.threads;
    if (!suite->name || load(cluster, suite, error) == STATUS_OK) {
        if (!suite->lists) {
            run_rounds(cluster, suite, &pinning, error);
        } else if (cluster->rank == 0) {
            list(suite);
        }
    }
    for (size_t i = 0; i < suite->entry_count; i++) {
        entry_free(&suite->entries[i]);
    }
    free(suite->entries);
    sweep_free(&suite->sweep);
    recorder_close(&suite->recorder);
    pinning_close(&pinning);
}

Status command_suite(const Cluster *cluster, int argc, char **argv, Error *error) {
    Suite suite = {.settings = {.seed = DEFAULT_SEED, .exchange = -1}};
    Options options = {.usage = USAGE};
    const Option own[] = {
        {"list", NULL, "name the suites, or a suite's benchmarks", OPTION_FLAG,
         .target = &suite.lists},
        {"filter", "REGEX", "run only the benchmarks whose names match", OPTION_TEXT,
         .target = &suite.filter},
        {"rounds", "N", "how often to go through the whole suite", OPTION_COUNT, &suite.rounds, 1,
         .max = 10000},
        {"repetitions", "N", "timed runs of a benchmark in each round", OPTION_COUNT,
         &suite.settings.repetitions, 1, .max = 100000},
        {"threads", "N", "threads per rank (default: its share of the cores)", OPTION_COUNT,
         &suite.threads, 1, .max = MAX_THREADS},
        {"seed", "N", "seeds the data and the sample (default 1)", OPTION_COUNT,
         &suite.settings.seed, .max = INT64_MAX},
        {"memory-limit", "SIZE", "working memory per rank", OPTION_COUNT,
         &suite.settings.memory_limit, 1, .max = INT64_MAX},
        {"left-rows", "N", "rows for strong scaling (default: 1Mi a core, at least 16Mi)",
         OPTION_COUNT, &suite.settings.rows[LEFT], 1, .max = MAX_ROWS},
        {"right-rows", "N", "rows in its right table (default: a quarter of that)", OPTION_COUNT,
         &suite.settings.rows[RIGHT], 1, .max = MAX_ROWS},
        exchange_option(&suite.settings.exchange),
    };
    options_add(&options, TOPIC_COMMON, own, LENGTH(own));
    recorder_add_option(&suite.recorder, &options);
    plugins_add_option(&options);
    options_parse(&options, argc, argv, cluster->rank == 0, error);
    if (cluster_agree(cluster, error) != STATUS_OK || options.help_wanted) {
        return error->status;
    }
    if (options.operand_count > 1 || (options.operand_count == 0 && !suite.lists)) {
        return error_set(error, STATUS_BAD_INPUT,
                         "name one suite or file; 'skewbench suite --list' names the suites");
    }
    suite.name = options.operand_count ? options.operands[0] : NULL;
    run(cluster, &suite, error);
    return cluster_agree(cluster, error);
}
