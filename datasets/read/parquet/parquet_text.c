/* The text of Parquet's commonest typed values, as DuckDB's cast to VARCHAR gives it. */
#include "datasets/read/parquet/parquet.h"

#include "datasets/values/integer.h"
#include "kernels/base/numbers.h"

static const int64_t MICROSECONDS = 1000000, DAY_SECONDS = 86400;

bool parquet_text_suits(const DuckColumn *column) {
    return column->type == DUCK_DATE || column->type == DUCK_TIMESTAMP ||
           column->type == DUCK_TIMESTAMP_TZ ||
           (column->type == DUCK_DECIMAL && column->stored != DUCK_INT128);
}

/* Below 10^8, with zeros in front up to `fewest` digits, which is 1 to 8. It writes 8 bytes. */
static inline char *put_digits(char *out, uint64_t number, size_t fewest) {
    uint64_t digits = integer_digits(number);
    unsigned zeros = (unsigned)__builtin_ctzll(digits | (uint64_t)1 << 8 * (8 - fewest)) / 8;
    digits = (digits | 0x3030303030303030U) >> 8 * zeros;
    memcpy(out, &digits, sizeof digits);
    return out + 8 - zeros;
}

static char *put_pair(char *out, char before, uint32_t number) {
    out[0] = before;
    out[1] = (char)('0' + number / 10);
    out[2] = (char)('0' + number % 10);
    return out + 3;
}

static char *put_decimal(char *out, int64_t units, size_t scale) {
    uint64_t magnitude = units < 0 ? 0 - (uint64_t)units : (uint64_t)units;
    *out = '-';
    out += units < 0;
    if (magnitude < 100000000 && scale < 8) {
        out = put_digits(out, magnitude, scale + 1);
    } else {
        char room[INTEGER_BYTES];
        Span digits = integer_spell((int64_t)magnitude, room);
        size_t zeros = digits.length > scale ? 0 : scale + 1 - digits.length;
        out = bytes_copy((char *)memset(out, '0', zeros) + zeros, digits.data, digits.length);
    }
    char carried = '.';
    for (char *at = out - scale; at <= out; at++) {
        char next = *at;
        *at = carried;
        carried = next;
    }
    return out + (scale > 0);
}

static int64_t divide_down(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

/* Years are counted from March, so that a leap day comes last in its year, century and cycle. */
static char *put_date(char *out, int64_t days_since_1970) {
    enum {
        MARCH_0_TO_1970 = 719468,
        CYCLE_DAYS = 146097,
        FOUR_YEARS_DAYS = 1461,
        FIVE_MONTHS_DAYS = 153
    };
    int64_t quarter_days = 4 * (days_since_1970 + MARCH_0_TO_1970) + 3;
    int64_t century = divide_down(quarter_days, CYCLE_DAYS);
    uint32_t in_century = (uint32_t)(quarter_days - century * CYCLE_DAYS) | 3;
    uint32_t fifths_in_year = in_century % FOUR_YEARS_DAYS / 4 * 5 + 2;
    uint32_t after_march = fifths_in_year / FIVE_MONTHS_DAYS;
    int64_t year = 100 * century + in_century / FOUR_YEARS_DAYS + (after_march >= 10);
    out = put_digits(out, (uint64_t)(year > 0 ? year : 1 - year), 4);
    out = put_pair(out, '-', (after_march + 2) % 12 + 1);
    out = put_pair(out, '-', fifths_in_year % FIVE_MONTHS_DAYS / 5 + 1);
    return year > 0 ? out : stpcpy(out, " (BC)");
}

static inline char *put_known_date(char *out, int64_t day, DayTexts *known) {
    enum { DATE_BYTES = 10 };
    size_t at = (uint64_t)day % LENGTH(known->days);
    if (known->days[at].day == day && known->days[at].text[0]) {
        return bytes_copy(out, known->days[at].text, DATE_BYTES);
    }
    char *end = put_date(out, day);
    if (end - out == DATE_BYTES) {
        known->days[at].day = (int32_t)day;
        bytes_copy(known->days[at].text, out, DATE_BYTES);
    }
    return end;
}

static char *put_timestamp(char *out, int64_t microseconds, DayTexts *known) {
    int64_t seconds = divide_down(microseconds, MICROSECONDS);
    int64_t days = divide_down(seconds, DAY_SECONDS);
    uint32_t second = (uint32_t)(seconds - days * DAY_SECONDS);
    int64_t fraction = microseconds % MICROSECONDS;
    out = put_pair(put_known_date(out, days, known), ' ', second / 3600);
    out = put_pair(put_pair(out, ':', second / 60 % 60), ':', second % 60);
    if (fraction) {
        *out++ = '.';
        for (out =
                 put_digits(out, (uint64_t)(fraction < 0 ? fraction + MICROSECONDS : fraction), 6);
             out[-1] == '0'; out--) {
        }
    }
    return out;
}

Span parquet_text(const DuckColumn *column, size_t row, DayTexts *known,
                  char room[PARQUET_TEXT_BYTES]) {
    int64_t stored = (int64_t)duck_integer(column, row);
    int64_t infinity = column->type == DUCK_DATE ? INT32_MAX : INT64_MAX;
    if (stored >= infinity || stored <= -infinity) {
        return span_of(stored > 0 ? "infinity" : "-infinity");
    }
    char *end = column->type == DUCK_DECIMAL ? put_decimal(room, stored, (size_t)column->scale)
                : column->type == DUCK_DATE  ? put_known_date(room, stored, known)
                                             : put_timestamp(room, stored, known);
    end = column->type == DUCK_TIMESTAMP_TZ ? stpcpy(end, "+00") : end;
    return (Span){room, (size_t)(end - room)};
}
