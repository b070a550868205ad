/* The databases that --database names, and where each puts a row. To add one, write a file that
 * defines its Database, and add its name to the list. */
#pragma once

#include "kernels/base/text.h"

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

/* A column's type, as far as a hash depends on it. The last stands for numeric, timestamp, uuid and
 * the like, whose hashes we do not have. */
typedef enum { TYPE_INT4, TYPE_INT8, TYPE_TEXT, TYPE_DATE, TYPE_OTHER } StoredType;

/* ClickHouse's sharding expression. */
typedef enum { SHARDING_UNSAID, SHARDING_PLAIN, SHARDING_INT_HASH, SHARDING_CITY_HASH } Sharding;

/* By their numbers. Each list ends with NULL. */
extern const char *const database_names[], *const stored_type_names[], *const sharding_names[];

/* One column of one row. */
typedef struct {
    StoredType type;
    bool is_null;
    int64_t number; /* an integer, or a date's days since 1970 */
    Span text;
} Datum;

/* A row's distribution key. */
typedef struct {
    const Datum *parts;
    size_t count;
    Sharding sharding;
} StoredKey;

typedef struct {
    const char *title;     /* as its makers write it */
    const char *node_word; /* what it calls a node */

    /* The key's node, from 0. Both are NULL where the hash is not published. */
    uint32_t (*node)(StoredKey key, uint32_t nodes);
    /* Optional: why it would not place a key of these types, or of these NULLs, as `node` does. */
    const char *(*objection)(StoredKey key);
} Database;

#define DECLARE_DATABASE(name) extern const Database database_##name;
EACH_DATABASE(DECLARE_DATABASE)

/* By DatabaseId; NULL for NO_DATABASE. */
extern const Database *const databases[DATABASES];

typedef struct {
    Span column; /* as given: a name or a position, perhaps after TABLE and a point */
    StoredType type;
} DeclaredType;

/* What --database, --sharding and --column-type say. Zeroed, rows lie by our own hash. */
typedef struct {
    DatabaseId id;
    Sharding sharding;
    DeclaredType *declared;
    size_t declared_count;
} DatabaseChoice;
