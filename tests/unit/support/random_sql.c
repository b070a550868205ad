#include "tests/unit/support/random_sql.h"

typedef struct {
    Region *region;
    Random *random;
    size_t names;
    Text with;
} Author;

typedef struct {
    const char *sql, *name;
    bool is_text;
} Term;

/* A FROM clause, or a SELECT. */
typedef struct {
    const char *sql;
    LIST(Term) terms;
} Clause;

#define WRITE(...) region_printf(author->region, __VA_ARGS__)
#define PICK(...)                                                                                  \
    pick(author, (const char *const[]){__VA_ARGS__}, LENGTH(((const char *const[]){__VA_ARGS__})))

static const char *pick(Author *author, const char *const *choices, size_t count) {
    return choices[random_below(author->random, count)];
}

static bool sometimes(Author *author, uint64_t odds) {
    return one_in(author->random, odds);
}

static const char *new_name(Author *author) {
    return WRITE("n%zu", author->names++);
}

/* Puts `sql` for each @. */
static const char *fill(Author *author, const char *form, const char *sql) {
    Text text = {0};
    for (; *form; form++) {
        text_add(&text, *form == '@' ? sql : form, *form == '@' ? strlen(sql) : 1);
    }
    return region_text(author->region, &text);
}

static Term any_column(Author *author, const Clause *from) {
    return from->terms.items[random_below(author->random, from->terms.count)];
}

static Term any_value(Author *author, const Clause *from) {
    Term term = any_column(author, from);
    if (sometimes(author, 3)) {
        const char *form = term.is_text
                               ? PICK("coalesce(@, 'a')", "upper(@)", "concat(@, 'b')", "@ || ''")
                               : PICK("coalesce(@, 1)", "(@ % 3)", "(@ + 0.5)", "nullif(@, 2)",
                                      "CASE WHEN @ IS NULL THEN 2 WHEN @ > 1 THEN -1 END");
        term.sql = fill(author, form, term.sql);
    }
    return term;
}

static const char *value_like(Author *author, const Clause *from, bool is_text) {
    for (int tries = 0; tries < 20; tries++) {
        Term term = any_value(author, from);
        if (term.is_text == is_text) {
            return term.sql;
        }
    }
    return WRITE("%s(%s)", is_text ? "concat" : "length", any_column(author, from).sql);
}

static const char *test_of(Author *author, Term term) {
    const char *form =
        term.is_text ? PICK("@ >= 'a'", "'b' > @", "@ IS NULL", "@ IS NOT NULL", "@ LIKE 'é%'")
                     : PICK("@ > 0", "@ IS NULL", "(@ IS NULL OR @ < 3)", "@ NOT IN (1, 3)",
                            "@ <> 2", "@ IS DISTINCT FROM 1", "@ BETWEEN -0.125 AND 3", "@ = 2");
    return fill(author, form, term.sql);
}

static const char *comparison(Author *author, const Clause *left, const Clause *right,
                              const char *sign) {
    Term term = any_value(author, left);
    const char *other = value_like(author, right, term.is_text);
    return sometimes(author, 2) ? WRITE("%s %s %s", term.sql, sign, other)
                                : WRITE("%s %s %s", other, sign, term.sql);
}

static const char *equality(Author *author, const Clause *left, const Clause *right) {
    return comparison(author, left, right, sometimes(author, 8) ? "IS NOT DISTINCT FROM" : "=");
}

/* A condition on both sides that is no equality. */
static const char *inequality(Author *author, const Clause *left, const Clause *right) {
    const char *first = comparison(author, left, right, PICK("<>", "<", "<=", ">", ">="));
    return sometimes(author, 3) ? WRITE("(%s OR %s)", first, equality(author, left, right)) : first;
}

/* NOLINTBEGIN(misc-no-recursion): `depth` bounds it */
static Clause select_clause(Author *author, int depth, bool is_top);

static Clause table_clause(Author *author, int depth) {
    const char *alias = new_name(author);
    Clause table = {.sql = PICK("t0", "t1", "t2")};
    if (depth > 0 && sometimes(author, 3)) {
        table = select_clause(author, depth - 1, false);
        table.sql = WRITE("(%s)", table.sql);
        if (sometimes(author, 3)) {
            const char *name = new_name(author);
            text_printf(&author->with, "%s %s AS %s", author->with.length ? "," : "WITH", name,
                        table.sql);
            table.sql = name;
        }
    }
    for (const char *name = table.terms.count ? "" : "aabbdhs"; *name; name++) {
        LIST_ADD_IN(author->region, &table.terms,
                    (Term){.name = WRITE("%c", *name), .is_text = *name == 's'});
    }
    for (size_t i = 0; i < table.terms.count; i++) {
        table.terms.items[i].sql = WRITE("%s.%s", alias, table.terms.items[i].name);
    }
    table.sql = WRITE("%s %s", table.sql, alias);
    return table;
}

static void add_terms(Author *author, Clause *to, const Clause *more) {
    for (size_t i = 0; i < more->terms.count; i++) {
        LIST_ADD_IN(author->region, &to->terms, more->terms.items[i]);
    }
}

/* Every table and every subquery has a column a. */
static Clause using_clause(Author *author, int depth) {
    Clause from = table_clause(author, depth);
    do {
        Clause right = table_clause(author, depth);
        const char *type = PICK("", "LEFT", "RIGHT", "FULL");
        from.sql = WRITE("%s %s JOIN %s USING (a)", from.sql, type, right.sql);
        add_terms(author, &from, &right);
    } while (sometimes(author, 4));
    LIST_ADD_IN(author->region, &from.terms, (Term){"a", .name = "a"});
    return from;
}

static Clause join_clause(Author *author, int depth, int joins) {
    if (!joins) {
        return table_clause(author, depth);
    }
    int on_right = sometimes(author, 4) ? joins - 1 : 0;
    Clause left = join_clause(author, depth, joins - 1 - on_right);
    Clause right = join_clause(author, depth, on_right);
    const char *on = equality(author, &left, &right);
    while (sometimes(author, 3)) {
        on = WRITE("%s AND %s", on,
                   sometimes(author, 3)
                       ? equality(author, &left, &right)
                       : test_of(author, any_value(author, sometimes(author, 2) ? &left : &right)));
    }
    if (sometimes(author, 4)) {
        on = WRITE("%s AND %s", sometimes(author, 4) ? "true" : on,
                   inequality(author, &left, &right));
    }
    const char *type = PICK("", "", "LEFT", "LEFT", "RIGHT", "FULL", "FULL", "SEMI", "ANTI");
    left.sql = WRITE("(%s %s JOIN %s ON %s)", left.sql, type, right.sql, on);
    if (!strchr("SA", *type) || !*type) {
        add_terms(author, &left, &right);
    }
    return left;
}

static const char *subquery_condition(Author *author, const Clause *from, int depth) {
    Clause inner = join_clause(author, depth, sometimes(author, 4));
    const char *where = sometimes(author, 2) ? test_of(author, any_value(author, &inner)) : "true";
    if (sometimes(author, 2)) {
        where = WRITE("%s AND %s", where, equality(author, from, &inner));
    }
    if (sometimes(author, 5)) {
        where = WRITE("%s AND %s", where, test_of(author, any_value(author, from)));
    }
    if (sometimes(author, 4)) {
        where = WRITE("%s AND %s", where, inequality(author, from, &inner));
    }
    if (sometimes(author, 3)) {
        Term term = any_value(author, from);
        const char *form = term.is_text
                               ? PICK("= (SELECT min(@)", "> ANY (SELECT @")
                               : PICK("= (SELECT max(@)", "< (SELECT count(@)", ">= ALL (SELECT @");
        return WRITE("%s %s FROM %s WHERE %s)", term.sql,
                     fill(author, form, value_like(author, &inner, term.is_text)), inner.sql,
                     where);
    }
    const char *negation = PICK("", "NOT");
    if (sometimes(author, 2)) {
        return WRITE("%s EXISTS (SELECT * FROM %s WHERE %s)", negation, inner.sql, where);
    }
    Term sought = any_value(author, from);
    return WRITE("%s %s IN (SELECT %s FROM %s WHERE %s)", sought.sql, negation,
                 value_like(author, &inner, sought.is_text), inner.sql, where);
}

/* With its WHERE. */
static Clause from_clause(Author *author, int depth) {
    bool has_using = sometimes(author, 6);
    Clause from = has_using ? using_clause(author, depth)
                            : join_clause(author, depth, (int)random_below(author->random, 3));
    const char *where = "true";
    while (!has_using && sometimes(author, 6)) {
        Clause more = table_clause(author, depth);
        from.sql = WRITE("%s, %s", from.sql, more.sql);
        where = WRITE("%s AND %s", where, equality(author, &from, &more));
        add_terms(author, &from, &more);
    }
    while (sometimes(author, 3)) {
        const char *condition = sometimes(author, 8) ? equality(author, &from, &from)
                                                     : test_of(author, any_value(author, &from));
        where = WRITE("%s AND %s", where, condition);
    }
    if (sometimes(author, 3)) {
        const char *form = PICK("@", "@", "@", "(@) IS NULL", "(@) IS NOT TRUE");
        where = WRITE("%s AND %s", where,
                      fill(author, form, subquery_condition(author, &from, depth - 1)));
    }
    from.sql = WRITE("FROM %s WHERE %s", from.sql, where);
    return from;
}

static Term aggregate_of(Author *author, const Clause *from, bool is_top) {
    Term term = any_value(author, from);
    const char *form = PICK("count(*)", "count(@)", "count(DISTINCT @)", "min(@)", "max(@)");
    if (!term.is_text && sometimes(author, 2)) {
        form = is_top ? PICK("sum(@)", "avg(@)", "sum(@) / 2", "sum(DISTINCT @)") : "sum(@)";
        term.sql = sometimes(author, 4)
                       ? WRITE("%s - %s", term.sql, value_like(author, from, false))
                       : term.sql;
    }
    const char *sql = fill(author, form, term.sql);
    if (!strchr(form, '/') && sometimes(author, 6)) {
        sql = WRITE("%s FILTER (WHERE %s)", sql, test_of(author, term));
    }
    return (Term){sql, .is_text = term.is_text && *form == 'm'};
}

static void add_grouping(Author *author, const Clause *from, bool is_top, Clause *select) {
    const char *first = select->terms.items[0].sql;
    const char *groups = first;
    for (size_t i = 1; i < select->terms.count; i++) {
        groups = WRITE("%s, %s", groups, select->terms.items[i].sql);
    }
    const char *form =
        PICK("@", "@", "@", "CUBE (@)", "ROLLUP (@)", "GROUPING SETS ((@), (), (@))");
    select->sql = WRITE("%s GROUP BY %s", from->sql, fill(author, form, groups));
    if (sometimes(author, 6)) {
        select->sql = from->sql;
        select->terms.count = 0;
        LIST_ADD_IN(author->region, &select->terms, (Term){.sql = "count(*)"});
    } else if (is_top && sometimes(author, 3)) {
        LIST_ADD_IN(author->region, &select->terms, (Term){.sql = WRITE("grouping(%s)", groups)});
    }
    do {
        LIST_ADD_IN(author->region, &select->terms, aggregate_of(author, from, is_top));
    } while (sometimes(author, 2));
    if (sometimes(author, 3)) {
        Term term =
            sometimes(author, 3) ? select->terms.items[0] : aggregate_of(author, from, is_top);
        select->sql = WRITE("%s HAVING %s", select->sql, test_of(author, term));
    }
}

static void add_set_operation(Author *author, int depth, Clause *select) {
    Clause from = from_clause(author, depth);
    const char *list = "SELECT";
    for (size_t i = 0; i < select->terms.count; i++) {
        list = WRITE("%s%s %s", list, i ? "," : "",
                     value_like(author, &from, select->terms.items[i].is_text));
    }
    select->sql = WRITE("%s %s %s %s %s", select->sql, PICK("UNION", "INTERSECT", "EXCEPT"),
                        PICK("", "ALL"), list, from.sql);
}

static Clause select_clause(Author *author, int depth, bool is_top) {
    Clause from = from_clause(author, depth);
    Clause select = {.sql = from.sql};
    LIST_ADD_IN(author->region, &select.terms, (Term){.sql = value_like(author, &from, false)});
    while (select.terms.count < 3 && !sometimes(author, 3)) {
        LIST_ADD_IN(author->region, &select.terms, any_value(author, &from));
    }
    if (sometimes(author, 2)) {
        add_grouping(author, &from, is_top, &select);
    } else if (sometimes(author, 3)) {
        const char *sql = WRITE("concat(%s, '+', %s)", any_value(author, &from).sql,
                                any_column(author, &from).sql);
        LIST_ADD_IN(author->region, &select.terms,
                    (Term){sometimes(author, 2) ? sql : "'it''s'", .is_text = true});
    } else if (sometimes(author, 3)) {
        const char *call =
            fill(author, PICK("rank()", "count(@)", "sum(@)"), value_like(author, &from, false));
        LIST_ADD_IN(
            author->region, &select.terms,
            (Term){.sql = WRITE("%s OVER (PARTITION BY %s ORDER BY %s)", call,
                                any_value(author, &from).sql, any_value(author, &from).sql)});
    }
    const char *list = sometimes(author, 5) ? "SELECT DISTINCT" : "SELECT";
    for (size_t i = 0; i < select.terms.count; i++) {
        Term *term = &select.terms.items[i];
        term->name = i || is_top ? new_name(author) : "a";
        list = WRITE("%s%s %s AS %s", list, i ? "," : "", term->sql, term->name);
    }
    select.sql = WRITE("%s %s", list, select.sql);
    if (!is_top && sometimes(author, 5)) {
        add_set_operation(author, depth, &select);
    }
    return select;
}

/* NOLINTEND(misc-no-recursion) */

const char *random_sql(Region *region, Random *random, bool *is_ordered) {
    Author *author = &(Author){region, .random = random};
    Clause select = select_clause(author, 2, true);
    const char *sql = WRITE("%s %s", region_text(region, &author->with), select.sql);
    *is_ordered = sometimes(author, 3);
    for (size_t i = select.terms.count; *is_ordered && i > 0; i--) {
        const char *key = sometimes(author, 2) ? select.terms.items[i - 1].name : WRITE("%zu", i);
        sql = WRITE("%s%s %s %s", sql, i == select.terms.count ? " ORDER BY" : ",", key,
                    PICK("", "DESC", "NULLS FIRST", "DESC NULLS FIRST"));
    }
    return *is_ordered ? WRITE("%s %s", sql, PICK("", "LIMIT 5", "LIMIT 3 OFFSET 2")) : sql;
}
