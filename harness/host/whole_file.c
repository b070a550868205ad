#include "harness/host/whole_file.h"

#include "kernels/base/memory.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static Status cannot_write(const char *path, Error *error) {
    return error_set(error, STATUS_BAD_INPUT, "cannot write %s: %s", path, strerror(errno));
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool whole_file_is_standard_output(const char *path) {
    struct stat file;
    struct stat output;
    return path && (strcmp(path, "-") == 0 ||
                    (stat(path, &file) == 0 && !S_ISCHR(file.st_mode) &&
                     fstat(STDOUT_FILENO, &output) == 0 && is_same_file(&file, &output)));
}

bool whole_file_is_stream(const char *path) {
    struct stat status;
    return whole_file_is_standard_output(path) ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

/* Replaces `path`, which it frees, by `name` as seen from the folder that `path` is in. */
static char *beside(char *path, const char *name) {
    const char *slash = strrchr(path, '/');
    char *folder = memory_printf("%.*s/", slash ? (int)(slash - path) : 1, slash ? path : ".");
    char *real = realpath(folder, NULL);
    char *found = *name == '/' ? memory_printf("%s", name)
                  : real       ? memory_printf("%s/%s", real[1] ? real : "", name)
                               : memory_printf("%s%s", folder, name);
    free(real);
    free(folder);
    free(path);
    return found;
}

char *whole_file_target(const char *path) {
    enum { MOST_LINKS = 40 };
    char *target = realpath(path, NULL);
    if (target || !*path) {
        return target ? target : memory_printf("%s", path);
    }
    target = memory_printf("%s", path);
    char link[PATH_MAX];
    ssize_t length = 0;
    for (int i = 0; i < MOST_LINKS && (length = readlink(target, link, sizeof link - 1)) > 0; i++) {
        link[length] = '\0';
        target = beside(target, link);
    }
    const char *slash = strrchr(target, '/');
    return beside(target, slash ? slash + 1 : target);
}

/* Keeps the permissions of a file that is replaced, and refuses one that is protected. */
static FILE *open_beside(WholeFile *file) {
    struct stat old;
    bool exists = stat(file->path, &old) == 0;
    if (exists && S_ISDIR(old.st_mode)) {
        errno = EISDIR;
        return NULL;
    }
    if (exists ? access(file->path, W_OK) != 0 : errno != ENOENT || !*file->path) {
        return NULL;
    }
    file->temporary = memory_printf("%s.%ld.partial", file->path, (long)getpid());
    FILE *stream = fopen(file->temporary, "wx");
    if (stream && exists) {
        fchmod(fileno(stream), old.st_mode & 0777);
    }
    return stream;
}

Status whole_file_open(WholeFile *file, const char *path, Error *error) {
    bool is_stream = whole_file_is_stream(path);
    bool is_link = !is_stream && readlink(path, &(char){0}, 1) > 0;
    *file = (WholeFile){.path = is_link ? whole_file_target(path) : memory_printf("%s", path)};
    file->stream = whole_file_is_standard_output(path) ? stdout
                   : is_stream                         ? fopen(path, "w")
                                                       : open_beside(file);
    if (file->stream) {
        return STATUS_OK;
    }
    cannot_write(path, error);
    free(file->path);
    free(file->temporary);
    *file = (WholeFile){0};
    return STATUS_BAD_INPUT;
}

Status whole_file_close(WholeFile *file, Error *error) {
    if (!file->stream) {
        return error->status;
    }
    bool written = fflush(file->stream) == 0 && !ferror(file->stream) &&
                   (!file->temporary || fsync(fileno(file->stream)) == 0);
    if ((file->stream != stdout && fclose(file->stream) != 0) || !written) {
        cannot_write(file->path, error);
    }
    if (file->temporary && error->status == STATUS_OK && rename(file->temporary, file->path) != 0) {
        cannot_write(file->path, error);
    }
    if (file->temporary && error->status != STATUS_OK) {
        unlink(file->temporary);
    }
    free(file->path);
    free(file->temporary);
    *file = (WholeFile){0};
    return error->status;
}

Status whole_file_try(const char *path, Error *error) {
    WholeFile trial;
    if (!whole_file_is_stream(path) && whole_file_open(&trial, path, error) == STATUS_OK) {
        whole_file_close(&trial, &(Error){.status = STATUS_BAD_INPUT});
    }
    return error->status;
}
