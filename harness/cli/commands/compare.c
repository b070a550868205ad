#include "harness/cli/commands.h"
#include "harness/host/whole_file.h"
#include "harness/options/options.h"
#include "harness/report/report.h"
#include "harness/results/file_kinds.h"
#include "harness/results/result.h"

static const char USAGE[] =
    "Usage: skewbench compare OLD.json NEW.json [options]\n\n"
    "Exits with 1 if a benchmark has regressed, failed or gone missing, or a run was cut\n"
    "short, and with 5 if the machine's state leaves it unable to tell.\n"
    "Either side may be a folder of result files from several launches.\n";

static bool has_benchmarks(const Results *launches) {
    bool has_any = false;
    for (size_t i = 0; i < launches->count; i++) {
        has_any |= launches->items[i].benchmarks.count > 0;
    }
    return has_any;
}

static void conclude(const Comparison *comparison, Error *error) {
    const size_t *outcomes = comparison->outcomes;
    if (comparison->unfinished.count) {
        error_set(error, STATUS_WRONG, "a run was cut short; launch it again");
    } else if (outcomes[OUTCOME_REGRESSED] + outcomes[OUTCOME_FAILED]) {
        error_set(error, STATUS_WRONG, "%s", "");
    } else if (outcomes[OUTCOME_UNCLEAR]) {
        error_set(error, STATUS_CANNOT_TELL,
                  "cannot tell whether %zu benchmark(s) regressed; launch again on a quieter "
                  "machine, or with more --rounds",
                  outcomes[OUTCOME_UNCLEAR]);
    }
}

static void compare(const Results launches[2], double threshold, const char *summary_path,
                    Error *error) {
    Comparison comparison = comparison_of(launches, threshold);
    if (!whole_file_is_standard_output(summary_path)) {
        print_comparison(&comparison);
    }
    if (summary_path) {
        report_write_comparison(&comparison, summary_path, error);
    }
    conclude(&comparison, error);
    comparison_free(&comparison);
}

Status command_compare(const Cluster *cluster, int argc, char **argv, Error *error) {
    (void)cluster;
    double percent = 100 * GATE_THRESHOLD;
    const char *summary_path = NULL;
    Claims claims = {0};
    Options options = {.usage = USAGE};
    const Option own[] = {
        {"threshold", "PERCENT", "the slowdown from which time counts (default 15)", OPTION_NUMBER,
         &percent, .max = 100000},
        MARKDOWN_OPTION(&summary_path),
        FORCE_OPTION(&claims),
    };
    options_add(&options, TOPIC_COMMON, own, LENGTH(own));
    if (options_parse(&options, argc, argv, true, error) != STATUS_OK || options.help_wanted) {
        return error->status;
    }
    if (options.operand_count != 2) {
        return error_set(error, STATUS_BAD_INPUT,
                         "compare takes two result files: OLD.json NEW.json");
    }
    Results launches[2] = {{0}};
    folder_read(options.operands[OLD], &launches[OLD], NULL, &claims, error);
    if (!has_benchmarks(&launches[OLD])) {
        error_set(error, STATUS_BAD_INPUT, "%s holds no benchmark to compare with",
                  options.operands[OLD]);
    }
    folder_read(options.operands[NEW], &launches[NEW], NULL, &claims, error);
    if (claim_output(&claims, summary_path, &kind_summary, error) == STATUS_OK) {
        compare(launches, percent / 100, summary_path, error);
    }
    claims_free(&claims);
    results_free(&launches[OLD]);
    results_free(&launches[NEW]);
    return error->status;
}
