/* PostgreSQL's hash of a value, which Greenplum, GaussDB and Citus have inherited. */
#pragma once

#include "datasets/databases/database.h"

/* The extended hash. With a seed of 0, its low half is the plain one. */
uint64_t postgres_hash(const Datum *value, uint64_t seed);

static inline uint32_t postgres_hash32(const Datum *value) {
    return (uint32_t)postgres_hash(value, 0);
}
