/* Turns the design of a schema into records: of its joins, and of what each table should do. */
#pragma once

#include "harness/advise/schema/design.h"

/* How the table is stored, as far as is known. */
StorageOption design_present_storage(const GivenTable *given);

DesignRecord design_record(const Design *design);

/* Gives a joined table's record its best key and its advice. `whole` is the design's own finding,
 * and `partitions` is 0 unless the tables have them.
 */
void design_advise(TableRecord *record, const Design *design, size_t table, const Finding *whole,
                   uint32_t partitions);
