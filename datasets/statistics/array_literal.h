/* An array as PostgreSQL writes it: {1,"a b","say \"hi\""}. */
#pragma once

#include "datasets/read/text/records.h"

/* Adds the elements of a one-dimensional array, but for NULL ones. False if it is no such array. */
bool array_literal_parse(Span text, Strings *elements);
