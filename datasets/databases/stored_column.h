/* A file's column as a database would hold it: its type there, and each value as it is hashed. */
#pragma once

#include "datasets/databases/database.h"
#include "datasets/values/notation.h"
#include "datasets/values/value.h"

typedef struct {
    StoredType type;
    Notation notation;
    bool is_guessed, has_nulls, has_negatives;
    const char *rival; /* for a guessed type: another that fits the values too, or NULL */
} StoredColumn;

/* `key` is the value's own (key.h), which stands in for a value whose hash is not covered. */
Datum stored_column_read_text(const StoredColumn *column, Span text, uint64_t key);

/* The number as a value of any type. A text lies in `digits`. */
static inline Datum datum_of_integer(StoredType type, int64_t number, char digits[INTEGER_BYTES]) {
    return type_is_integer(type)
               ? (Datum){type, .number = number}
               : stored_column_read_text(&(StoredColumn){.type = type},
                                         integer_spell(number, digits), (uint64_t)number);
}

static inline Datum stored_column_read(const StoredColumn *column, const Value *value,
                                       uint64_t key) {
    return value->is_null || (value->is_integer && type_is_integer(column->type))
               ? (Datum){column->type, value->is_null, .number = value->integer}
               : stored_column_read_text(column, value->text, key);
}
