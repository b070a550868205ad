/* How the splits of a table of text are read. Private to this folder. */
#pragma once

#include "datasets/read/split.h"
#include "datasets/read/table_file.h"
#include "datasets/read/text/plain_lines.h"

#include <omp.h>

/* text_table.c: a table of delimited text, cut into splits: a plain file into ranges of bytes,
 * while a compressed file or a pipe stays whole. A part is outlined when the first of its splits
 * needs that. */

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

/* table_rows.c: turns the records of one split, which text_format.c finds, into rows. */

typedef struct {
    const TextPart *part;
    const ScanRequest *request;
    SplitJob *job;
    uint64_t line; /* of the record in hand */

    RowBatch batch;
    size_t *first_use;    /* per chosen column, the first choice of the same column */
    Text held;            /* the batch's texts that would not last otherwise */
    bool is_suspect[256]; /* by its first byte, a field may be NULL or need a look; 0 if empty */
    Field *fields;

    size_t headings_to_skip;
    bool is_in_tail;
    RecordList tail; /* waits for the end of the file, which shows what is a footer */
} TextRows;

/* `part`, `request` and `job` are set already. */
void text_rows_open(TextRows *reading);
void text_rows_close(TextRows *reading);

/* A RecordHandler. */
bool text_rows_take_record(void *context, const Record *record);

/* Takes as many lines as the batch has room for, at most; their text must last until the next
 * flush. They are neither headings nor in the tail. */
void text_rows_take_plain(TextRows *reading, const PlainLines *lines, uint64_t first_line);

/* Takes the tail, or all of it but a footer if the file ends here, whole. */
void text_rows_take_tail(TextRows *reading, bool is_whole);

/* Hands the batch to the sink. Its rows are earlier than any that has failed, so its error wins. */
void text_rows_flush(TextRows *reading);

/* Fails with the file and the line in hand. */
void text_rows_fail(const TextRows *reading, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
