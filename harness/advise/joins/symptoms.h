/* Names what is wrong with a join that nobody has tuned. */
#pragma once

#include "harness/advise/joins/remedy.h"

/* Adds a finding for traffic that the remedy would mostly spare, and for each kind of skew that
 * hashing both sides meets. Returns whether it added any. */
bool symptoms_add(Findings *findings, const JoinCase *join, CostEstimate before,
                  const Remedy *remedy);

/* Sentences for a skewed join that gets no advice. */
const char *symptoms_without_remedy(const JoinCase *join);
