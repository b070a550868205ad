/* The bytes of a table: a file, a folder of files, or standard input, gzipped or not. */
#pragma once

#include "datasets/read/records.h"
#include "kernels/base/status.h"

#include <zlib.h>

/* The data files of `path` in order of name. In a folder, names that start with '.' or '_' are the
 * exporter's own. "-" is standard input. */
Status source_list(const char *path, Words *files, Error *error);

typedef struct {
    const char *name; /* for messages */
    gzFile file;
    char *buffer;
    Span block;          /* the bytes in hand; empty at the end */
    const char *problem; /* why nothing follows them, if that is not the end of the file */
} Source;

enum { SOURCE_BLOCK_BYTES = 1 << 20 };

/* Opens a file and reads its first block, without any byte-order mark. */
Status source_open(Source *source, const char *path, Error *error);
void source_next(Source *source);
void source_close(Source *source);

/* A path by which `path` can be read more than once: itself, or for a pipe an unnamed copy that
 * lasts until the program ends. The caller frees it. */
char *source_make_rereadable(const char *path, Error *error);

const char *source_name(const char *path);
