/* Turns SQL's values into words. A number is its own word, scaled, or two words if some value of
 * its domain needs them. Any other value's word is its place in its domain's sorted dictionary.
 *
 * In the SQL here, a slot's value is the column sN, for its number N. */
#pragma once

#include "datasets/sql/tree/tree.h"

/* Has DuckDB compute each scan's slots on the rows that pass its filters, into a table. */
void encoding_stage(Tree *tree);
const char *encoding_staged_table(Region *region, size_t scan);

/* Then makes the dictionaries, and finds the domains that are wide. `outputs` reach the result. */
void encoding_choose(Tree *tree, const ValueSlots *outputs);

/* A table of `code` and `value`, for a slot that is no number. */
const char *encoding_dictionary_table(Region *region, ValueSlot *slot);

/* A scan's rows in the table's order, with a column for each slot. */
DuckRows encoding_read_scan(Tree *tree, size_t scan);

/* The words of a row of one of those columns; the second only counts if the slot is wide. */
typedef struct {
    Word low, high;
} WordPair;

static inline WordPair encoding_words(const DuckColumn *column, size_t row, bool is_wide) {
    if (duck_is_null(column, row)) {
        return (WordPair){NULL_WORD, NULL_WORD};
    }
    Wide number = duck_integer(column, row);
    return is_wide ? (WordPair){wide_low(number), wide_high(number)} : (WordPair){(Word)number, 0};
}

/* The slot's words in a row that this join pads. */
WordPair encoding_padding(Tree *tree, size_t join, ValueSlot *slot);

/* Completes a range that is given by a test. */
void encoding_find_range(Tree *tree, TreeRange *range);
