/* A query as the user gives it. */
#pragma once

#include "datasets/databases/database.h"
#include "datasets/keys/reading.h"

typedef struct {
    const char *name, *path;
    const char *stored_by; /* optional: columns, "row-id", "round-robin" or "replicated" */
    const char *columns;   /* optional: names in place of the file's */
    FileOptions options;
} TableRequest;

typedef enum { JOIN_ORDER_OPTIMIZED, JOIN_ORDER_WRITTEN } JoinOrder;

typedef struct {
    const char *path; /* of the SQL */
    const TableRequest *tables;
    size_t table_count;
    KeyType key_type;
    int threads;
    uint64_t memory_bytes; /* for DuckDB; 0 for no limit */
    uint64_t answer_bytes; /* optional: a larger limit, while it works out its own answer */
    const DatabaseChoice *database; /* optional */
    JoinOrder join_order;
    bool predicts; /* so the result is not compared with DuckDB's own */
} SqlRequest;
