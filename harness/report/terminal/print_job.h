/* Shows the records of a join or a query to a person. */
#pragma once

#include "harness/report/terminal/print_join.h"
#include "harness/report/terminal/print_query.h"

/* A strategy's line in the comparison. The first is preceded by the heading. */
static inline void print_job_row(const Benchmark *record, bool is_first) {
    if (is_first) {
        (record->kind == BENCHMARK_QUERY ? print_query_heading : print_join_heading)(record);
    }
    print_join_row(record);
}

static inline void print_job_details(const Result *result, bool brief) {
    (result->benchmarks.items[0]->kind == BENCHMARK_QUERY ? print_query_details
                                                          : print_join_details)(result, brief);
}
