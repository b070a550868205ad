/* What a fragment's words are to the database that --database names, which hashes their values. */
#include "datasets/sql/fragments/fragment.h"

#include "datasets/databases/stored_column.h"

#include <stdlib.h>

/* What the first rank tells the others. */
typedef struct {
    WordForm forms[MAX_QUERY_COLUMNS];
    Notation notations[MAX_QUERY_COLUMNS];
    Column dictionaries[MAX_QUERY_COLUMNS]; /* of a coded column: its domain's low column */
} ColumnForms;

static StoredType type_in_sql(const char *name) {
    return word_list_contains("TINYINT SMALLINT INTEGER", name)              ? TYPE_INT4
           : strcmp(name, "BIGINT") == 0                                     ? TYPE_INT8
           : strcmp(name, "VARCHAR") == 0                                    ? TYPE_TEXT
           : strcmp(name, "DATE") == 0                                       ? TYPE_DATE
           : word_list_contains("UTINYINT USMALLINT UINTEGER UBIGINT", name) ? TYPE_UNSAID
                                                                             : TYPE_OTHER;
}

/* Of values that DuckDB has typed, the least and the greatest show all that matters. */
static ColumnType see_ends(Session *session, size_t scan, const ValueSlot *slot) {
    ColumnType seen = {0};
    DuckRows rows = session_query(
        session,
        region_printf(&session->region,
                      "SELECT min(v)::VARCHAR, max(v)::VARCHAR, count(*) - count(v) FROM (SELECT "
                      "%s AS v FROM %s)",
                      slot->column->name, encoding_staged_table(&session->region, scan)));
    if (session_next(session, &rows)) {
        for (size_t end = 0; end < 2 && !duck_is_null(&rows.columns[end], 0); end++) {
            Value value = value_of_text(duck_text(&rows.columns[end], 0));
            column_type_observe(&seen, &value);
        }
        seen.has_nulls = duck_integer(&rows.columns[2], 0) > 0;
    }
    duck_rows_close(&rows);
    return seen;
}

static StoredType declared_type(const DatabaseChoice *choice, const SqlTable *table,
                                const SqlColumn *column) {
    return stored_type_declared(choice, NULL, table->request->name, column->name,
                                (size_t)(column - table->stored.items) + 1);
}

static StoredType declared_type_of(const DatabaseChoice *choice, const LogicalColumn *column) {
    return column->stored ? declared_type(choice, column->mention->table, column->stored)
                          : stored_type_declared(choice, NULL, NULL, column->label, 0);
}

void sql_check_declared_types(const CutPlan *cut, const SqlTables *tables) {
    const DatabaseChoice *choice = cut->request->database;
    if (!database_is_named(choice)) {
        return;
    }
    for (const SqlTable *table = tables->items; table < tables->items + tables->count; table++) {
        for (size_t place = 0; place < table->stored.count; place++) {
            declared_type(choice, table, &table->stored.items[place]);
        }
    }
    for (size_t number = 0; number < cut->fragments.count; number++) {
        const ValueSlots *slots = &cut->fragments.items[number]->slots;
        for (size_t i = 0; i < slots->count; i++) {
            declared_type_of(choice, slots->items[i]->column);
        }
    }
    stored_types_check_names(choice, &cut->session->error);
}

static StoredColumn column_of_slot(const CutPlan *cut, size_t scan, const ValueSlot *slot) {
    const DatabaseChoice *choice = cut->request->database;
    const LogicalColumn *logical = slot->column;
    const TableRequest *table = logical->stored ? logical->mention->table->request : NULL;
    const Typing *typing = logical->stored ? logical->stored->typing : NULL;
    StoredType said = declared_type_of(choice, logical), own = type_in_sql(logical->type);
    ColumnType seen = typing ? typing->seen : see_ends(cut->session, scan, slot);
    StoredColumn column =
        stored_column_of(said == TYPE_UNSAID && !typing ? own : said, &seen,
                         table ? table->options.notation : (Notation){0}, cut->request->key_type);
    if (said != TYPE_UNSAID) {
        stored_column_check(&column, &seen, table ? table->name : cut->session->file,
                            logical->label, &cut->session->error);
    } else if (!table && own == TYPE_INT8 && node_depends_on_width(choice, &column)) {
        /* Here any integer of a text file is an int8, and so is what is computed from it. */
        column.is_guessed = true;
        column.rival = "int4";
    }
    bool has_lost_spelling = slot->type.is_number && (slot->type.scale || seen.exceeds_int64 ||
                                                      strcmp(logical->type, "BOOLEAN") == 0);
    column.type = has_lost_spelling && !type_is_integer(column.type) ? TYPE_OTHER : column.type;
    return column;
}

static void find_forms(const SqlFragment *fragment, Fragment *loaded, ColumnForms *findings) {
    StoredColumn columns[MAX_QUERY_COLUMNS] = {0};
    for (size_t scan = 0; scan < fragment->operators.count; scan++) {
        const ValueSlots *slots = &fragment->operators.items[scan].slots;
        for (size_t i = 0; i < slots->count; i++) {
            columns[slots->items[i]->value.low] =
                column_of_slot(fragment->cut, scan, slots->items[i]);
        }
    }
    query_settle_types(loaded->query, columns, &fragment->cut->session->error);
    for (size_t i = 0; i < fragment->slots.count; i++) {
        ValueSlot *slot = fragment->slots.items[i];
        Column low = slot->value.low, domain = slot_domain(slot)->value.low;
        findings->forms[low] = (WordForm){columns[low].type, slot->type.scale,
                                          .is_wide = slot->value.high != NO_COLUMN};
        findings->notations[low] = columns[domain].notation;
        findings->dictionaries[low] =
            slot->type.is_number || columns[low].type == TYPE_OTHER ? NO_COLUMN : domain;
    }
    loaded->placing.note =
        query_node_note(fragment->cut->request->database, loaded->query, columns, findings->forms);
}

/* Each value in order of code, after its length. */
static Text read_dictionary(const SqlFragment *fragment, Column domain) {
    Session *session = fragment->cut->session;
    Text all = {0};
    DuckRows rows = session_query(
        session,
        region_printf(&session->region, "SELECT value::VARCHAR FROM %s ORDER BY code",
                      encoding_dictionary_table(fragment, fragment_find_slot(fragment, domain))));
    while (session_next(session, &rows)) {
        for (size_t row = 0; row < rows.count; row++) {
            Span text = duck_text(rows.columns, row);
            text_add(&all, (const char *)&text.length, sizeof text.length);
            text_add(&all, text.data, text.length);
        }
    }
    duck_rows_close(&rows);
    return all;
}

/* Collective. */
static const Datum *share_dictionary(const Cluster *cluster, SqlFragment *fragment,
                                     const ColumnForms *findings, Column column, Region *memory) {
    Text all = fragment ? read_dictionary(fragment, findings->dictionaries[column]) : (Text){0};
    cluster_broadcast(cluster, &all.length, sizeof all.length, 0);
    all.data = region_keep(memory, memory_resize(all.data, all.length + 1, 1));
    cluster_broadcast(cluster, all.data, all.length, 0);
    StoredColumn stored = {findings->forms[column].type, .notation = findings->notations[column]};
    LIST(Datum) values = {0};
    for (size_t at = 0; at < all.length;) {
        Span text = {all.data + at + sizeof text.length, bytes_load(all.data + at, sizeof(size_t))};
        Datum value = stored_column_read_text(&stored, text, values.count);
        LIST_ADD(&values, value);
        at += sizeof text.length + text.length;
    }
    return region_keep(memory, values.items);
}

/* Collective. */
static void share_dictionaries(const Cluster *cluster, SqlFragment *fragment, Fragment *loaded,
                               ColumnForms *findings) {
    Columns hashed = query_hashed_columns(loaded->query);
    for (const Column *column = hashed.items; column < hashed.items + hashed.count; column++) {
        WordForm *form = &findings->forms[*column];
        for (const Column *known = hashed.items; known < column; known++) {
            if (findings->dictionaries[*known] == findings->dictionaries[*column] &&
                findings->forms[*known].type == form->type) {
                form->coded = findings->forms[*known].coded;
            }
        }
        if (findings->dictionaries[*column] && !form->coded) {
            form->coded =
                share_dictionary(cluster, fragment, findings, *column, &loaded->placing.memory);
        }
    }
}

void sql_place(const Cluster *cluster, const SqlRequest *request, SqlFragment *fragment,
               uint32_t nodes, Fragment *loaded) {
    const DatabaseChoice *choice = request->database;
    ColumnForms *findings = memory_new(1, sizeof *findings);
    if (fragment) {
        find_forms(fragment, loaded, findings);
    }
    cluster_broadcast(cluster, findings, sizeof *findings, 0);
    if (database_places(choice) && nodes > 1) {
        share_dictionaries(cluster, fragment, loaded, findings);
    }
    query_placing_choose(&loaded->placing, choice, loaded->query, findings->forms, nodes);
    free(findings);
}
