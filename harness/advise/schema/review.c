#include "harness/advise/schema/review.h"

#include "datasets/databases/typing.h"
#include "harness/advise/findings.h"
#include "harness/advise/schema/design_advice.h"
#include "harness/advise/storage/partitioning.h"
#include "harness/advise/storage/table_record.h"

#include <stdlib.h>

typedef struct {
    GivenTables *tables;
    InspectRequest request;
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

static void advise_alone(TableRecord *record, const InspectedTable *inspected) {
    const Inspection *inspection = &inspected->inspection;
    record->replicate = inspected->given->storage_kind == STORE_REPLICATED;
    if (record->replicate) {
        findings_add(&record->advice, "keep", "It is on every node: no change needed.");
    } else {
        table_record_advise(record, &inspection->summary, partitioning_design(inspection));
        partitioning_describe(record, inspection);
    }
}

/* `design` is NULL unless the table is joined. */
static void record_table(const SchemaReview *review, const InspectedTable *inspected,
                         const Design *design) {
    InspectResult *result = review->result;
    size_t first_key = result->keys.count;
    TableRecord record = table_record_of(&inspected->inspection.summary, &result->keys);
    if (design) {
        design_advise(&record, design, (size_t)(inspected->given - review->tables->items),
                      &result->design.finding, (uint32_t)review->request.partitions);
        partitioning_judge_count(&record, &inspected->inspection);
    } else {
        advise_alone(&record, inspected);
    }
    if (review->view) {
        review->view(&record, result->keys.items + first_key, result->keys.count - first_key,
                     review->request.has_many_tables);
    }
    insert_by_badness(result, &record);
}

static void review_joined(const SchemaReview *review, const GivenJoins *joins,
                          uint64_t replicate_limit, Error *error) {
    GivenTables *tables = review->tables;
    InspectedTable *inspected = memory_new(tables->count, sizeof *inspected);
    Design design = {memory_new(tables->count, sizeof(DesignedTable)), tables->count, joins,
                     .replicate_limit = replicate_limit};
    for (size_t i = 0; i < tables->count && error->status == STATUS_OK; i++) {
        design.tables[i].keys = &tables->items[i].joined;
        if (tables->items[i].joined.count &&
            inspected_table_open(&inspected[i], tables, i, &review->request, error) == STATUS_OK) {
            design.tables[i].present = design_present_storage(&inspected[i]);
        }
    }
    if (error->status == STATUS_OK) {
        design_choose(&design);
        review->result->design = design_record(&design);
        review->result->has_design = true;
    }
    for (size_t i = 0; i < tables->count && error->status == STATUS_OK; i++) {
        if (inspected[i].given) {
            record_table(review, &inspected[i], &design);
        }
    }
    for (size_t i = 0; i < tables->count; i++) {
        inspected_table_close(&inspected[i]);
    }
    free(design.tables);
    free(inspected);
}

Status review_tables(GivenTables *tables, const SchemaRequest *schema, TableViewer *view,
                     InspectResult *result, Error *error) {
    GivenJoins joins;
    if (given_joins_read(&joins, tables, schema, error) != STATUS_OK) {
        return error->status;
    }
    SchemaReview review = {tables, *tables->request, view, result};
    size_t chosen = 0;
    for (size_t i = 0; i < tables->count; i++) {
        chosen += tables->items[i].is_chosen;
    }
    review.request.has_many_tables = chosen > 1 || joins.count;
    if (joins.count) {
        review_joined(&review, &joins, schema->replicate_limit, error);
    }
    for (size_t i = 0; i < tables->count && error->status == STATUS_OK; i++) {
        if (tables->items[i].is_chosen && !tables->items[i].joined.count) {
            InspectedTable inspected;
            if (inspected_table_open(&inspected, tables, i, &review.request, error) == STATUS_OK) {
                record_table(&review, &inspected, NULL);
            }
            inspected_table_close(&inspected);
        }
    }
    return stored_types_check_names(&review.request.database.choice, error);
}
