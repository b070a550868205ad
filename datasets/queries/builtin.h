/* The built-in queries. Each is one file: the rules of its tables' columns, its tree, and
 * the same query in SQL. They need no DuckDB. */
#pragma once

#include "datasets/queries/column_rules.h"
#include "datasets/queries/loaded_query.h"
#include "kernels/base/text.h"

enum { MOST_BUILTIN_TABLES = 4, MOST_BUILTIN_COLUMNS = 5 };

typedef struct {
    const char *name;
    const ColumnRule *rule;
    uint64_t draw;
    Word first;
    /* How many words it can have: `count`, or else one for each `per` rows of the table `of`. */
    uint64_t count, per;
    size_t of;
    bool is_key;     /* `--keys sparse` spreads it */
    Spelling *spell; /* NULL for an integer */
} BuiltinColumn;

/* The members of a table's own key, of a key into another table, and of a column of even draws. */
#define PRIMARY_KEY .rule = &serial_column, .is_key = true
#define FOREIGN_KEY(by, table)                                                                     \
    .rule = &(by), .draw = (table), .per = 1, .of = (table), .is_key = true
#define UNIFORM(number, least, words)                                                              \
    .rule = &uniform_column, .draw = (number), .first = (least), .count = (words)

typedef struct {
    const char *name;
    uint64_t rows; /* at scale 1; a table of a few hundred stays so at any scale */
    BuiltinColumn columns[MOST_BUILTIN_COLUMNS + 1];

    /* Optional: the query reads an expression of the last column, which is stored in its place. */
    Word (*expression)(Word word);
    BuiltinColumn expression_column;
} BuiltinTable;

/* A query as it is put together. Its first operators are the scans of its tables, in order. */
typedef struct {
    Query *query;
    Spelling *spellings[MAX_QUERY_COLUMNS];
    const char *stored_names[MAX_QUERY_COLUMNS]; /* NULL for an expression or a result */
    ValueColumns results[MAX_QUERY_COLUMNS];
    size_t result_count;
} QueryBuilder;

typedef struct {
    const char *name;
    BuiltinTable tables[MOST_BUILTIN_TABLES + 1];
    void (*build)(QueryBuilder *builder);
    const char *sql;
} BuiltinQuery;

extern const BuiltinQuery builtin_gaussdb_count, builtin_clickhouse_cube, builtin_star,
    builtin_chain, builtin_groups;

/* Ends with NULL. */
const char *const *builtin_query_names(void);
const BuiltinQuery *builtin_query(int number);

/* A query's tables at some scale. */
typedef struct {
    const BuiltinQuery *builtin;
    size_t table_count;
    uint64_t rows[MOST_BUILTIN_TABLES];
    ColumnDomain domains[MOST_BUILTIN_TABLES][MOST_BUILTIN_COLUMNS];
    bool is_sparse;                 /* its keys are spread over 64 bits */
    bool is_modelled;               /* its tables have distributions, not rows */
    const DatabaseChoice *database; /* optional: places the rows */
} BuiltinData;

BuiltinData builtin_data(const BuiltinQuery *builtin, double scale, uint64_t seed);

/* The bytes of all its stored columns. */
uint64_t builtin_bytes(const BuiltinData *data);

/* A row of one of its tables, by its number from 0. */
void builtin_make_row(const BuiltinData *data, const BuiltinTable *table, uint64_t number,
                      Word *words);

/* Each rank makes its own nodes' rows. */
void builtin_load(const Cluster *cluster, const BuiltinData *data, uint32_t nodes,
                  LoadedQuery *loaded);

/* For the queries' files: */

/* A column is named as "table.column". Each returns the new operator. A join's right input is a
 * table, by its number. */
size_t builder_join(QueryBuilder *builder, JoinType type, size_t left, const char *left_key,
                    size_t right, const char *right_key);
size_t builder_aggregate(QueryBuilder *builder, size_t input, const char *const *groups);

/* Both add to the latest operator. Groups and results are the query's outputs, in their order. */
void builder_pad(QueryBuilder *builder, const char *column, Word word);
void builder_result(QueryBuilder *builder, const char *name, Function function,
                    const char *argument);
