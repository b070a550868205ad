/* Discrete values that can be enumerated: integers, and dates written as 2024-03-01. */
#pragma once

#include "datasets/values/integer.h"

typedef struct {
    int64_t number; /* of a date, the days since 1970 */
    bool is_date;
} Ordinal;

enum { ORDINAL_BYTES = INTEGER_BYTES };

bool ordinal_parse(const char *text, Ordinal *ordinal);
Span ordinal_spell(Ordinal ordinal, char room[ORDINAL_BYTES]);
