/* PostgreSQL's hash partitions, all of one MODULUS. The node is the REMAINDER. */
#include "datasets/databases/hashes/postgres_hash.h"

static const uint64_t PARTITION_SEED = 0x7a5b22367996dcfdU;

static uint32_t partition_of(StoredKey key, uint32_t modulus) {
    uint64_t hash = 0;
    for (const Datum *part = key.parts; part < key.parts + key.count; part++) {
        if (!part->is_null) {
            hash ^= postgres_hash(part, PARTITION_SEED) + 0x49a0f4dd15e5a8e3U + (hash << 54) +
                    (hash >> 7);
        }
    }
    return (uint32_t)(hash % modulus);
}

DEFINE_INTEGER_PLACER(place_integers, partition_of)

const Database database_postgres = {"PostgreSQL", "partition", .node = partition_of,
                                    .place_integers = place_integers, .truncates_division = true};
