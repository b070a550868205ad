/* Each cell is written with its column's name, and the header is a row that shows the names, so the
 * two cannot drift apart. Scripts may count columns: a new one goes last. */
#include "harness/report/report.h"

#include "datasets/generate/workload.h"
#include "harness/results/benchmark.h"
#include "harness/results/context.h"
#include "harness/results/figures.h"
#include "kernels/base/numbers.h"

#include <csv.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    FILE *out;
    bool is_header, has_cells;
    const char *prefix, *suffix; /* optional: around the names of the columns that follow */
} Line;

/* Returns whether the cell's value is to follow. */
static bool start_cell(Line *line, const char *column) {
    fputs(line->has_cells ? "," : "", line->out);
    line->has_cells = true;
    if (line->is_header) {
        fputs(line->prefix ? line->prefix : "", line->out);
        for (; *column; column++) {
            fputc(*column == '-' ? '_' : *column, line->out);
        }
        fputs(line->suffix ? line->suffix : "", line->out);
    }
    return !line->is_header;
}

/* A spreadsheet would run a cell that starts like a formula, so such text gets an apostrophe. */
static void add_text(Line *line, const char *column, const char *text) {
    if (start_cell(line, column)) {
        text = text ? text : "";
        char *guarded = memory_printf("%s%s", span_is_formula(span_of(text)) ? "'" : "", text);
        csv_fwrite(line->out, guarded, strlen(guarded));
        free(guarded);
    }
}

static void add_number(Line *line, const char *column, double value) {
    if (start_cell(line, column) && !isnan(value)) {
        figure_print(line->out, value);
    }
}

static void add_count(Line *line, const char *column, uint64_t count, bool is_known) {
    if (start_cell(line, column) && is_known) {
        fprintf(line->out, "%" PRIu64, count);
    }
}

static void add_flag(Line *line, const char *column, bool flag) {
    if (start_cell(line, column)) {
        fputs(flag ? "true" : "false", line->out);
    }
}

static double unless_zero(double value) {
    return value > 0 ? value : NAN;
}

static void add_identity(Line *line, const Result *result, const Benchmark *record) {
    bool is_query = record->kind == BENCHMARK_QUERY;
    add_text(line, "file", result->file);
    add_text(line, "date", result->context.date);
    add_text(line, "commit", result->context.build.commit);
    add_text(line, "name", record->name);
    add_text(line, "workload", is_query ? record->query.query : record->join.workload);
    add_text(line, "type", is_query ? "query" : record->join.type);
    add_text(line, "strategy", record->strategy);
    add_text(line, "status", run_status_names[record->status]);
    add_flag(line, "predicted", record->predicted);
    add_count(line, "ranks", record->ranks, true);
    add_count(line, "threads", record->threads, true);
}

static void add_figures(Line *line, const Benchmark *record) {
    Figures figures = figures_of(record);
    for (size_t number = 0; number < FIGURES; number++) {
        add_number(line, figure_name(number), figure_in(&figures, number));
    }
}

static void add_sizes(Line *line, const Benchmark *record) {
    static const char *const kinds[BENCHMARK_KINDS] = {"join", "query", "kernel"};
    bool is_join = record->kind == BENCHMARK_JOIN;
    add_text(line, "kind", kinds[record->kind]);
    add_count(line, "input_rows", record->input_rows, true);
    add_count(line, "left_table_rows", record->join.left_table_rows, is_join);
    add_count(line, "right_table_rows", record->join.right_table_rows, is_join);
    add_number(line, "scale", unless_zero(record->query.scale));
    add_count(line, "seed", is_join ? record->join.seed : record->query.seed,
              record->kind != BENCHMARK_KERNEL);
    add_count(line, "memory_limit", record->memory_limit, record->memory_limit > 0);
}

/* Of the options in a name, those that a member of the record holds too. */
static bool has_own_column(Span label) {
    static const char *const recorded[] = {"left",  "right", "left-width", "right-width", "width",
                                           "scale", "seed",  "limit",      "link",        "latency",
                                           "as",    "ranks", "threads",    "exchange"};
    bool has = false;
    for (size_t i = 0; i < LENGTH(recorded); i++) {
        has |= span_equals(label, recorded[i]);
    }
    for (Knob knob = 0; knob < KNOBS; knob++) {
        has |= span_equals(label, knob_names[knob]);
    }
    return has;
}

static void add_options(Line *line, const Benchmark *record) {
    for (Knob knob = 0; knob < KNOBS; knob++) {
        add_number(line, knob_names[knob], figure_of_knob(record, knob));
    }
    Text others = {0};
    const char *at = record->name;
    for (Span label, value; benchmark_name_next_option(&at, &label, &value);) {
        if (!has_own_column(label)) {
            text_printf(&others, "%s%.*s=%.*s", others.length ? " " : "", (int)label.length,
                        label.data, (int)value.length, value.data);
        }
    }
    add_text(line, "options", others.data);
    free(others.data);
}

/* Where a prediction was made says nothing of the cluster that it is for. */
static void add_setting(Line *line, const Context *context, const Benchmark *record) {
    const ForecastRecord *forecast = &record->execution.forecast;
    bool ran = !record->predicted;
    add_text(line, "link", ran ? link_name(context) : NULL);
    double rate = ran ? link_rate(context) : benchmark_name_number(record->name, "link");
    add_number(line, "link_rate", isnan(rate) ? unless_zero(forecast->link_rate) : rate);
    add_number(line, "link_latency", unless_zero(forecast->link_latency));
    add_count(line, "hosts", context->hosts.count, ran);
    add_text(line, "cpu", context->hosts.items[0].cpu);
    add_text(line, "vector", record->vector);
    add_text(line, "mpi", context->build.mpi);
    add_text(line, "compiler", context->build.compiler);
    add_text(line, "flags", context->build.flags);
    add_text(line, "version", context->build.version);
}

static void add_outcome(Line *line, const Result *result, const Benchmark *record) {
    const Execution *execution = &record->execution;
    bool is_timed = benchmark_is_timed(record);
    add_flag(line, "complete", result->complete);
    add_flag(line, "modelled", record->modelled);
    add_flag(line, "estimated", record->estimated);
    add_count(line, "rounds", max_u64(record->timing.rounds.count, 1), is_timed);
    add_count(line, "repetitions", record->timing.seconds.count, is_timed);
    add_text(line, "chosen", execution->plan.chosen);
    add_count(line, "hot_keys", execution->hot_keys.count, execution->has_plan);
    add_text(line, "bound", execution->forecast.bound);
}

static void add_phase_seconds(Line *line, const char *prefix, const double seconds[PHASES]) {
    double total = 0;
    for (Phase phase = 0; phase < PHASES; phase++) {
        total += seconds[phase];
    }
    line->prefix = prefix;
    line->suffix = "_seconds";
    for (Phase phase = 0; phase < PHASES; phase++) {
        add_number(line, phase_names[phase], total > 0 ? seconds[phase] : NAN);
    }
    line->prefix = line->suffix = NULL;
}

static void add_phases(Line *line, const Benchmark *record) {
    double measured[PHASES] = {0};
    if (benchmark_is_timed(record)) {
        rounds_divide_time(record, measured);
    }
    add_phase_seconds(line, NULL, measured);
    add_phase_seconds(line, "predicted_", record->execution.forecast.predicted_phase_seconds);
}

static void add_events(Line *line, const Benchmark *record, Phase phase) {
    char prefix[32];
    snprintf(prefix, sizeof prefix, "%s_", phase == PHASE_NONE ? "" : phase_names[phase]);
    line->prefix = phase == PHASE_NONE ? NULL : prefix;
    line->suffix = "_per_row";
    for (Event event = 0; event < EVENTS; event++) {
        add_number(line, event_names[event], events_per_row(record, event, phase));
    }
    line->prefix = line->suffix = NULL;
}

static void write_line(Line line, const Result *result, const Benchmark *record) {
    add_identity(&line, result, record);
    add_figures(&line, record);
    add_sizes(&line, record);
    add_options(&line, record);
    add_setting(&line, &result->context, record);
    add_outcome(&line, result, record);
    add_phases(&line, record);
    add_events(&line, record, PHASE_NONE);
    for (Phase phase = 0; phase < PHASES; phase++) {
        add_events(&line, record, phase);
    }
    add_text(&line, "exchange", record->exchange);
    const Samples *range = &record->execution.forecast.predicted_range_seconds;
    add_number(&line, "predicted_low_seconds", range->count == 2 ? range->items[0] : NAN);
    add_number(&line, "predicted_high_seconds", range->count == 2 ? range->items[1] : NAN);
    fputc('\n', line.out);
}

void report_write_csv(FILE *out, const Results *results) {
    write_line((Line){out, .is_header = true}, results->items, &(Benchmark){.name = ""});
    for (size_t run = 0; run < results->count; run++) {
        const Result *result = &results->items[run];
        for (size_t i = 0; i < result->benchmarks.count; i++) {
            write_line((Line){.out = out}, result, result->benchmarks.items[i]);
        }
    }
}
