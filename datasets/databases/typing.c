/* Which type a column has in the database: as the user or its file says, or as its values suggest.
 */
#include "datasets/databases/stored_column.h"

#include <stdlib.h>

static bool names_column(Span given, const char *column, size_t position) {
    int64_t number = 0;
    return dialect_names_match(span_of(column), given) ||
           (position && integer_parse(given, &number) && number == (int64_t)position);
}

static bool names_column_of(Span given, const char *owner, const char *column, size_t position) {
    size_t length = owner ? strlen(owner) : given.length;
    return length < given.length && given.data[length] == '.' &&
           dialect_names_match(span_of(owner), (Span){given.data, length}) &&
           names_column((Span){given.data + length + 1, given.length - length - 1}, column,
                        position);
}

StoredType stored_type_declared(const DatabaseChoice *choice, const char *side, const char *table,
                                const char *column, size_t position) {
    StoredType own = TYPE_UNSAID;
    StoredType general = TYPE_UNSAID;
    for (size_t i = 0; choice && i < choice->declared_count; i++) {
        DeclaredType *declared = &choice->declared[i];
        bool is_own = names_column_of(declared->column, table, column, position) ||
                      names_column_of(declared->column, side, column, position);
        if (is_own || names_column(declared->column, column, position)) {
            *(is_own ? &own : &general) = declared->type;
            declared->is_met = true;
        }
    }
    return own != TYPE_UNSAID ? own : general;
}

static StoredType type_in_parquet(DuckType type) {
    return type >= DUCK_INT8 && type <= DUCK_INT32                             ? TYPE_INT4
           : type == DUCK_INT64                                                ? TYPE_INT8
           : type == DUCK_TEXT                                                 ? TYPE_TEXT
           : type == DUCK_DATE                                                 ? TYPE_DATE
           : type == DUCK_DECIMAL || type == DUCK_FLOAT || type == DUCK_DOUBLE ? TYPE_OTHER
                                                                               : TYPE_UNSAID;
}

StoredType *stored_types_of_file(const DatabaseChoice *choice, const char *side, const char *table,
                                 const TableFile *file) {
    StoredType *types = memory_new(file->columns.count, sizeof *types);
    for (size_t column = 0; column < file->columns.count; column++) {
        types[column] =
            stored_type_declared(choice, side, table, file->columns.items[column], column + 1);
        if (types[column] == TYPE_UNSAID && file->parquet && column < file->own_columns) {
            types[column] = type_in_parquet(file->parquet->schema.columns[column].type);
        }
    }
    return types;
}

Status stored_types_check_names(const DatabaseChoice *choice, Error *error) {
    for (size_t i = 0; i < choice->declared_count; i++) {
        if (!choice->declared[i].is_met) {
            error_set(error, STATUS_BAD_INPUT, "--column-type: there is no column '%s'",
                      span_shown(choice->declared[i].column, 60).text);
        }
    }
    return error->status;
}

static bool holds_integers(const ColumnType *seen) {
    return reading_is_all(seen, KIND_NUMBER) && !seen->exceeds_int64 && !seen->has_fractions;
}

/* With or without times, and perhaps with PostgreSQL's two ends of time among them. */
static bool holds_moments(const ColumnType *seen) {
    bool are_ends = seen->stray_count <= MOST_STRAYS && seen->kinds[KIND_MOMENT];
    for (size_t i = 0; are_ends && i < seen->stray_count; i++) {
        are_ends = span_matches_any(span_of(seen->strays[i]),
                                    "infinity|-infinity|\"infinity\"|\"-infinity\"");
    }
    return reading_is_all(seen, KIND_MOMENT) ||
           (are_ends && !seen->numbers &&
            seen->kinds[KIND_MOMENT] + seen->kinds[KIND_TEXT] == seen->others);
}

static void guess_type(StoredColumn *column, const ColumnType *seen, KeyType key_type) {
    bool is_code = (seen->quirks & QUIRK_LEADING_ZERO) && key_type != KEY_TYPE_NUMBER &&
                   key_type != KEY_TYPE_LOOSE;
    if (key_type == KEY_TYPE_TEXT || (is_code && reading_is_all(seen, KIND_NUMBER))) {
        column->type = TYPE_TEXT;
    } else if (holds_integers(seen)) {
        column->type = column_type_exceeds_int32(seen) ? TYPE_INT8 : TYPE_INT4;
        column->rival = seen->respells || seen->others         ? "numeric"
                        : seen->numbers && !seen->has_unquoted ? "text"
                                                               : NULL;
    } else if (holds_moments(seen)) {
        column->type = seen->has_clock_times ? TYPE_OTHER : TYPE_DATE;
    } else {
        column->type = TYPE_TEXT;
        for (ValueKind kind = KIND_NUMBER; kind < KINDS; kind++) {
            column->type = reading_is_all(seen, kind) ? TYPE_OTHER : column->type;
        }
        bool has_odd_dates = seen->kinds[KIND_MOMENT] && seen->stray_count <= MOST_STRAYS;
        column->rival = has_odd_dates ? "date" : seen->quirks & QUIRK_PADDED ? "char(n)" : NULL;
    }
}

StoredColumn stored_column_of(StoredType declared, const ColumnType *seen, Notation said,
                              KeyType key_type) {
    StoredColumn column = {declared, reading_notation(seen, said), declared == TYPE_UNSAID,
                           .has_negatives = column_type_has_negatives(seen)};
    if (column.is_guessed) {
        guess_type(&column, seen, key_type);
    }
    column.has_nulls = seen->has_nulls || (seen->bare_words && column.type != TYPE_TEXT);
    if (column.type == TYPE_DATE && !column.notation.order) {
        column.notation.order = DAY_FIRST;
        column.is_guessed = true;
        column.rival = "dates with the month first (--date-order)";
    }
    return column;
}

/* As 20240301. */
static bool may_hold_dates(const ColumnType *seen) {
    enum { DIGITS = 8 };
    return holds_moments(seen) ||
           (holds_integers(seen) && range_is_one_value(seen->lengths, seen->lengths) &&
            seen->lengths.most == DIGITS);
}

Status stored_column_check(const StoredColumn *column, const ColumnType *seen, const char *file,
                           const char *name, Error *error) {
    const char *problem = NULL;
    if (type_is_integer(column->type) && !holds_integers(seen)) {
        problem = "not all its values are whole numbers of that size";
    } else if (column->type == TYPE_INT4 && column_type_exceeds_int32(seen)) {
        problem = "some of its values need int8";
    } else if (column->type == TYPE_DATE && !may_hold_dates(seen)) {
        problem = "not all its values are dates";
    }
    if (problem && !column->is_guessed) {
        error_set(error, STATUS_BAD_INPUT, "%s: %s is declared as %s, but %s", file,
                  span_shown(span_of(name), 40).text, stored_type_names[column->type], problem);
    }
    return error->status;
}

StoredType stored_type_in_common(StoredType a, StoredType b) {
    return a == b                                     ? a
           : type_is_integer(a) && type_is_integer(b) ? TYPE_INT8
           : a == TYPE_TEXT || b == TYPE_TEXT         ? TYPE_TEXT
                                                      : TYPE_OTHER;
}

/* How far a side's column determines the key's type: a declared type most, then a doubtful guess,
 * whose doubt must be reported, then a plain guess. */
static int authority(const StoredColumn *side, StoredType type) {
    return side->type != type ? 0 : !side->is_guessed ? 3 : side->rival ? 2 : 1;
}

bool stored_columns_meet(StoredColumn sides[SIDES], StoredColumn *common) {
    StoredType type = stored_type_in_common(sides[LEFT].type, sides[RIGHT].type);
    *common = sides[authority(&sides[RIGHT], type) > authority(&sides[LEFT], type)];
    common->type = type;
    common->has_nulls = sides[LEFT].has_nulls || sides[RIGHT].has_nulls;
    common->has_negatives = sides[LEFT].has_negatives || sides[RIGHT].has_negatives;
    for (Side side = LEFT; side < SIDES; side++) {
        if (!sides[side].is_guessed && type == TYPE_TEXT && sides[side].type != type) {
            return false;
        }
    }
    for (Side side = LEFT; side < SIDES; side++) {
        if (sides[side].is_guessed) {
            sides[side].type = type;
            sides[side].is_guessed = common->is_guessed;
        }
    }
    return true;
}
