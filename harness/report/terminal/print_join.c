#include "harness/report/terminal/print_join.h"

#include "harness/report/terminal/chart.h"
#include "harness/report/terminal/print_finding.h"
#include "harness/report/terminal/print_forecast.h"
#include "harness/results/figures.h"
#include "harness/results/rounds.h"
#include "kernels/base/format.h"
#include "kernels/base/memory.h"
#include "kernels/base/messages.h"
#include "kernels/base/meter.h"
#include "kernels/base/numbers.h"
#include "kernels/base/text.h"
#include "kernels/rows/row.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void print_join_heading(const Benchmark *record) {
    progress_done();
    Text text = {0};
    text_printf(&text, "%s: %s join of %s and %s rows",
                span_shown(span_of(record->join.workload), 200).text, record->join.type,
                format_count(record->join.left_table_rows).text,
                format_count(record->join.right_table_rows).text);
    Figures figures = figures_of(record);
    if (figures.left_row_bytes != sizeof(Row) || figures.right_row_bytes != sizeof(Row)) {
        text_printf(&text, " (%.0f and %.0f bytes wide)", figures.left_row_bytes,
                    figures.right_row_bytes);
    }
    bool predicted = record->predicted;
    text_printf(&text, predicted ? ", PREDICTED for %d nodes" : " on %d rank(s) x %d thread(s)",
                (int)record->ranks, (int)record->threads);
    print_wrapped("", text.data);
    free(text.data);
    print_node_note("", &record->nodes);
    printf("\n");
    print_join_titles(record);
}

void print_join_titles(const Benchmark *record) {
    if (record->estimated) {
        print_wrapped("", "ESTIMATED from statistics, which name only the common values, and do "
                          "not say which values match.");
    }
    if (record->modelled) {
        print_wrapped("",
                      "MODELLED: the heaviest keys are planned and routed as in a run, and chance "
                      "deals the others. Another --seed shows how much that matters.");
        printf("\n");
    }
    if (record->predicted) {
        printf("%-12s %10s %17s %10s %11s %15s %8s %s\n", "predicted", "load ratio",
               "busiest node rows", "bytes sent", "memory/node", "output rows", "time", "bound by");
    } else {
        printf("%-15s %8s %19s %7s %6s %10s %10s %11s\n", "strategy", "time", "[interval]",
               "rows/s", "copies", "load ratio", "bytes sent", "peak memory");
    }
}

static void print_predicted_row(const Benchmark *record) {
    const RankRecords *ranks = &record->execution.per_rank;
    uint64_t busiest = 0;
    for (size_t i = 0; i < ranks->count; i++) {
        busiest = max_u64(busiest, rank_load(&ranks->items[i]));
    }
    Figures figures = figures_of(record);
    uint64_t memory = (uint64_t)figures.peak_join_bytes;
    bool over = record->status == ENDING_DOES_NOT_FIT;
    const ForecastRecord *forecast = &record->execution.forecast;
    printf("%-12s %10.2f %17s %10s %11s %15s %8s %s\n", record->strategy,
           record->execution.load_ratio, format_count(busiest).text,
           format_bytes((uint64_t)figures.bytes_sent).text, format_bytes(memory).text,
           format_count(record->answer.output_rows).text,
           forecast->bound ? format_seconds(forecast->predicted_seconds).text : "-",
           over              ? ">limit"
           : forecast->bound ? forecast->bound
                             : "-");
}

/* What the columns have no room for. */
static void print_remarks(const Benchmark *record, const Figures *figures) {
    printf("%-15s first run %s; %.0f pass%s", "", format_seconds(figures->first_seconds).text,
           figures->passes, figures->passes > 1 ? "es" : "");
    if (figures->wire_bytes > 0) {
        printf("; %s on the wire", format_bytes((uint64_t)figures->wire_bytes).text);
    }
    if (figures->max_bytes_received > 0) {
        printf("; a rank receives up to %s",
               format_bytes((uint64_t)figures->max_bytes_received).text);
    }
    printf("\n");
    for (size_t i = 0; record->other_plans.count && rounds_execution(record, i); i++) {
        const Execution *execution = rounds_execution(record, i);
        PlanTimes times = rounds_of_plan(record, execution);
        printf("%-15s chose %s in %zu round(s): %s, with %s of memory\n", "",
               execution->plan.chosen, times.rounds, format_seconds(times.median_seconds).text,
               format_bytes((uint64_t)OVER_RANKS(execution, peak_join_bytes).max).text);
    }
}

void print_join_row(const Benchmark *record) {
    progress_done();
    Figures figures = figures_of(record);
    if (record->predicted) {
        print_predicted_row(record);
    } else if (record->status == ENDING_WRONG) {
        printf(
            "%-15s WRONG RESULT%s: expected %s rows, got %s%s\n", record->strategy,
            record->is_control ? ", caught" : "", format_count(record->expected.output_rows).text,
            format_count(record->answer.output_rows).text,
            record->expected.output_rows == record->answer.output_rows ? " with other values" : "");
    } else if (record->status == ENDING_DOES_NOT_FIT) {
        printf("%-15s does not fit: needs %s on a rank, and the limit is %s\n", record->strategy,
               format_bytes(record->needed_bytes).text, format_bytes(record->memory_limit).text);
    } else {
        printf("%-15s %8s %19s %7s %6.1f %10.2f %10s %11s\n", record->strategy,
               format_seconds(record->timing.median_seconds).text,
               format_seconds_range(figures.low_seconds, figures.high_seconds).text,
               format_rate(record->timing.rows_per_second).text, record->timing.copies,
               record->execution.load_ratio, format_bytes((uint64_t)figures.bytes_sent).text,
               format_bytes((uint64_t)figures.peak_join_bytes).text);
        print_remarks(record, &figures);
    }
    fflush(stdout);
}

static void print_rows(const char *indent, Spread rows) {
    printf("%sRows: %s, per node [%s, %s]\n", indent, format_count((uint64_t)rows.sum).text,
           format_count((uint64_t)rows.min).text, format_count((uint64_t)rows.max).text);
}

static void print_skew_filter(const Strings *keys) {
    enum { ROOM = 48 };
    Text shown = {0};
    size_t count = 0;
    for (; count < keys->count; count++) {
        Shown key = span_shown(span_of(keys->items[count]), ROOM);
        if (count && shown.length + span_of(key.text).length > ROOM) {
            break;
        }
        text_printf(&shown, "%s%s", count ? " | " : "", key.text);
    }
    printf("         Skew Filter: key = %s", shown.data);
    printf(count < keys->count ? " and %s more\n" : "\n", format_count(keys->count - count).text);
    free(shown.data);
}

static void print_stream(const Execution *execution, Side side) {
    const StreamRecord *stream = side == LEFT ? &execution->plan.left : &execution->plan.right;
    printf("    -> %s: Streaming(type: %s)\n", side_name(side), stream->stream);
    print_rows("         ",
               side == LEFT ? OVER_RANKS(execution, left_rows) : OVER_RANKS(execution, right_rows));
    if (stream->has_hot_keys) {
        print_skew_filter(&execution->hot_keys);
    }
    if (stream->filter_bytes) {
        printf("         Bloom Filter: %s of the %s keys\n",
               format_bytes(stream->filter_bytes).text, side_name(other_side(side)));
    }
    if (stream->null_rows) {
        printf("         NULL Keys: %s, %s\n", format_count(stream->null_rows).text, stream->nulls);
    }
}

static void print_phases(const Execution *execution) {
    enum { PER_LINE = 3, WIDTH = 32 };
    int shown = 0;
    int width = 0;
    for (Phase phase = 0; phase < PHASES; phase++) {
        Spread seconds = execution_phase_spread(execution, phase);
        if (seconds.max > 0) {
            printf(shown ? "" : "  Time per phase, [min, max] over ranks:");
            printf(shown++ % PER_LINE ? "%*s" : "\n    ", WIDTH - width, "");
            width = printf("%-9s %s", phase_names[phase],
                           format_seconds_range(seconds.min, seconds.max).text);
        }
    }
    printf(shown ? "\n" : "");
}

static void print_detection(const DetectionRecord *detection) {
    printf("  Detection: %s rows sampled; against exact counts %s keys found, %s missed, %s "
           "needless\n",
           format_count(detection->sampled_rows).text, format_count(detection->found).text,
           format_count(detection->missed).text, format_count(detection->needless).text);
    if (detection->missed) {
        printf("    the largest key missed has %.2g%% of its table\n",
               100 * detection->largest_missed_share);
    }
}

static void print_estimates(const PlanRecord *plan) {
    if (plan->estimates.count == 0) {
        return;
    }
    double byte_seconds = plan->byte_seconds;
    printf("  Estimates, for a node that joins %s rows/s", format_rate(1 / plan->row_seconds).text);
    printf(byte_seconds > 0 ? " and sends %s/s:\n" : ":\n",
           format_bytes(byte_seconds > 0 ? (uint64_t)(1 / byte_seconds) : 0).text);
    for (size_t i = 0; i < plan->estimates.count; i++) {
        const EstimateRecord *estimate = &plan->estimates.items[i];
        printf("    %-18s %8s; the busiest node joins %s rows and moves %s%s\n", estimate->plan,
               format_seconds(estimate->seconds).text, format_rate(estimate->busiest_rows).text,
               format_bytes((uint64_t)estimate->busiest_bytes).text,
               strcmp(plan->chosen, estimate->plan) == 0 ? "  <- chosen"
               : estimate->fits                          ? ""
                                                         : "  (too big)");
    }
}

static void print_loads(const Benchmark *record) {
    const RankRecords *ranks = &record->execution.per_rank;
    uint64_t *loads = memory_new(ranks->count, sizeof *loads);
    for (size_t i = 0; i < ranks->count; i++) {
        loads[i] = rank_load(&ranks->items[i]);
    }
    printf("  Rows in and out, per node:\n");
    chart_print_nodes(loads, ranks->count, &record->nodes.node_names);
    free(loads);
}

static void print_bytes(const char *label, Spread bytes) {
    printf("    %s: [%s, %s]\n", label, format_bytes((uint64_t)bytes.min).text,
           format_bytes((uint64_t)bytes.max).text);
}

static void print_plan(const Benchmark *record) {
    const Execution *execution = &record->execution;
    const PlanRecord *plan = &execution->plan;
    printf("\n%s%s\n", record->strategy,
           record->estimated   ? " (predicted, estimated)"
           : record->modelled  ? " (predicted, modelled)"
           : record->predicted ? " (predicted)"
           : record->verified  ? " (verified)"
                               : " (WRONG)");
    print_estimates(plan);
    printf("  Hash Join (%s), built on the %s side in %s partition(s)", record->join.type,
           plan->build_side, format_count(plan->partitions).text);
    printf(plan->passes > 1 ? " and %d passes\n" : "\n", (int)plan->passes);
    print_rows("    ", OVER_RANKS(execution, output_rows));
    print_bytes("Peak Memory", OVER_RANKS(execution, peak_join_bytes));
    if (execution->per_rank.items[0].has_bytes_received) {
        print_bytes("Bytes Received", OVER_RANKS(execution, bytes_received));
    }
    if (execution->per_rank.items[0].has_wire_bytes) {
        print_bytes("Wire Bytes", OVER_RANKS(execution, wire_bytes));
    }
    print_stream(execution, LEFT);
    print_stream(execution, RIGHT);
    print_phases(execution);
    print_forecast(&execution->forecast);
    if (execution->has_detection) {
        print_detection(&execution->detection);
    }
    print_loads(record);
}

static void print_verified(const Benchmark *record) {
    printf("\nVerified: %s rows, checksum %016" PRIx64 ". A copy of both tables takes %s.\n",
           format_count(record->answer.output_rows).text, record->answer.checksum,
           format_seconds(record->timing.copy_seconds).text);
    if (record->encode_seconds > 0) {
        printf("Encoding the text keys took %s, outside the timer.\n",
               format_seconds(record->encode_seconds).text);
    }
}

void print_join_details(const Result *result, bool brief) {
    progress_done();
    const Benchmarks *records = &result->benchmarks;
    for (size_t i = 0; i < records->count; i++) {
        if (benchmark_is_timed(records->items[i])) {
            print_verified(records->items[i]);
            break;
        }
    }
    print_forecast_basis(records);
    for (size_t i = 0; !brief && i < records->count; i++) {
        if (!benchmark_was_refused(records->items[i])) {
            print_plan(records->items[i]);
        }
    }
    print_diagnosis(&result->findings);
}
