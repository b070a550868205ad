/* How a prediction is made. */
#pragma once

#include "kernels/base/numbers.h"

#include <stdbool.h>

typedef enum {
    METHOD_EXACT,    /* every row is made and routed */
    METHOD_MODELLED, /* rows are counted by key: modelled/join_histogram.h */
    METHOD_BY_SIZE,
} Method;

/* The choice does not depend on the host's memory, so a command gives the same figures
 * everywhere. */
static inline bool method_is_modelled(Method method, double exact_bytes) {
    return method == METHOD_BY_SIZE ? exact_bytes > 1.75 * GIB : method == METHOD_MODELLED;
}
