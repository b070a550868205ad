/* What every step from SQL to operators works with. The first failure wins: after it statements do
 * nothing and steps hand on harmless stand-ins, so that only a step's caller has to check. */
#pragma once

#include "datasets/duckdb/duck.h"
#include "kernels/base/region.h"

typedef struct {
    Region region;
    Duck *duck;
    const char *file;      /* that holds the query, for messages */
    size_t function_count; /* that we have defined */
    Error error;
} Session;

/* Starts DuckDB for a zeroed session, and returns the SQL in the file. Close it even if it fails.
 */
const char *session_open(Session *session, const char *path, int threads, uint64_t memory_bytes);
void session_close(Session *session);

static inline bool session_failed(const Session *session) {
    return session->error.status != STATUS_OK;
}

/* Fails with a message about the query. */
void session_fail(Session *session, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Fails, naming a construct that cannot be run. */
void session_refuse(Session *session, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The names of our own tables start with "=", which none of the user's can. */
void session_run(Session *session, const char *sql);

/* A result that is to be read with session_next, and closed. */
DuckRows session_query(Session *session, const char *sql);
bool session_next(Session *session, DuckRows *rows);

/* The first value of a result of text; NULL if that is NULL, or after a failure. */
const char *session_text(Session *session, const char *sql);

#define SESSION_FUNCTION "skewbench_function_"

/* Lets SQL call a function of a text, and returns its name, which starts with the above. */
const char *session_define(Session *session, DuckTextFunction *function, const void *context);

/* Whether DuckDB takes the SELECT for valid. That it does not is no failure. */
bool session_binds(Session *session, const char *select);

/* Between these DuckDB compares a text with a number, if the SELECT is not valid otherwise. */
void session_begin_free_casts(Session *session, const char *select);
void session_end_free_casts(Session *session);

typedef struct {
    const char *name, *type;
} Heading;

typedef LIST(Heading) Headings;

/* The columns that a SELECT would give. It is not run. */
Headings session_describe(Session *session, const char *select);
