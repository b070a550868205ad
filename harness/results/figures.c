#include "harness/results/figures.h"

#include "harness/results/result_file.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <csv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

double record_bytes_sent(const json_t *record) {
    return spread_of(json_object_get(record, "per_rank"), "bytes_sent", NULL).sum;
}

double record_peak_bytes(const json_t *record) {
    return spread_of(json_object_get(record, "per_rank"), "peak_join_bytes", NULL).max;
}

double record_rows_joined(const json_t *record) {
    const json_t *ranks = json_object_get(record, "per_rank");
    return spread_of(ranks, "left_rows", NULL).sum + spread_of(ranks, "right_rows", NULL).sum;
}

uint64_t record_rank_load(const json_t *rank) {
    return count_at(rank, "left_rows") + count_at(rank, "right_rows") +
           count_at(rank, "output_rows");
}

static const char *const NAMES[] = {"median_seconds",  "low_seconds", "high_seconds",
                                    "rows_per_second", "copies",      "output_rows",
                                    "load_ratio",      "bytes_sent",  "peak_join_bytes"};

typedef struct {
    double values[LENGTH(NAMES)]; /* NAN where the record has none */
} Figures;

static double optional(const json_t *object, const char *key) {
    return json_is_number(json_object_get(object, key)) ? number_at(object, key) : NAN;
}

static Figures figures_of(const json_t *record) {
    const json_t *interval = json_object_get(record, "median_interval");
    bool has_ranks = json_object_get(record, "per_rank") != NULL;
    return (Figures){{optional(record, "median_seconds"), optional(interval, "low"),
                      optional(interval, "high"), optional(record, "rows_per_second"),
                      optional(record, "copies"), optional(record, "output_rows"),
                      optional(record, "load_ratio"), has_ranks ? record_bytes_sent(record) : NAN,
                      has_ranks ? record_peak_bytes(record) : NAN}};
}

static void print_figure(FILE *out, double value) {
    fprintf(out, value >= 1e6 || value == floor(value) ? "%.0f" : "%.6g", value);
}

void figures_print_lines(const json_t *result) {
    json_t *records = result_records(result);
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        printf("%sRESULT name=%s status=%s", i ? "" : "\n", text_at(record, "name"),
               text_at(record, "status"));
        Figures figures = figures_of(record);
        for (size_t figure = 0; figure < LENGTH(NAMES); figure++) {
            if (!isnan(figures.values[figure])) {
                printf(" %s=", NAMES[figure]);
                print_figure(stdout, figures.values[figure]);
            }
        }
        printf("\n");
    }
    json_decref(records);
}

/* A spreadsheet would run a cell that starts like a formula, so such text gets an apostrophe. */
static void write_text(FILE *out, const char *text) {
    char *guarded = memory_printf("%s%s", *text && strchr("=+-@\t\r", *text) ? "'" : "", text);
    csv_fwrite(out, guarded, strlen(guarded));
    fputc(',', out);
    free(guarded);
}

void figures_write_csv_header(FILE *out) {
    fprintf(out, "file,date,commit,name,workload,type,strategy,status,predicted,ranks,threads");
    for (size_t figure = 0; figure < LENGTH(NAMES); figure++) {
        fprintf(out, ",%s", NAMES[figure]);
    }
    fprintf(out, "\n");
}

void figures_write_csv(FILE *out, const json_t *result, const char *file_name) {
    static const char *const texts[] = {"name", "workload", "type", "strategy", "status"};
    const json_t *context = json_object_get(result, "context");
    json_t *records = result_records(result);
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        write_text(out, file_name);
        write_text(out, text_at(context, "date"));
        write_text(out, text_at(context, "commit"));
        for (size_t text = 0; text < LENGTH(texts); text++) {
            write_text(out, text_at(record, texts[text]));
        }
        fprintf(out, "%s,%.0f,%.0f", flag_at(record, "predicted") ? "true" : "false",
                number_at(record, "ranks"), number_at(record, "threads"));
        Figures figures = figures_of(record);
        for (size_t figure = 0; figure < LENGTH(NAMES); figure++) {
            fputc(',', out);
            if (!isnan(figures.values[figure])) {
                print_figure(out, figures.values[figure]);
            }
        }
        fputc('\n', out);
    }
    json_decref(records);
}
