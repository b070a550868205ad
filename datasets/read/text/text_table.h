/* A table of delimited text, cut into splits: a plain file into ranges of bytes, while a compressed
 * file or a pipe stays whole. A part is outlined when the first of its splits needs that. */
#pragma once

#include "datasets/read/column_places.h"
#include "datasets/read/split.h"

#include <omp.h>

/* One file of the table. All its splits share it, and only read it. */
typedef struct {
    TableFile file; /* the table's, turned to this part */
    size_t width;
    ColumnPlaces places;
} TextPart;

/* What is known of a part before it is opened for its rows. */
typedef struct {
    uint64_t plain_bytes; /* 0 if it cannot be cut */
    uint64_t escapes, return_is_text;
} PartSurvey;

typedef struct {
    omp_lock_t lock;
    TextPart *part;
    Error *error; /* if it could not be opened */
} PartSlot;

typedef struct {
    TableFile *file;
    const ScanRequest *request;
    size_t split_bytes;
    PartSurvey *surveys;
    PartSlot *slots;
    size_t first_open;
} TextTable;

/* As a SplitFormat's. */
void *text_table_open(const Cluster *readers, TableFile *file, const ScanRequest *request,
                      Splits *splits);
void text_table_close(void *context);

/* On any thread. NULL after an error. */
TextPart *text_table_part(const TextTable *table, size_t index, Error *error);

void text_table_close_parts_before(TextTable *table, size_t first_part);
