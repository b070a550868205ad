/* Diagnoses a join that redistributes both sides by hash. */
#pragma once

#include "harness/advise/joins/remedy.h"

/* Adds a finding for each kind of skew, and one for traffic that the remedy would mostly avoid.
 * Returns whether it added any. */
bool symptoms_add(Findings *findings, const JoinCase *join, CostEstimate before,
                  const Remedy *remedy);

/* Sentences for a skewed join that gets no advice. */
const char *symptoms_without_remedy(const JoinCase *join);
