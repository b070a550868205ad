#include "harness/cli/file_options.h"

#include "kernels/base/numbers.h"

#include <string.h>

const char *const key_type_names[] = {"detect", "number", "text", NULL};

void file_flags_add(Options *options, const char *prefix, FileFlags *flags) {
    static const char *const empty_rows[] = {"detect", "skip", "keep", NULL};
    const Option list[] = {
        {"format", "NAME",
         "postgres-text, postgres-csv, clickhouse-tsv, clickhouse-csv, hive,\nspark, tpch or "
         "spreadsheet (default: detect)",
         OPTION_CHOICE, &flags->format, .choices = format_names},
        {"delimiter", "C", "one character, or tab or \\001", OPTION_TEXT,
         .target = &flags->delimiter},
        {"header", NULL, "the file has a header, although columns are given by position",
         OPTION_FLAG, .target = &flags->header},
        {"no-header", NULL, "the file has no header", OPTION_FLAG, .target = &flags->no_header},
        {"no-quotes", NULL, "quotes are ordinary characters", OPTION_FLAG,
         .target = &flags->no_quotes},
        {"null", "TEXT", "how NULL is written; may be repeated (default: empty, or \\N)",
         OPTION_LIST, .target = &flags->nulls},
        {"empty-rows", "WHAT", "skip rows of only delimiters, or keep them as NULLs", OPTION_CHOICE,
         &flags->empty_rows, .choices = empty_rows},
        {"count-column", "COL", "the file is a histogram: each line stands for this many rows",
         OPTION_TEXT, .target = &flags->count_column},
        {"node-column", "COL", "the node that stores each row, from 0 (gp_segment_id)", OPTION_TEXT,
         .target = &flags->node_column},
    };
    options_add(options, prefix, list, LENGTH(list));
}

FileFlags file_flags_merge(const FileFlags *own, const FileFlags *common) {
    const FileFlags *header = own->header || own->no_header ? own : common;
    return (FileFlags){
        .delimiter = own->delimiter ? own->delimiter : common->delimiter,
        .count_column = own->count_column ? own->count_column : common->count_column,
        .node_column = own->node_column ? own->node_column : common->node_column,
        .header = header->header,
        .no_header = header->no_header,
        .no_quotes = own->no_quotes || common->no_quotes,
        .format = own->format ? own->format : common->format,
        .empty_rows = own->empty_rows ? own->empty_rows : common->empty_rows,
        .nulls = own->nulls.count ? own->nulls : common->nulls,
    };
}

/* Zero if the text names no delimiter. */
static char delimiter_from(const char *text) {
    static const struct {
        const char *name;
        char delimiter;
    } names[] = {
        {"tab", '\t'}, {"\\t", '\t'}, {"\\001", '\001'}, {"\\x01", '\001'}, {"^A", '\001'}};
    for (size_t i = 0; i < LENGTH(names); i++) {
        if (strcmp(text, names[i].name) == 0) {
            return names[i].delimiter;
        }
    }
    return (char)(strlen(text) == 1 && !strchr("\"\r\n", text[0]) ? text[0] : '\0');
}

Status file_flags_read(const FileFlags *flags, FileOptions *options, Error *error) {
    *options = (FileOptions){(Format)flags->format,
                             (char)(flags->delimiter ? delimiter_from(flags->delimiter) : '\0'),
                             flags->header,
                             flags->no_header,
                             flags->no_quotes,
                             (EmptyRows)flags->empty_rows,
                             flags->nulls.items,
                             flags->nulls.count,
                             NULL,
                             0};
    if (flags->delimiter && !options->delimiter) {
        return error_set(
            error, STATUS_BAD_INPUT,
            "--delimiter takes one character other than a quote, or tab or \\001, not '%s'",
            flags->delimiter);
    }
    if (flags->header && flags->no_header) {
        return error_set(error, STATUS_BAD_INPUT, "--header and --no-header contradict each other");
    }
    if (flags->count_column && strchr(flags->count_column, ',') &&
        !strchr(flags->count_column, '"')) {
        return error_set(error, STATUS_BAD_INPUT, "--count-column takes one column, not '%s'",
                         flags->count_column);
    }
    return STATUS_OK;
}
