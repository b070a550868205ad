#include "harness/report/terminal/print_join.h"

#include "harness/cli/messages.h"
#include "harness/report/terminal/chart.h"
#include "harness/report/terminal/format.h"
#include "harness/results/figures.h"
#include "harness/results/result_file.h"
#include "kernels/base/memory.h"
#include "kernels/base/meter.h"
#include "kernels/base/numbers.h"
#include "kernels/base/text.h"
#include "kernels/rows/row.h"

#include <stdio.h>
#include <stdlib.h>

static Spread over_ranks(const json_t *record, const char *key) {
    return spread_of(json_object_get(record, "per_rank"), key, NULL);
}

void print_join_heading(const json_t *record) {
    progress_done();
    Text text = {0};
    text_printf(&text, "%s: %s join of %s and %s rows",
                span_shown(span_of(text_at(record, "workload")), 200).text, text_at(record, "type"),
                format_count(count_at(record, "left_table_rows")).text,
                format_count(count_at(record, "right_table_rows")).text);
    bool predicted = flag_at(record, "predicted");
    text_printf(&text, predicted ? ", PREDICTED for %d nodes" : " on %d rank(s) x %d thread(s)",
                (int)count_at(record, "ranks"), (int)count_at(record, "threads"));
    print_wrapped("", text.data);
    free(text.data);
    printf("\n");
    print_join_titles(record);
}

void print_join_titles(const json_t *record) {
    if (flag_at(record, "predicted")) {
        printf("%-16s %10s %18s %12s %14s %18s\n", "predicted", "load ratio", "busiest node rows",
               "bytes sent", "memory/node", "output rows");
    } else {
        printf("%-15s %8s %19s %7s %6s %10s %10s %11s\n", "strategy", "time", "[interval]",
               "rows/s", "copies", "load ratio", "bytes sent", "peak memory");
    }
}

static void print_predicted_row(const json_t *record) {
    const json_t *ranks = json_object_get(record, "per_rank");
    uint64_t busiest = 0;
    for (size_t i = 0; i < json_array_size(ranks); i++) {
        busiest = max_u64(busiest, record_rank_load(json_array_get(ranks, i)));
    }
    uint64_t memory = (uint64_t)record_peak_bytes(record);
    bool over =
        json_object_get(record, "memory_limit") && memory > count_at(record, "memory_limit");
    printf("%-16s %10.2f %18s %12s %14s %18s%s\n", text_at(record, "strategy"),
           number_at(record, "load_ratio"), format_count(busiest).text,
           format_bytes((uint64_t)record_bytes_sent(record)).text, format_bytes(memory).text,
           format_count(count_at(record, "output_rows")).text, over ? " >limit" : "");
}

void print_join_row(const json_t *record) {
    progress_done();
    const json_t *interval = json_object_get(record, "median_interval");
    if (flag_at(record, "predicted")) {
        print_predicted_row(record);
    } else if (text_at_is(record, "status", "wrong")) {
        printf("%-15s WRONG RESULT: expected %s rows, got %s\n", text_at(record, "strategy"),
               format_count(count_at(json_object_get(record, "expected"), "output_rows")).text,
               format_count(count_at(record, "output_rows")).text);
    } else if (!record_is_timed(record)) {
        printf("%-15s does not fit: needs %s on a rank, and the limit is %s\n",
               text_at(record, "strategy"), format_bytes(count_at(record, "needed_bytes")).text,
               format_bytes(count_at(record, "memory_limit")).text);
    } else {
        printf("%-15s %8s %19s %7s %6.1f %10.2f %10s %11s\n", text_at(record, "strategy"),
               format_seconds(number_at(record, "median_seconds")).text,
               format_seconds_range(number_at(interval, "low"), number_at(interval, "high")).text,
               format_rate(number_at(record, "rows_per_second")).text, number_at(record, "copies"),
               number_at(record, "load_ratio"),
               format_bytes((uint64_t)record_bytes_sent(record)).text,
               format_bytes((uint64_t)record_peak_bytes(record)).text);
    }
    fflush(stdout);
}

static void print_rows(const char *indent, const json_t *record, const char *key) {
    Spread rows = over_ranks(record, key);
    printf("%sRows: %s, per node [%s, %s]\n", indent, format_count((uint64_t)rows.sum).text,
           format_count((uint64_t)rows.min).text, format_count((uint64_t)rows.max).text);
}

static void print_skew_filter(const json_t *keys) {
    enum { ROOM = 48 };
    Text shown = {0};
    size_t count = 0;
    for (; count < json_array_size(keys); count++) {
        Shown key = span_shown(span_of(json_string_value(json_array_get(keys, count))), ROOM);
        if (count && shown.length + span_of(key.text).length > ROOM) {
            break;
        }
        text_printf(&shown, "%s%s", count ? " | " : "", key.text);
    }
    printf("         Skew Filter: key = %s", shown.data);
    printf(count < json_array_size(keys) ? " and %s more\n" : "\n",
           format_count(json_array_size(keys) - count).text);
    free(shown.data);
}

static void print_stream(const json_t *record, Side side) {
    const json_t *stream = json_object_get(json_object_get(record, "plan"), side_name(side));
    printf("    -> %s: Streaming(type: %s)\n", side_name(side), text_at(stream, "stream"));
    print_rows("         ", record, side == LEFT ? "left_rows" : "right_rows");
    if (flag_at(stream, "has_hot_keys")) {
        print_skew_filter(json_object_get(record, "hot_keys"));
    }
    if (count_at(stream, "filter_bytes")) {
        printf("         Bloom Filter: %s of the %s keys\n",
               format_bytes(count_at(stream, "filter_bytes")).text, side_name(other_side(side)));
    }
    if (count_at(stream, "null_rows")) {
        printf("         NULL Keys: %s, %s\n", format_count(count_at(stream, "null_rows")).text,
               text_at(stream, "nulls"));
    }
}

static void print_phases(const json_t *record) {
    enum { PER_LINE = 3, WIDTH = 32 };
    int shown = 0;
    int width = 0;
    for (Phase phase = 0; phase < PHASES; phase++) {
        Spread seconds =
            spread_of(json_object_get(record, "per_rank"), "phase_seconds", phase_names[phase]);
        if (seconds.max > 0) {
            printf(shown ? "" : "  Time per phase, [min, max] over ranks:");
            printf(shown++ % PER_LINE ? "%*s" : "\n    ", WIDTH - width, "");
            width = printf("%-9s %s", phase_names[phase],
                           format_seconds_range(seconds.min, seconds.max).text);
        }
    }
    printf(shown ? "\n" : "");
}

static void print_detection(const json_t *detection) {
    if (!detection) {
        return;
    }
    printf("  Detection: %s rows sampled; against exact counts %s keys found, %s missed, %s "
           "needless\n",
           format_count(count_at(detection, "sampled_rows")).text,
           format_count(count_at(detection, "found")).text,
           format_count(count_at(detection, "missed")).text,
           format_count(count_at(detection, "needless")).text);
    if (count_at(detection, "missed")) {
        printf("    the largest key missed has %.2g%% of its table\n",
               100 * number_at(detection, "largest_missed_share"));
    }
}

static void print_estimates(const json_t *plan) {
    const json_t *estimates = json_object_get(plan, "estimates");
    if (!estimates) {
        return;
    }
    double byte_seconds = number_at(plan, "byte_seconds");
    printf("  Estimates, for a node that joins %s rows/s",
           format_rate(1 / number_at(plan, "row_seconds")).text);
    printf(byte_seconds > 0 ? " and sends %s/s:\n" : ":\n",
           format_bytes(byte_seconds > 0 ? (uint64_t)(1 / byte_seconds) : 0).text);
    for (size_t i = 0; i < json_array_size(estimates); i++) {
        const json_t *estimate = json_array_get(estimates, i);
        printf("    %-18s %8s; the busiest node joins %s rows and moves %s%s\n",
               text_at(estimate, "plan"), format_seconds(number_at(estimate, "seconds")).text,
               format_rate(number_at(estimate, "busiest_rows")).text,
               format_bytes(count_at(estimate, "busiest_bytes")).text,
               text_at_is(plan, "chosen", text_at(estimate, "plan")) ? "  <- chosen"
               : flag_at(estimate, "fits")                           ? ""
                                                                     : "  (too big)");
    }
}

static void print_loads(const json_t *ranks) {
    size_t count = json_array_size(ranks);
    uint64_t *loads = memory_new(count, sizeof *loads);
    for (size_t i = 0; i < count; i++) {
        loads[i] = record_rank_load(json_array_get(ranks, i));
    }
    printf("  Rows in and out, per node:\n");
    chart_print_nodes(loads, count);
    free(loads);
}

static void print_plan(const json_t *record) {
    const json_t *plan = json_object_get(record, "plan");
    if (!json_object_get(record, "per_rank")) {
        return;
    }
    printf("\n%s%s\n", text_at(record, "strategy"),
           flag_at(record, "predicted")  ? " (predicted)"
           : flag_at(record, "verified") ? " (verified)"
                                         : " (WRONG)");
    print_estimates(plan);
    printf("  Hash Join (%s), built on the %s side in %s partition(s)", text_at(record, "type"),
           text_at(plan, "build_side"), format_count(count_at(plan, "partitions")).text);
    printf(count_at(plan, "passes") > 1 ? " and %d passes\n" : "\n", (int)count_at(plan, "passes"));
    print_rows("    ", record, "output_rows");
    Spread memory = over_ranks(record, "peak_join_bytes");
    printf("    Peak Memory: [%s, %s]\n", format_bytes((uint64_t)memory.min).text,
           format_bytes((uint64_t)memory.max).text);
    print_stream(record, LEFT);
    print_stream(record, RIGHT);
    print_phases(record);
    print_detection(json_object_get(record, "detection"));
    print_loads(json_object_get(record, "per_rank"));
}

static void print_findings(const json_t *findings) {
    printf(json_array_size(findings) ? "\nDiagnosis\n" : "");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        print_wrapped("  ", text_at(finding, "text"));
        if (json_object_get(finding, "sql")) {
            printf("    GaussDB hint: %s\n", text_at(finding, "sql"));
        }
    }
}

void print_join_details(const json_t *result, bool brief) {
    progress_done();
    const json_t *records = json_object_get(result, "joins");
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        if (record_is_timed(record)) {
            printf("\nVerified: %s rows, checksum %s. A copy of both tables takes %s.\n",
                   format_count(count_at(record, "output_rows")).text, text_at(record, "checksum"),
                   format_seconds(number_at(record, "copy_seconds")).text);
            break;
        }
    }
    for (size_t i = 0; !brief && i < json_array_size(records); i++) {
        print_plan(json_array_get(records, i));
    }
    print_findings(json_object_get(result, "findings"));
}
