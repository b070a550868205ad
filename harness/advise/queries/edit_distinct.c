/* The SELECT keeps its outputs, GROUP BY, HAVING and ORDER BY, and becomes the second stage. Its
 * FROM and WHERE stay where they are, within a new first stage whose columns it reads. */
#include "harness/advise/queries/revision.h"

typedef struct {
    Script *script;
    Region *region;
    const json_t *select, *counted;
    LIST(const json_t *) groups;
    Text partials; /* what the first stage computes besides */
    size_t partial_count;
    SqlChange *change;
    bool has_failed, has_sum;
} TwoStageWriter;

static bool is_column(const json_t *node) {
    return syntax_is(node, "class", "COLUMN_REF");
}

static TextRange range_of(TwoStageWriter *stages, const json_t *expression) {
    TextRange range = script_expression(stages->script, expression);
    stages->has_failed |= !range.end;
    return range;
}

static const char *text_of(TwoStageWriter *stages, const json_t *expression) {
    return script_text(stages->script, range_of(stages, expression));
}

/* The output that an item of GROUP BY or ORDER BY names, by its place or by its alias; or NULL. */
static const json_t *named_output(const TwoStageWriter *stages, const json_t *item) {
    json_int_t place = json_integer_value(syntax_member(syntax_member(item, "value"), "value"));
    for (size_t i = 0; i < syntax_count(stages->select, "select_list"); i++) {
        const json_t *output = syntax_item(stages->select, "select_list", i);
        if (place == (json_int_t)i + 1 ||
            (is_column(item) && !*syntax_column_table(item) &&
             strcasecmp(syntax_column_name(item), syntax_text(output, "alias")) == 0)) {
            return output;
        }
    }
    return NULL;
}

/* In GROUP BY a column wins over an alias, so an alias must not be a name that the SELECT reads. */
static const json_t *resolve_group(TwoStageWriter *stages, const json_t *item) {
    const json_t *output = named_output(stages, item);
    ScriptNodes columns = script_find(stages->script, syntax_member(stages->select, "select_list"),
                                      "class", "COLUMN_REF");
    for (size_t i = 0; i < columns.count && is_column(item); i++) {
        output = script_same(columns.items[i].node, item) ? NULL : output;
    }
    stages->has_failed |= !output && syntax_is(item, "class", "CONSTANT");
    return output ? output : item;
}

/* A column keeps its name, so that outputs keep theirs. */
static const char *group_name(TwoStageWriter *stages, size_t index) {
    const json_t *group = stages->groups.items[index];
    return is_column(group) ? script_column_sql(stages->script, group)
                            : region_printf(stages->region, "group_%zu", index + 1);
}

static void read_groups(TwoStageWriter *stages) {
    size_t count = syntax_count(stages->select, "group_expressions");
    stages->has_failed |= syntax_count(stages->select, "group_sets") > 1 ||
                          !syntax_is(stages->select, "aggregate_handling", "STANDARD_HANDLING");
    for (size_t i = 0; i < count; i++) {
        LIST_ADD_IN(stages->region, &stages->groups,
                    resolve_group(stages, syntax_item(stages->select, "group_expressions", i)));
        for (size_t earlier = 0; earlier < i; earlier++) {
            stages->has_failed |=
                strcasecmp(group_name(stages, i), group_name(stages, earlier)) == 0;
        }
    }
}

/* Has the first stage compute this function of the call's arguments, and returns the result's name.
 */
static const char *add_partial(TwoStageWriter *stages, const char *function, const json_t *call) {
    const char *name = region_printf(stages->region, "partial_%zu", ++stages->partial_count);
    const char *arguments = strchr(text_of(stages, call), '(');
    text_printf(&stages->partials, ", %s%s AS %s", function, arguments ? arguments : "", name);
    return name;
}

/* The expression that merges an aggregate's partial results; NULL if the node is no aggregate. */
static const char *merged_call(TwoStageWriter *stages, const json_t *call) {
    const char *function = syntax_text(call, "function_name");
    if (json_is_true(syntax_member(call, "distinct"))) {
        stages->has_failed |= strcmp(function, "count") != 0 || syntax_member(call, "filter") ||
                              syntax_count(call, "children") != 1 ||
                              !script_same(syntax_item(call, "children", 0), stages->counted);
        return "count(counted)";
    }
    if (word_list_contains("count count_star", function)) {
        return region_printf(stages->region, "CAST(coalesce(sum(%s), 0) AS bigint)",
                             add_partial(stages, "count", call));
    }
    if (strcmp(function, "avg") == 0) {
        const char *sum = add_partial(stages, "sum", call);
        return region_printf(stages->region, "(sum(%s) / nullif(sum(%s), 0))", sum,
                             add_partial(stages, "count", call));
    }
    stages->has_sum |= strcmp(function, "sum") == 0;
    return word_list_contains("sum min max", function)
               ? region_printf(stages->region, "%s(%s)", function,
                               add_partial(stages, function, call))
               : NULL;
}

static const char *replacement(TwoStageWriter *stages, const json_t *node) {
    for (size_t i = 0; i < stages->groups.count; i++) {
        if (script_same(node, stages->groups.items[i])) {
            return region_printf(stages->region, "stage.%s", group_name(stages, i));
        }
    }
    return syntax_is(node, "class", "FUNCTION") && *syntax_text(node, "function_name")
               ? merged_call(stages, node)
               : NULL;
}

/* Any other aggregate would run over the first stage's rows, so none may remain. */
static bool is_scalar(TwoStageWriter *stages, const json_t *node) {
    return syntax_is(node, "class", "FUNCTION")
               ? !script_is_aggregate(stages->script, syntax_text(node, "function_name"))
               : !word_list_contains("COLUMN_REF SUBQUERY WINDOW STAR", syntax_text(node, "class"));
}

/* Has the expressions in a part of the SELECT read the first stage. */
static void edit_expressions(TwoStageWriter *stages, const json_t *part) {
    ScriptNodes nodes = script_find(stages->script, part, "class", NULL);
    LIST(const json_t *) replaced = {0};
    for (size_t i = 0; i < nodes.count; i++) {
        const json_t *node = nodes.items[i].node;
        bool is_replaced = false;
        for (size_t k = 0; k < replaced.count; k++) {
            is_replaced |= script_contains(replaced.items[k], node);
        }
        const char *text = is_replaced ? NULL : replacement(stages, node);
        if (text) {
            LIST_ADD_IN(stages->region, &replaced, node);
            LIST_ADD_IN(stages->region, &stages->change->edits,
                        (TextEdit){range_of(stages, node), text});
        }
        stages->has_failed |= !is_replaced && !text && !is_scalar(stages, node);
    }
}

static void edit_second_stage(TwoStageWriter *stages) {
    edit_expressions(stages, syntax_member(stages->select, "select_list"));
    edit_expressions(stages, syntax_member(stages->select, "having"));
    for (size_t i = 0; i < stages->groups.count; i++) {
        const json_t *item = syntax_item(stages->select, "group_expressions", i);
        LIST_ADD_IN(stages->region, &stages->change->edits,
                    (TextEdit){range_of(stages, item),
                               region_printf(stages->region, "stage.%s", group_name(stages, i))});
    }
    for (size_t i = 0; i < syntax_count(stages->select, "modifiers"); i++) {
        const json_t *modifier = syntax_item(stages->select, "modifiers", i);
        stages->has_failed |= syntax_count(modifier, "distinct_on_targets") > 0;
        for (size_t k = 0; k < syntax_count(modifier, "orders"); k++) {
            const json_t *item = syntax_member(syntax_item(modifier, "orders", k), "expression");
            edit_expressions(stages, named_output(stages, item) ? NULL : item);
        }
    }
}

static void add_first_stage(TwoStageWriter *stages) {
    Text outputs = {0}, places = {0};
    for (size_t i = 0; i < stages->groups.count; i++) {
        text_printf(&outputs, "%s AS %s, ", text_of(stages, stages->groups.items[i]),
                    group_name(stages, i));
        text_printf(&places, "%zu, ", i + 1);
    }
    TextRange source = script_source(stages->script, stages->select);
    stages->has_failed |=
        source.first <= script_start(syntax_member(stages->select, "select_list"));
    Region *region = stages->region;
    LIST_ADD_IN(
        region, &stages->change->edits,
        (TextEdit){{source.first, source.first},
                   region_printf(region, "FROM (SELECT %s%s AS counted%s\n",
                                 region_text(region, &outputs), text_of(stages, stages->counted),
                                 region_text(region, &stages->partials))});
    LIST_ADD_IN(region, &stages->change->edits,
                (TextEdit){{source.end, source.end},
                           region_printf(region, "\nGROUP BY %s%zu) AS stage",
                                         region_text(region, &places), stages->groups.count + 1)});
}

static bool find_counted(TwoStageWriter *stages) {
    Script *script = stages->script;
    ScriptNodes calls = script_find(script, script_tree(script), "function_name", "count");
    for (const ScriptNode *call = calls.items; call < calls.items + calls.count; call++) {
        if (json_is_true(syntax_member(call->node, "distinct"))) {
            stages->has_failed |=
                (stages->select && stages->select != call->select) || call->is_in_expression;
            stages->select = call->select;
            stages->counted = syntax_item(call->node, "children", 0);
        }
    }
    return stages->select && !syntax_member(stages->select, "qualify") &&
           !strcasestr(script->sql, "counted") && !strcasestr(script->sql, "partial_1") &&
           !strcasestr(script->sql, "group_1");
}

/* In PostgreSQL a sum of int4 is a bigint, whose quotients are whole, and a sum of those sums is a
 * numeric, whose quotients are not. The column's type there is not known, so no cast can undo that.
 */
static bool may_divide_sum(const TwoStageWriter *stages) {
    ScriptNodes divisions =
        script_find(stages->script, script_tree(stages->script), "function_name", "/");
    bool divides = false;
    for (size_t i = 0; i < divisions.count; i++) {
        const json_t *division = divisions.items[i].node;
        divides |= !script_contains(stages->select, division) ||
                   script_find(stages->script, division, "function_name", "sum").count;
    }
    return stages->has_sum && divides;
}

bool query_edit_distinct(Script *script, SqlChange *change) {
    TwoStageWriter stages = {script, script->region, .change = change};
    if (!find_counted(&stages)) {
        return false;
    }
    read_groups(&stages);
    edit_second_stage(&stages);
    add_first_stage(&stages);
    return !stages.has_failed && !may_divide_sum(&stages);
}
