/* Cuts bytes into records and fields with libcsv, and adds what it does not tell: which fields were
 * quoted, and on which line a record starts. libcsv knows no escapes, so it is handed a byte that a
 * backslash protects with its special characters turned off. */
#pragma once

#include "kernels/base/text.h"

#include <csv.h>

/* ruler.c: tables that a client printed for the eye: psql, mysql, sqlcmd, Spark's show(), Markdown.
 * The rule of dashes below the header says where the columns are. */

enum { MAX_RULER_COLUMNS = 256 };

typedef struct {
    size_t columns;                   /* zero: the file is not aligned */
    uint32_t ends[MAX_RULER_COLUMNS]; /* of each column, in character cells */
    bool has_bars, is_framed;         /* between the columns, and around them */
    bool is_only_frame;               /* no rule sets off a header, as from mysql -N */
    bool is_boxed;                    /* its lines must go through box_redraw */
} Ruler;

/* Looks for a header and its rule among the first lines, or for a frame without one. */
Ruler ruler_find(Span head);

/* Returns the number of cells, without their padding. A line that does not fit is one cell. */
size_t ruler_cut(const Ruler *ruler, Span line, Span cells[MAX_RULER_COLUMNS]);

/* Whether psql has marked a cell as going on in the next line. */
bool ruler_line_continues(const Ruler *ruler, Span line);

/* box_drawing.c: aligned tables whose lines are drawn with Unicode's box characters, as by psql's
 * `\pset linestyle unicode`. They are redrawn in ASCII, a character for a character. */

/* Works in place, and returns the new length. Outside a rule, only upright bars change. */
size_t box_redraw(char *line, size_t length);

/* Whether the text starts with a frame's upper left corner. */
bool box_starts(Span text);

/* Likewise its lower left corner. */
bool box_ends(Span text);

/* records.c: the parser. */

enum { MAX_COLUMNS = 16384, MAX_RECORD_BYTES = 64 << 20 };

typedef enum { ESCAPES_DETECT, ESCAPES_NONE, ESCAPES_QUOTED, ESCAPES_ALL } Escapes;

/* All that it takes to cut a file into fields. */
typedef struct {
    char delimiter; /* zero with a ruler */
    bool has_quotes;
    Escapes escapes; /* where a backslash protects the next byte; both stay in the field's text */
    bool space_follows_delimiter;
    bool return_is_text; /* only a line feed ends a line */
    Ruler ruler;
} Syntax;

typedef struct {
    size_t start, length; /* in the record's text */
    bool quoted;
} Field;

/* A blank line has no fields. The handler may change the text. */
typedef struct {
    char *text;
    const Field *fields;
    size_t count;
    uint64_t line;
} Record;

/* Returns false to hear of no more records. */
typedef bool RecordHandler(void *context, const Record *record);

typedef struct {
    struct csv_parser csv;
    Syntax syntax;
    RecordHandler *handle;
    void *context;
    bool stopped;
    const char *problem; /* what is wrong with the record that starts on `record_line` */
    uint64_t line, record_line;

    Text text;
    Field *fields;
    size_t field_count, field_capacity;
    Span input;
    uint64_t input_offset; /* of `input` in the whole stream */
    uint64_t next_field;   /* the offset at which it starts */
    size_t escaped_quotes; /* in the field so far */
    size_t extra_returns;  /* blank lines, unless a line feed follows them */
    char last_byte;        /* before `input` */
    bool next_is_quoted, after_return, after_backslash;
} RecordParser;

void records_open(RecordParser *parser, const Syntax *syntax, RecordHandler *handle, void *context);

/* Both return false once the handler has stopped or there is a `problem`. */
bool records_feed(RecordParser *parser, Span bytes);
bool records_finish(RecordParser *parser);

/* Whether the bytes so far end with a line feed that ends a record, or there are none. Only then
 * may the next lines be read by someone else, and skipped. */
static inline bool records_are_between(const RecordParser *parser) {
    return parser->field_count == 0 && parser->last_byte == '\n' &&
           parser->next_field == parser->input_offset + parser->input.length;
}

static inline void records_skip_lines(RecordParser *parser, uint64_t lines) {
    parser->record_line = parser->line += lines;
}

void records_close(RecordParser *parser);

static inline Span record_field(const Record *record, size_t index) {
    return (Span){record->text + record->fields[index].start, record->fields[index].length};
}

size_t record_filled_fields(const Record *record);

/* The first field that is not empty; the last if all are. */
size_t record_first_filled(const Record *record);

/* Whether it runs over several lines, each of which would be as wide as it if quotes were plain
 * characters. */
bool record_hides_rows(const Record *record, char delimiter);

/* Copies of records. Starts zeroed. */
typedef LIST(Record) RecordList;

void record_list_add(RecordList *list, const Record *record);
void record_list_free(RecordList *list);

/* The fields of one comma-separated line, such as an option's value. Quotes protect commas. Text
 * whose quotes do not pair is split at every comma. */
Strings csv_split(const char *line);

/* Adds the fields of `line`, which may be NULL, and returns how many. */
size_t csv_add_fields(Strings *fields, const char *line);
