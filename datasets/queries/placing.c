/* A database's placement of a query's rows: the hash with which each scan is stored, and each join
 * and aggregate exchanges. */
#include "datasets/queries/loaded_query.h"

#include "datasets/databases/node_labels.h"
#include "datasets/databases/stored_column.h"
#include "datasets/load/dataset.h"

_Static_assert((int)MAX_GROUP_COLUMNS <= MAX_KEY_PARTS && (int)MAX_JOIN_KEYS <= MAX_KEY_PARTS,
               "any operator's key is one that a database can hash");

/* The columns of an operator's key, word by word. Only a join's two sides differ. Grouping sets
 * have none, as each database numbers them in its own way and hashes that number too. */
static Columns key_words(const Operator *op, Side side) {
    Columns words = {0};
    if (op->kind != OPERATOR_JOIN) {
        return op->kind == OPERATOR_SCAN       ? op->scan.stored_by
               : op->aggregation.set_count > 1 ? words
                                               : op->aggregation.groups;
    }
    for (; words.count < op->join.key_count; words.count++) {
        words.items[words.count] = op->join.keys[words.count].columns[side];
    }
    return words;
}

/* The same, value by value. */
static Columns key_values(const Operator *op, Side side, const WordForm *forms) {
    Columns words = key_words(op, side);
    Columns values = {0};
    for (size_t i = 0; i < words.count; i += forms[words.items[i]].is_wide ? 2 : 1) {
        values.items[values.count++] = words.items[i];
    }
    return values;
}

Columns query_hashed_columns(const Query *query) {
    Columns all = {0};
    for (size_t number = 0; number < query->operator_count; number++) {
        Columns words = key_words(&query->operators[number], LEFT);
        columns_add_all(&all, &words);
    }
    return all;
}

static void settle_join(const Query *query, const Join *join, StoredColumn *columns, Error *error) {
    for (const JoinKey *key = join->keys; key < join->keys + join->key_count; key++) {
        StoredColumn sides[] = {columns[key->columns[LEFT]], columns[key->columns[RIGHT]]};
        if (!stored_columns_meet(sides, &(StoredColumn){0})) {
            error_set(error, STATUS_BAD_INPUT,
                      "of %s and %s only one is text; --column-type gives them one type",
                      query->column_names[key->columns[LEFT]],
                      query->column_names[key->columns[RIGHT]]);
        }
        columns[key->columns[LEFT]] = sides[LEFT];
        columns[key->columns[RIGHT]] = sides[RIGHT];
    }
}

static void settle_results(const Aggregation *aggregation, StoredColumn *columns) {
    for (size_t i = 0; i < aggregation->aggregate_count; i++) {
        const Aggregate *aggregate = &aggregation->aggregates[i];
        columns[aggregate->result.low] =
            aggregate->function > FUNCTION_SUM
                ? columns[aggregate->argument.low]
                : (StoredColumn){.type =
                                     aggregate->function == FUNCTION_SUM ? TYPE_OTHER : TYPE_INT8};
    }
}

Status query_settle_types(const Query *query, StoredColumn *columns, Error *error) {
    /* A round hands a type at least one join further. */
    for (size_t round = 0; round < query->operator_count; round++) {
        for (size_t number = 0; number < query->operator_count; number++) {
            const Operator *op = &query->operators[number];
            if (op->kind == OPERATOR_JOIN) {
                settle_join(query, &op->join, columns, error);
            } else if (op->kind == OPERATOR_AGGREGATE) {
                settle_results(&op->aggregation, columns);
            }
        }
    }
    return error->status;
}

/* `padded` are the columns that an outer join below may have made NULL. */
static NodeNote note_of_key(const DatabaseChoice *choice, const Query *query, const Operator *op,
                            const StoredColumn *columns, const WordForm *forms,
                            const Columns *padded) {
    const Columns key[] = {key_values(op, LEFT, forms), key_values(op, RIGHT, forms)};
    StoredColumn parts[MAX_KEY_PARTS];
    const char *names[MAX_KEY_PARTS];
    for (size_t part = 0; part < key[LEFT].count; part++) {
        Column left = key[LEFT].items[part], right = key[RIGHT].items[part];
        stored_columns_meet((StoredColumn[]){columns[left], columns[right]}, &parts[part]);
        parts[part].has_nulls |= columns_have(padded, left) || columns_have(padded, right);
        names[part] = query->column_names[left];
    }
    return node_note_of(choice, parts, names, key[LEFT].count);
}

NodeNote query_node_note(const DatabaseChoice *choice, const Query *query,
                         const StoredColumn *columns, const WordForm *forms) {
    NodeNote note = node_note_of(choice, NULL, NULL, 0);
    Columns padded = {0};
    for (const Operator *op = query->operators; op < query->operators + query->operator_count;
         op++) {
        node_note_merge(&note, note_of_key(choice, query, op, columns, forms, &padded));
        if (op->kind == OPERATOR_AGGREGATE && op->aggregation.set_count > 1) {
            node_note_merge(&note, node_note_inexact("%s's hash of grouping sets is not covered.",
                                                     databases[choice->id]->title));
        }
        for (Side side = LEFT; op->kind == OPERATOR_JOIN && side < SIDES; side++) {
            Columns offered = query_columns(query, op->inputs[side]);
            columns_add_all(&padded, join_pads(&op->join, side) ? &offered : &padded);
        }
    }
    return note;
}

typedef struct {
    ColumnHash hash;
    const DatabaseChoice *choice;
    size_t count;
    WordForm parts[MAX_KEY_PARTS];
} KeyHash;

static int64_t whole_number(const WordForm *form, const Word *words) {
    Wide number = form->is_wide ? wide_of(words[1], words[0]) : words[0];
    for (int digit = 0; digit < form->scale; digit++) {
        number /= 10;
    }
    return (int64_t)number;
}

static Datum value_of(const WordForm *form, const Word *words, char room[LONGEST_SPELLING]) {
    /* An estimate asks where NULLs go by the key that a plain join gives them, which is no code. */
    bool is_code = form->coded || form->spell;
    if (words[0] == NULL_WORD || (is_code && words[0] == (Word)NULL_KEY)) {
        return (Datum){form->type, .is_null = true};
    }
    if (form->type == TYPE_OTHER) {
        return datum_standing_in((uint64_t)words[0]);
    }
    if (form->coded) {
        Datum value = form->coded[words[0] - 1];
        value.type = type_is_integer(form->type) ? form->type : value.type;
        return value;
    }
    if (form->spell) {
        Span text = {room, (size_t)(form->spell(room, words[0]) - room)};
        return stored_column_read_text(&(StoredColumn){.type = form->type}, text,
                                       (uint64_t)words[0]);
    }
    return datum_of_integer(form->type, whole_number(form, words), room);
}

static uint32_t node_of_words(const ColumnHash *hash, const Word *words, uint32_t nodes) {
    const KeyHash *key = (const KeyHash *)hash;
    Datum values[MAX_KEY_PARTS];
    char rooms[MAX_KEY_PARTS][LONGEST_SPELLING];
    for (size_t part = 0; part < key->count; words += key->parts[part++].is_wide ? 2 : 1) {
        values[part] = value_of(&key->parts[part], words, rooms[part]);
    }
    return database_node(key->choice, values, key->count, nodes);
}

static void place_words(const PlacementFunction *function, Batch batch, uint32_t nodes,
                        uint32_t *places) {
    const KeyHash *key = (const KeyHash *)function;
    if (type_is_integer(key->parts->type) && !key->parts->coded && !key->parts->scale) {
        database_place_integers(key->choice, key->parts->type, (uint64_t)NULL_WORD, batch, nodes,
                                places);
        return;
    }
    for (size_t i = 0; i < batch.count; i++) {
        places[i] = node_of_words(&key->hash, &(Word){(Word)batch.rows[i].key}, nodes);
    }
}

static const ColumnHash *hash_of(QueryPlacing *placing, const DatabaseChoice *choice,
                                 const Operator *op, const WordForm *forms) {
    const Columns key[] = {key_values(op, LEFT, forms), key_values(op, RIGHT, forms)};
    if (key[LEFT].count == 0) {
        return NULL;
    }
    bool has_widths =
        node_depends_on_width(choice, &(StoredColumn){TYPE_INT4, .has_negatives = true});
    KeyHash *hash = region_new(&placing->memory, sizeof *hash);
    *hash = (KeyHash){{{place_words}, .node = node_of_words}, choice, .count = key[LEFT].count};
    for (size_t part = 0; part < hash->count; part++) {
        WordForm *form = &hash->parts[part];
        *form = forms[key[LEFT].items[part]];
        form->type = stored_type_in_common(form->type, forms[key[RIGHT].items[part]].type);
        form->type = form->type == TYPE_INT4 && !has_widths ? TYPE_INT8 : form->type;
        hash->hash.types = hash_mix(hash->hash.types + form->type) | 1;
    }
    return &hash->hash;
}

void query_placing_choose(QueryPlacing *placing, const DatabaseChoice *choice, const Query *query,
                          const WordForm *forms, uint32_t nodes) {
    placing->node_names = node_names(NULL, choice, nodes);
    for (size_t number = 0; database_places(choice) && nodes > 1 && number < query->operator_count;
         number++) {
        placing->hashes[number] = hash_of(placing, choice, &query->operators[number], forms);
    }
}

void query_placing_free(QueryPlacing *placing) {
    strings_free(&placing->node_names);
    region_free(&placing->memory);
}
