/* Each possible delimiter is tried on the first rows. The right one finds the wanted names in one
 * row, and cuts the rows below it to the same width. */
#include "datasets/read/dialect.h"

#include "datasets/keys/decimal.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

const char *const format_names[FORMATS + 1] = {
    "detect", "postgres-text", "postgres-csv", "clickhouse-tsv", "clickhouse-csv",
    "hive",   "spark",         "tpch",         "spreadsheet",    NULL};

static const char *const EMPTY_OR_ESCAPE[] = {"", "\\N"};

static const Dialect FORMAT_DIALECTS[FORMATS] = {
    [FORMAT_DETECT] = {.has_quotes = true,
                       .nulls = EMPTY_OR_ESCAPE,
                       .null_count = 2,
                       .nulls_are_a_guess = true},
    [FORMAT_POSTGRES_TEXT] = {'\t', .has_escapes = true, .nulls = EMPTY_OR_ESCAPE + 1,
                              .null_count = 1},
    [FORMAT_POSTGRES_CSV] = {',', .has_quotes = true, .nulls = EMPTY_OR_ESCAPE, .null_count = 1},
    [FORMAT_CLICKHOUSE_TSV] = {'\t', .has_escapes = true, .nulls = EMPTY_OR_ESCAPE + 1,
                               .null_count = 1},
    [FORMAT_CLICKHOUSE_CSV] = {',', .has_quotes = true, .nulls = EMPTY_OR_ESCAPE + 1,
                               .null_count = 1},
    [FORMAT_HIVE] = {'\001', .nulls = EMPTY_OR_ESCAPE + 1, .null_count = 1},
    [FORMAT_SPARK] = {',', .has_quotes = true, .has_header = true, .nulls = EMPTY_OR_ESCAPE,
                      .null_count = 1},
    [FORMAT_TPCH] = {.delimiter = '|'},
    [FORMAT_SPREADSHEET] = {.has_quotes = true, .nulls = EMPTY_OR_ESCAPE, .null_count = 1},
};

/* When two fit equally, one of the first two wins: text seldom holds them by accident. */
static const char DELIMITERS[] = "\001\t,;|";
enum { UNMISTAKABLE_DELIMITERS = 2, MOST_TITLE_RECORDS = 30, TRIAL_RECORDS = 1000 };

size_t dialect_position(const char *column) {
    Span digits = span_trimmed(span_of(column));
    bool is_number = digits.length > 0 && strspn(digits.data, "0123456789") == digits.length;
    return is_number ? strtoull(digits.data, NULL, 10) : 0;
}

/* Takes the next character off `text`, in lower case. */
static wint_t next_lower(Span *text) {
    wchar_t wide = 0;
    size_t length = mbrtowc(&wide, text->data, text->length, &(mbstate_t){0});
    if (length == 0 || length > text->length) {
        wide = (unsigned char)text->data[0];
        length = 1;
    }
    *text = (Span){text->data + length, text->length - length};
    return towlower((wint_t)wide);
}

bool dialect_names_match(Span a, Span b) {
    a = span_trimmed(a);
    b = span_trimmed(b);
    while (a.length && b.length) {
        if (next_lower(&a) != next_lower(&b)) {
            return false;
        }
    }
    return a.length == b.length;
}

const char *dialect_delimiter_name(const Dialect *dialect) {
    static char other[] = "' '";
    static const char *const names[] = {"\\001", "tab", "comma", "semicolon", "pipe"};
    const char *known = strchr(DELIMITERS, dialect->delimiter);
    other[1] = dialect->delimiter;
    return known ? names[known - DELIMITERS] : other;
}

/* How the first rows look under one dialect. */
typedef struct {
    Dialect dialect;
    const Words *wanted;
    bool seeks_names;
    size_t records;        /* blank lines aside */
    size_t width;          /* of the first row of the table; 0 until that is found */
    size_t rows, agreeing; /* from there on, and how many of them have its width */
    size_t split_rows;     /* of those, the ones with several fields */
    bool starts_with_data; /* the first row begins with a number, or has a \N */
    bool parses, saw_quotes, saw_escaped_null, saw_bare_backslash;
    bool *has_gap; /* per column: empty in a row that is not all empty */
} Trial;

static size_t filled_fields(const Record *record) {
    size_t filled = 0;
    for (size_t i = 0; i < record->count; i++) {
        filled += record->fields[i].length > 0;
    }
    return filled;
}

static bool has_wanted_names(const Trial *trial, const Record *record) {
    for (size_t i = 0; i < trial->wanted->count; i++) {
        bool found = dialect_position(trial->wanted->items[i]) > 0;
        for (size_t field = 0; field < record->count && !found; field++) {
            found =
                dialect_names_match(record_field(record, field), span_of(trial->wanted->items[i]));
        }
        if (!found) {
            return false;
        }
    }
    return true;
}

/* A title has a cell or two at the left; a spreadsheet may pad it to the table's width. */
static bool looks_like_title(const Record *record) {
    size_t filled = filled_fields(record);
    return filled == 0 || (record->fields[0].length > 0 && filled <= max_u64(record->count / 3, 1));
}

static bool starts_table(const Trial *trial, const Record *record) {
    if (!trial->dialect.has_header) {
        return true;
    }
    /* A title may be the very word that names the key. */
    bool is_padded_title =
        record->count > 1 && filled_fields(record) == 1 && record->fields[0].length > 0;
    return trial->seeks_names ? has_wanted_names(trial, record) && !is_padded_title
                              : !looks_like_title(record);
}

/* Whether the text has a backslash that no database would have written as an escape. */
static bool has_bare_backslash(Span text) {
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == '\\' && (++i == text.length || !strchr("btnvfr\\'N0.", text.data[i]))) {
            return true;
        }
    }
    return false;
}

static void note_fields(Trial *trial, const Record *record) {
    bool is_empty = filled_fields(record) == 0;
    for (size_t i = 0; i < record->count; i++) {
        trial->saw_quotes |= record->fields[i].quoted;
        trial->saw_bare_backslash |= has_bare_backslash(record_field(record, i));
        trial->saw_escaped_null |=
            !record->fields[i].quoted && span_equals(record_field(record, i), "\\N");
        trial->has_gap[i] |= !is_empty && record->fields[i].length == 0;
    }
}

/* As people type a table: "id, name, city". */
static bool is_spaced(const Record *header) {
    bool spaced = header->count > 1;
    for (size_t i = 1; spaced && i < header->count; i++) {
        spaced = header->fields[i].length > 1 && !header->fields[i].quoted &&
                 record_field(header, i).data[0] == ' ';
    }
    return spaced;
}

static bool observe(void *context, const Record *record) {
    Trial *trial = context;
    if (record->count == 0) {
        return true;
    }
    if (trial->width == 0 && starts_table(trial, record)) {
        trial->width = record->count;
        trial->dialect.title_records = trial->records;
        trial->dialect.space_follows_delimiter = trial->dialect.has_header && is_spaced(record);
    }
    trial->records++;
    if (trial->width) {
        trial->rows++;
        trial->agreeing += record->count == trial->width;
        trial->split_rows += record->count > 1;
        note_fields(trial, record);
        trial->starts_with_data |=
            trial->rows == 1 && (trial->saw_escaped_null ||
                                 decimal_parse(record_field(record, 0)).kind != DECIMAL_NONE);
    }
    return trial->records < (trial->width ? TRIAL_RECORDS : MOST_TITLE_RECORDS);
}

typedef struct {
    Span head;
    bool is_whole;
    const FileOptions *options;
    const Words *wanted;
} Evidence;

static Trial run_trial(const Evidence *evidence, Dialect dialect, bool seeks_names) {
    Trial trial = {.dialect = dialect, .wanted = evidence->wanted, .seeks_names = seeks_names};
    trial.has_gap = memory_new(MAX_COLUMNS, sizeof(bool));
    RecordParser parser;
    records_open(&parser, dialect.delimiter, dialect.has_quotes, observe, &trial);
    if (records_feed(&parser, evidence->head) && evidence->is_whole) {
        records_finish(&parser);
    }
    trial.parses = !parser.problem;
    records_close(&parser);
    /* A table with a column that is never empty has no all-NULL rows, so empty rows are padding. */
    bool any_may_be_null = memchr(trial.has_gap, false, trial.width) == NULL;
    trial.dialect.keeps_empty_rows =
        any_may_be_null || trial.width <= max_u64(evidence->options->key_columns, 1);
    free(trial.has_gap);
    trial.has_gap = NULL;
    return trial;
}

/* Databases write tabs, pipes and \001 without quoting, and spreadsheets quote. Only a file with a
 * header and well-formed quoted fields is taken for the second kind. Where the first rows leave it
 * open, the reader refuses any key that the two kinds would read differently. */
static Trial try_delimiter(const Evidence *evidence, Dialect dialect, char delimiter,
                           bool seeks_names) {
    dialect.delimiter = delimiter;
    Trial quoted = run_trial(evidence, dialect, seeks_names);
    bool is_export = delimiter == '\001' || (delimiter == '\t' && quoted.saw_escaped_null);
    bool is_sheet = !is_export && dialect.has_header && quoted.parses && quoted.saw_quotes;
    if (evidence->options->format != FORMAT_DETECT || !strchr("\001\t|", delimiter) || is_sheet) {
        return quoted;
    }
    bool may_have_quotes = dialect.has_quotes && delimiter != '\001';
    dialect.has_quotes = false;
    Trial plain = run_trial(evidence, dialect, seeks_names);
    plain.dialect.quoting_is_a_guess =
        may_have_quotes && !(delimiter == '\t' && plain.saw_escaped_null);
    plain.dialect.has_escapes =
        delimiter == '\t' && (plain.saw_escaped_null || !plain.saw_bare_backslash);
    plain.dialect.escapes_are_a_guess = dialect.has_header && !plain.saw_escaped_null;
    return plain;
}

/* Zero if the delimiter does not make a table of several columns. */
static size_t score(const Trial *trial) {
    bool is_table = trial->seeks_names ? trial->width > 1 : 2 * trial->split_rows > trial->rows;
    /* A stray delimiter far down a single column would otherwise turn the rows above into a title.
     */
    bool is_mostly_title = !trial->seeks_names && trial->dialect.title_records > trial->agreeing;
    return is_table && !is_mostly_title ? trial->agreeing : 0;
}

/* The best of the delimiters. `rival` gets another that fits as well, if there is one. */
static Trial best_trial(const Evidence *evidence, Dialect dialect, bool seeks_names,
                        Dialect *rival) {
    char given[] = {dialect.delimiter, '\0'};
    const char *candidates = dialect.delimiter ? given : DELIMITERS;
    Trial best = {0};
    for (const char *delimiter = candidates; *delimiter; delimiter++) {
        Trial trial = try_delimiter(evidence, dialect, *delimiter, seeks_names);
        if (score(&trial) > score(&best)) {
            best = trial;
            *rival = (Dialect){0};
        } else if (score(&trial) && score(&trial) == score(&best) &&
                   !memchr(DELIMITERS, best.dialect.delimiter, UNMISTAKABLE_DELIMITERS)) {
            *rival = trial.dialect;
        }
    }
    return score(&best)
               ? best
               : try_delimiter(evidence, dialect, *(dialect.delimiter ? given : ","), seeks_names);
}

static Dialect as_the_user_said(const FileOptions *options, bool has_names, bool has_positions) {
    Dialect dialect = FORMAT_DIALECTS[options->format];
    dialect.delimiter = (char)(options->delimiter ? options->delimiter : dialect.delimiter);
    dialect.has_quotes &= !options->no_quotes;
    bool export_without_header = !FORMAT_DIALECTS[options->format].has_quotes;
    bool usually = has_names || dialect.has_header || (!has_positions && !export_without_header);
    dialect.has_header = options->header || (usually && !options->no_header);
    if (options->null_count) {
        dialect.nulls = options->nulls;
        dialect.null_count = options->null_count;
        dialect.nulls_are_a_guess = false;
    }
    return dialect;
}

Status dialect_detect(const char *name, Span head, bool is_whole, const FileOptions *options,
                      const Words *wanted, Dialect *dialect, Error *error) {
    size_t positions = 0;
    for (size_t i = 0; i < wanted->count; i++) {
        positions += dialect_position(wanted->items[i]) > 0;
    }
    Evidence evidence = {head, is_whole, options, wanted};
    Dialect said = as_the_user_said(options, positions<wanted->count, positions> 0);
    Dialect rival = {0};
    Trial best = best_trial(&evidence, said, said.has_header && positions < wanted->count, &rival);
    if (best.seeks_names && best.width == 0) {
        best = best_trial(&evidence, said, false, &rival); /* so the message can list the columns */
    }
    if (wanted->count == 0 && !options->header && best.starts_with_data) {
        said.has_header = false;
        best = best_trial(&evidence, said, false, &rival);
    }
    *dialect = best.dialect;
    if (!score(&best) && !best.seeks_names) {
        dialect->title_records = 0;
        dialect->keeps_empty_rows = true;
    }
    bool is_export = options->format != FORMAT_DETECT && options->format != FORMAT_SPREADSHEET;
    dialect->keeps_empty_rows = options->empty_rows ? options->empty_rows == EMPTY_ROWS_KEEP
                                : options->format   ? is_export
                                                    : dialect->keeps_empty_rows;
    if (rival.delimiter) {
        return error_set(error, STATUS_BAD_INPUT,
                         "%s: the delimiter could be '%c' or '%c'; name it with --delimiter", name,
                         dialect->delimiter, rival.delimiter);
    }
    return STATUS_OK;
}
