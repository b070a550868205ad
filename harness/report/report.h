/* Shows records to people. Views turn records into a document (document/document.h), which a writer
 * renders for the terminal, as HTML or as Markdown. Every print_ function writes to standard
 * output, within 100 columns. */
#pragma once

#include "harness/host/claims.h"
#include "harness/regress/comparison.h"
#include "harness/regress/history/history.h"
#include "harness/results/machine_file.h"

/* A strategy's line in the comparison of a join or a query. The first comes with the heading. */
void print_job_row(const Benchmark *record, bool is_first);

/* What follows the comparison: unless `brief`, each strategy's plan as EXPLAIN ANALYZE would give
 * it; then the diagnosis, if there is one. */
void print_job_details(const Result *result, bool brief);

/* In place of both, for a prediction over several node counts or link rates. */
void print_job_curves(const Result *result);

/* Starts zeroed. Kernels share a heading, as do the strategies of one join. */
typedef struct {
    bool has_printed;
    const Benchmark *previous; /* NULL after a storage case */
} SuitePrinter;

void print_suite_benchmark(SuitePrinter *printer, const Benchmark *record);
void print_suite_predictions(SuitePrinter *printer, const Benchmarks *records, bool as_curves);
void print_suite_storage(SuitePrinter *printer, const StorageRecord *record);

void print_calibration(const Calibration *calibration);

/* One table's keys, best first; and what `inspect` concludes from all its tables. */
void print_table_findings(const TableRecord *table, const KeyRecord *keys, size_t key_count,
                          bool brief);
void print_inspection(const InspectResult *result, bool has_database);

void print_comparison(const Comparison *comparison);
void print_history(const History *history, const Strings *left_out);

/* Summaries in Markdown for a pull request: the counts, what changed with the worst first, and
 * notes. They stay short whatever the number of benchmarks. */
Status report_write_comparison(const Comparison *comparison, const char *path, Error *error);
Status report_write_history(const History *history, const Strings *left_out, const char *path,
                            Error *error);

#define MARKDOWN_OPTION(path)                                                                      \
    {                                                                                              \
        "markdown", "FILE", "write a short summary; with - it is all that is printed",             \
            OPTION_TEXT, .target = (path)                                                          \
    }

/* The HTML page for results that are sorted oldest first. With a `plot_folder`, each plot is saved
 * there too. */
void report_write_page(FILE *out, const Results *results, const Strings *left_out,
                       const char *plot_folder, Claims *claims, Error *error);

/* A row for each benchmark of each result. */
void report_write_csv(FILE *out, const Results *results);
