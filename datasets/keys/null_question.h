/* What to ask of a column whose NULLs are in doubt. */
#pragma once

#include "datasets/keys/column_type.h"

/* Asks about the first of `words`; the options that it offers settle all of `doubtful`. Free the
 * result. */
char *null_question(WordSet words, WordSet doubtful);
