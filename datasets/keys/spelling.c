/* The part of reading.h that spells values. */
#include "datasets/keys/reading.h"

#include "datasets/values/moment.h"
#include "datasets/values/number.h"
#include "datasets/values/uuid.h"

#include <stdlib.h>
#include <utf8proc.h>

static bool spell_number(const KeyReading *reading, Span value, Text *text) {
    Decimal decimal = decimal_parse(value);
    Number number;
    if (decimal.kind != DECIMAL_NONE && reading->notation.mark != MARK_COMMA) {
        decimal_spell(decimal, text);
        return true;
    }
    if (!number_parse(value, reading->notation.mark, &number)) {
        return false;
    }
    if (reading->drops_affix && !reading->takes_at_face && span_equals(number.affix, "%")) {
        number.exponent -= 2;
    }
    number_spell(&number, !reading->drops_affix, text);
    return true;
}

static bool spell_moment(const KeyReading *reading, Span value, Text *text) {
    Moment moment;
    if (!moment_parse(value, reading->notation.order, &moment) &&
        !moment_from_number(value, &moment)) {
        return false;
    }
    moment.offset = reading->takes_at_face ? 0 : moment.offset;
    moment_spell(&moment, !reading->drops_affix, text);
    return true;
}

static bool spell_by_kind(const KeyReading *reading, Span value, Text *text) {
    if (reading->kind == KIND_UUID && uuid_style(value)) {
        uuid_spell(value, text);
        return true;
    }
    Moment time;
    if (reading->kind == KIND_TIME && moment_parse_time(value, &time)) {
        moment_spell_time(&time, text);
        return true;
    }
    if (reading->kind == KIND_TRUTH && span_matches_any(value, "t|true|1|f|false|0")) {
        Span truth = span_of(span_matches_any(value, "t|true|1") ? "true" : "false");
        text_add(text, truth.data, truth.length);
        return true;
    }
    return (reading->kind == KIND_NUMBER && spell_number(reading, value, text)) ||
           (reading->kind == KIND_MOMENT && spell_moment(reading, value, text));
}

static Span without_padding(Span text) {
    while (scan_byte(&text, ' ') || scan_byte(&text, '\t')) {
    }
    while (text.length && strchr(" \t", text.data[text.length - 1])) {
        text.length--;
    }
    return span_without_text_mark(text);
}

Span reading_spell(const KeyReading *reading, Span value, Text *scratch) {
    scratch->length = 0;
    if (reading->only_plain) {
        Decimal decimal = decimal_parse(value);
        if (decimal.kind != DECIMAL_PLAIN || !decimal.negative) {
            return decimal.kind == DECIMAL_PLAIN ? decimal.digits : value;
        }
    }
    utf8proc_uint8_t *normal = NULL;
    if (reading->normalization && !span_is_ascii(value)) {
        utf8proc_option_t folding =
            reading->normalization == NORMALIZE_SPACES ? UTF8PROC_COMPAT | UTF8PROC_IGNORE : 0;
        utf8proc_ssize_t length =
            utf8proc_map((const utf8proc_uint8_t *)value.data, (utf8proc_ssize_t)value.length,
                         &normal, UTF8PROC_STABLE | UTF8PROC_COMPOSE | folding);
        value = length < 0 ? value : (Span){(const char *)normal, (size_t)length};
    }
    value = reading->normalization == NORMALIZE_SPACES ? without_padding(value) : value;
    if (!spell_by_kind(reading, value, scratch)) {
        text_add(scratch, value.data, value.length);
    }
    free(normal);
    return (Span){scratch->data, scratch->length};
}
