#include "harness/host/claims.h"

#include "harness/host/whole_file.h"

#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file that exists is known by its inode, whatever its name; one to come, by its full path. */
typedef struct Claim {
    char *name; /* as the user gave it */
    char *full_path;
    bool exists;
    struct stat status;
} Claim;

static Claim describe(const char *path, int standard_stream) {
    Claim claim = {0};
    if (strcmp(path, "-") == 0) {
        claim.name = memory_printf("standard %s", standard_stream ? "output" : "input");
        claim.exists = fstat(standard_stream, &claim.status) == 0;
    } else {
        claim.name = memory_printf("%s", path);
        claim.full_path = whole_file_target(path);
        claim.exists = stat(path, &claim.status) == 0;
    }
    return claim;
}

/* A folder's parts may be links to files and folders elsewhere. */
static void claim_contents(Claims *claims, const char *folder) {
    FTS *tree = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL, NULL);
    for (const FTSENT *entry = NULL; tree && (entry = fts_read(tree));) {
        if (entry->fts_level > 0 && entry->fts_info != FTS_DP) {
            LIST_ADD(claims, describe(entry->fts_path, STDIN_FILENO));
        }
    }
    if (tree) {
        fts_close(tree);
    }
}

void claim_input(Claims *claims, const char *path) {
    for (size_t i = 0; path && i < claims->count; i++) {
        path = strcmp(path, claims->items[i].name) == 0 ? NULL : path; /* suites repeat theirs */
    }
    if (path) {
        Claim input = describe(path, STDIN_FILENO);
        LIST_ADD(claims, input);
        if (input.exists && S_ISDIR(input.status.st_mode)) {
            claim_contents(claims, path);
        }
    }
}

/* A new file within an input folder counts, as it would be read as a part of the table. */
static bool collides(const Claim *output, const Claim *other) {
    if (output->exists && other->exists && output->status.st_dev == other->status.st_dev &&
        output->status.st_ino == other->status.st_ino) {
        /* A terminal or a socket carries both directions, and /dev/null takes anything. */
        return !S_ISCHR(output->status.st_mode) && !S_ISSOCK(output->status.st_mode);
    }
    if (!output->full_path || !other->full_path) {
        return false;
    }
    size_t length = strlen(other->full_path);
    return strncmp(output->full_path, other->full_path, length) == 0 &&
           (output->full_path[length] == '\0' || output->full_path[length] == '/');
}

bool file_is_of_kind(const char *path, const FileKind *kind) {
    FILE *file = fopen(path, "r");
    bool is_ours = file && kind->recognises(file, kind->context);
    if (file) {
        (void)fclose(file);
    }
    return is_ours;
}

static bool holds_something_else(const Claim *output, const FileKind *kind) {
    if (!output->exists || !output->full_path) {
        return false;
    }
    if (whole_file_is_stream(output->name) || !S_ISREG(output->status.st_mode) ||
        output->status.st_size == 0) {
        return S_ISBLK(output->status.st_mode);
    }
    return !file_is_of_kind(output->name, kind);
}

Status claim_output(Claims *claims, const char *path, const FileKind *kind, Error *error) {
    if (!path || error->status != STATUS_OK) {
        return error->status;
    }
    Claim output = describe(path, STDOUT_FILENO);
    for (size_t i = 0; i < claims->count; i++) {
        if (collides(&output, &claims->items[i])) {
            error_set(error, STATUS_BAD_INPUT, "cannot write %s: this command also uses %s",
                      output.name, claims->items[i].name);
        }
    }
    LIST_ADD(claims, output);
    if (error->status == STATUS_OK && whole_file_try(path, error) == STATUS_OK && !claims->force &&
        holds_something_else(&output, kind)) {
        error_set(error, STATUS_BAD_INPUT,
                  "%s exists and is not %s; choose another name, or replace it with --force", path,
                  kind->name);
    }
    return error->status;
}

void claims_free(Claims *claims) {
    for (size_t i = 0; i < claims->count; i++) {
        free(claims->items[i].name);
        free(claims->items[i].full_path);
    }
    free(claims->items);
    *claims = (Claims){0};
}
