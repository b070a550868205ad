/* A join's or a query's plan, as EXPLAIN ANALYZE would give it. */
#include "harness/report/views/views.h"

#include "harness/report/document/text_plot.h"
#include "kernels/base/numbers.h"

#include <inttypes.h>

/* A deep tree stops stepping in, so that its lines still have room. */
static const char *indent_at(Document *doc, int depth, int further) {
    enum { MOST_DEPTH = 8 };
    return region_printf(&doc->region, "%*s",
                         2 + 3 * (depth < MOST_DEPTH ? depth : MOST_DEPTH) + further, "");
}

static void add_rows(Document *doc, const char *indent, const char *label, Spread rows) {
    doc_paragraph(doc, indent, "%s: %s, per node [%s, %s]", label,
                  format_count((uint64_t)rows.sum).text, format_count((uint64_t)rows.min).text,
                  format_count((uint64_t)rows.max).text);
}

static Formatted format_bytes_range(Spread bytes) {
    return format_text("[%s, %s]", format_bytes((uint64_t)bytes.min).text,
                       format_bytes((uint64_t)bytes.max).text);
}

/* Names the first of `count` hot keys, within `most_named` and within about `room` characters. */
static void add_skew_filter(Document *doc, const char *indent, const char *column,
                            const Strings *keys, uint64_t count, size_t most_named, size_t room) {
    doc_paragraph(doc, indent, "Skew Filter: %s", column);
    size_t named = 0;
    for (size_t used = 0; named < min_u64(keys->count, most_named); named++) {
        DisplayText key = span_shown(span_of(keys->items[named]), min_u64(room, 48));
        if (named && used + strlen(key.text) > room) {
            break;
        }
        doc_text(doc, "%s%s", named ? " | " : " = ", key.text);
        used += strlen(key.text) + (named ? strlen(" | ") : 0);
    }
    if (count > named) {
        doc_text(doc, named ? " and %s more" : ", %s value(s)", format_count(count - named).text);
    }
}

/* What happens to one input of a join. `names_keys` adds the hot keys. */
static void add_stream(Document *doc, const char *indent, const Execution *execution, Side side,
                       bool names_keys) {
    enum { KEY_ROOM = 48 };
    const StreamRecord *stream = side == LEFT ? &execution->plan.left : &execution->plan.right;
    doc_text(doc, "%s: Streaming(type: %s)", side_name(side), stream->stream);
    add_rows(doc, indent, "Rows",
             side == LEFT ? OVER_RANKS(execution, left_rows) : OVER_RANKS(execution, right_rows));
    if (names_keys && stream->has_hot_keys) {
        add_skew_filter(doc, indent, "key", &execution->hot_keys, execution->hot_keys.count,
                        SIZE_MAX, KEY_ROOM);
    }
    if (execution->plan.split_buckets && side == RIGHT) {
        doc_paragraph(doc, indent, "Split Partitions: %s, of either side",
                      format_count(execution->plan.split_buckets).text);
    }
    if (stream->filter_bytes) {
        doc_paragraph(doc, indent, "Bloom Filter: %s of the %s keys",
                      format_bytes(stream->filter_bytes).text, side_name(other_side(side)));
    }
    if (stream->null_rows) {
        doc_paragraph(doc, indent, "NULL Keys: %s, %s", format_count(stream->null_rows).text,
                      stream->nulls);
    }
}

static void add_phases(Document *doc, const Execution *execution) {
    enum { PER_LINE = 3 };
    int shown = 0;
    doc_resume_table(doc, "    <:31|<:31|<");
    for (Phase phase = 0; phase < PHASES; phase++) {
        Spread seconds = execution_phase_spread(execution, phase);
        if (seconds.max <= 0) {
            continue;
        }
        if (shown == 0) {
            doc_paragraph(doc, "  ", "Time per phase, [min, max] over ranks:");
        }
        if (shown++ % PER_LINE == 0) {
            doc_row(doc);
        }
        doc_cell(doc, "%-9s %s", phase_names[phase],
                 format_seconds_range(seconds.min, seconds.max).text);
    }
}

static void add_detection(Document *doc, const DetectionRecord *detection) {
    doc_paragraph(
        doc, "  ",
        "Detection: %s rows sampled; against exact counts %s keys found, %s missed, %s needless",
        format_count(detection->sampled_rows).text, format_count(detection->found).text,
        format_count(detection->missed).text, format_count(detection->needless).text);
    if (detection->missed) {
        doc_paragraph(doc, "    ", "the largest key missed has %.2g%% of its table",
                      100 * detection->largest_missed_share);
    }
}

static void add_estimates(Document *doc, const PlanRecord *plan) {
    doc_paragraph(doc, "  ", "Estimates, for a node that joins %s rows/s",
                  format_rate(1 / plan->row_seconds).text);
    if (plan->byte_seconds > 0) {
        doc_text(doc, " and sends %s/s", format_bytes((uint64_t)(1 / plan->byte_seconds)).text);
    }
    doc_text(doc, ":");
    doc_resume_table(doc, "    <:18|:9|<");
    for (size_t i = 0; i < plan->estimates.count; i++) {
        const EstimateRecord *estimate = &plan->estimates.items[i];
        doc_row(doc);
        doc_cell(doc, "%s", estimate->plan);
        doc_cell(doc, "%s;", format_seconds(estimate->seconds).text);
        doc_cell(doc, "the busiest node joins %s rows and moves %s%s",
                 format_rate(estimate->busiest_rows).text,
                 format_bytes((uint64_t)estimate->busiest_bytes).text,
                 strcmp(plan->chosen, estimate->plan) == 0 ? "  <- chosen"
                 : estimate->fits                          ? ""
                                                           : "  (too big)");
    }
}

void view_node_chart(Document *doc, const Counts *rows, const Strings *names) {
    enum { NAME_WIDTH = 60 };
    Plot plot = {.x.quantity = IN_COUNTS, .y.scale = SCALE_ROWS};
    Series *bars = plot_series(&plot, STYLE_BARS, NULL, strategy_colour(""));
    size_t fullest = 0, emptiest = 0;
    for (size_t node = 0; node < rows->count; node++) {
        double row = plot_add_row(&plot, text_copy(node_shown(names, node, NAME_WIDTH).text));
        series_add_range(bars, 0, row, 0, (double)rows->items[node]);
        fullest = rows->items[node] > rows->items[fullest] ? node : fullest;
        emptiest = rows->items[node] < rows->items[emptiest] ? node : emptiest;
    }
    doc_plot(doc, plot, "load");
    if (rows->count > MOST_BARS_ACROSS) {
        doc_paragraph(doc, "   ", "most: %s on node %s; least: %s on node %s",
                      format_count(rows->items[fullest]).text, plot.y.ticks.items[fullest].text,
                      format_count(rows->items[emptiest]).text, plot.y.ticks.items[emptiest].text);
    }
}

void view_node_note(Document *doc, const char *indent, const NodesRecord *nodes) {
    if (nodes->node_note) {
        doc_paragraph(doc, indent, "%s", nodes->node_note);
    }
}

static void add_join(Document *doc, const Benchmark *record) {
    const Execution *execution = &record->execution;
    const PlanRecord *plan = &execution->plan;
    if (plan->estimates.count) {
        add_estimates(doc, plan);
    }
    doc_paragraph(doc, "  ", "Hash Join (%s), built on the %s side in %s partition(s)",
                  record->join.type, plan->build_side, format_count(plan->partitions).text);
    if (plan->passes > 1) {
        doc_text(doc, " and %" PRIu64 " passes", plan->passes);
    }
    add_rows(doc, "    ", "Rows", OVER_RANKS(execution, output_rows));
    doc_paragraph(doc, "    ", "Peak Memory: %s",
                  format_bytes_range(OVER_RANKS(execution, peak_join_bytes)).text);
    if (execution->per_rank.items[0].has_bytes_received) {
        doc_paragraph(doc, "    ", "Bytes Received: %s",
                      format_bytes_range(OVER_RANKS(execution, bytes_received)).text);
    }
    if (execution->per_rank.items[0].has_wire_bytes) {
        doc_paragraph(doc, "    ", "Wire Bytes: %s",
                      format_bytes_range(OVER_RANKS(execution, wire_bytes)).text);
    }
    for (Side side = LEFT; side < SIDES; side++) {
        doc_paragraph(doc, "    ", "-> ");
        add_stream(doc, "         ", execution, side, true);
    }
    add_phases(doc, execution);
    view_forecast(doc, &execution->forecast);
    if (execution->has_detection) {
        add_detection(doc, &execution->detection);
    }
    Counts loads = {0};
    for (size_t i = 0; i < execution->per_rank.count; i++) {
        LIST_ADD_IN(&doc->region, &loads, rank_load(&execution->per_rank.items[i]));
    }
    doc_paragraph(doc, "  ", "Rows in and out, per node:");
    view_node_chart(doc, &loads, &record->nodes.node_names);
}

enum { DETAIL = 5, STREAM_DETAIL = 7 };

static void add_join_inputs(Document *doc, const OperatorRecord *op, int depth) {
    const PlanRecord *plan = &op->execution.plan;
    doc_paragraph(doc, indent_at(doc, depth, DETAIL), "Built on the %s side", plan->build_side);
    if (plan->table) {
        doc_text(doc, " as %s",
                 strcmp(plan->table, "array") == 0 ? "an array of dense keys" : "a hash table");
    }
    if (plan->partitions > 1) {
        doc_text(doc, " in %" PRIu64 " partitions", plan->partitions);
    }
    if (op->execution.passes > 1) {
        doc_text(doc, ", in %" PRIu64 " passes", op->execution.passes);
    }
    if (plan->chosen) {
        doc_text(doc, "; auto chose %s", plan->chosen);
    }
    for (Side side = LEFT; side < SIDES; side++) {
        doc_start(doc, BLOCK_PARAGRAPH)->indent = indent_at(doc, depth, DETAIL);
        add_stream(doc, indent_at(doc, depth, STREAM_DETAIL), &op->execution, side, false);
    }
}

static void add_aggregate_input(Document *doc, const OperatorRecord *op, int depth) {
    Spread partials = OVER_RANKS(&op->execution, right_rows);
    add_rows(doc, indent_at(doc, depth, DETAIL), "Input Rows",
             OVER_RANKS(&op->execution, left_rows));
    doc_paragraph(doc, indent_at(doc, depth, DETAIL), "Streaming(type: %s)", op->stream);
    if (partials.sum > 0) {
        doc_text(doc, op->merges_first ? ", after merging on each node"
                                       : ", as too few would merge first");
        add_rows(doc, indent_at(doc, depth, STREAM_DETAIL), "Rows", partials);
    }
}

static void add_operator(Document *doc, const OperatorRecord *op, const NodesRecord *nodes,
                         int depth) {
    enum { MOST_KEYS = 5 };
    const Execution *execution = &op->execution;
    const char *indent = indent_at(doc, depth, DETAIL);
    Spread seconds = operator_seconds(op);
    doc_paragraph(doc, indent_at(doc, depth, 0), "-> %" PRIu64 ". %s", op->number,
                  span_shown(span_of(op->description), 400).text);
    add_rows(doc, indent, "Rows", OVER_RANKS(execution, output_rows));
    doc_text(doc, "%s; load ratio %.2f", op->conditions ? ", before a filter" : "",
             execution->load_ratio);
    if (nodes->node_note) { /* the number means something only in a database */
        doc_paragraph(doc, indent, "Busiest Node: %s",
                      node_shown(&nodes->node_names, execution_busiest_rank(execution), 60).text);
    }
    if (seconds.max > 0) {
        doc_paragraph(doc, indent, "Time: %s", format_seconds_range(seconds.min, seconds.max).text);
    }
    if (execution->forecast.bound) {
        doc_paragraph(doc, indent, "Predicted Time: %s, bound by %s",
                      format_seconds(execution->forecast.predicted_seconds).text,
                      execution->forecast.bound);
    }
    doc_paragraph(doc, indent, "Peak Memory: %s; Bytes Sent: %s",
                  format_bytes_range(OVER_RANKS(execution, peak_join_bytes)).text,
                  format_bytes_range(OVER_RANKS(execution, bytes_sent)).text);
    (op->kind == RECORDED_JOIN ? add_join_inputs : add_aggregate_input)(doc, op, depth);
    if (op->hot_key_count || execution->hot_keys.count) {
        add_skew_filter(doc, indent, span_shown(span_of(op->keys), 400).text, &execution->hot_keys,
                        op->hot_key_count, MOST_KEYS, SIZE_MAX);
    }
}

static void add_scan(Document *doc, const InputRecord *input, int depth) {
    doc_paragraph(doc, indent_at(doc, depth, 0), "-> Scan on %s: %s rows",
                  span_shown(span_of(input->table), 60).text, format_count(input->table_rows).text);
    if (input->untimed) {
        doc_paragraph(doc, indent_at(doc, depth, DETAIL), "DuckDB, untimed: %s", input->untimed);
    }
}

/* From the root down, each operator before its inputs. One that several read is shown once. */
/* NOLINTNEXTLINE(misc-no-recursion): it visits each operator once. */
static void add_tree(Document *doc, const Benchmark *record, uint64_t number, int depth,
                     bool *is_shown) {
    const OperatorRecord *op = &record->execution.operators.items[number - 1];
    if (is_shown[number - 1]) {
        doc_paragraph(doc, indent_at(doc, depth, 0), "-> %" PRIu64 ", as above", number);
        return;
    }
    is_shown[number - 1] = true;
    add_operator(doc, op, &record->nodes, depth);
    for (const InputRecord *input = op->inputs.items; input < op->inputs.items + op->inputs.count;
         input++) {
        if (input->table) {
            add_scan(doc, input, depth + 1);
        } else if (input->from) {
            add_tree(doc, record, input->from, depth + 1, is_shown);
        }
        for (size_t i = 0; i < input->reads.count; i++) {
            add_tree(doc, record, input->reads.items[i], depth + 2, is_shown);
        }
    }
}

static void add_query(Document *doc, const Benchmark *record) {
    const char *final_steps = record->query.final_steps;
    size_t count = record->execution.operators.count;
    bool *is_shown = region_new(&doc->region, count + 1);
    if (final_steps) {
        doc_paragraph(doc, indent_at(doc, 0, 0), "-> DuckDB, untimed: %s", final_steps);
    }
    for (size_t number = count; number > 0; number--) {
        if (!is_shown[number - 1]) {
            add_tree(doc, record, number, final_steps != NULL, is_shown);
        }
    }
}

/* A brief query still says what costs most. */
void view_plan(Document *doc, const Benchmark *record, bool brief) {
    bool is_query = record->kind == BENCHMARK_QUERY;
    if (brief && !is_query) {
        return;
    }
    doc_block(doc, BLOCK_HEADING, "%s (%s)", record->strategy,
              record->estimated   ? "predicted, estimated"
              : record->modelled  ? "predicted, modelled"
              : record->predicted ? "predicted"
              : record->verified  ? "verified"
                                  : "WRONG");
    if (!is_query) {
        add_join(doc, record);
        return;
    }
    if (!brief) {
        add_query(doc, record);
        view_forecast(doc, &record->execution.forecast);
    }
    view_query_costs(doc, "  ", &record->execution);
}
