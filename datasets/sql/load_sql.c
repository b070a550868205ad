#include "datasets/sql/load_sql.h"

#include "datasets/sql/bind/literals.h"
#include "datasets/sql/lower/coordinator.h"
#include "datasets/sql/lower/encoding.h"
#include "datasets/sql/lower/lowering.h"
#include "datasets/sql/lower/placing.h"

#include <stdlib.h>

typedef struct {
    Session session;
    Statement statement;
    SqlTables tables;
    Tree tree;
    Coordinator coordinator;
    const Query *query;
    const char *sql;
} SqlQuery;

/* A table is stored by columns that the statement may not mention. */
static void mention_storage(Region *region, const SqlRequest *request, Statement *statement) {
    for (size_t t = 0; t < request->table_count; t++) {
        Strings names = {0};
        csv_add_fields(&names, request->tables[t].stored_by);
        for (size_t i = 0; i < names.count; i++) {
            Span name = span_trimmed(span_of(names.items[i]));
            LIST_ADD_IN(region, &statement->columns,
                        region_printf(region, "%.*s", (int)name.length, name.data));
        }
        strings_free(&names);
    }
}

static void translate(SqlQuery *own, const SqlRequest *request, Query *query) {
    Session *session = &own->session;
    Tree *tree = &own->tree;
    const char *sql = session_open(session, request->path, request->threads, request->memory_bytes);
    own->sql = sql;
    own->statement = syntax_parse(session, sql);
    mention_storage(&session->region, request, &own->statement);
    own->tables = tables_open(session, request, &own->statement);
    Headings outputs = tables_describe(session, request, &own->tables, &own->statement, sql);
    FinalSteps finish = bind_statement(tree, &own->tables, own->statement.select);
    if (session_failed(session)) {
        return;
    }
    own->coordinator = coordinator_plan(tree, &finish, outputs);
    lowering_add_storage(tree);
    encoding_stage(tree);
    tables_drop(session, &own->tables);
    encoding_choose(tree, &own->coordinator.inputs);
    coordinator_check(&own->coordinator);
    if (!session_failed(session)) {
        lowering_fill(tree, &own->coordinator.carried, query);
    }
}

enum { SLICE_ROWS = 1 << 16, MOST_BATCH_ROWS = 1 << 11 };

/* Fills the columns, which have SLICE_ROWS words each and the order of lowering.h. */
static size_t read_slice(Tree *tree, size_t scan, DuckRows *rows, Word *words) {
    const ValueSlots *slots = &tree->nodes[scan].slots;
    size_t count = 0;
    while (count + MOST_BATCH_ROWS <= SLICE_ROWS && session_next(tree->session, rows)) {
        Word *column = words + count;
        for (size_t i = 0; i < slots->count; i++) {
            bool is_wide = slots->items[i]->value.high != NO_COLUMN;
            for (size_t row = 0; row < rows->count; row++) {
                WordPair pair = encoding_words(&rows->columns[i], row, is_wide);
                column[is_wide ? SLICE_ROWS + row : row] = pair.high;
                column[row] = pair.low;
            }
            column += is_wide ? 2 * SLICE_ROWS : SLICE_ROWS;
        }
        count += rows->count;
    }
    return count;
}

/* `tree` is NULL on all ranks but the first, which brings every row. */
static void store_scan(const Cluster *cluster, Tree *tree, size_t scan, BaseTable *table) {
    size_t width = table->scan.columns.count;
    Word *words = memory_new(tree ? width * SLICE_ROWS : 0, sizeof(Word));
    Word *columns[MAX_QUERY_COLUMNS] = {0};
    for (size_t column = 0; tree && column < width; column++) {
        columns[column] = words + column * SLICE_ROWS;
    }
    DuckRows rows = tree ? encoding_read_scan(tree, scan) : (DuckRows){0};
    for (bool has_more = true; has_more;) {
        size_t count = tree ? read_slice(tree, scan, &rows, words) : 0;
        base_table_add(cluster, table, (const Word *const *)columns, count);
        has_more = count + MOST_BATCH_ROWS > SLICE_ROWS;
        cluster_broadcast(cluster, &has_more, sizeof has_more, 0);
    }
    duck_rows_close(&rows);
    free(words);
    if (tree) {
        session_run(tree->session, region_printf(tree->region, "DROP TABLE %s",
                                                 encoding_staged_table(tree->region, scan)));
    }
}

static char *describe_word(void *context, Column column, Word word) {
    SqlQuery *own = context;
    Region *region = &own->session.region;
    const char *text = NULL;
    for (size_t i = 0; i < own->tree.slots.count; i++) {
        ValueSlot *slot = own->tree.slots.items[i];
        if (slot->value.low != column) {
            continue;
        }
        const char *number = literal_decimal(region, word, slot->type.scale, slot->type.scale + 1);
        if (strcmp(slot->type.name, "BOOLEAN") == 0) {
            text = word ? "true" : "false";
        } else if (slot->type.is_number) {
            text = number;
        } else {
            text = session_text(
                &own->session,
                region_printf(region, "SELECT CAST(value AS VARCHAR) FROM %s WHERE code = %s",
                              encoding_dictionary_table(region, slot), number));
        }
    }
    return memory_printf("%s", text ? text : literal_decimal(region, word, 0, 1));
}

static ColumnOrigin column_origin(void *context, Column column) {
    const Tree *tree = &((SqlQuery *)context)->tree;
    for (size_t i = 0; i < tree->slots.count; i++) {
        const ValueSlot *slot = tree->slots.items[i];
        if (slot->value.low == column) {
            const Expr *core = slot->expr ? expr_core(slot->expr) : NULL;
            return (ColumnOrigin){
                core && core->kind == EXPR_COLUMN
                    ? tree->nodes[core->node].table->columns.items[core->table_place].name
                    : NULL,
                slot->type.is_number && strcmp(slot->type.name, "BOOLEAN") != 0};
        }
    }
    return (ColumnOrigin){0};
}

static Status finish_query(void *context, ResultRows rows, ResultWriter *writer,
                           uint64_t *output_rows, Error *error) {
    SqlQuery *own = context;
    *output_rows = coordinator_run(&own->coordinator, own->query, rows, writer);
    const Error *failure = &own->session.error;
    return failure->status ? error_set(error, failure->status, "%s", failure->message) : STATUS_OK;
}

static void close_query(void *context) {
    SqlQuery *own = context;
    if (own) {
        json_decref(own->statement.root);
        session_close(&own->session);
        free(own);
    }
}

static const QuerySource sql_source = {describe_word, finish_query, close_query, column_origin};

static char *describe_untimed(const SqlQuery *own) {
    const FinalSteps *finish = &own->coordinator.finish;
    size_t filters = 0, expressions = 0, coded = 0;
    for (size_t number = 0; number < own->tree.node_count; number++) {
        filters += own->tree.nodes[number].filters.count;
    }
    for (size_t i = 0; i < own->tree.slots.count; i++) {
        const ValueSlot *slot = own->tree.slots.items[i];
        expressions += slot->expr && !expr_is_bare(slot->expr);
        coded += slot->expr && !slot->type.is_number;
    }
    return memory_printf(
        "Outside the timer, DuckDB applied %zu filter(s) and %zu expression(s) to single tables "
        "and "
        "numbered the values of %zu column(s); on the result it computes the outputs%s%s%s%s.",
        filters, expressions, coded, finish->filters.count ? ", the rest of WHERE or HAVING" : "",
        finish->is_distinct ? ", DISTINCT" : "", finish->order.count ? ", ORDER BY" : "",
        finish->limit || finish->offset ? ", LIMIT" : "");
}

static SqlQuery *prepare(const SqlRequest *request, LoadedQuery *loaded) {
    SqlQuery *own = memory_new(1, sizeof *own);
    own->tree.session = &own->session;
    own->tree.region = &own->session.region;
    own->tree.request = request;
    own->query = loaded->query;
    translate(own, request, loaded->query);
    loaded->context = own;
    loaded->untimed = describe_untimed(own);
    loaded->sql = own->sql;
    for (size_t number = 0; number < own->tree.node_count; number++) {
        loaded->filtered_scans |= own->tree.nodes[number].filters.count ? node_bit(number) : 0;
    }
    return own;
}

static Status agree(const Cluster *cluster, const SqlQuery *own, Error *error) {
    if (own && session_failed(&own->session)) {
        error_set(error, own->session.error.status, "%s", own->session.error.message);
    }
    return cluster_agree(cluster, error);
}

Status sql_load(const Cluster *cluster, const SqlRequest *request, uint32_t nodes,
                LoadedQuery *loaded, Error *error) {
    /* Even plain outputs may fail to be computed, and a query that fails must say so. */
    *loaded = (LoadedQuery){
        .query = memory_new(1, sizeof(Query)), .source = &sql_source, .must_finish = true};
    const char *slash = strrchr(request->path, '/');
    loaded->name = memory_printf("%s", slash ? slash + 1 : request->path);
    SqlQuery *own = cluster->rank == 0 ? prepare(request, loaded) : NULL;
    cluster_sleeping_barrier(cluster);
    if (agree(cluster, own, error) != STATUS_OK) {
        return error->status;
    }
    cluster_broadcast(cluster, loaded->query, sizeof(Query), 0);
    if (database_is_named(request->database)) {
        sql_place(cluster, request, own ? &own->tree : NULL, nodes, loaded);
    }
    for (size_t number = 0; number < loaded->query->operator_count; number++) {
        if (loaded->query->operators[number].kind == OPERATOR_SCAN) {
            loaded->tables[number] = base_table_open(cluster, loaded->query, number, nodes);
            loaded->tables[number].hashes = loaded->placing.hashes;
            store_scan(cluster, own ? &own->tree : NULL, number, &loaded->tables[number]);
        }
    }
    return agree(cluster, own, error);
}
