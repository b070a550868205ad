/* Second-level partitions: a table's rows by the day, or other period, that a column names. */
#pragma once

#include "datasets/values/notation.h"
#include "kernels/base/key_index.h"
#include "kernels/base/text.h"

typedef enum { GRAIN_DAY, GRAIN_MONTH, GRAIN_OTHER } Grain;

/* Dates are the numbers YYYYMMDD or YYYYMM, so that all periods sort as integers. */
typedef struct {
    int64_t period;
    uint64_t rows;
    uint64_t reached, matching; /* the rows that a query's first-level pruning leaves, and wants */
} Period;

/* Starts zeroed. */
typedef struct {
    KeyIndex index;
    Period *items;
    size_t count, capacity;
} Periods;

enum { MAX_PERIODS = 1 << 20 };

/* Rows without a date share a period that is never dropped. */
static const int64_t NULL_PERIOD = INT64_MIN;

/* Reads a whole number, a month or a date; a time of day is ignored. 01/02/2024 needs an order. */
bool period_parse_in_order(Span text, DateOrder order, int64_t *period);

static inline bool period_parse(Span text, int64_t *period) {
    return period_parse_in_order(text, ORDER_UNKNOWN, period);
}

Grain period_grain(int64_t period);

/* NULL past MAX_PERIODS. */
Period *periods_find(Periods *periods, int64_t period);

/* False past MAX_PERIODS. */
bool periods_merge(Periods *periods, const Periods *more);

/* Newest first. No period can be added afterwards. */
void periods_sort(Periods *periods);
void periods_free(Periods *periods);
