/* Decides whether sampling error or the randomness of hashing could overload a node enough to
 * justify a recount. risk.c gives the formula. */
#pragma once

#include "mpi/plan/statistics.h"

/* A join's size, as estimated from the sample. */
typedef struct {
    uint32_t nodes;
    bool has_pairs;
    double share; /* a node's even share of the input and output rows */
} JoinScale;

JoinScale risk_scale(const Statistics *statistics, const SamplingSpec *sampling);

/* The recount that the risk calls for. Its strides are 0 if there is none. */
RecountFacts risk_recount(const Statistics *statistics, const SamplingSpec *sampling);

/* Whether a key with so few hits in each table might make enough pairs to be worth counting too. */
bool risk_in_rare_keys(const Statistics *statistics, const SamplingSpec *sampling, uint32_t hits);

/* The number of histogram slots (ranking.h) that one side of a key needs to be spread evenly
 * enough. 1 means that hashing will do. */
uint32_t risk_slots(JoinScale scale, const KeyFacts *key, Side side);
