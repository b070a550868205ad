/* Greenplum 6 and later, and Cloudberry. The node is gp_segment_id. */
#include "datasets/databases/hashes/postgres_hash.h"
#include "kernels/base/numbers.h"

/* Lamping and Veach's jump consistent hash. The order of the operations decides the rounding. */
static uint32_t jump(uint64_t hash, uint32_t segments) {
    int64_t segment = 0;
    for (int64_t next = 0; next < segments;) {
        segment = next;
        hash = hash * 2862933555777941757U + 1;
        next = (int64_t)((double)(segment + 1) * (0x1p31 / (double)(int64_t)((hash >> 33) + 1)));
    }
    return (uint32_t)segment;
}

static uint32_t segment_of(StoredKey key, uint32_t segments) {
    uint32_t hash = 0;
    for (const Datum *part = key.parts; part < key.parts + key.count; part++) {
        hash = rotate_left(hash, 1) ^ (part->is_null ? 0 : postgres_hash32(part));
    }
    return jump(hash, segments);
}

const Database database_greenplum = {"Greenplum", "segment", .node = segment_of};
