/* Changes to the text of a statement. Advice keeps the user's formatting and comments, which a
 * syntax tree loses. */
#pragma once

#include "kernels/base/region.h"

/* Bytes from `first` to before `end`. */
typedef struct {
    size_t first, end;
} TextRange;

/* Replaces a range. An empty one inserts the text. */
typedef struct {
    TextRange range;
    const char *text;
} TextEdit;

typedef LIST(TextEdit) TextEdits;

/* Each hint is an insertion after a SELECT, without its comment marks. */
typedef struct {
    TextEdits edits, hints;
} SqlChange;

/* Returns false if the hint cannot stand in a comment, or `select` is 0. */
bool change_add_hint(Region *region, SqlChange *change, size_t select, const char *hint);

/* Adds all of `more`, unless an edit would overlap an earlier one that is not the same. */
bool change_merge(Region *region, SqlChange *change, const SqlChange *more);

/* The changed text. An insertion within a range that is replaced is left out. */
const char *change_apply(Region *region, const SqlChange *change, const char *sql);
