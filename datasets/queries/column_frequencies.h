/* How often the built-in queries' columns have each value, for modelled predictions. */
#pragma once

#include "datasets/generate/zipf.h"
#include "mpi/query/modelled/frequencies.h"

/* Row n has n + 1. */
Frequencies frequencies_unique(uint64_t rows);

/* Of `first` plus a builtin_draw. */
Frequencies frequencies_even(Word first, uint64_t count);

/* Of a builtin_key whose place is one of the first `hot` for this share of the rows, and any for
 * the others. */
Frequencies frequencies_hot(uint64_t hot, double share, uint64_t count);

/* Of builtin_zipf_key. */
Frequencies frequencies_zipf(const Zipf *zipf);
