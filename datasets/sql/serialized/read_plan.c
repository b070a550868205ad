#include "datasets/sql/serialized/reader.h"

/* These leave plans that DuckDB cannot serialize or read back, or add steps that serve only its own
 * executor. We prune the columns and choose the build sides ourselves. */
static const char UNUSED_OPTIMIZERS[] =
    "column_lifetime build_side_probe_side unused_columns compressed_materialization "
    "statistics_propagation join_filter_pushdown late_materialization common_subplan top_n "
    "top_n_window_elimination in_clause sum_rewriter limit_pushdown row_group_pruner "
    "join_elimination window_self_join";

/* DuckDB refuses a name that its version does not have. */
static void disable_optimizers(Session *session, const char *names, const char *more) {
    Region *region = &session->region;
    const char *known = session_text(
        session, region_printf(region,
                               "SELECT string_agg(name) FROM duckdb_optimizers() WHERE name IN "
                               "string_split('%s %s', ' ')",
                               names, more));
    session_run(session, region_printf(region, "SET disabled_optimizers = '%s'", known));
}

static json_t *serialize(Session *session, const char *sql, bool optimizes) {
    json_t *root = syntax_load(
        session, region_printf(&session->region, "json_serialize_plan(%s, optimize := %s)",
                               sql_string(&session->region, sql), optimizes ? "true" : "false"));
    if (json_is_true(json_object_get(root, "error"))) {
        session_fail(session, "DuckDB gives no plan: %s",
                     span_shown(span_of(syntax_text(root, "error_message")), 300).text);
    }
    return root;
}

static void read_whole(PlanReader *reader, json_t *root, bool is_rewritten) {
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
    bool must_cast = !session_binds(plan.session, sql);
    session_run(plan.session, must_cast ? "SET old_implicit_casting = true" : "SELECT 1");
    json_t *root = serialize(plan.session, sql, false);
    session_run(plan.session, "RESET old_implicit_casting");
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
    disable_optimizers(plan->session, UNUSED_OPTIMIZERS,
                       source->request->join_order == JOIN_ORDER_WRITTEN ? "join_order" : "");
    json_t *root = serialize(plan->session, sql, true);
    session_run(plan->session, "RESET disabled_optimizers");
    read_whole(&reader, root, is_rewritten);
}
