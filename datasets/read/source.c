#include "datasets/read/source.h"

#include "datasets/values/vocabulary.h"
#include "kernels/base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *source_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static Status cannot_read(const char *path, Error *error) {
    return error_set(error, STATUS_BAD_INPUT, "cannot read %s: %s", source_name(path),
                     strerror(errno));
}

/* A partition's folder is data, whatever its column is called. */
static bool is_hidden(const char *name) {
    return name[0] == '.' || (name[0] == '_' && !strchr(name, '='));
}

/* NOLINTNEXTLINE(misc-no-recursion): a link loop ends when the path grows too long to open. */
static Status list_files(const char *root, const char *path, EntryCheck *check, Strings *files,
                         Error *error) {
    struct dirent **entries = NULL;
    int count = strcmp(path, "-") == 0 ? -1 : scandir(path, &entries, NULL, versionsort);
    if (count < 0) {
        /* A link that leads nowhere is a file that cannot be read, for its reader to name. */
        bool is_file = strcmp(path, "-") == 0 || errno == ENOTDIR ||
                       (errno == ENOENT && lstat(path, &(struct stat){0}) == 0);
        strings_add(files, span_of(path));
        return is_file ? STATUS_OK : cannot_read(path, error);
    }
    for (int i = 0; check && i < count; i++) {
        check(root, path, entries[i]->d_name, error);
    }
    for (int i = 0; i < count; i++) {
        char *child = memory_printf("%s/%s", path, entries[i]->d_name);
        if (error->status == STATUS_OK && !is_hidden(entries[i]->d_name)) {
            list_files(root, child, check, files, error);
        }
        free(child);
        free(entries[i]);
    }
    free(entries);
    return error->status;
}

Status source_list(const char *path, EntryCheck *check, Strings *files, Error *error) {
    if (list_files(path, path, check, files, error) == STATUS_OK && files->count == 0) {
        error_set(error, STATUS_BAD_INPUT, "%s: the folder holds no data files", path);
    }
    return error->status;
}

static int open_path(const char *path) {
    return strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY);
}

void source_next(Source *source) {
    size_t capacity = source->block_bytes + SOURCE_TAIL_BYTES;
    source->offset += source->block.length;
    source->block = (Span){source->buffer, 0};
    if (source->problem || source->is_last) {
        return;
    }
    size_t kept = source->held ? SOURCE_TAIL_BYTES : 0;
    memcpy(source->buffer, source->buffer + source->block_bytes, kept);
    source->held = kept + byte_stream_read(source->stream, source->buffer + kept, capacity - kept,
                                           &source->problem);
    const char *zero = memchr(source->buffer, '\0', source->held);
    if (zero) {
        source->held = (size_t)(zero - source->buffer);
        source->problem = source->problem
                              ? source->problem
                              : "a zero byte: this is not UTF-8 text. Export it as CSV, or if it "
                                "is UTF-16, convert it with: iconv -f UTF-16 -t UTF-8";
    }
    source->is_last = source->held < capacity && !source->problem;
    source->block.length = source->is_last || source->problem ? source->held : source->block_bytes;
}

static void read_first_block(Source *source) {
    source->buffer = memory_resize(NULL, source->block_bytes + SOURCE_TAIL_BYTES, 1);
    source_next(source);
    if (source->offset == 0) {
        source->block = span_without_mark(source->block);
        source->offset = (uint64_t)(source->block.data - source->buffer);
    }
}

Status source_open(Source *source, const char *path, Error *error) {
    int descriptor = open_path(path);
    *source = (Source){.name = source_name(path), .block_bytes = SOURCE_BLOCK_BYTES};
    if (descriptor < 0) {
        return cannot_read(path, error);
    }
    source->stream = byte_stream_open(descriptor, path);
    read_first_block(source);
    return STATUS_OK;
}

Status source_open_at(Source *source, const char *path, uint64_t offset, Error *error) {
    enum { CACHED_BLOCK_BYTES = 104 << 10 };
    int descriptor = open_path(path);
    *source = (Source){.name = path, .block_bytes = CACHED_BLOCK_BYTES, .offset = offset};
    if (descriptor < 0) {
        return cannot_read(path, error);
    }
    source->stream = byte_stream_open_plain(descriptor, offset);
    read_first_block(source);
    return STATUS_OK;
}

void source_close(Source *source) {
    byte_stream_close(source->stream);
    free(source->buffer);
    *source = (Source){0};
}

static bool copy_all(int from, int to) {
    char buffer[1 << 16];
    ssize_t length = 0;
    while ((length = read(from, buffer, sizeof buffer)) > 0) {
        if (write(to, buffer, (size_t)length) != length) {
            return false;
        }
    }
    return length == 0;
}

char *source_make_rereadable(const char *path, Error *error) {
    struct stat status;
    if (strcmp(path, "-") != 0 &&
        (stat(path, &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) {
        return memory_printf("%s", path);
    }
    const char *folder = getenv("TMPDIR");
    char *name = memory_printf("%s/skewbench-XXXXXX", folder ? folder : "/tmp");
    int copy = mkstemp(name);
    unlink(name);
    int from = open_path(path);
    if (copy < 0 || from < 0 || !copy_all(from, copy)) {
        error_set(error, STATUS_BAD_INPUT, "cannot copy %s to %s, to read it twice: %s",
                  source_name(path), name, strerror(errno));
    }
    close(from);
    free(name);
    return memory_printf("/dev/fd/%d", copy);
}
