/* Takes a file's first records, and finds the wanted names in them. */
#include "datasets/read/text/dialect.h"

#include "datasets/values/vocabulary.h"
#include "kernels/base/memory.h"

#include <stdlib.h>

enum { SAMPLE_RECORDS = 1000 };

typedef struct {
    RecordList *sample;
    size_t most;
} Sampling;

static bool keep_record(void *context, const Record *record) {
    Sampling *sampling = context;
    if (record->count) {
        record_list_add(sampling->sample, record);
    }
    return sampling->sample->count < sampling->most;
}

/* Escapes can be rare, so a head in which a backslash may protect something is taken whole. */
static bool may_have_escapes(Span head, char delimiter) {
    const char *end = head.data + head.length;
    for (const char *at = head.data; (at = memchr(at, '\\', (size_t)(end - at))) && ++at < end;) {
        if (*at == delimiter || strchr("\"\r\n", *at)) {
            return true;
        }
    }
    return false;
}

const char *dialect_sample(const FileHead *file_head, const Syntax *syntax, RecordList *sample) {
    Sampling sampling = {
        sample, may_have_escapes(file_head->head, syntax->delimiter) ? SIZE_MAX : SAMPLE_RECORDS};
    RecordParser parser;
    records_open(&parser, syntax, keep_record, &sampling);
    if (records_feed(&parser, file_head->head) && file_head->is_whole) {
        records_finish(&parser);
    }
    records_close(&parser);
    return parser.problem;
}

size_t sample_width(const RecordList *sample) {
    uint32_t *counts = memory_new(MAX_COLUMNS + 1, sizeof *counts);
    size_t width = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const Record *record = &sample->items[i];
        Span first = record_field(record, 0);
        counts[record->count] +=
            record->count > 1 || !(vocabulary_is_footer(first) || vocabulary_is_rule(first));
        /* Titles are narrower than their tables, so the wider wins a tie. */
        if (counts[record->count] + (record->count > width) > counts[width]) {
            width = record->count;
        }
    }
    free(counts);
    return width;
}

static bool has_name(const Record *record, const char *name) {
    bool found = dialect_position(name) > 0;
    for (size_t i = 0; i < record->count && !found; i++) {
        found = dialect_names_resemble(record_field(record, i), span_of(name));
    }
    return found;
}

size_t sample_find_names(const RecordList *sample, const Strings *wanted) {
    for (size_t i = 0; i < sample->count && i < MOST_TITLE_RECORDS; i++) {
        const Record *record = &sample->items[i];
        /* A title may be the very word that names the key. */
        bool found = record->count == 1 || record_filled_fields(record) > 1 ||
                     record->fields[0].length == 0 ||
                     (i + 1 < sample->count && record_filled_fields(record + 1) == 1);
        for (size_t name = 0; found && name < wanted->count; name++) {
            found = has_name(record, wanted->items[name]);
        }
        if (found) {
            return i;
        }
    }
    return sample->count;
}
