#include "datasets/statistics/histogram.h"

#include "datasets/keys/vocabulary.h"
#include "datasets/statistics/ordinal.h"
#include "kernels/base/key_index.h"
#include "kernels/base/numbers.h"
#include "mpi/relation/evenness.h"

#include <math.h>
#include <stdlib.h>

/* Past the first, a sample no longer shows whether a range is full. */
enum { MOST_COUNTED_OFF = 10000, MOST_COMBINED = 64 };

typedef struct {
    const ColumnStatistics *column;
    KeyReading reading;
    Text scratch;
    KeyIndex seen;
    Histogram histogram;
} Builder;

bool histogram_is_possible(const ColumnStatistics *column) {
    return column->distinct != 0 || column->common.count || column->null_share == 1;
}

static void add_known(Histogram *histogram, uint64_t key, double rows, Span text) {
    histogram->known = memory_grow(histogram->known, &histogram->capacity,
                                   histogram->known_count + 1, sizeof(KnownValue));
    histogram->known[histogram->known_count++] = (KnownValue){key, rows, histogram->texts.length};
    text_add(&histogram->texts, text.data, text.length);
    text_add(&histogram->texts, "", 1);
}

static void add_value(Builder *builder, Span text, double rows) {
    Value value = value_of_text(text);
    uint64_t key = key_of_value(&builder->reading, &value, &builder->scratch, &(Span){0});
    size_t number = key_index_add(&builder->seen, key);
    if (number == builder->histogram.known_count) {
        add_known(&builder->histogram, key, 0, text);
    }
    builder->histogram.known[number].rows += rows;
}

static void observe(ColumnType *type, const Words *values) {
    for (size_t i = 0; i < values->count; i++) {
        Value value = value_of_text(span_of(values->items[i]));
        column_type_observe(type, &value);
    }
}

/* The values are read as the same column of a file would be. */
static void choose_reading(Builder *builder) {
    const ColumnStatistics *column = builder->column;
    Span declared = span_of(column->type ? column->type : "");
    ColumnType type = {.is_text = span_matches_any(declared, "text|*char*")};
    observe(&type, &column->common);
    observe(&type, &column->bounds);
    builder->reading = reading_alone(&type, (Notation){.mark = MARK_POINT}, KEY_TYPE_DETECT);
    builder->histogram.has_text = builder->reading.kind != KIND_NUMBER;
    builder->histogram.has_fractions = type.has_fractions;
}

static double distinct_values(const ColumnStatistics *column, double rows) {
    double stated = column->distinct < 0 ? -column->distinct * rows : column->distinct;
    return fmax(round(fmin(stated, rows * (1 - column->null_share))), (double)column->common.count);
}

/* Among many values with equal rows, some come up more often in a sample by chance, and are listed.
 * Returns how many of the listed ones chance does not explain. */
static size_t count_truly_common(const ColumnStatistics *column, double rows, double values) {
    double sample = column_statistics_sample(column);
    if (rows <= sample || values <= (double)column->common.count) {
        return column->common.count;
    }
    double rest = 1 - column->null_share;
    size_t count = 0;
    for (; count < column->common.count; count++) {
        double left = values - (double)count;
        if (!is_overloaded(column->shares[count] * sample, rest * sample,
                           (uint32_t)fmin(left, UINT32_MAX), 0)) {
            break;
        }
        rest -= column->shares[count];
    }
    return count;
}

/* Where there are as many values as whole numbers or days between the bounds, those are they. */
static void count_off_range(Builder *builder, double values) {
    const Words *bounds = &builder->column->bounds;
    Ordinal first, last;
    if (!bounds->count || !ordinal_parse(bounds->items[0], &first) ||
        !ordinal_parse(bounds->items[bounds->count - 1], &last)) {
        return;
    }
    double room = (double)last.number - (double)first.number + 1;
    if (room < 1 || room > MOST_COUNTED_OFF || first.is_date != last.is_date) {
        return;
    }
    Histogram *histogram = &builder->histogram;
    for (size_t i = 0; i < histogram->known_count; i++) {
        Ordinal known;
        values -= !ordinal_parse(histogram_text(histogram, &histogram->known[i]), &known) ||
                  known.number < first.number || known.number > last.number;
    }
    for (Ordinal at = first; values >= 0.98 * room && at.number < last.number; at.number++) {
        char spelling[ORDINAL_BYTES];
        add_value(builder, ordinal_spell(at, spelling), 0);
    }
}

static int commonest_first(const void *first, const void *second) {
    const KnownValue *a = first, *b = second;
    return a->rows != b->rows ? (a->rows < b->rows) - (a->rows > b->rows)
                              : (a->text_at > b->text_at) - (a->text_at < b->text_at);
}

/* Gives the rows that no common value has to all the other values alike. */
static void share_rest(Histogram *histogram, double values) {
    double keyed = histogram->rows - histogram->null_rows, listed = 0;
    for (size_t i = 0; i < histogram->common_count; i++) {
        listed += histogram->known[i].rows;
    }
    histogram->other_values = fmax(values - (double)histogram->known_count, 0);
    double sharers = histogram_distinct(histogram) - (double)histogram->common_count;
    double each = sharers > 0 ? fmax(keyed - listed, 0) / sharers : 0;
    double scale = listed > 0 && (sharers == 0 || listed > keyed) ? keyed / listed : 1;
    for (size_t i = 0; i < histogram->known_count; i++) {
        KnownValue *value = &histogram->known[i];
        value->rows = i < histogram->common_count ? value->rows * scale : each;
    }
    histogram->other_rows = each * histogram->other_values;
}

static Histogram of_column(const ColumnStatistics *column, double rows) {
    Builder builder = {column, .histogram = {rows, rows * column->null_share, .column = column}};
    Histogram *histogram = &builder.histogram;
    choose_reading(&builder);
    double values = fmax(distinct_values(column, rows), column->null_share < 1);
    size_t common = count_truly_common(column, rows, values);
    for (size_t i = 0; i < column->common.count; i++) {
        add_value(&builder, span_of(column->common.items[i]), rows * column->shares[i]);
        histogram->common_count = i < common ? histogram->known_count : histogram->common_count;
    }
    for (size_t i = 0; i < column->bounds.count; i++) {
        add_value(&builder, span_of(column->bounds.items[i]), 0);
    }
    count_off_range(&builder, values);
    share_rest(histogram, values);
    if (histogram->common_count) {
        qsort(histogram->known, histogram->common_count, sizeof(KnownValue), commonest_first);
    }
    key_index_free(&builder.seen);
    free(builder.scratch.data);
    return *histogram;
}

static Histogram combine(const Histogram *a, const Histogram *b) {
    double rows = a->rows;
    double keyed = rows > 0 ? (rows - a->null_rows) * (rows - b->null_rows) / rows : 0;
    Histogram both = {rows, rows - keyed, .has_text = a->has_text || b->has_text,
                      .has_fractions = a->has_fractions || b->has_fractions};
    Text text = {0};
    for (const KnownValue *x = a->known; x < a->known + min_u64(a->common_count, MOST_COMBINED);
         x++) {
        for (const KnownValue *y = b->known; y < b->known + min_u64(b->common_count, MOST_COMBINED);
             y++) {
            if (x->rows * y->rows >= 2 * rows && rows > 0) {
                KeyParts parts = {x->key, true};
                key_parts_add(&parts, y->key, false);
                text.length = 0;
                text_printf(&text, "%s,%s", histogram_text(a, x), histogram_text(b, y));
                add_known(&both, key_of_parts(parts), x->rows * y->rows / rows,
                          (Span){text.data, text.length});
            }
        }
    }
    both.common_count = both.known_count;
    if (both.known_count) {
        qsort(both.known, both.known_count, sizeof(KnownValue), commonest_first);
    }
    share_rest(&both, fmin(histogram_distinct(a) * histogram_distinct(b), ceil(keyed)));
    free(text.data);
    return both;
}

Histogram histogram_of(const TableStatistics *table, const size_t *columns, size_t count) {
    Histogram histogram = of_column(&table->columns[columns[0]], (double)table->rows);
    for (size_t part = 1; part < count; part++) {
        Histogram before = histogram;
        Histogram next = of_column(&table->columns[columns[part]], (double)table->rows);
        histogram = combine(&before, &next);
        histogram_free(&before);
        histogram_free(&next);
    }
    return histogram;
}

void histogram_free(Histogram *histogram) {
    free(histogram->known);
    free(histogram->texts.data);
}
