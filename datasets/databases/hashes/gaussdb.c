/* GaussDB and openGauss, in a node group that has never been resized: it deals its buckets to the
 * datanodes in turn. */
#include "datasets/databases/hashes/postgres_hash.h"
#include "kernels/base/numbers.h"

enum { BUCKETS = 16384 };

static uint32_t datanode_of(StoredKey key, uint32_t datanodes) {
    uint32_t hash = 0;
    for (const Datum *part = key.parts; part < key.parts + key.count; part++) {
        hash = part->is_null ? hash : rotate_left(hash, 1) ^ postgres_hash32(part);
    }
    uint32_t magnitude = hash > INT32_MAX ? -hash : hash;
    return magnitude % BUCKETS % datanodes;
}

DEFINE_INTEGER_PLACER(place_integers, datanode_of)

const Database database_gaussdb = {"GaussDB", "datanode", .node = datanode_of,
                                   .place_integers = place_integers,
                                   .date_rival = "an Oracle-style DATE, which is a timestamp,"};
