#include "harness/advise/storage/inspection.h"

#include "datasets/statistics/catalog.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>

typedef struct {
    TableSummary *summary;
    const TableStatistics *table;
    TypedColumn *columns;
    Layout layout;
} KeyEstimator;

Status inspection_open_statistics(Inspection *inspection, const InspectRequest *request,
                                  const TableStatistics *table, Error *error) {
    *inspection = inspection_start(request);
    TableSummary *summary = &inspection->summary;
    summary->is_estimate = true;
    summary->columns = memory_new(table->columns.count, sizeof(ColumnSummary));
    inspection->is_left_out = region_new(&inspection->region, table->columns.count * sizeof(bool));
    inspection->scan =
        (ProfileScan){request_layout(request), .count_column = MISSING_COLUMN,
                      .node_column = MISSING_COLUMN, .period_column = MISSING_COLUMN};
    for (size_t column = 0; column < table->columns.count; column++) {
        strings_add(&summary->names, span_of(table->columns.items[column].name));
        inspection->is_left_out[column] =
            column_statistics_need_values(&table->columns.items[column], &(Error){0}) != STATUS_OK;
    }
    NamedTable named = {.name = summary->table, .columns = summary->names};
    Strings used = {0};
    for (size_t i = 0; i < request->used_by.count; i++) {
        csv_add_fields(&used, request->used_by.items[i]);
    }
    for (size_t i = 0; i < used.count; i++) {
        size_t column = named_table_column(&named, used.items[i]);
        if (column == table->columns.count && !request->has_many_tables) {
            named_table_refuse_column(&named, used.items[i], error);
        } else if (column < table->columns.count) {
            summary->columns[column].is_used = true;
        }
    }
    strings_free(&used);
    return error->status;
}

static void estimate(const KeyEstimator *estimator, KeyProfile *key) {
    const TableStatistics *table = estimator->table;
    key->layout = estimator->layout;
    profile_estimate(key, table->rows, estimator->columns, &estimator->summary->database);
    for (size_t column = 0; column < table->columns.count; column++) {
        key->bytes += (uint64_t)((double)table->rows *
                                 column_statistics_bytes(&table->columns.items[column]));
    }
    const TypedColumn *first = &estimator->columns[key->columns[0]];
    columns_describe(estimator->summary, key, &first->seen, first->stored, first->type_name);
}

/* The column with the most distinct values that is not in the key yet, and is fit to be in one. */
static const KeyProfile *richest_column(const TableSummary *summary, const KeyProfile *key) {
    const KeyProfile *richest = NULL;
    for (const KeyProfile *at = summary->keys.items; at < summary->keys.items + summary->keys.count;
         at++) {
        bool is_open = at->column_count == 1 && summary->columns[at->columns[0]].role < ROLE_POOR;
        for (size_t part = 0; part < key->column_count; part++) {
            is_open &= key->columns[part] != at->columns[0];
        }
        richest = is_open && (!richest || at->distinct > richest->distinct) ? at : richest;
    }
    return richest;
}

static void try_combinations(const KeyEstimator *estimator) {
    TableSummary *summary = estimator->summary;
    KeyProfile columns = {0};
    for (const KeyProfile *next = richest_column(summary, &columns);
         next && columns.column_count < MOST_COMBINED; next = richest_column(summary, &columns)) {
        columns.columns[columns.column_count++] = next->columns[0];
        if (columns.column_count > 1) {
            KeyProfile *key = summary_add_key(summary, columns);
            estimate(estimator, key);
            if (key->is_good) {
                return;
            }
            summary_drop_keys_from(summary, summary->keys.count - 1);
        }
    }
}

void inspection_estimate(Inspection *inspection, const TableStatistics *table) {
    TableSummary *summary = &inspection->summary;
    KeyEstimator estimator = {
        summary, table, typed_columns_of(table, &summary->database, inspection->request.key_type),
        inspection->scan.layout};
#pragma omp parallel for schedule(dynamic)
    for (size_t i = 0; i < summary->keys.count; i++) {
        estimate(&estimator, &summary->keys.items[i]);
    }
    summary_rank(summary);
    if (!summary_has_even_key(summary) && !summary_dialect(summary)->has_one_key_column) {
        try_combinations(&estimator);
        summary_rank(summary);
    }
    free(estimator.columns);
}
