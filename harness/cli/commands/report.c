#include "harness/cli/commands.h"
#include "harness/cli/messages.h"
#include "harness/cli/options.h"
#include "harness/host/whole_file.h"
#include "harness/report/html/page.h"
#include "harness/results/figures.h"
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

static const char *date_of(const json_t *result) {
    return text_at(json_object_get(result, "context"), "date");
}

/* Oldest first; files of one date stay in the order given. */
static json_t *read_results(const Options *options, Error *error) {
    json_t *results = json_array();
    for (int i = 0; i < options->operand_count && error->status == STATUS_OK; i++) {
        json_t *result = result_read(options->operands[i], error);
        size_t at = json_array_size(results);
        while (at > 0 && strcmp(date_of(json_array_get(results, at - 1)), date_of(result)) > 0) {
            at--;
        }
        set_text(result, "file", options->operands[i]);
        json_array_insert_new(results, at, result);
    }
    return results;
}

static json_t *newest_records(const json_t *results, const char *section) {
    json_t *by_name[] = {json_object(), json_object()}; /* measured, and predicted */
    json_t *newest = json_array();
    for (size_t run = 0; run < json_array_size(results); run++) {
        const json_t *records = json_object_get(json_array_get(results, run), section);
        for (size_t i = 0; i < json_array_size(records); i++) {
            json_t *record = json_array_get(records, i);
            json_object_set(by_name[flag_at(record, "predicted")], text_at(record, "name"), record);
        }
    }
    for (size_t kind = 0; kind < LENGTH(by_name); kind++) {
        const char *name = NULL;
        json_t *record = NULL;
        json_object_foreach(by_name[kind], name, record) {
            json_array_append(newest, record);
        }
        json_decref(by_name[kind]);
    }
    return newest;
}

static void write_page(const json_t *results, Outputs *outputs, FILE *out, Error *error) {
    Page page = {results,
                 newest_records(results, "joins"),
                 newest_records(results, "kernels"),
                 .plot_folder = outputs->plot_folder,
                 .claims = &outputs->claims,
                 .plot_counts = json_object(),
                 .error = error};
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
    free(page.html.data);
    json_decref(page.joins);
    json_decref(page.kernels);
    json_decref(page.plot_counts);
}

static void write_csv(const json_t *results, FILE *out) {
    figures_write_csv_header(out);
    for (size_t run = 0; run < json_array_size(results); run++) {
        figures_write_csv(out, json_array_get(results, run),
                          text_at(json_array_get(results, run), "file"));
    }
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

static void write_output(const json_t *results, Outputs *outputs, const char *path,
                         const FileKind *kind, Error *error) {
    WholeFile file;
    if (!path || error->status != STATUS_OK || whole_file_open(&file, path, error) != STATUS_OK) {
        return;
    }
    if (kind == &kind_figures) {
        write_csv(results, file.stream);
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
    json_t *results = read_results(&options, error);
    claim_files(&options, &outputs, error);
    write_output(results, &outputs, outputs.page_path, kind_of_page(outputs.page_path), error);
    write_output(results, &outputs, outputs.csv_path, &kind_figures, error);
    claims_free(&outputs.claims);
    json_decref(results);
    return error->status;
}
