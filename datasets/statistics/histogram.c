#include "datasets/statistics/histogram.h"

#include "datasets/load/dataset.h"
#include "kernels/base/key_index.h"
#include "kernels/base/numbers.h"
#include "mpi/relation/evenness.h"

#include <math.h>
#include <stdlib.h>

/* Beyond MAX_ENUMERATED values, a sample cannot show that a range has no gaps. A composite key
 * combines the MOST_COMBINED commonest values of each column. */
enum { MAX_ENUMERATED = 10000, MOST_COMBINED = 64 };

typedef struct {
    const ColumnStatistics *column;
    KeyReading reading;
    Text scratch;
    KeyIndex seen;
    Histogram histogram;
} HistogramBuilder;

static size_t add_text(Histogram *histogram, Span text) {
    size_t start = histogram->texts.length;
    text_add(&histogram->texts, text.data, text.length);
    text_add(&histogram->texts, "", 1);
    return start;
}

static void add_value(HistogramBuilder *builder, Span text, double rows) {
    Histogram *histogram = &builder->histogram;
    Value value = value_of_text(text);
    uint64_t key = key_of_value(&builder->reading, &value, &builder->scratch, &(Span){0});
    size_t number = key_index_add(&builder->seen, key);
    if (number == histogram->known.count) {
        LIST_ADD(&histogram->known, (KnownValue){key, .text_at = add_text(histogram, text)});
    }
    histogram->known.items[number].rows += rows;
}

static double distinct_values(const ColumnStatistics *column, double rows) {
    double stated = column->distinct < 0 ? -column->distinct * rows : column->distinct;
    return fmax(round(fmin(stated, rows * (1 - column->null_share))), (double)column->common.count);
}

static bool is_beyond_chance(double sampled, double all_sampled, double values) {
    return evenness_deviates(sampled, all_sampled / values, (uint32_t)fmin(values, UINT32_MAX), 0);
}

/* Sampling makes some of several equally frequent values look more common. Returns how many of the
 * listed values are common beyond what chance explains. */
static size_t count_truly_common(const ColumnStatistics *column, double rows, double values) {
    size_t listed = column->common.count, count = 0;
    double sample = column_statistics_sample(column);
    double rest = (1 - column->null_share) * sample;
    for (; count < listed && rows > sample; count++) {
        double left = values - (double)count, most = column->shares[count] * sample;
        if (!is_beyond_chance(most, rest, left) &&
            !is_beyond_chance(column->shares[listed - 1] * sample, rest, left)) {
            return count;
        }
        rest -= most;
    }
    return listed;
}

/* If there are as many distinct values as integers or dates between the bounds, the range has no
 * gaps, and all its values are known. */
static void enumerate_range(HistogramBuilder *builder, double values) {
    const Strings *bounds = &builder->column->bounds;
    Ordinal first, last;
    if (!bounds->count || !ordinal_parse(bounds->items[0], &first) ||
        !ordinal_parse(bounds->items[bounds->count - 1], &last)) {
        return;
    }
    double room = (double)last.number - (double)first.number + 1;
    if (room < 1 || room > MAX_ENUMERATED || first.is_date != last.is_date) {
        return;
    }
    Histogram *histogram = &builder->histogram;
    for (size_t i = 0; i < histogram->known.count; i++) {
        Ordinal known;
        values -= !ordinal_parse(histogram_text(histogram, &histogram->known.items[i]), &known) ||
                  known.number < first.number || known.number > last.number;
    }
    if (values < 0.98 * room) {
        return;
    }
    key_index_reserve(&builder->seen, histogram->known.count + (size_t)room);
    for (Ordinal at = first; at.number < last.number; at.number++) {
        char spelling[ORDINAL_BYTES];
        add_value(builder, ordinal_spell(at, spelling), 0);
    }
}

static int commonest_first(const void *first, const void *second) {
    const KnownValue *a = first, *b = second;
    return a->rows != b->rows ? (a->rows < b->rows) - (a->rows > b->rows)
                              : (a->text_at > b->text_at) - (a->text_at < b->text_at);
}

/* Divides the rows that belong to no common value equally among the other values. */
static void divide_remaining_rows(Histogram *histogram, double values) {
    double keyed = histogram->rows - histogram->null_rows, listed = 0;
    for (size_t i = 0; i < histogram->common_count; i++) {
        listed += histogram->known.items[i].rows;
    }
    histogram->other_values = fmax(values - (double)histogram->known.count, 0);
    double sharers = histogram_distinct(histogram) - (double)histogram->common_count;
    double each = sharers > 0 ? fmax(keyed - listed, 0) / sharers : 0;
    double scale = listed > 0 && (sharers == 0 || listed > keyed) ? keyed / listed : 1;
    for (size_t i = 0; i < histogram->known.count; i++) {
        KnownValue *value = &histogram->known.items[i];
        value->rows = i < histogram->common_count ? value->rows * scale : each;
    }
    histogram->other_rows = each * histogram->other_values;
    histogram->effective_others = histogram->other_values;
}

/* The sum of (rank / first)^-exponent over `count` ranks from `first` on. */
static double power_sum(double first, double count, double exponent) {
    double span = log1p(count / first), slope = 1 - exponent;
    return first * (fabs(slope) < 1e-9 ? span : expm1(slope * span) / slope);
}

/* If the list of common values is full and its frequencies still differ, the unlisted values are
 * skewed too. They are assumed to follow a power law that continues from the last listed one. */
static void fit_power_law(Histogram *histogram) {
    enum { FULL_LIST = 100, HALVINGS = 24, STEEPEST = 8 };
    const ColumnStatistics *column = histogram->column;
    size_t listed = column->common.count;
    if (listed < FULL_LIST || histogram->common_count < listed / 4 || histogram->other_rows <= 0) {
        return;
    }
    double top = histogram->rows * column->shares[listed - 1], gentle = 0, steep = STEEPEST;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (gentle + steep) / 2;
        double rows = top * power_sum((double)listed, histogram->other_values, middle);
        *(rows > histogram->other_rows ? &gentle : &steep) = middle;
    }
    histogram->effective_others =
        pow(power_sum((double)listed, histogram->other_values, gentle), 2) /
        power_sum((double)listed, histogram->other_values, 2 * gentle);
}

static void sort_common(Histogram *histogram) {
    if (histogram->common_count) {
        qsort(histogram->known.items, histogram->common_count, sizeof(KnownValue), commonest_first);
    }
}

static void make_null_a_value(Histogram *histogram) {
    KnownValue null = {NULL_KEY, histogram->null_rows, add_text(histogram, span_of("")), 1};
    LIST_ADD(&histogram->known, null);
    histogram->known.items[histogram->known.count - 1] =
        histogram->known.items[histogram->common_count];
    histogram->known.items[histogram->common_count++] = null;
    histogram->null_rows = 0;
}

static Histogram of_column(const TypedColumn *typed, double rows, NullRule nulls) {
    const ColumnStatistics *column = typed->statistics;
    HistogramBuilder builder = {
        column, typed->reading,
        .histogram = {rows, rows * column->null_share, .parts = 1, .column = column}};
    Histogram *histogram = &builder.histogram;
    double values = fmax(distinct_values(column, rows), column->null_share < 1);
    size_t common = count_truly_common(column, rows, values);
    for (size_t i = 0; i < column->common.count; i++) {
        add_value(&builder, span_of(column->common.items[i]), rows * column->shares[i]);
        histogram->common_count = i < common ? histogram->known.count : histogram->common_count;
    }
    for (size_t i = 0; i < column->bounds.count && (double)histogram->known.count < values; i++) {
        add_value(&builder, span_of(column->bounds.items[i]), 0);
    }
    enumerate_range(&builder, values);
    divide_remaining_rows(histogram, values);
    fit_power_law(histogram);
    if (nulls == NULLS_AS_VALUES && column->null_share > 0) {
        make_null_a_value(histogram);
    }
    sort_common(histogram);
    key_index_free(&builder.seen);
    free(builder.scratch.data);
    return *histogram;
}

static void add_pair(Histogram *both, const Histogram *a, const KnownValue *x, const Histogram *b,
                     const KnownValue *y) {
    KeyParts key = {x->key, true};
    key_parts_add(&key, y->key, false);
    KnownValue pair = {key_of_parts(key), x->rows * y->rows / both->rows, both->texts.length,
                       x->null_parts | y->null_parts << a->parts};
    Value parts[MAX_KEY_PARTS] = {0};
    histogram_parts(a, x, parts);
    histogram_parts(b, y, parts + a->parts);
    for (size_t part = 0; part < both->parts; part++) {
        add_text(both, parts[part].text);
    }
    pair.key = pair.null_parts + (uint64_t)1 == (uint64_t)1 << both->parts ? NULL_KEY : pair.key;
    LIST_ADD(&both->known, pair);
}

/* The sum of the squares of the values' rows. */
static double squares_of(const Histogram *histogram, bool with_others) {
    double squares = with_others && histogram->effective_others > 0
                         ? pow(histogram->other_rows, 2) / histogram->effective_others
                         : 0;
    for (size_t i = 0; i < histogram->known.count; i++) {
        squares += pow(histogram->known.items[i].rows, 2);
    }
    return squares;
}

static Histogram combine(const Histogram *a, const Histogram *b) {
    double rows = a->rows;
    double keyed = rows > 0 ? (rows - a->null_rows) * (rows - b->null_rows) / rows : 0;
    Histogram both = {rows, rows - keyed, .parts = a->parts + b->parts};
    for (size_t x = 0; x < min_u64(a->known.count, MOST_COMBINED) && rows > 0; x++) {
        for (size_t y = 0; y < min_u64(b->known.count, MOST_COMBINED); y++) {
            if (a->known.items[x].rows * b->known.items[y].rows >= 2 * rows) {
                add_pair(&both, a, &a->known.items[x], b, &b->known.items[y]);
            }
        }
    }
    both.common_count = both.known.count;
    sort_common(&both);
    divide_remaining_rows(&both, fmin(histogram_distinct(a) * histogram_distinct(b), ceil(keyed)));
    double squares =
        squares_of(a, true) * squares_of(b, true) / fmax(rows * rows, 1) - squares_of(&both, false);
    if (squares > both.other_rows && both.other_rows > 0) {
        both.effective_others =
            fmax(fmin(both.effective_others, pow(both.other_rows, 2) / squares), 1);
    }
    return both;
}

Histogram histogram_of(uint64_t rows, const TypedColumn *parts, size_t count, NullRule nulls) {
    Histogram histogram = of_column(&parts[0], (double)rows, nulls);
    for (size_t part = 1; part < count; part++) {
        Histogram before = histogram;
        Histogram next = of_column(&parts[part], (double)rows, nulls);
        histogram = combine(&before, &next);
        histogram_free(&before);
        histogram_free(&next);
    }
    return histogram;
}

void histogram_parts(const Histogram *histogram, const KnownValue *value, Value *parts) {
    const char *text = histogram_text(histogram, value);
    for (size_t part = 0; part < histogram->parts; part++) {
        parts[part] = value_of_text(span_of(text));
        parts[part].is_null = value->null_parts >> part & 1;
        text += parts[part].text.length + 1;
    }
}

void histogram_free(Histogram *histogram) {
    free(histogram->known.items);
    free(histogram->texts.data);
}
