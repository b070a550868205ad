/* A ClickHouse Distributed table whose shards have equal weights. Unless --sharding says otherwise,
 * its expression is cityHash64, the only one that takes every key. */
#include "datasets/databases/database.h"

static uint64_t int_hash(uint64_t bits) {
    bits ^= 0x4cf2d2baae6da887U;
    bits = (bits ^ bits >> 33) * 0xff51afd7ed558ccdU;
    bits = (bits ^ bits >> 33) * 0xc4ceb9fe1a85ec53U;
    return bits ^ bits >> 33;
}

static uint64_t unsigned_bits(const Datum *value) {
    return value->type == TYPE_INT8 ? (uint64_t)value->number : (uint32_t)value->number;
}

static uint64_t fold(uint64_t hash, uint64_t next) {
    static const uint64_t FACTOR = 0x9ddfea08eb382d69U;
    uint64_t first = (hash ^ next) * FACTOR;
    uint64_t second = (next ^ first ^ first >> 47) * FACTOR;
    return (second ^ second >> 47) * FACTOR;
}

/* Of a number, cityHash64 is no CityHash. For a text and for NULL our own hash stands in. */
static uint64_t city_hash(const Datum *value) {
    return value->is_null             ? 0
           : value->type == TYPE_TEXT ? span_hash(value->text)
                                      : int_hash(unsigned_bits(value));
}

static uint32_t shard_of(StoredKey key, uint32_t shards) {
    const Datum *first = key.parts;
    bool is_one_number = key.count == 1 && !first->is_null && first->type != TYPE_TEXT;
    if (is_one_number && key.sharding == SHARDING_PLAIN) {
        return (uint32_t)(unsigned_bits(first) % shards);
    }
    if (is_one_number && key.sharding == SHARDING_INT_HASH) {
        return (uint32_t)(int_hash((uint64_t)first->number) % shards);
    }
    uint64_t hash = city_hash(first);
    for (size_t part = 1; part < key.count; part++) {
        hash = fold(hash, city_hash(&key.parts[part]));
    }
    return (uint32_t)(hash % shards);
}

static const char *objection(StoredKey key) {
    if (key.count > 1 && (key.sharding == SHARDING_PLAIN || key.sharding == SHARDING_INT_HASH)) {
        return "only cityHash64 takes several columns";
    }
    for (const Datum *part = key.parts; part < key.parts + key.count; part++) {
        if (part->type == TYPE_TEXT) {
            return "ClickHouse's hash of strings is not covered";
        }
        if (part->type == TYPE_DATE && key.sharding == SHARDING_PLAIN) {
            return "ClickHouse does not shard by a bare date";
        }
        if (part->is_null) {
            return "ClickHouse refuses NULL in a sharding key";
        }
    }
    return NULL;
}

DEFINE_INTEGER_PLACER(place_integers, shard_of)

const Database database_clickhouse = {"ClickHouse",
                                      "shard",
                                      .node = shard_of,
                                      .place_integers = place_integers,
                                      .objection = objection,
                                      .first_node = 1,
                                      .joins_as_written = true};
