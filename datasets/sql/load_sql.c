#include "datasets/sql/load_sql.h"

#include "datasets/sql/answer.h"
#include "datasets/sql/rewriting.h"
#include "datasets/sql/serialized/read_plan.h"

#include <stdlib.h>

/* The plan comes first, so that a fragment leads to the rest. The other ranks have none. */
typedef struct {
    CutPlan cut;
    const Cluster *cluster;
    SqlRequest request;
    uint32_t nodes;
    LoadedQuery *loaded;
    Session session;
    Statement statement;
    SqlTables tables;
    LogicalPlan plan;
    SqlAnswer answer;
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

/* Returns the statement with the database's division. The outputs keep the names as written. */
static const char *describe(SqlQuery *own, const char *written) {
    Session *session = &own->session;
    const SqlRequest *request = &own->request;
    const char *sql = written;
    if (database_is_named(request->database) && own->statement.divisions.count &&
        databases[request->database->id]->truncates_division) {
        sql = statement_with_integer_division(session, &own->statement, written);
        own->statement = statement_parse(session, sql);
    }
    own->answer.outputs = tables_describe(session, request, &own->tables, &own->statement, sql);
    if (sql != written && session_binds(session, written)) {
        Headings named = session_describe(session, written);
        for (size_t i = 0; i < named.count && i < own->answer.outputs.count; i++) {
            own->answer.outputs.items[i].name = named.items[i].name;
        }
    }
    return sql;
}

/* Returns the statement. */
static const char *open_tables(SqlQuery *own) {
    Session *session = &own->session;
    const SqlRequest *request = &own->request;
    const char *sql = session_open(session, request->path, request->threads, request->memory_bytes);
    own->loaded->sql = sql;
    own->statement = statement_parse(session, sql);
    syntax_suggest_dialect(session, sql);
    mention_storage(&session->region, request, &own->statement);
    own->tables = tables_open(session, request, &own->statement);
    if (!session_failed(session)) {
        sql = describe(own, sql);
        syntax_suggest_dialect(session, sql);
    }
    for (size_t i = 0; i < own->tables.count && !session_failed(session); i++) {
        storage_check(session, &own->tables.items[i]);
    }
    tables_copy(session, &own->tables, false);
    return sql;
}

/* The order stays if the statement reaches columns by position, or if a name in ON would become
 * ambiguous. */
static const char *sort_tables(SqlQuery *own, const char *sql) {
    if (own->request.join_order == JOIN_ORDER_WRITTEN || own->statement.counts_columns) {
        return sql;
    }
    const char *sorted = rewrite_table_order(&own->session, sql);
    if (sorted == sql || !session_binds(&own->session, sorted)) {
        return sql;
    }
    own->statement = statement_parse(&own->session, sorted);
    return sorted;
}

static void translate(SqlQuery *own) {
    Session *session = &own->session;
    own->cut = (CutPlan){session, &session->region, &own->request, .plan = &own->plan};
    own->answer.cut = &own->cut;
    const char *sql = open_tables(own);
    const char *sorted = sort_tables(own, sql);
    const PlanSource source = {session, &own->request, &own->statement, &own->tables};
    const char *matched = plan_match_keys(&source, sorted);
    own->answer.sql = matched == sorted ? sql : matched;
    tables_copy(session, &own->tables, true);
    tables_drop_texts(session, &own->tables);
    session_run(session, "BEGIN"); /* so that the plan and DuckDB's answer have one current_date */
    plan_read(&source, matched, matched != sorted, &own->plan);
    if (!session_failed(session)) {
        cut_plan(&own->cut);
        sql_check_declared_types(&own->cut, &own->tables);
    }
    answer_expect(&own->answer);
    session_run(session, "COMMIT");
    session_run(session, "SET lock_configuration = true");
    for (size_t i = 0; i < own->cut.shared_tables.count; i++) {
        session_run(session, own->cut.shared_tables.items[i]);
    }
}

static Status pass_on_failure(const SqlQuery *own, Error *error) {
    const Error *failure = &own->session.error;
    return failure->status ? error_set(error, failure->status, "%s", failure->message)
                           : error->status;
}

/* The other ranks sleep meanwhile, which leaves DuckDB the cores. Collective. */
static Status agree(const SqlQuery *own, Error *error) {
    cluster_sleeping_barrier(own->cluster);
    pass_on_failure(own, error);
    return cluster_agree(own->cluster, error);
}

static Status load_fragment(void *context, size_t number, Error *error) {
    SqlQuery *own = context;
    Fragment *loaded = &own->loaded->fragments[number];
    SqlFragment *fragment = loaded->context;
    loaded->query = memory_new(1, sizeof(Query));
    if (fragment) {
        encoding_stage(fragment);
        lowering_fill(fragment, loaded->query);
    }
    if (agree(own, error) != STATUS_OK) {
        return error->status;
    }
    cluster_broadcast(own->cluster, loaded->query, sizeof(Query), 0);
    if (database_is_named(own->request.database)) {
        sql_place(own->cluster, &own->request, fragment, own->nodes, loaded);
    }
    for (size_t scan = 0; scan < loaded->query->operator_count; scan++) {
        if (loaded->query->operators[scan].kind == OPERATOR_SCAN) {
            loaded->tables[scan] = base_table_open(own->cluster, loaded->query, scan, own->nodes);
            loaded->tables[scan].hashes = loaded->placing.hashes;
            storage_fill(own->cluster, fragment, &loaded->tables[scan]);
        }
    }
    return agree(own, error);
}

static char *describe_word(void *fragment, Column column, Word word) {
    return encoding_describe(fragment, column, word);
}

static ColumnOrigin column_origin(void *fragment, Column column) {
    const ValueSlot *slot = fragment_find_slot(fragment, column);
    return slot ? (ColumnOrigin){slot->column->stored ? slot->column->stored->name : NULL,
                                 slot->type.is_number && strcmp(slot->column->type, "BOOLEAN") != 0}
                : (ColumnOrigin){0};
}

static Status take_rows(void *context, ResultRows rows, Error *error) {
    SqlFragment *fragment = context;
    const SqlQuery *own = (const SqlQuery *)fragment->cut;
    results_store(fragment, own->loaded->fragments[fragment->number].query, rows);
    return pass_on_failure(own, error);
}

static Status finish_query(void *context, ResultRows rows, ResultWriter *writer,
                           QueryAnswer *answer, Error *error) {
    SqlQuery *own = (SqlQuery *)((SqlFragment *)context)->cut;
    take_rows(context, rows, error);
    *answer = answer_finish(&own->answer, writer);
    return pass_on_failure(own, error);
}

static void close_query(void *context) {
    session_close(&((SqlQuery *)context)->session);
    free(context);
}

static const QuerySource sql_source = {describe_word, column_origin, finish_query,
                                       close_query,   take_rows,     load_fragment};

static void describe_scans(SqlFragment *fragment, Fragment *loaded) {
    loaded->context = fragment;
    loaded->reads_fragments = fragment->reads_fragments;
    for (size_t scan = 0; scan < fragment->operators.count; scan++) {
        const FragmentOperator *own = &fragment->operators.items[scan];
        const TableMention *mention =
            own->home && logical_is_scan(own->op) ? own->home->mention : NULL;
        bool is_whole = mention != NULL;
        for (const LogicalOp *op = own->op; is_whole && op; op = op->inputs[LEFT]) {
            is_whole = op->kind != LOGICAL_FILTER;
        }
        loaded->untimed[scan] = own->untimed;
        loaded->filtered_scans |= (uint64_t)!is_whole << scan;
        loaded->named_scans |= (uint64_t)(mention && mention->alias && mention->reads == 1) << scan;
    }
}

/* The rows that a fragment which cannot be loaded yet takes from the user's tables. */
static uint64_t count_input(const SqlFragment *fragment) {
    Session *session = fragment->cut->session;
    uint64_t rows = 0;
    for (size_t scan = 0; scan < fragment->operators.count; scan++) {
        const FragmentOperator *own = &fragment->operators.items[scan];
        const char *count =
            own->select && !own->untimed.fragments.count
                ? session_text(session,
                               region_printf(&session->region, "SELECT count(*)::VARCHAR FROM (%s)",
                                             own->select))
                : NULL;
        rows += count ? strtoull(count, NULL, 10) : 0;
    }
    return rows;
}

/* Collective. */
static void list_fragments(const SqlQuery *own, LoadedQuery *loaded) {
    const CutPlan *cut = &own->cut;
    loaded->fragment_count = cut->fragments.count;
    cluster_broadcast(own->cluster, &loaded->fragment_count, sizeof loaded->fragment_count, 0);
    loaded->fragments = memory_new(loaded->fragment_count, sizeof(Fragment));
    for (size_t number = 0; number < loaded->fragment_count; number++) {
        Fragment *fragment = &loaded->fragments[number];
        if (cut->fragments.count) {
            describe_scans(cut->fragments.items[number], fragment);
            loaded->input_rows += fragment->reads_fragments ? count_input(fragment->context) : 0;
        }
        cluster_broadcast(own->cluster, &fragment->reads_fragments, sizeof(bool), 0);
    }
    cluster_broadcast(own->cluster, &loaded->input_rows, sizeof loaded->input_rows, 0);
    loaded->final_steps = cut->final_steps;
    loaded->untimed = memory_printf(
        "Outside the timer, DuckDB read the tables, encoded the values that are not numbers, and "
        "did the steps that the plan marks as untimed. The ranks ran %zu fragment(s).",
        loaded->fragment_count);
}

Status sql_load(const Cluster *cluster, const SqlRequest *request, uint32_t nodes,
                LoadedQuery *loaded, Error *error) {
    SqlQuery *own = memory_new(1, sizeof *own);
    *own = (SqlQuery){.cluster = cluster, *request, nodes, loaded};
    *loaded = (LoadedQuery){.source = &sql_source, own, .must_finish = true};
    if (cluster->rank == 0) {
        translate(own);
    }
    if (agree(own, error) == STATUS_OK) {
        list_fragments(own, loaded);
    }
    for (size_t number = 0; number < loaded->fragment_count && error->status == STATUS_OK;
         number++) {
        if (!loaded->fragments[number].reads_fragments) {
            load_fragment(own, number, error);
        }
        for (size_t scan = 0; scan < MAX_OPERATORS; scan++) {
            loaded->input_rows += loaded->fragments[number].tables[scan].total_rows;
        }
    }
    return error->status;
}
