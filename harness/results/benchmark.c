#include "harness/results/benchmark.h"

#include "kernels/base/text.h"

#include <math.h>
#include <stdlib.h>

const char *const run_status_names[RUN_STATUSES] = {"ok", "wrong", "does-not-fit"};

void benchmark_free(Benchmark *benchmark) {
    schema_free(benchmark_sections[benchmark->kind].schema, benchmark);
}

static void drop_forecast(Execution *execution) {
    free(execution->forecast.bound);
    free(execution->forecast.assumed);
    free(execution->forecast.predicted_range_seconds.items);
    execution->forecast = (ForecastRecord){0};
    execution->passes = 1;
}

void benchmark_predict_unfit(Benchmark *prediction, uint64_t needed_bytes) {
    Execution *execution = &prediction->execution;
    prediction->status = RUN_DOES_NOT_FIT;
    prediction->needed_bytes = needed_bytes;
    drop_forecast(execution);
    for (size_t i = 0; i < execution->operators.count; i++) {
        drop_forecast(&execution->operators.items[i].execution);
    }
    for (size_t i = 0; i < execution->per_rank.count; i++) {
        execution->per_rank.items[i].peak_join_bytes = needed_bytes;
    }
}

bool benchmark_was_refused(const Benchmark *benchmark) {
    return benchmark->status == RUN_DOES_NOT_FIT && !benchmark->predicted;
}

bool benchmark_is_timed(const Benchmark *benchmark) {
    return benchmark->status == RUN_OK && !benchmark->predicted;
}

bool benchmark_is_wrong_on_purpose(const Benchmark *benchmark) {
    return benchmark->is_control && benchmark->status == RUN_WRONG;
}

bool answers_are_equal(const AnswerRecord *a, const AnswerRecord *b) {
    return a->output_rows == b->output_rows && a->checksum == b->checksum &&
           a->payload_checksum == b->payload_checksum;
}

bool benchmark_had_bad_message(const Benchmark *benchmark) {
    return benchmark->status == RUN_WRONG &&
           answers_are_equal(&benchmark->answer, &benchmark->expected);
}

bool benchmark_is_suite_prediction(const Benchmark *benchmark) {
    return benchmark->predicted && strstr(benchmark->name, SUITE_PREDICTION_PART "/");
}

const Benchmark *benchmarks_find(const Benchmarks *benchmarks, const char *name) {
    for (size_t i = 0; i < benchmarks->count; i++) {
        if (strcmp(benchmarks->items[i]->name, name) == 0) {
            return benchmarks->items[i];
        }
    }
    return NULL;
}

static bool starts_with(const char *text, const char *prefix) {
    return prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}

char *benchmark_name_without(const Benchmark *benchmark, const char *first, const char *second) {
    Text kept = {0};
    text_add(&kept, "", 0);
    for (const char *part = benchmark->name; *part;) {
        size_t length = 1 + strcspn(part + 1, "/");
        bool is_dropped =
            *part == '/' && (starts_with(part + 1, first) || starts_with(part + 1, second));
        text_add(&kept, part, is_dropped ? 0 : length);
        part += length;
    }
    return kept.data;
}

char *benchmark_job_name(const Benchmark *benchmark, const char *varying) {
    char *part = benchmark->strategy ? memory_printf("%s/ranks:", benchmark->strategy) : NULL;
    char *name = benchmark_name_without(benchmark, part, varying);
    free(part);
    return name;
}

Spread spread_with(Spread spread, double value, bool is_first) {
    return (Spread){is_first ? value : fmin(spread.min, value), fmax(spread.max, value),
                    spread.sum + value};
}

Spread execution_spread(const Execution *execution, size_t offset) {
    Spread spread = {0};
    for (size_t i = 0; i < execution->per_rank.count; i++) {
        const char *rank = (const char *)&execution->per_rank.items[i];
        spread = spread_with(spread, (double)*(const uint64_t *)(rank + offset), i == 0);
    }
    return spread;
}

Spread execution_phase_spread(const Execution *execution, Phase phase) {
    Spread spread = {0};
    for (size_t i = 0; i < execution->per_rank.count; i++) {
        spread = spread_with(spread, execution->per_rank.items[i].phase_seconds[phase], i == 0);
    }
    return spread;
}

Spread operator_seconds(const OperatorRecord *op) {
    Spread spread = {0};
    for (size_t i = 0; i < op->execution.per_rank.count; i++) {
        spread = spread_with(spread, op->execution.per_rank.items[i].seconds, i == 0);
    }
    return spread;
}

uint64_t rank_load(const RankRecord *rank) {
    return rank->left_rows + rank->right_rows + rank->output_rows;
}

size_t execution_busiest_rank(const Execution *execution) {
    const RankRecords *ranks = &execution->per_rank;
    size_t busiest = 0;
    for (size_t rank = 0; rank < ranks->count; rank++) {
        busiest =
            rank_load(&ranks->items[rank]) > rank_load(&ranks->items[busiest]) ? rank : busiest;
    }
    return busiest;
}

bool benchmark_name_next_option(const char **at, Span *label, Span *value) {
    while ((*at = strchr(*at, '/'))) {
        const char *part = ++*at;
        *label = (Span){part, strcspn(part, ":/")};
        if (part[label->length] == ':') {
            const char *start = part + label->length + 1;
            *value = (Span){start, strcspn(start, "/")};
            return true;
        }
    }
    return false;
}

double benchmark_name_number(const char *name, const char *label) {
    for (Span own, value; benchmark_name_next_option(&name, &own, &value);) {
        if (span_equals(own, label)) {
            return strtod(value.data, NULL);
        }
    }
    return NAN;
}
