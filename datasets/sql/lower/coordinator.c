#include "datasets/sql/lower/coordinator.h"

#include "datasets/duckdb/duck.h"
#include "datasets/sql/lower/encoding.h"
#include "datasets/sql/tree/joined_columns.h"
#include "datasets/values/vocabulary.h"

static const char ROLE[] = "the output";

static const Expr *take_slot(Coordinator *coordinator, ValueSlot *slot) {
    Region *region = coordinator->tree->region;
    slots_add(region, &coordinator->inputs, slot);
    slots_add(region, &coordinator->carried, slot->count ? slot->sum : slot);
    slots_add(region, &coordinator->carried, slot->count ? slot->count : slot);
    return expr_literal(region, region_printf(region, "s%zu", slot->number), NULL);
}

/* Outside a join's condition too, two tables' columns are equal if they would join. */
static bool equates_two_tables(const Expr *call) {
    return call->kind == EXPR_CALL &&
           span_matches_any(span_of(call->form),
                            "(? = ?)|(? <> ?)|(? is distinct from ?)|(? is not distinct from ?)") &&
           expr_core(call->arguments.items[0])->node != expr_core(call->arguments.items[1])->node;
}

/* The same in terms of the root's output. It is computed here rather than in the scans, where it
 * would also meet the rows that the joins drop, and might fail on those. */
static const Expr *rewrite(Coordinator *coordinator, const Expr *expr) {
    Tree *tree = coordinator->tree;
    size_t root = coordinator->finish.root;
    if (expr->kind == EXPR_RESULT && expr->slot->count) {
        return take_slot(coordinator, expr->slot);
    }
    if (expr->kind == EXPR_GUARDED) {
        Side side = tree->nodes[expr->node].inputs[LEFT] == expr->side_input ? LEFT : RIGHT;
        const Expr *has_row = tree_guard(tree, expr->node, side, expr_true(tree->region));
        const Expr *test = take_slot(coordinator, tree_carry(tree, root, has_row, ROLE));
        return expr_call(tree->region, "CASE WHEN ? THEN ? END", test,
                         rewrite(coordinator, expr->arguments.items[0]));
    }
    if (expr->kind != EXPR_CALL && expr->kind != EXPR_NAMED) {
        return take_slot(coordinator, tree_carry(tree, root, expr, ROLE));
    }
    Expr call = {EXPR_CALL, .form = expr->form};
    for (size_t i = 0; i < expr->arguments.count; i++) {
        LIST_ADD_IN(tree->region, &call.arguments, expr->arguments.items[i]);
    }
    if (equates_two_tables(expr)) {
        joined_columns_match(tree, call.arguments.items);
    }
    for (size_t i = 0; i < call.arguments.count; i++) {
        call.arguments.items[i] = rewrite(coordinator, call.arguments.items[i]);
    }
    return expr_make(tree->region, call);
}

/* A root needs a column, even if only the number of its rows counts. */
static void carry_something(Coordinator *coordinator) {
    Tree *tree = coordinator->tree;
    size_t root = coordinator->finish.root;
    if (tree_can_carry(tree, root, expr_true(tree->region))) {
        take_slot(coordinator, tree_carry(tree, root, expr_true(tree->region), ROLE));
    }
}

Coordinator coordinator_plan(Tree *tree, const FinalSteps *finish, Headings outputs) {
    Coordinator coordinator = {tree, *finish, .outputs = outputs};
    FinalSteps *own = &coordinator.finish;
    for (size_t i = 0; i < own->outputs.count; i++) {
        own->outputs.items[i].expr = rewrite(&coordinator, own->outputs.items[i].expr);
    }
    for (size_t i = 0; i < own->filters.count; i++) {
        own->filters.items[i] = rewrite(&coordinator, own->filters.items[i]);
    }
    for (size_t i = 0; i < own->order.count; i++) {
        own->order.items[i] = rewrite(&coordinator, own->order.items[i]);
    }
    if (!coordinator.inputs.count) {
        carry_something(&coordinator);
    }
    return coordinator;
}

static const char *word_type(Region *region, ValueSlot *slot) {
    if (slot->type.scale) {
        return region_printf(region, "DECIMAL(38,%d)", slot->type.scale);
    }
    return slot->count ? "DOUBLE" : slot_domain(slot)->is_wide ? "HUGEINT" : "BIGINT";
}

static void create_result(const Coordinator *coordinator) {
    Region *region = coordinator->tree->region;
    Text sql = {0};
    text_printf(&sql, "CREATE OR REPLACE TABLE \"=result=\" (");
    for (size_t i = 0; i < coordinator->inputs.count; i++) {
        ValueSlot *slot = coordinator->inputs.items[i];
        text_printf(&sql, "w%zu %s, ", slot->number, word_type(region, slot));
    }
    text_printf(&sql, "unused BOOLEAN)");
    session_run(coordinator->tree->session, region_text(region, &sql));
}

static void add_decoded(const Coordinator *coordinator, Text *sql) {
    Region *region = coordinator->tree->region;
    Text lookups = {0};
    text_printf(sql, " FROM (SELECT 0");
    for (size_t i = 0; i < coordinator->inputs.count; i++) {
        ValueSlot *slot = coordinator->inputs.items[i];
        size_t n = slot->number;
        if (slot->type.is_number || slot->count) {
            text_printf(sql, ", CAST(w%zu AS %s) AS s%zu", n, slot->type.name, n);
        } else {
            text_printf(sql, ", d%zu.value AS s%zu", n, n);
            text_printf(&lookups, " LEFT JOIN %s AS d%zu ON d%zu.code = w%zu",
                        encoding_dictionary_table(region, slot), n, n, n);
        }
    }
    text_printf(sql, " FROM \"=result=\"%s)", region_text(region, &lookups));
}

/* The outputs are o0, o1, ..., and what they are sorted by follows as k0, k1, .... */
static const char *select_outputs(const Coordinator *coordinator) {
    Region *region = coordinator->tree->region;
    const FinalSteps *finish = &coordinator->finish;
    Text sql = {0};
    text_printf(&sql, "SELECT%s", finish->is_distinct ? " DISTINCT" : "");
    for (size_t i = 0; i < finish->outputs.count; i++) {
        text_printf(&sql, "%s %s AS o%zu", i ? "," : "",
                    expr_sql(region, finish->outputs.items[i].expr), i);
    }
    for (size_t i = 0; i < finish->order.count; i++) {
        text_printf(&sql, ", %s AS k%zu", expr_sql(region, finish->order.items[i]), i);
    }
    add_decoded(coordinator, &sql);
    for (size_t i = 0; i < finish->filters.count; i++) {
        text_printf(&sql, " %s %s", i ? "AND" : "WHERE",
                    expr_sql(region, finish->filters.items[i]));
    }
    return region_text(region, &sql);
}

void coordinator_check(Coordinator *coordinator) {
    Session *session = coordinator->tree->session;
    create_result(coordinator);
    Headings own = session_describe(session, select_outputs(coordinator));
    if (coordinator->finish.outputs.count != coordinator->outputs.count) {
        session_refuse(session, "this use of *");
    }
    for (size_t i = 0; i < coordinator->outputs.count && !session_failed(session); i++) {
        const Heading *wanted = &coordinator->outputs.items[i];
        if (strcmp(own.items[i].type, wanted->type) != 0) {
            session_refuse(session, "the output %s, which would be %s and not %s",
                           span_shown(span_of(wanted->name), 60).text, own.items[i].type,
                           wanted->type);
        }
    }
}

/* Ties are broken by the outputs, so that the rows do not depend on the nodes that made them. */
static const char *select_texts(const Coordinator *coordinator, bool is_written) {
    Region *region = coordinator->tree->region;
    const FinalSteps *finish = &coordinator->finish;
    Text sql = {0};
    for (size_t i = 0; i < finish->outputs.count; i++) {
        text_printf(&sql, "%s CAST(o%zu AS VARCHAR)", i ? "," : "SELECT", i);
    }
    text_printf(&sql, " FROM (%s)", select_outputs(coordinator));
    for (size_t i = 0; is_written && i < finish->order.count + finish->outputs.count; i++) {
        text_printf(&sql, "%s", i ? "," : " ORDER BY");
        if (i < finish->order.count) {
            text_printf(&sql, " k%zu %s", i, finish->directions.items[i]);
        } else {
            text_printf(&sql, " o%zu", i - finish->order.count);
        }
    }
    if (finish->limit) {
        text_printf(&sql, " LIMIT %s", expr_sql(region, finish->limit));
    }
    if (finish->offset) {
        text_printf(&sql, " OFFSET %s", expr_sql(region, finish->offset));
    }
    return region_text(region, &sql);
}

/* False if it is NULL. `places` has each column's place in the row. */
static bool read_number(const Word *row, const size_t *places, ValueColumns value, Wide *number) {
    Word low = row[places[value.low]];
    *number = value.high ? wide_of(row[places[value.high]], low) : low;
    return low != NULL_WORD;
}

/* To the last bit as DuckDB does it. */
static double divide(const ValueSlot *average, Wide sum, Wide count) {
    Wide unit = 1;
    for (int digit = 0; digit < average->sum->type.scale; digit++) {
        unit *= 10;
    }
    return average->divides_in_double
               ? (double)sum / ((double)count * (double)unit)
               : (double)((long double)sum / ((long double)count * (double)unit));
}

static void put_row(const ValueSlots *inputs, DuckWriter *writer, const Word *row,
                    const size_t *places) {
    for (size_t i = 0; i < inputs->count; i++) {
        const ValueSlot *slot = inputs->items[i];
        Wide number = 0, count = 0;
        if (!read_number(row, places, (slot->count ? slot->sum : slot)->value, &number)) {
            duck_put_null(writer, i);
        } else if (slot->count) {
            read_number(row, places, slot->count->value, &count);
            duck_put_double(writer, i, divide(slot, number, count));
        } else {
            duck_put_integer(writer, i, number);
        }
    }
    duck_put_null(writer, inputs->count);
}

static void fill_result(Coordinator *coordinator, const Columns *columns, ResultRows rows) {
    Session *session = coordinator->tree->session;
    size_t places[MAX_QUERY_COLUMNS] = {0};
    for (size_t i = 0; i < columns->count; i++) {
        places[columns->items[i]] = i;
    }
    create_result(coordinator);
    DuckWriter *writer = duck_writer_open(session->duck, "=result=", &session->error);
    for (uint64_t row = 0; row < rows.count && !session_failed(session); row++) {
        put_row(&coordinator->inputs, writer, rows.words + row * columns->count, places);
        duck_end_row(writer, &session->error);
    }
    duck_writer_close(writer, &session->error);
}

static void write_rows(const DuckRows *rows, ResultWriter *writer) {
    for (size_t row = 0; row < rows->count; row++) {
        for (const DuckColumn *column = rows->columns; column < rows->columns + rows->column_count;
             column++) {
            result_writer_put(writer,
                              duck_is_null(column, row) ? (Span){0} : duck_text(column, row));
        }
    }
}

uint64_t coordinator_run(Coordinator *coordinator, const Query *query, ResultRows rows,
                         ResultWriter *writer) {
    Session *session = coordinator->tree->session;
    fill_result(coordinator, &query->outputs, rows);
    for (size_t i = 0; writer && i < coordinator->outputs.count; i++) {
        result_writer_add_column(writer, coordinator->outputs.items[i].name,
                                 coordinator->outputs.items[i].type);
    }
    uint64_t count = 0;
    DuckRows texts = session_query(session, select_texts(coordinator, writer != NULL));
    while (session_next(session, &texts)) {
        count += texts.count;
        if (writer) {
            write_rows(&texts, writer);
        }
    }
    duck_rows_close(&texts);
    session_run(session, "DROP TABLE \"=result=\"");
    return count;
}
