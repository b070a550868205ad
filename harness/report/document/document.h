/* Paragraphs, tables and plots, in no particular format. A view adds blocks in reading order, and
 * text always goes to the latest block or cell:
 *
 *     doc_table(&doc, "<strategy:15|time:8");
 *     doc_row(&doc);
 *     doc_cell(&doc, "%s", record->strategy);
 *     doc_cell(&doc, "%s", format_seconds(seconds).text);
 *     doc_styled(&doc, TEXT_SMALL, "one run");
 *
 * Text is never markup, so a view may pass anything that a user wrote. Only in Markdown must that
 * be TEXT_CODE, or it could become a link or a mention. */
#pragma once

#include "harness/host/claims.h"
#include "harness/report/document/plot.h"
#include "kernels/base/region.h"

/* Flags. The terminal shows none of them. */
typedef enum {
    TEXT_PLAIN = 0,
    TEXT_STRONG = 1 << 0,
    TEXT_EMPHASIS = 1 << 1,
    TEXT_SMALL = 1 << 2, /* an aside; in a cell or a caption it gets a line of its own */
    TEXT_BAD = 1 << 3,
    TEXT_GOOD = 1 << 4,
    TEXT_CODE = 1 << 5,
    TEXT_VERBATIM = 1 << 6, /* lines to copy, such as SQL: never wrapped or indented */
} TextStyle;

/* A piece of text; or with a colour, a square of it, or a bar that fills `share` of its room. */
typedef struct {
    const char *text;
    unsigned style;
    const char *colour;
    double share;
} DocRun;

typedef struct {
    LIST(DocRun) runs;
    const char *hint; /* optional: shown when it is pointed at */
} DocCell;

typedef enum { ALIGN_RIGHT, ALIGN_LEFT, ALIGN_WRAPPED } Alignment;

typedef struct {
    Alignment alignment;
    int gap, width; /* in the terminal: the spaces before it, and the least that it takes */
} DocColumn;

typedef LIST(DocColumn) DocColumns;

typedef enum {
    BLOCK_SECTION,
    BLOCK_HEADING,
    BLOCK_SUBHEADING,
    BLOCK_PARAGRAPH,
    BLOCK_ITEM,   /* those that follow each other make a list */
    BLOCK_TITLES, /* start a table */
    BLOCK_ROW,    /* if it has too few cells, the last takes the remaining columns */
    BLOCK_FIGURE, /* its text is the caption */
    BLOCK_FOLD,   /* its text stands for the blocks up to BLOCK_FOLD_END, which a reader can hide */
    BLOCK_FOLD_END,
    BLOCK_GAP, /* an empty line, in formats that do not space their blocks */
} DocBlockKind;

typedef struct {
    DocBlockKind kind;
    LIST(DocCell) cells; /* one, except in a table */
    unsigned style;      /* of a whole paragraph or item */
    const char *indent;  /* before each line of a paragraph in the terminal */
    DocColumns columns;
    bool starts_group; /* a row */
    bool is_open;      /* a fold */

    /* A figure has a plot or finished SVG, and the name of its file without .svg. */
    Plot plot;
    const char *svg, *name;
} DocBlock;

/* Starts zeroed. */
typedef struct {
    Region region;
    LIST(DocBlock) blocks;
    DocColumns columns; /* of the latest table */
} Document;

/* Takes over a string from the heap, until the document is freed. */
static inline const char *doc_keep(Document *doc, char *text) {
    return region_keep(&doc->region, text);
}

/* Starts a block without text. The pointer holds until the next is added. */
DocBlock *doc_start(Document *doc, DocBlockKind kind);

/* These start one with text, as printf would write it. Like doc_cell, they evaluate `doc` twice. */
#define doc_block(doc, kind, ...) (doc_start(doc, kind), doc_text(doc, __VA_ARGS__))
#define doc_paragraph(doc, its_indent, ...)                                                        \
    (doc_start(doc, BLOCK_PARAGRAPH)->indent = (its_indent), doc_text(doc, __VA_ARGS__))

void doc_gap(Document *doc);
void doc_fold(Document *doc, bool is_open, const char *text);

/* Adds to the latest block or cell. */
void doc_styled(Document *doc, unsigned style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define doc_text(doc, ...) doc_styled(doc, TEXT_PLAIN, __VA_ARGS__)
void doc_swatch(Document *doc, const char *colour);
void doc_bar(Document *doc, const char *colour, double share);

/* Starts a table. `columns` has their titles, between bars. Figures are aligned right; a title
 * starts with < for left alignment, or ~ for sentences. For the terminal, spaces before that widen
 * the gap, and :N after it gives the width. A ~ cell that is wider pushes the rest of its row to a
 * new line. */
void doc_table(Document *doc, const char *columns);

/* The same without the titles, for rows that go on from another document or that need none. */
void doc_resume_table(Document *doc, const char *columns);

/* Adds a column to the table that was just started. Its title may be any text. */
void doc_column(Document *doc, Alignment alignment, int width, const char *title);

DocBlock *doc_row(Document *doc);
DocCell *doc_start_cell(Document *doc);
#define doc_cell(doc, ...) (doc_start_cell(doc), doc_text(doc, __VA_ARGS__))

/* These start a figure. The first takes the plot, and the second the SVG. */
void doc_plot(Document *doc, Plot plot, const char *name);
void doc_drawing(Document *doc, char *svg, const char *name);

/* The writers. Each frees the document. */
void doc_print(Document *doc);
void doc_write_markdown(Document *doc, FILE *out);
void doc_write_html(Document *doc, FILE *out, const char *plot_folder, Claims *claims,
                    Error *error);

/* For them. */
void doc_free(Document *doc);
