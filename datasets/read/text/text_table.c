/* A table of delimited text, cut into splits: a plain file into ranges of bytes, while a compressed
 * file or a pipe stays whole. */
#include "datasets/read/text/text_reading.h"

#include "kernels/base/heartbeat.h"

#include <stdlib.h>

static PartSurvey survey_part(const TextTable *table, size_t index) {
    const TableFile *file = table->file;
    const char *path = file->parts.paths.items[index];
    Dialect dialect = file->dialect;
    Source source = {0};
    if (file->parts.paths.count > 1 && dialect.syntax.escapes == ESCAPES_DETECT &&
        source_open(&source, path, &(Error){0}) == STATUS_OK) {
        dialect_detect_escapes(
            &(FileHead){path, source.block, source.is_last, &file->options, &file->wanted},
            &dialect);
    }
    source_close(&source);
    return (PartSurvey){table->request->is_serial ? 0 : byte_stream_plain_size(path),
                        dialect.syntax.escapes, dialect.syntax.return_is_text};
}

static void adopt_escapes(Syntax *syntax, PartSurvey survey) {
    syntax->escapes = (Escapes)survey.escapes;
    syntax->return_is_text = survey.return_is_text;
}

void *text_table_open(const Cluster *readers, TableFile *file, const ScanRequest *request,
                      Splits *splits) {
    size_t count = file->parts.paths.count;
    TextTable *table = memory_new(1, sizeof *table);
    *table = (TextTable){file, request, request->split_bytes ? request->split_bytes : SPLIT_BYTES,
                         memory_new(count, sizeof(PartSurvey)),
                         .slots = memory_new(count, sizeof(PartSlot))};
#pragma omp parallel for schedule(dynamic) if (count > 1)
    for (size_t part = (size_t)readers->rank; part < count; part += (size_t)readers->size) {
        table->surveys[part] = survey_part(table, part);
        heartbeat();
    }
    cluster_max(readers, (uint64_t *)table->surveys, count * sizeof(PartSurvey) / sizeof(uint64_t));
    for (size_t part = 0; part < count; part++) {
        PartSurvey *survey = &table->surveys[part];
        omp_init_lock(&table->slots[part].lock);
        /* Escapes that one part has shown hold for the later ones too. */
        if (part && survey[-1].escapes != ESCAPES_DETECT) {
            *survey =
                (PartSurvey){survey->plain_bytes, survey[-1].escapes, survey[-1].return_is_text};
        }
        uint64_t begin = 0;
        for (; begin + table->split_bytes + SOURCE_TAIL_BYTES < survey->plain_bytes;
             begin += table->split_bytes) {
            LIST_ADD(splits, (Split){part, begin, begin + table->split_bytes});
        }
        LIST_ADD(splits, (Split){part, begin, END_OF_PART});
    }
    return table;
}

static void open_part(const TextTable *table, size_t index, TextPart *part, Error *error) {
    TableFile *file = &part->file;
    if (table->file->parts.paths.count == 1) { /* it is open already, and may be a pipe */
        *file = *table->file;
        table->file->source = (Source){.name = file->source.name};
    } else {
        *file = table_file_without_part(table->file);
        adopt_escapes(&file->dialect.syntax, table->surveys[index]);
        table_file_open_part(file, index, error);
    }
    part->width = file->has_header ? file->outline.width : file->own_columns;
    if (error->status == STATUS_OK && part->width) {
        column_places_find(&part->places, file, index,
                           file->has_header ? &file->outline.names : NULL, table->request->columns,
                           table->request->count, error);
    }
}

static void close_part(const TextTable *table, PartSlot *slot) {
    if (slot->part) {
        source_close(&slot->part->file.source);
        if (table->file->parts.paths.count > 1) {
            outline_free(&slot->part->file.outline);
        }
        column_places_free(&slot->part->places);
    }
    free(slot->part);
    free(slot->error);
    slot->part = NULL;
    slot->error = NULL;
}

void text_table_close(void *context) {
    TextTable *table = context;
    size_t count = table->file->parts.paths.count;
    for (size_t part = 0; part < count; part++) {
        close_part(table, &table->slots[part]);
        omp_destroy_lock(&table->slots[part].lock);
    }
    adopt_escapes(&table->file->dialect.syntax, table->surveys[count - 1]);
    free(table->surveys);
    free(table->slots);
    free(table);
}

TextPart *text_table_part(const TextTable *table, size_t index, Error *error) {
    PartSlot *slot = &table->slots[index];
    omp_set_lock(&slot->lock);
    if (!slot->part) {
        slot->part = memory_new(1, sizeof *slot->part);
        slot->error = memory_new(1, sizeof *slot->error);
        open_part(table, index, slot->part, slot->error);
    }
    omp_unset_lock(&slot->lock);
    *error = *slot->error;
    return error->status == STATUS_OK ? slot->part : NULL;
}

void text_table_close_parts_before(TextTable *table, size_t first_part) {
    for (; table->first_open < first_part; table->first_open++) {
        close_part(table, &table->slots[table->first_open]);
    }
}
