/* The frequency of each value of a key, estimated from statistics. Values that the statistics list
 * can be hashed to their real nodes. Of the others only the number is known, and they share the
 * remaining rows equally. */
#pragma once

#include "datasets/statistics/catalog.h"
#include "datasets/values/integer.h"

typedef struct {
    uint64_t key;
    double rows;
    size_t text_at;      /* in `texts` */
    uint32_t null_parts; /* a bit for each */
} KnownValue;

typedef struct {
    double rows, null_rows;
    LIST(KnownValue) known; /* the commonest first */
    size_t common_count;    /* the first ones, whose rows were measured */
    Text texts;             /* each part ended by a zero byte */
    size_t parts;
    double other_values, other_rows;
    double effective_others;        /* their effective number: (sum of rows)^2 / sum of rows^2 */
    const ColumnStatistics *column; /* NULL for several */
} Histogram;

/* A join matches no key that has a NULL part, while storage hashes NULL like any other value. */
typedef enum { NULLS_APART, NULLS_AS_VALUES } NullRule;

/* Of several columns, only the commonest combinations are known, and the columns are taken to be
 * independent. */
Histogram histogram_of(uint64_t rows, const TypedColumn *parts, size_t count, NullRule nulls);
void histogram_free(Histogram *histogram);

/* The first part's. */
static inline const char *histogram_text(const Histogram *histogram, const KnownValue *value) {
    return histogram->texts.data + value->text_at;
}

void histogram_parts(const Histogram *histogram, const KnownValue *value, Value *parts);

static inline double histogram_distinct(const Histogram *histogram) {
    return (double)histogram->known.count + histogram->other_values;
}

/* ordinal.c: discrete values that can be enumerated: integers, and dates written as 2024-03-01. */

typedef struct {
    int64_t number; /* of a date, the days since 1970 */
    bool is_date;
} Ordinal;

enum { ORDINAL_BYTES = INTEGER_BYTES };

bool ordinal_parse(const char *text, Ordinal *ordinal);
Span ordinal_spell(Ordinal ordinal, char room[ORDINAL_BYTES]);

/* overlap.c: estimates which values two histograms share. Unless their ranges rule it out, a common
 * value is assumed to have partners, and the side with fewer values to be contained in the other.
 */

typedef struct {
    Side side; /* whose histogram has it as: */
    const KnownValue *known;
    const char *text;
    double rows[SIDES];
} SharedValue;

/* A class of unlisted values, each of which has these rows. */
typedef struct {
    double count, rows[SIDES];
} ValueClass;

enum { IN_LEFT_ALONE = LEFT, IN_RIGHT_ALONE = RIGHT, IN_BOTH, VALUE_CLASSES };

typedef struct {
    SharedValue *known; /* the caller frees it */
    size_t known_count;
    ValueClass others[VALUE_CLASSES];
} Overlap;

Overlap overlap_of(const Histogram sides[SIDES]);
