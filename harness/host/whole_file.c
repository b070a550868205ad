#include "harness/host/whole_file.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The temporary files that exist now. A signal handler reads this, so it is fixed and atomic. */
enum { MOST_OPEN_FILES = 16 };
static _Atomic(const char *) temporaries[MOST_OPEN_FILES];

void whole_file_discard_all(void) {
    for (size_t i = 0; i < MOST_OPEN_FILES; i++) {
        const char *path = atomic_exchange(&temporaries[i], NULL);
        if (path) {
            unlink(path);
        }
    }
}

/* The handler is reset on entry, so the signal then ends the program as it would have. */
static void discard_and_end(int signal_number) {
    whole_file_discard_all();
    (void)raise(signal_number);
}

/* A signal that is ignored, as under nohup, stays so. */
static void catch_ending_signals(void) {
    static const int SIGNALS[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGPIPE, SIGALRM,
                                  SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
    for (size_t i = 0; i < LENGTH(SIGNALS); i++) {
        struct sigaction action;
        if (sigaction(SIGNALS[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
            sigaction(
                SIGNALS[i],
                &(struct sigaction){.sa_handler = discard_and_end, .sa_flags = (int)SA_RESETHAND},
                NULL);
        }
    }
}

/* Returns false if `old` is not listed. */
static bool replace_temporary(const char *old, const char *new) {
    for (size_t i = 0; i < MOST_OPEN_FILES; i++) {
        const char *expected = old;
        if (atomic_compare_exchange_strong(&temporaries[i], &expected, new)) {
            return true;
        }
    }
    return false;
}

static void release(WholeFile *file) {
    /* If it is no longer listed, a handler on another thread is using the name. */
    if (replace_temporary(file->temporary, NULL)) {
        free(file->temporary);
    }
    free(file->path);
    *file = (WholeFile){0};
}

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
    enum { MOST_NAME_BYTES = NAME_MAX - 32 }; /* which leaves room for the suffix */
    const char *slash = strrchr(file->path, '/'), *name = slash ? slash + 1 : file->path;
    int kept = (int)(name - file->path) + (int)strnlen(name, MOST_NAME_BYTES);
    file->temporary = memory_printf("%.*s.%ld.partial", kept, file->path, (long)getpid());
    catch_ending_signals();
    bool is_listed = replace_temporary(NULL, file->temporary);
    assert(is_listed);
    (void)is_listed;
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
    release(file);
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
    release(file);
    return error->status;
}

Status whole_file_try(const char *path, Error *error) {
    WholeFile trial;
    if (!whole_file_is_stream(path) && whole_file_open(&trial, path, error) == STATUS_OK) {
        whole_file_close(&trial, &(Error){.status = STATUS_BAD_INPUT});
    }
    return error->status;
}
