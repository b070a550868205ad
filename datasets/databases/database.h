/* The databases that --database names, and where each puts a row. To add one, write a file in
 * hashes/ that defines its Database, and add its name to the list. */
#pragma once

#include "kernels/base/text.h"
#include "kernels/rows/batch.h"
#include "mpi/relation/placement.h"

#define EACH_DATABASE(X)                                                                           \
    X(greenplum)                                                                                   \
    X(gaussdb)                                                                                     \
    X(citus)                                                                                       \
    X(postgres)                                                                                    \
    X(spark)                                                                                       \
    X(clickhouse)                                                                                  \
    X(analyticdb)

#define NUMBER_DATABASE(name) DATABASE_##name,
typedef enum { NO_DATABASE, EACH_DATABASE(NUMBER_DATABASE) DATABASES } DatabaseId;

/* A column's type, as far as a hash depends on it. TYPE_OTHER stands for numeric, timestamp, uuid
 * and the like, whose hashes we do not have. */
typedef enum { TYPE_INT4, TYPE_INT8, TYPE_TEXT, TYPE_DATE, TYPE_OTHER, TYPE_UNSAID } StoredType;

static inline bool type_is_integer(StoredType type) {
    return type == TYPE_INT4 || type == TYPE_INT8;
}

/* ClickHouse's sharding expression. */
typedef enum { SHARDING_UNSAID, SHARDING_PLAIN, SHARDING_INT_HASH, SHARDING_CITY_HASH } Sharding;

/* By their numbers. Each list ends with NULL, which for the types is at TYPE_OTHER. */
extern const char *const database_names[], *const stored_type_names[], *const sharding_names[];

/* PostgreSQL counts days from 2000. */
enum { POSTGRES_EPOCH_DAYS = 10957 };

/* One column of one row. */
typedef struct {
    StoredType type;
    bool is_null;
    int64_t number; /* an integer, or a date's days since 1970 */
    Span text;
} Datum;

/* A stand-in for a value that we cannot hash as the database does. Equal values still share a node,
 * and different ones spread evenly. */
static inline Datum datum_standing_in(uint64_t key) {
    return (Datum){TYPE_INT8, .number = (int64_t)hash_mix(key)};
}

/* A row's distribution key. */
typedef struct {
    const Datum *parts;
    size_t count;
    Sharding sharding;
} StoredKey;

/* Each row's node, where its key is one integer of this type and is not NULL. */
typedef void IntegerPlacer(StoredType type, Sharding sharding, Batch batch, uint32_t nodes,
                           uint32_t *places);

/* Defines one from a Database's `node`. An exchange spends much of its time here, so that function
 * is compiled into the loop, once for each type. */
#define DEFINE_INTEGER_PLACER(name, node)                                                          \
    __attribute__((flatten)) static void name(StoredType type, Sharding sharding, Batch batch,     \
                                              uint32_t nodes, uint32_t *places) {                  \
        for (size_t i = 0; i < batch.count; i++) {                                                 \
            int64_t number = (int64_t)batch.rows[i].key;                                           \
            places[i] =                                                                            \
                type == TYPE_INT4                                                                  \
                    ? node((StoredKey){&(Datum){TYPE_INT4, .number = number}, 1, sharding}, nodes) \
                    : node((StoredKey){&(Datum){TYPE_INT8, .number = number}, 1, sharding},        \
                           nodes);                                                                 \
        }                                                                                          \
    }

typedef struct {
    const char *title;     /* as its makers write it */
    const char *node_word; /* what it calls a node */

    /* The key's node, from 0. Both are NULL where the hash is not published. */
    uint32_t (*node)(StoredKey key, uint32_t nodes);
    IntegerPlacer *place_integers; /* agrees with `node` */
    /* Optional: why `node` is not exact for a key with these types or NULLs. */
    const char *(*objection)(StoredKey key);

    uint32_t first_node;     /* the number that it gives its first */
    const char *date_rival;  /* optional: another type that a column of dates often has there */
    bool truncates_division; /* there 7 / 2 is 3 */
    bool joins_as_written;   /* which table it sends depends on the order of the text */
} Database;

#define DECLARE_DATABASE(name) extern const Database database_##name;
EACH_DATABASE(DECLARE_DATABASE)

/* By DatabaseId; NULL for NO_DATABASE. */
extern const Database *const databases[DATABASES];

typedef struct {
    Span column; /* as given: a name or a position, perhaps after TABLE and a point */
    StoredType type;
    bool is_met; /* some table has been found to have the column */
} DeclaredType;

/* What --database, --sharding and --column-type say. Zeroed, rows lie by our own hash. */
typedef struct {
    DatabaseId id;
    Sharding sharding;
    DeclaredType *declared;
    size_t declared_count;
} DatabaseChoice;

/* Spark's names for what decides how it runs a join. */
#define SPARK_BROADCAST_THRESHOLD "spark.sql.autoBroadcastJoinThreshold"
#define SPARK_SPLIT_FACTOR "spark.sql.adaptive.skewJoin.skewedPartitionFactor"
#define SPARK_SPLIT_THRESHOLD "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes"
#define SPARK_SPLIT_SIZE "spark.sql.adaptive.advisoryPartitionSizeInBytes"

/* Here and below, `choice` may be NULL. */
static inline bool database_is_named(const DatabaseChoice *choice) {
    return choice && choice->id != NO_DATABASE;
}

/* Whether rows lie by a database's hash rather than ours. */
static inline bool database_places(const DatabaseChoice *choice) {
    return database_is_named(choice) && databases[choice->id]->node;
}

/* The node of a key, in a database that places. */
static inline uint32_t database_node(const DatabaseChoice *choice, const Datum *parts, size_t count,
                                     uint32_t nodes) {
    return databases[choice->id]->node((StoredKey){parts, count, choice->sharding}, nodes);
}

/* The same for a batch of keys of an integer type, in which `null_key` stands for NULL. */
void database_place_integers(const DatabaseChoice *choice, StoredType type, uint64_t null_key,
                             Batch batch, uint32_t nodes, uint32_t *places);

/* key_placement.c: a database's placement of a join's keys, for its tables and its exchange.
 *
 * An integer is its own key, so the database's hash is taken of it whenever a row is routed. Any
 * other key is only a hash of its value, and is chosen at load time to carry its node
 * (key_on_node). */

typedef struct {
    PlacementFunction function;
    const DatabaseChoice *choice;
    StoredType type; /* of keys that are integers, or TYPE_UNSAID if they carry their node */
    size_t parts;
} KeyPlacement;

KeyPlacement key_placement_of(const DatabaseChoice *choice, StoredType type, size_t parts);

/* What a table is to be placed by: ours, if the placement is zeroed or its database has no hash. */
static inline const PlacementFunction *key_placement_function(const KeyPlacement *placement) {
    return database_places(placement->choice) ? &placement->function : &placement_hash;
}
