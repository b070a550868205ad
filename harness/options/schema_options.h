/* The options of `inspect` that are about several tables, or their statistics. */
#pragma once

#include "harness/host/claims.h"
#include "harness/options/file_options.h"

static const uint64_t USUAL_LIMIT = UINT64_MAX;

typedef struct {
    Names tables, stored_by, columns, joins;
    const char *sql_path;
    uint64_t replicate_limit; /* in rows, or USUAL_LIMIT */
    StatisticsOptions statistics;
} SchemaRequest;

void schema_request_add_options(SchemaRequest *request, Options *options);
void schema_request_claim_inputs(const SchemaRequest *request, const Options *options,
                                 Claims *claims);

static inline bool schema_request_has_joins(const SchemaRequest *request) {
    return request->joins.count || request->sql_path;
}

/* The file of --table number `at`, if that is NAME=PATH; otherwise NULL. */
const char *schema_request_path(const SchemaRequest *request, const Options *options, size_t at);
