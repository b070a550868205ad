/* Numbers as keys. They are compared by their digits, so they are exact at any length. */
#pragma once

#include "datasets/values/integer.h"

typedef enum {
    DECIMAL_NONE,
    DECIMAL_LOOSE, /* with a plus sign or leading zeros, as codes and telephone numbers have */
    DECIMAL_PLAIN,
} DecimalKind;

typedef struct {
    DecimalKind kind;
    bool negative; /* never for zero */
    bool whole;
    Span digits; /* with the point, if any; without the zeros that do not change the value */
} Decimal;

/* Spaces around the number are ignored. */
Decimal decimal_parse(Span text);

/* Adds the one spelling that all equal numbers share. */
void decimal_spell(Decimal decimal, Text *text);

/* False unless it is a whole number that fits. */
bool decimal_to_int64(Decimal decimal, int64_t *value);
