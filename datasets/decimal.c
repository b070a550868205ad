#include "datasets/decimal.h"

static const char *skip_digits(const char *at, const char *end) {
    while (at < end && *at >= '0' && *at <= '9') {
        at++;
    }
    return at;
}

Decimal decimal_parse(Span text) {
    text = span_trimmed(text);
    const char *end = text.data + text.length;
    bool has_sign = text.length && (text.data[0] == '-' || text.data[0] == '+');
    const char *start = text.data + has_sign;
    const char *point = skip_digits(start, end);
    bool has_fraction = point + 1 < end && *point == '.' && skip_digits(point + 1, end) == end;
    if (point == start || (point < end && !has_fraction)) {
        return (Decimal){DECIMAL_NONE};
    }
    Decimal decimal = {.kind = text.data[0] == '+' ? DECIMAL_LOOSE : DECIMAL_PLAIN};
    for (; *start == '0' && start + 1 < point; start++) {
        decimal.kind = DECIMAL_LOOSE;
    }
    while (end > point && (end[-1] == '0' || end[-1] == '.')) {
        end--;
    }
    decimal.digits = (Span){start, (size_t)(end - start)};
    decimal.whole = end == point;
    decimal.negative = text.data[0] == '-' && !span_equals(decimal.digits, "0");
    return decimal;
}

void decimal_spell(Decimal decimal, Text *text) {
    text_add(text, "-", decimal.negative);
    text_add(text, decimal.digits.data, decimal.digits.length);
}

bool decimal_to_int64(Decimal decimal, int64_t *value) {
    enum { MOST_DIGITS = 19 };
    if (decimal.kind == DECIMAL_NONE || !decimal.whole || decimal.digits.length > MOST_DIGITS) {
        return false;
    }
    uint64_t magnitude = 0;
    for (size_t i = 0; i < decimal.digits.length; i++) {
        magnitude = magnitude * 10 + (uint64_t)(decimal.digits.data[i] - '0');
    }
    *value = (int64_t)(decimal.negative ? 0 - magnitude : magnitude);
    return magnitude <= (uint64_t)INT64_MAX + decimal.negative;
}
