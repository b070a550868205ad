/* Citus. A node is one of a new table's shards, which own equal ranges of the signed hash. */
#include "datasets/databases/hashes/postgres_hash.h"
#include "kernels/base/numbers.h"

static uint32_t shard_of(StoredKey key, uint32_t shards) {
    uint64_t from_least = key.parts[0].is_null ? 0 : postgres_hash32(key.parts) ^ 0x80000000U;
    return (uint32_t)min_u64(from_least / (((uint64_t)1 << 32) / shards), shards - 1);
}

static const char *objection(StoredKey key) {
    return key.count > 1          ? "Citus distributes by one column"
           : key.parts[0].is_null ? "Citus refuses NULL in a distribution column"
                                  : NULL;
}

DEFINE_INTEGER_PLACER(place_integers, shard_of)

const Database database_citus = {"Citus",
                                 "shard",
                                 .node = shard_of,
                                 .place_integers = place_integers,
                                 .objection = objection,
                                 .truncates_division = true};
