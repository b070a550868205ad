/* A column of the statistics, with its values read as those of a file's column would be. */
#include "datasets/statistics/catalog.h"

#include "datasets/databases/stored_column.h"
#include "datasets/load/dataset.h"
#include "datasets/values/vocabulary.h"

static void observe(ColumnType *type, const Strings *values) {
    for (size_t i = 0; i < values->count; i++) {
        Value value = value_of_text(span_of(values->items[i]));
        column_type_observe(type, &value);
    }
}

static StoredType type_named(Span name) {
    return !name.length                                                           ? TYPE_UNSAID
           : span_matches_any(name, "*[]")                                        ? TYPE_OTHER
           : span_matches_any(name, "integer|smallint|int4|int2")                 ? TYPE_INT4
           : span_matches_any(name, "bigint|int8")                                ? TYPE_INT8
           : span_matches_any(name, "text|character varying*|varchar*|nvarchar*") ? TYPE_TEXT
           : span_matches_any(name, "date")                                       ? TYPE_DATE
                                                                                  : TYPE_OTHER;
}

TypedColumn typed_column_of(const TableStatistics *table, size_t column,
                            const DatabaseChoice *database, const char *side, KeyType key_type) {
    const ColumnStatistics *statistics = &table->columns.items[column];
    Span name = span_of(statistics->type ? statistics->type : "");
    StoredType type = stored_type_declared(database, side, table->name, statistics->name, 0);
    type = type == TYPE_UNSAID ? type_named(name) : type;
    TypedColumn typed = {statistics,
                         .seen = {.is_text = type == TYPE_TEXT || span_matches_any(name, "char*"),
                                  .has_nulls = statistics->null_share > 0}};
    observe(&typed.seen, &statistics->common);
    observe(&typed.seen, &statistics->bounds);
    typed.seen.has_fractions |= span_matches_any(name, "real|double precision");
    Notation notation = {.mark = MARK_POINT};
    typed.reading = reading_alone(&typed.seen, notation, key_type);
    typed.stored = stored_column_of(type, &typed.seen, notation, key_type);
    typed.type_name = type == type_named(name) ? statistics->type : NULL;
    return typed;
}

TypedColumn *typed_columns_of(const TableStatistics *table, const DatabaseChoice *database,
                              KeyType key_type) {
    TypedColumn *columns = memory_new(table->columns.count, sizeof *columns);
    for (size_t column = 0; column < table->columns.count; column++) {
        columns[column] = typed_column_of(table, column, database, NULL, key_type);
    }
    return columns;
}

NodeNote typed_columns_note(const DatabaseChoice *database, const TypedColumn *parts,
                            size_t count) {
    StoredColumn stored[MAX_KEY_PARTS];
    const char *names[MAX_KEY_PARTS];
    for (size_t part = 0; part < count; part++) {
        stored[part] = parts[part].stored;
        names[part] = parts[part].statistics->name;
    }
    NodeNote note = node_note_of(database, stored, names, count);
    return !note.is_exact ? note
                          : node_note_inexact("NULL and the common values lie in %s's own %ss, "
                                              "and the statistics do not name the other values.",
                                              databases[database->id]->title,
                                              databases[database->id]->node_word);
}
