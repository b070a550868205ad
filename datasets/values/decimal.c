#include "datasets/values/decimal.h"

static const char *skip_digits(const char *at, const char *end) {
    /* Eight at a time: digits, and only they, have a high half of 3 both before and after adding 6.
     */
    static const uint64_t EACH = 0x0101010101010101U;
    for (uint64_t eight = 0; end - at >= 8; at += 8) {
        memcpy(&eight, at, sizeof eight);
        if ((eight & 0xf0 * EACH) != 0x30 * EACH ||
            ((eight + 6 * EACH) & 0xf0 * EACH) != 0x30 * EACH) {
            break;
        }
    }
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
        return (Decimal){.kind = DECIMAL_NONE};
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
    decimal.negative = text.data[0] == '-' && (decimal.digits.length > 1 || *start != '0');
    return decimal;
}

void decimal_spell(Decimal decimal, Text *text) {
    text_add(text, "-", decimal.negative);
    text_add(text, decimal.digits.data, decimal.digits.length);
}

bool decimal_to_int64(Decimal decimal, int64_t *value) {
    if (decimal.kind == DECIMAL_NONE || !decimal.whole || decimal.digits.length > INTEGER_DIGITS) {
        return false;
    }
    uint64_t magnitude = 0;
    const char *digit = decimal.digits.data;
    const char *end = digit + decimal.digits.length;
    /* Four digits are worked out side by side, which shortens the chain of multiplications. */
    for (; end - digit >= 4; digit += 4) {
        magnitude = magnitude * 10000 + (uint64_t)(digit[0] * 1000 + digit[1] * 100 +
                                                   digit[2] * 10 + digit[3] - '0' * 1111);
    }
    for (; digit < end; digit++) {
        magnitude = magnitude * 10 + (uint64_t)(*digit - '0');
    }
    *value = (int64_t)(decimal.negative ? 0 - magnitude : magnitude);
    return magnitude <= (uint64_t)INT64_MAX + decimal.negative;
}
