/* Estimates which values two histograms share. */
#include "datasets/statistics/histogram.h"

#include "kernels/base/key_index.h"

#include <math.h>
#include <stdlib.h>

/* A sample misses a column's extremes, but by far less than this part of the outermost interval. */
static const double UNSEEN_MARGIN = 0.05;

/* NAN for a value that is neither a number nor a date. */
static double position_of(const char *text) {
    Ordinal ordinal;
    if (ordinal_parse(text, &ordinal)) {
        return (double)ordinal.number;
    }
    return decimal_parse(span_of(text)).kind == DECIMAL_PLAIN ? strtod(text, NULL) : NAN;
}

/* The range of the values that the statistics do not list. */
typedef struct {
    double least, most; /* NAN for texts, whose order only the database knows */
    char initial;       /* that all texts share, or 0 */
} ValueRange;

static ValueRange range_of(const Histogram *histogram) {
    ValueRange range = {NAN, NAN, 0};
    const ColumnStatistics *column = histogram->column;
    if (!column || column->bounds.count < 2) {
        return range;
    }
    char **first = column->bounds.items, **last = first + column->bounds.count - 1;
    bool is_ordered = true, shares_initial = true;
    for (char **bound = first; bound < last; bound++) {
        is_ordered &= position_of(bound[0]) <= position_of(bound[1]);
        shares_initial &= bound[0][0] == bound[1][0];
    }
    if (!is_ordered) {
        range.initial = (char)(shares_initial ? **first : 0);
        return range;
    }
    double margin = histogram->rows > column_statistics_sample(column) ? UNSEEN_MARGIN : 0;
    double least = position_of(*first), most = position_of(*last);
    range.least = least - margin * (position_of(first[1]) - least);
    range.most = most + margin * (most - position_of(last[-1]));
    /* Ids count from 1, and 0 or -1 beside them stands for none. */
    range.least = least >= 1 ? fmax(range.least, 1) : range.least;
    return range;
}

static bool range_contains(const ValueRange *range, const char *text) {
    if (isnan(range->least)) {
        return *text && (!range->initial || *text == range->initial);
    }
    double position = position_of(text);
    return position >= range->least && position <= range->most;
}

/* One side's unlisted values, from which the other side's listed values take their partners. */
typedef struct {
    ValueRange range;
    double rows_each;
    double inside, outside; /* how many remain inside the other side's range, and outside */
} ValuePool;

static void fill_pools(const Histogram sides[SIDES], ValuePool pools[SIDES]) {
    for (Side side = LEFT; side < SIDES; side++) {
        const Histogram *own = &sides[side];
        pools[side] =
            (ValuePool){range_of(own), .rows_each = own->other_rows / fmax(own->other_values, 1)};
    }
    for (Side side = LEFT; side < SIDES; side++) {
        const Strings *bounds = sides[side].column ? &sides[side].column->bounds : &(Strings){0};
        double inside = 0;
        for (size_t i = 0; i < bounds->count; i++) {
            inside += range_contains(&pools[other_side(side)].range, bounds->items[i]);
        }
        double share = bounds->count ? inside / (double)bounds->count : 1;
        pools[side].inside = round(share * sides[side].other_values);
        pools[side].outside = sides[side].other_values - pools[side].inside;
    }
}

static bool may_find_partner(const SharedValue *value, const ValuePool pools[SIDES], Side lacking) {
    return value->rows[lacking] == 0 && range_contains(&pools[lacking].range, value->text);
}

/* Gives partners from the other side's pool to the values that only `side` lists. Its common values
 * come first, and the rest match at the same rate as its unlisted values. */
static void find_partners(Overlap *overlap, ValuePool pools[SIDES], Side side) {
    Side lacking = other_side(side);
    ValuePool *pool = &pools[lacking];
    SharedValue *end = overlap->known + overlap->known_count;
    double wanted = pools[side].inside, owed = 0;
    for (const SharedValue *value = overlap->known; value < end; value++) {
        wanted += may_find_partner(value, pools, lacking);
    }
    double share = (pool->inside + pool->outside) / fmax(wanted, 1);
    for (SharedValue *value = overlap->known; value < end; value++) {
        if (!may_find_partner(value, pools, lacking) || pool->inside + pool->outside < 1) {
            continue;
        }
        owed += value->rows[side] > pools[side].rows_each ? 1 : fmin(share, 1);
        if (owed >= 1) {
            owed--;
            value->rows[lacking] = pool->rows_each;
            *(pool->inside >= 1 ? &pool->inside : &pool->outside) -= 1;
        }
    }
}

static Overlap merge_known(const Histogram sides[SIDES]) {
    Overlap overlap = {.known = memory_new(sides[LEFT].known.count + sides[RIGHT].known.count,
                                           sizeof(SharedValue))};
    KeyIndex index = {0};
    for (Side side = LEFT; side < SIDES; side++) {
        for (size_t i = 0; i < sides[side].known.count; i++) {
            const KnownValue *known = &sides[side].known.items[i];
            SharedValue *value = &overlap.known[key_index_add(&index, known->key)];
            value->side = side;
            value->known = known;
            value->text = histogram_text(&sides[side], known);
            value->rows[side] += known->rows;
        }
    }
    overlap.known_count = index.count;
    key_index_free(&index);
    return overlap;
}

Overlap overlap_of(const Histogram sides[SIDES]) {
    Overlap overlap = merge_known(sides);
    ValuePool pools[SIDES];
    fill_pools(sides, pools);
    find_partners(&overlap, pools, LEFT);
    find_partners(&overlap, pools, RIGHT);
    double shared = fmin(pools[LEFT].inside, pools[RIGHT].inside);
    overlap.others[IN_BOTH].count = shared;
    for (Side side = LEFT; side < SIDES; side++) {
        overlap.others[side].count = pools[side].inside + pools[side].outside - shared;
        overlap.others[side].rows[side] = overlap.others[IN_BOTH].rows[side] =
            pools[side].rows_each;
    }
    return overlap;
}
