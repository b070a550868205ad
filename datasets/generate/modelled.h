/* A workload's tables as a model, in a time that does not depend on their rows. */
#pragma once

#include "datasets/generate/workload.h"

/* For one process. A sample of these tables draws rows from the generator itself. */
void generate_modelled_tables(const Generator *generator, const Storage storages[SIDES],
                              Placement placement, uint64_t seed, Table tables[SIDES]);
