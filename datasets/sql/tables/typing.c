#include "datasets/sql/tables/typing.h"

#include "datasets/values/number.h"
#include "kernels/base/numbers.h"

static const Quirks DOUBTS = QUIRK_LEADING_ZERO | QUIRK_LEDGER | QUIRK_AFFIX | QUIRK_SHORT_YEAR |
                             QUIRK_BARE_EXPONENT | QUIRK_LOOKALIKE;

void typing_observe(Typing *typing, const Value *value) {
    enum { ISO_DATE_BYTES = 10 };
    column_type_observe(&typing->seen, value);
    Span text = value->text;
    if (!value->is_null && !value->is_integer && text.length) {
        typing->has_times |= memchr(text.data, ':', text.length) != NULL;
        typing->has_single_capitals |= text.length == 1 && strchr("TF", text.data[0]);
        typing->has_other_than_iso_dates |=
            text.length != ISO_DATE_BYTES || text.data[4] != '-' || text.data[7] != '-';
    }
}

void typing_measure(Typing *typing, Span text) {
    size_t digits[2] = {0}; /* before the point, and after it */
    bool has_point = false;
    for (size_t i = 0; i < text.length && text.data[i] != '+'; i++) {
        digits[has_point] += text.data[i] >= '0' && text.data[i] <= '9';
        has_point |= text.data[i] == '.';
    }
    typing->whole_digits = max_u64(typing->whole_digits, digits[0]);
    typing->fraction_digits = max_u64(typing->fraction_digits, digits[1]);
}

static bool is_all(const ColumnType *seen, ValueKind kind) {
    uint64_t count = seen->kinds[kind] + (kind == KIND_NUMBER ? seen->numbers : 0);
    return count && count == seen->numbers + seen->others;
}

/* Unknown if the values contradict each other. The user's word may be for another column. */
static Notation notation_of(const ColumnType *seen, Notation said) {
    if (!said.mark || seen->defies_mark[said.mark]) {
        said.mark = !seen->defies_mark[MARK_POINT]   ? MARK_POINT
                    : !seen->defies_mark[MARK_COMMA] ? MARK_COMMA
                                                     : MARK_UNKNOWN;
    }
    if (!said.order || seen->defies_order[said.order]) {
        said.order = !seen->defies_order[DAY_FIRST]     ? DAY_FIRST
                     : !seen->defies_order[MONTH_FIRST] ? MONTH_FIRST
                                                        : ORDER_UNKNOWN;
    }
    return said;
}

static ValueKind kind_of(const Typing *typing, Notation notation, bool is_loose) {
    const ColumnType *seen = &typing->seen;
    bool mixes_zones = (seen->quirks & QUIRK_ZONE) && (seen->quirks & QUIRK_NO_ZONE);
    if (seen->is_text || (!is_loose && ((seen->quirks & DOUBTS) || mixes_zones))) {
        return KIND_TEXT;
    }
    if (is_all(seen, KIND_NUMBER) && notation.mark) {
        return KIND_NUMBER;
    }
    if (is_all(seen, KIND_MOMENT) && notation.order) {
        return KIND_MOMENT;
    }
    if (is_all(seen, KIND_TRUTH) && !typing->has_single_capitals) {
        return KIND_TRUTH;
    }
    return is_loose && is_all(seen, KIND_UUID) ? KIND_UUID : KIND_TEXT;
}

KeyReading typing_reading(const Typing *typing, Notation said, KeyType key_type,
                          const char **lacks) {
    const ColumnType *seen = &typing->seen;
    const ColumnPair pair = {{seen, seen}, {said, said}, KEY_TYPE_DETECT};
    KeyReading strict[2];
    readings_strict(&pair, strict);
    bool is_loose = key_type == KEY_TYPE_LOOSE;
    KeyReading reading = {.notation = notation_of(seen, said),
                          .tidying = is_loose ? TIDY_SPACES : TIDY_NOTHING,
                          .bare_nulls = strict->bare_nulls,
                          .quoted_nulls = strict->quoted_nulls};
    reading.kind =
        key_type == KEY_TYPE_TEXT ? KIND_TEXT : kind_of(typing, reading.notation, is_loose);
    reading.drops_affix = reading.kind == KIND_NUMBER;
    *lacks = reading.kind == KIND_TEXT ? NULL : reading_lacks(&pair, 0);
    reading.kind = *lacks ? KIND_TEXT : reading.kind;
    return reading;
}

bool typing_keeps_spelling(const Typing *typing, const KeyReading *reading) {
    const ColumnType *seen = &typing->seen;
    if ((seen->bare_words & reading->bare_nulls) || (seen->quoted_words & reading->quoted_nulls)) {
        return false;
    }
    if (reading->kind == KIND_NUMBER) {
        bool may_have_points = seen->respells || seen->has_fractions;
        return !seen->others && !(may_have_points && reading->notation.mark == MARK_COMMA);
    }
    return reading->kind == KIND_MOMENT ? !typing->has_other_than_iso_dates : !reading->tidying;
}

Span typing_spell(Typing *typing, const KeyReading *reading, Span text, Text *scratch) {
    Number number; /* 1,50 keeps its two places, as 1.50 does */
    if (reading->kind == KIND_NUMBER && number_parse(text, reading->notation.mark, &number) &&
        !number.exponent) {
        typing->fraction_digits = max_u64(typing->fraction_digits, number.fraction.length);
    }
    text = typing_keeps_spelling(typing, reading) ? text : reading_spell(reading, text, scratch);
    typing_measure(typing, text);
    return text;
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

/* Digits that the type would drop keep it text. */
static const char *moment_type(const Typing *typing) {
    enum { MICROSECONDS = 6, NANOSECONDS = 9 };
    if (typing->seen.quirks & QUIRK_ZONE) {
        return typing->fraction_digits <= MICROSECONDS ? "TIMESTAMPTZ" : "VARCHAR";
    }
    if (typing->fraction_digits > MICROSECONDS) {
        return typing->fraction_digits <= NANOSECONDS ? "TIMESTAMP_NS" : "VARCHAR";
    }
    return typing->has_times || typing->whole_digits > strlen("yyyymmdd") ? "TIMESTAMP" : "DATE";
}

const char *typing_cast(Region *region, const Typing *typing, const KeyReading *reading,
                        const char *text) {
    if (typing_is_empty(typing)) {
        return "NULL"; /* of no type yet, so that it fits whatever the query does with it */
    }
    const char *type = reading->kind == KIND_NUMBER   ? number_type(region, typing)
                       : reading->kind == KIND_MOMENT ? moment_type(typing)
                       : reading->kind == KIND_TRUTH  ? "BOOLEAN"
                                                      : "VARCHAR";
    return region_printf(region, "CAST(%s AS %s)", text, type);
}
