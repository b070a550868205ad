/* The part of result_file.h that reads. What it lets through, the other commands can rely on. */
#include "harness/results/result_file.h"

#include "kernels/base/numbers.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *const SECTIONS[] = {"joins", "kernels"};

static bool all_times(const json_t *array) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        if (!(json_number_value(item) > 0)) {
            return false;
        }
    }
    return true;
}

static const char *missing_from_ranks(const json_t *record) {
    static const char *const counts[] = {"left_rows", "right_rows", "output_rows", "bytes_sent",
                                         "peak_join_bytes"};
    const json_t *ranks = json_object_get(record, "per_rank");
    if (json_array_size(ranks) == 0 || json_array_size(ranks) != count_at(record, "ranks")) {
        return "per_rank";
    }
    for (size_t rank = 0; rank < json_array_size(ranks); rank++) {
        for (size_t i = 0; i < LENGTH(counts); i++) {
            if (!json_is_number(json_object_get(json_array_get(ranks, rank), counts[i]))) {
                return counts[i];
            }
        }
    }
    return NULL;
}

/* The first member that is missing or makes no sense, or NULL. */
static const char *damaged_member(const json_t *record, bool is_join) {
    static const char *const texts[] = {"name", "status", "workload", "type", "strategy"};
    for (size_t i = 0; i < (is_join ? LENGTH(texts) : 2); i++) {
        if (!json_is_string(json_object_get(record, texts[i]))) {
            return texts[i];
        }
    }
    if (!text_at_is(record, "status", "ok")) {
        return NULL;
    }
    const json_t *seconds = json_object_get(record, "seconds");
    if (!flag_at(record, "predicted") && (json_array_size(seconds) == 0 || !all_times(seconds))) {
        return "seconds";
    }
    if (is_join && !json_is_number(json_object_get(record, "load_ratio"))) {
        return "load_ratio";
    }
    return is_join ? missing_from_ranks(record) : NULL;
}

static Status check(const json_t *result, const char *path, Error *error) {
    uint64_t version = count_at(result, "format_version");
    if (version > FORMAT_VERSION) {
        return error_set(error, STATUS_BAD_INPUT,
                         "%s has format_version %" PRIu64
                         ", and this skewbench reads up to %d; upgrade it",
                         path, version, FORMAT_VERSION);
    }
    if (version == 0 || !json_is_array(json_object_get(result, "joins"))) {
        return error_set(error, STATUS_BAD_INPUT,
                         "%s is not a result of join, predict or suite: it has no '%s'", path,
                         version ? "joins" : "format_version");
    }
    for (size_t section = 0; section < LENGTH(SECTIONS); section++) {
        const json_t *records = json_object_get(result, SECTIONS[section]);
        for (size_t i = 0; i < json_array_size(records); i++) {
            const char *member = damaged_member(json_array_get(records, i), section == 0);
            if (member) {
                return error_set(error, STATUS_BAD_INPUT,
                                 "%s is damaged: %s[%zu] has no valid '%s'", path,
                                 SECTIONS[section], i, member);
            }
        }
    }
    return STATUS_OK;
}

json_t *result_read(const char *path, Error *error) {
    FILE *file = fopen(path, "r");
    if (!file) {
        error_set(error, STATUS_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    json_error_t problem;
    json_t *result = json_loadf(file, 0, &problem);
    fclose(file);
    if (!result) {
        error_set(error, STATUS_BAD_INPUT, "%s, line %d: damaged, or not JSON: %s", path,
                  problem.line, problem.text);
    } else if (check(result, path, error) != STATUS_OK) {
        json_decref(result);
        result = NULL;
    }
    return result;
}
