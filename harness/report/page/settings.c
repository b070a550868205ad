#include "harness/report/page/settings.h"

#include "harness/results/benchmark.h"
#include "harness/results/context.h"

#include <math.h>
#include <stdlib.h>

static bool has_measurements(const Result *result) {
    bool has = false;
    for (size_t i = 0; i < result->benchmarks.count; i++) {
        has |= !result->benchmarks.items[i]->predicted;
    }
    return has;
}

/* `contexts` has one for each result. */
static Strings labels_of(const Results *results, const Context *contexts) {
    LIST(const Context *) distinct = {0};
    size_t *numbers = memory_new(results->count, sizeof *numbers);
    for (size_t run = 0; run < results->count; run++) {
        while (numbers[run] < distinct.count &&
               !context_same_setting(distinct.items[numbers[run]], &contexts[run])) {
            numbers[run]++;
        }
        if (numbers[run] == distinct.count && has_measurements(&results->items[run])) {
            LIST_ADD(&distinct, &contexts[run]);
        }
    }
    Strings words = {0};
    for (size_t i = 0; i < distinct.count; i++) {
        LIST_ADD(&words, context_setting_label(distinct.items[i], distinct.items, distinct.count));
    }
    Strings labels = {0};
    for (size_t run = 0; run < results->count; run++) {
        LIST_ADD(&labels, text_copy(numbers[run] < words.count ? words.items[numbers[run]] : ""));
    }
    strings_free(&words);
    free(numbers);
    free(distinct.items);
    return labels;
}

/* Borrows from the context. What a batch system grants a launch depends on its size, so the counts
 * of cores and caches go too. */
static Context platform_of(const Context *context, HostRecord *host) {
    *host = (HostRecord){.cpu = context->hosts.items[0].cpu};
    return (Context){.build = context->build,
                     .emulated_cluster =
                         context->emulated_cluster ? (char *)link_name(context) : NULL,
                     .hosts = {host, 1, 1},
                     .environment = context->environment};
}

char *setting_links_label(const ForecastRecord *forecast) {
    return memory_printf("links of %.3g Gbit/s and %.3g us", forecast->link_rate,
                         forecast->link_latency);
}

static bool predicts_links(const Benchmark *record) {
    return record->predicted && record->execution.forecast.link_rate > 0;
}

/* A prediction for nodes that share a host has no link, but belongs with those of its job on more
 * nodes. Returns one of those, or else the record. */
static const Benchmark *with_links(const Benchmarks *records, const Benchmark *record) {
    char *job = benchmark_job_name(record, "ranks:");
    for (size_t i = 0; i < records->count && !predicts_links(record); i++) {
        if (predicts_links(records->items[i])) {
            char *other = benchmark_job_name(records->items[i], "ranks:");
            record = strcmp(job, other) == 0 ? records->items[i] : record;
            free(other);
        }
    }
    free(job);
    return record;
}

/* A rate that the user gave is in the record's name. */
static char *forecast_label(const Benchmark *record) {
    const ForecastRecord *forecast = &record->execution.forecast;
    if (!predicts_links(record)) {
        return text_copy("");
    }
    return isnan(benchmark_name_number(record->name, "link"))
               ? setting_links_label(forecast)
               : memory_printf("a latency of %.3g us", forecast->link_latency);
}

static void add_predictions(SettingLabels *settings, const Benchmarks *records) {
    for (size_t i = 0; i < records->count; i++) {
        if (records->items[i]->predicted) {
            key_index_add(&settings->predictions, (uintptr_t)records->items[i]);
            LIST_ADD(&settings->forecasts, forecast_label(with_links(records, records->items[i])));
        }
    }
}

SettingLabels setting_labels_of(const Results *results) {
    SettingLabels settings = {0};
    Context *contexts = memory_new(results->count, sizeof *contexts);
    HostRecord *hosts = memory_new(results->count, sizeof *hosts);
    for (size_t run = 0; run < results->count; run++) {
        contexts[run] = results->items[run].context;
        add_predictions(&settings, &results->items[run].benchmarks);
    }
    settings.settings = labels_of(results, contexts);
    for (size_t run = 0; run < results->count; run++) {
        contexts[run] = platform_of(&results->items[run].context, &hosts[run]);
    }
    settings.platforms = labels_of(results, contexts);
    free(hosts);
    free(contexts);
    return settings;
}

void setting_labels_free(SettingLabels *settings) {
    strings_free(&settings->settings);
    strings_free(&settings->platforms);
    strings_free(&settings->forecasts);
    key_index_free(&settings->predictions);
}

static const char *label_in(const SettingLabels *settings, const Strings *measured,
                            const Benchmark *record) {
    return record->predicted ? settings->forecasts
                                   .items[key_index_find(&settings->predictions, (uintptr_t)record)]
                             : measured->items[record->run];
}

const char *setting_label(const SettingLabels *settings, const Benchmark *record) {
    return label_in(settings, &settings->settings, record);
}

const char *setting_platform_label(const SettingLabels *settings, const Benchmark *record) {
    return label_in(settings, &settings->platforms, record);
}
