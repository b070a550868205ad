/* The passes over a table after the first, which look for a better key than those asked for. */
#pragma once

#include "harness/advise/storage/inspection.h"

/* Leaves the summary ranked. `sample` is from the first pass. */
void key_search_run(Inspection *inspection, RowSample *sample);
