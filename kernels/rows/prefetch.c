#include "kernels/rows/prefetch.h"

bool prefetch_goes_to_l1;
