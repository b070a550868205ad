#include "harness/report/terminal/print_suite.h"

#include "harness/cli/messages.h"
#include "harness/report/terminal/chart.h"
#include "harness/report/terminal/format.h"
#include "harness/report/terminal/print_join.h"
#include "harness/results/result_file.h"
#include "kernels/base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_join(const json_t *record, const json_t *previous) {
    char *job = record_job_name(record);
    char *previous_job = record_job_name(previous);
    if (strcmp(job, previous_job) != 0) {
        printf(previous ? "\n" : "");
        print_wrapped("", job);
        print_join_titles(record);
    }
    free(job);
    free(previous_job);
    print_join_row(record);
    const json_t *ranks = json_object_get(record, "per_rank");
    if (ranks && json_object_get(record, "reported")) {
        Spread left = spread_of(ranks, "left_rows", NULL);
        printf("    ours:     %s left and %s right rows after the exchange; %s left on one node\n",
               format_count((uint64_t)left.sum).text,
               format_count((uint64_t)spread_of(ranks, "right_rows", NULL).sum).text,
               format_count((uint64_t)left.max).text);
    }
}

static void print_kernel(const json_t *record, const json_t *previous) {
    if (!json_object_get(previous, "counters_per_row")) {
        printf("%s%-42s %8s %19s %7s %16s\n", previous ? "\n" : "", "kernel", "time", "[interval]",
               "rows/s", "ns/row/thread");
    }
    const json_t *interval = json_object_get(record, "median_interval");
    printf("%-42s %8s %19s %7s %16.2f\n", text_at(record, "name"),
           format_seconds(number_at(record, "median_seconds")).text,
           format_seconds_range(number_at(interval, "low"), number_at(interval, "high")).text,
           format_rate(number_at(record, "rows_per_second")).text,
           1e9 * number_at(record, "ranks") * number_at(record, "threads") /
               number_at(record, "rows_per_second"));
    const char *event = NULL;
    json_t *count = NULL;
    json_object_foreach(json_object_get(record, "counters_per_row"), event, count) {
        printf("    %-16s %10.4g per row\n", event, json_number_value(count));
    }
}

static void print_storage(const json_t *record, const json_t *previous) {
    printf("%s%s\n", previous ? "\n" : "", text_at(record, "name"));
    const json_t *keys = json_object_get(record, "keys");
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const json_t *key = json_array_get(keys, i);
        printf("    ours:     by %s: %s; top value x %s; %s empty nodes; %.1f%% idle\n",
               json_string_value(json_array_get(json_object_get(key, "columns"), 0)),
               text_at(key, "verdict"), format_count(count_at(key, "top_rows")).text,
               format_count(count_at(key, "empty_nodes")).text,
               100 * number_at(key, "idle_fraction"));
    }
}

void print_suite_record(const json_t *record, const json_t *previous) {
    progress_done();
    (json_object_get(record, "strategy") ? print_join
     : json_object_get(record, "keys")   ? print_storage
                                         : print_kernel)(record, previous);
    if (json_object_get(record, "reported")) {
        char *line = memory_printf("reported: %s", text_at(record, "reported"));
        print_wrapped("    ", line);
        free(line);
    }
    fflush(stdout);
}
