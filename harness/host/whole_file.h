/* Output files that appear whole or not at all: each is written under a temporary name beside it,
 * and renamed. A device or a pipe, and "-" for standard output, is written directly. */
#pragma once

#include "kernels/base/status.h"
#include "mpi/comm/cluster.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct {
    FILE *stream;
    char *path;
    char *temporary; /* NULL when written directly */
} WholeFile;

/* Finds out whether `path` can be written, and changes nothing. */
Status whole_file_try(const char *path, Error *error);

Status whole_file_open(WholeFile *file, const char *path, Error *error);

/* Puts the file in place, unless `error` holds one or the writing failed. */
Status whole_file_close(WholeFile *file, Error *error);

/* Removes the temporary files, when the program must end at once. Signals that end it do so too. */
void whole_file_discard_all(void);

/* `path` may be NULL. */
bool whole_file_is_standard_output(const char *path);

/* Whether `path` is written directly, and so can be written only once. */
bool whole_file_is_stream(const char *path);

/* The full path that writing to `path` creates or replaces: a link stays a link. Free it. */
char *whole_file_target(const char *path);

/* shared_file.c: a file that all ranks and threads write at once, so that no rank has to gather the
 * rows. It must be on a file system that all hosts see. It appears whole or not at all. */

typedef struct {
    const char *path;
    WholeFile whole; /* on the first rank */
    int descriptor;
    atomic_int failure; /* the errno of a write that failed */
} SharedFile;

/* Both are collective. Close the file even after an error. */
Status shared_file_open(const Cluster *cluster, SharedFile *file, const char *path, Error *error);
Status shared_file_close(const Cluster *cluster, SharedFile *file, Error *error);

void shared_file_write(SharedFile *file, uint64_t offset, const char *bytes, size_t length);
