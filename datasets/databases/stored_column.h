/* A file's column as a database would hold it: its type there, and each value as it is hashed. */
#pragma once

#include "datasets/databases/database.h"
#include "datasets/keys/reading.h"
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

/* typing.c: which type a column has in the database: as the user or its file says, or as its values
 * suggest.
 */

/* What --column-type says of the column at this position from 1, or TYPE_UNSAID. A position of 0
 * stands for none. `side` may be NULL; like the table's name, it can come before the column's. */
StoredType stored_type_declared(const DatabaseChoice *choice, const char *side, const char *table,
                                const char *column, size_t position);

/* The same for each of a file's columns, or else what the file itself declares. The caller frees
 * the array. */
StoredType *stored_types_of_file(const DatabaseChoice *choice, const char *side, const char *table,
                                 const TableFile *file);

/* Fails if a --column-type has named none of the columns that were asked about. */
Status stored_types_check_names(const DatabaseChoice *choice, Error *error);

/* The column with the declared type, or else with the one that its values suggest. */
StoredColumn stored_column_of(StoredType declared, const ColumnType *seen, Notation said,
                              KeyType key_type);

/* Fails if the values cannot be of the declared type. */
Status stored_column_check(const StoredColumn *column, const ColumnType *seen, const char *file,
                           const char *name, Error *error);

/* The type in which values of these two are compared. */
StoredType stored_type_in_common(StoredType a, StoredType b);

/* Gives two joined columns the type in which they are compared. A guess gives way to what is
 * declared of the other side. False if text would meet a side that is declared to be none. */
bool stored_columns_meet(StoredColumn sides[SIDES], StoredColumn *common);

/* node_note.c: whether the node numbers that we print are the database's own, and if not, why. */

/* Zeroed, it says nothing, as no database was named. */
typedef struct {
    bool is_exact;
    char text[512];
} NodeNote;

/* For rows that are placed by these columns. */
NodeNote node_note_of(const DatabaseChoice *choice, const StoredColumn *columns,
                      const char *const *names, size_t count);

NodeNote node_note_inexact(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Keeps the first note, unless it is exact and the later one is not. */
void node_note_merge(NodeNote *note, NodeNote later);

/* Whether the database puts the column's values elsewhere as int8 than as int4. */
bool node_depends_on_width(const DatabaseChoice *choice, const StoredColumn *column);
