#include "harness/results/result_file.h"

#include "harness/host/whole_file.h"
#include "harness/results/samples.h"
#include "kernels/base/memory.h"
#include "kernels/base/meter.h"
#include "kernels/base/numbers.h"
#include "kernels/base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *result_records(const json_t *result) {
    json_t *records = json_array();
    json_array_extend(records, json_object_get(result, "joins"));
    json_array_extend(records, json_object_get(result, "kernels"));
    return records;
}

json_t *result_new(json_t *context) {
    return json_pack("{so s[] si sb s[]}", "context", context, "benchmarks", "format_version",
                     FORMAT_VERSION, "complete", false, "joins");
}

json_t *result_find(const json_t *records, const char *name) {
    for (size_t i = 0; i < json_array_size(records); i++) {
        if (text_at_is(json_array_get(records, i), "name", name)) {
            return json_array_get(records, i);
        }
    }
    return NULL;
}

bool record_is_timed(const json_t *record) {
    return text_at_is(record, "status", "ok") &&
           json_array_size(json_object_get(record, "seconds")) > 0;
}

double record_phase_seconds(const json_t *record, const char *phase) {
    Samples rounds = {0};
    for (size_t i = 0; i < json_array_size(json_object_get(record, "rounds")); i++) {
        samples_add(&rounds,
                    number_at(json_object_get(json_array_get(json_object_get(record, "rounds"), i),
                                              "phase_seconds"),
                              phase));
    }
    double seconds =
        rounds.count
            ? samples_median(&rounds)
            : fmax(spread_of(json_object_get(record, "per_rank"), "phase_seconds", phase).max,
                   number_at(json_object_get(record, "phase_seconds"), phase));
    free(rounds.values);
    return seconds;
}

/* What `compare` needs of one round: the repetitions within it are too alike to count separately.
 */
static json_t *describe_round(const json_t *record) {
    json_t *round = json_pack("{sI sf}", "repetitions",
                              (json_int_t)json_array_size(json_object_get(record, "seconds")),
                              "median_seconds", json_median(json_object_get(record, "seconds")));
    json_object_set(round, "copy_seconds", json_object_get(record, "copy_seconds"));
    for (Phase phase = 0; phase < PHASES; phase++) {
        double seconds = record_phase_seconds(record, phase_names[phase]);
        if (seconds > 0) {
            set_number(member_or_new(round, "phase_seconds", json_object), phase_names[phase],
                       seconds);
        }
    }
    return round;
}

static void summarise_times(json_t *record) {
    Samples seconds = samples_of(json_object_get(record, "seconds"));
    double median = samples_median(&seconds);
    Interval interval = samples_median_interval(&seconds);
    free(seconds.values);
    set_number(record, "median_seconds", median);
    json_object_set_new(record, "median_interval",
                        json_pack("{sf sf sf}", "low", interval.low, "high", interval.high,
                                  "confidence", interval.confidence));
    set_number(record, "rows_per_second", number_at(record, "input_rows") / median);
    const json_t *rounds = json_object_get(record, "rounds");
    Samples copies = {0};
    for (size_t i = 0; i < json_array_size(rounds); i++) {
        samples_add(&copies, number_at(json_array_get(rounds, i), "copy_seconds"));
    }
    if (samples_median(&copies) > 0) {
        set_number(record, "copy_seconds", samples_median(&copies));
        set_number(record, "copies", median / samples_median(&copies));
    }
    free(copies.values);
}

/* Moves the entries of this name out of Google Benchmark's list, and returns its repetitions. */
static json_t *take_repetitions(json_t *entries, const char *name) {
    json_t *taken = json_array();
    for (size_t i = json_array_size(entries); i-- > 0;) {
        json_t *entry = json_array_get(entries, i);
        if (text_at_is(entry, "run_name", name)) {
            if (text_at_is(entry, "run_type", "iteration")) {
                json_array_insert(taken, 0, entry);
            }
            json_array_remove(entries, i);
        }
    }
    return taken;
}

static double statistic_of(const json_t *repetitions, const char *key, const char *statistic) {
    Samples samples = {0};
    for (size_t i = 0; i < json_array_size(repetitions); i++) {
        samples_add(&samples, number_at(json_array_get(repetitions, i), key));
    }
    double value = strcmp(statistic, "mean") == 0     ? samples_mean(&samples)
                   : strcmp(statistic, "median") == 0 ? samples_median(&samples)
                                                      : sqrt(samples_variance(&samples));
    free(samples.values);
    return value;
}

/* The library sees one round at a time, so its aggregates are redone over all of them. */
static void append_with_aggregates(json_t *entries, json_t *repetitions, size_t family) {
    static const char *const statistics[] = {"mean", "median", "stddev"};
    size_t count = json_array_size(repetitions);
    for (size_t i = 0; i < count; i++) {
        set_count(json_array_get(repetitions, i), "family_index", family);
        set_count(json_array_get(repetitions, i), "repetitions", count);
        set_count(json_array_get(repetitions, i), "repetition_index", i);
    }
    json_array_extend(entries, repetitions);
    for (size_t i = 0; count > 1 && i < LENGTH(statistics); i++) {
        json_t *entry = json_deep_copy(json_array_get(repetitions, 0));
        json_object_set_new(entry, "name",
                            json_sprintf("%s_%s", text_at(entry, "run_name"), statistics[i]));
        json_object_del(entry, "repetition_index");
        set_text(entry, "run_type", "aggregate");
        set_text(entry, "aggregate_name", statistics[i]);
        set_text(entry, "aggregate_unit", "time");
        set_count(entry, "iterations", count);
        set_number(entry, "real_time", statistic_of(repetitions, "real_time", statistics[i]));
        set_number(entry, "cpu_time", statistic_of(repetitions, "cpu_time", statistics[i]));
        json_array_append_new(entries, entry);
    }
}

static void file_report(json_t *result, const json_t *record, json_t *report, size_t family) {
    json_t *entries = json_object_get(result, "benchmarks");
    const char *name = text_at(record, "name");
    json_t *repetitions = take_repetitions(entries, name);
    json_t *added = take_repetitions(json_object_get(report, "benchmarks"), name);
    json_array_extend(repetitions, added);
    if (record_is_timed(record)) {
        append_with_aggregates(entries, repetitions, family);
    }
    json_object_update_missing(json_object_get(result, "context"),
                               json_object_get(report, "context"));
    json_decref(added);
    json_decref(repetitions);
}

json_t *result_add(json_t *result, const char *section, json_t *record, json_t *report) {
    json_t *records = member_or_new(result, section, json_array);
    json_t *round = record_is_timed(record) ? describe_round(record) : NULL;
    json_t *standing = result_find(records, text_at(record, "name"));
    if (!standing) {
        json_array_append(records, standing = record);
    } else if (round && record_is_timed(standing)) {
        json_array_extend(json_object_get(standing, "seconds"), json_object_get(record, "seconds"));
    } else if (record_is_timed(standing)) { /* one failed round fails the benchmark */
        json_object_clear(standing);
        json_object_update(standing, record);
    }
    if (round && record_is_timed(standing)) {
        json_array_append(member_or_new(standing, "rounds", json_array), round);
        summarise_times(standing);
    }
    size_t family =
        strcmp(section, "joins") == 0 ? 0 : json_array_size(json_object_get(result, "joins"));
    for (size_t i = 0; json_array_get(records, i) != standing; i++) {
        family++;
    }
    file_report(result, standing, report, family);
    json_decref(round);
    json_decref(record);
    json_decref(report);
    return standing;
}

Status result_write(const json_t *result, const char *path, Error *error) {
    WholeFile file;
    Error own = {0};
    if (whole_file_open(&file, path, &own) == STATUS_OK) {
        json_dumpf(result, file.stream, JSON_INDENT(1) | JSON_REAL_PRECISION(9));
        fputc('\n', file.stream);
        whole_file_close(&file, &own);
    }
    return own.status == STATUS_OK ? STATUS_OK : error_set(error, own.status, "%s", own.message);
}

static bool starts_with(const char *text, const char *prefix) {
    return prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}

char *record_name_without(const json_t *record, const char *first, const char *second) {
    Text kept = {0};
    text_add(&kept, "", 0);
    for (const char *part = text_at(record, "name"); *part;) {
        size_t length = 1 + strcspn(part + 1, "/");
        bool is_dropped =
            *part == '/' && (starts_with(part + 1, first) || starts_with(part + 1, second));
        text_add(&kept, part, is_dropped ? 0 : length);
        part += length;
    }
    return kept.data;
}

char *record_job_name(const json_t *record) {
    char *part = memory_printf("%s/ranks:", text_at(record, "strategy"));
    char *name = record_name_without(record, part, NULL);
    free(part);
    return name;
}
