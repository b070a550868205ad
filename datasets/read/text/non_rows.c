/* Lines among and below the rows that are not rows: repeated headers, rules, footers, totals,
 * trailers, comments and notes. */
#include "datasets/read/text/outline.h"

#include "datasets/values/scanning.h"
#include "datasets/values/vocabulary.h"

#include <math.h>

static bool has_typed_column(const Outline *outline) {
    bool any = false;
    for (size_t column = 0; column < outline->width; column++) {
        any |= column_hint_is_typed(&outline->hints[column]);
    }
    return any;
}

/* A group may be longer than the rows that the outline has seen. Its total then dwarfs them. */
static bool dwarfs_rows(const Outline *outline, const Record *record) {
    enum { TIMES_THE_MEAN = 50 };
    bool any = false;
    for (size_t column = 0; column < outline->width; column++) {
        const ColumnHint *hint = &outline->hints[column];
        double number = 0;
        outline_cell_kind(record_field(record, column), &number);
        any |= column_hint_is_typed(hint) && hint->typed > TIMES_THE_MEAN && hint->sum > 0 &&
               number >= TIMES_THE_MEAN * hint->sum / (double)hint->typed;
    }
    return any;
}

static bool is_subtotal(const Outline *outline, const Record *record) {
    bool any = span_matches_any(record_field(record, 0), "subtotal|sub-total|* total") &&
               dwarfs_rows(outline, record);
    for (size_t column = 0; outline->has_subtotals && column < outline->width; column++) {
        TotalLabel label = outline->hints[column].total_label;
        any |= label && total_label_of(record_field(record, column)) == label;
    }
    return any;
}

static bool starts_as_remark(const Record *record) {
    Span first = record_field(record, 0);
    return scan_one_of(&first, "# |##").length;
}

bool non_row_is_like_comment(const Record *record) {
    Span first = record_field(record, 0);
    if (!first.length || first.data[0] != '#' || record->fields[0].quoted ||
        outline_cell_kind(first, &(double){0}) == CELL_NULL_WORD) {
        return false;
    }
    bool has_figure = false;
    for (size_t column = 1; column < record->count; column++) {
        has_figure |= outline_cell_kind(record_field(record, column), &(double){0}) == CELL_TYPED;
    }
    return starts_as_remark(record) || !has_figure;
}

/* "# of visits" is a value if it has figures where the other rows do. */
static NonRow judge_comment(const Outline *outline, const Record *record) {
    bool is_misfit = record->count != outline->width;
    bool has_figure = false;
    for (size_t column = 0; column < outline->width && !is_misfit; column++) {
        if (column_hint_is_typed(&outline->hints[column])) {
            CellKind kind = outline_cell_kind(record_field(record, column), &(double){0});
            is_misfit |= kind == CELL_WORD;
            has_figure |= kind == CELL_TYPED;
        }
    }
    bool is_remark = starts_as_remark(record);
    return (NonRow){is_misfit || (is_remark && !has_figure) ? "a comment" : NULL,
                    is_remark && column_hint_is_typed(outline->hints)};
}

NonRow non_row_in_body(const Outline *outline, const Record *record) {
    for (size_t i = 0; i < outline->headings.count; i++) {
        if (records_are_alike(record, &outline->headings.items[i])) {
            /* In a single column of text, a value may well be the column's name. */
            return (NonRow){"a repeated header",
                            outline->width > 1 || outline->is_padded || has_typed_column(outline)};
        }
    }
    if (outline->may_have_comments && non_row_is_like_comment(record)) {
        return judge_comment(outline, record);
    }
    size_t column = record_first_filled(record);
    Span label = record_field(record, column);
    bool is_misfit =
        record->count != outline->width || column_hint_is_typed(&outline->hints[column]);
    bool is_alone = record_filled_fields(record) == 1 && !record->fields[column].quoted;
    if (is_alone && (is_misfit || outline->is_padded) &&
        (vocabulary_is_footer(label) || vocabulary_is_rule(label))) {
        return (NonRow){"a footer", true};
    }
    if (is_misfit && (vocabulary_is_total_label(label) || vocabulary_is_statistic_label(label)) &&
        !span_matches_any(label, "all")) {
        return (NonRow){"a totals row", record->count == outline->width};
    }
    if (is_misfit && outline->has_header &&
        record_shuffles(record, &outline->headings.items[outline->title_records])) {
        return (NonRow){"the header of rows whose columns are in another order, which must be a "
                        "file of their own",
                        false};
    }
    return (NonRow){record->count == outline->width && is_subtotal(outline, record) ? "a totals row"
                                                                                    : NULL,
                    false};
}

/* A column that numbers its rows 1, 2, 3 adds up by chance. */
static bool may_number_rows(const Outline *outline, size_t column, double last) {
    return last == 3 && outline->hinted_rows + !outline->has_header == 3 &&
           !span_matches_any(span_of(outline->names.items[column]), "count*|cnt|sum*|total*");
}

/* Whether some number in the record is as large as a total must be or, with `exactly`, is one.
 * The hints' sums leave out a row that is labelled as a total, and hold any other. */
static bool holds_sum(const Outline *outline, const Record *record, bool is_in_sums, bool exactly) {
    bool any = false;
    for (size_t column = 0; column < outline->width; column++) {
        double number = 0;
        if (column_hint_is_typed(&outline->hints[column]) &&
            outline_cell_kind(record_field(record, column), &number) == CELL_TYPED && number != 0 &&
            !(exactly && may_number_rows(outline, column, number))) {
            double sum = fabs(outline->hints[column].sum - (is_in_sums ? number : 0));
            any |= exactly ? fabs(fabs(number) - sum) <= 1e-9 * sum : fabs(number) >= 0.99 * sum;
        }
    }
    return any;
}

static bool may_be_totals(const Outline *outline, const Record *record, bool follows_blank_line) {
    enum { FEWEST_ROWS_TO_SUM = 2 };
    Span first = record_field(record, 0);
    if (vocabulary_is_total_label(record_field(record, record_first_filled(record)))) {
        bool leaves_gap = false;
        for (size_t column = 0; column < outline->width; column++) {
            leaves_gap |= record->fields[column].length == 0 && outline->hints[column].words;
        }
        return holds_sum(outline, record, false, false) ||
               (leaves_gap && has_typed_column(outline));
    }
    /* ROLLUP labels its total with NULL, and ClickHouse sets it off with a blank line. */
    bool is_unlabelled = null_word_find(span_trimmed(first)) != NOT_A_NULL_WORD;
    bool is_default = is_unlabelled || span_equals(first, "0");
    return outline->width > 1 &&
           ((follows_blank_line && is_default && holds_sum(outline, record, true, false)) ||
            (is_unlabelled && outline->hinted_rows + !outline->has_header > FEWEST_ROWS_TO_SUM &&
             holds_sum(outline, record, true, true)));
}

/* A trailer's count may take in the headings and itself. Of a long file, the outline knows only the
 * least that it can be. */
static NonRow judge_trailer(const Outline *outline, const Record *record) {
    bool is_sampled = record->line <= outline->last_sampled_line;
    double records = (double)outline->sampled_records;
    double rows = records - (double)outline->headings.count - 1;
    bool may_count = false;
    for (size_t column = 1; column < record->count; column++) {
        double number = 0;
        may_count |= outline_cell_kind(record_field(record, column), &number) == CELL_TYPED &&
                     number >= rows && (number <= records || !is_sampled);
    }
    bool is_misfit = record->count != outline->width || column_hint_is_typed(outline->hints);
    return (NonRow){may_count ? "a trailer that counts the rows" : NULL, is_misfit && is_sampled};
}

NonRow non_row_at_end(const Outline *outline, const Record *record, bool follows_blank_line) {
    NonRow non_row = non_row_in_body(outline, record);
    Span first = record_field(record, 0);
    non_row = !non_row.what && vocabulary_is_trailer_label(first) ? judge_trailer(outline, record)
                                                                  : non_row;
    if (non_row.what) {
        return non_row;
    }
    if (!record->fields[0].quoted && vocabulary_is_footer(first)) {
        return (NonRow){"a footer", true};
    }
    bool is_misfit = record->count != outline->width ||
                     (outline->width > 1 && column_hint_is_typed(outline->hints));
    bool is_sentence = outline_cell_kind(first, &(double){0}) == CELL_WORD &&
                       memchr(first.data, ' ', first.length) && record_filled_fields(record) == 1;
    if (is_misfit && is_sentence) {
        return (NonRow){"a note", false};
    }
    bool is_totals =
        record->count == outline->width && may_be_totals(outline, record, follows_blank_line);
    return (NonRow){is_totals ? "a totals row" : NULL, false};
}

bool non_row_hashes_are_few(const RecordList *sample, size_t top) {
    size_t hashes = 0;
    for (size_t i = top + 1; i < sample->count; i++) {
        Span first = record_field(&sample->items[i], 0);
        hashes += first.length && first.data[0] == '#';
    }
    return 2 * hashes < sample->count - top;
}

size_t non_row_survey_headings(const RecordList *sample, size_t top) {
    for (size_t below = 1; below <= 2 && top + below < sample->count; below++) {
        if (span_matches_any(record_field(&sample->items[top + below], 0),
                             "{\"importid\":*|{'importid':*") &&
            !span_matches_any(record_field(&sample->items[top], 0), "{*") &&
            (top + below + 1 == sample->count ||
             !span_matches_any(record_field(&sample->items[top + below + 1], 0), "{*"))) {
            return below;
        }
    }
    return 0;
}
