/* DuckDB's C library, loaded when it is first needed. It is 60 MB, so commands that do without it
 * should not wait for it, and builds should not depend on it. Its C interface is stable, and the
 * part that we call is declared here. Only this folder includes this file. */
#pragma once

#include "datasets/duckdb/duck.h"

typedef struct DuckApiConfig DuckApiConfig;
typedef struct DuckApiDatabase DuckApiDatabase;
typedef struct DuckApiConnection DuckApiConnection;
typedef struct DuckApiStatement DuckApiStatement;
typedef struct DuckApiPending DuckApiPending;
typedef struct DuckApiChunk DuckApiChunk;
typedef struct DuckApiVector DuckApiVector;
typedef struct DuckApiType DuckApiType;
typedef struct DuckApiAppender DuckApiAppender;
typedef struct DuckApiFunction DuckApiFunction;
typedef struct DuckApiCall DuckApiCall;
typedef void DuckApiBody(DuckApiCall *call, DuckApiChunk *arguments, DuckApiVector *result);

typedef struct {
    uint64_t opaque[6];
} DuckApiResult;

/* A function that returns an int for its success returns 0 when it succeeded. */
#define DUCK_API_FUNCTIONS(F)                                                                      \
    F(int, create_config, DuckApiConfig **)                                                        \
    F(int, set_config, DuckApiConfig *, const char *, const char *)                                \
    F(void, destroy_config, DuckApiConfig **)                                                      \
    F(int, open_ext, const char *, DuckApiDatabase **, DuckApiConfig *, char **)                   \
    F(void, close, DuckApiDatabase **)                                                             \
    F(int, connect, DuckApiDatabase *, DuckApiConnection **)                                       \
    F(void, disconnect, DuckApiConnection **)                                                      \
    F(void, free, void *)                                                                          \
    F(int, prepare, DuckApiConnection *, const char *, DuckApiStatement **)                        \
    F(const char *, prepare_error, DuckApiStatement *)                                             \
    F(void, destroy_prepare, DuckApiStatement **)                                                  \
    F(int, pending_prepared_streaming, DuckApiStatement *, DuckApiPending **)                      \
    F(const char *, pending_error, DuckApiPending *)                                               \
    F(int, execute_pending, DuckApiPending *, DuckApiResult *)                                     \
    F(void, destroy_pending, DuckApiPending **)                                                    \
    F(const char *, result_error, DuckApiResult *)                                                 \
    F(void, destroy_result, DuckApiResult *)                                                       \
    F(uint64_t, column_count, DuckApiResult *)                                                     \
    F(const char *, column_name, DuckApiResult *, uint64_t)                                        \
    F(DuckApiType *, column_logical_type, DuckApiResult *, uint64_t)                               \
    F(int, get_type_id, DuckApiType *)                                                             \
    F(uint8_t, decimal_scale, DuckApiType *)                                                       \
    F(int, decimal_internal_type, DuckApiType *)                                                   \
    F(void, destroy_logical_type, DuckApiType **)                                                  \
    F(DuckApiChunk *, fetch_chunk, DuckApiResult)                                                  \
    F(DuckApiChunk *, create_data_chunk, DuckApiType **, uint64_t)                                 \
    F(uint64_t, data_chunk_get_size, DuckApiChunk *)                                               \
    F(void, data_chunk_set_size, DuckApiChunk *, uint64_t)                                         \
    F(DuckApiVector *, data_chunk_get_vector, DuckApiChunk *, uint64_t)                            \
    F(void, data_chunk_reset, DuckApiChunk *)                                                      \
    F(void, destroy_data_chunk, DuckApiChunk **)                                                   \
    F(uint64_t, vector_size, void)                                                                 \
    F(void *, vector_get_data, DuckApiVector *)                                                    \
    F(uint64_t *, vector_get_validity, DuckApiVector *)                                            \
    F(void, vector_ensure_validity_writable, DuckApiVector *)                                      \
    F(void, vector_assign_string_element_len, DuckApiVector *, uint64_t, const char *, uint64_t)   \
    F(int, appender_create, DuckApiConnection *, const char *, const char *, DuckApiAppender **)   \
    F(uint64_t, appender_column_count, DuckApiAppender *)                                          \
    F(DuckApiType *, appender_column_type, DuckApiAppender *, uint64_t)                            \
    F(int, append_data_chunk, DuckApiAppender *, DuckApiChunk *)                                   \
    F(int, appender_close, DuckApiAppender *)                                                      \
    F(const char *, appender_error, DuckApiAppender *)                                             \
    F(int, appender_destroy, DuckApiAppender **)                                                   \
    F(DuckApiType *, create_logical_type, int)                                                     \
    F(DuckApiFunction *, create_scalar_function, void)                                             \
    F(void, scalar_function_set_name, DuckApiFunction *, const char *)                             \
    F(void, scalar_function_add_parameter, DuckApiFunction *, DuckApiType *)                       \
    F(void, scalar_function_set_return_type, DuckApiFunction *, DuckApiType *)                     \
    F(void, scalar_function_set_special_handling, DuckApiFunction *)                               \
    F(void, scalar_function_set_extra_info, DuckApiFunction *, void *, void (*)(void *))           \
    F(void, scalar_function_set_function, DuckApiFunction *, DuckApiBody *)                        \
    F(void *, scalar_function_get_extra_info, DuckApiCall *)                                       \
    F(int, register_scalar_function, DuckApiConnection *, DuckApiFunction *)                       \
    F(void, destroy_scalar_function, DuckApiFunction **)

typedef struct {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it makes a declaration */
#define DUCK_API_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
    DUCK_API_FUNCTIONS(DUCK_API_MEMBER)
#undef DUCK_API_MEMBER
} DuckApi;

/* Each member is the library's function of that name after "duckdb_". */
extern DuckApi duck_api;

/* Fills `duck_api`, or says that `needed_by` needs the library and how to add it. */
Status duck_api_load(const char *needed_by, Error *error);

struct Duck {
    DuckApiDatabase *database; /* its own only in the one that duck_open gave */
    DuckApiConnection *connection;
    bool owns_database;
};

/* Records DuckDB's `message` on one line, without the SQL that it quotes, which is ours. */
Status duck_api_failure(const char *message, Error *error);

/* A column of that type, without a name or values. */
DuckColumn duck_column_of(DuckApiType *type);
