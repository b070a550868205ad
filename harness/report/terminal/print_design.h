/* The keys that `inspect` chose for a schema. */
#pragma once

#include "harness/results/storage.h"

/* The tables and the joins, before and after, and then a script of all the changes. */
void print_design(const InspectResult *result);
