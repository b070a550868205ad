/* Discrete values that can be enumerated: integers, and dates written as 2024-03-01. */
#include "datasets/statistics/histogram.h"

#include "datasets/values/moment.h"

#include <time.h>

enum { DAY_SECONDS = 24 * 60 * 60 };

bool ordinal_parse(const char *text, Ordinal *ordinal) {
    Span span = span_of(text);
    Moment day = {0};
    *ordinal = (Ordinal){.is_date = moment_usual_form(span) == 1 &&
                                    moment_parse(span, ORDER_UNKNOWN, &day)};
    if (ordinal->is_date) {
        ordinal->number = moment_days(&day);
    }
    return ordinal->is_date || integer_parse(span, &ordinal->number);
}

Span ordinal_spell(Ordinal ordinal, char room[ORDINAL_BYTES]) {
    if (!ordinal.is_date) {
        return integer_spell(ordinal.number, room);
    }
    time_t seconds = ordinal.number * DAY_SECONDS;
    struct tm parts;
    return (Span){room, strftime(room, ORDINAL_BYTES, "%4Y-%m-%d", gmtime_r(&seconds, &parts))};
}
