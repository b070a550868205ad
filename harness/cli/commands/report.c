#include "harness/report/report.h"
#include "harness/cli/commands.h"
#include "harness/host/whole_file.h"
#include "harness/options/options.h"
#include "harness/results/file_kinds.h"
#include "harness/results/result.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static const char USAGE[] =
    "Usage: skewbench report FILE.json... --output report.html\n"
    "       skewbench report FILE.json... --csv results.csv\n\n"
    "Makes one page that opens offline. A folder stands for the results in it. Several runs of a\n"
    "benchmark give its history, and runs on other links, hardware or ranks stand side by side.\n";

typedef struct {
    const char *page_path, *csv_path, *plot_folder;
    Claims claims;
    Strings left_out; /* a sentence for each file */
} Outputs;

static const FileKind *kind_of_page(const char *path) {
    const char *ending = path ? strrchr(path, '.') : NULL;
    return ending && strcasecmp(ending, ".csv") == 0 ? &kind_figures : &kind_page;
}

/* A file that was named must open. In a folder, one bad night should not cost the report. */
static Status read_results(const Options *options, Results *results, Outputs *outputs,
                           Error *error) {
    for (int i = 0; i < options->operand_count && error->status == STATUS_OK; i++) {
        const char *path = options->operands[i];
        struct stat status;
        if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
            folder_read(path, results, &outputs->left_out, &outputs->claims, error);
        } else {
            claim_input(&outputs->claims, path);
            results_read(results, path, error);
        }
    }
    for (size_t i = 0; i < outputs->left_out.count && error->status == STATUS_OK; i++) {
        warn_once("left out: %s", outputs->left_out.items[i]);
    }
    if (results->count == 0 && error->status == STATUS_OK) {
        error_set(error, STATUS_BAD_INPUT, "%s has no result file that can be used",
                  options->operands[0]);
    }
    results_sort(results);
    return error->status;
}

static Status claim_outputs(Outputs *outputs, Error *error) {
    if (outputs->plot_folder) {
        mkdir(outputs->plot_folder, 0777);
    }
    claim_output(&outputs->claims, outputs->page_path, kind_of_page(outputs->page_path), error);
    return claim_output(&outputs->claims, outputs->csv_path, &kind_figures, error);
}

static void write_output(const Results *results, Outputs *outputs, const char *path,
                         const FileKind *kind, Error *error) {
    WholeFile file;
    if (!path || error->status != STATUS_OK || whole_file_open(&file, path, error) != STATUS_OK) {
        return;
    }
    if (kind == &kind_figures) {
        report_write_csv(file.stream, results);
    } else {
        report_write_page(file.stream, results, &outputs->left_out, outputs->plot_folder,
                          &outputs->claims, error);
    }
    whole_file_close(&file, error);
}

Status command_report(const Cluster *cluster, int argc, char **argv, Error *error) {
    (void)cluster;
    Outputs outputs = {0};
    Options options = {.usage = USAGE};
    const Option own[] = {
        {"output", "FILE", "the HTML page", OPTION_TEXT, .target = &outputs.page_path},
        {"csv", "FILE", "a row for each benchmark of each file", OPTION_TEXT,
         .target = &outputs.csv_path},
        {"plots", "DIR", "also save the page's plots there, as SVG", OPTION_TEXT,
         .target = &outputs.plot_folder},
        FORCE_OPTION(&outputs.claims),
    };
    options_add(&options, TOPIC_COMMON, own, LENGTH(own));
    if (options_parse(&options, argc, argv, true, error) != STATUS_OK || options.help_wanted) {
        return error->status;
    }
    if (options.operand_count == 0 ||
        (!outputs.page_path && (!outputs.csv_path || outputs.plot_folder))) {
        return error_set(error, STATUS_BAD_INPUT,
                         "report takes result files and --output FILE.html, or --csv FILE");
    }
    Results results = {0};
    if (read_results(&options, &results, &outputs, error) == STATUS_OK) {
        claim_outputs(&outputs, error);
    }
    write_output(&results, &outputs, outputs.page_path, kind_of_page(outputs.page_path), error);
    write_output(&results, &outputs, outputs.csv_path, &kind_figures, error);
    strings_free(&outputs.left_out);
    claims_free(&outputs.claims);
    results_free(&results);
    return error->status;
}
