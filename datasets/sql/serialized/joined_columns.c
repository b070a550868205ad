/* Makes an equality of two tables' columns match the keys that `join` would match. */
#include "datasets/sql/serialized/reader.h"

#include "datasets/load/load.h"
#include "datasets/values/vocabulary.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>

typedef struct {
    const SqlTable *table;
    const SqlColumn *column;
    const char *label, *type_name;
    SqlType type;
} KeyColumn;

static bool is_type(const KeyColumn *key, const char *names) {
    return span_matches_any(span_of(key->type_name), names);
}

static bool is_exact_number(const KeyColumn *key) {
    return key->type.is_number && !is_type(key, "boolean");
}

/* Its values mean the same whatever they are joined to. */
static bool is_plain_number(const KeyColumn *key) {
    const Typing *typing = key->column->typing;
    return is_exact_number(key) &&
           (!typing ||
            (!typing->seen.others && !typing->seen.has_fractions && !typing->seen.respells));
}

/* Most joins are on integers, and deciding takes another reading of both files. */
static bool needs_decision(const KeyColumn *left, const KeyColumn *right, KeyType key_type) {
    bool are_declared_alike = !left->column->typing && !right->column->typing &&
                              strcmp(left->type_name, right->type_name) == 0 &&
                              !(key_type == KEY_TYPE_LOOSE && is_type(left, "varchar|blob"));
    bool are_plain =
        is_plain_number(left) && is_plain_number(right) && left->type.scale == right->type.scale;
    return !are_declared_alike && !are_plain;
}

/* Whether casting both to one type keeps every digit. */
static bool numbers_fit_one_type(const KeyColumn keys[SIDES], const KeyMatch *match) {
    enum { DOUBLE_DIGITS = 15, INT64_DIGITS = 19, DECIMAL_DIGITS = 38 };
    bool fit = true;
    for (Side side = LEFT; side < SIDES; side++) {
        const ColumnType *seen = &match->types[side];
        const KeyColumn *other = &keys[other_side(side)];
        if (is_type(&keys[side], "double")) {
            fit &= is_exact_number(other) && !keys[side].column->typing;
        } else if (is_type(other, "double")) {
            fit &= is_exact_number(&keys[side]) && seen->lengths.most <= DOUBLE_DIGITS &&
                   seen->zigzags >> 53 == 0;
        } else {
            uint64_t digits =
                max_u64(seen->lengths.most, INT64_DIGITS) + (uint64_t)other->type.scale;
            fit &= is_exact_number(&keys[side]) &&
                   (other->type.scale <= keys[side].type.scale || digits <= DECIMAL_DIGITS);
        }
    }
    return fit;
}

/* Whether SQL's equality matches the same keys. The columns then stay as they are, so that a table
 * which is stored by one is still known to be. */
static bool equality_agrees(const KeyColumn keys[SIDES], const KeyMatch *match, KeyType key_type) {
    static const char LOCAL_TIMES[] = "date|timestamp|timestamp_*";
    const KeyColumn *left = &keys[LEFT], *right = &keys[RIGHT];
    if (left->column->question || right->column->question) {
        return false;
    }
    if (is_exact_number(left) || is_exact_number(right)) {
        return numbers_fit_one_type(keys, match) && match->readings[LEFT].kind == KIND_NUMBER &&
               !((match->types[LEFT].quirks | match->types[RIGHT].quirks) & QUIRK_AFFIX);
    }
    if (is_type(left, LOCAL_TIMES) && is_type(right, LOCAL_TIMES)) {
        return true;
    }
    if (strcmp(left->type_name, right->type_name) != 0) {
        return false;
    }
    if (is_type(left, "varchar")) {
        return !left->column->is_respelled && !right->column->is_respelled &&
               match->readings[LEFT].kind == KIND_TEXT && !match->readings[LEFT].normalization;
    }
    return is_type(left, "boolean") ? key_type != KEY_TYPE_STRICT : !is_type(left, "double|blob");
}

static Status decide(const SqlRequest *request, const KeyColumn keys[SIDES], KeyMatch *match,
                     Error *error) {
    FileSide files[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        const KeyColumn *key = &keys[side];
        files[side] =
            (FileSide){key->table->path, key->column->in_file, .options = key->table->options};
        files[side].options.side = "";
        match->types[side].is_text = key->column->typing && key->column->typing->seen.is_text;
    }
    LoadRules rules = {request->key_type, 1,
                       request->memory_bytes ? request->memory_bytes : INT64_MAX,
                       .method = METHOD_EXACT};
    return load_key_match(files, &rules, match, error);
}

typedef struct {
    Span value, key; /* the key has no data if it is NULL */
} ValueKey;

typedef LIST(ValueKey) ValueKeys;

static int compare_values(const void *a, const void *b) {
    Span first = ((const ValueKey *)a)->value, second = ((const ValueKey *)b)->value;
    int order = memcmp(first.data, second.data, min_u64(first.length, second.length));
    return order ? order : (first.length > second.length) - (first.length < second.length);
}

/* A DuckTextFunction. */
static bool look_up_key(const void *context, Span *text, Text *scratch) {
    (void)scratch;
    const ValueKeys *all = context;
    const ValueKey *found = all->count ? bsearch(&(ValueKey){.value = *text}, all->items,
                                                 all->count, sizeof *found, compare_values)
                                       : NULL;
    *text = found ? found->key : (Span){0};
    return text->data != NULL;
}

static Span keep_span(Region *region, const DuckColumn *column, size_t row) {
    Span text = duck_text(column, row);
    return (Span){memcpy(region_new(region, text.length + 1), text.data, text.length), text.length};
}

/* A key comes from the file's spelling, but only the value passes through groupings and subqueries.
 * So this defines a function from a value's text to its key, and returns its name. */
static const char *define_key_function(Session *session, const KeyColumn *key,
                                       const char *spelling) {
    Region *region = &session->region;
    ValueKeys *all = region_new(region, sizeof *all);
    DuckRows rows = session_query(
        session,
        region_printf(region,
                      "SELECT v, min(k), count(DISTINCT [k]) > 1 OR v IS NULL, min(w) FROM (SELECT "
                      "CAST(%s AS VARCHAR) AS v, %s AS k, %s AS w FROM %s) GROUP BY v "
                      "HAVING count(k) > 0 ORDER BY v",
                      key->column->value, spelling, key->column->written, key->table->source));
    while (session_next(session, &rows)) {
        for (size_t row = 0; row < rows.count && !session_failed(session); row++) {
            if (duck_integer(&rows.columns[2], row)) {
                session_refuse(
                    session,
                    "a join on %s, which has several spellings of '%s' that the join keeps "
                    "apart; CAST the other key, or add --key-type text",
                    key->label, span_shown(duck_text(&rows.columns[3], row), 60).text);
            } else {
                LIST_ADD_IN(region, all,
                            {keep_span(region, &rows.columns[0], row),
                             keep_span(region, &rows.columns[1], row)});
            }
        }
    }
    duck_rows_close(&rows);
    return session_define(session, look_up_key, all);
}

static JoinedColumns find_or_decide(PlanReader *reader, const KeyColumn keys[SIDES]) {
    Session *session = reader->session;
    const SqlRequest *request = reader->source->request;
    JoinedColumns joined = {.columns = {keys[LEFT].column, keys[RIGHT].column}};
    for (size_t i = 0; i < reader->joined.count; i++) {
        if (memcmp(reader->joined.items[i].columns, joined.columns, sizeof joined.columns) == 0) {
            return reader->joined.items[i];
        }
    }
    KeyMatch match = {0};
    Error error = {0};
    if (decide(request, keys, &match, &error) != STATUS_OK) {
        error_set(&session->error, error.status, "%s: joining %s to %s: %s", session->file,
                  keys[LEFT].label, keys[RIGHT].label, error.message);
    } else if (!equality_agrees(keys, &match, request->key_type)) {
        for (Side side = LEFT; side < SIDES; side++) {
            joined.functions[side] =
                define_key_function(session, &keys[side],
                                    typing_spell(session, keys[side].column->written,
                                                 &match.types[side], &match.readings[side]));
        }
    }
    LIST_ADD_IN(reader->region, &reader->joined, joined);
    return joined;
}

bool joined_columns_match(PlanReader *reader, Expr sides[SIDES]) {
    KeyColumn keys[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        const LogicalColumn *column = sides[side].column;
        if (!column || !column->stored || session_failed(reader->session)) {
            return false;
        }
        keys[side] = (KeyColumn){column->mention->table, column->stored, column->label,
                                 column->type, sql_type_named(column->type)};
    }
    if (sides[LEFT].column->mention == sides[RIGHT].column->mention ||
        !needs_decision(&keys[LEFT], &keys[RIGHT], reader->source->request->key_type)) {
        return false;
    }
    JoinedColumns joined = find_or_decide(reader, keys);
    for (Side side = LEFT; side < SIDES && joined.functions[side]; side++) {
        sides[side] = (Expr){region_printf(reader->region, "%s(CAST(%s AS VARCHAR))",
                                           joined.functions[side], sides[side].sql),
                             sides[side].label, "VARCHAR", .keys = sides[side].values};
        reader->has_respelled = true;
    }
    return joined.functions[LEFT] != NULL;
}
