/* Where a scan's rows start. A table's are stored as --stored-by says. An earlier fragment's stay
 * on the nodes that made them, and so keep the skew that the strategy has left. Rows that DuckDB
 * has made from several others are spread evenly. */
#include "datasets/sql/fragments/fragment.h"

#include <stdlib.h>

static Storage storage_of(const TableRequest *table) {
    return !table->stored_by || strcmp(table->stored_by, "row-id") == 0 ? STORED_BY_ID
           : strcmp(table->stored_by, "round-robin") == 0               ? STORED_ROUND_ROBIN
           : strcmp(table->stored_by, "replicated") == 0                ? STORED_REPLICATED
                                                                        : STORED_BY_COLUMN;
}

typedef LIST(const SqlColumn *) StoredBy;

static StoredBy find_stored_by(Session *session, const SqlTable *table) {
    StoredBy found = {0};
    Strings names = {0};
    if (storage_of(table->request) == STORED_BY_COLUMN) {
        csv_add_fields(&names, table->request->stored_by);
    }
    for (size_t i = 0; i < names.count; i++) {
        const SqlColumn *column = table->stored.items, *end = column + table->stored.count;
        while (column < end &&
               !dialect_names_match(span_of(column->name), span_of(names.items[i]))) {
            column++;
        }
        if (column < end) {
            LIST_ADD_IN(&session->region, &found, column);
        } else {
            error_set(&session->error, STATUS_BAD_INPUT, "--stored-by: %s has no column '%s'",
                      table->request->name, span_shown(span_of(names.items[i]), 60).text);
        }
    }
    strings_free(&names);
    return found;
}

void storage_check(Session *session, const SqlTable *table) {
    StoredBy columns = find_stored_by(session, table);
    for (size_t i = 0; i < columns.count; i++) {
        tables_use_column(table, columns.items[i]);
        tables_check_column(session, table, columns.items[i], columns.items[i]->name);
    }
}

/* A column that has only NULLs is not in the table's copy. */
static const LogicalColumn *column_in(LogicalPlan *plan, LogicalOp *table,
                                      const SqlColumn *stored) {
    for (size_t i = 0; i < table->definitions.count; i++) {
        if (table->definitions.items[i].column->stored == stored) {
            return table->definitions.items[i].column;
        }
    }
    return logical_define(plan, table,
                          (Definition){.expr = {"NULL::INTEGER", stored->name, .type = "INTEGER"}});
}

void storage_find_home(SqlFragment *fragment, FragmentOperator *scan) {
    CutPlan *cut = fragment->cut;
    LogicalOp *home = scan->op;
    bool is_shared = false;
    for (; home && !home->is_on_ranks && home->kind != LOGICAL_TABLE; home = logical_home(home)) {
        is_shared |= home->shared_name != NULL;
    }
    /* A shared table has been made already, without the columns that would place its rows. */
    scan->home = home && !home->is_on_ranks && is_shared ? NULL : home;
    StoredBy columns = scan->home && home->mention
                           ? find_stored_by(cut->session, home->mention->table)
                           : (StoredBy){0};
    for (size_t i = 0; i < columns.count; i++) {
        const LogicalColumn *column = column_in(cut->plan, home, columns.items[i]);
        logical_need(cut->plan, scan->op, column);
        LIST_ADD_IN(cut->region, &scan->stored_by, fragment_slot(fragment, column));
    }
}

/* The column of the scan's home that this one is a copy of; or NULL. */
static const LogicalColumn *column_at_home(const FragmentOperator *scan,
                                           const LogicalColumn *column) {
    for (const LogicalOp *op = scan->op; column && op != scan->home; op = logical_home(op)) {
        const Definition *definition = logical_definition(op, column);
        column = definition ? definition->expr.column : column;
    }
    return column;
}

static const SqlFragment *fragment_at_home(const CutPlan *cut, const FragmentOperator *scan) {
    for (size_t i = 0; i < cut->fragments.count; i++) {
        const SqlFragment *earlier = cut->fragments.items[i];
        if (earlier->operators.items[earlier->operators.count - 1].op == scan->home) {
            return earlier;
        }
    }
    return NULL;
}

/* The scan's slot for a part of the layout that its rows have at home; or NULL. */
static const ValueSlot *slot_of_part(const SqlFragment *earlier, const FragmentOperator *scan,
                                     size_t part) {
    for (size_t i = 0; i < scan->slots.count; i++) {
        const LogicalColumn *column = column_at_home(scan, scan->slots.items[i]->column);
        for (size_t output = 0; output < earlier->outputs.count; output++) {
            const ValueSlot *slot = earlier->outputs.items[output];
            const uint64_t *equals = earlier->layout.parts[part];
            if (slot->column == column && slot->value.low &&
                (bits_has(equals, slot->value.low) ||
                 (slot->value.high && bits_has(equals, slot->value.high)))) {
                return scan->slots.items[i];
            }
        }
    }
    return NULL;
}

/* Rows that were hashed by some columns still are, and the next operator may then leave them. */
static Columns inherited_key(const SqlFragment *earlier, const FragmentOperator *scan) {
    const RowLayout *layout = &earlier->layout;
    Columns key = {0};
    for (size_t part = 0; part < layout->part_count && !layout->is_private && !layout->nulls_stray;
         part++) {
        const ValueSlot *slot = slot_of_part(earlier, scan, part);
        if (!slot) {
            return (Columns){0};
        }
        columns_add_value(&key, slot->value);
    }
    return key;
}

void storage_choose(const SqlFragment *fragment, const FragmentOperator *own, Scan *scan) {
    scan->storage = STORED_BY_ID;
    if (own->home && own->home->mention) {
        scan->storage = storage_of(own->home->mention->table->request);
        for (size_t i = 0; i < own->stored_by.count; i++) {
            columns_add_value(&scan->stored_by, own->stored_by.items[i]->value);
        }
    } else if (own->home) {
        scan->stored_by = inherited_key(fragment_at_home(fragment->cut, own), own);
        scan->storage = scan->stored_by.count ? STORED_BY_COLUMN : STORED_BY_ID;
    }
}

enum { SLICE_ROWS = 1 << 16, MOST_BATCH_ROWS = 1 << 11 };

static void read_words(const DuckColumn *column, size_t count, bool is_wide, Word *words) {
    for (size_t row = 0; row < count; row++) {
        bool is_null = duck_is_null(column, row);
        Wide number = is_null ? 0 : duck_integer(column, row);
        words[row] = is_null ? NULL_WORD : is_wide ? wide_low(number) : (Word)number;
        if (is_wide) {
            words[SLICE_ROWS + row] = is_null ? NULL_WORD : wide_high(number);
        }
    }
}

/* Fills the scan's columns and then the nodes, which have SLICE_ROWS words each. */
static size_t read_slice(const SqlFragment *fragment, size_t scan, DuckRows *rows, Word *words) {
    const ValueSlots *slots = &fragment->operators.items[scan].slots;
    size_t count = 0;
    while (count + MOST_BATCH_ROWS <= SLICE_ROWS && session_next(fragment->cut->session, rows)) {
        Word *column = words + count;
        for (size_t i = 0; i <= slots->count; i++) {
            bool is_wide = i < slots->count && slots->items[i]->value.high != NO_COLUMN;
            read_words(&rows->columns[i], rows->count, is_wide, column);
            column += is_wide ? 2 * SLICE_ROWS : SLICE_ROWS;
        }
        count += rows->count;
    }
    return count;
}

void storage_fill(const Cluster *cluster, const SqlFragment *fragment, BaseTable *table) {
    size_t width = table->scan.columns.count;
    Word *words = memory_new(fragment ? (width + 1) * SLICE_ROWS : 0, sizeof(Word));
    const Word *columns[MAX_QUERY_COLUMNS + 1] = {0};
    for (size_t column = 0; fragment && column <= width; column++) {
        columns[column] = words + column * SLICE_ROWS;
    }
    const Word *nodes = table->scan.storage == STORED_BY_ID ? columns[width] : NULL;
    DuckRows rows = fragment ? encoding_read_scan(fragment, table->number) : (DuckRows){0};
    for (bool has_more = true; has_more;) {
        size_t count = fragment ? read_slice(fragment, table->number, &rows, words) : 0;
        base_table_add(cluster, table, columns, nodes, count);
        has_more = count + MOST_BATCH_ROWS > SLICE_ROWS;
        cluster_broadcast(cluster, &has_more, sizeof has_more, 0);
    }
    duck_rows_close(&rows);
    free(words);
    if (fragment) {
        Region *region = fragment->cut->region;
        session_run(
            fragment->cut->session,
            region_printf(region, "DROP TABLE %s", encoding_staged_table(region, table->number)));
    }
}
