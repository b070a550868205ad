/* Totals above or among the rows, as spreadsheets and ROLLUP write them. */
#include "datasets/read/text/outline.h"

#include "datasets/values/vocabulary.h"

#include <math.h>

/* The rows of the sample, and the column whose labels are in question. */
typedef struct {
    const Outline *outline;
    const Record *start, *end;
    size_t column;
    TotalLabel label;
} SampledRows;

TotalLabel total_label_of(Span text) {
    text = span_trimmed(text);
    return vocabulary_is_total_label(text)           ? LABEL_WORD
           : null_word_find(text) != NOT_A_NULL_WORD ? LABEL_NULL
                                                     : LABEL_NONE;
}

static bool is_labelled(const SampledRows *rows, const Record *record) {
    return record->count == rows->outline->width && record_filled_fields(record) > 0 &&
           total_label_of(record_field(record, rows->column)) == rows->label;
}

static const Record *next_labelled(const SampledRows *rows, const Record *record) {
    while (record < rows->end && !is_labelled(rows, record)) {
        record++;
    }
    return record;
}

static double number_at(const SampledRows *rows, const Record *record, size_t column) {
    double number = 0;
    if (record->count == rows->outline->width) {
        outline_cell_kind(record_field(record, column), &number);
    }
    return number;
}

/* Whether some figure of `total` is the sum of the group or, unless `exactly`, at least that. */
static bool adds_up(const SampledRows *rows, const Record *total, const Record *group,
                    const Record *end, bool exactly) {
    bool any = false;
    for (size_t column = 0; column < rows->outline->width && !any; column++) {
        double figure = number_at(rows, total, column);
        double sum = 0;
        for (const Record *row = group; figure != 0 && row < end; row++) {
            sum += number_at(rows, row, column);
        }
        any = sum != 0 && (fabs(figure - sum) <= 1e-9 * fabs(sum) || (!exactly && figure > sum));
    }
    return any;
}

/* Every label that ends a group must hold its sum. Small numbers may add up once by chance, so that
 * is enough only for a label that says more than "Total". */
static bool ends_groups(const SampledRows *rows) {
    size_t evidence = 0;
    bool has_rows_below = false;
    const Record *group = rows->start;
    for (const Record *total = NULL; (total = next_labelled(rows, group)) < rows->end;
         group = total + 1) {
        if (total == group) {
            continue;
        }
        if (!adds_up(rows, total, group, total, true)) {
            return false;
        }
        bool is_telling =
            span_matches_any(span_trimmed(record_field(total, rows->column)), "sub*|* total");
        evidence += total - group > 1 ? 1U + is_telling : is_telling;
        has_rows_below |= total + 1 < rows->end;
    }
    return evidence >= 2 && has_rows_below;
}

/* The sample may hold only some of the rows that a total at the top stands for. */
static bool heads_table(const SampledRows *rows) {
    enum { FEWEST_ROWS = 2, ROWS_THAT_NO_VALUE_OUTWEIGHS = 500 };
    const Record *group = rows->start + 1;
    return rows->label == LABEL_WORD && rows->end - rows->start > FEWEST_ROWS &&
           is_labelled(rows, rows->start) &&
           adds_up(rows, rows->start, group, next_labelled(rows, group),
                   next_labelled(rows, group) - group < ROWS_THAT_NO_VALUE_OUTWEIGHS);
}

/* "7 Total" among numbers needs no sum to give it away. */
static bool follows_numbers(const SampledRows *rows) {
    if (rows->label != LABEL_WORD || !column_hint_is_typed(&rows->outline->hints[rows->column])) {
        return false;
    }
    const Record *total = next_labelled(rows, rows->start);
    return total < rows->end && span_matches_any(record_field(total, rows->column), "#*");
}

void subtotals_detect(Outline *outline, const RecordList *sample, size_t first) {
    enum { MOST_LABEL_COLUMNS = 8 };
    SampledRows rows = {outline, sample->items + first, .end = sample->items + sample->count};
    for (; rows.column < outline->width && rows.column < MOST_LABEL_COLUMNS; rows.column++) {
        for (rows.label = LABEL_NULL; rows.label <= LABEL_WORD; rows.label++) {
            if (ends_groups(&rows) || heads_table(&rows) || follows_numbers(&rows)) {
                outline->hints[rows.column].total_label = rows.label;
                outline->has_subtotals = true;
            }
        }
    }
}
