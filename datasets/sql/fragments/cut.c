/* Cuts a plan into fragments, from the root down. */
#include "datasets/sql/fragments/fragment.h"

#include "kernels/base/numbers.h"

/* What DuckDB does for one SELECT. */
typedef struct {
    Names titles;
    Counts fragments;
} Trace;

typedef struct {
    const LogicalOp *op;
    Trace trace;
} SharedTable;

typedef struct {
    CutPlan *cut;
    Region *region;
    LIST(SharedTable) shared;
} Cutter;

static const char *select_rows(Cutter *cutter, LogicalOp *op, Trace *trace);

static void trace_step(Region *region, Trace *trace, const char *title) {
    if (title && !names_have(&trace->titles, title)) {
        LIST_ADD_IN(region, &trace->titles, title);
    }
}

static void trace_fragment(Region *region, Trace *trace, uint64_t fragment) {
    size_t place = 0;
    while (place < trace->fragments.count && trace->fragments.items[place] != fragment) {
        place++;
    }
    if (place == trace->fragments.count) {
        LIST_ADD_IN(region, &trace->fragments, fragment);
    }
}

static const char *trace_text(Region *region, const Trace *trace) {
    Text text = {0};
    for (size_t i = 0; i < trace->titles.count; i++) {
        text_printf(&text, "%s%s", i ? ", " : "", trace->titles.items[i]);
    }
    return text.length ? region_text(region, &text) : NULL;
}

static FragmentOperator make_scan(Cutter *cutter, SqlFragment *fragment, LogicalOp *op) {
    FragmentOperator scan = {.op = op};
    Trace trace = {0};
    storage_find_home(fragment, &scan);
    scan.select = select_rows(cutter, op, &trace);
    scan.untimed = (UntimedSteps){trace_text(cutter->region, &trace), trace.fragments};
    fragment->reads_fragments |= trace.fragments.count > 0;
    for (size_t i = 0; i < op->needed.count; i++) {
        LIST_ADD_IN(cutter->region, &scan.slots, fragment_slot(fragment, op->needed.items[i]));
    }
    return scan;
}

/* No operator can carry an average, so its aggregate is the root of a fragment. */
static bool must_be_root(const LogicalOp *op) {
    bool must = op->shared_name != NULL;
    for (size_t i = 0; i < op->definitions.count; i++) {
        must |= op->definitions.items[i].is_average &&
                logical_columns_have(&op->needed, op->definitions.items[i].column);
    }
    return must;
}

static size_t add_operator(Cutter *cutter, SqlFragment *fragment, LogicalOp *op, bool is_root) {
    FragmentOperator own = {.op = op};
    if (op->is_on_ranks && (is_root || !must_be_root(op))) {
        for (Side side = LEFT; side < SIDES && op->inputs[side]; side++) {
            own.inputs[side] =
                add_operator(cutter, fragment, logical_skip_idle(op->inputs[side]), false);
        }
        fragment_add_slots(fragment, op);
    } else {
        own = make_scan(cutter, fragment, op);
    }
    LIST_ADD_IN(cutter->region, &fragment->operators, own);
    return fragment->operators.count - 1;
}

/* A root needs a column, even if only the number of its rows counts. */
static void need_some_column(LogicalPlan *plan, LogicalOp *root) {
    if (!root->needed.count) {
        logical_need(
            plan, root,
            root->keys.count ? root->keys.items->columns[LEFT]
            : root->groups.count
                ? root->groups.items[0]
                : logical_define(plan, root,
                                 (Definition){.expr = expr_of_text("count(*)", "BIGINT")}));
    }
}

static void check_size(Session *session, const SqlFragment *fragment) {
    if (fragment->operators.count > MAX_OPERATORS) {
        session_refuse(session, "more than %d tables, joins and aggregates in one fragment",
                       MAX_OPERATORS);
    } else if (fragment->slots.count >= MAX_QUERY_COLUMNS) {
        session_refuse(session, "more than %d columns in one fragment", MAX_QUERY_COLUMNS - 1);
    }
}

static const char *select_fragment(Cutter *cutter, LogicalOp *root, Trace *trace) {
    CutPlan *cut = cutter->cut;
    SqlFragment *fragment = region_new(cutter->region, sizeof *fragment);
    fragment->cut = cut;
    need_some_column(cut->plan, root);
    LogicalColumns outputs = root->needed;
    add_operator(cutter, fragment, root, true);
    for (size_t i = 0; i < outputs.count; i++) {
        LIST_ADD_IN(cutter->region, &fragment->outputs, fragment_slot(fragment, outputs.items[i]));
    }
    check_size(cut->session, fragment);
    fragment->number = cut->fragments.count;
    LIST_ADD_IN(cutter->region, &cut->fragments, fragment);
    trace_fragment(cutter->region, trace, fragment->number);
    return region_printf(cutter->region, "FROM %s",
                         results_table(cutter->region, fragment->number));
}

static const char *select_once(Cutter *cutter, LogicalOp *op, Trace *trace) {
    if (op->is_on_ranks) {
        return select_fragment(cutter, op, trace);
    }
    const char *inputs[SIDES] = {0};
    for (Side side = LEFT; side < SIDES && op->inputs[side]; side++) {
        inputs[side] = select_rows(cutter, op->inputs[side], trace);
    }
    trace_step(cutter->region, trace, op->title);
    return logical_select(cutter->region, op, inputs);
}

/* Its table is made as soon as the last of the fragments that it reads has run. */
static Trace share_rows(Cutter *cutter, LogicalOp *op) {
    for (size_t i = 0; i < cutter->shared.count; i++) {
        if (cutter->shared.items[i].op == op) {
            return cutter->shared.items[i].trace;
        }
    }
    Trace trace = {0};
    const char *select = select_once(cutter, op, &trace);
    uint64_t last = 0;
    for (size_t i = 0; i < trace.fragments.count; i++) {
        last = max_u64(last, trace.fragments.items[i]);
    }
    Names *statements = trace.fragments.count ? &cutter->cut->fragments.items[last]->shared_tables
                                              : &cutter->cut->shared_tables;
    LIST_ADD_IN(cutter->region, statements,
                region_printf(cutter->region, "CREATE OR REPLACE %s %s AS %s",
                              op->is_on_ranks ? "VIEW" : "TABLE", op->shared_name, select));
    LIST_ADD_IN(cutter->region, &cutter->shared, {op, trace});
    return trace;
}

static const char *select_rows(Cutter *cutter, LogicalOp *op, Trace *trace) {
    op = logical_skip_idle(op);
    if (!op->shared_name) {
        return select_once(cutter, op, trace);
    }
    Trace own = share_rows(cutter, op);
    for (size_t i = 0; i < own.titles.count; i++) {
        trace_step(cutter->region, trace, own.titles.items[i]);
    }
    for (size_t i = 0; i < own.fragments.count; i++) {
        trace_fragment(cutter->region, trace, own.fragments.items[i]);
    }
    return region_printf(cutter->region, "FROM %s", op->shared_name);
}

static bool has_work_for_ranks(const LogicalPlan *plan) {
    bool has = false;
    for (size_t i = 0; i < plan->ops.count; i++) {
        has |= plan->ops.items[i]->is_needed && plan->ops.items[i]->is_on_ranks;
    }
    return has;
}

/* The ranks then only scan the rows. */
static const char *select_scanned(Cutter *cutter, Trace *trace) {
    LogicalPlan *plan = cutter->cut->plan;
    LogicalOp *root = plan->result.op;
    if (!root->needed.count) {
        Expr column =
            logical_append(plan, &root, LOGICAL_OTHER, NULL, expr_of_text("true", "BOOLEAN"));
        logical_need(plan, root, column.column);
    }
    const char *select = select_fragment(cutter, root, trace);
    trace_step(cutter->region, trace,
               cutter->cut->fragments.items[0]->operators.items->untimed.steps);
    return select;
}

void cut_plan(CutPlan *cut) {
    Cutter cutter = {cut, .region = cut->region};
    const Relation *result = &cut->plan->result;
    Expr read = relation_total_order(cut->region, result);
    logical_prune(cut->plan, result->op, &read, true);
    Trace trace = {0};
    cut->select = has_work_for_ranks(cut->plan) ? select_rows(&cutter, result->op, &trace)
                                                : select_scanned(&cutter, &trace);
    for (size_t i = 0; i < result->outputs.count; i++) {
        trace_step(cut->region, &trace, result->outputs.items[i].column ? NULL : "expressions");
    }
    trace_step(cut->region, &trace,
               result->order.count && !cut->plan->ends_with_limit ? "sort" : NULL);
    cut->final_steps = trace_text(cut->region, &trace);
}
