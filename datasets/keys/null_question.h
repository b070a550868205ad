/* What to ask of a column whose NULLs are in doubt. */
#pragma once

#include "datasets/keys/column_type.h"

/* Asks about the first of `words`; the options that it offers settle all of `doubtful`, and those
 * among `quoted` in quotes too. Free the result. */
char *null_question(WordSet words, WordSet doubtful, WordSet quoted);

/* Asks about a rarer word for NULL, such as "undefined", that strays among the numbers or dates of
 * `type` and is in `other` too. Returns NULL if there is none, or if the user has said what NULL
 * is. */
char *null_question_about_strays(const ColumnType *type, const ColumnType *other,
                                 const FileOptions *options);
