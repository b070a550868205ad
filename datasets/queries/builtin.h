/* The built-in queries. Each is one file: its tables as functions of a row's number, its tree, and
 * the same query in SQL. They need no DuckDB. */
#pragma once

#include "datasets/generate/zipf.h"
#include "datasets/queries/loaded_query.h"
#include "kernels/base/text.h"
#include "mpi/query/modelled/frequencies.h"

enum { MOST_BUILTIN_TABLES = 4, MOST_BUILTIN_COLUMNS = 5 };

typedef struct {
    const char *name;
    Spelling *spell; /* NULL for an integer */
    bool is_unique;  /* modelled as the numbers from 1, each in one row */
} BuiltinColumn;

typedef struct BuiltinData BuiltinData;

typedef struct {
    const char *name;
    uint64_t rows; /* at scale 1; a table of a few hundred stays so at any scale */
    void (*make)(const BuiltinData *data, uint64_t number, Word *words);
    /* Optional: the distributions that `make` gives those columns that a KeyDistribution needs and
     * that are not unique. A table of few rows needs none. */
    void (*frequencies)(const BuiltinData *data, Frequencies *columns);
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
struct BuiltinData {
    const BuiltinQuery *builtin;
    uint64_t seed;
    size_t table_count;
    uint64_t rows[MOST_BUILTIN_TABLES];
    Zipf popularity[MOST_BUILTIN_TABLES]; /* of each table's rows */
    bool is_modelled;                     /* its tables have distributions, not rows */
    Zipf groups;                          /* one for each 32 rows of the first table */
    const DatabaseChoice *database;       /* optional: places the rows */
};

BuiltinData builtin_data(const BuiltinQuery *builtin, double scale, uint64_t seed);

/* The bytes of all its stored columns. */
uint64_t builtin_bytes(const BuiltinData *data);

/* Each rank makes its own nodes' rows. */
void builtin_load(const Cluster *cluster, const BuiltinData *data, uint32_t nodes,
                  LoadedQuery *loaded);

/* For the queries' files: */

/* One of `count` numbers from 0, for a row and one of its draws. */
static inline uint64_t builtin_draw(const BuiltinData *data, uint64_t number, uint64_t draw,
                                    uint64_t count) {
    return (uint64_t)(((unsigned __int128)hash_seeded(data->seed * 16 + draw, number) * count) >>
                      64);
}

/* The key, from 1 to `count`, that is at this place in popularity, from 0. The factor is a prime,
 * so hot keys lie apart and no two places share one. */
static inline Word builtin_key(uint64_t place, uint64_t count) {
    return (Word)((unsigned __int128)(place + 1) * 11400714819323198549U % count) + 1;
}

static inline Word builtin_zipf_key(const BuiltinData *data, uint64_t number, uint64_t draw,
                                    const Zipf *zipf) {
    return builtin_key(zipf_draw(zipf, hash_seeded(data->seed * 16 + draw, number)) - 1,
                       (uint64_t)zipf->ranks);
}

/* A column is named as "table.column". Each returns the new operator. A join's right input is a
 * table, by its number. */
size_t builder_join(QueryBuilder *builder, JoinType type, size_t left, const char *left_key,
                    size_t right, const char *right_key);
size_t builder_aggregate(QueryBuilder *builder, size_t input, const char *const *groups);

/* Both add to the latest operator. Groups and results are the query's outputs, in their order. */
void builder_pad(QueryBuilder *builder, const char *column, Word word);
void builder_result(QueryBuilder *builder, const char *name, Function function,
                    const char *argument);

/* column_frequencies.c: how often the built-in queries' columns have each value, for modelled
 * predictions. */

/* The distribution of `first` plus a builtin_draw. */
Frequencies frequencies_even(Word first, uint64_t count);

/* The distribution of a builtin_key that is one of the first `hot` for this share of the rows,
 * and uniform for the others. */
Frequencies frequencies_hot(uint64_t hot, double share, uint64_t count);

/* The distribution of builtin_zipf_key. */
Frequencies frequencies_zipf(const Zipf *zipf);
