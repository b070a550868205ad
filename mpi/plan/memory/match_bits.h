/* Outer, semi and anti joins must know whether any copy of a row found a partner, so the ranks OR a
 * bitmap of matches (mpi/exec/match_tracker.h). These functions give its size. */
#pragma once

#include "mpi/plan/plan.h"
#include "mpi/plan/semantics.h"

/* The 64-bit words of a side's bitmap: a bit for each row if the whole side is copied, and
 * otherwise one for each hot key. Zero if the side needs none. */
size_t match_bits_words(const Plan *plan, const Semantics *semantics, Side side);

/* The bytes that each node sends, and receives, to OR the bitmaps and any Bloom filter. */
uint64_t match_bits_traffic(const Plan *plan, const Semantics *semantics);
