/* Turns an inspection into records: figures for each key, and advice for the table. */
#pragma once

#include "harness/advise/inspection.h"

#include <jansson.h>

json_t *findings_of_key(const char *table, const Words *columns, const KeyProfile *key);

/* Has the table's `keys`, best first; how it is stored now; what is wrong; and `advice`, a list of
 * {text, sql}. */
json_t *findings_of_table(const Inspection *inspection);

void findings_advise(json_t *table, const char *sql, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
