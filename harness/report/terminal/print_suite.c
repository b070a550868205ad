#include "harness/report/terminal/print_suite.h"

#include "harness/report/terminal/chart.h"
#include "harness/report/terminal/print_curves.h"
#include "harness/report/terminal/print_forecast.h"
#include "harness/report/terminal/print_join.h"
#include "kernels/base/format.h"
#include "kernels/base/messages.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_join(const SuitePrinter *printer, const Benchmark *record) {
    char *job = benchmark_job_name(record, NULL);
    char *previous_job = printer->previous ? benchmark_job_name(printer->previous, NULL) : NULL;
    if (!previous_job || strcmp(job, previous_job) != 0) {
        printf(printer->has_printed ? "\n" : "");
        print_wrapped("", job);
        print_join_titles(record);
    }
    free(job);
    free(previous_job);
    print_join_row(record);
    const Execution *execution = &record->execution;
    if (execution->per_rank.count && record->reported && record->kind == BENCHMARK_QUERY) {
        printf("    ours:     %s rows, in %s on the fullest rank; %s sent\n",
               record->verified ? "right" : "wrong",
               format_bytes((uint64_t)OVER_RANKS(execution, peak_join_bytes).max).text,
               format_bytes((uint64_t)OVER_RANKS(execution, bytes_sent).sum).text);
    } else if (execution->per_rank.count && record->reported) {
        Spread left = OVER_RANKS(execution, left_rows);
        printf("    ours:     %s left and %s right rows after the exchange; %s left on one node\n",
               format_count((uint64_t)left.sum).text,
               format_count((uint64_t)OVER_RANKS(execution, right_rows).sum).text,
               format_count((uint64_t)left.max).text);
    }
}

static void print_kernel(const SuitePrinter *printer, const Benchmark *record) {
    if (!printer->previous || printer->previous->kind != BENCHMARK_KERNEL) {
        printf("%s%-42s %8s %19s %7s %16s\n", printer->has_printed ? "\n" : "", "kernel", "time",
               "[interval]", "rows/s", "ns/row/thread");
    }
    const Timing *timing = &record->timing;
    printf("%-42s %8s %19s %7s %16.2f\n", record->name, format_seconds(timing->median_seconds).text,
           format_seconds_range(timing->median_interval.low, timing->median_interval.high).text,
           format_rate(timing->rows_per_second).text,
           1e9 * (double)(record->ranks * record->threads) / timing->rows_per_second);
    for (size_t i = 0; i < record->kernel.counters_per_row.count; i++) {
        const EventRate *rate = &record->kernel.counters_per_row.items[i];
        printf("    %-16s %10.4g per row\n", rate->event, rate->count);
    }
}

static void end_record(SuitePrinter *printer, const Benchmark *benchmark, const char *reported) {
    if (reported) {
        char *line = memory_printf("reported: %s", reported);
        print_wrapped("    ", line);
        free(line);
    }
    fflush(stdout);
    *printer = (SuitePrinter){.has_printed = true, .previous = benchmark};
}

void print_suite_benchmark(SuitePrinter *printer, const Benchmark *record) {
    progress_done();
    (record->kind == BENCHMARK_KERNEL ? print_kernel : print_join)(printer, record);
    end_record(printer, record, record->reported);
}

void print_suite_predictions(SuitePrinter *printer, const Benchmarks *records, bool as_curves) {
    progress_done();
    if (as_curves) {
        printf(printer->has_printed ? "\n" : "");
        print_curves(records);
    } else {
        for (size_t i = 0; i < records->count; i++) {
            print_suite_benchmark(printer, records->items[i]);
        }
    }
    print_forecast_basis(records);
    end_record(printer, NULL, NULL);
}

void print_suite_storage(SuitePrinter *printer, const StorageRecord *record) {
    progress_done();
    printf("%s%s\n", printer->has_printed ? "\n" : "", record->name);
    for (size_t i = 0; i < record->keys.count; i++) {
        const KeyRecord *key = &record->keys.items[i];
        printf("    ours:     by %s: %s; top value x %s; %s empty nodes; %.1f%% idle\n",
               key->columns.items[0], verdict_names[key->verdict], format_count(key->top_rows).text,
               format_count(key->empty_nodes).text, 100 * key->idle_fraction);
    }
    end_record(printer, NULL, record->reported);
}
