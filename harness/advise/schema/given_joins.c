/* The joins that --join and --sql name, and the keys that could make them local. */
#include "harness/advise/schema/given_tables.h"

#include "kernels/base/messages.h"

/* Bounds the candidate keys that a table inherits from its partners. Only joins on many columns in
 * many orders come near it. */
enum { MOST_KEYS_PASSED_ON = 128 };

KeyColumns given_joins_partner_key(const TableJoin *join, Side side, const KeyColumns *key) {
    KeyColumns partner = {.count = key->count};
    for (size_t part = 0; part < key->count; part++) {
        size_t at = 0;
        while (at < join->column_count && join->columns[side][at] != key->items[part]) {
            at++;
        }
        if (at == join->column_count) {
            return (KeyColumns){0};
        }
        partner.items[part] = join->columns[other_side(side)][at];
    }
    return partner;
}

/* Whether each of a's equalities is one of b's, where `side` of b stands for a's left. */
static bool is_within(const TableJoin *a, const TableJoin *b, Side side) {
    Side other = other_side(side);
    bool is_so = a->tables[LEFT] == b->tables[side] && a->tables[RIGHT] == b->tables[other];
    for (size_t i = 0; is_so && i < a->column_count; i++) {
        is_so = false;
        for (size_t at = 0; at < b->column_count; at++) {
            is_so |= a->columns[LEFT][i] == b->columns[side][at] &&
                     a->columns[RIGHT][i] == b->columns[other][at] &&
                     a->casts[LEFT][i] == b->casts[side][at] &&
                     a->casts[RIGHT][i] == b->casts[other][at];
        }
    }
    return is_so;
}

static bool are_the_same(const TableJoin *a, const TableJoin *b) {
    bool may_swap = a->type == JOIN_INNER || a->type == JOIN_FULL;
    return a->type == b->type && a->column_count == b->column_count &&
           (is_within(a, b, LEFT) || (may_swap && is_within(a, b, RIGHT)));
}

static void take_join(void *context, const TableJoin *join) {
    GivenTables *tables = context;
    GivenJoins *joins = &tables->joins;
    for (CountedJoin *known = joins->items; known < joins->items + joins->count; known++) {
        if (are_the_same(&known->join, join)) {
            known->times++;
            return;
        }
    }
    LIST_ADD_IN(&tables->region, joins, {*join, 1});
}

static void read_join(GivenTables *tables, const char *text, Error *error) {
    const char *equals = strchr(text, '=');
    if (!equals || strchr(equals + 1, '=')) {
        error_set(error, STATUS_BAD_INPUT, "--join takes TABLE.COLS=TABLE.COLS, not '%s'", text);
        return;
    }
    const Span written[SIDES] = {{text, (size_t)(equals - text)}, span_of(equals + 1)};
    KeyColumns keys[SIDES] = {0};
    TableJoin join = {.type = JOIN_INNER};
    for (Side side = LEFT; side < SIDES; side++) {
        join.tables[side] = given_tables_find_key(tables, written[side], &keys[side], error);
        memcpy(join.columns[side], keys[side].items, sizeof keys[side].items);
    }
    join.column_count = keys[LEFT].count;
    if (keys[LEFT].count != keys[RIGHT].count) {
        error_set(error, STATUS_BAD_INPUT, "--join %s: the two sides' columns must pair up", text);
    }
    if (error->status == STATUS_OK) {
        take_join(tables, &join);
    }
}

/* A join is local by all its columns, by any one of them, or by the part that is a table's key. */
static void add_own_keys(GivenTables *tables, const TableJoin *join, Side side, Error *error) {
    GivenTable *table = &tables->items[join->tables[side]];
    table->is_chosen = true;
    if (table->statistics) {
        table_statistics_need_rows(table->statistics, error);
    }
    key_list_add(&tables->region, &table->joined,
                 key_columns_of(join->columns[side], join->column_count));
    for (size_t part = 0; part < join->column_count; part++) {
        key_list_add(&tables->region, &table->joined,
                     key_columns_of(&join->columns[side][part], 1));
    }
    for (size_t i = 0; i < table->keys.count; i++) {
        if (given_joins_partner_key(join, side, &table->keys.items[i]).count) {
            key_list_add(&tables->region, &table->joined, table->keys.items[i]);
        }
    }
}

/* The order of a key's columns decides its hash, so a partner needs it in the same order. Returns
 * whether any was new. */
static bool pass_keys_on(GivenTables *tables, const TableJoin *join, Side side) {
    const KeyList *own = &tables->items[join->tables[side]].joined;
    KeyList *others = &tables->items[join->tables[other_side(side)]].joined;
    bool has_new = false;
    for (size_t i = 0; i < own->count && others->count < MOST_KEYS_PASSED_ON; i++) {
        KeyColumns partner = given_joins_partner_key(join, side, &own->items[i]);
        has_new |= partner.count && key_list_add(&tables->region, others, partner);
    }
    return has_new;
}

Status given_joins_read(GivenTables *tables, Error *error) {
    const InspectRequest *request = &tables->request;
    const GivenJoins *joins = &tables->joins;
    for (size_t i = 0; i < request->joins.count && error->status == STATUS_OK; i++) {
        read_join(tables, request->joins.items[i], error);
    }
    if (request->sql_path && error->status == STATUS_OK &&
        workload_joins_read(request->sql_path, &tables->names,
                            (JoinConsumer){take_join, tables, warn_once}, error) == STATUS_OK &&
        !joins->count) {
        error_set(error, STATUS_BAD_INPUT, "%s has no join on equal columns of the tables in %s",
                  source_name(request->sql_path), tables->names.source);
    }
    for (size_t i = 0; i < SIDES * joins->count; i++) {
        add_own_keys(tables, &joins->items[i / SIDES].join, (Side)(i % SIDES), error);
    }
    for (bool has_new = true; has_new;) {
        has_new = false;
        for (size_t i = 0; i < SIDES * joins->count; i++) {
            has_new |= pass_keys_on(tables, &joins->items[i / SIDES].join, (Side)(i % SIDES));
        }
    }
    return error->status;
}
