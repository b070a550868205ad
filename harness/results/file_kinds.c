#include "harness/results/file_kinds.h"

#include "harness/results/json.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

static bool opens_like(FILE *file, const void *pattern) {
    char opening[1024] = "";
    return fread(opening, 1, sizeof opening - 1, file) > 0 && fnmatch(pattern, opening, 0) == 0;
}

static bool is_our_json_with(FILE *file, const void *list) {
    json_t *json = json_loadf(file, 0, NULL);
    bool is_ours = json_is_integer(json_object_get(json, "format_version")) &&
                   json_is_array(json_object_get(json, list));
    json_decref(json);
    return is_ours;
}

static bool has_only_predictions(FILE *file, const void *unused) {
    (void)unused;
    json_t *json = json_loadf(file, 0, NULL);
    size_t records = 0;
    size_t predicted = 0;
    for (BenchmarkKind kind = 0; kind < BENCHMARK_KINDS; kind++) {
        const json_t *section = json_object_get(json, benchmark_sections[kind].name);
        for (size_t i = 0; i < json_array_size(section); i++, records++) {
            predicted += json_is_true(json_object_get(json_array_get(section, i), "predicted"));
        }
    }
    json_decref(json);
    return records > 0 && predicted == records;
}

static const char MARK[] = "user.skewbench";

static char *mark_of(const FileKind *kind, const struct stat *status) {
    return memory_printf("%s, %lld bytes, %lld.%09ld", kind->name, (long long)status->st_size,
                         (long long)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
}

void file_mark(const char *path, const FileKind *kind) {
    struct stat status;
    if (stat(path, &status) == 0) {
        char *mark = mark_of(kind, &status);
        setxattr(path, MARK, mark, strlen(mark), 0);
        free(mark);
    }
}

bool file_is_marked(FILE *file, const void *kind) {
    struct stat status;
    char found[256] = "";
    if (fstat(fileno(file), &status) != 0 ||
        fgetxattr(fileno(file), MARK, found, sizeof found - 1) <= 0) {
        return false;
    }
    char *mark = mark_of(kind, &status);
    bool is_same = strcmp(found, mark) == 0;
    free(mark);
    return is_same;
}

const FileKind kind_query_rows = {"a query's output", file_is_marked, &kind_query_rows};
const FileKind kind_result = {"a result file", is_our_json_with, "joins"};
const FileKind kind_prediction = {"a result of predict", has_only_predictions, NULL};
const FileKind kind_inspection = {"a result of inspect", is_our_json_with, "tables"};
const FileKind kind_machine = {"a machine's file", is_our_json_with, "rates"};
const FileKind kind_history = {"a result of history", is_our_json_with, "changes"};
const FileKind kind_summary = {"a summary", opens_like, "### skewbench *"};
const FileKind kind_joined_rows = {"a join's output", opens_like, "left_row,right_row[,\n]*"};
const FileKind kind_page = {"a report", opens_like,
                            "<!doctype html>*<title>skewbench report</title>*"};
const FileKind kind_figures = {"a report's CSV", opens_like,
                               "file,date,commit,name,workload,type,strategy,*"};
/* gnuplot's own files start with an XML declaration, which ours drop to fit in the page. */
const FileKind kind_plot = {"a report's plot", opens_like, "<svg*<desc>Produced by GNUPLOT*"};
const FileKind kind_map = {"a report's map", opens_like, "<svg*<desc>skewbench map of traffic*"};
