/* Greenplum 6 and later, and Cloudberry. The node is gp_segment_id. */
#include "datasets/databases/hashes/postgres_hash.h"
#include "kernels/base/numbers.h"

/* One step of Lamping and Veach's jump consistent hash: the segment that the key would move to from
 * this one, if there were that many. The order of the operations decides the rounding. */
static inline int64_t jump(uint64_t *hash, uint32_t segment) {
    *hash = *hash * 2862933555777941757U + 1;
    return (int64_t)((double)(segment + 1) * (0x1p31 / (double)(int64_t)((*hash >> 33) + 1)));
}

static uint32_t segment_of(StoredKey key, uint32_t segments) {
    uint32_t hash = 0;
    for (const Datum *part = key.parts; part < key.parts + key.count; part++) {
        hash = rotate_left(hash, 1) ^ (part->is_null ? 0 : postgres_hash32(part));
    }
    uint64_t state = hash;
    uint32_t segment = 0;
    for (int64_t next = 0; next < segments; next = jump(&state, segment)) {
        segment = (uint32_t)next;
    }
    return segment;
}

/* No branch predicts how often a key jumps, so all the keys that still do take each step together.
 */
static void place_integers(StoredType type, Sharding sharding, Batch batch, uint32_t segments,
                           uint32_t *places) {
    (void)type, (void)sharding;
    uint64_t states[BATCH_ROOM];
    uint32_t jumping[BATCH_ROOM];
    for (size_t i = 0; i < batch.count; i++) {
        states[i] = postgres_hash32(&(Datum){TYPE_INT8, .number = (int64_t)batch.rows[i].key});
        jumping[i] = (uint32_t)i;
        places[i] = 0;
    }
    for (size_t count = batch.count, kept = 0; count; count = kept, kept = 0) {
        for (size_t at = 0; at < count; at++) {
            uint32_t i = jumping[kept] = jumping[at];
            int64_t next = jump(&states[i], places[i]);
            places[i] += ((uint32_t)next - places[i]) & -(uint32_t)(next < segments);
            kept += next + 1 < segments;
        }
    }
}

const Database database_greenplum = {"Greenplum", "segment", .node = segment_of,
                                     .place_integers = place_integers, .truncates_division = true};
