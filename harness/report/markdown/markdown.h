/* Summaries for a pull request: a heading with the counts, a table of what changed, worst first,
 * and notes. They stay short whatever the number of benchmarks. */
#pragma once

#include "harness/regress/comparison.h"
#include "harness/regress/history/history.h"

/* Declares --markdown among a command's options. */
#define MARKDOWN_OPTION(path)                                                                      \
    {                                                                                              \
        "markdown", "FILE", "write a short summary; with - it is all that is printed",             \
            OPTION_TEXT, .target = (path)                                                          \
    }

Status markdown_write_comparison(const Comparison *comparison, const char *path, Error *error);
Status markdown_write_history(const History *history, const Strings *left_out, const char *path,
                              Error *error);
