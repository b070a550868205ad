/* How the lines of a spooled file are written down, and read back. A line is its count and its
 * node's label if the file gives them, each of its values after a ValueTag, and the carried bytes
 * if any. */
#pragma once

#include "datasets/load/spool.h"
#include "datasets/read/scanner.h"

/* From TAG_WORD on, a tag holds the number of a word that may mean NULL, and whether it is quoted.
 */
typedef enum { TAG_INTEGER, TAG_NULL, TAG_TEXT, TAG_WORD } ValueTag;

/* A chunk as it is being written, and what its lines have shown. */
typedef struct {
    Chunk chunk;
    Text bytes, first_key;
    NodeLabels labels;
    uint64_t null_rows;
    double written_bytes; /* with a histogram's counts */
    ColumnType types[];
} ChunkDraft;

/* The batch's columns are the values, the node, the count, and then those that are carried. */
typedef struct {
    const SpoolFacts *facts;
    const LoadRules *rules;
    size_t first_carried, columns;
} ChunkLayout;

Status chunk_add_batch(ChunkDraft *draft, const ChunkLayout *layout, const RowBatch *batch,
                       Error *error);

typedef struct {
    uint64_t id, count; /* it stands for `count` rows, from this id */
    uint64_t label;     /* of its node */
    bool is_null;       /* some part of the key is */
    Span carried;
    Value values[MAX_SPOOLED_VALUES];
    char digits[MAX_SPOOLED_VALUES][INTEGER_BYTES];
} SpooledRow;

typedef struct {
    const SpoolFacts *facts;
    const KeyReading *readings; /* per part of the key: they say which words are NULL */
    const KeyReading *placing;  /* likewise for the other values; may be NULL */
    bool omits_digits;          /* integers come without their text */
    const char *at, *end;
    uint64_t next_id;
} ChunkCursor;

static inline ChunkCursor chunk_open(const Spool *spool, const KeyReading *readings,
                                     ChunkGroup group, size_t index) {
    const Chunk *chunk = &group.chunks[index];
    const char *start = (const char *)group.chunks + chunk->start;
    return (ChunkCursor){&spool->facts, readings, .at = start, .end = start + chunk->size,
                         .next_id = chunk->first_id};
}

static inline void chunk_take(ChunkCursor *cursor, void *value, size_t size) {
    memcpy(value, cursor->at, size);
    cursor->at += size;
}

static inline Span chunk_take_text(ChunkCursor *cursor) {
    uint32_t length = 0;
    chunk_take(cursor, &length, sizeof length);
    cursor->at += length;
    return (Span){cursor->at - length, length};
}

static inline void chunk_take_value(ChunkCursor *cursor, size_t index, SpooledRow *row) {
    Value *value = &row->values[index];
    size_t parts = cursor->facts->parts;
    int tag = (unsigned char)*cursor->at++;
    value->is_integer = tag == TAG_INTEGER;
    value->is_null = tag == TAG_NULL;
    value->text = (Span){cursor->at, 0};
    if (tag == TAG_INTEGER) {
        chunk_take(cursor, &value->integer, sizeof value->integer);
        value->text =
            cursor->omits_digits ? value->text : integer_spell(value->integer, row->digits[index]);
    } else if (tag != TAG_NULL) {
        value->text = chunk_take_text(cursor);
    }
    if (tag >= TAG_WORD && (index < parts || cursor->placing)) {
        value->is_null = reading_makes_null(index < parts ? &cursor->readings[index]
                                                          : &cursor->placing[index - parts],
                                            (tag - TAG_WORD) / 2, (tag - TAG_WORD) % 2);
        value->text.length *= !value->is_null;
    }
    row->is_null |= value->is_null && index < parts;
}

/* False at the end of the chunk. */
static inline bool chunk_next_row(ChunkCursor *cursor, SpooledRow *row) {
    const SpoolFacts *facts = cursor->facts;
    if (cursor->at == cursor->end) {
        return false;
    }
    row->count = 1;
    row->is_null = false;
    if (facts->has_counts) {
        chunk_take(cursor, &row->count, sizeof row->count);
    }
    if (facts->has_nodes) {
        chunk_take(cursor, &row->label, sizeof row->label);
    }
    for (size_t index = 0; index < facts->parts + facts->placing_parts; index++) {
        chunk_take_value(cursor, index, row);
    }
    row->carried = facts->has_carried ? chunk_take_text(cursor) : (Span){0};
    row->id = cursor->next_id;
    cursor->next_id += row->count;
    return true;
}
