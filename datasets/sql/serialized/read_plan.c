#include "datasets/sql/serialized/reader.h"

#include "kernels/base/numbers.h"

/* These leave plans that DuckDB cannot serialize, or add steps that serve only its own executor. We
 * prune the columns and choose the build sides ourselves. */
static const char UNUSED_OPTIMIZERS[] =
    "column_lifetime build_side_probe_side unused_columns compressed_materialization "
    "join_filter_pushdown late_materialization common_subplan top_n top_n_window_elimination "
    "in_clause sum_rewriter limit_pushdown row_group_pruner join_elimination window_self_join";

static json_t *serialize(Session *session, const char *sql, bool optimizes) {
    return syntax_load(
        session, region_printf(&session->region, "json_serialize_plan(%s, optimize := %s)",
                               sql_string(&session->region, sql), optimizes ? "true" : "false"));
}

/* DuckDB refuses the name of an optimiser that its version does not have. */
static json_t *optimize_without(const PlanSource *source, const char *sql, const char *more) {
    Session *session = source->session;
    Region *region = &session->region;
    const char *known = session_text(
        session,
        region_printf(region,
                      "SELECT string_agg(name) FROM duckdb_optimizers() WHERE name IN "
                      "string_split('%s %s %s', ' ')",
                      UNUSED_OPTIMIZERS, more,
                      source->request->join_order == JOIN_ORDER_WRITTEN ? "join_order" : ""));
    session_run(session, region_printf(region, "SET disabled_optimizers = '%s'", known));
    json_t *root = serialize(session, sql, true);
    session_run(session, "RESET disabled_optimizers");
    return root;
}

/* Propagating statistics drops conditions and joins that these very rows make idle, which a
 * database would keep. But DuckDB fails to serialize some plans, whose types are out of date. That
 * pass renews them, and most go stale when a WITH query is inlined. */
static json_t *optimize(const PlanSource *source, const char *sql) {
    static const char *const left_out[] = {"statistics_propagation", "",
                                           "statistics_propagation cte_inlining"};
    json_t *root = NULL;
    for (size_t i = 0;
         i < LENGTH(left_out) && (!root || json_is_true(json_object_get(root, "error"))); i++) {
        json_decref(root);
        root = optimize_without(source, sql, left_out[i]);
    }
    return root;
}

static void read_whole(PlanReader *reader, json_t *root, bool is_rewritten) {
    if (json_is_true(json_object_get(root, "error"))) {
        session_fail(reader->session, "DuckDB gives no plan: %s",
                     span_shown(span_of(syntax_text(root, "error_message")), 300).text);
    }
    const json_t *top = syntax_item(root, "plans", 0), *last = top;
    while (json_is_operator(last, "PROJECTION MATERIALIZED_CTE")) {
        last = json_child(last, syntax_count(last, "children") - 1);
    }
    reader->last_limit = last;
    reader->plan->ends_with_limit = json_is_operator(last, "LIMIT");
    read_mentions(reader, top, is_rewritten);
    reader->plan->result = read_operator(reader, top);
    json_decref(root);
}

static PlanReader reader_of(const PlanSource *source, LogicalPlan *plan) {
    plan->session = source->session;
    plan->region = &source->session->region;
    return (PlanReader){source, plan->session, plan->region, .plan = plan};
}

/* A column that is only matched as a key may be in doubt as a value. */
static void note_used_columns(LogicalPlan *plan, const Expr *read, bool with_keys) {
    logical_prune(plan, plan->result.op, read, with_keys);
    for (size_t at = 0; at < plan->ops.count; at++) {
        const LogicalOp *op = plan->ops.items[at];
        for (size_t i = 0; op->kind == LOGICAL_TABLE && i < op->needed.count; i++) {
            const LogicalColumn *column = op->needed.items[i];
            tables_use_column(op->mention->table, column->stored);
            if (!with_keys) {
                tables_check_column(plan->session, op->mention->table, column->stored,
                                    column->label);
            }
        }
    }
}

/* The optimiser infers conditions from equalities, so they have to be right before it sees them. */
const char *plan_match_keys(const PlanSource *source, const char *sql) {
    LogicalPlan plan = {0};
    PlanReader reader = reader_of(source, &plan);
    reader.matches_keys = true;
    /* DuckDB would refuse a text IN a subquery of numbers, but as keys they are ours to match. */
    session_begin_free_casts(plan.session, sql);
    json_t *root = serialize(plan.session, sql, false);
    session_end_free_casts(plan.session);
    read_whole(&reader, root, false);
    if (session_failed(plan.session)) {
        return sql;
    }
    Expr outputs = expr_joined(plan.region, plan.result.outputs, ", ");
    Expr order = expr_of_order(plan.region, plan.result.order);
    Expr read = relation_total_order(plan.region, &plan.result);
    note_used_columns(&plan, &read, false);
    note_used_columns(&plan, &read, true);
    return reader.has_respelled ? logical_statement(&plan, plan.result.op, outputs, order) : sql;
}

void plan_read(const PlanSource *source, const char *sql, bool is_rewritten, LogicalPlan *plan) {
    PlanReader reader = reader_of(source, plan);
    plan->uses_ranks = true;
    read_whole(&reader, optimize(source, sql), is_rewritten);
}
