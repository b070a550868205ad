/* How often the built-in queries' columns have each value, for modelled predictions. */
#pragma once

#include "datasets/generate/zipf.h"
#include "mpi/query/modelled/frequencies.h"

/* The distribution of `first` plus a builtin_draw. */
Frequencies frequencies_even(Word first, uint64_t count);

/* The distribution of a builtin_key that is one of the first `hot` for this share of the rows,
 * and uniform for the others. */
Frequencies frequencies_hot(uint64_t hot, double share, uint64_t count);

/* The distribution of builtin_zipf_key. */
Frequencies frequencies_zipf(const Zipf *zipf);
