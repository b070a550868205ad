/* Says how the circumstances of two launches differ. */
#pragma once

#include "harness/results/context.h"

/* A sentence for each difference. Free it with schema_texts. */
Texts context_differences(const Context *old, const Context *new);
