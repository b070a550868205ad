#include "datasets/sql/lower/placing.h"

#include "datasets/databases/stored_column.h"
#include "datasets/sql/lower/encoding.h"

#include <stdlib.h>

/* What the first rank tells the others. */
typedef struct {
    WordForm forms[MAX_QUERY_COLUMNS];
    Notation notations[MAX_QUERY_COLUMNS];
    size_t dictionaries[MAX_QUERY_COLUMNS]; /* of a coded column: its domain's slot, from 1 */
} ColumnForms;

static StoredType type_in_sql(const char *name) {
    return word_list_contains("TINYINT SMALLINT INTEGER \"NULL\"", name)     ? TYPE_INT4
           : strcmp(name, "BIGINT") == 0                                     ? TYPE_INT8
           : strcmp(name, "VARCHAR") == 0                                    ? TYPE_TEXT
           : strcmp(name, "DATE") == 0                                       ? TYPE_DATE
           : word_list_contains("UTINYINT USMALLINT UINTEGER UBIGINT", name) ? TYPE_UNSAID
                                                                             : TYPE_OTHER;
}

/* Of values that DuckDB has typed, the least and the greatest show all that matters. */
static ColumnType see_ends(Tree *tree, size_t scan, const ValueSlot *slot) {
    ColumnType seen = {0};
    DuckRows rows = session_query(
        tree->session,
        region_printf(tree->region,
                      "SELECT min(v)::VARCHAR, max(v)::VARCHAR, count(*) - count(v) FROM (SELECT "
                      "s%zu AS v FROM %s)",
                      slot->number, encoding_staged_table(tree->region, scan)));
    if (session_next(tree->session, &rows)) {
        for (size_t end = 0; end < 2 && !duck_is_null(&rows.columns[end], 0); end++) {
            Value value = value_of_text(duck_text(&rows.columns[end], 0));
            column_type_observe(&seen, &value);
        }
        seen.has_nulls = duck_integer(&rows.columns[2], 0) > 0;
    }
    duck_rows_close(&rows);
    return seen;
}

static StoredType declared_type(const DatabaseChoice *choice, const TreeNode *scan, size_t place) {
    return stored_type_declared(choice, NULL, scan->table->request->name,
                                scan->table->columns.items[place].name, place + 1);
}

static StoredColumn column_of_slot(const SqlRequest *request, Tree *tree, size_t number,
                                   const ValueSlot *slot) {
    const DatabaseChoice *choice = request->database;
    const TreeNode *scan = &tree->nodes[number];
    const Expr *expr = expr_core(slot->expr);
    bool is_column = expr->kind == EXPR_COLUMN;
    const SqlColumn *stored = tree_column_of(tree, expr);
    bool is_from_text = stored && stored->typing;
    StoredType said = is_column ? declared_type(choice, scan, expr->table_place)
                                : stored_type_declared(choice, NULL, NULL, slot->label, 0);
    StoredType own = type_in_sql(slot->type.name);
    ColumnType seen = is_from_text ? stored->typing->seen : see_ends(tree, number, slot);
    StoredColumn column =
        stored_column_of(said == TYPE_UNSAID && !is_from_text ? own : said, &seen,
                         scan->table->request->options.notation, request->key_type);
    if (said != TYPE_UNSAID) {
        stored_column_check(&column, &seen, scan->table->request->name, slot->label,
                            &tree->session->error);
    } else if (!is_column && own == TYPE_INT8 && node_depends_on_width(choice, &column)) {
        /* Here any integer of a text file is an int8, and so is what is computed from it. */
        column.is_guessed = true;
        column.rival = "int4";
    }
    bool has_lost_spelling = slot->type.is_number && (slot->type.scale || seen.exceeds_int64 ||
                                                      strcmp(slot->type.name, "BOOLEAN") == 0);
    column.type = has_lost_spelling && !type_is_integer(column.type) ? TYPE_OTHER : column.type;
    return column;
}

static void type_scan(const SqlRequest *request, Tree *tree, size_t number, StoredColumn *columns) {
    const TreeNode *scan = &tree->nodes[number];
    /* A column that the statement does not use may have a type, too. */
    for (size_t place = 0; place < scan->table->columns.count; place++) {
        declared_type(request->database, scan, place);
    }
    for (size_t i = 0; i < scan->slots.count; i++) {
        const ValueSlot *slot = scan->slots.items[i];
        columns[slot->value.low] = column_of_slot(request, tree, number, slot);
    }
}

static void find_forms(const SqlRequest *request, Tree *tree, LoadedQuery *loaded,
                       ColumnForms *findings) {
    const DatabaseChoice *choice = request->database;
    StoredColumn columns[MAX_QUERY_COLUMNS] = {0};
    for (size_t number = 0; number < tree->node_count; number++) {
        if (tree->nodes[number].kind == OPERATOR_SCAN) {
            type_scan(request, tree, number, columns);
        }
    }
    stored_types_check_names(choice, &tree->session->error);
    query_settle_types(loaded->query, columns, &tree->session->error);
    for (size_t i = 0; i < tree->slots.count; i++) {
        ValueSlot *slot = tree->slots.items[i];
        Column low = slot->value.low;
        findings->forms[low] = (WordForm){columns[low].type, slot->type.scale,
                                          .is_wide = slot->value.high != NO_COLUMN};
        findings->notations[low] = columns[slot_domain(slot)->value.low].notation;
        findings->dictionaries[low] = slot->type.is_number || columns[low].type == TYPE_OTHER
                                          ? 0
                                          : slot_domain(slot)->number + 1;
    }
    loaded->placing.note = query_node_note(choice, loaded->query, columns, findings->forms);
}

/* Each value in order of code, after its length. */
static Text read_dictionary(Tree *tree, ValueSlot *domain) {
    Text all = {0};
    DuckRows rows = session_query(
        tree->session, region_printf(tree->region, "SELECT value::VARCHAR FROM %s ORDER BY code",
                                     encoding_dictionary_table(tree->region, domain)));
    while (session_next(tree->session, &rows)) {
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
static const Datum *share_dictionary(const Cluster *cluster, Tree *tree,
                                     const ColumnForms *findings, Column column, Region *memory) {
    Text all = tree ? read_dictionary(tree, tree->slots.items[findings->dictionaries[column] - 1])
                    : (Text){0};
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
static void share_dictionaries(const Cluster *cluster, Tree *tree, LoadedQuery *loaded,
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
                share_dictionary(cluster, tree, findings, *column, &loaded->placing.memory);
        }
    }
}

void sql_place(const Cluster *cluster, const SqlRequest *request, Tree *tree, uint32_t nodes,
               LoadedQuery *loaded) {
    const DatabaseChoice *choice = request->database;
    ColumnForms *findings = memory_new(1, sizeof *findings);
    if (tree) {
        find_forms(request, tree, loaded, findings);
    }
    cluster_broadcast(cluster, findings, sizeof *findings, 0);
    if (database_places(choice) && nodes > 1) {
        share_dictionaries(cluster, tree, loaded, findings);
    }
    query_placing_choose(&loaded->placing, choice, loaded->query, findings->forms, nodes);
    free(findings);
}
