/* Totals above or among the rows, as spreadsheets and ROLLUP write them. A label alone proves
 * nothing, since a product may be called Total too: the figures must add up. */
#pragma once

#include "datasets/read/text/outline.h"

/* Sets each hint's `total_label` by the rows from `first` on. */
void subtotals_detect(Outline *outline, const RecordList *sample, size_t first);

TotalLabel total_label_of(Span text);
