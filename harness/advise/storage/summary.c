#include "harness/advise/storage/summary.h"

#include "kernels/base/numbers.h"

#include <stdlib.h>

/* A key whose fullest node has a third more than its share is still preferred to a column of
 * ROLE_POOR. */
static const double MOST_TOLERATED_LOAD = 4.0 / 3;

KeyProfile *summary_add_key(TableSummary *summary, KeyProfile key) {
    LIST_ADD(&summary->keys, key);
    return &summary->keys.items[summary->keys.count - 1];
}

void summary_drop_keys_from(TableSummary *summary, size_t first) {
    while (summary->keys.count > first) {
        key_profile_free(&summary->keys.items[--summary->keys.count]);
    }
}

void summary_free(TableSummary *summary) {
    summary_drop_keys_from(summary, 0);
    strings_free(&summary->names);
    free(summary->table);
    free(summary->columns);
    free(summary->keys.items);
    free(summary->ranking);
}

const KeyProfile *summary_find_key(const TableSummary *summary, const size_t *columns,
                                   size_t count) {
    for (const KeyProfile *key = summary->keys.items;
         key < summary->keys.items + summary->keys.count; key++) {
        if (key->column_count == count &&
            memcmp(key->columns, columns, count * sizeof *columns) == 0) {
            return count ? key : NULL;
        }
    }
    return NULL;
}

Strings summary_key_names(const TableSummary *summary, const KeyProfile *key) {
    Strings names = {0};
    for (size_t part = 0; part < key->column_count; part++) {
        strings_add(&names, span_of(summary->names.items[key->columns[part]]));
    }
    return names;
}

bool summary_is_used(const TableSummary *summary, const KeyProfile *key) {
    bool all = true;
    for (size_t part = 0; part < key->column_count; part++) {
        all &= summary->columns[key->columns[part]].is_used;
    }
    return all;
}

/* The role of the key's worst column. With `trusts_user`, columns that the user named are not
 * counted. */
static ColumnRole role_of(const TableSummary *summary, const KeyProfile *key, bool trusts_user) {
    ColumnRole worst = ROLE_IDENTIFIER;
    for (size_t part = 0; part < key->column_count; part++) {
        const ColumnSummary *column = &summary->columns[key->columns[part]];
        if (column->role > worst && !(trusts_user && column->is_named)) {
            worst = column->role;
        }
    }
    return worst;
}

/* A length or a precision, as in numeric(9,2), is no part of the type. */
static bool type_names_match(const char *a, const char *b) {
    size_t length = strcspn(a, "(");
    const char *a_end = strchr(a, ')'), *b_end = strchr(b, ')');
    return length == strcspn(b, "(") && strncmp(a, b, length) == 0 &&
           (!a_end || !b_end || strcmp(a_end, b_end) == 0);
}

bool summary_types_match(const SqlDialect *dialect, const ColumnSummary *a,
                         const ColumnSummary *b) {
    StoredType type = a->stored.type;
    if (dialect->joins_type_families && type != TYPE_OTHER) {
        return type == b->stored.type || (type_is_integer(type) && type_is_integer(b->stored.type));
    }
    return a->type_name && b->type_name
               ? type_names_match(a->type_name, b->type_name)
               : type == b->stored.type &&
                     (type != TYPE_OTHER || (a->kind == b->kind && a->has_zone == b->has_zone));
}

bool summary_is_nearly_even(const KeyProfile *key) {
    Layout layout = key->layout;
    double dealt = (double)divide_up(layout.partitions, layout.nodes) * layout.nodes;
    return key->is_good ||
           ((key->is_placement || key->verdict == VERDICT_SUITABLE) &&
            key_profile_load(key) <= MOST_TOLERATED_LOAD * dealt / layout.partitions);
}

KeyGrade summary_grade(const TableSummary *summary, const KeyProfile *key) {
    const SqlDialect *dialect = summary_dialect(summary);
    ColumnRole role = role_of(summary, key, true);
    if (key->is_placement || role == ROLE_UNFIT ||
        (dialect->has_one_key_column && key->column_count > 1) ||
        (dialect->refuses_null_keys && key->nulls > 0)) {
        return GRADE_NONE;
    }
    if (key->is_good) {
        return role == ROLE_POOR ? GRADE_LAST_RESORT : GRADE_EVEN;
    }
    return role != ROLE_POOR && summary_is_nearly_even(key) ? GRADE_NEARLY_EVEN : GRADE_NONE;
}

/* Among even keys the differences in skew are noise, so the later criteria decide. */
static int compare_keys(const void *a, const void *b, void *context) {
    const TableSummary *summary = context;
    enum { CRITERIA = 11 };
    double scores[2][CRITERIA];
    const size_t indexes[] = {*(const size_t *)a, *(const size_t *)b};
    for (size_t i = 0; i < 2; i++) {
        const KeyProfile *key = &summary->keys.items[indexes[i]];
        ColumnRole role = key->is_placement ? ROLE_PLAIN : role_of(summary, key, false);
        double distinct = key->is_exact ? (double)key->distinct : 0.97 * (double)key->distinct;
        double own[CRITERIA] = {key->is_placement && summary->lists_placement_last,
                                !key->is_good,
                                key->is_good ? 0 : key->verdict,
                                key->is_good ? 0 : key_profile_load(key),
                                !summary_is_used(summary, key),
                                role < ROLE_POOR ? ROLE_PLAIN : role,
                                (double)key->column_count,
                                key->is_placement ? ROLE_POOR : role,
                                key->nulls > 0,
                                -distinct,
                                (double)indexes[i]};
        memcpy(scores[i], own, sizeof own);
    }
    size_t at = 0;
    while (at < CRITERIA - 1 && scores[0][at] == scores[1][at]) {
        at++;
    }
    return (scores[0][at] > scores[1][at]) - (scores[0][at] < scores[1][at]);
}

void summary_rank(TableSummary *summary) {
    summary->ranking = memory_resize(summary->ranking, summary->keys.count, sizeof(size_t));
    for (size_t i = 0; i < summary->keys.count; i++) {
        summary->ranking[i] = i;
    }
    qsort_r(summary->ranking, summary->keys.count, sizeof(size_t), compare_keys, summary);
}

const KeyProfile *summary_best(const TableSummary *summary) {
    const KeyProfile *best = NULL;
    KeyGrade best_grade = GRADE_NONE;
    for (size_t i = 0; i < summary->keys.count; i++) {
        const KeyProfile *key = &summary->keys.items[summary->ranking[i]];
        KeyGrade grade = summary_grade(summary, key);
        best = grade < best_grade ? key : best;
        best_grade = grade < best_grade ? grade : best_grade;
    }
    return best;
}

bool summary_has_even_key(const TableSummary *summary) {
    const KeyProfile *best = summary_best(summary);
    return best && summary_grade(summary, best) == GRADE_EVEN;
}
