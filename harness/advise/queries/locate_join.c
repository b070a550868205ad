/* The optimiser orders the joins and may change their types, so an operator need not be a JOIN of
 * the text. It is found by its tables and by the equality of their keys, and whatever a rewrite
 * relies on is checked in the text. */
#include "harness/advise/joins/exported.h"
#include "harness/advise/queries/revision.h"
#include "kernels/base/numbers.h"

typedef struct {
    const Revision *revision;
    Script *script;
    const Operator *op;
    ScriptNode tables[SIDES]; /* that have the keys */
    JoinText text;
} JoinLocator;

Columns revision_key_columns(const Join *join, Side side) {
    Columns columns = {.count = join->key_count};
    for (size_t i = 0; i < join->key_count; i++) {
        columns.items[i] = join->keys[i].columns[side];
    }
    return columns;
}

/* A side's key is found only if it is made of plain columns of one table. */
static void find_key(JoinLocator *locator, Side side) {
    const Revision *revision = locator->revision;
    InputText *input = &locator->text.inputs[side];
    Columns columns = revision_key_columns(&locator->op->join, side);
    size_t scan = revision_scan_of(revision, columns.items[0]);
    ScriptNode table = revision_table_node(revision, scan);
    for (size_t i = 0; i < columns.count; i++) {
        if (!table.node || revision_scan_of(revision, columns.items[i]) != scan) {
            return;
        }
        LIST_ADD_IN(
            locator->script->region, &input->key,
            revision_column_sql(revision, revision_column_name(revision, columns.items[i])));
    }
    locator->tables[side] = table;
    input->table = revision_table_text(revision, table.node);
    input->is_table = locator->op->inputs[side] == scan;
}

static bool is_key_column(const JoinLocator *locator, const json_t *node, Side side, size_t part) {
    const json_t *table = locator->tables[side].node;
    const char *qualifier = syntax_column_table(node);
    return syntax_is(node, "class", "COLUMN_REF") &&
           strcasecmp(syntax_column_name(node),
                      revision_column_name(locator->revision,
                                           locator->op->join.keys[part].columns[side])) == 0 &&
           (!*qualifier || strcasecmp(qualifier, syntax_table_alias(table)) == 0);
}

static size_t conjunct_count(const json_t *condition) {
    return syntax_is(condition, "type", "CONJUNCTION_AND") ? syntax_count(condition, "children")
                                                           : 1;
}

/* The term of the condition's AND that equates this part of the keys, or NULL. */
static const json_t *equality_in(const JoinLocator *locator, const json_t *condition, size_t part) {
    for (size_t i = 0; i < conjunct_count(condition); i++) {
        const json_t *term =
            conjunct_count(condition) > 1 ? syntax_item(condition, "children", i) : condition;
        for (Side side = LEFT; side < SIDES && syntax_is(term, "type", "COMPARE_EQUAL"); side++) {
            if (is_key_column(locator, syntax_member(term, "left"), side, part) &&
                is_key_column(locator, syntax_member(term, "right"), other_side(side), part)) {
                return term;
            }
        }
    }
    return NULL;
}

/* Whether the JOIN is of the two tables alone, on their keys alone, and of the operator's type. */
static bool is_whole_join(const JoinLocator *locator, const json_t *join, Side first) {
    const Join *own = &locator->op->join;
    const json_t *condition = syntax_member(join, "condition");
    const char *type = own->type == JOIN_INNER  ? "INNER"
                       : own->type == JOIN_FULL ? "FULL"
                       : join_pads(own, first)  ? "RIGHT"
                                                : "LEFT";
    bool is_whole = join_emits_pairs(own) && syntax_is(join, "join_type", type) &&
                    syntax_is(join, "ref_type", "REGULAR") &&
                    syntax_member(join, "left") == locator->tables[first].node &&
                    syntax_member(join, "right") == locator->tables[other_side(first)].node &&
                    conjunct_count(condition) == own->key_count;
    for (size_t part = 0; part < own->key_count; part++) {
        is_whole &= equality_in(locator, condition, part) != NULL;
    }
    return is_whole;
}

/* PostgreSQL takes parentheses around a join, but not around a subquery and its alias. */
static bool is_bare_from(Script *script, const json_t *select, const json_t *join,
                         TextRange range) {
    size_t from =
        join == syntax_member(select, "from_table") ? script_source(script, select).first : 0;
    return from && from < range.first && !memchr(script->sql + from, '(', range.first - from);
}

static void find_whole_join(JoinLocator *locator) {
    ScriptNode table = locator->tables[LEFT];
    ScriptNodes joins =
        script_find(locator->script, syntax_member(table.select, "from_table"), "type", "JOIN");
    for (size_t i = 0; i < joins.count; i++) {
        for (Side first = LEFT; first < SIDES; first++) {
            const json_t *join = joins.items[i].node;
            if (is_whole_join(locator, join, first)) {
                locator->text.whole = script_table(locator->script, join, true);
                if (!table.is_in_expression &&
                    is_bare_from(locator->script, table.select, join, locator->text.whole)) {
                    revision_name_outputs(locator->script, table.select, first, &locator->text);
                }
            }
        }
    }
}

/* The table to compute a salt from: the input's largest one that no outer join pads with NULLs. */
static size_t driving_scan(const Fragment *fragment, size_t number) {
    size_t drivers[MAX_OPERATORS] = {0};
    for (size_t at = 0; at <= number; at++) {
        const Operator *op = &fragment->query->operators[at];
        size_t left = drivers[op->inputs[LEFT]], right = drivers[op->inputs[RIGHT]];
        bool is_right = op->kind == OPERATOR_JOIN &&
                        (op->join.type == JOIN_RIGHT ||
                         (op->join.type == JOIN_INNER &&
                          fragment->tables[right].total_rows > fragment->tables[left].total_rows));
        drivers[at] = op->kind != OPERATOR_JOIN ? at : is_right ? right : left;
    }
    return drivers[number];
}

/* This rank's rows of the stored columns that the query uses besides the key. */
static SaltSample sample_scan(const JoinLocator *locator, size_t scan, Side side) {
    const BaseTable *table = &locator->revision->fragment->tables[scan];
    Columns key = revision_key_columns(&locator->op->join, side);
    SaltSample sample = {0};
    size_t places[SAMPLED_COLUMNS];
    for (size_t i = 0; i < table->scan.columns.count && sample.column_count < SAMPLED_COLUMNS;
         i++) {
        Column column = table->scan.columns.items[i];
        const char *name = revision_column_name(locator->revision, column);
        if (name && !columns_have(&key, column)) {
            places[sample.column_count] = i;
            sample.names[sample.column_count++] = name;
        }
    }
    size_t step = table->total_rows / SAMPLED_ROWS | 1;
    for (const BaseShard *shard = table->shards; shard < table->shards + table->shard_count;
         shard++) {
        for (size_t row = 0; row < shard->rows; row += step) {
            for (size_t i = 0; i < sample.column_count; i++) {
                LIST_ADD(&sample.hashes, (uint64_t)shard->columns[places[i]][row]);
            }
        }
    }
    return sample;
}

/* Returns the table that gets the salt. */
static ScriptNode find_salted(JoinLocator *locator, Side side, uint32_t nodes) {
    const Revision *revision = locator->revision;
    InputText *input = &locator->text.inputs[side];
    size_t scan = driving_scan(revision->fragment, locator->op->inputs[side]);
    ScriptNode table = revision_table_node(revision, scan);
    if (table.node && (input->salted = revision_table_text(revision, table.node)).name) {
        SaltSample sample = sample_scan(locator, scan, side);
        Strings names = sample_salt_columns(locator->script->region, &sample, nodes);
        for (size_t i = 0; i < names.count; i++) {
            LIST_ADD_IN(locator->script->region, &input->salt_columns,
                        revision_column_sql(revision, names.items[i]));
        }
    }
    return table;
}

/* Whether a table's name stands for its whole row somewhere. */
static bool names_whole_row(Script *script, const json_t *select) {
    ScriptNodes tables = script_find(script, select, "type", "BASE_TABLE");
    ScriptNodes columns = script_find(script, select, "class", "COLUMN_REF");
    bool names = false;
    for (size_t table = 0; table < tables.count; table++) {
        for (size_t i = 0; i < columns.count; i++) {
            const json_t *column = columns.items[i].node;
            names |= !*syntax_column_table(column) &&
                     strcasecmp(syntax_column_name(column),
                                syntax_table_alias(tables.items[table].node)) == 0;
        }
    }
    return names;
}

/* A star or a whole row would show the salts, and a NATURAL join would compare them. */
static bool would_expose_salts(Script *script, const json_t *select) {
    bool exposes = script_find(script, select, "ref_type", "NATURAL").count > 0 ||
                   names_whole_row(script, select);
    for (size_t i = 0; i < syntax_count(select, "select_list"); i++) {
        exposes |=
            script_find(script, syntax_item(select, "select_list", i), "class", "STAR").count > 0;
    }
    return exposes;
}

/* Whether the SELECT follows an EXISTS in `outer`, and so sees its tables and hides its own. */
static bool is_exists_in(Script *script, const json_t *outer, const json_t *select) {
    ScriptNodes tests = script_find(script, outer, "subquery_type", "EXISTS");
    bool is_so = false;
    for (size_t i = 0; i < tests.count; i++) {
        is_so |= tests.items[i].select == outer &&
                 syntax_select(syntax_member(tests.items[i].node, "subquery")) == select;
    }
    return is_so;
}

/* The one equality of the keys, in a WHERE or an ON that sees all the tables that get a salt. */
static const json_t *find_equality(const JoinLocator *locator, const ScriptNode salted[SIDES]) {
    const ScriptNode *keyed = locator->tables;
    const json_t *select = keyed[RIGHT].select, *outer = keyed[LEFT].select;
    if (salted[LEFT].select != outer || salted[RIGHT].select != select ||
        would_expose_salts(locator->script, outer) ||
        (select != outer &&
         (join_emits_pairs(&locator->op->join) || !is_exists_in(locator->script, outer, select)))) {
        return NULL;
    }
    const json_t *found = equality_in(locator, syntax_member(select, "where_clause"), 0);
    size_t count = found != NULL;
    ScriptNodes joins =
        script_find(locator->script, syntax_member(select, "from_table"), "type", "JOIN");
    for (const ScriptNode *join = joins.items; join < joins.items + joins.count; join++) {
        const json_t *term =
            join->select ? NULL : equality_in(locator, syntax_member(join->node, "condition"), 0);
        bool sees_all = true;
        for (Side side = LEFT; side < SIDES && term; side++) {
            sees_all &= script_contains(join->node, salted[side].node) &&
                        script_contains(join->node, keyed[side].node);
        }
        found = term && sees_all ? term : found;
        count += term != NULL;
    }
    return count == 1 ? found : NULL;
}

static void find_salts(JoinLocator *locator, const JoinCase *join, const Remedy *remedy) {
    ScriptNode salted[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        salted[side] = remedy_spreads(remedy, side) ? find_salted(locator, side, join->nodes)
                                                    : locator->tables[side];
    }
    const json_t *equality = find_equality(locator, salted);
    locator->text.equality = equality ? script_expression(locator->script, equality).first : 0;
}

JoinText revision_locate_join(const Revision *revision, size_t number, const JoinCase *join,
                              const Remedy *remedy) {
    JoinLocator locator = {revision, revision->script,
                           .op = &revision->fragment->query->operators[number]};
    if (rewrite_is_hint(join, remedy)) {
        for (Side side = LEFT; side < SIDES; side++) {
            Columns key = revision_key_columns(&locator.op->join, side);
            revision_locate_hint(revision, locator.op->inputs[side], &key,
                                 &locator.text.inputs[side]);
        }
        return locator.text;
    }
    find_key(&locator, LEFT);
    find_key(&locator, RIGHT);
    /* The rewrites take a NULL key to have no partner. */
    if (!locator.text.inputs[LEFT].table.name || !locator.text.inputs[RIGHT].table.name ||
        join_matches_nulls(&locator.op->join) || rewrite_has_own_names(revision->script->sql)) {
        return (JoinText){0};
    }
    find_whole_join(&locator);
    if (remedy->kind == REMEDY_SALT) {
        find_salts(&locator, join, remedy);
    }
    return locator.text;
}
