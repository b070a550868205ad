/* The bytes of one file, which may be compressed with gzip or zstd. Every byte of a compressed file
 * must belong to a whole, sound member. */
#pragma once

#include <stddef.h>

typedef struct Stream Stream;

/* Takes over the descriptor. */
Stream *stream_open(int descriptor, const char *path);

/* Returns less than `size` only at the end of the file, or when it sets `problem`. */
size_t stream_read(Stream *stream, char *bytes, size_t size, const char **problem);

/* Takes NULL too. */
void stream_close(Stream *stream);
