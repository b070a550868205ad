/* The first pass profiles the keys asked for, or every column. key_search.c makes any others. */
#include "harness/advise/storage/inspection.h"

#include "datasets/keys/column_type.h"
#include "kernels/base/list.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static Status open_file(const Inspection *inspection, TableFile *file, Error *error) {
    return table_file_open(file, inspection->request.copy, inspection->request.file_name,
                           &inspection->request.file_options, &inspection->wanted, error);
}

/* Decides how a column's values are read, as a self-join on it would. The first pass assumes plain
 * numbers and compares anything else as text. Returns whether the decision differs from that. */
static bool settle_reading(const Inspection *inspection, const ColumnType *type,
                           KeyReading *reading) {
    KeyReading hoped = *reading;
    *reading = reading_alone(type, inspection->notation, inspection->request.key_type);
    bool merged_wrongly =
        hoped.kind == KIND_NUMBER && reading->kind != KIND_NUMBER && type->respells;
    return merged_wrongly || !reading_is_plain(reading) ||
           (reading->kind == KIND_NUMBER && type->others) || reading_finds_nulls(reading, type);
}

/* Returns whether the pass must be repeated. */
static bool settle_readings(Inspection *inspection) {
    bool changed = false;
    for (size_t column = 0; column < inspection->summary.names.count; column++) {
        const ColumnType *type = &inspection->types[column];
        if (!inspection->is_settled[column] && type->numbers + type->others > 0) {
            changed |= settle_reading(inspection, type, &inspection->readings[column]);
            inspection->is_settled[column] = true;
        }
    }
    return changed;
}

/* The question about NULL markers that a self-join on the column would raise, or NULL. */
static char *doubt_about_nulls(const Inspection *inspection, size_t column) {
    const ColumnType *type = &inspection->types[column];
    ColumnPair pair =
        column_pair(type, type, (Notation[]){inspection->notation, inspection->notation},
                    inspection->request.key_type);
    KeyReading readings[2];
    readings_strict(&pair, readings);
    NullWords words = reading_doubtful_words(&pair, readings, 0);
    char *question =
        words ? null_question(words, words, column_type_idly_quoted(type))
              : null_question_about_strays(type, type, &inspection->request.file_options);
    if (!question) {
        return NULL;
    }
    char *doubt = memory_printf(
        "%s, column %s: %s", inspection->request.file_name,
        span_shown(span_of(inspection->summary.names.items[column]), 40).text, question);
    free(question);
    return doubt;
}

static void describe(Inspection *inspection, const TableFile *file) {
    strings_free(&inspection->notes);
    LIST_ADD(&inspection->notes, table_file_describe(file));
    Text hint = {0};
    if (inspection->scan.count_column == MISSING_COLUMN && table_file_hint_at_counts(file, &hint)) {
        LIST_ADD(&inspection->notes, hint.data);
    }
    for (size_t column = 0; column < file->columns.count; column++) {
        const char *obstacle = table_file_obstacle(file, column);
        if (obstacle) {
            LIST_ADD(&inspection->notes,
                     memory_printf("%s: column %s %s, so it is no candidate", file->name,
                                   span_shown(span_of(file->columns.items[column]), 40).text,
                                   obstacle));
        }
    }
    for (size_t column = 0;
         inspection->request.key_type == KEY_TYPE_DETECT && column < file->columns.count;
         column++) {
        column_type_explain(&inspection->types[column], file, file->columns.items[column],
                            &inspection->notes);
        char *doubt = doubt_about_nulls(inspection, column);
        if (doubt) {
            LIST_ADD(&inspection->notes, doubt);
        }
    }
}

Status inspection_pass(Inspection *inspection, size_t first, RowSample *sample, Error *error) {
    ProfileScan scan = inspection->scan;
    scan.keys = inspection->summary.keys.items + first;
    scan.key_count = inspection->summary.keys.count - first;
    scan.sample = sample;
    bool counts_periods =
        first == 0 && (scan.period_column != MISSING_COLUMN || scan.predicate_count > 0);
    scan.periods = counts_periods ? &inspection->periods : NULL;
    scan.stored_by = counts_periods ? inspection_stored_by(inspection) : NULL;
    for (bool must_repeat = true; must_repeat && error->status == STATUS_OK;) {
        memset(inspection->types, 0, inspection->summary.names.count * sizeof(ColumnType));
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
            scan.keys[i].has_text |= inspection->readings[column].kind != KIND_NUMBER;
        }
    }
    for (size_t i = 0; i < scan.key_count && error->status == STATUS_OK; i++) {
        size_t column = scan.keys[i].columns[0];
        const ColumnType *type = &inspection->types[column];
        columns_describe(&inspection->summary, &scan.keys[i], type,
                         stored_column_of(inspection->placing.declared[column], type,
                                          inspection->notation, inspection->request.key_type),
                         NULL);
    }
    return error->status;
}

const KeyProfile *inspection_stored_by(const Inspection *inspection) {
    size_t first = inspection->summary.keys.items[0].is_placement;
    return first < inspection->summary.asked_count ? &inspection->summary.keys.items[first] : NULL;
}

/* A key that the user names is read as `join` reads it, so an ambiguous NULL marker is an error in
 * both. */
static Status check_named_keys(const Inspection *inspection, Error *error) {
    for (size_t i = 0; inspection->request.keys.count && i < inspection->summary.asked_count; i++) {
        const KeyProfile *key = &inspection->summary.keys.items[i];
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

/* Whether the rows lie evenly on the first few nodes, as they would in a smaller cluster. */
static bool fills_fewer_nodes(const KeyProfile *placement) {
    uint32_t filled = placement->layout.nodes - placement->evenness.empty_nodes;
    Evenness first = evenness_of(placement->node_rows, filled ? filled : 1, filled ? filled : 1);
    return filled > 1 && filled < placement->layout.nodes && !first.empty_nodes && !first.is_uneven;
}

static Status profile_keys(Inspection *inspection, Error *error) {
    TableSummary *summary = &inspection->summary;
    RowSample sample = row_sample_open(summary->names.count);
    if (inspection_pass(inspection, 0, &sample, error) == STATUS_OK &&
        summary->lists_placement_last && fills_fewer_nodes(summary->keys.items)) {
        error_set(error, STATUS_BAD_INPUT, "it fills only the first %" PRIu64 " of the nodes",
                  summary->keys.items[0].distinct);
    }
    if (error->status == STATUS_OK && check_named_keys(inspection, error) == STATUS_OK) {
        periods_sort(&inspection->periods);
        inspection_search_keys(inspection, &sample);
    }
    free(sample.rows);
    return error->status;
}

static Status inspect_file(Inspection *inspection, Error *error) {
    const InspectRequest *request = &inspection->request;
    for (size_t i = 0; i < request->keys.count; i++) {
        csv_add_fields(&inspection->wanted, request->keys.items[i]);
    }
    csv_add_fields(&inspection->wanted, request->flags.count_column);
    csv_add_fields(&inspection->wanted, request->flags.node_column);
    csv_add_fields(&inspection->wanted, request->period_column);
    TableFile file = {0};
    if (error->status == STATUS_OK && open_file(inspection, &file, error) == STATUS_OK) {
        columns_choose(inspection, &file, error);
    }
    table_file_close(&file);
    return error->status == STATUS_OK ? profile_keys(inspection, error) : error->status;
}

Inspection inspection_start(const InspectRequest *request) {
    return (Inspection){.request = *request,
                        .summary = {.table = text_copy(request->table_name),
                                    .database = request->database.choice,
                                    .speeds = speeds_nominal(1)}};
}

/* Keys may be tried on a different number of nodes than the table was exported from. So with --key,
 * a node column such as gp_segment_id is ignored if it does not fit --nodes. */
Status inspection_run(Inspection *inspection, const InspectRequest *request, Error *error) {
    *inspection = inspection_start(request);
    if (inspect_file(inspection, error) == STATUS_OK || !inspection->summary.lists_placement_last) {
        return error->status;
    }
    char *note = memory_printf("%s is not taken for the placement, unless "
                               "--node-column names it: %s",
                               inspection->summary.names.items[inspection->scan.node_column],
                               error->message);
    inspection_close(inspection);
    *inspection = inspection_start(request);
    inspection->ignores_segments = true;
    *error = (Error){0};
    inspect_file(inspection, error);
    LIST_ADD(&inspection->notes, note);
    return error->status;
}

void inspection_close(Inspection *inspection) {
    summary_free(&inspection->summary);
    strings_free(&inspection->wanted);
    strings_free(&inspection->notes);
    profile_placing_close(&inspection->placing);
    periods_free(&inspection->periods);
    region_free(&inspection->region);
}
