/* Each possible delimiter is tried on the first rows. The right one finds the wanted names in one
 * row, and cuts the rows below it to the same width. */
#include "datasets/read/text/dialect.h"

#include "datasets/read/text/records.h"
#include "datasets/values/vocabulary.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>
#include <string.h>

const char *const format_names[FORMATS + 1] = {
    "detect", "postgres-text", "postgres-csv", "clickhouse-tsv", "clickhouse-csv",
    "mysql",  "hive",          "spark",        "tpch",           "spreadsheet",
    NULL};

static const char *const EMPTY_OR_ESCAPE[] = {"", "\\N"};

#define NULL_IS_EMPTY .nulls = EMPTY_OR_ESCAPE, .null_count = 1
#define NULL_IS_ESCAPE .nulls = EMPTY_OR_ESCAPE + 1, .null_count = 1

static const Dialect FORMAT_DIALECTS[FORMATS] = {
    [FORMAT_DETECT] = {{.has_quotes = true},
                       .nulls = EMPTY_OR_ESCAPE,
                       .null_count = 2,
                       .nulls_are_a_guess = true},
    [FORMAT_POSTGRES_TEXT] = {{'\t', .escapes = ESCAPES_ALL}, NULL_IS_ESCAPE},
    [FORMAT_POSTGRES_CSV] = {{',', .has_quotes = true, .escapes = ESCAPES_NONE}, NULL_IS_EMPTY},
    [FORMAT_CLICKHOUSE_TSV] = {{'\t', .escapes = ESCAPES_ALL}, NULL_IS_ESCAPE},
    [FORMAT_CLICKHOUSE_CSV] = {{',', .has_quotes = true, .escapes = ESCAPES_NONE}, NULL_IS_ESCAPE},
    [FORMAT_MYSQL] = {{'\t', .escapes = ESCAPES_ALL}, NULL_IS_ESCAPE},
    [FORMAT_HIVE] = {{.delimiter = '\001'}, NULL_IS_ESCAPE},
    [FORMAT_SPARK] = {{',', .has_quotes = true, .escapes = ESCAPES_QUOTED}, NULL_IS_EMPTY},
    [FORMAT_TPCH] = {.syntax = {'|', .escapes = ESCAPES_NONE}},
    [FORMAT_SPREADSHEET] = {{.has_quotes = true, .escapes = ESCAPES_NONE}, NULL_IS_EMPTY},
};

/* When two fit equally, one of the first two wins: text seldom holds them by accident. */
static const char DELIMITERS[] = "\001\t,;|";
enum { UNMISTAKABLE_DELIMITERS = 2 };

const char *dialect_delimiter_name(const Dialect *dialect) {
    static char other[] = "' '";
    static const char *const names[] = {"\\001", "tab", "comma", "semicolon", "pipe", "alignment"};
    const char *known = strchr(DELIMITERS, dialect->syntax.delimiter);
    other[1] = dialect->syntax.delimiter;
    return known ? names[known - DELIMITERS] : other;
}

/* How the first rows look under one dialect. */
typedef struct {
    Dialect dialect;
    size_t score;  /* the rows of the table's width; zero unless that is several columns */
    size_t faults; /* the other rows, and a failure to parse */
    bool parses, found_names, is_spaced;
    bool saw_quotes, saw_unquoted, saw_escaped_null, saw_bare_backslash;
} DialectCandidate;

/* Whether the text has a backslash that no database would have written as an escape. */
static bool has_bare_backslash(Span text) {
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == '\\' &&
            (++i == text.length || !strchr("btnvfr\\'N0.\t\n\r", text.data[i]))) {
            return true;
        }
    }
    return false;
}

static void note_fields(DialectCandidate *trial, const Record *record) {
    for (size_t i = 0; i < record->count; i++) {
        Span text = record_field(record, i);
        bool quoted = record->fields[i].quoted;
        trial->saw_quotes |= quoted;
        trial->saw_unquoted |= !quoted && text.length;
        trial->saw_bare_backslash |= has_bare_backslash(text);
        trial->saw_escaped_null |= !quoted && span_equals(text, "\\N");
    }
}

static bool is_all_quoted(const Record *record) {
    bool all = true;
    for (size_t i = 0; i < record->count; i++) {
        all &= record->fields[i].quoted;
    }
    return all;
}

/* As people type a table: "id, name, city". */
static bool is_spaced(const Record *record) {
    bool spaced = record->count > 1;
    for (size_t i = 1; spaced && i < record->count; i++) {
        spaced = record->fields[i].length > 1 && !record->fields[i].quoted &&
                 record_field(record, i).data[0] == ' ';
    }
    return spaced;
}

static DialectCandidate run_trial(const FileHead *file_head, Dialect dialect, bool seeks_names) {
    RecordList sample = {0};
    DialectCandidate trial = {dialect,
                              .parses = !dialect_sample(file_head, &dialect.syntax, &sample)};
    size_t first = seeks_names ? sample_find_names(&sample, file_head->wanted) : 0;
    trial.found_names = seeks_names && first < sample.count;
    size_t width = trial.found_names ? sample.items[first].count : sample_width(&sample);
    size_t rows = 0;
    size_t split_rows = 0;
    bool has_bare_row = false; /* below the first, which may be a header */
    for (size_t i = first; i < sample.count; i++) {
        const Record *record = &sample.items[i];
        if (record->count == width && trial.score++ == 0) {
            trial.is_spaced = is_spaced(record);
        }
        has_bare_row |= record->count == width && trial.score > 1 && !is_all_quoted(record);
        rows += record->count == width || !vocabulary_is_footer(record_field(record, 0));
        split_rows += record->count > 1;
        note_fields(&trial, record);
    }
    trial.dialect.quotes_every_field =
        !has_bare_row && (trial.score > 1 || !trial.saw_unquoted) && trial.saw_quotes;
    trial.faults = rows - trial.score + !trial.parses;
    trial.score = width > 1 && (seeks_names || 2 * split_rows > rows) ? trial.score : 0;
    record_list_free(&sample);
    return trial;
}

/* A backslash is taken to protect what follows it only if that makes a better table. */
static DialectCandidate try_escapes(const FileHead *file_head, Dialect dialect, bool seeks_names) {
    DialectCandidate best = run_trial(file_head, dialect, seeks_names);
    bool may_escape = dialect.syntax.escapes == ESCAPES_DETECT &&
                      memchr(file_head->head.data, '\\', file_head->head.length);
    for (Escapes escapes = dialect.syntax.has_quotes ? ESCAPES_QUOTED : ESCAPES_ALL;
         may_escape && best.faults && escapes <= ESCAPES_ALL; escapes++) {
        dialect.syntax.escapes = escapes;
        dialect.syntax.return_is_text =
            escapes == ESCAPES_ALL &&
            memmem(file_head->head.data, file_head->head.length, "\r\\\n", 3);
        DialectCandidate trial = run_trial(file_head, dialect, seeks_names);
        best = trial.faults < best.faults && trial.parses >= best.parses ? trial : best;
    }
    return best;
}

void dialect_detect_escapes(const FileHead *file_head, Dialect *dialect) {
    if (dialect->syntax.escapes == ESCAPES_DETECT &&
        memchr(file_head->head.data, '\\', file_head->head.length)) {
        *dialect = try_escapes(file_head, *dialect, false).dialect;
    }
}

/* Tabs or \001 with \N are a database's text format, in which an empty field is an empty text. */
static void settle_unquoted(DialectCandidate *trial, bool has_header) {
    Dialect *dialect = &trial->dialect;
    char delimiter = dialect->syntax.delimiter;
    bool is_export = delimiter != '|' && trial->saw_escaped_null;
    if (delimiter == '\t' && dialect->syntax.escapes == ESCAPES_DETECT) {
        dialect->undoes_escapes = is_export || !trial->saw_bare_backslash;
        dialect->escapes_are_a_guess = has_header && !is_export;
        bool protects = is_export && !trial->saw_bare_backslash;
        dialect->syntax.escapes = protects ? ESCAPES_ALL : ESCAPES_DETECT;
    }
    dialect->quoting_is_a_guess &= delimiter != '\001' && !is_export;
    dialect->empty_may_be_text = dialect->nulls_are_a_guess && delimiter != '|' && !is_export;
    if (is_export && dialect->nulls_are_a_guess) {
        dialect->nulls = EMPTY_OR_ESCAPE + 1;
        dialect->null_count = 1;
    }
}

/* Databases write tabs, pipes and \001 without quoting, and spreadsheets quote. Only a file whose
 * quotes are well formed, and that has a header or quotes every field, is taken for the second
 * kind. Where the first rows leave it open, the reader refuses any key that the two kinds would
 * read differently. */
static DialectCandidate try_delimiter(const FileHead *file_head, Dialect dialect, bool has_header,
                                      bool seeks_names) {
    char delimiter = dialect.syntax.delimiter;
    DialectCandidate quoted = try_escapes(file_head, dialect, seeks_names);
    if (quoted.is_spaced && (has_header || quoted.faults || !quoted.parses)) {
        dialect.syntax.space_follows_delimiter = true;
        quoted = try_escapes(file_head, dialect, seeks_names);
    }
    bool is_export = delimiter == '\001' || (delimiter == '\t' && quoted.saw_escaped_null);
    bool is_sheet =
        !is_export && (has_header || !quoted.saw_unquoted) && quoted.parses && quoted.saw_quotes;
    bool may_be_unquoted =
        file_head->options->format == FORMAT_DETECT && strchr("\001\t|", delimiter);
    if (!may_be_unquoted || is_sheet) {
        quoted.dialect.quotes_may_be_stray = may_be_unquoted && !quoted.dialect.quotes_every_field;
        return quoted;
    }
    dialect.quoting_is_a_guess = dialect.syntax.has_quotes;
    dialect.syntax.has_quotes = false;
    DialectCandidate plain = try_escapes(file_head, dialect, seeks_names);
    settle_unquoted(&plain, has_header);
    return plain;
}

/* The best of the delimiters. `rival` gets another that fits as well, if there is one. */
static DialectCandidate best_trial(const FileHead *file_head, Dialect dialect, bool has_header,
                                   bool seeks_names, char *rival) {
    if (dialect.syntax.delimiter) {
        return try_delimiter(file_head, dialect, has_header, seeks_names);
    }
    DialectCandidate best = {0};
    for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
        dialect.syntax.delimiter = *delimiter;
        DialectCandidate trial = try_delimiter(file_head, dialect, has_header, seeks_names);
        if (trial.score > best.score || (*delimiter == ',' && best.score == 0)) {
            best = trial;
            *rival = '\0';
        } else if (trial.score && trial.score == best.score &&
                   !memchr(DELIMITERS, best.dialect.syntax.delimiter, UNMISTAKABLE_DELIMITERS)) {
            *rival = *delimiter;
        }
    }
    return best;
}

/* Of the first line, in a file with escapes. MySQL leaves a carriage return in a value as it is. */
static bool ends_line_with_crlf(Span head) {
    bool after_return = false;
    for (size_t i = 0; i < head.length && head.data[i] != '\n'; i++) {
        after_return = head.data[i] == '\r';
        i += head.data[i] == '\\';
    }
    return after_return;
}

static Dialect as_the_user_said(const FileHead *file_head) {
    const FileOptions *options = file_head->options;
    Dialect dialect = FORMAT_DIALECTS[options->format];
    Syntax *syntax = &dialect.syntax;
    syntax->delimiter = (char)(options->delimiter ? options->delimiter : syntax->delimiter);
    /* MySQL is told to quote when it is told to use another delimiter. */
    syntax->has_quotes |= options->format == FORMAT_MYSQL && syntax->delimiter != '\t';
    syntax->has_quotes &= !options->no_quotes;
    syntax->escapes = options->escapes ? options->escapes : syntax->escapes;
    syntax->return_is_text =
        options->format == FORMAT_MYSQL && !ends_line_with_crlf(file_head->head);
    if (options->null_count) {
        dialect.nulls = options->nulls;
        dialect.null_count = options->null_count;
        dialect.nulls_are_a_guess = false;
    }
    return dialect;
}

Status dialect_detect(const FileHead *file_head, bool has_header, Dialect *dialect, Error *error) {
    *dialect = as_the_user_said(file_head);
    if (file_head->options->format == FORMAT_DETECT && strchr("|", dialect->syntax.delimiter)) {
        Ruler ruler = ruler_find(file_head->head);
        if (ruler.columns) {
            dialect->syntax = (Syntax){.escapes = ESCAPES_NONE, .ruler = ruler};
            return STATUS_OK;
        }
        if (!dialect->syntax.delimiter && box_starts(file_head->head)) {
            return error_set(error, STATUS_BAD_INPUT,
                             "%s: this table is drawn for a screen, without one line of names "
                             "above a rule; export it "
                             "as CSV, as with duckdb -csv or ClickHouse's FORMAT CSVWithNames",
                             file_head->name);
        }
    }
    char rival = '\0';
    bool seeks_names = has_header && dialect_count_names(file_head->wanted);
    DialectCandidate best = best_trial(file_head, *dialect, has_header, seeks_names, &rival);
    if (seeks_names && !best.found_names) {
        /* So that the message can list the columns. */
        best = best_trial(file_head, *dialect, has_header, false, &rival);
    }
    *dialect = best.dialect;
    /* A single column has no delimiter to show what wrote it, but its name may. */
    dialect->empty_may_be_text |=
        best.score == 0 && dialect->nulls_are_a_guess &&
        span_matches_any(span_of(file_head->name), "*.tsv|*.tsv.gz|*.tsv.zst");
    if (rival) {
        return error_set(error, STATUS_BAD_INPUT,
                         "%s: the delimiter could be '%c' or '%c'; name it with --delimiter",
                         file_head->name, dialect->syntax.delimiter, rival);
    }
    return STATUS_OK;
}
