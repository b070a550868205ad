/* The bytes of a table: a file, a folder of files, or standard input, compressed or not. */
#pragma once

#include "datasets/read/byte_stream.h"
#include "datasets/read/text/records.h"
#include "kernels/base/status.h"

/* Is shown each entry, hidden or not, of each folder from `root` down. */
typedef Status EntryCheck(const char *root, const char *folder, const char *name, Error *error);

/* The files of `path` in order of name. In a folder, names that start with '.' or '_' are the
 * exporter's own. "-" is standard input. `check` may be NULL. */
Status source_list(const char *path, EntryCheck *check, Strings *files, Error *error);

typedef struct {
    const char *name; /* for messages */
    ByteStream *stream;
    char *buffer;
    size_t block_bytes;  /* of each but the last */
    uint64_t offset;     /* of the block, among the file's bytes once unpacked */
    size_t held;         /* bytes in the buffer, the block's and those kept back */
    Span block;          /* the bytes in hand; empty at the end */
    bool is_last;        /* the file ends, whole, with them */
    const char *problem; /* why nothing follows them, if that is not the end of the file */
} Source;

/* The last block holds at least the file's tail, so that a footer is seen in one piece. */
enum { SOURCE_BLOCK_BYTES = 1 << 20, SOURCE_TAIL_BYTES = 8 << 10 };

/* Opens a file and reads its first block, without any byte-order mark. */
Status source_open(Source *source, const char *path, Error *error);

/* Likewise from `offset` on, in a file that has a byte_stream_plain_size, and in blocks that fit a
 * cache. */
Status source_open_at(Source *source, const char *path, uint64_t offset, Error *error);

void source_next(Source *source);
void source_close(Source *source);

/* A path by which `path` can be read more than once: itself, or for a pipe an unnamed copy that
 * lasts until the program ends. The caller frees it. */
char *source_make_rereadable(const char *path, Error *error);

const char *source_name(const char *path);
