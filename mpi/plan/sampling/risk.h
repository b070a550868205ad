/* Judges whether the sample's error, or luck, might overload a node enough to be worth a recount.
 */
#pragma once

#include "mpi/plan/statistics.h"

/* A join's size, as the sample has it. */
typedef struct {
    uint32_t nodes;
    bool has_pairs;
    double share; /* of a node: rows in and out */
} JoinScale;

JoinScale risk_scale(const Statistics *statistics, const SamplingSpec *sampling);

/* The recount that the risk calls for. Its strides are 0 if there is none. */
RecountFacts risk_recount(const Statistics *statistics, const SamplingSpec *sampling);

/* Whether a key with so few hits in each table might make enough pairs to be worth counting too. */
bool risk_in_rare_keys(const Statistics *statistics, const SamplingSpec *sampling, uint32_t hits);

/* In how many slots a side of a key must be ranked to keep luck from showing; 1 for none. */
uint32_t risk_slots(JoinScale scale, const KeyFacts *key, Side side);
