/* The options that say how to read a file, which every command that reads tables shares. */
#include "harness/options/groups.h"

#include "kernels/base/numbers.h"

#include <string.h>

const char *const key_type_names[] = {"detect", "number", "text", "loose", "strict", NULL};

void file_flags_add_dialect(Options *options, const char *prefix, FileFlags *flags) {
    static const char *const rows[] = {"detect", "skip", "keep", NULL};
    static const char *const escapes[] = {"detect", "none", "quoted", "all", NULL};
    static const char *const marks[] = {"detect", "point", "comma", NULL};
    static const char *const orders[] = {"detect", "dmy", "mdy", NULL};
    FileOptions *own = &flags->options;
    const Option list[] = {
        {"format", "NAME",
         "postgres-text, postgres-csv, clickhouse-tsv, clickhouse-csv, mysql,\nhive, spark, tpch "
         "or "
         "spreadsheet (default: detect)",
         OPTION_CHOICE, &own->format, .choices = format_names},
        {"delimiter", "C", "one character, or tab or \\001", OPTION_TEXT,
         .target = &flags->delimiter},
        {"header", NULL, "the file has a header, although columns are given by position",
         OPTION_FLAG, .target = &own->header},
        {"no-header", NULL, "the file has no header", OPTION_FLAG, .target = &own->no_header},
        {"no-quotes", NULL, "quotes are ordinary characters", OPTION_FLAG,
         .target = &own->no_quotes},
        {"null", "TEXT", "how NULL is written; may be repeated (default: empty, or \\N)",
         OPTION_LIST, .target = &flags->nulls},
        {"empty-rows", "WHAT", "skip rows of only delimiters, or keep them as NULLs", OPTION_CHOICE,
         &own->empty_rows, .choices = rows},
        {"odd-rows", "WHAT",
         "skip what looks like a total, a note or a heading, or keep it as a row", OPTION_CHOICE,
         &own->odd_rows, .choices = rows},
        {"escapes", "WHERE", "where a backslash is an escape: none, quoted (as Spark) or all",
         OPTION_CHOICE, &own->escapes, .choices = escapes},
        {"decimal-mark", "MARK", "point or comma, for keys such as 1,234", OPTION_CHOICE,
         &own->notation.mark, .choices = marks},
        {"date-order", "ORDER", "dmy or mdy, for keys such as 01/02/2024", OPTION_CHOICE,
         &own->notation.order, .choices = orders},
    };
    options_add_prefixed(options, TOPIC_FILES, prefix, list, LENGTH(list));
}

void file_flags_add(Options *options, const char *prefix, FileFlags *flags) {
    file_flags_add_dialect(options, prefix, flags);
    const Option list[] = {
        {"count-column", "COL", "the file is a histogram: each line stands for this many rows",
         OPTION_TEXT, .target = &flags->count_column},
        {"node-column", "COL",
         "the node that stores each row: a number from 0 or from 1, or a name", OPTION_TEXT,
         .target = &flags->node_column},
    };
    options_add_prefixed(options, TOPIC_FILES, prefix, list, LENGTH(list));
}

static FileOptions merge_options(const FileOptions *own, const FileOptions *common) {
    const FileOptions *header = own->header || own->no_header ? own : common;
    return (FileOptions){
        .header = header->header,
        .no_header = header->no_header,
        .no_quotes = own->no_quotes || common->no_quotes,
        .format = own->format ? own->format : common->format,
        .empty_rows = own->empty_rows ? own->empty_rows : common->empty_rows,
        .odd_rows = own->odd_rows ? own->odd_rows : common->odd_rows,
        .escapes = own->escapes ? own->escapes : common->escapes,
        .notation.mark = own->notation.mark ? own->notation.mark : common->notation.mark,
        .notation.order = own->notation.order ? own->notation.order : common->notation.order,
    };
}

FileFlags file_flags_merge(const FileFlags *own, const FileFlags *common) {
    return (FileFlags){
        .delimiter = own->delimiter ? own->delimiter : common->delimiter,
        .count_column = own->count_column ? own->count_column : common->count_column,
        .node_column = own->node_column ? own->node_column : common->node_column,
        .carry = own->carry ? own->carry : common->carry,
        .nulls = own->nulls.count ? own->nulls : common->nulls,
        .options = merge_options(&own->options, &common->options),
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
    *options = flags->options;
    options->delimiter = (char)(flags->delimiter ? delimiter_from(flags->delimiter) : '\0');
    options->nulls = flags->nulls.items;
    options->null_count = flags->nulls.count;
    if (flags->delimiter && !options->delimiter) {
        return error_set(
            error, STATUS_BAD_INPUT,
            "--delimiter takes one character other than a quote, or tab or \\001, not '%s'",
            flags->delimiter);
    }
    if (options->header && options->no_header) {
        return error_set(error, STATUS_BAD_INPUT, "--header and --no-header contradict each other");
    }
    if (flags->count_column && strchr(flags->count_column, ',') &&
        !strchr(flags->count_column, '"')) {
        return error_set(error, STATUS_BAD_INPUT, "--count-column takes one column, not '%s'",
                         flags->count_column);
    }
    return STATUS_OK;
}
