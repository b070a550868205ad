/* Gives a column of text its SQL type. DuckDB holds the values as they were written, and gets them
 * in other spellings by calling our readings. */
#pragma once

#include "datasets/keys/reading.h"
#include "datasets/sql/session.h"

/* What a column's values have shown. Starts zeroed. */
typedef struct {
    ColumnType seen;
    bool has_other_than_iso_dates, has_single_capitals;
    size_t whole_digits, fraction_digits; /* the most that a value has */
} Typing;

/* Observes a value, and returns the text to store for it, which may lie in `scratch`. */
Span typing_observe(Typing *typing, const Value *value, Text *scratch);

static inline bool typing_is_empty(const Typing *typing) {
    const ColumnType *seen = &typing->seen;
    return !seen->numbers && !seen->others && !seen->bare_words && !seen->quoted_words;
}

/* A column of a user's table. Its SQL is in terms of the table's source. */
typedef struct {
    const char *name;
    const char *in_file;  /* its name or position, as --left-key would give it */
    const char *written;  /* SQL for its values as text, in the file's spelling */
    const char *value;    /* SQL for its values */
    const Typing *typing; /* NULL if the file declares its type */
    const char *type;     /* the rest are for a column with a typing */
    KeyReading reading;
    const char *question; /* to be answered before its values are used, other than as a join key */
    bool is_respelled, is_used;
    bool is_rounded; /* its type is DOUBLE, which cannot hold all its digits */
} SqlColumn;

static inline bool typing_is_text(const SqlColumn *column) {
    return strcmp(column->type, "VARCHAR") == 0;
}

/* Sets the column's value and reading from its typing. Returns the option, such as "date-order",
 * without which it has to stay text; or NULL. */
const char *typing_choose(Session *session, const char *source, SqlColumn *column, Notation said,
                          KeyType key_type);

/* If all values of a VARCHAR column are also numbers, dates or hours, and have another order as
 * those, returns an example, such as "9 comes after 10"; or NULL. */
const char *typing_find_misordered(Session *session, const char *source, const SqlColumn *column,
                                   Notation said);

/* SQL for `written` as the reading spells it. `seen` is what its values have shown. */
const char *typing_spell(Session *session, const char *written, const ColumnType *seen,
                         const KeyReading *reading);
