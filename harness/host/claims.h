/* Keeps a command from destroying a file. Before it starts work, it claims every path that it will
 * read, and then every path that it will write. */
#pragma once

#include "kernels/base/status.h"
#include "kernels/base/text.h"

#include <stdio.h>

/* A kind of file that skewbench writes, and so may replace. */
typedef struct {
    const char *name; /* for messages, such as "a report" */
    bool (*recognises)(FILE *file, const void *context);
    const void *context;
} FileKind;

bool file_is_of_kind(const char *path, const FileKind *kind);

/* Starts zeroed. */
typedef struct {
    bool force; /* a file of another kind may be replaced */
    struct Claim *items;
    size_t count, capacity;
} Claims;

/* Declares --force among a command's options. */
#define FORCE_OPTION(claims)                                                                       \
    {                                                                                              \
        "force", NULL, "replace an existing file that skewbench did not write", OPTION_FLAG,       \
            .target = &(claims)->force                                                             \
    }

/* `path` is a file, a folder, "-" for standard input, or NULL for nothing. */
void claim_input(Claims *claims, const char *path);

/* Fails if `path` is claimed already under any name, cannot be written, or holds something other
 * than a file of this kind. "-" is standard output, and NULL is nothing. Changes no file. */
Status claim_output(Claims *claims, const char *path, const FileKind *kind, Error *error);

void claims_free(Claims *claims);
