/* The files of a table and their bytes: a file, a folder of files, or standard input, compressed or
 * not. */
#pragma once

#include "datasets/read/text/records.h"
#include "kernels/base/status.h"

/* byte_stream.c: the bytes of one file, which may be compressed with gzip or zstd. Every byte of a
 * compressed file must belong to a whole, sound member. */

typedef struct ByteStream ByteStream;

/* Takes over the descriptor. */
ByteStream *byte_stream_open(int descriptor, const char *path);

/* The size of an ordinary file that is not compressed, and otherwise 0. A pipe is not opened. */
uint64_t byte_stream_plain_size(const char *path);

/* Such a file from `offset` on. */
ByteStream *byte_stream_open_plain(int descriptor, uint64_t offset);

/* Returns less than `size` only at the end of the file, or when it sets `problem`. */
size_t byte_stream_read(ByteStream *stream, char *bytes, size_t size, const char **problem);

/* Takes NULL too. */
void byte_stream_close(ByteStream *stream);

/* source.c: lists a path's files, and reads one in blocks. */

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

/* parts.c: the files that make up a table, and the columns that their folders' names give them, as
 * in sales/year=2024/region=EU/part-0.csv. */

typedef struct {
    Strings paths;
    size_t root_length; /* what the paths share, whose folders name no columns */
    size_t skipped;     /* manifests, checksums and the like */
} Parts;

/* The data files of `path`, in order of name. "-" is standard input. Free them even after an error.
 */
Status parts_list(const char *path, Parts *parts, Error *error);

/* Exporters leave some parts empty, so the largest says most. `other_than` may be SIZE_MAX. */
size_t parts_largest(const Parts *parts, size_t other_than);

/* Adds the columns in a part's path, outermost first. A NULL is an empty value. */
void parts_folder_columns(const Parts *parts, size_t index, Strings *names, Strings *values);

/* table_format.c: table formats, such as Delta and Iceberg, keep deleted, replaced and uncommitted
 * rows in their folders, and a log that says which files count. Reading every file would give other
 * rows than the table has, so such a folder is recognised and refused. */

/* Fails if `name`, an entry of `folder`, shows that the folder holds a table in such a format.
 * `table` is the path that the user gave. */
Status table_format_check_entry(const char *table, const char *folder, const char *name,
                                Error *error);

/* Fails if the folder `path` lies within such a table, as its data folder or a partition does. */
void table_format_check_parents(const char *table, const char *path, Error *error);
