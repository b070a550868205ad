#include "datasets/keys/column_type.h"

#include "mpi/relation/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void note_stray(ColumnType *type, Value value) {
    char spelling[sizeof type->strays[0]];
    if (value.text.length + 3 > sizeof spelling) {
        type->stray_count = MOST_STRAYS + 1;
        return;
    }
    const char *quote = value.quoted ? "\"" : "";
    snprintf(spelling, sizeof spelling, "%s%.*s%s", quote, (int)value.text.length, value.text.data,
             quote);
    for (size_t i = 0; i < type->stray_count; i++) {
        if (strcmp(type->strays[i], spelling) == 0) {
            return;
        }
    }
    if (type->stray_count < MOST_STRAYS) {
        memcpy(type->strays[type->stray_count], spelling, sizeof spelling);
    }
    type->stray_count++;
}

Decimal column_type_observe(ColumnType *type, Value value) {
    Decimal decimal = decimal_parse(value.text);
    int64_t whole = 0;
    bool is_surely_small = decimal.whole && decimal.digits.length < INT64_DIGITS;
    if (decimal.kind != DECIMAL_NONE && !is_surely_small && !type->exceeds_int64) {
        type->exceeds_int64 |= !decimal_to_int64(decimal, &whole);
    }
    if (decimal.kind == DECIMAL_PLAIN) {
        type->numbers++;
        type->has_fractions |= !decimal.whole;
        type->respells |= decimal.digits.length + decimal.negative != value.text.length;
    } else if (!value.is_null) {
        type->starts_with_other |= type->numbers + type->others++ == 0;
        if (type->stray_count <= MOST_STRAYS) {
            note_stray(type, value);
        }
    }
    return decimal;
}

/* As one word for a shell. */
static void add_shell_word(Text *text, const char *word) {
    bool is_plain =
        *word &&
        strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/.-") ==
            strlen(word);
    Shown shown = span_shown(span_of(word), 100);
    text_add(text, "'", !is_plain);
    for (const char *at = shown.text; *at; at++) {
        text_add(text, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
    }
    text_add(text, "'", !is_plain);
}

void column_type_explain(const ColumnType *type, const TableFile *file, const char *column,
                         Words *notes) {
    if (type->numbers == 0 || type->others == 0 || type->stray_count > MOST_STRAYS) {
        return;
    }
    Text note = {0};
    text_printf(
        &note, "%s: column %s is taken as text because %" PRIu64 " value(s) are not plain numbers:",
        file->name, span_shown(span_of(column), 40).text, type->others);
    for (size_t i = 0; i < type->stray_count; i++) {
        text_printf(&note, " '%s'", span_shown(span_of(type->strays[i]), 40).text);
    }
    bool may_be_header = type->starts_with_other && type->others == 1 && !file->dialect.has_header;
    text_printf(&note,
                may_be_header ? ". If the first row is a header, add --%sheader"
                              : ". If they mean NULL, add",
                file->side);
    for (size_t i = 0; !may_be_header && i < type->stray_count; i++) {
        text_printf(&note, " --%snull ", file->side);
        add_shell_word(&note, type->strays[i]);
    }
    words_add(notes, span_of(note.data));
    free(note.data);
}

uint64_t value_hash(Value value, Decimal decimal) {
    int64_t whole = 0;
    if (value.is_null) {
        return NULL_HASH;
    }
    if (decimal.kind != DECIMAL_PLAIN) {
        return span_hash(value.text);
    }
    return decimal_to_int64(decimal, &whole)
               ? hash_mix((uint64_t)whole)
               : hash_seeded(decimal.negative, span_hash(decimal.digits));
}
