#include "harness/report/terminal/print_query.h"

#include "harness/report/query_costs.h"
#include "harness/report/terminal/chart.h"
#include "harness/report/terminal/print_finding.h"
#include "harness/report/terminal/print_forecast.h"
#include "harness/report/terminal/print_join.h"
#include "kernels/base/format.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"
#include "kernels/base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

/* A deep tree stops stepping in, so that its lines still have room. */
static void print_at(int depth, int further, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static void print_at(int depth, int further, const char *format, ...) {
    enum { MOST_DEPTH = 8 };
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    memory_vprintf(&text, format, arguments);
    va_end(arguments);
    char *indent =
        memory_printf("%*s", 2 + 3 * (depth < MOST_DEPTH ? depth : MOST_DEPTH) + further, "");
    print_wrapped(indent, text);
    free(text);
    free(indent);
}

void print_query_heading(const Benchmark *record) {
    progress_done();
    char *text = memory_printf(
        record->predicted ? "%s: a query over %s rows, PREDICTED for %d nodes"
                          : "%s: a query over %s rows on %d rank(s) x %d thread(s)",
        span_shown(span_of(record->query.query), 200).text, format_count(record->input_rows).text,
        (int)record->ranks, (int)record->threads);
    print_wrapped("", text);
    free(text);
    print_node_note("", &record->nodes);
    printf("\n");
    print_join_titles(record);
}

static Figure format_rows(Spread rows) {
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%.30s, per node [%.30s, %.30s]",
             format_count((uint64_t)rows.sum).text, format_count((uint64_t)rows.min).text,
             format_count((uint64_t)rows.max).text);
    return figure;
}

static Figure format_bytes_range(Spread bytes) {
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "[%.30s, %.30s]",
             format_bytes((uint64_t)bytes.min).text, format_bytes((uint64_t)bytes.max).text);
    return figure;
}

enum { DETAIL = 5, STREAM_DETAIL = 7 };

static void print_skew_filter(const OperatorRecord *op, int depth) {
    enum { MOST_SHOWN = 5 };
    const Strings *keys = &op->execution.hot_keys;
    size_t count = min_u64(keys->count, MOST_SHOWN);
    Text shown = {0};
    for (size_t i = 0; i < count; i++) {
        text_printf(&shown, "%s%s", i ? " | " : " = ",
                    span_shown(span_of(keys->items[i]), 40).text);
    }
    if (op->hot_key_count > count) {
        text_printf(&shown, count ? " and %s more" : ", %s value(s)",
                    format_count(op->hot_key_count - count).text);
    }
    if (shown.data) {
        print_at(depth, DETAIL, "Skew Filter: %s%s", op->keys, shown.data);
    }
    free(shown.data);
}

static void print_join_streams(const OperatorRecord *op, int depth) {
    const Execution *execution = &op->execution;
    const PlanRecord *plan = &execution->plan;
    print_at(depth, DETAIL,
             "Built on the %s side in %" PRIu64 " partition(s) and %" PRIu64 " pass(es)%s%s",
             plan->build_side, plan->partitions, max_u64(execution->passes, 1),
             plan->chosen ? "; auto chose " : "", plan->chosen ? plan->chosen : "");
    for (Side side = LEFT; side < SIDES; side++) {
        const StreamRecord *stream = side == LEFT ? &plan->left : &plan->right;
        print_at(depth, DETAIL, "%s: Streaming(type: %s)", side_name(side), stream->stream);
        print_at(depth, STREAM_DETAIL, "Rows: %s",
                 format_rows(side == LEFT ? OVER_RANKS(execution, left_rows)
                                          : OVER_RANKS(execution, right_rows))
                     .text);
        if (stream->filter_bytes) {
            print_at(depth, STREAM_DETAIL, "Bloom Filter: %s of the %s keys",
                     format_bytes(stream->filter_bytes).text, side_name(other_side(side)));
        }
        if (stream->null_rows) {
            print_at(depth, STREAM_DETAIL, "NULL Keys: %s, %s",
                     format_count(stream->null_rows).text, stream->nulls);
        }
    }
}

static void print_aggregate_streams(const OperatorRecord *op, int depth) {
    Spread partials = OVER_RANKS(&op->execution, right_rows);
    print_at(depth, DETAIL, "Input Rows: %s",
             format_rows(OVER_RANKS(&op->execution, left_rows)).text);
    print_at(depth, DETAIL, "Streaming(type: %s)%s", op->stream,
             partials.sum == 0  ? ""
             : op->merges_first ? ", after merging on each node"
                                : "; no rows could be merged first");
    if (partials.sum > 0) {
        print_at(depth, STREAM_DETAIL, "Rows: %s", format_rows(partials).text);
    }
}

static size_t busiest_node(const RankRecords *ranks) {
    size_t busiest = 0;
    for (size_t node = 0; node < ranks->count; node++) {
        busiest =
            rank_load(&ranks->items[node]) > rank_load(&ranks->items[busiest]) ? node : busiest;
    }
    return busiest;
}

static void print_operator(const OperatorRecord *op, const NodesRecord *nodes, int depth) {
    const Execution *execution = &op->execution;
    Spread seconds = operator_seconds(op);
    print_at(depth, 0, "-> %" PRIu64 ". %s", op->number,
             span_shown(span_of(op->description), 400).text);
    print_at(depth, DETAIL, "Rows: %s%s; load ratio %.2f",
             format_rows(OVER_RANKS(execution, output_rows)).text,
             op->conditions ? ", before a filter" : "", execution->load_ratio);
    if (nodes->node_note) { /* the number means something only in a database */
        print_at(depth, DETAIL, "Busiest Node: %s",
                 node_shown(&nodes->node_names, busiest_node(&execution->per_rank), 60).text);
    }
    if (seconds.max > 0) {
        print_at(depth, DETAIL, "Time: %s", format_seconds_range(seconds.min, seconds.max).text);
    }
    if (execution->forecast.bound) {
        print_at(depth, DETAIL, "Predicted Time: %s, bound by %s",
                 format_seconds(execution->forecast.predicted_seconds).text,
                 execution->forecast.bound);
    }
    print_at(depth, DETAIL, "Peak Memory: %s; Bytes Sent: %s",
             format_bytes_range(OVER_RANKS(execution, peak_join_bytes)).text,
             format_bytes_range(OVER_RANKS(execution, bytes_sent)).text);
    (op->kind == RECORDED_JOIN ? print_join_streams : print_aggregate_streams)(op, depth);
    print_skew_filter(op, depth);
}

/* From the root down, each operator before its inputs. */
static void print_tree(const OperatorRecords *operators, const NodesRecord *nodes) {
    typedef struct {
        InputRecord input;
        int depth;
    } Waiting;
    LIST(Waiting) stack = {0};
    LIST_ADD(&stack, (Waiting){{.from = operators->count}, 0});
    while (stack.count) {
        Waiting next = stack.items[--stack.count];
        if (next.input.table) {
            print_at(next.depth, 0, "-> Scan on %s: %s rows",
                     span_shown(span_of(next.input.table), 60).text,
                     format_count(next.input.table_rows).text);
        } else if (next.input.from) {
            const OperatorRecord *op = &operators->items[next.input.from - 1];
            print_operator(op, nodes, next.depth);
            for (size_t i = op->inputs.count; i-- > 0;) {
                LIST_ADD(&stack, (Waiting){op->inputs.items[i], next.depth + 1});
            }
        }
    }
    free(stack.items);
}

static void print_plan(const Benchmark *record, bool brief) {
    printf("\n%s%s\n", record->strategy,
           record->modelled    ? " (predicted, modelled)"
           : record->predicted ? " (predicted)"
           : record->verified  ? " (verified)"
                               : " (WRONG)");
    if (!brief) {
        print_tree(&record->execution.operators, &record->nodes);
        print_forecast(&record->execution.forecast);
    }
    char *costs = query_costs(&record->execution);
    print_wrapped("  ", costs);
    free(costs);
}

void print_query_details(const Result *result, bool brief) {
    progress_done();
    const Benchmarks *records = &result->benchmarks;
    size_t timed = 0;
    while (timed < records->count && !benchmark_is_timed(records->items[timed])) {
        timed++;
    }
    if (timed < records->count) {
        const Benchmark *record = records->items[timed];
        printf("\nVerified: %s rows, checksum %016" PRIx64 ". A copy of the tables takes %s.\n",
               format_count(record->answer.output_rows).text, record->answer.checksum,
               format_seconds(record->timing.copy_seconds).text);
        if (record->query.untimed) {
            print_wrapped("", record->query.untimed);
        }
    }
    print_forecast_basis(records);
    for (size_t i = 0; i < records->count; i++) {
        if (!benchmark_was_refused(records->items[i])) {
            print_plan(records->items[i], brief);
        }
    }
    print_diagnosis(&result->findings);
}
