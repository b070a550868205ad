/* Dates, timestamps and times of day as keys. A date is its own midnight. */
#pragma once

#include "datasets/values/notation.h"
#include "kernels/base/text.h"

typedef struct {
    int year, month, day;
    int second;    /* of the day */
    Span fraction; /* its digits, without trailing zeros */
    int offset;    /* of the zone, in seconds east */
    Quirks quirks;
    uint32_t style; /* moments of one style are equal only if their texts are, zeros aside */
} Moment;

/* `order` is for dates that end with the year and do not name the month. */
bool moment_parse(Span text, DateOrder order, Moment *moment);

/* A time without a date or a zone, such as 9:05 or 09:05:00.000. */
bool moment_parse_time(Span text, Moment *moment);
void moment_spell_time(const Moment *moment, Text *text);

enum { USUAL_TIME_ALONE = 8 }; /* 06:00:00 */

/* A quick test for the usual forms: 1 for a real 2024-03-01, 2 if " 06:00:00" follows, 4 if
 * "T06:00:00" does, USUAL_TIME_ALONE, or 0. Moments of one form have the same style and quirks. */
unsigned moment_usual_form(Span text);

/* A number that stands for a date: 20240301, a spreadsheet's 45352, or seconds since 1970. */
bool moment_from_number(Span text, Moment *moment);

/* Of its date, since 1970. */
int64_t moment_days(const Moment *moment);

/* Adds the one spelling that equal moments share: in UTC, and marked so if `marks_zone`. */
void moment_spell(const Moment *moment, bool marks_zone, Text *text);
