/* Where the table is in a file: below which titles, header and rows of types or units it starts,
 * and what its columns look like. Worked out once from the file's head, and then only read. */
#pragma once

#include "datasets/read/text/dialect.h"

typedef enum { HEADER_DETECT, HEADER_ABSENT, HEADER_PRESENT } Header;

/* What stands in place of a value in a row of totals. */
typedef enum { LABEL_NONE, LABEL_NULL, LABEL_WORD } TotalLabel;

/* A column in the first rows. */
typedef struct {
    size_t typed, words; /* numbers and dates, and the other values that cannot mean NULL */
    double sum;
    bool has_gap;           /* it is empty in a row that is not all empty */
    TotalLabel total_label; /* by which it marks the totals of groups of rows */
} ColumnHint;

typedef struct {
    size_t width; /* zero: the file has no records */
    bool has_header;
    bool header_is_a_guess; /* nothing in the file speaks for or against it */
    bool is_padded;         /* a rule is drawn below the header, and values are padded to it */
    bool keeps_empty_rows;  /* rows of nothing but delimiters */
    bool has_subtotals;
    bool may_have_comments; /* it is not usual for a row to start with # */
    size_t title_records;
    RecordList headings; /* all records above the first row: titles, the header, and those below */
    Strings names;       /* column1, column2, ... without a header */
    bool ends_with_delimiter;
    ColumnHint *hints;
    size_t hinted_rows;
    size_t sampled_records; /* headings too */
    uint64_t last_sampled_line;
} Outline;

/* What the options and the wanted names say of the header. */
Header outline_header_said(const FileHead *file_head);

/* Free the outline even after an error. */
Status outline_detect(const FileHead *file_head, const Syntax *syntax, Header header,
                      Outline *outline, Error *error);
void outline_free(Outline *outline);

static inline bool column_hint_is_typed(const ColumnHint *hint) {
    return hint->typed > 0 && hint->words == 0;
}

typedef enum { CELL_EMPTY, CELL_NULL_WORD, CELL_TYPED, CELL_WORD } CellKind;

/* `number` gets its value, or 0. */
CellKind outline_cell_kind(Span text, double *number);

/* non_rows.c: lines among and below the rows that are not rows: repeated headers, rules, footers,
 * totals, trailers, comments and notes. Each is judged by itself and the outline, so any stretch of
 * a file can be read alone. */

typedef struct {
    const char *what; /* such as "a totals row"; NULL for a row */
    bool is_certain;
} NonRow;

/* A quick test that clears nearly every row of a clean file by its first field, if it has the
 * table's width. */
static inline bool non_row_is_possible(const Outline *outline, Span first) {
    const char *end = first.data + first.length;
    bool may_end_in_total = first.length > 5 && end[-1] == 'l' && (end[-5] | ' ') == 't';
    if (outline->has_subtotals || may_end_in_total) {
        return true;
    }
    char initial = (char)(first.length ? first.data[0] : '\0');
    char digit = (char)(initial == '-' && first.length > 1 ? first.data[1] : initial);
    if (digit >= '0' && digit <= '9' && outline->hints[0].typed) {
        return false;
    }
    bool possible = column_hint_is_typed(&outline->hints[0]) || initial == '\xef' ||
                    initial == '(' || initial == '-' || outline->is_padded ||
                    (initial == '#' && outline->may_have_comments);
    for (size_t i = 0; i < outline->headings.count && !possible; i++) {
        Span heading = record_field(&outline->headings.items[i], 0);
        possible = heading.length == first.length &&
                   (!initial || (heading.data[0] | ' ') == (initial | ' '));
    }
    return possible;
}

/* Whether it starts with # and is not just a row with a value such as #12 or #N/A. */
bool non_row_is_like_comment(const Record *record);

/* Judges a record that is not blank, wherever it is. */
NonRow non_row_in_body(const Outline *outline, const Record *record);

/* Judges a record that no row follows. */
NonRow non_row_at_end(const Outline *outline, const Record *record, bool follows_blank_line);

/* Whether at most half of the records below `top` start with #. */
bool non_row_hashes_are_few(const RecordList *sample, size_t top);

/* Qualtrics puts the questions below the header, and then a row of JSON. Returns how many such rows
 * there are. */
size_t non_row_survey_headings(const RecordList *sample, size_t top);

/* subtotals.c: totals above or among the rows, as spreadsheets and ROLLUP write them. A label alone
 * proves nothing, since a product may be called Total too: the figures must add up. */

/* Sets each hint's `total_label` by the rows from `first` on. */
void subtotals_detect(Outline *outline, const RecordList *sample, size_t first);

TotalLabel total_label_of(Span text);
