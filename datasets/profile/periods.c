/* Second-level partitions: a table's rows by the day, or other period, that a column names. */
#include "datasets/profile/scan.h"

#include "datasets/values/decimal.h"
#include "datasets/values/moment.h"
#include "datasets/values/scanning.h"
#include "kernels/base/memory.h"

#include <stdlib.h>
#include <string.h>

static int64_t take_date_part(Span *text) {
    if (text->length == 0 || !strchr("-/.", text->data[0])) {
        return -1;
    }
    *text = (Span){text->data + 1, text->length - 1};
    return scan_number(text, 1, 2);
}

bool period_parse_in_order(Span text, DateOrder order, int64_t *period) {
    if (decimal_to_int64(decimal_parse(text), period)) {
        return *period != NULL_PERIOD;
    }
    Moment moment;
    if (moment_parse(text, order, &moment) && (order || !(moment.quirks & QUIRK_YEAR_LAST))) {
        *period = moment.year * 10000 + moment.month * 100 + moment.day;
        return true;
    }
    text = span_trimmed(text);
    int64_t year = scan_number(&text, 4, 4);
    int64_t month = take_date_part(&text);
    if (year < 0 || month < 1 || month > 12) {
        return false;
    }
    *period = year * 100 + month;
    if (text.length == 0) {
        return true;
    }
    int64_t day = take_date_part(&text);
    *period = *period * 100 + day;
    return day >= 1 && day <= 31 &&
           (text.length == 0 || text.data[0] == ' ' || text.data[0] == 'T');
}

static bool is_month(int64_t period) {
    return period >= 190001 && period <= 299912 && period % 100 >= 1 && period % 100 <= 12;
}

Grain period_grain(int64_t period) {
    bool is_day = is_month(period / 100) && period % 100 >= 1 && period % 100 <= 31;
    return is_day ? GRAIN_DAY : is_month(period) ? GRAIN_MONTH : GRAIN_OTHER;
}

Period *periods_find(Periods *periods, int64_t period) {
    size_t number = key_index_add(&periods->index, (uint64_t)period);
    if (number == periods->count) {
        LIST_ADD(periods, (Period){.period = period});
    }
    return number < MAX_PERIODS ? &periods->items[number] : NULL;
}

bool periods_merge(Periods *periods, const Periods *more) {
    for (size_t i = 0; i < more->count; i++) {
        Period *period = periods_find(periods, more->items[i].period);
        if (!period) {
            return false;
        }
        period->rows += more->items[i].rows;
        period->reached += more->items[i].reached;
        period->matching += more->items[i].matching;
    }
    return true;
}

static int compare_newest_first(const void *a, const void *b) {
    int64_t first = ((const Period *)a)->period;
    int64_t second = ((const Period *)b)->period;
    return (first < second) - (first > second);
}

void periods_sort(Periods *periods) {
    if (periods->count) {
        qsort(periods->items, periods->count, sizeof(Period), compare_newest_first);
    }
}

void periods_free(Periods *periods) {
    key_index_free(&periods->index);
    free(periods->items);
    *periods = (Periods){0};
}
