#include "harness/host/file_kinds.h"

#include "harness/results/result.h"

#include <fnmatch.h>

static bool opens_like(FILE *file, const void *pattern) {
    char opening[1024] = "";
    return fread(opening, 1, sizeof opening - 1, file) > 0 && fnmatch(pattern, opening, 0) == 0;
}

static bool is_our_json_with(FILE *file, const void *list) {
    return result_file_has_list(file, list);
}

const FileKind kind_result = {"a result file", is_our_json_with, "joins"};
const FileKind kind_inspection = {"a result of inspect", is_our_json_with, "tables"};
const FileKind kind_joined_rows = {"a join's output", opens_like, "left_row,right_row[,\n]*"};
const FileKind kind_page = {"a report", opens_like,
                            "<!doctype html>*<title>skewbench report</title>*"};
const FileKind kind_figures = {"a report's CSV", opens_like,
                               "file,date,commit,name,workload,type,strategy,*"};
/* gnuplot's own files start with an XML declaration, which ours drop to fit in the page. */
const FileKind kind_plot = {"a report's plot", opens_like, "<svg*<desc>Produced by GNUPLOT*"};
