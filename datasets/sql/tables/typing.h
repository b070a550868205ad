/* The SQL type of a column of text, from all its values. It gets a type only if no value changes
 * its meaning by that: 007 and $5 stay text. */
#pragma once

#include "datasets/keys/reading.h"
#include "kernels/base/region.h"

/* Starts zeroed. */
typedef struct {
    ColumnType seen;
    bool has_times, has_other_than_iso_dates, has_single_capitals;
    size_t whole_digits, fraction_digits; /* the most, in the spelling that DuckDB gets */
} Typing;

void typing_observe(Typing *typing, const Value *value);

static inline bool typing_is_empty(const Typing *typing) {
    const ColumnType *seen = &typing->seen;
    return !seen->numbers && !seen->others && !seen->bare_words && !seen->quoted_words;
}

/* Notes a value as DuckDB gets it. */
void typing_measure(Typing *typing, Span text);

/* How to spell the values for DuckDB. `lacks` is set to the option without which that is a guess,
 * and the column then stays text. */
KeyReading typing_reading(const Typing *typing, Notation said, KeyType key_type,
                          const char **lacks);

/* The value as DuckDB gets it, which lies in `text` or in `scratch`, and has been measured. */
Span typing_spell(Typing *typing, const KeyReading *reading, Span text, Text *scratch);

/* Whether the reading leaves every value as it was written. */
bool typing_keeps_spelling(const Typing *typing, const KeyReading *reading);

/* SQL that gives the typed value of `text`. */
const char *typing_cast(Region *region, const Typing *typing, const KeyReading *reading,
                        const char *text);
