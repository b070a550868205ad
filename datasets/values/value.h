/* One field of a table, whatever the format of its file. */
#pragma once

#include "datasets/values/integer.h"

typedef struct {
    Span text;       /* unquoted and unescaped; valid UTF-8; empty for NULL */
    int64_t integer; /* if `is_integer` */
    bool is_null, quoted;
    bool is_integer;  /* the text is the shortest spelling of a 64-bit integer */
    bool may_be_text; /* a NULL that could as well be an empty text */
    bool may_be_null; /* nobody has said how NULL is written, so a word such as NA may mean it */
    bool is_always_quoted; /* as is every field of its file, so the quotes say nothing */
    bool is_ascii;         /* known to be */
} Value;

static inline Value value_of_text(Span text) {
    Value value = {.text = text};
    value.is_integer = integer_parse(text, &value.integer);
    return value;
}
