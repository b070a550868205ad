#include "datasets/values/moment.h"

#include "datasets/values/scanning.h"
#include "datasets/values/vocabulary.h"

#include <strings.h>
#include <time.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

static void note_style(Moment *moment, size_t trait) {
    moment->style = moment->style * 31 + (uint32_t)trait + 1;
}

static void note_spelling(Moment *moment, Span text) {
    for (size_t i = 0; i < text.length; i++) {
        note_style(moment, (unsigned char)text.data[i]);
    }
}

/* A year, a month or a day. */
typedef struct {
    int value;
    size_t digits; /* none: a month's name */
} DatePart;

static DatePart take_date_part(Span *text, Moment *moment) {
    static const char *const MONTHS[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    size_t before = text->length;
    DatePart part = {scan_number(text, 1, 4), 0};
    part.digits = before - text->length;
    Span name = part.digits ? (Span){0} : scan_letters(text);
    for (int month = 0; month < 12 && name.length >= 3; month++) {
        part.value = strncasecmp(name.data, MONTHS[month], name.length) ? part.value : month + 1;
    }
    note_spelling(moment, name);
    note_style(moment, part.digits);
    return part;
}

static bool is_real_day(const Moment *moment) {
    static const int DAYS[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool is_leap_day = moment->day == 29 && moment->year % 4 == 0 &&
                       (moment->year % 100 != 0 || moment->year % 400 == 0);
    return moment->year > 0 && moment->month >= 1 && moment->month <= 12 && moment->day >= 1 &&
           (moment->day <= DAYS[moment->month - 1] || is_leap_day);
}

static void skip_weekday(Span *text, Moment *moment) {
    Span rest = *text;
    Span name = scan_letters(&rest);
    if (name.length &&
        span_matches_any(name, "mon|tue|wed|thu|fri|sat|sun|monday|tuesday|wednesday|thursday|"
                               "friday|saturday|sunday") &&
        scan_one_of(&rest, ", | ").length) {
        note_spelling(moment, (Span){text->data, text->length - rest.length});
        *text = rest;
    }
}

static bool take_date(Span *text, DateOrder order, Moment *moment) {
    DatePart parts[3];
    Span separator = {0};
    bool is_parted = true;
    skip_weekday(text, moment);
    for (size_t i = 0; i < 3; i++) {
        parts[i] = take_date_part(text, moment);
        if (parts[i].value < 0) {
            return false;
        }
        separator = i < 2 ? scan_one_of(text, "-|/|.|, |  | ") : separator;
        is_parted &= separator.length > 0;
        note_spelling(moment, separator);
    }
    bool is_named = !parts[0].digits || !parts[1].digits;
    if (!is_parted && (parts[1].digits || parts[2].digits != 4)) {
        return false; /* only SAS's 01MAR2024 does without separators */
    }
    bool is_year_first = parts[0].digits == 4;
    DatePart year = parts[is_year_first ? 0 : 2];
    bool is_day_first =
        is_named ? parts[0].digits > 0 : order == DAY_FIRST || *separator.data == '.';
    DatePart month = parts[is_year_first || is_day_first];
    DatePart day = parts[is_year_first ? 2 : !is_day_first];
    bool is_short = year.digits == 2 && (is_named || *separator.data == '/');
    moment->year = year.value + (!is_short ? 0 : year.value < 69 ? 2000 : 1900);
    moment->month = month.value;
    moment->day = day.value;
    moment->quirks |= is_short ? QUIRK_SHORT_YEAR : 0;
    moment->quirks |= !is_year_first && !is_named && *separator.data != '.' ? QUIRK_YEAR_LAST : 0;
    return (year.digits == 4 || is_short) && day.digits && day.digits <= 2 && month.digits <= 2 &&
           (is_named || strchr("-/.", *separator.data)) && is_real_day(moment);
}

/* Nearly every date is written 2024-03-01, which is worth a short cut. */
static bool take_standard_date(Span *text, Moment *moment) {
    Span rest = *text;
    Moment date = {.year = scan_number(&rest, 4, 4)};
    date.month = scan_byte(&rest, '-') ? scan_number(&rest, 2, 2) : -1;
    date.day = scan_byte(&rest, '-') ? scan_number(&rest, 2, 2) : -1;
    if (!is_real_day(&date)) {
        return false;
    }
    *text = rest;
    moment->year = date.year;
    moment->month = date.month;
    moment->day = date.day;
    return true;
}

/* The date of 20240301T100000. Without the T it would be a number. */
static bool take_basic_date(Span *text, Moment *moment) {
    Span rest = *text;
    int digits = scan_number(&rest, 8, 8);
    Moment date = {digits / 10000, digits / 100 % 100, .day = digits % 100};
    if (!scan_byte(&(Span){rest.data, rest.length}, 'T') || !is_real_day(&date)) {
        return false;
    }
    note_spelling(&date, span_of("basic"));
    *text = rest;
    *moment = date;
    return true;
}

/* `is_basic` lets it do without colons. */
static bool take_time(Span *text, bool is_basic, Moment *moment) {
    size_t before = text->length;
    int hour = scan_number(text, 1, 2);
    char mark = text->length && text->data[0] == '.' ? '.' : ':'; /* Oracle writes 10.30.00 */
    is_basic &= scan_is_at_digit(*text);
    int minute = is_basic || scan_byte(text, mark) ? scan_number(text, 2, 2) : -1;
    bool has_second = is_basic ? scan_is_at_digit(*text) : scan_byte(text, mark);
    int second = has_second ? scan_number(text, 2, 2) : mark == ':' ? 0 : -1;
    note_style(moment, before - text->length + (is_basic ? 20 : mark == ':' ? 0 : 10));
    if (scan_byte(text, '.') || scan_byte(text, ',')) {
        note_style(moment, text->data[-1] == ',' ? 1 : 0);
        moment->fraction = scan_digits(text);
    } else {
        note_style(moment, 0);
    }
    while (moment->fraction.length && moment->fraction.data[moment->fraction.length - 1] == '0') {
        moment->fraction.length--;
        moment->quirks |= QUIRK_TRAILING_ZERO;
    }
    Span half = scan_one_of(text, " AM| PM| am| pm|AM|PM");
    note_spelling(moment, half);
    bool is_real = hour >= 0 && hour <= (half.length ? 12 : 23) && minute >= 0 && minute < 60 &&
                   second >= 0 && second < 60;
    hour = half.length ? hour % 12 + ((half.data[half.length - 2] | ' ') == 'p' ? 12 : 0) : hour;
    moment->second = hour * HOUR + minute * MINUTE + second;
    return is_real;
}

static bool take_zone(Span *text, Moment *moment) {
    note_spelling(moment, *text);
    scan_byte(text, ' ');
    bool is_named = scan_one_of(text, "Z|z|UTC|GMT").length;
    Span sign = scan_one_of(text, "+|-");
    if (!sign.length) {
        return is_named;
    }
    int hours = scan_number(text, 2, 2);
    int minutes = scan_byte(text, ':') || scan_is_at_digit(*text) ? scan_number(text, 2, 2) : 0;
    moment->offset = (hours * HOUR + minutes * MINUTE) * (*sign.data == '-' ? -1 : 1);
    return hours >= 0 && hours <= 18 && minutes >= 0 && minutes < 60;
}

bool moment_parse(Span text, DateOrder order, Moment *moment) {
    text = span_trimmed(text);
    *moment = (Moment){0};
    bool is_standard = take_standard_date(&text, moment);
    bool is_basic = !is_standard && take_basic_date(&text, moment);
    if (!is_standard && !is_basic && (text.length < 6 || !take_date(&text, order, moment))) {
        return false;
    }
    Span separator = scan_one_of(&text, "T|, |  | |:");
    note_spelling(moment, separator);
    if (separator.length && !take_time(&text, is_basic, moment)) {
        return false;
    }
    moment->quirks |= text.length ? QUIRK_ZONE : QUIRK_NO_ZONE;
    return (!text.length || (separator.length && take_zone(&text, moment))) && text.length == 0;
}

bool moment_parse_time(Span text, Moment *moment) {
    text = span_trimmed(text);
    *moment = (Moment){0};
    if (span_matches_any(text, "24:00|24:00:00")) { /* the end of the day, as PostgreSQL has it */
        *moment = (Moment){.second = DAY, .style = (uint32_t)text.length};
        return true;
    }
    Span rest = text;
    /* 10.30.00 may be a version, and 9:05.5 is minutes and seconds. */
    return scan_digits(&rest).length && scan_byte(&rest, ':') && scan_digits(&rest).length &&
           !scan_one_of(&rest, ".|,").length && take_time(&text, false, moment) && !text.length;
}

/* Whether eight bytes are as in `least`, but for digits, which may be up to those of `most`. */
static bool fits(const char *text, const char *least, const char *most) {
    static const uint64_t TOP_BITS = 0x8080808080808080U;
    uint64_t bytes = bytes_load(text, sizeof bytes);
    return (~bytes & ((bytes | TOP_BITS) - bytes_load(least, sizeof bytes)) &
            ((bytes_load(most, sizeof bytes) | TOP_BITS) - bytes) & TOP_BITS) == TOP_BITS;
}

static int two_digits(const char *at) {
    return (at[0] - '0') * 10 + at[1] - '0';
}

static bool is_usual_time(const char *at) {
    return fits(at, "00:00:00", "29:59:59") && two_digits(at) < 24;
}

unsigned moment_usual_form(Span text) {
    enum { CLOCK_BYTES = 8, DATE_BYTES = 10, TIME_BYTES = 19 };
    const char *at = text.data;
    if (text.length == CLOCK_BYTES) {
        return is_usual_time(at) ? USUAL_TIME_ALONE : 0;
    }
    if ((text.length != DATE_BYTES && text.length != TIME_BYTES) ||
        !fits(at, "0000-00-", "9999-19-") || !fits(at + 2, "00-00-00", "99-19-39") ||
        !is_real_day(&(Moment){.year = two_digits(at) * 100 + two_digits(at + 2),
                               .month = two_digits(at + 5),
                               .day = two_digits(at + 8)})) {
        return 0;
    }
    if (text.length == DATE_BYTES) {
        return 1;
    }
    bool is_time = is_usual_time(at + DATE_BYTES + 1);
    return !is_time ? 0 : at[DATE_BYTES] == ' ' ? 2 : at[DATE_BYTES] == 'T' ? 4 : 0;
}

static Moment moment_at(time_t seconds) {
    struct tm parts;
    gmtime_r(&seconds, &parts);
    return (Moment){parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday,
                    .second = parts.tm_hour * HOUR + parts.tm_min * MINUTE + parts.tm_sec};
}

bool moment_from_number(Span text, Moment *moment) {
    enum { SPREADSHEET_DAYS_TO_1970 = 25569 };
    text = span_trimmed(text);
    size_t digits = text.length;
    int high = scan_number(&text, 5, 5);
    int low = digits > 5 ? scan_number(&text, 3, 5) : 0;
    if (high < 0 || text.length || !(digits == 5 || digits == 8 || digits == 10)) {
        return false;
    }
    int date = digits == 8 ? high * 1000 + low : 0;
    *moment = digits == 8   ? (Moment){date / 10000, date / 100 % 100, .day = date % 100}
              : digits == 5 ? moment_at((time_t)(high - SPREADSHEET_DAYS_TO_1970) * DAY)
                            : moment_at((time_t)high * 100000 + low);
    return is_real_day(moment);
}

static void add_two_digits(Text *text, char before, int number) {
    char bytes[] = {before, (char)('0' + number / 10 % 10), (char)('0' + number % 10)};
    text_add(text, bytes + !before, sizeof bytes - !before);
}

static void add_time(Text *text, char before, int second, Span fraction) {
    add_two_digits(text, before, second / HOUR);
    add_two_digits(text, ':', second / MINUTE % 60);
    add_two_digits(text, ':', second % 60);
    text_add(text, ".", fraction.length > 0);
    text_add(text, fraction.data, fraction.length);
}

void moment_spell_time(const Moment *moment, Text *text) {
    add_time(text, '\0', moment->second, moment->fraction);
}

int64_t moment_days(const Moment *moment) {
    /* Counted from March, so that a leap day ends its year, and from 400 years before the year 0,
     * so that no division is of a negative number. */
    enum { DAYS_TO_1970 = 719468 + 146097 };
    int64_t year = moment->year + 400 - (moment->month <= 2);
    int month = (moment->month + 9) % 12;
    return year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + moment->day -
           1 - DAYS_TO_1970;
}

void moment_spell(const Moment *moment, bool marks_zone, Text *text) {
    Moment utc = *moment;
    if (moment->offset) {
        utc = moment_at(moment_days(moment) * DAY + moment->second - moment->offset);
    }
    bool is_marked = marks_zone && (moment->quirks & QUIRK_ZONE);
    add_two_digits(text, '\0', utc.year / 100);
    add_two_digits(text, '\0', utc.year % 100);
    add_two_digits(text, '-', utc.month);
    add_two_digits(text, '-', utc.day);
    if (utc.second || moment->fraction.length || is_marked) {
        add_time(text, ' ', utc.second, moment->fraction);
    }
    text_add(text, "+00", is_marked ? 3 : 0);
}
