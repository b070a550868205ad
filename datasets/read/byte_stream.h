/* The bytes of one file, which may be compressed with gzip or zstd. Every byte of a compressed file
 * must belong to a whole, sound member. */
#pragma once

#include <stddef.h>
#include <stdint.h>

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
