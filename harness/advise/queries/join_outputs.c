/* A subquery has one alias where the join had two. So it puts out each column that the SELECT
 * names, under a name of its own, and the SELECT's references are changed to those. */
#include "harness/advise/queries/revision.h"

static const char ALIAS[] = "joined";

typedef struct {
    const json_t *column; /* its first reference */
    const char *name;
} SubqueryColumn;

typedef struct {
    Script *script;
    const json_t *select;
    LIST(SubqueryColumn) outputs;
    Text list;
    TextEdits renames;
    bool has_failed;
} OutputNamer;

static const char *output_name(const json_t *output) {
    return *syntax_text(output, "alias") ? syntax_text(output, "alias")
                                         : syntax_column_name(output);
}

static bool names_output(const json_t *select, const json_t *column, bool only_aliases) {
    bool names = false;
    for (size_t i = 0; i < syntax_count(select, "select_list") && !*syntax_column_table(column);
         i++) {
        const json_t *output = syntax_item(select, "select_list", i);
        names |= strcasecmp(syntax_column_name(column),
                            only_aliases ? syntax_text(output, "alias") : output_name(output)) == 0;
    }
    return names;
}

/* Adds the column to the subquery, unless it is there. The second of two namesakes is renamed. */
static const char *add_output(OutputNamer *namer, const json_t *column, TextRange range) {
    Script *script = namer->script;
    const char *name = script_column_sql(script, column);
    for (size_t i = 0; i < namer->outputs.count; i++) {
        const SubqueryColumn *known = &namer->outputs.items[i];
        if (script_same(known->column, column)) {
            return known->name;
        }
        if (strcasecmp(syntax_column_name(known->column), syntax_column_name(column)) == 0) {
            name = region_printf(script->region, "%s_%zu", ALIAS, namer->outputs.count + 1);
        }
    }
    LIST_ADD_IN(script->region, &namer->outputs, (SubqueryColumn){column, name});
    text_printf(&namer->list, "%s%s AS %s", namer->list.data ? ", " : "",
                script_text(script, range), name);
    return name;
}

/* Outside the select list and WHERE, an alias hides a column in some databases and not in others.
 */
static void rename_columns(OutputNamer *namer, const json_t *part, bool sees_aliases,
                           bool is_output) {
    Script *script = namer->script;
    ScriptNodes columns = script_find(script, part, "class", "COLUMN_REF");
    namer->has_failed |= script_find(script, part, "class", "SUBQUERY").count ||
                         script_find(script, part, "class", "STAR").count ||
                         script_find(script, part, "class", "LAMBDA").count;
    for (size_t i = 0; i < columns.count && !namer->has_failed; i++) {
        const json_t *column = columns.items[i].node;
        TextRange range = script_expression(script, column);
        const char *name = add_output(namer, column, range),
                   *own = script_column_sql(script, column);
        bool loses_name =
            is_output && column == part && !*syntax_text(column, "alias") && strcmp(name, own) != 0;
        namer->has_failed |= !range.end ||
                             (sees_aliases && names_output(namer->select, column, true)) ||
                             (loses_name && script->sql[range.end] == ')');
        LIST_ADD_IN(
            script->region, &namer->renames,
            (TextEdit){range, region_printf(script->region, "%s.%s%s%s", ALIAS, name,
                                            loses_name ? " AS " : "", loses_name ? own : "")});
    }
}

/* A bare name in ORDER BY is an output's, if one has it. */
static void rename_orders(OutputNamer *namer, const json_t *modifier) {
    namer->has_failed |= syntax_count(modifier, "distinct_on_targets") > 0;
    for (size_t i = 0; i < syntax_count(modifier, "orders"); i++) {
        const json_t *item = syntax_member(syntax_item(modifier, "orders", i), "expression");
        if (!syntax_is(item, "class", "COLUMN_REF") || !names_output(namer->select, item, false)) {
            rename_columns(namer, item, true, false);
        }
    }
}

static bool is_only_a_star(Script *script, const json_t *select) {
    const json_t *star = syntax_item(select, "select_list", 0);
    return syntax_count(select, "select_list") == 1 &&
           strcmp(script_text(script, script_expression(script, star)), "*") == 0;
}

void revision_name_outputs(Script *script, const json_t *select, Side first, JoinText *text) {
    OutputNamer namer = {script, select,
                         .has_failed =
                             strcasestr(script->sql, ALIAS) || syntax_member(select, "qualify")};
    bool has_star = is_only_a_star(script, select);
    for (size_t i = 0; i < syntax_count(select, "select_list") && !has_star; i++) {
        rename_columns(&namer, syntax_item(select, "select_list", i), false, true);
    }
    rename_columns(&namer, syntax_member(select, "where_clause"), false, false);
    rename_columns(&namer, syntax_member(select, "group_expressions"), true, false);
    rename_columns(&namer, syntax_member(select, "having"), true, false);
    for (size_t i = 0; i < syntax_count(select, "modifiers"); i++) {
        rename_orders(&namer, syntax_item(select, "modifiers", i));
    }
    const char *list = region_text(script->region, &namer.list);
    if (!namer.has_failed && !(has_star && *list)) {
        text->outputs =
            has_star ? region_printf(script->region, "%s.*, %s.*", text->inputs[first].table.alias,
                                     text->inputs[other_side(first)].table.alias)
            : *list  ? list
                     : "1 AS one";
        text->alias = ALIAS;
        text->renames = namer.renames;
    }
}
