/* One of the given tables, inspected by its rows or its statistics. */
#pragma once

#include "harness/advise/schema/given_tables.h"

typedef struct {
    const GivenTable *given;
    InspectRequest request; /* its own; the inspection points to it */
    Inspection inspection;
} InspectedTable;

/* Its summary has the keys that joins could use, and is ranked. Close it even after an error. */
Status inspected_table_open(InspectedTable *inspected, GivenTables *tables, size_t table,
                            const InspectRequest *request, Error *error);
void inspected_table_close(InspectedTable *inspected);
