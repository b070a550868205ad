#include "datasets/values/number.h"

#include "datasets/values/decimal.h"
#include "datasets/values/scanning.h"

#include <stdlib.h>

static const char MINUSES[] = "-|\xe2\x88\x92";
static const char SPACES[] = " |\xc2\xa0|\xe2\x80\xaf|\xe2\x80\x89";
static const char CURRENCIES[] = "$|€|£|¥|￥|₹|₩|₽|R$|US$|USD|EUR|GBP|CHF|JPY|CNY";

static void take_sign(Span *text, Number *number) {
    Span minus = scan_one_of(text, MINUSES);
    number->negative |= minus.length > 0;
    number->quirks |=
        minus.length > 1 || (!minus.length && scan_byte(text, '+')) ? QUIRK_RESPELLED : 0;
}

/* Groups of three, or as in India of two and then three. */
static void take_whole(Span *text, DecimalMark mark, Number *number) {
    number->whole = scan_digits(text);
    bool may_group =
        number->whole.length > 0 && number->whole.length <= 3 && number->whole.data[0] != '0';
    for (Span rest = *text; may_group;) {
        Span separator = scan_one_of(&rest, mark == MARK_COMMA ? ".|'|’" : ",|'|’");
        separator = separator.length ? separator : scan_one_of(&rest, SPACES);
        size_t digits = separator.length ? scan_digits(&rest).length : 0;
        may_group = digits == 3 || (digits == 2 && separator.data[0] == ',');
        if (digits == 3) {
            number->whole.length = (size_t)(rest.data - number->whole.data);
            number->quirks |= separator.data[0] == ' ' ? QUIRK_LEDGER : QUIRK_SEPARATED;
            *text = rest;
        }
    }
    number->quirks |=
        number->whole.length > 1 && number->whole.data[0] == '0' ? QUIRK_LEADING_ZERO : 0;
}

/* Zero is never written 0E9, which is an airport. */
static void take_exponent(Span *text, Number *number, bool has_mark) {
    Span rest = *text;
    if (!scan_byte(&rest, 'e') && !scan_byte(&rest, 'E')) {
        return;
    }
    bool negative = scan_byte(&rest, '-');
    bool is_bare = !negative && !scan_byte(&rest, '+') && !has_mark;
    int exponent = scan_number(&rest, 1, 4);
    if (exponent >= 0 && !(is_bare && number->whole.data[0] == '0')) {
        number->exponent = negative ? -exponent : exponent;
        number->quirks |= is_bare ? QUIRK_BARE_EXPONENT : QUIRK_RESPELLED;
        *text = rest;
    }
}

static void take_suffix(Span *text, Number *number) {
    enum { LONGEST_UNIT = 4 };
    bool is_apart = scan_one_of(text, SPACES).length > 0;
    Span unit = *text;
    number->affix = scan_one_of(text, "%");
    number->affix = number->affix.length ? number->affix : scan_one_of(text, CURRENCIES);
    if (!number->affix.length && is_apart && unit.length <= LONGEST_UNIT &&
        scan_letters(text).length) {
        number->affix = unit;
    }
}

bool number_parse(Span text, DecimalMark mark, Number *number) {
    text = span_trimmed(text);
    *number = (Number){0};
    bool in_brackets = text.length > 2 && text.data[0] == '(' && text.data[text.length - 1] == ')';
    text = in_brackets ? (Span){text.data + 1, text.length - 2} : text;
    if (!scan_is_at_digit(text)) {
        take_sign(&text, number);
        number->affix = scan_one_of(&text, CURRENCIES);
        if (number->affix.length) {
            scan_one_of(&text, SPACES);
            take_sign(&text, number);
        }
    }
    take_whole(&text, mark, number);
    bool has_mark = scan_byte(&text, mark == MARK_COMMA ? ',' : '.');
    number->fraction = has_mark ? scan_digits(&text) : (Span){text.data, 0};
    if (number->whole.length + number->fraction.length == 0) {
        return false;
    }
    number->quirks |= has_mark && mark == MARK_COMMA ? QUIRK_SEPARATED : 0;
    number->quirks |=
        has_mark && !(number->whole.length && number->fraction.length) ? QUIRK_RESPELLED : 0;
    take_exponent(&text, number, has_mark);
    if (in_brackets || (!number->negative && scan_byte(&text, '-'))) {
        number->negative = true;
        number->quirks |= QUIRK_LEDGER;
    }
    if (text.length && !number->affix.length) {
        take_suffix(&text, number);
    }
    number->quirks |= number->affix.length ? QUIRK_AFFIX : 0;
    return text.length == 0;
}

/* Adds the digits without leading zeros, and returns how many of them precede the point. */
static int64_t add_digits(const Number *number, Text *text) {
    size_t start = text->length;
    for (size_t i = 0; i < number->whole.length + number->fraction.length; i++) {
        const char *at = i < number->whole.length
                             ? number->whole.data + i
                             : number->fraction.data + (i - number->whole.length);
        text_add(text, at, *at >= (text->length > start ? '0' : '1') && *at <= '9');
    }
    return (int64_t)(text->length - start) - (int64_t)number->fraction.length + number->exponent;
}

static void insert(Text *text, size_t at, char byte, size_t count) {
    size_t moved = text->length - at;
    for (size_t i = 0; i < count; i++) {
        text_add(text, &byte, 1);
    }
    memmove(text->data + at + count, text->data + at, moved);
    memset(text->data + at, byte, count);
}

void number_spell(const Number *number, bool with_affix, Text *text) {
    size_t start = text->length;
    int64_t point = add_digits(number, text);
    while (text->length > start && text->data[text->length - 1] == '0') {
        text->data[--text->length] = '\0';
    }
    int64_t digits = (int64_t)(text->length - start);
    if (digits == 0) {
        text_add(text, "0", 1);
    } else if (point >= digits) {
        insert(text, text->length, '0', (size_t)(point - digits));
    } else {
        insert(text, start, '0', (size_t)(point > 0 ? 0 : 1 - point));
        insert(text, start + (size_t)(point > 0 ? point : 1), '.', 1);
    }
    insert(text, start, '-', number->negative && digits);
    if (with_affix && number->affix.length) {
        text_add(text, " ", 1);
        text_add(text, number->affix.data, number->affix.length);
    }
}

double number_roughly(const Number *number) {
    Text text = {0};
    number_spell(number, false, &text);
    double value = strtod(text.data, NULL);
    free(text.data);
    return value;
}

bool number_to_int64(Span text, DecimalMark mark, int64_t *whole) {
    Number number;
    Text plain = {0};
    if (number_parse(text, mark, &number) && !(number.quirks & QUIRK_AFFIX)) {
        number_spell(&number, false, &plain);
    }
    bool fits = plain.data && decimal_to_int64(decimal_parse(span_of(plain.data)), whole);
    free(plain.data);
    return fits;
}

bool value_whole(const Value *value, int64_t *whole) {
    *whole = value->integer;
    return !value->is_null &&
           (value->is_integer || decimal_to_int64(decimal_parse(value->text), whole) ||
            number_to_int64(value->text, MARK_POINT, whole));
}
