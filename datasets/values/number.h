/* Numbers as programs and spreadsheets format them: 1e+05, 1.234,50 €, (5). decimal.h is the quick
 * way for plain ones. */
#pragma once

#include "datasets/values/notation.h"
#include "datasets/values/value.h"

typedef struct {
    bool negative;
    Span whole, fraction; /* the first may have separators among its digits */
    int exponent;
    Span affix; /* a currency, a unit or % */
    Quirks quirks;
} Number;

bool number_parse(Span text, DecimalMark mark, Number *number);

/* Adds the spelling that decimal_spell gives to the same value. No digit is lost. */
void number_spell(const Number *number, bool with_affix, Text *text);

/* Its size, as far as a double holds it. */
double number_roughly(const Number *number);

/* False unless it is a whole number without an affix that fits. */
bool number_to_int64(Span text, DecimalMark mark, int64_t *whole);

/* The same for a count or a node, which R writes as 1e+05, and a spreadsheet as 100,000. */
bool value_whole(const Value *value, int64_t *whole);
