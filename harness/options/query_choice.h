/* The query that a command line names: a built-in one, or the user's SQL. */
#pragma once

#include "datasets/queries/builtin.h"
#include "harness/options/request.h"
#include "harness/options/sql_options.h"

/* Starts zeroed. */
typedef struct {
    const char *name;            /* as given; NULL for SQL */
    const BuiltinQuery *builtin; /* once resolved */
    double scale;                /* negative if not given */
    SqlOptions sql;
} QueryChoice;

/* --scale alone, and that with the options for SQL and for the request's seed and strategies. */
void query_choice_add_scale_option(QueryChoice *choice, Options *options);
void query_choice_add_options(QueryChoice *choice, Request *request, Options *options);

/* Takes the name from the operands, unless it is set. Fills in the request too. */
Status query_choice_resolve(QueryChoice *choice, Request *request, const Options *options,
                            Error *error);
void query_choice_free(QueryChoice *choice);

/* Of a built-in query. */
Status query_choice_data(const QueryChoice *choice, uint64_t seed, BuiltinData *data, Error *error);

/* The query's own name, and that of one of its benchmarks. The caller frees them. */
char *query_choice_name(const QueryChoice *choice);
char *query_choice_benchmark_name(const QueryChoice *choice, const Request *request,
                                  const Strategy *strategy, uint32_t nodes, int threads);
