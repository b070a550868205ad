/* Aligned tables whose lines are drawn with Unicode's box characters, as by psql's
 * `\pset linestyle unicode`. They are redrawn in ASCII, a character for a character. */
#pragma once

#include "kernels/base/text.h"

/* Works in place, and returns the new length. Outside a rule, only upright bars change. */
size_t box_redraw(char *line, size_t length);

/* Whether the text starts with a frame's upper left corner. */
bool box_starts(Span text);

/* Likewise its lower left corner. */
bool box_ends(Span text);
