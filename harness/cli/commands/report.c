#include "harness/cli/commands.h"
#include "harness/cli/messages.h"
#include "harness/cli/options.h"
#include "harness/host/whole_file.h"
#include "harness/report/csv.h"
#include "harness/report/html/page.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static const char USAGE[] =
    "Usage: skewbench report FILE.json... --output report.html\n"
    "       skewbench report FILE.json... --csv results.csv\n\n"
    "Makes one page that opens offline. Several runs of a benchmark give its history.\n";

static const char HEAD[] =
    "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
    "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
    "<title>skewbench report</title>\n<style>\n"
    "body{font:16px/1.5 system-ui,sans-serif;color:#222;background:#fff;max-width:76rem;margin:0 "
    "auto;padding:0 1rem 2rem}\n"
    "h2{margin-top:2rem;border-bottom:1px solid #ddd} ul,ol{padding-left:1.4rem} li{margin:.4rem "
    "0;max-width:56rem}\n"
    "code{font-size:.88em} code,figcaption,li,p{overflow-wrap:anywhere} .bad{color:#b00020}\n"
    ".plots{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(22rem,100%),1fr));gap:"
    "1rem}\n"
    "figure{margin:.5rem 0;max-width:38rem} figcaption{font-weight:600;font-size:.9em} "
    "svg{width:100%;height:auto}\n"
    ".table{overflow-x:auto} table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "td,th{padding:.2rem .7rem;text-align:right;white-space:nowrap;border-bottom:1px solid #eee}\n"
    "td:first-child,th:first-child,td.bad{text-align:left} summary{cursor:pointer;padding:.3rem "
    "0}\n"
    "td.name{white-space:normal;padding-left:0} td "
    "i{display:inline-block;width:.8em;height:.8em;margin-right:.4em}\n"
    "</style>\n<h1>skewbench report</h1>\n";

typedef struct {
    const char *page_path, *csv_path, *plot_folder;
    Claims claims;
} Outputs;

static void write_page(const Results *results, Outputs *outputs, FILE *out, Error *error) {
    Page page = page_open(results, outputs->plot_folder, &outputs->claims, error);
    page_add_summary(&page);
    size_t summary_length = page.html.length;
    page_add_sweeps(&page);
    page_add_history(&page);
    page_add_joins(&page);
    page_add_context(&page);
    fprintf(out, "%s%.*s", HEAD, (int)summary_length, page.html.data);
    if (page.lacks_gnuplot) {
        warn_once("gnuplot could not be run, so the report has its tables but no plots");
        fputs("<p class=bad>The plots are missing, because gnuplot could not be run. Install it "
              "and make the report again.</p>\n",
              out);
    }
    fprintf(out, "%s</html>\n", page.html.data + summary_length);
    page_close(&page);
}

static const FileKind *kind_of_page(const char *path) {
    const char *ending = path ? strrchr(path, '.') : NULL;
    return ending && strcasecmp(ending, ".csv") == 0 ? &kind_figures : &kind_page;
}

static Status claim_files(const Options *options, Outputs *outputs, Error *error) {
    for (int i = 0; i < options->operand_count; i++) {
        claim_input(&outputs->claims, options->operands[i]);
    }
    if (outputs->plot_folder && error->status == STATUS_OK) {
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
        csv_write_results(file.stream, results);
    } else {
        write_page(results, outputs, file.stream, error);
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
    options_add(&options, "", own, LENGTH(own));
    if (options_parse(&options, argc, argv, true, error) != STATUS_OK || options.help_wanted) {
        return error->status;
    }
    if (options.operand_count == 0 ||
        (!outputs.page_path && (!outputs.csv_path || outputs.plot_folder))) {
        return error_set(error, STATUS_BAD_INPUT,
                         "report takes result files and --output FILE.html, or --csv FILE");
    }
    Results results = {0};
    for (int i = 0; i < options.operand_count && error->status == STATUS_OK; i++) {
        results_read(&results, options.operands[i], error);
    }
    results_sort(&results);
    claim_files(&options, &outputs, error);
    write_output(&results, &outputs, outputs.page_path, kind_of_page(outputs.page_path), error);
    write_output(&results, &outputs, outputs.csv_path, &kind_figures, error);
    claims_free(&outputs.claims);
    results_free(&results);
    return error->status;
}
