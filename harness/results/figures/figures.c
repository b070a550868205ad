#include "harness/results/figures.h"

#include <math.h>

#define COLUMN(figure)                                                                             \
    { #figure, offsetof(Figures, figure) }

static const struct {
    const char *name;
    size_t offset;
} COLUMNS[FIGURES] = {COLUMN(median_seconds),   COLUMN(low_seconds),
                      COLUMN(high_seconds),     COLUMN(rows_per_second),
                      COLUMN(copies),           COLUMN(output_rows),
                      COLUMN(load_ratio),       COLUMN(bytes_sent),
                      COLUMN(peak_join_bytes),  COLUMN(passes),
                      COLUMN(first_seconds),    COLUMN(encode_seconds),
                      COLUMN(wire_bytes),       COLUMN(max_bytes_received),
                      COLUMN(left_row_bytes),   COLUMN(right_row_bytes),
                      COLUMN(predicted_seconds)};

static double given(bool is_known, double value) {
    return is_known ? value : NAN;
}

/* Release 0.1.0 had only narrow rows, and kept no width. */
static double row_bytes(const Benchmark *benchmark, double recorded) {
    return given(benchmark->kind == BENCHMARK_JOIN, recorded > 0 ? recorded : sizeof(Row));
}

Figures figures_of(const Benchmark *benchmark) {
    const Timing *timing = &benchmark->timing;
    const Execution *execution = &benchmark->execution;
    const RankRecord *rank = execution->per_rank.count ? execution->per_rank.items : NULL;
    bool is_timed = benchmark_is_timed(benchmark);
    /* Release 0.1.0 kept the passes in the plan alone. */
    uint64_t passes = execution->passes ? execution->passes : execution->plan.passes;
    return (Figures){
        .median_seconds = given(is_timed, timing->median_seconds),
        .low_seconds = given(is_timed, timing->median_interval.low),
        .high_seconds = given(is_timed, timing->median_interval.high),
        .rows_per_second = given(is_timed, timing->rows_per_second),
        .copies = given(timing->copies > 0, timing->copies),
        .output_rows = given(rank, (double)benchmark->answer.output_rows),
        .load_ratio = given(rank, execution->load_ratio),
        .bytes_sent = given(rank, OVER_RANKS(execution, bytes_sent).sum),
        .peak_join_bytes = given(rank, OVER_RANKS(execution, peak_join_bytes).max),
        .passes = given(rank && passes, (double)passes),
        .first_seconds = given(timing->first_seconds > 0, timing->first_seconds),
        .encode_seconds = given(benchmark->encode_seconds > 0, benchmark->encode_seconds),
        .wire_bytes = given(rank && rank->has_wire_bytes, OVER_RANKS(execution, wire_bytes).sum),
        .max_bytes_received =
            given(rank && rank->has_bytes_received, OVER_RANKS(execution, bytes_received).max),
        .left_row_bytes = row_bytes(benchmark, benchmark->join.left_row_bytes),
        .right_row_bytes = row_bytes(benchmark, benchmark->join.right_row_bytes),
        .predicted_seconds =
            given(execution->forecast.predicted_seconds > 0, execution->forecast.predicted_seconds),
    };
}

double figure_of_knob(const Benchmark *benchmark, Knob knob) {
    return knob == KNOB_ZIPF && benchmark->join.has_zipf
               ? benchmark->join.zipf
               : benchmark_name_number(benchmark->name, knob_names[knob]);
}

const char *figure_name(size_t number) {
    return COLUMNS[number].name;
}

double figure_in(const Figures *figures, size_t number) {
    return *(const double *)((const char *)figures + COLUMNS[number].offset);
}

void figure_print(FILE *out, double value) {
    fprintf(out, value >= 1e6 || value == floor(value) ? "%.0f" : "%.6g", value);
}

void figures_print_lines(const Result *result) {
    for (size_t i = 0; i < result->benchmarks.count; i++) {
        const Benchmark *benchmark = result->benchmarks.items[i];
        printf("%sRESULT name=%s status=%s", i ? "" : "\n", benchmark->name,
               run_status_names[benchmark->status]);
        Figures figures = figures_of(benchmark);
        for (size_t column = 0; column < FIGURES; column++) {
            if (!isnan(figure_in(&figures, column))) {
                printf(" %s=", COLUMNS[column].name);
                figure_print(stdout, figure_in(&figures, column));
            }
        }
        printf("\n");
    }
}
