/* The first pass profiles the keys asked for, or every column. More passes follow only when none of
 * those is even: over every column, and then over a few combinations of columns. */
#include "harness/advise/storage/inspection.h"

#include "datasets/keys/null_question.h"
#include "harness/advise/storage/columns.h"
#include "kernels/base/memory.h"

#include <stdlib.h>
#include <string.h>

static Status open_file(const Inspection *inspection, TableFile *file, Error *error) {
    return table_file_open(file, inspection->path, inspection->name,
                           &inspection->request->file_options, &inspection->wanted, error);
}

/* A column is read as a join with itself would read it. Returns whether that makes a difference
 * from the first pass, which hoped for plain numbers and took anything else as it is. */
static bool settle_reading(const Inspection *inspection, const ColumnType *type,
                           KeyReading *reading) {
    KeyReading hoped = *reading;
    *reading = reading_alone(type, inspection->notation, (KeyType)inspection->request->key_type);
    bool merged_wrongly =
        hoped.kind == KIND_NUMBER && reading->kind != KIND_NUMBER && type->respells;
    return merged_wrongly || !reading_is_plain(reading) ||
           (reading->kind == KIND_NUMBER && type->others) ||
           (type->bare_words & reading->bare_nulls) || (type->quoted_words & reading->quoted_nulls);
}

/* Returns whether the pass must be repeated. */
static bool settle_readings(Inspection *inspection) {
    bool changed = false;
    for (size_t column = 0; column < inspection->columns.count; column++) {
        const ColumnType *type = &inspection->types[column];
        if (!inspection->is_settled[column] && type->numbers + type->others > 0) {
            changed |= settle_reading(inspection, type, &inspection->readings[column]);
            inspection->is_settled[column] = true;
        }
    }
    return changed;
}

/* What a join of the column with itself would ask, or NULL. */
static char *doubt_about_nulls(const Inspection *inspection, size_t column) {
    const ColumnType *type = &inspection->types[column];
    ColumnPair pair =
        column_pair(type, type, (Notation[]){inspection->notation, inspection->notation},
                    (KeyType)inspection->request->key_type);
    KeyReading readings[2];
    readings_strict(&pair, readings);
    WordSet words = reading_doubtful_words(&pair, readings, 0);
    char *question =
        words ? null_question(words, words, column_type_idly_quoted(type))
              : null_question_about_strays(type, type, &inspection->request->file_options);
    if (!question) {
        return NULL;
    }
    char *doubt =
        memory_printf("%s, column %s: %s", inspection->name,
                      span_shown(span_of(inspection->columns.items[column]), 40).text, question);
    free(question);
    return doubt;
}

static void describe(Inspection *inspection, const TableFile *file) {
    Text note = {0};
    table_file_describe(file, &note);
    words_free(&inspection->notes);
    words_add(&inspection->notes, span_of(note.data));
    note.length = 0;
    if (inspection->scan.count_column == NO_COLUMN && table_file_hint_at_counts(file, &note)) {
        words_add(&inspection->notes, span_of(note.data));
    }
    for (size_t column = 0; column < file->columns.count; column++) {
        if (inspection->is_nested[column]) {
            note.length = 0;
            text_printf(&note, "%s: column %s is nested, so it is no candidate", file->name,
                        span_shown(span_of(file->columns.items[column]), 40).text);
            words_add(&inspection->notes, span_of(note.data));
        }
    }
    free(note.data);
    for (size_t column = 0;
         inspection->request->key_type == KEY_TYPE_DETECT && column < file->columns.count;
         column++) {
        column_type_explain(&inspection->types[column], file, file->columns.items[column],
                            &inspection->notes);
        char *doubt = doubt_about_nulls(inspection, column);
        if (doubt) {
            words_add(&inspection->notes, span_of(doubt));
        }
        free(doubt);
    }
}

/* Profiles the keys from `first` on. */
static Status run_pass(Inspection *inspection, size_t first, RowSample *sample, Error *error) {
    Scan scan = inspection->scan;
    scan.keys = inspection->keys + first;
    scan.key_count = inspection->key_count - first;
    scan.sample = sample;
    bool counts_periods =
        first == 0 && (scan.period_column != NO_COLUMN || scan.predicate_count > 0);
    scan.periods = counts_periods ? &inspection->periods : NULL;
    scan.stored_by = counts_periods ? inspection_stored_by(inspection) : NULL;
    for (bool must_repeat = true; must_repeat && error->status == STATUS_OK;) {
        memset(inspection->types, 0, inspection->columns.count * sizeof(ColumnType));
        if (counts_periods) {
            periods_free(&inspection->periods);
        }
        if (sample) {
            sample->count = sample->zeros = 0;
        }
        TableFile file;
        if (open_file(inspection, &file, error) == STATUS_OK &&
            scan_table(&file, &scan, error) == STATUS_OK) {
            must_repeat = settle_readings(inspection) || inspection->placing.is_stale;
        }
        if (error->status == STATUS_OK && first == 0) {
            describe(inspection, &file);
        }
        table_file_close(&file);
    }
    for (size_t i = 0; i < scan.key_count; i++) {
        for (size_t part = 0; part < scan.keys[i].column_count; part++) {
            size_t column = scan.keys[i].columns[part];
            scan.keys[i].has_fractions |= inspection->types[column].has_fractions;
            scan.keys[i].has_text |= inspection->readings[column].kind != KIND_NUMBER;
        }
    }
    return error->status;
}

bool inspection_is_used(const Inspection *inspection, const KeyProfile *key) {
    bool all = true;
    for (size_t part = 0; part < key->column_count; part++) {
        all &= inspection->is_used[key->columns[part]];
    }
    return all;
}

/* Among good keys the differences in evenness are noise, so other virtues decide. */
static int compare_keys(const void *a, const void *b, void *context) {
    const Inspection *inspection = context;
    enum { CRITERIA = 9 };
    double scores[2][CRITERIA];
    const size_t indexes[] = {*(const size_t *)a, *(const size_t *)b};
    for (size_t i = 0; i < 2; i++) {
        const KeyProfile *key = &inspection->keys[indexes[i]];
        double distinct = key->is_exact ? (double)key->distinct : 0.97 * (double)key->distinct;
        double own[CRITERIA] = {!key->is_good,
                                key->verdict,
                                key->is_good ? 0 : key->evenness.idle_fraction,
                                !inspection_is_used(inspection, key),
                                (double)key->column_count,
                                key->has_fractions,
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

static void rank_keys(Inspection *inspection) {
    inspection->ranking = memory_resize(inspection->ranking, inspection->key_count, sizeof(size_t));
    for (size_t i = 0; i < inspection->key_count; i++) {
        inspection->ranking[i] = i;
    }
    qsort_r(inspection->ranking, inspection->key_count, sizeof(size_t), compare_keys, inspection);
}

const KeyProfile *inspection_best(const Inspection *inspection) {
    for (size_t i = 0; i < inspection->key_count; i++) {
        if (!inspection->keys[inspection->ranking[i]].is_placement) {
            return &inspection->keys[inspection->ranking[i]];
        }
    }
    return NULL;
}

const KeyProfile *inspection_stored_by(const Inspection *inspection) {
    size_t first = inspection->keys[0].is_placement;
    return first < inspection->asked_count ? &inspection->keys[first] : NULL;
}

static bool has_good_key(const Inspection *inspection) {
    const KeyProfile *best = inspection_best(inspection);
    return best && best->is_good;
}

static void drop_keys_from(Inspection *inspection, size_t first) {
    while (inspection->key_count > first) {
        key_profile_free(&inspection->keys[--inspection->key_count]);
    }
}

/* A search that meets a column it cannot read says so, and leaves what was asked for standing. */
static bool search_pass(Inspection *inspection, size_t first, RowSample *sample) {
    Error error = {0};
    if (first < inspection->key_count && run_pass(inspection, first, sample, &error) != STATUS_OK) {
        char *note = memory_printf("could not look for a better key: %s", error.message);
        words_add(&inspection->notes, span_of(note));
        free(note);
        drop_keys_from(inspection, first);
    }
    rank_keys(inspection);
    return error.status == STATUS_OK;
}

static void try_combinations(Inspection *inspection, const RowSample *sample) {
    size_t *columns = memory_new(inspection->key_count + 1, sizeof *columns);
    size_t count = 0;
    for (int used = 1; used >= 0; used--) {
        for (size_t i = 0; i < inspection->key_count; i++) {
            const KeyProfile *key = &inspection->keys[inspection->ranking[i]];
            columns[count] = key->columns[0];
            count += key->column_count == 1 && !key->is_placement &&
                     inspection_is_used(inspection, key) == used;
        }
    }
    KeyProfile combinations[COMBINATIONS];
    size_t first = inspection->key_count;
    for (size_t i = 0, found = combine_columns(sample, columns, count, combinations); i < found;
         i++) {
        columns_add_key(inspection, combinations[i]);
    }
    free(columns);
    search_pass(inspection, first, NULL);
    size_t kept = first;
    while (kept < inspection->key_count && !inspection->keys[kept++].is_good) {
    }
    drop_keys_from(inspection, kept);
    rank_keys(inspection);
}

/* A key that the user names is read as join reads it, so the same doubt stops both. */
static Status check_named_keys(const Inspection *inspection, Error *error) {
    for (size_t i = 0; inspection->request->keys.count && i < inspection->asked_count; i++) {
        const KeyProfile *key = &inspection->keys[i];
        for (size_t part = 0; part < key->column_count && !key->is_placement; part++) {
            char *doubt = doubt_about_nulls(inspection, key->columns[part]);
            if (doubt) {
                error_set(error, STATUS_BAD_INPUT, "%s", doubt);
            }
            free(doubt);
        }
    }
    return error->status;
}

static Status profile_keys(Inspection *inspection, Error *error) {
    bool chooses = inspection->request->keys.count == 0;
    RowSample sample = row_sample_open(inspection->columns.count);
    inspection->asked_count = inspection->key_count;
    if (run_pass(inspection, 0, &sample, error) == STATUS_OK &&
        check_named_keys(inspection, error) == STATUS_OK) {
        rank_keys(inspection);
        periods_sort(&inspection->periods);
        bool readable = true;
        if (!has_good_key(inspection) && !chooses) {
            inspection_add_all_columns(inspection);
            readable = search_pass(inspection, inspection->asked_count, &sample);
        }
        if (!has_good_key(inspection) && readable) {
            try_combinations(inspection, &sample);
        }
        inspection->asked_count = chooses ? inspection->key_count : inspection->asked_count;
    }
    free(sample.rows);
    return error->status;
}

Status inspection_run(Inspection *inspection, const InspectRequest *request, const char *path,
                      Error *error) {
    *inspection =
        (Inspection){.request = request,
                     .table = request->table_name ? memory_printf("%s", request->table_name)
                                                  : table_file_table_name(path),
                     .name = source_name(path),
                     .path = source_make_rereadable(path, error)};
    for (size_t i = 0; i < request->keys.count; i++) {
        words_add_list(&inspection->wanted, request->keys.items[i]);
    }
    words_add_list(&inspection->wanted, request->flags.count_column);
    words_add_list(&inspection->wanted, request->flags.node_column);
    words_add_list(&inspection->wanted, request->period_column);
    TableFile file = {0};
    if (error->status == STATUS_OK && open_file(inspection, &file, error) == STATUS_OK) {
        columns_choose(inspection, &file, error);
    }
    table_file_close(&file);
    return error->status == STATUS_OK ? profile_keys(inspection, error) : error->status;
}

void inspection_close(Inspection *inspection) {
    drop_keys_from(inspection, 0);
    words_free(&inspection->wanted);
    words_free(&inspection->predicate_values);
    words_free(&inspection->columns);
    words_free(&inspection->notes);
    profile_placing_close(&inspection->placing);
    periods_free(&inspection->periods);
    free(inspection->keys);
    free(inspection->ranking);
    free(inspection->table);
    free(inspection->path);
    free(inspection->readings);
    free(inspection->is_settled);
    free(inspection->is_used);
    free(inspection->is_nested);
    free(inspection->types);
    free(inspection->predicates);
}
