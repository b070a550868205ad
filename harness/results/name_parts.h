/* Reads the options in a benchmark's name, which are its parts of the form "/label:value". */
#pragma once

#include "kernels/base/text.h"

/* Finds the next option from `*at` on, and moves past it. Returns false if there is none. */
bool name_next_option(const char **at, Span *label, Span *value);

/* NAN if the name has no such option. */
double name_number(const char *name, const char *label);
