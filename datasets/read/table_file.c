#include "datasets/read/table_file.h"

#include "datasets/values/vocabulary.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static Status fail_at(const TableFile *file, uint64_t line, const char *problem, Error *error) {
    return error_set(error, STATUS_BAD_INPUT, "%s, line %" PRIu64 ": %s", file->source.name, line,
                     problem);
}

static Status open_source(TableFile *file, size_t index, FileHead *file_head, Error *error) {
    source_close(&file->source);
    outline_free(&file->outline);
    Status status = source_open(&file->source, file->parts.paths.items[index], error);
    if (file->parts.paths.count == 1) {
        file->source.name = file->name;
    }
    *file_head = (FileHead){file->source.name, file->source.block, file->source.is_last,
                            &file->options, &file->wanted};
    /* Damage explains whatever else looks wrong. */
    if (status == STATUS_OK && file->source.problem) {
        uint64_t line = 1;
        for (size_t i = 0; i < file_head->head.length; i++) {
            line += file_head->head.data[i] == '\n';
        }
        fail_at(file, line, file->source.problem, error);
    }
    return error->status;
}

/* A file without records is sound only if it is empty. */
static Status check_first_record(TableFile *file, const FileHead *file_head, Error *error) {
    if (file->outline.width || error->status != STATUS_OK) {
        return error->status;
    }
    RecordList none = {0};
    const char *problem = dialect_sample(file_head, &file->dialect.syntax, &none);
    if (problem || !file_head->is_whole) {
        fail_at(file, 1, problem ? problem : "the first row is longer than the limit of 1 MiB",
                error);
    }
    return error->status;
}

TableFile table_file_without_part(const TableFile *file) {
    TableFile view = *file;
    view.source = (Source){0};
    view.outline = (Outline){0};
    return view;
}

Status table_file_open_part(TableFile *file, size_t index, Error *error) {
    FileHead file_head;
    if (open_source(file, index, &file_head, error) != STATUS_OK) {
        return error->status;
    }
    dialect_detect_escapes(&file_head, &file->dialect);
    return outline_detect(&file_head, &file->dialect.syntax,
                          file->has_header ? HEADER_PRESENT : HEADER_ABSENT, &file->outline, error);
}

static bool has_column(const Strings *names, const char *name) {
    return dialect_find_name(names, name) < names->count;
}

/* If the parts have a header, another part starts with the same names. */
static Header header_by_other_part(const TableFile *file, size_t largest) {
    TableFile other = table_file_without_part(file);
    other.has_header = true;
    size_t index = parts_largest(&file->parts, largest);
    Header header = HEADER_DETECT;
    if (index != largest && table_file_open_part(&other, index, &(Error){0}) == STATUS_OK &&
        other.outline.width) {
        header = HEADER_PRESENT;
        for (size_t i = 0; i < file->outline.width; i++) {
            header = has_column(&other.outline.names, file->outline.names.items[i]) ? header
                                                                                    : HEADER_ABSENT;
        }
    }
    source_close(&other.source);
    outline_free(&other.outline);
    return header;
}

static Status detect_with(TableFile *file, const FileHead *file_head, bool likely_has_header,
                          Header header, Error *error) {
    outline_free(&file->outline);
    return dialect_detect(file_head, likely_has_header, &file->dialect, error) == STATUS_OK
               ? outline_detect(file_head, &file->dialect.syntax, header, &file->outline, error)
               : error->status;
}

/* The dialect depends a little on whether there is a header, so a surprise there means a second
 * look. */
static Status detect(TableFile *file, const FileHead *file_head, size_t largest, Error *error) {
    Header header = outline_header_said(file_head);
    bool likely = header == HEADER_DETECT ? file->wanted.count == 0 : header == HEADER_PRESENT;
    if (detect_with(file, file_head, likely, header, error) != STATUS_OK) {
        return error->status;
    }
    bool has_header = file->outline.has_header;
    if (file->outline.header_is_a_guess && file->parts.paths.count > 1) {
        detect_with(file, file_head, true, HEADER_PRESENT, error);
        header = header_by_other_part(file, largest);
        has_header = header == HEADER_DETECT ? has_header : header == HEADER_PRESENT;
        likely = true;
    }
    if (has_header != likely) {
        detect_with(file, file_head, has_header, has_header ? HEADER_PRESENT : HEADER_ABSENT,
                    error);
    }
    return check_first_record(file, file_head, error);
}

static void take_columns(TableFile *file) {
    const Outline *outline = &file->outline;
    file->has_header = outline->has_header;
    file->keeps_empty_rows = outline->keeps_empty_rows;
    for (size_t i = 0; i < outline->width; i++) {
        strings_add(&file->columns, span_of(outline->names.items[i]));
    }
    if (outline->width == 0 && file->source.block.length) {
        strings_add(&file->columns, span_of("column1")); /* only blank lines: a column of NULLs */
    }
    file->ends_with_delimiter = outline->ends_with_delimiter;
}

static void open_parquet(TableFile *file, size_t largest, Error *error) {
    const char *path = file->parts.paths.items[largest];
    file->parquet = parquet_open(path, file->parts.paths.count == 1 ? file->name : path,
                                 file->options.memory, error);
    file->has_header = true;
    file->options.notation = (Notation){MARK_POINT, file->options.notation.order};
    strings_add_all(&file->columns, &file->parquet->schema.names);
}

static void add_folder_columns(TableFile *file, const Strings *folder_columns) {
    file->own_columns = file->columns.count;
    for (size_t i = 0; i < folder_columns->count; i++) {
        if (!has_column(&file->columns, folder_columns->items[i])) {
            strings_add(&file->columns, span_of(folder_columns->items[i]));
        }
    }
    file->ends_with_delimiter &= file->own_columns == file->columns.count;
}

Status table_file_open(TableFile *file, const char *path, const char *name,
                       const FileOptions *options, const Strings *wanted, Error *error) {
    *file =
        (TableFile){.name = name, .side = options->side ? options->side : "", .options = *options};
    if (parts_list(path, &file->parts, error) != STATUS_OK) {
        return error->status;
    }
    size_t largest = parts_largest(&file->parts, SIZE_MAX);
    Strings folder_columns = {0};
    Strings folder_values = {0};
    parts_folder_columns(&file->parts, largest, &folder_columns, &folder_values);
    for (size_t i = 0; i < wanted->count; i++) {
        if (!has_column(&folder_columns, wanted->items[i])) {
            strings_add(&file->wanted, span_of(wanted->items[i]));
        }
    }
    FileHead file_head;
    if (parquet_is_file(file->parts.paths.items[largest])) {
        open_parquet(file, largest, error);
    } else if (open_source(file, largest, &file_head, error) == STATUS_OK &&
               detect(file, &file_head, largest, error) == STATUS_OK) {
        take_columns(file);
    }
    add_folder_columns(file, &folder_columns);
    if (file->outline.has_header && file->outline.width == 0) {
        error_set(error, STATUS_BAD_INPUT, "%s is empty: it has no header", file->name);
    }
    strings_free(&folder_columns);
    strings_free(&folder_values);
    return error->status;
}

static Status no_such_column(const TableFile *file, const char *column, Error *error) {
    Text known = {0};
    text_add_joined(&known, &file->columns, ", ");
    text_add(&known, "", 0);
    if (file->parquet) {
        error_set(error, STATUS_BAD_INPUT, "%s has no column '%s'; its %zu are: %s", file->name,
                  column, file->columns.count,
                  span_shown((Span){known.data, known.length}, 400).text);
    } else if (file->has_header && !dialect_position(column)) {
        error_set(error, STATUS_BAD_INPUT,
                  "%s has no column '%s'; its header has: %s. In a file without a header, give "
                  "positions from 1",
                  file->name, column, span_shown((Span){known.data, known.length}, 400).text);
    } else {
        error_set(error, STATUS_BAD_INPUT,
                  "%s has no column '%s': it is read as %zu column(s) split by %s", file->name,
                  column, file->columns.count, dialect_delimiter_name(&file->dialect));
    }
    free(known.data);
    return error->status;
}

Status table_file_find(const TableFile *file, const char *column, size_t *index, Error *error) {
    size_t position = dialect_position(column);
    /* An empty file has whatever columns it is asked for. */
    if (position && (position <= file->columns.count || file->columns.count == 0)) {
        *index = position - 1;
        return STATUS_OK;
    }
    size_t found = 0;
    for (int loosely = 0; loosely < 2 && !found; loosely++) {
        for (size_t i = 0; i < file->columns.count; i++) {
            if ((loosely ? dialect_names_resemble
                         : dialect_names_match)(span_of(file->columns.items[i]), span_of(column))) {
                *index = i;
                found++;
            }
        }
    }
    if (found > 1) {
        return error_set(error, STATUS_BAD_INPUT,
                         "%s has %zu columns named '%s'; give its position, with --header",
                         file->name, found, column);
    }
    return found ? STATUS_OK : no_such_column(file, column, error);
}

ColumnKind table_file_kind(const TableFile *file, size_t column) {
    return file->parquet && column < file->own_columns
               ? parquet_kind(file->parquet->schema.columns[column].type)
               : COLUMN_UNDECLARED;
}

const char *table_file_obstacle(const TableFile *file, size_t column) {
    return file->parquet && column < file->own_columns
               ? parquet_obstacle(&file->parquet->schema, column)
               : NULL;
}

bool table_file_hint_at_counts(const TableFile *file, Text *hint) {
    for (size_t i = 0; i < file->columns.count && file->columns.count > 1; i++) {
        if (span_matches_any(
                span_of(file->columns.items[i]),
                "count|count(*)|count()|count(#)|count_star()|cnt|row_count|rows|freq")) {
            DisplayText name = span_shown(span_of(file->columns.items[i]), 40);
            const char *quote = strchr(name.text, '(') ? "'" : "";
            text_printf(
                hint, "%s has a column named %s; if it is a histogram, add --%scount-column %s%s%s",
                span_shown(span_of(file->name), 200).text, name.text, file->side, quote, name.text,
                quote);
            return true;
        }
    }
    return false;
}

static void describe_nulls(const TableFile *file, Text *text) {
    const Dialect *dialect = &file->dialect;
    bool any_seen = file->null_spellings_seen[0] || file->null_spellings_seen[1];
    const char *before = "; NULL is ";
    for (size_t i = 0; i < dialect->null_count; i++) {
        if (!dialect->nulls_are_a_guess || !any_seen || file->null_spellings_seen[i]) {
            text_printf(text, "%s%s", before,
                        dialect->nulls[i][0] ? span_shown(span_of(dialect->nulls[i]), 20).text
                                             : "empty");
            before = " or ";
        }
    }
    text_printf(text, "%s", dialect->null_count ? "" : "; no NULLs");
}

static void describe_text(const TableFile *file, Text *text) {
    const Dialect *dialect = &file->dialect;
    text_printf(text, "delimiter %s%s%s%s; %s", dialect_delimiter_name(dialect),
                dialect->syntax.space_follows_delimiter ? " and a space" : "",
                dialect->syntax.has_quotes ? "" : ", no quoting",
                dialect->undoes_escapes || dialect->syntax.escapes >= ESCAPES_QUOTED
                    ? ", backslash escapes"
                    : "",
                file->has_header ? "header" : "no header");
    if (file->outline.title_records) {
        text_printf(text, " below %zu title row(s)", file->outline.title_records);
    }
    describe_nulls(file, text);
    if (file->skipped_rows) {
        text_printf(text, "; %" PRIu64 " empty row(s) skipped (see --empty-rows)",
                    file->skipped_rows);
    }
    if (file->skipped_non_rows) {
        text_printf(text, "; %" PRIu64 " line(s) skipped that are not rows (see --odd-rows)",
                    file->skipped_non_rows);
    }
}

char *table_file_describe(const TableFile *file) {
    Text text = {0};
    text_printf(&text, "%s: %s", span_shown(span_of(file->name), 200).text,
                file->parquet ? "Parquet" : "");
    if (!file->parquet) {
        describe_text(file, &text);
    }
    if (file->parts.skipped) {
        text_printf(&text, "; %zu file(s) skipped that are not data", file->parts.skipped);
    }
    return text.data;
}

void table_file_close(TableFile *file) {
    source_close(&file->source);
    outline_free(&file->outline);
    parquet_close(file->parquet);
    strings_free(&file->parts.paths);
    strings_free(&file->wanted);
    strings_free(&file->columns);
}

char *table_file_table_name(const char *path) {
    static const char *const endings[] = {"/",    ".gz",  ".zst", ".csv",     ".tsv",  ".txt",
                                          ".tbl", ".dat", ".psv", ".parquet", ".parq", ".snappy"};
    size_t end = strlen(path);
    for (size_t i = 0; i < LENGTH(endings); i++) {
        size_t length = strlen(endings[i]);
        end -=
            end > length && strncasecmp(path + end - length, endings[i], length) == 0 ? length : 0;
    }
    const char *slash = memrchr(path, '/', end);
    const char *start = slash ? slash + 1 : path;
    return strcmp(path, "-") == 0 ? memory_printf("stdin")
                                  : memory_printf("%.*s", (int)(path + end - start), start);
}
