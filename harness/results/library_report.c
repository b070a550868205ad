/* Passes Google Benchmark's own report through to the result file, for tools such as its
 * compare.py. */
#include "harness/results/json.h"

#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void library_report_add(Result *result, const Benchmark *benchmark, const char *text) {
    json_t *report = text ? json_loads(text, 0, NULL) : NULL;
    if (!report) {
        return;
    }
    if (!result->library_report) {
        result->library_report =
            json_pack("{sO s{}}", "context", json_object_get(report, "context"), "repetitions");
    }
    json_t *by_name = json_object_get(result->library_report, "repetitions");
    if (!json_object_get(by_name, benchmark->name)) {
        json_object_set_new(by_name, benchmark->name, json_array());
    }
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach(json_object_get(report, "benchmarks"), index, entry) {
        if (!json_object_get(entry, "aggregate_name")) {
            json_array_append(json_object_get(by_name, benchmark->name), entry);
        }
    }
    json_decref(report);
}

static json_t *statistic_of(const json_t *repetitions, const char *key, const char *statistic) {
    Samples samples = {0};
    for (size_t i = 0; i < json_array_size(repetitions); i++) {
        LIST_ADD(&samples, json_number_value(json_object_get(json_array_get(repetitions, i), key)));
    }
    double value = strcmp(statistic, "mean") == 0     ? samples_mean(&samples)
                   : strcmp(statistic, "median") == 0 ? samples_median(&samples)
                                                      : sqrt(samples_variance(&samples));
    free(samples.items);
    return json_real(value);
}

/* The library sees one round at a time, so its aggregates are redone over all of them. */
static void append_with_aggregates(json_t *entries, const Benchmark *benchmark, json_t *repetitions,
                                   size_t family) {
    static const char *const statistics[] = {"mean", "median", "stddev"};
    size_t count = json_array_size(repetitions);
    for (size_t i = 0; i < count; i++) {
        json_t *entry = json_array_get(repetitions, i);
        json_object_update_new(entry, json_pack("{sI sI sI}", "family_index", (json_int_t)family,
                                                "repetitions", (json_int_t)count,
                                                "repetition_index", (json_int_t)i));
        for (size_t event = 0; event < benchmark->kernel.counters_per_row.count; event++) {
            const EventRate *rate = &benchmark->kernel.counters_per_row.items[event];
            json_object_set_new(entry, rate->event, json_real(rate->count));
        }
    }
    json_array_extend(entries, repetitions);
    for (size_t i = 0; count > 1 && i < LENGTH(statistics); i++) {
        json_t *entry = json_copy(json_array_get(repetitions, 0));
        json_object_del(entry, "repetition_index");
        json_object_update_new(
            entry,
            json_pack("{ss++ ss ss ss sI so so}", "name", benchmark->name, "_", statistics[i],
                      "run_type", "aggregate", "aggregate_name", statistics[i], "aggregate_unit",
                      "time", "iterations", (json_int_t)count, "real_time",
                      statistic_of(repetitions, "real_time", statistics[i]), "cpu_time",
                      statistic_of(repetitions, "cpu_time", statistics[i])));
        json_array_append_new(entries, entry);
    }
}

void library_report_store(const Result *result, json_t *document) {
    const json_t *by_name = json_object_get(result->library_report, "repetitions");
    json_t *entries = json_array();
    for (size_t i = 0; i < result->benchmarks.count; i++) {
        const Benchmark *benchmark = result->benchmarks.items[i];
        if (benchmark_is_timed(benchmark)) {
            append_with_aggregates(entries, benchmark, json_object_get(by_name, benchmark->name),
                                   i);
        }
    }
    json_object_set_new(document, "benchmarks", entries);
    json_object_update_missing(json_object_get(document, "context"),
                               json_object_get(result->library_report, "context"));
}
