/* The columns that joins use are always profiled, since advice depends on them. While no key is
 * even, the other columns follow, and then a few combinations. */
#include "harness/advise/storage/inspection.h"

#include <math.h>
#include <stdlib.h>

static bool try_pass(Inspection *inspection, size_t first, RowSample *sample, Error *error) {
    if (first < inspection->summary.keys.count &&
        inspection_pass(inspection, first, sample, error) != STATUS_OK) {
        summary_drop_keys_from(&inspection->summary, first);
    }
    return error->status == STATUS_OK;
}

/* Finds the first unreadable column by bisection, and leaves it out. */
static void leave_out_unreadable(Inspection *inspection, const KeyProfile *keys, size_t count,
                                 Error *error) {
    TableSummary *summary = &inspection->summary;
    size_t first = summary->keys.count;
    while (count > 1) {
        size_t half = count / 2;
        for (size_t i = 0; i < half; i++) {
            summary_add_key(summary, keys[i]);
        }
        Error of_half = {0};
        bool is_readable = try_pass(inspection, first, NULL, &of_half);
        summary_drop_keys_from(summary, first);
        *error = is_readable ? *error : of_half;
        keys += is_readable ? half : 0;
        count = is_readable ? count - half : half;
    }
    inspection->is_left_out[keys->columns[0]] = summary->has_more_columns = true;
    char *note = memory_printf("column %s is no candidate: %s",
                               span_shown(span_of(summary->names.items[keys->columns[0]]), 40).text,
                               error->message);
    LIST_ADD(&inspection->notes, note);
}

/* Profiles single columns. Gives up after MOST_UNREADABLE of them turn out to be unreadable. */
static bool try_columns(Inspection *inspection, bool only_used, RowSample *sample) {
    enum { MOST_UNREADABLE = 8 };
    TableSummary *summary = &inspection->summary;
    size_t first = summary->keys.count;
    bool is_read = false;
    for (int tries = 0; tries <= MOST_UNREADABLE && !is_read; tries++) {
        columns_add_singles(inspection, only_used);
        size_t count = summary->keys.count - first;
        KeyProfile *keys = memory_new(count, sizeof *keys);
        memcpy(keys, summary->keys.items + first, count * sizeof *keys);
        Error error = {0};
        is_read = try_pass(inspection, first, sample, &error);
        if (!is_read) {
            leave_out_unreadable(inspection, keys, count, &error);
        }
        free(keys);
    }
    summary_rank(summary);
    return is_read;
}

/* Combinations with a poor column are tried only if `allows_poor`. */
static void try_combinations(Inspection *inspection, const RowSample *sample, bool allows_poor) {
    TableSummary *summary = &inspection->summary;
    size_t *columns = memory_new(summary->keys.count + 1, sizeof *columns);
    size_t count = 0;
    bool has_poor = false;
    for (int used = 1; used >= 0; used--) {
        for (size_t i = 0; i < summary->keys.count; i++) {
            const KeyProfile *key = &summary->keys.items[summary->ranking[i]];
            const ColumnSummary *column = &summary->columns[key->columns[0]];
            ColumnRole role = column->is_named ? ROLE_PLAIN : column->role;
            columns[count] = key->columns[0];
            has_poor |= role == ROLE_POOR;
            count += key->column_count == 1 && !key->is_placement && column->is_used == used &&
                     role <= (allows_poor ? ROLE_POOR : ROLE_PLAIN);
        }
    }
    KeyProfile combinations[COMBINATIONS];
    size_t first = summary->keys.count;
    size_t found =
        allows_poor && !has_poor ? 0 : combine_columns(sample, columns, count, combinations);
    for (size_t i = 0; i < found; i++) {
        summary_add_key(summary, combinations[i]);
    }
    free(columns);
    summary->has_more_columns |= !try_pass(inspection, first, NULL, &(Error){0});
    size_t kept = first;
    while (kept < summary->keys.count && !summary->keys.items[kept++].is_good) {
    }
    summary_drop_keys_from(summary, kept);
    summary_rank(summary);
}

/* A placement follows a column if rows with equal values always share a node, more often than
 * chance explains. If several columns qualify, the one with the fewest values is the key, since the
 * others depend on it. */
static void find_placing_column(Inspection *inspection, const RowSample *sample, size_t first) {
    TableSummary *summary = &inspection->summary;
    const KeyProfile *now = summary->keys.items;
    double together = 0; /* the chance that two rows share a node */
    for (uint32_t node = 0; node < now->layout.nodes && now->rows; node++) {
        together += pow((double)now->node_rows[node] / (double)now->rows, 2);
    }
    for (size_t i = first; now->is_placement && i < summary->keys.count; i++) {
        const KeyProfile *key = &summary->keys.items[i];
        const KeyProfile *known = summary->placing_column
                                      ? summary_single_key(summary, summary->placing_column - 1)
                                      : NULL;
        if (key->column_count == 1 && !key->is_placement &&
            (!known || key->distinct < known->distinct) &&
            pow(together, (double)row_sample_repeats(sample, key->columns[0], now->columns[0])) <
                1e-6) {
            summary->placing_column = key->columns[0] + 1;
        }
    }
}

void inspection_search_keys(Inspection *inspection, RowSample *sample) {
    TableSummary *summary = &inspection->summary;
    find_placing_column(inspection, sample, 0);
    size_t first = summary->keys.count;
    bool is_read = try_columns(inspection, true, sample);
    find_placing_column(inspection, sample, first);
    if (is_read && !summary_has_even_key(summary)) {
        first = summary->keys.count;
        is_read = try_columns(inspection, false, sample);
        find_placing_column(inspection, sample, first);
    }
    if (is_read && !summary_dialect(summary)->has_one_key_column) {
        if (!summary_has_even_key(summary)) {
            try_combinations(inspection, sample, false);
        }
        if (!summary_best(summary)) {
            try_combinations(inspection, sample, true);
        }
    }
    if (inspection->request.keys.count == 0) {
        summary->asked_count = summary->keys.count;
    }
}
