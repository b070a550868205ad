/* The SELECT stays where it is, with its hints, FROM and WHERE, and becomes the first stage. Its
 * outputs, HAVING and ORDER BY move out to the second, and read the first one's columns. */
#include "harness/advise/queries/query_edit.h"

typedef LIST(TokenRange) TokenRanges;

typedef struct {
    const Script *script;
    Region *region;
    size_t select;
    TokenRanges outputs, groups;
    TokenRange counted;
    Text partials; /* what the first stage computes besides */
    size_t partial_count;
    TokenEdits edits; /* for the second stage */
    bool has_failed, has_sum, divides;
} TwoStageWriter;

static const char *text_of(const TwoStageWriter *stages, TokenRange range) {
    return script_text(stages->script, range, NULL);
}

static TokenRanges split_list(const Script *script, TokenRange list) {
    TokenRanges items = {0};
    size_t depth = script_at(script, list.first)->depth;
    for (size_t at = list.first, first = at; at <= list.end; at++) {
        if (at == list.end ||
            (script_is(script, at, " , ") && script_at(script, at)->depth == depth)) {
            if (first < at) {
                LIST_ADD_IN(script->region, &items, (TokenRange){first, at});
            }
            first = at + 1;
        }
    }
    return items;
}

static bool is_column(const Script *script, TokenRange range) {
    size_t length = range.end - range.first;
    return script_has_name(script, range.end - 1) &&
           (length == 1 || (length == 3 && script_is(script, range.first + 1, " . ")));
}

/* Whether the tokens from `at` on equal those of the range. */
static bool reads_as(const Script *script, size_t at, TokenRange range) {
    for (size_t i = range.first; i < range.end; i++, at++) {
        Span own = script_at(script, at)->text, other = script_at(script, i)->text;
        if (script_has_name(script, i)
                ? !script_names(script, at, script_at(script, i)->name)
                : own.length != other.length || memcmp(own.data, other.data, own.length) != 0) {
            return false;
        }
    }
    return true;
}

/* An output's expression: all but its alias, which may lack its AS. */
static TokenRange without_alias(const Script *script, TokenRange output) {
    size_t last = output.end - 1;
    bool follows_operator = (script_at(script, last - 1)->kind == TOKEN_SYMBOL &&
                             !script_is(script, last - 1, " ) ")) ||
                            script_is(script, last - 1, " and or not like ilike from collate ");
    if (last > output.first && script_has_name(script, last) && !follows_operator &&
        !script_is(script, last, " end null true false ")) {
        output.end = last - script_is(script, last - 1, " as ");
    }
    return output;
}

/* Whether the range is a whole expression, whatever the precedence of the operators around it. */
static bool stands_alone(const Script *script, TokenRange range) {
    bool is_call = script_has_name(script, range.first) &&
                   script_is(script, range.first + 1, " ( ") &&
                   script_after_parentheses(script, range.first + 1) == range.end;
    return is_call ||
           (script_is(script, range.first - 1, " select distinct by having when then else ( , ") &&
            (script_at(script, range.end)->kind != TOKEN_SYMBOL ||
             script_is(script, range.end, " ) , ")) &&
            !script_is(script, range.end, " and or is not in like ilike between collate at "));
}

/* GROUP BY may name an output by its place, or by its alias unless a column has that name. */
static TokenRange resolve_group(TwoStageWriter *stages, TokenRange group) {
    const Script *script = stages->script;
    const Token *token = script_at(script, group.first);
    for (size_t i = 0; i < stages->outputs.count && group.end == group.first + 1; i++) {
        size_t end = stages->outputs.items[i].end;
        TokenRange output = without_alias(script, stages->outputs.items[i]);
        bool is_named = output.end < end && script_names(script, end - 1, token->name);
        for (size_t at = output.first; at < output.end; at++) {
            is_named &= !script_names(script, at, token->name);
        }
        if (is_named || span_equals(token->text, region_printf(stages->region, "%zu", i + 1))) {
            return output;
        }
    }
    stages->has_failed |= token->kind == TOKEN_LITERAL && group.end == group.first + 1;
    stages->has_failed |= script_is(script, group.first, " all cube rollup grouping ( ");
    return group;
}

/* A column keeps its name, so that outputs keep theirs. */
static const char *group_name(const TwoStageWriter *stages, size_t index) {
    TokenRange group = stages->groups.items[index];
    return is_column(stages->script, group)
               ? text_of(stages, (TokenRange){group.end - 1, group.end})
               : region_printf(stages->region, "group_%zu", index + 1);
}

static void read_groups(TwoStageWriter *stages) {
    TokenRange clause = script_clause(stages->script, stages->select, CLAUSE_GROUP);
    stages->groups = split_list(stages->script, (TokenRange){clause.first + 2, clause.end});
    for (size_t i = 0; i < stages->groups.count; i++) {
        stages->groups.items[i] = resolve_group(stages, stages->groups.items[i]);
        for (size_t earlier = 0; earlier < i; earlier++) {
            stages->has_failed |=
                strcasecmp(group_name(stages, i), group_name(stages, earlier)) == 0;
        }
    }
}

/* Has the first stage compute the function of `rest`, and returns the result's name. */
static const char *add_partial(TwoStageWriter *stages, const char *function, TokenRange rest) {
    const char *name = region_printf(stages->region, "partial_%zu", ++stages->partial_count);
    text_printf(&stages->partials, ", %s%s AS %s", function, text_of(stages, rest), name);
    return name;
}

/* The expression that merges an aggregate's partial results in the second stage. Its arguments end
 * before `end`. */
static const char *merged_call(TwoStageWriter *stages, TokenRange call, size_t end) {
    const Script *script = stages->script;
    const char *function = script_at(script, call.first)->name;
    TokenRange rest = {call.first + 1, call.end};
    if (script_is(script, call.first + 2, " distinct ")) {
        TokenRange argument = {call.first + 3, end - 1};
        stages->has_failed |=
            end != call.end || !script_is(script, call.first, " count ") ||
            argument.end - argument.first != stages->counted.end - stages->counted.first ||
            !reads_as(script, argument.first, stages->counted);
        return "count(counted)";
    }
    if (script_is(script, call.first, " avg ")) {
        const char *sum = add_partial(stages, "sum", rest);
        return region_printf(stages->region, "(sum(%s) / nullif(sum(%s), 0))", sum,
                             add_partial(stages, "count", rest));
    }
    const char *partial = add_partial(stages, function, rest);
    stages->has_sum |= script_is(script, call.first, " sum ");
    return script_is(script, call.first, " count ")
               ? region_printf(stages->region, "CAST(coalesce(sum(%s), 0) AS bigint)", partial)
               : region_printf(stages->region, "%s(%s)", function, partial);
}

/* The edit for the expression that starts at this token. It has no text if the token stays. */
static TokenEdit edit_at(TwoStageWriter *stages, size_t at) {
    const Script *script = stages->script;
    if (script_is(script, at, " count sum avg min max ") && script_is(script, at + 1, " ( ")) {
        size_t end = script_after_parentheses(script, at + 1);
        TokenRange call = {at, script_is(script, end, " filter ")
                                   ? script_after_parentheses(script, end + 1)
                                   : end};
        return (TokenEdit){call, merged_call(stages, call, end)};
    }
    for (size_t i = 0; i < stages->groups.count; i++) {
        TokenRange group = stages->groups.items[i];
        if (!is_column(script, group) && reads_as(script, at, group)) {
            TokenRange found = {at, at + group.end - group.first};
            stages->has_failed |= !stands_alone(script, found);
            return (TokenEdit){found, group_name(stages, i)};
        }
    }
    return (TokenEdit){{at, at + 1},
                       script_has_name(script, at) && script_is(script, at + 1, " . ") ? "stage"
                                                                                       : NULL};
}

static const char *second_stage(TwoStageWriter *stages, TokenRange range) {
    for (size_t at = range.first; at < range.end;) {
        TokenEdit edit = edit_at(stages, at);
        if (edit.text) {
            LIST_ADD_IN(stages->region, &stages->edits, edit);
        }
        stages->has_failed |= script_at(stages->script, at)->select != stages->select ||
                              script_is(stages->script, at, " grouping count_star mean ");
        stages->divides |= script_is(stages->script, at, " / ");
        at = edit.range.end;
    }
    return script_text(stages->script, range, &stages->edits);
}

/* In PostgreSQL a sum of int4 is a bigint, whose quotients are whole, and a sum of those sums is a
 * numeric, whose quotients are not. The column's type there is not known, so no cast can undo that.
 * `own` is the SELECT, whose sums the text around it may divide too. */
static bool may_divide_sum(const TwoStageWriter *stages, TokenRange own) {
    bool divides = stages->divides;
    for (size_t at = 1; at < stages->script->tokens.count; at++) {
        divides |= (at < own.first || at >= own.end) && script_is(stages->script, at, " / ");
    }
    return stages->has_sum && divides;
}

static bool find_counted(TwoStageWriter *stages) {
    const Script *script = stages->script;
    for (size_t at = 1; at < script->tokens.count; at++) {
        if (script_is(script, at, " count ") && script_is(script, at + 2, " distinct ")) {
            stages->has_failed |= stages->select && stages->select != script_at(script, at)->select;
            stages->select = script_at(script, at)->select;
            stages->counted = (TokenRange){at + 3, script_after_parentheses(script, at + 1) - 1};
        }
    }
    return stages->select && !script_selects_all(script, stages->select) &&
           !script_mentions(script, "counted") && !script_mentions(script, "partial_1") &&
           !script_mentions(script, "group_1");
}

typedef enum { AS_WRITTEN, BY_NAME, DEFINED } GroupForm;

static const char *list_groups(const TwoStageWriter *stages, GroupForm form) {
    Text text = {0};
    for (size_t i = 0; i < stages->groups.count; i++) {
        TokenRange group = stages->groups.items[i];
        bool has_alias = form == DEFINED && !is_column(stages->script, group);
        text_printf(&text, "%s%s%s%s", i ? ", " : "", form == BY_NAME ? "" : text_of(stages, group),
                    has_alias ? " AS " : "",
                    has_alias || form == BY_NAME ? group_name(stages, i) : "");
    }
    return region_text(stages->region, &text);
}

bool query_edit_distinct(const Script *script, QueryEdit *change) {
    Region *region = script->region;
    TwoStageWriter stages = {script, .region = region};
    if (!find_counted(&stages)) {
        return false;
    }
    TokenRange list = script_clause(script, stages.select, CLAUSE_SELECT);
    TokenRange groups = script_clause(script, stages.select, CLAUSE_GROUP);
    TokenRange tail = script_clause(script, stages.select, CLAUSE_TAIL);
    list.first++;
    stages.outputs = split_list(
        script,
        (TokenRange){list.first + script_is(script, list.first, " distinct all "), list.end});
    read_groups(&stages);
    const char *outputs = second_stage(&stages, list), *ending = second_stage(&stages, tail);
    const char *counted = text_of(&stages, stages.counted),
               *comma = stages.groups.count ? ", " : "";
    LIST_ADD_IN(region, &change->edits,
                (TokenEdit){{stages.select, stages.select},
                            region_printf(region, "SELECT %s\nFROM (", outputs)});
    LIST_ADD_IN(region, &change->edits,
                (TokenEdit){list, region_printf(region, "%s%s%s AS counted%s",
                                                list_groups(&stages, DEFINED), comma, counted,
                                                region_text(region, &stages.partials))});
    const char *closing =
        region_printf(region, "%sGROUP BY %s%s%s) AS stage%s%s%s%s", *comma ? "" : "\n",
                      list_groups(&stages, AS_WRITTEN), comma, counted, *comma ? "\nGROUP BY " : "",
                      list_groups(&stages, BY_NAME), *ending ? "\n" : "", ending);
    LIST_ADD_IN(region, &change->edits, (TokenEdit){{groups.first, tail.end}, closing});
    return !stages.has_failed && !may_divide_sum(&stages, (TokenRange){stages.select, tail.end});
}
