/* Shows a suite's records to a person, within 100 columns. */
#pragma once

#include <jansson.h>

/* `previous` is the record printed before, or NULL. Strategies of one join share a heading. */
void print_suite_record(const json_t *record, const json_t *previous);
