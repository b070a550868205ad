#include "harness/advise/inspect.h"

#include "datasets/databases/stored_column.h"
#include "harness/advise/findings.h"
#include "harness/advise/schema/design.h"
#include "harness/advise/storage/inspection.h"

typedef struct {
    GivenTables *tables;
    TableViewer *view;
    InspectResult *result;
} SchemaReview;

/* Tables are ranked by the rows that their fullest node has beyond an even share. */
static double excess_rows(const TableRecord *table) {
    double mean = (double)table->rows / (double)table->current.node_rows.count;
    return table->needs_new_key ? 1 + mean / (1 - table->current.idle_fraction) - mean : 0;
}

static void insert_by_badness(InspectResult *result, const TableRecord *table) {
    LIST_ADD(&result->tables, *table);
    TableRecord *tables = result->tables.items;
    size_t at = result->tables.count - 1;
    for (; at > 0 && excess_rows(&tables[at - 1]) < excess_rows(table); at--) {
        tables[at] = tables[at - 1];
    }
    tables[at] = *table;
}

static void advise_alone(TableRecord *record, const GivenTable *given) {
    const Inspection *inspection = &given->inspection;
    record->replicate = given->storage_kind == STORE_REPLICATED;
    if (record->replicate) {
        findings_add(&record->advice, "keep", "It is on every node: no change needed.");
    } else {
        key_advice_give(record, &inspection->summary, partitioning_design(inspection));
        partitioning_describe(record, inspection);
    }
}

/* `design` is NULL unless the table is joined. */
static void record_table(const SchemaReview *review, const GivenTable *given,
                         const Design *design) {
    InspectResult *result = review->result;
    size_t first_key = result->keys.count;
    TableRecord record = table_record_of(&given->inspection.summary, &result->keys);
    if (design) {
        design_advise(&record, design, (size_t)(given - review->tables->items),
                      &result->design.finding, (uint32_t)review->tables->request.partitions);
        partitioning_judge_count(&record, &given->inspection);
    } else {
        advise_alone(&record, given);
    }
    if (review->view) {
        review->view(&record, result->keys.items + first_key, result->keys.count - first_key,
                     review->tables->request.has_many_tables);
    }
    insert_by_badness(result, &record);
}

static void review_joined(const SchemaReview *review, Error *error) {
    GivenTables *tables = review->tables;
    Design design = {region_new(&tables->region, tables->count * sizeof(DesignedTable)),
                     tables->count, &tables->joins,
                     .replicate_limit = tables->request.replicate_limit};
    for (size_t i = 0; i < tables->count && error->status == STATUS_OK; i++) {
        design.tables[i].keys = &tables->items[i].joined;
        if (tables->items[i].joined.count && given_table_inspect(tables, i, error) == STATUS_OK) {
            design.tables[i].present = design_present_storage(&tables->items[i]);
        }
    }
    if (error->status == STATUS_OK) {
        design_choose(&design);
        review->result->design = design_record(&design);
        review->result->has_design = true;
    }
    for (size_t i = 0; i < tables->count && error->status == STATUS_OK; i++) {
        if (tables->items[i].joined.count) {
            record_table(review, &tables->items[i], &design);
        }
    }
    for (size_t i = 0; i < tables->count; i++) {
        inspection_close(&tables->items[i].inspection);
    }
}

static void review_tables(const SchemaReview *review, Error *error) {
    GivenTables *tables = review->tables;
    size_t chosen = 0;
    for (size_t i = 0; i < tables->count; i++) {
        chosen += tables->items[i].is_chosen;
    }
    tables->request.has_many_tables = chosen > 1 || tables->joins.count;
    if (tables->joins.count) {
        review_joined(review, error);
    }
    for (size_t i = 0; i < tables->count && error->status == STATUS_OK; i++) {
        GivenTable *given = &tables->items[i];
        if (given->is_chosen && !given->joined.count) {
            if (given_table_inspect(tables, i, error) == STATUS_OK) {
                record_table(review, given, NULL);
            }
            inspection_close(&given->inspection);
        }
    }
    stored_types_check_names(&tables->request.database.choice, error);
}

Status inspect_tables(const InspectRequest *request, TableViewer *view, InspectResult *result,
                      Error *error) {
    GivenTables tables;
    if (given_tables_open(&tables, request, error) == STATUS_OK &&
        given_joins_read(&tables, error) == STATUS_OK) {
        review_tables(&(SchemaReview){&tables, view, result}, error);
    }
    given_tables_close(&tables);
    return error->status;
}
