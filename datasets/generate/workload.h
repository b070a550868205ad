/* The generated tables. A row is a pure function of its id and the seed, so the tables are the same
 * for any number of ranks and threads. */
#pragma once

#include "datasets/generate/zipf.h"
#include "kernels/base/status.h"
#include "mpi/relation/table.h"

/* How key numbers 1..N become keys. */
typedef enum {
    KEYS_SPARSE,  /* spread over 64 bits */
    KEYS_DENSE,   /* as they are */
    KEYS_STRIDED, /* times 2^32 */
    KEYS_SORTED,  /* as they are, with the rows in key order */
} KeyStyle;

/* What a user may change in the shape of a workload's keys. */
typedef enum {
    KNOB_ZIPF,
    KNOB_RIGHT_ZIPF,
    KNOB_HOT_COUNT,
    KNOB_HOT_SHARE,
    KNOB_MATCH_RATE,
    KNOB_NULL_SHARE,
    KNOBS,
} Knob;

/* As in options and in the names of benchmarks. */
extern const char *const knob_names[KNOBS];

enum { MOST_HOT_KEYS = 1 << 24, MOST_WIDTH = 4096 };

typedef struct Generator Generator;
typedef struct KeyRule KeyRule;

typedef struct {
    const char *name;
    const KeyRule *keys[SIDES];
    uint64_t rows[SIDES];
    double exponent; /* negative if the workload has no Zipf keys */
    JoinType type;
    Storage left_storage;
    KeyStyle style;
    bool has_nulls, is_half_null;
    unsigned knobs; /* a bit for each Knob that it has */

    uint32_t payload_bytes[SIDES]; /* of a row, besides its key and id; a multiple of 8 */

    /* Set by workload_tune. */
    bool has_right_exponent;
    double right_exponent, hot_share, unmatched_share, null_share;
    uint64_t hot_count;
} Workload;

enum { WORKLOADS = 9 };
extern const Workload workloads[WORKLOADS];

/* NULL if there is none. */
const Workload *workload_named(const char *name);

/* The names of the workloads that have a knob, or of all for KNOBS. The list ends with NULL. */
const char *const *workload_names(Knob knob);

/* Turns the knobs whose values are not negative. The workload must have its sizes. */
Status workload_tune(Workload *workload, const double values[KNOBS], Error *error);

struct Generator {
    Workload workload; /* with the user's sizes, exponent and style */
    uint64_t key_count;
    uint64_t salts[SIDES], key_salt;
    Zipf zipfs[SIDES];
};

Generator generator_open(const Workload *workload, uint64_t seed);

/* The key with this number. */
uint64_t generator_spell(const Generator *generator, uint64_t number);

/* A row loses its partner by moving to a twin of its key, past all that the right table has. The
 * rows without a partner are thus as skewed as those with one. */
static inline uint64_t generator_twin(const Generator *generator, uint64_t number) {
    return number + 2 * generator->key_count;
}

/* Returns false if the key is NULL. It is then the one that the row would have had. */
bool generator_key(const Generator *generator, Side side, uint64_t id, uint64_t *key);

/* Writes a row's payload: letters, so that it can stand in a file as it is. */
void generator_payload(const Generator *generator, Side side, uint64_t id, void *payload);
