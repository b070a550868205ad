/* Reads the results of many launches: a file, or a folder of them at any depth. */
#include "harness/results/result.h"

#include "datasets/read/source.h"
#include "harness/results/file_kinds.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>

/* A file's result, or why it has none. */
typedef struct {
    char *path, *problem;
    Results read;
} FolderEntry;

typedef LIST(FolderEntry) Entries;

static bool is_named(const char *path, const char *pattern) {
    return fnmatch(pattern, path, 0) == 0;
}

static void read_entry(FolderEntry *entry) {
    Error error = {0};
    if (results_read(&entry->read, entry->path, &error) != STATUS_OK) {
        entry->problem = text_copy(error.message);
    }
}

static Entries read_entries(const char *path, bool with_unfinished, Error *error) {
    Strings files = {0};
    Entries entries = {0};
    source_list(path, NULL, &files, error);
    for (size_t i = 0; i < files.count && error->status == STATUS_OK; i++) {
        const char *file = files.items[i];
        if (strcmp(file, path) == 0 || is_named(file, "*.json") ||
            (with_unfinished && is_named(file, "*.json" UNFINISHED_ENDING))) {
            LIST_ADD(&entries, (FolderEntry){.path = text_copy(file)});
        }
    }
    strings_free(&files);
#pragma omp parallel for schedule(dynamic) if (entries.count > 1)
    for (size_t i = 0; i < entries.count; i++) {
        read_entry(&entries.items[i]);
    }
    return entries;
}

static char *why_unusable(const FolderEntry *entry) {
    const Result *result = entry->read.items;
    if (entry->problem) {
        return text_copy(entry->problem);
    }
    if (!result->complete) {
        return memory_printf("%s is unfinished: its run was cut short", entry->path);
    }
    if (isnan(date_seconds(result->context.date))) {
        return memory_printf("%s is damaged: context has no valid 'date'", entry->path);
    }
    return NULL;
}

/* Without `left_out`, a damaged file is an error and any other is taken. */
static void take_entry(FolderEntry *entry, Results *results, Strings *left_out, Error *error) {
    char *reason = left_out ? why_unusable(entry) : NULL;
    if (reason) {
        LIST_ADD(left_out, reason);
    } else if (entry->problem) {
        error_set(error, STATUS_BAD_INPUT, "%s", entry->problem);
    } else {
        LIST_ADD(results, entry->read.items[0]);
        entry->read.count = 0;
    }
}

Status folder_read(const char *path, Results *results, Strings *left_out, Claims *claims,
                   Error *error) {
    Entries entries = read_entries(path, left_out != NULL, error);
    for (size_t i = 0; i < entries.count; i++) {
        FolderEntry *entry = &entries.items[i];
        if (!(left_out && entry->problem && file_is_of_kind(entry->path, &kind_history))) {
            claim_input(claims, entry->path);
            take_entry(entry, results, left_out, error);
        }
        results_free(&entry->read);
        free(entry->path);
        free(entry->problem);
    }
    free(entries.items);
    return error->status;
}
