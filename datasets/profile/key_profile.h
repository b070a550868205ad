/* What storing a table by one candidate key would do. */
#pragma once

#include "datasets/load/dataset.h"
#include "datasets/profile/value_counts.h"

/* How evenly rows lie on nodes. */
typedef struct {
    uint32_t empty_nodes;
    uint32_t off_nodes;      /* more than 10% from the mean over all nodes, empty ones included */
    double skew_coefficient; /* Greenplum's: 100 x sample standard deviation / mean */
    double idle_fraction;    /* Greenplum's: 1 - mean / max */
    bool is_uneven;          /* some node is over 10% from its due, by more than chance explains */
} Evenness;

/* A node's due is its share of `partitions` dealt out in turn, so that a poor partition count is
 * not blamed on the key. Without partitions, pass `nodes` again. */
Evenness evenness_of(const uint64_t *node_rows, uint32_t nodes, uint32_t partitions);

/* Rows hash to partitions, and partitions are dealt to nodes in turn. */
typedef struct {
    uint32_t nodes, partitions;
} Layout;

enum { TOP_VALUES = 5 };

typedef struct {
    uint64_t key, rows;
    Text text;       /* without data for NULL */
    size_t newcomer; /* until it is spelled: one more than a row that has it */
} TopValue;

/* The counts of a share of a key's values, which one thread adds to at a time. */
typedef struct {
    ValueCounts counts;
    uint64_t *node_rows, *node_bytes;
    TopValue top[TOP_VALUES];
} ValueShare;

typedef enum { VERDICT_SUITABLE, VERDICT_SKEWED, VERDICT_UNSUITABLE } Verdict;

extern const char *const verdict_names[];

typedef struct {
    size_t columns[MAX_KEY_PARTS];
    size_t column_count;
    bool is_placement; /* no candidate, but the column that says where each row really is */
    bool has_text;     /* some column is not numeric */

    Layout layout;
    NodeNote node_note;
    Strings node_names; /* none if they are the numbers from 0 */
    ValueShare *shares;
    size_t share_count;
    uint64_t nulls;   /* the caller counts them: a key is NULL if any part is */
    double row_bytes; /* and sets this: the size of the row that the average byte is in, or 0 */

    /* Set by key_profile_finish. */
    uint64_t *node_rows;
    uint64_t *node_bytes; /* NULL if the rows' sizes are not known */
    uint64_t rows, bytes;
    TopValue top[TOP_VALUES]; /* the commonest first, then by key; unused ones have no rows */
    uint64_t distinct;        /* NULL aside */
    bool is_exact;

    /* Set by key_profile_judge. */
    Evenness evenness;
    bool has_uneven_bytes;
    Verdict verdict;
    bool is_good; /* suitable and even, or too small to tell */
} KeyProfile;

/* Some rows, as one key sees them. */
typedef struct {
    size_t count;
    const uint64_t *keys;
    const uint64_t *weights; /* NULL if each is 1 */
    /* A row's partition, or its node in a placement. NULL for our own hash of its key. */
    uint32_t (*place)(const void *context, const KeyProfile *profile, size_t row);
    void (*spell)(const void *context, const KeyProfile *profile, size_t row, Text *text);
    const void *context;
    const uint32_t *bytes; /* of each row; may be NULL */
} KeyRows;

/* The columns are set already. The count of shares is a power of two. */
void key_profile_start(KeyProfile *profile, Layout layout, size_t memory, size_t share_count);

/* Counts those of the rows whose values are in this share. Their order makes no difference while
 * the counts are exact. */
void key_profile_add(KeyProfile *profile, size_t share, const KeyRows *rows);

/* Merges the shares, and judges the key. */
void key_profile_finish(KeyProfile *profile);

/* From the counts alone, which may also be a database's estimates. */
void key_profile_judge(KeyProfile *profile);

/* Of any node; 0 if the rows' sizes are not known. */
uint64_t key_profile_most_bytes(const KeyProfile *profile);

/* The fullest node's rows over an even share; or its bytes, where those are uneven and more so. */
double key_profile_load(const KeyProfile *profile);

void key_profile_free(KeyProfile *profile);
