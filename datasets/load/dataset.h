/* The two tables of a join, and the way back from their keys to what the user wrote. */
#pragma once

#include "datasets/databases/database.h"
#include "datasets/databases/stored_column.h"
#include "datasets/keys/dictionary.h"
#include "datasets/keys/key.h"
#include "mpi/relation/table.h"

/* A key's text is its parts, each ended by a zero byte, in the spelling of their readings. */
typedef struct {
    size_t parts;
    KeyReading readings[SIDES][MAX_KEY_PARTS];
    bool is_number[MAX_KEY_PARTS];
    bool is_integer; /* a single 64-bit integer, which is its own key */

    /* The key as the database has it, if that places the rows. */
    const DatabaseChoice *database;
    StoredColumn columns[MAX_KEY_PARTS];
    uint32_t nodes;
} KeyShape;

/* The names and notes are on the first rank only. */
typedef struct {
    Table tables[SIDES];
    KeyShape shape;
    KeyPlacement placement; /* the tables point to it, so a dataset stays where it is */
    NodeNote node_note;
    Strings node_names; /* none if they are the numbers from 0 */
    bool has_null_keys;
    bool is_estimate; /* from statistics; the dictionary has the keys that they name, even integers
                       */
    bool has_unlisted_keys; /* a histogram has only the most frequent, so the rest are made up */
    Dictionary dictionary;
    double encode_seconds; /* to make text and composite keys exact; 0 for integer keys */
    Strings table_names, key_columns[SIDES];
    Strings notes;          /* what was assumed, and what looks wrong */
    Text first_keys[SIDES]; /* as written, to show when nothing matches */
    Text histogram_hint;    /* set if a table looks like a histogram but was not read as one */
} Dataset;

/* The key that lies where the database puts the value with this text. */
uint64_t key_shape_carry_node(const KeyShape *shape, const Value *parts, const char *text,
                              uint64_t key);

/* Adds the text of a key with these parts, and returns the key as it is before the dictionary. */
static inline uint64_t key_shape_spell(const KeyShape *shape, Side side, const Value *parts,
                                       Text *scratch, Text *text) {
    KeyParts key = {0};
    size_t start = text->length;
    for (size_t part = 0; part < shape->parts; part++) {
        Span spelling;
        key_parts_add(&key,
                      key_of_value(&shape->readings[side][part], &parts[part], scratch, &spelling),
                      parts[part].is_null);
        text_add(text, spelling.data, spelling.length);
        text_add(text, "", 1);
    }
    return shape->database && key.has_value
               ? key_shape_carry_node(shape, parts, text->data + start, key_of_parts(key))
               : key_of_parts(key);
}

/* Has the database place the keys, once the shape has its columns. `choice` may be NULL. */
void dataset_place(Dataset *dataset, const DatabaseChoice *choice, uint32_t nodes);

#define UNNAMED_VALUE "(unnamed)"

/* The texts of these distinct keys; the caller frees each and the array. Where an estimate has made
 * up a key, each part is UNNAMED_VALUE. Collective. */
Text *dataset_key_texts(const Dataset *dataset, const Cluster *cluster, const uint64_t *keys,
                        size_t count);

/* The key with these parts. False if no row can have it. Collective. */
bool dataset_find_key(const Dataset *dataset, const Cluster *cluster, char *const *parts,
                      uint64_t *key);

void dataset_free(Dataset *dataset);
