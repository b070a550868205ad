#include "datasets/sql/tables/typing.h"

#include "datasets/duckdb/duck.h"
#include "datasets/values/number.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* R writes NULL as NA and the text as "NA". A stored value has lost its quotes, so such a word is
 * stored after this byte, which no text file has. */
static const char QUOTED_WORD = '\0';

static void measure(Typing *typing, Span text) {
    size_t digits[2] = {0}; /* before the point, and after it */
    bool has_point = false;
    for (size_t i = 0; i < text.length && text.data[i] != '+'; i++) {
        digits[has_point] += text.data[i] >= '0' && text.data[i] <= '9';
        has_point |= text.data[i] == '.';
    }
    typing->whole_digits = max_u64(typing->whole_digits, digits[0]);
    typing->fraction_digits = max_u64(typing->fraction_digits, digits[1]);
}

Span typing_observe(Typing *typing, const Value *value, Text *scratch) {
    enum { ISO_DATE_BYTES = 10 };
    Span text = value->text;
    column_type_observe(&typing->seen, value);
    measure(typing, text);
    if (value->is_null || value->is_integer || !text.length) {
        return text;
    }
    typing->has_single_capitals |= text.length == 1 && strchr("TF", text.data[0]);
    typing->has_other_than_iso_dates |=
        text.length != ISO_DATE_BYTES || text.data[4] != '-' || text.data[7] != '-';
    if (!value->quoted || value_null_word(value) < FIRST_NULL_WORD) {
        return text;
    }
    scratch->length = 0;
    text_add(scratch, &QUOTED_WORD, 1);
    text_add(scratch, text.data, text.length);
    return (Span){scratch->data, scratch->length};
}

typedef struct {
    KeyReading reading;
    NullWords words, quoted_words; /* that the column has, and that may mean NULL there */
} Speller;

static Speller speller_of(const ColumnType *seen, const KeyReading *reading) {
    return (Speller){*reading, seen->bare_words | seen->quoted_words,
                     seen->quoted_words & ~0U << FIRST_NULL_WORD};
}

/* A DuckTextFunction. */
static bool spell(const void *context, Span *text, Text *scratch) {
    const Speller *speller = context;
    bool is_quoted = speller->quoted_words && text->length && text->data[0] == QUOTED_WORD;
    *text = (Span){text->data + is_quoted, text->length - is_quoted};
    int word = speller->words ? null_word_find(span_trimmed(*text)) : NOT_A_NULL_WORD;
    if (reading_makes_null(&speller->reading, word, is_quoted) && speller->words >> word & 1) {
        return false;
    }
    *text = reading_spell(&speller->reading, *text, scratch);
    return true;
}

const char *typing_spell(Session *session, const char *written, const ColumnType *seen,
                         const KeyReading *reading) {
    Speller *speller = region_new(&session->region, sizeof *speller);
    *speller = speller_of(seen, reading);
    return region_printf(&session->region, "%s(%s)", session_define(session, spell, speller),
                         written);
}

/* Whether DuckDB can take every value as it is stored. */
static bool keeps_spelling(const Typing *typing, const KeyReading *reading) {
    const ColumnType *seen = &typing->seen;
    if (reading_finds_nulls(reading, seen) || seen->quoted_words >> FIRST_NULL_WORD) {
        return false;
    }
    if (reading->kind == KIND_NUMBER) {
        bool may_have_points = seen->respells || seen->has_fractions;
        return !seen->others && !(may_have_points && reading->notation.mark == MARK_COMMA);
    }
    return reading->kind == KIND_MOMENT ? !typing->has_other_than_iso_dates
                                        : reading_is_plain(reading);
}

/* Whether a double gives back all the digits of a plain decimal. */
static bool fits_double(Span number) {
    enum { MOST_DIGITS = 17 };
    char digits[MOST_DIGITS + 1] = "", printed[32];
    int count = 0, zeros = 0;
    for (size_t i = 0; i < number.length; i++) {
        char digit = number.data[i];
        zeros += digit == '0' && count > 0;
        if (digit > '0' && digit <= '9') {
            if (count + zeros >= MOST_DIGITS) {
                return false;
            }
            for (; zeros; zeros--) {
                digits[count++] = '0';
            }
            digits[count++] = digit;
        }
    }
    char *text = memory_printf("%.*s", (int)number.length, number.data);
    snprintf(printed, sizeof printed, "%#.*e", count ? count - 1 : 0, fabs(strtod(text, NULL)));
    free(text);
    return !count ||
           (printed[0] == digits[0] && strncmp(printed + 2, digits + 1, (size_t)count - 1) == 0);
}

/* Counts the digits again, in the spelling that DuckDB gets. With `as_double`, it returns
 * whether a double holds every value. */
static bool measure_spelled(Session *session, const char *source, const SqlColumn *column,
                            bool as_double, Typing *typing) {
    Speller speller = speller_of(&typing->seen, &column->reading);
    DuckRows rows =
        session_query(session, region_printf(&session->region, "SELECT DISTINCT %s FROM %s",
                                             column->written, source));
    Text scratch = {0};
    bool fits = true;
    typing->whole_digits = typing->fraction_digits = 0;
    while (session_next(session, &rows)) {
        for (size_t row = 0; row < rows.count; row++) {
            Span written =
                duck_is_null(rows.columns, row) ? (Span){0} : duck_text(rows.columns, row);
            Span text = written;
            if (!written.data || !spell(&speller, &text, &scratch)) {
                continue;
            }
            measure(typing, text);
            fits = fits && (!as_double || fits_double(text));
            Number number; /* 1,50 keeps its two places, as 1.50 does */
            if (speller.reading.kind == KIND_NUMBER &&
                number_parse(written, speller.reading.notation.mark, &number) && !number.exponent) {
                typing->fraction_digits = max_u64(typing->fraction_digits, number.fraction.length);
            }
        }
    }
    duck_rows_close(&rows);
    free(scratch.data);
    return fits;
}

static const char *number_type(Region *region, const Typing *typing) {
    enum { SHORT_DIGITS = 18, MOST_DIGITS = 38 };
    size_t digits = typing->whole_digits + typing->fraction_digits;
    bool fits_int64 =
        digits <= SHORT_DIGITS || (!typing->seen.exceeds_int64 && !typing->seen.others);
    if (digits >= MOST_DIGITS) { /* a long row of plain digits is a code */
        return typing->fraction_digits || typing->seen.others ? "DOUBLE" : "VARCHAR";
    }
    if (!typing->fraction_digits) {
        return fits_int64 ? "BIGINT" : "HUGEINT";
    }
    return region_printf(region, "DECIMAL(%d,%zu)",
                         digits <= SHORT_DIGITS ? SHORT_DIGITS : MOST_DIGITS,
                         typing->fraction_digits);
}

/* Digits that the type would drop keep the column text. Its spelling still sorts in time's order.
 */
static const char *time_type(const Typing *typing, ValueKind kind) {
    enum { MICROSECONDS = 6, NANOSECONDS = 9 };
    bool has_zone = typing->seen.quirks & QUIRK_ZONE;
    if (typing->fraction_digits > MICROSECONDS) {
        return kind == KIND_MOMENT && !has_zone && typing->fraction_digits <= NANOSECONDS
                   ? "TIMESTAMP_NS"
                   : "VARCHAR";
    }
    bool has_times = typing->seen.has_clock_times || typing->whole_digits > strlen("yyyymmdd");
    return kind == KIND_TIME ? "TIME" : has_zone ? "TIMESTAMPTZ" : has_times ? "TIMESTAMP" : "DATE";
}

const char *typing_choose(Session *session, const char *source, SqlColumn *column, Notation said,
                          KeyType key_type) {
    Typing typing = *column->typing;
    const char *lacks = NULL;
    if (typing_is_empty(&typing)) {
        /* It has no type yet, so that it fits whatever the query does with it. */
        column->value = "NULL";
        column->type = "\"NULL\"";
        return NULL;
    }
    bool is_letter = typing.has_single_capitals &&
                     reading_is_all(&typing.seen, KIND_TRUTH); /* as F for female */
    ValueKind kind = reading_typed(&typing.seen, said, is_letter ? KEY_TYPE_TEXT : key_type,
                                   &column->reading, &lacks);
    column->is_respelled = !keeps_spelling(&typing, &column->reading);
    if (column->is_respelled && kind != KIND_TEXT) {
        measure_spelled(session, source, column, false, &typing);
    }
    const char *type = kind == KIND_NUMBER  ? number_type(&session->region, &typing)
                       : kind == KIND_TRUTH ? "BOOLEAN"
                       : kind == KIND_TEXT  ? "VARCHAR"
                                            : time_type(&typing, kind);
    column->type = type;
    column->is_rounded =
        strcmp(type, "DOUBLE") == 0 && !measure_spelled(session, source, column, true, &typing);
    const char *text = column->is_respelled
                           ? typing_spell(session, column->written, &typing.seen, &column->reading)
                           : column->written;
    column->value = region_printf(&session->region, "CAST(%s AS %s)", text, type);
    return lacks;
}

const char *typing_find_misordered(Session *session, const char *source, const SqlColumn *column,
                                   Notation said) {
    Region *region = &session->region;
    SqlColumn loose = *column;
    typing_choose(session, source, &loose, said, KEY_TYPE_LOOSE);
    const char *rank =
        !typing_is_text(&loose)
            ? loose.value
            : region_printf(region, "TRY_CAST(regexp_replace(%s, ':\\d\\d.*', '') AS DOUBLE)",
                            column->value);
    const char *values =
        region_printf(region, "(SELECT %s AS text, %s AS rank FROM %s) WHERE text IS NOT NULL",
                      column->value, rank, source);
    if (session_text(session, region_printf(region, "SELECT text FROM %s AND rank IS NULL LIMIT 1",
                                            values))) {
        return NULL;
    }
    return session_text(session, region_printf(region,
                                               "SELECT text || ' comes after ' || lag(text) OVER "
                                               "texts FROM (SELECT DISTINCT * FROM %s) "
                                               "WINDOW texts AS (ORDER BY text) QUALIFY rank < "
                                               "lag(rank) OVER texts ORDER BY text LIMIT 1",
                                               values));
}
