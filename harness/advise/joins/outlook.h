/* Predicts a join as a database would run it. Every function is pure. */
#pragma once

#include "harness/advise/joins/remedy.h"

/* Under REMEDY_NONE both sides are hashed, unless the database never does that. */
CostEstimate outlook_of_join(const JoinCase *join, const Remedy *remedy);

/* The rows that come out: all, and those of one value. */
double outlook_output_rows(const JoinCase *join);
double outlook_value_output(const JoinCase *join, const FrequentValue *value);

/* How many times an even share the busiest node gets of rows that are hashed by SALTS salts. */
double outlook_salt_load(uint32_t nodes);
