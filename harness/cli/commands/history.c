#include "harness/cli/commands.h"
#include "harness/host/whole_file.h"
#include "harness/options/options.h"
#include "harness/report/report.h"
#include "harness/results/file_kinds.h"
#include "harness/results/result.h"

#include <math.h>

static const char USAGE[] =
    "Usage: skewbench history FOLDER [options]\n\n"
    "Finds steps and slow drifts in time, bytes, memory and balance over the result files\n"
    "in a folder, and names their commits. Exits with 1 if a benchmark has become worse and\n"
    "still is, and with 5 if the machine's state could be the cause.\n";

typedef struct {
    const char *json_path, *summary_path, *accept_before;
    double percent;
    Claims claims;
} HistoryRequest;

static Status parse(HistoryRequest *request, Options *options, int argc, char **argv,
                    Error *error) {
    const Option own[] = {
        {"threshold", "PERCENT", "the change from which time counts (default 5)", OPTION_NUMBER,
         &request->percent, .max = 100000},
        {"accept-before", "DATE", "earlier changes are known, and do not fail", OPTION_TEXT,
         .target = &request->accept_before},
        {"json", "FILE", "write the changes; with - it is all that is printed", OPTION_TEXT,
         .target = &request->json_path},
        MARKDOWN_OPTION(&request->summary_path),
        FORCE_OPTION(&request->claims),
    };
    options_add(options, TOPIC_COMMON, own, LENGTH(own));
    if (options_parse(options, argc, argv, true, error) != STATUS_OK || options->help_wanted) {
        return error->status;
    }
    if (options->operand_count == 0) {
        error_set(error, STATUS_BAD_INPUT, "history takes a folder of result files");
    } else if (request->accept_before && isnan(date_seconds(request->accept_before))) {
        error_set(error, STATUS_BAD_INPUT,
                  "--accept-before takes a date such as 2026-03-01, not '%s'",
                  request->accept_before);
    } else if (whole_file_is_standard_output(request->json_path) &&
               whole_file_is_standard_output(request->summary_path)) {
        error_set(error, STATUS_BAD_INPUT, "--json and --markdown cannot share standard output");
    }
    return error->status;
}

static void show(const History *history, const Strings *left_out, const HistoryRequest *request,
                 Error *error) {
    if (!whole_file_is_standard_output(request->json_path) &&
        !whole_file_is_standard_output(request->summary_path)) {
        print_history(history, left_out);
    }
    if (request->json_path) {
        history_write_json(history, left_out, request->json_path, error);
    }
    if (request->summary_path) {
        report_write_history(history, left_out, request->summary_path, error);
    }
}

static void conclude(const History *history, Error *error) {
    if (history_count(history, SERIES_WORSE) + history_count(history, SERIES_FAILED)) {
        error_set(error, STATUS_WRONG, "%s", "");
    } else if (history_count(history, SERIES_UNCLEAR)) {
        error_set(error, STATUS_CANNOT_TELL,
                  "%zu benchmark(s) became slower, but so did the machine",
                  history_count(history, SERIES_UNCLEAR));
    }
}

static void follow(const Results *results, const Strings *left_out, const HistoryRequest *request,
                   const char *folder, Error *error) {
    History history = history_of(results, request->percent / 100);
    if (request->accept_before) {
        history_accept(&history, date_seconds(request->accept_before));
    }
    if (history.series.count == 0) {
        error_set(error, STATUS_BAD_INPUT, "%s holds no finished result with a measurement%s%s",
                  folder, left_out->count ? "; " : "", left_out->count ? left_out->items[0] : "");
    } else {
        show(&history, left_out, request, error);
        conclude(&history, error);
    }
    history_free(&history);
}

Status command_history(const Cluster *cluster, int argc, char **argv, Error *error) {
    (void)cluster;
    HistoryRequest request = {.percent = 100 * HISTORY_THRESHOLD};
    Options options = {.usage = USAGE};
    if (parse(&request, &options, argc, argv, error) != STATUS_OK || options.help_wanted) {
        return error->status;
    }
    Results results = {0};
    Strings left_out = {0};
    for (int i = 0; i < options.operand_count; i++) {
        folder_read(options.operands[i], &results, &left_out, &request.claims, error);
    }
    results_sort(&results);
    claim_output(&request.claims, request.json_path, &kind_history, error);
    if (claim_output(&request.claims, request.summary_path, &kind_summary, error) == STATUS_OK) {
        follow(&results, &left_out, &request, options.operands[0], error);
    }
    claims_free(&request.claims);
    strings_free(&left_out);
    results_free(&results);
    return error->status;
}
