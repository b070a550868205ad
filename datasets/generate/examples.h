/* Single tables that replay the field cases of storage skew. Every value is an integer and a pure
 * function of its row; a date is YYYYMMDD. */
#pragma once

#include "datasets/generate/zipf.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *name;
    int64_t (*value)(const Zipf *stores, uint64_t id);
    bool is_date;
} ExampleColumn;

typedef struct {
    const char *name, *table;
    uint64_t rows;
    ExampleColumn columns[5]; /* ends with one that has no name */
} Example;

extern const Example example_greenplum, example_analyticdb;

/* What `value` takes. */
Zipf example_stores(void);
