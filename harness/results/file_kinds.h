/* The kinds of file that skewbench writes, and how to tell one from somebody else's. The marks are
 * those that every release has written, so a command can be repeated over an older one's output. */
#pragma once

#include "harness/host/claims.h"

extern const FileKind kind_result, kind_prediction, kind_inspection, kind_joined_rows, kind_page,
    kind_figures, kind_plot, kind_map, kind_query_rows, kind_machine, kind_history, kind_summary;

/* A query's rows look like anybody's CSV. So such a file is marked, in an extended attribute, with
 * its kind, size and time, and is ours until it changes. Where the file system has no attributes it
 * stays unmarked, and replacing it takes --force. */
void file_mark(const char *path, const FileKind *kind);
bool file_is_marked(FILE *file, const void *kind);
