/* Tables that a client printed for the eye: psql, mysql, sqlcmd, Spark's show(), Markdown. The rule
 * of dashes below the header says where the columns are. */
#pragma once

#include "kernels/base/text.h"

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
