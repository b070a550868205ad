/* Binds an expression: its names to columns, and everything else to the SQL that it was. */
#include "datasets/sql/bind/binder.h"

#include "datasets/sql/bind/literals.h"
#include "kernels/base/numbers.h"

#include <strings.h>

/* Each depends on its arguments alone: not on the time, chance, a setting or a file. */
static const char OPERATORS[] = "+ - * / // % ** ^ || & | ~ << >> ~~ !~~ ~~* !~~* ~~~ ^@";
static const char FUNCTIONS_OF_VALUES[] =
    "abs acos add asin atan atan2 bit_count cbrt ceil ceiling cos degrees divide even exp floor "
    "greatest hash isfinite isinf isnan least ln log log10 log2 mod multiply nullif pi pow power "
    "radians round round_even sign sin sqrt subtract tan trunc xor "
    "ascii bit_length char_length character_length chr concat concat_ws contains ends_with format "
    "hex ilike_escape instr lcase left len length like_escape lower lpad ltrim md5 "
    "nfc_normalize not_ilike_escape not_like_escape position prefix printf regexp_extract "
    "regexp_full_match regexp_matches regexp_replace repeat replace reverse right rpad rtrim sha1 "
    "sha256 split_part starts_with strip_accents strlen strpos substr substring suffix translate "
    "trim ucase unicode upper "
    "century date_add date_diff date_part date_sub date_trunc datediff datepart datesub datetrunc "
    "day dayname dayofmonth dayofweek dayofyear decade epoch epoch_ms epoch_us hour isodow isoyear "
    "last_day make_date make_time make_timestamp microsecond millisecond minute month monthname "
    "quarter second strftime strptime time_bucket timezone to_centuries to_days to_decades "
    "to_hours to_microseconds to_milliseconds to_minutes to_months to_quarters to_seconds "
    "to_timestamp to_weeks to_years try_strptime week weekday weekofyear year yearweek";

/* The arguments stand between `opening` and `closing`; `first` follows the first and `later` parts
 * the rest. */
typedef struct {
    const char *type, *opening, *first, *later, *closing;
    Test test;
} SqlForm;

static const SqlForm spellings[] = {
    {"COMPARE_EQUAL", "(", " = ", "", ")", TEST_EQUAL},
    {"COMPARE_NOTEQUAL", "(", " <> ", "", ")", TEST_OTHER},
    {"COMPARE_LESSTHAN", "(", " < ", "", ")", TEST_LESS},
    {"COMPARE_LESSTHANOREQUALTO", "(", " <= ", "", ")", TEST_AT_MOST},
    {"COMPARE_GREATERTHAN", "(", " > ", "", ")", TEST_GREATER},
    {"COMPARE_GREATERTHANOREQUALTO", "(", " >= ", "", ")", TEST_AT_LEAST},
    {"COMPARE_DISTINCT_FROM", "(", " IS DISTINCT FROM ", "", ")", TEST_OTHER},
    {"COMPARE_NOT_DISTINCT_FROM", "(", " IS NOT DISTINCT FROM ", "", ")", TEST_OTHER},
    {"COMPARE_BETWEEN", "(", " BETWEEN ", " AND ", ")", TEST_BETWEEN},
    {"COMPARE_IN", "(", " IN (", ", ", "))", TEST_OTHER},
    {"COMPARE_NOT_IN", "(", " NOT IN (", ", ", "))", TEST_OTHER},
    {"CONJUNCTION_AND", "(", " AND ", " AND ", ")", TEST_OTHER},
    {"CONJUNCTION_OR", "(", " OR ", " OR ", ")", TEST_OTHER},
    {"OPERATOR_NOT", "(NOT ", "", "", ")", TEST_OTHER},
    {"OPERATOR_IS_NULL", "(", "", "", " IS NULL)", TEST_IS_NULL},
    {"OPERATOR_IS_NOT_NULL", "(", "", "", " IS NOT NULL)", TEST_IS_NOT_NULL},
    {"OPERATOR_COALESCE", "coalesce(", ", ", ", ", ")", TEST_OTHER},
    {"GROUPING_FUNCTION", "grouping(", ", ", ", ", ")", TEST_OTHER},
};

static const Expr *stand_in(const BindContext *context) {
    return expr_literal(context->tree->region, "NULL", NULL);
}

static Expr spell(Region *region, const SqlForm *spelling, Exprs arguments) {
    Text form = {0};
    text_printf(&form, "%s", spelling->opening);
    for (size_t i = 0; i < arguments.count; i++) {
        text_printf(&form, "%s?", i == 0 ? "" : i == 1 ? spelling->first : spelling->later);
    }
    text_printf(&form, "%s", spelling->closing);
    return (Expr){EXPR_CALL, region_text(region, &form), arguments, .test = spelling->test};
}

static Exprs bind_arguments(const BindContext *context, const json_t *node) {
    static const char *const members[] = {"left", "right", "input", "lower", "upper"};
    Exprs arguments = {0};
    for (size_t i = 0; i < LENGTH(members); i++) {
        if (syntax_member(node, members[i])) {
            LIST_ADD_IN(context->tree->region, &arguments,
                        bind_scalar(context, syntax_member(node, members[i])));
        }
    }
    for (size_t i = 0; i < syntax_count(node, "children"); i++) {
        const json_t *child = syntax_item(node, "children", i);
        if (*syntax_text(child, "alias")) {
            session_refuse(context->tree->session, "a named argument");
        }
        LIST_ADD_IN(context->tree->region, &arguments, bind_scalar(context, child));
    }
    return arguments;
}

static const Expr *bind_operator(const BindContext *context, const json_t *node) {
    Region *region = context->tree->region;
    for (size_t i = 0; i < LENGTH(spellings); i++) {
        if (syntax_is(node, "type", spellings[i].type)) {
            Expr call = spell(region, &spellings[i], bind_arguments(context, node));
            call.kind = syntax_is(node, "type", "GROUPING_FUNCTION") ? EXPR_GROUPING : EXPR_CALL;
            return expr_make(region, call);
        }
    }
    session_refuse(context->tree->session, "the operator %s", syntax_text(node, "type"));
    return stand_in(context);
}

static const Expr *bind_case(const BindContext *context, const json_t *node) {
    Region *region = context->tree->region;
    Text form = {0};
    Exprs arguments = {0};
    text_printf(&form, "CASE");
    for (size_t i = 0; i < syntax_count(node, "case_checks"); i++) {
        const json_t *check = syntax_item(node, "case_checks", i);
        LIST_ADD_IN(region, &arguments, bind_scalar(context, syntax_member(check, "when_expr")));
        LIST_ADD_IN(region, &arguments, bind_scalar(context, syntax_member(check, "then_expr")));
        text_printf(&form, " WHEN ? THEN ?");
    }
    LIST_ADD_IN(region, &arguments, bind_scalar(context, syntax_member(node, "else_expr")));
    text_printf(&form, " ELSE ? END");
    return expr_make(region, (Expr){EXPR_CALL, region_text(region, &form), .arguments = arguments});
}

static const Expr *bind_cast(const BindContext *context, const json_t *node) {
    Region *region = context->tree->region;
    const char *form = region_printf(
        region, "%sCAST(? AS %s)", json_is_true(syntax_member(node, "try_cast")) ? "TRY_" : "",
        literal_type(context->tree->session, syntax_member(node, "cast_type")));
    return expr_call(region, form, bind_scalar(context, syntax_member(node, "child")), NULL);
}

/* FILTER becomes part of the argument, since aggregates skip NULLs. */
static Exprs bind_aggregated(const BindContext *context, const json_t *node, bool counts_rows) {
    Region *region = context->tree->region;
    BindContext within = *context;
    within.having = NULL;
    Exprs arguments = bind_arguments(&within, node);
    const Expr *first = arguments.count ? arguments.items[0] : expr_true(region);
    const json_t *filter = syntax_member(node, "filter");
    if (arguments.count > 1) {
        session_refuse(context->tree->session, "an aggregate of several arguments");
    }
    arguments = (Exprs){0};
    if (filter) {
        LIST_ADD_IN(
            region, &arguments,
            expr_call(region, "CASE WHEN ? THEN ? END", bind_scalar(&within, filter), first));
    } else if (!counts_rows || first->kind != EXPR_CALL || !first->type) { /* as in count(1) */
        LIST_ADD_IN(region, &arguments, first);
    }
    return arguments;
}

static const Expr *bind_aggregate(const BindContext *context, const json_t *node,
                                  const char *name) {
    Region *region = context->tree->region;
    bool is_distinct = json_is_true(syntax_member(node, "distinct"));
    bool counts = word_list_contains("count count_star", name);
    Expr aggregate = {EXPR_AGGREGATE, region_printf(region, "%s(?)", counts ? "count" : name),
                      bind_aggregated(context, node, counts && !is_distinct),
                      .is_average = word_list_contains("avg mean", name)};
    aggregate.function = counts                     ? FUNCTION_COUNT
                         : strcmp(name, "min") == 0 ? FUNCTION_MIN
                         : strcmp(name, "max") == 0 ? FUNCTION_MAX
                                                    : FUNCTION_SUM;
    if (!aggregate.arguments.count) {
        aggregate.form = "count(*)";
        aggregate.function = FUNCTION_COUNT_ROWS;
    } else if (is_distinct && counts) {
        aggregate.form = "count(DISTINCT ?)";
        aggregate.function = FUNCTION_COUNT_DISTINCT;
    } else if (is_distinct && aggregate.function == FUNCTION_SUM) {
        session_refuse(context->tree->session, "%s(DISTINCT)", name);
    }
    return expr_make(region, aggregate);
}

static const Expr *bind_function(const BindContext *context, const json_t *node) {
    Region *region = context->tree->region;
    const char *name = syntax_text(node, "function_name");
    if (syntax_count(syntax_member(node, "order_bys"), "orders")) {
        session_refuse(context->tree->session, "ORDER BY within an aggregate");
    }
    if (word_list_contains("count count_star sum avg mean min max", name)) {
        return bind_aggregate(context, node, name);
    }
    bool is_operator = word_list_contains(OPERATORS, name);
    if (!is_operator && !word_list_contains(FUNCTIONS_OF_VALUES, name)) {
        session_refuse(context->tree->session, "the function %s",
                       span_shown(span_of(name), 60).text);
        return stand_in(context);
    }
    Exprs arguments = bind_arguments(context, node);
    SqlForm spelling = {.first = ", ", .later = ", ", .closing = ")"};
    if (is_operator) {
        spelling.opening = arguments.count == 1 ? region_printf(region, "(%s ", name) : "(";
        spelling.first = region_printf(region, " %s ", name);
    } else { /* these have a syntax of their own, unless they are quoted */
        bool is_keyword = word_list_contains("position", name);
        spelling.opening = region_printf(region, "%s(", is_keyword ? sql_name(region, name) : name);
    }
    return expr_make(region, spell(region, &spelling, arguments));
}

static const Expr *find_alias(const BindContext *context, const char *name) {
    const Expr *found = NULL;
    for (size_t i = 0; i < context->alias_count; i++) {
        const json_t *item = json_array_get(context->select_list, i);
        if (strcasecmp(syntax_text(item, "alias"), name) != 0) {
            continue;
        }
        if (found) {
            session_refuse(context->tree->session, "a use of the alias %s, which is given twice",
                           span_shown(span_of(name), 60).text);
        }
        BindContext earlier = *context;
        earlier.alias_count = i;
        earlier.having = NULL;
        found = bind_scalar(&earlier, item);
    }
    return found;
}

static bool is_grouped_by(const Grouping *grouping, const Expr *column) {
    return exprs_find(&grouping->written, column) < grouping->written.count;
}

/* NULL if this query has no such name. */
static const Expr *find_name(const BindContext *context, const char *table, const char *name) {
    size_t place = 0;
    size_t count = scope_find(context->scope, table, name, &place);
    const Expr *column = count == 1 ? context->scope->items[place].expr : NULL;
    if (*table || (column && (!context->having || is_grouped_by(context->having, column)))) {
        return column;
    }
    const Expr *alias = count < 2 || context->having ? find_alias(context, name) : NULL;
    if (!alias && count > 1) {
        session_fail(context->tree->session, "several tables have a column %s; say which is meant",
                     span_shown(span_of(name), 60).text);
    }
    return alias ? alias : column;
}

static const Expr *bind_name(const BindContext *context, const json_t *node) {
    size_t parts = syntax_count(node, "column_names");
    const char *table = parts == 2 ? syntax_word(node, "column_names", 0) : "";
    const char *name = syntax_word(node, "column_names", parts - 1);
    Session *session = context->tree->session;
    const Expr *unknown = stand_in(context);
    for (const BindContext *level = context; level && parts <= 2; level = level->outer) {
        const Expr *found = find_name(level, table, name);
        if (found) {
            return found;
        }
    }
    session_refuse(session,
                   "%s%s%s, which is no column of the tables at hand (a LATERAL or correlated "
                   "reference, a field of a struct, or a keyword)",
                   span_shown(span_of(table), 60).text, *table ? "." : "",
                   span_shown(span_of(name), 60).text);
    return unknown;
}

static const Expr *bind_by_class(const BindContext *context, const json_t *node) {
    static const struct {
        const char *classes;
        const Expr *(*bind)(const BindContext *context, const json_t *node);
    } binders[] = {{"COLUMN_REF", bind_name},
                   {"FUNCTION", bind_function},
                   {"CAST", bind_cast},
                   {"CASE", bind_case},
                   {"COMPARISON CONJUNCTION OPERATOR BETWEEN", bind_operator}};
    Session *session = context->tree->session;
    for (size_t i = 0; i < LENGTH(binders); i++) {
        if (word_list_contains(binders[i].classes, syntax_text(node, "class"))) {
            return binders[i].bind(context, node);
        }
    }
    if (syntax_is(node, "class", "CONSTANT")) {
        return literal_bind(session, syntax_member(node, "value"));
    }
    session_refuse(session, "%s",
                   syntax_is(node, "class", "SUBQUERY")
                       ? "EXISTS or IN with a subquery, other than as a condition of WHERE or "
                         "HAVING that AND joins to the rest"
                       : "* or COLUMNS within an expression");
    return stand_in(context);
}

const Expr *bind_scalar(const BindContext *context, const json_t *node) {
    enum { MOST_PARTS = 100000 }; /* aliases of aliases can double it at each step */
    Session *session = context->tree->session;
    const Expr *expr = session_failed(session) ? stand_in(context) : bind_by_class(context, node);
    if (expr->size > MOST_PARTS) {
        session_refuse(session, "an expression of more than %d parts", MOST_PARTS);
    }
    return session_failed(session) ? stand_in(context) : expr;
}
