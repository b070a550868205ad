/* From a Tree to the Query that the executor runs, in which a slot is one column or two. */
#pragma once

#include "datasets/sql/tree/tree.h"

/* Gives each scan the slots that --stored-by names. Call it before the scans are staged. */
void lowering_add_storage(Tree *tree);

/* Call it once the encodings are chosen. The operators get the nodes' numbers, and a scan's columns
 * are in the order of its slots, the low word first. */
void lowering_fill(Tree *tree, const ValueSlots *outputs, Query *query);
