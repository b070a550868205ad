/* Columns of numbers and dates are the evidence: a word at the top of one is a name or a unit, and
 * a number there is data. */
#include "datasets/read/text/outline.h"

#include "datasets/values/moment.h"
#include "datasets/values/number.h"
#include "datasets/values/uuid.h"
#include "datasets/values/vocabulary.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

CellKind outline_cell_kind(Span text, double *number) {
    Number parsed;
    text = span_trimmed(text);
    *number = 0;
    if (null_word_find(text) != NOT_A_NULL_WORD) {
        return text.length ? CELL_NULL_WORD : CELL_EMPTY;
    }
    if ((number_parse(text, MARK_POINT, &parsed) || number_parse(text, MARK_COMMA, &parsed)) &&
        !(parsed.quirks & QUIRK_BARE_EXPONENT)) {
        *number = number_roughly(&parsed);
        return CELL_TYPED;
    }
    return moment_parse(text, DAY_FIRST, &(Moment){0}) ||
                   moment_parse(text, MONTH_FIRST, &(Moment){0})
               ? CELL_TYPED
               : CELL_WORD;
}

static CellKind kind_at(const Record *record, size_t column) {
    return outline_cell_kind(record_field(record, column), &(double){0});
}

static bool all_filled_are(const Record *record, bool (*test)(Span)) {
    for (size_t i = 0; i < record->count; i++) {
        Span text = span_trimmed(record_field(record, i));
        if (text.length && !span_equals(text, "-") && !test(text)) {
            return false;
        }
    }
    return record_filled_fields(record) > 0;
}

/* A record that would spoil the hints if it is what it looks like. */
static bool may_be_aside(const Record *record, const Record *top) {
    Span label = record_field(record, record_first_filled(record));
    bool is_note = record->count > 1 && record_filled_fields(record) == 1 &&
                   memchr(label.data, ' ', label.length) &&
                   outline_cell_kind(label, &(double){0}) == CELL_WORD;
    return is_note || vocabulary_is_total_label(label) || vocabulary_is_statistic_label(label) ||
           vocabulary_is_footer(label) || vocabulary_is_trailer_label(label) ||
           vocabulary_is_rule(label) || records_are_alike(record, top) ||
           (kind_at(top, 0) == CELL_WORD && record_shuffles(record, top)) ||
           all_filled_are(record, vocabulary_is_type_name) ||
           (record == top + 1 && all_filled_are(record, vocabulary_is_unit));
}

/* Sums up the rows below record `top`. */
static void take_hints(Outline *outline, const RecordList *sample, size_t top) {
    outline->width = sample->items[top].count;
    free(outline->hints);
    outline->hints = memory_new(outline->width, sizeof(ColumnHint));
    outline->hinted_rows = 0;
    outline->may_have_comments = non_row_hashes_are_few(sample, top);
    for (size_t i = top + 1; i < sample->count; i++) {
        const Record *record = &sample->items[i];
        if (record->count != outline->width || record_filled_fields(record) == 0) {
            continue;
        }
        bool counts = !may_be_aside(record, &sample->items[top]) &&
                      !(outline->may_have_comments && non_row_is_like_comment(record));
        outline->hinted_rows += counts;
        for (size_t column = 0; column < outline->width; column++) {
            ColumnHint *hint = &outline->hints[column];
            double number = 0;
            /* One word settles a column, which spares parsing the rest of it. */
            CellKind kind = counts && !hint->words
                                ? outline_cell_kind(record_field(record, column), &number)
                                : CELL_EMPTY;
            hint->typed += kind == CELL_TYPED;
            hint->words += kind == CELL_WORD;
            hint->sum += number;
            hint->has_gap |= record->fields[column].length == 0;
        }
    }
}

/* What a record holds above the columns of numbers and dates. */
typedef struct {
    size_t words, typed;
    size_t years, units, names; /* of those, the ones that look so */
    size_t spelled;             /* words without digits */
} HeaderEvidence;

static HeaderEvidence evidence_in(const Outline *outline, const Record *record) {
    HeaderEvidence evidence = {0};
    for (size_t column = 0; column < outline->width; column++) {
        Span text = span_trimmed(record_field(record, column));
        double number = 0;
        CellKind kind = column_hint_is_typed(&outline->hints[column])
                            ? outline_cell_kind(text, &number)
                            : CELL_EMPTY;
        evidence.typed += kind == CELL_TYPED;
        evidence.years +=
            kind == CELL_TYPED && text.length == 4 && number >= 1900 && number < 2100 &&
            outline->hints[column].typed &&
            (outline->hints[column].sum < 1800 * (double)outline->hints[column].typed ||
             outline->hints[column].sum > 2200 * (double)outline->hints[column].typed);
        if (kind == CELL_WORD) {
            size_t letters = 0;
            while (letters < text.length && !strchr("0123456789", text.data[letters])) {
                letters++;
            }
            evidence.words++;
            evidence.spelled += letters == text.length;
            evidence.units += vocabulary_is_unit(text) || vocabulary_is_type_name(text);
            evidence.names += span_matches_any(text, "id|*_id|* id|*key|count*|*date|_c#|column#");
        }
    }
    return evidence;
}

/* A title has a cell or two at the left; a spreadsheet may pad it to the table's width. */
static bool looks_like_title(const Record *record, size_t width) {
    size_t filled = record_filled_fields(record);
    return filled == 0 || (record->count < width && record->count <= 2) ||
           span_matches_any(record_field(record, 0), "sep=*|```*") ||
           (width > 1 && record->fields[0].length > 0 && filled <= max_u64(record->count / 3, 1));
}

/* The header is the first full record of words above numbers, if only sparser ones precede it;
 * otherwise the first that is no title. */
static size_t find_top(Outline *outline, const RecordList *sample) {
    size_t width = sample_width(sample);
    size_t first = sample->count;
    size_t fullest = 0;
    for (size_t i = 0; i < sample->count && i < MOST_TITLE_RECORDS; i++) {
        const Record *record = &sample->items[i];
        size_t filled = record_filled_fields(record);
        first = first == sample->count && !looks_like_title(record, width) ? i : first;
        if (i > first && record->count == width && 3 * fullest <= 2 * filled) {
            take_hints(outline, sample, i);
            HeaderEvidence evidence = evidence_in(outline, record);
            if (evidence.words > evidence.units && evidence.typed == 0) {
                return i;
            }
        }
        fullest = max_u64(fullest, filled);
    }
    return first < sample->count ? first : 0;
}

static bool is_ruled(const RecordList *sample, size_t top) {
    if (top + 1 == sample->count) {
        return false;
    }
    const Record *header = &sample->items[top];
    const Record *below = header + 1;
    bool fits = below->count == header->count && vocabulary_is_rule(record_field(below, 0));
    for (size_t i = 0; fits && i < below->count; i++) {
        Span dashes = span_trimmed(record_field(below, i));
        fits = (vocabulary_is_rule(dashes) || span_equals(dashes, "-")) &&
               dashes.length >= min_u64(span_trimmed(record_field(header, i)).length, 3);
    }
    return fits ||
           (below->count == 1 && header->count > 1 && vocabulary_is_rule(record_field(below, 0)));
}

/* Names do not come again in their own columns, nor do they look like values. */
static bool reads_as_data(const RecordList *sample, size_t top) {
    const Record *first = &sample->items[top];
    bool is_data = kind_at(first, 0) == CELL_TYPED;
    for (size_t column = 0; column < first->count && !is_data; column++) {
        Span text = record_field(first, column);
        is_data = span_equals(text, "\\N") || uuid_style(text);
        for (const Record *row = first + 1; !is_data && row < sample->items + sample->count;
             row++) {
            is_data = text.length && row->count == first->count &&
                      row->fields[column].length == text.length &&
                      memcmp(record_field(row, column).data, text.data, text.length) == 0 &&
                      !records_are_alike(row, first);
        }
    }
    return is_data;
}

static Status ask(const FileHead *file_head, const Record *record, const char *what,
                  const char *if_so, const char *if_not, Error *error) {
    const char *side = file_head->options->side ? file_head->options->side : "";
    return error_set(error, STATUS_BAD_INPUT,
                     "%s, line %" PRIu64 ": the row with '%s' may be %s; add --%s%s if it is, or "
                     "--%s%s",
                     file_head->name, record->line,
                     span_shown(record_field(record, record_first_filled(record)), 40).text, what,
                     side, if_so, side, if_not);
}

/* Where the file leaves it open, positions mean no header, and so does a database's text format. */
static void decide_header(const FileHead *file_head, const Syntax *syntax, const RecordList *sample,
                          size_t top, Outline *outline, Error *error) {
    Format format = file_head->options->format;
    bool expects_one = file_head->wanted->count == 0 && syntax->delimiter != '\001' &&
                       (format == FORMAT_DETECT || (syntax->has_quotes && format != FORMAT_SPARK));
    const Record *first = &sample->items[top];
    HeaderEvidence evidence = evidence_in(outline, first);
    bool has_types = top + 1 < sample->count && first->count > 1 &&
                     all_filled_are(first + 1, vocabulary_is_type_name) &&
                     !all_filled_are(first, vocabulary_is_type_name) &&
                     record_filled_fields(first + 1) == first->count && evidence.typed == 0;
    bool only_years = evidence.typed == evidence.years;
    bool has_rule =
        !syntax->ruler.is_only_frame && (syntax->ruler.columns || is_ruled(sample, top));
    if (has_rule || has_types || non_row_survey_headings(sample, top) ||
        (only_years &&
         (evidence.names || evidence.spelled > 1 || (evidence.words && expects_one)))) {
        outline->has_header = true;
    } else if (evidence.spelled && (only_years || expects_one)) {
        ask(file_head, first, "a header", "header", "no-header", error);
    } else if (only_years && !reads_as_data(sample, top)) {
        outline->has_header = expects_one;
        outline->header_is_a_guess = file_head->wanted->count == 0;
    }
}

/* With their capitals, a whole row of these is no accident. */
static bool is_clickhouse_type(Span text) {
    return text.data[0] >= 'A' && text.data[0] <= 'Z' &&
           span_matches_any(text, "string|uuid|bool|ipv#|fixedstring(*|enum#(*|nullable(*|"
                                  "lowcardinality(*|array(*|map(*|tuple(*|"
                                  "int#|uint#|float#|decimal(*|date|date#|datetime*");
}

/* Whether the record below the header gives the columns' types or units. */
static bool is_subheading(const FileHead *file_head, const RecordList *sample, size_t index,
                          Outline *outline, Error *error) {
    RowChoice choice = file_head->options->odd_rows;
    const Record *record = &sample->items[index];
    if (choice == ROWS_KEEP || index == sample->count || record->count != outline->width ||
        records_are_alike(record, &sample->items[outline->title_records])) {
        return false;
    }
    take_hints(outline, sample, index);
    HeaderEvidence evidence = evidence_in(outline, record);
    bool next_has_types =
        index + 1 < sample->count && vocabulary_is_type_name(record_field(record + 1, 0));
    bool has_types = all_filled_are(record, vocabulary_is_type_name) && !next_has_types &&
                     record_filled_fields(record) + 1 >= record->count;
    bool has_units = evidence.units && all_filled_are(record, vocabulary_is_unit);
    bool are_clickhouse = has_types && all_filled_are(record, is_clickhouse_type);
    bool has_several = record->count > 1;
    if ((has_types && evidence.units) || (has_several && (has_units || are_clickhouse))) {
        return true;
    }
    bool is_doubtful = (are_clickhouse && !span_equals(record_field(record, 0), "Date")) ||
                       (has_several && evidence.typed == 0 &&
                        (has_types || evidence.units || evidence.spelled > 1));
    if (is_doubtful && choice == ROWS_DETECT) {
        ask(file_head, record, "a row of types or units", "odd-rows skip", "odd-rows keep", error);
    }
    return is_doubtful;
}

static void take_headings(const FileHead *file_head, const RecordList *sample, size_t top,
                          Outline *outline, Error *error) {
    enum { MOST_SUBHEADINGS = 3 };
    outline->title_records = top;
    outline->width = sample->items[top].count;
    outline->is_padded = file_head->options->odd_rows != ROWS_KEEP && is_ruled(sample, top);
    size_t surveyed =
        file_head->options->odd_rows == ROWS_KEEP ? 0 : non_row_survey_headings(sample, top);
    size_t end = top + 1 + (surveyed ? surveyed : outline->is_padded);
    while (!surveyed && end <= top + MOST_SUBHEADINGS &&
           is_subheading(file_head, sample, end, outline, error)) {
        end++;
    }
    for (size_t i = 0; i < end; i++) {
        record_list_add(&outline->headings, &sample->items[i]);
    }
    take_hints(outline, sample, end > top + 1 + outline->is_padded ? end - 1 : top);
}

/* Without a header, the rows start at once, or below the top of a frame. */
static void take_first_row(const RecordList *sample, size_t top, Outline *outline) {
    if (top) {
        record_list_add(&outline->headings, sample->items);
    }
    take_hints(outline, sample, top);
    for (size_t column = 0; column < outline->width; column++) {
        double number = 0;
        CellKind kind = outline_cell_kind(record_field(&sample->items[top], column), &number);
        outline->hints[column].words += kind == CELL_WORD;
        outline->hints[column].sum += number;
    }
}

static void take_names(Outline *outline, const Record *first, char delimiter) {
    for (size_t i = 0; i < first->count; i++) {
        Span name = span_trimmed(record_field(first, i));
        char position[32];
        snprintf(position, sizeof position, "column%zu", i + 1);
        strings_add(&outline->names, outline->has_header && name.length ? name : span_of(position));
        outline->hints[i].has_gap |= name.length == 0 && record_filled_fields(first) > 0;
    }
    outline->ends_with_delimiter = first->count > 1 &&
                                   first->fields[first->count - 1].length == 0 &&
                                   (outline->has_header || delimiter == '|');
}

static bool keeps_empty_rows(const Outline *outline, const FileOptions *options) {
    if (options->empty_rows || options->format) {
        return options->empty_rows ? options->empty_rows == ROWS_KEEP
                                   : options->format != FORMAT_SPREADSHEET;
    }
    /* A table with a column that is never empty has no all-NULL rows, so empty rows are padding. */
    bool any_may_be_null = true;
    for (size_t column = 0; column < outline->width; column++) {
        any_may_be_null &= outline->hints[column].has_gap;
    }
    return any_may_be_null || outline->width <= max_u64(options->key_columns, 1);
}

Header outline_header_said(const FileHead *file_head) {
    const FileOptions *options = file_head->options;
    return options->no_header                                          ? HEADER_ABSENT
           : options->header || dialect_count_names(file_head->wanted) ? HEADER_PRESENT
                                                                       : HEADER_DETECT;
}

Status outline_detect(const FileHead *file_head, const Syntax *syntax, Header header,
                      Outline *outline, Error *error) {
    RecordList sample = {0};
    *outline = (Outline){.has_header = header == HEADER_PRESENT};
    dialect_sample(file_head, syntax, &sample);
    if (sample.count) {
        size_t top = dialect_count_names(file_head->wanted)
                         ? sample_find_names(&sample, file_head->wanted)
                         : sample.count;
        bool is_in_frame = syntax->ruler.is_only_frame && sample.count > 1;
        top = is_in_frame ? 1 : top < sample.count ? top : find_top(outline, &sample);
        if (header == HEADER_DETECT) {
            take_hints(outline, &sample, top);
            decide_header(file_head, syntax, &sample, top, outline, error);
        }
        if (outline->has_header) {
            take_headings(file_head, &sample, top, outline, error);
        } else {
            top = is_in_frame;
            take_first_row(&sample, top, outline);
        }
        outline->is_padded |= is_in_frame;
        outline->sampled_records = sample.count;
        outline->last_sampled_line = sample.items[sample.count - 1].line;
        subtotals_detect(outline, &sample, outline->headings.count);
        take_names(outline, &sample.items[top], syntax->delimiter);
    }
    outline->keeps_empty_rows = keeps_empty_rows(outline, file_head->options) ||
                                (syntax->ruler.columns && !file_head->options->empty_rows);
    record_list_free(&sample);
    return error->status;
}

void outline_free(Outline *outline) {
    record_list_free(&outline->headings);
    strings_free(&outline->names);
    free(outline->hints);
    *outline = (Outline){0};
}
