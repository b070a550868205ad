/* The rows of each of a key's values, as far as statistics tell. Values that they name can be put
 * on their very nodes; of the others only the number is known, and each has an equal share. */
#pragma once

#include "datasets/keys/key.h"
#include "datasets/statistics/catalog.h"

typedef struct {
    uint64_t key;
    double rows;
    size_t text_at; /* in `texts` */
} KnownValue;

typedef struct {
    double rows, null_rows;
    KnownValue *known; /* the commonest first */
    size_t known_count, capacity;
    size_t common_count; /* the first ones, whose rows were measured */
    Text texts;          /* each ended by a zero byte */
    double other_values, other_rows;
    const ColumnStatistics *column; /* NULL for several */
    bool has_text, has_fractions;
} Histogram;

/* Whether ANALYZE could compare the column's values. It cannot for json, xml or points. */
bool histogram_is_possible(const ColumnStatistics *column);

/* Of several columns, only the commonest combinations are known, and the columns are taken to be
 * independent. A combination is NULL if any part is. */
Histogram histogram_of(const TableStatistics *table, const size_t *columns, size_t count);
void histogram_free(Histogram *histogram);

static inline const char *histogram_text(const Histogram *histogram, const KnownValue *value) {
    return histogram->texts.data + value->text_at;
}

static inline double histogram_distinct(const Histogram *histogram) {
    return (double)histogram->known_count + histogram->other_values;
}
