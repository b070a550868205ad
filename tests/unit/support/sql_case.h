/* Runs SQL through the translator and the executor, in this process alone. */
#pragma once

#include "datasets/sql/request.h"
#include "mpi/plan/strategy.h"

/* Writes the SQL to the request's path. Returns the result as CSV, or NULL; the caller frees it. */
char *sql_case_run_on(const SqlRequest *request, const char *sql, uint32_t nodes,
                      const Strategy *strategy, Error *error);

/* An answer ends with a newline, and part of a message does not. */
typedef struct {
    const char *sql, *expected;
} Example;

#define T "k,x,s\n1,10,a\n2,20,b\n2,,\"\"\n,40,\n"
#define U "k,y\n2,0.50\n3,1.25\n,2.00\n"

/* Runs each on the tables t and u, which are given as CSV. */
void sql_case_check(const char *t, const char *u, KeyType key_type, const Example *examples,
                    size_t count);

static inline char *sql_case_run(const SqlRequest *request, const char *sql, Error *error) {
    return sql_case_run_on(request, sql, 1, &strategy_redistribute, error);
}
