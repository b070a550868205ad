#include "datasets/profile/key_profile.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/rows/key_hash.h"
#include "mpi/relation/evenness.h"

#include <math.h>
#include <stdlib.h>

const char *const verdict_names[] = {"suitable", "skewed", "unsuitable"};

void key_profile_start(KeyProfile *profile, Layout layout, size_t memory, size_t share_count) {
    key_profile_free(profile);
    profile->layout = profile->is_placement ? (Layout){layout.nodes, layout.nodes} : layout;
    profile->node_rows = memory_new(layout.nodes, sizeof(uint64_t));
    profile->shares = memory_new(share_count, sizeof(ValueShare));
    profile->share_count = share_count;
    for (ValueShare *share = profile->shares; share < profile->shares + share_count; share++) {
        share->counts = value_counts_open(memory / share_count);
        share->node_rows = memory_aligned(2 * sizeof(uint64_t) * layout.nodes);
        memset(share->node_rows, 0, 2 * sizeof(uint64_t) * layout.nodes);
        share->node_bytes = share->node_rows + layout.nodes;
    }
    profile->rows = profile->bytes = profile->nulls = 0;
}

static inline bool outranks(uint64_t key, uint64_t rows, const TopValue *other) {
    return rows > other->rows || (rows == other->rows && (int64_t)key < (int64_t)other->key);
}

/* Returns the value's place in the list. It has no text there if it is new. */
static TopValue *rank_value(TopValue *top, uint64_t key, uint64_t rows) {
    size_t at = 0;
    while (at < TOP_VALUES - 1 && top[at].rows && top[at].key != key) {
        at++;
    }
    if (!top[at].rows || top[at].key != key) {
        free(top[at].text.data);
        top[at] = (TopValue){.key = key};
    }
    top[at].rows = rows;
    for (; at > 0 && outranks(key, rows, &top[at - 1]); at--) {
        TopValue passed = top[at - 1];
        top[at - 1] = top[at];
        top[at] = passed;
    }
    return &top[at];
}

enum { GROUP = 1024, AHEAD = 32 };

/* Some rows that are in one share. */
typedef struct {
    size_t count;
    uint32_t rows[GROUP];
    uint64_t keys[GROUP + AHEAD];
} Group;

static void fill_group(Group *group, KeyRows rows, size_t first, size_t share, size_t share_count) {
    Picker shares = {PASS_FACTOR, (uint32_t)share_count};
    size_t end = min_u64(first + GROUP, rows.count);
    size_t count = 0;
    if (share_count == 1 && !rows.weights) {
        for (; count < end - first; count++) {
            group->rows[count] = (uint32_t)(first + count);
        }
        memcpy(group->keys, rows.keys + first, count * sizeof(uint64_t));
    }
    for (size_t row = first + count; row < end; row++) {
        group->rows[count] = (uint32_t)row;
        group->keys[count] = rows.keys[row];
        count += (key_pick(shares, rows.keys[row]) == share) & (!rows.weights || rows.weights[row]);
    }
    group->count = count;
    memset(group->keys + count, 0, AHEAD * sizeof(uint64_t));
}

static void place_group(const KeyProfile *profile, const Group *group, KeyRows rows,
                        uint64_t *restrict node_rows, uint64_t *restrict node_bytes) {
    Layout layout = profile->layout;
    for (size_t i = 0, count = group->count; i < count; i++) {
        size_t row = group->rows[i];
        uint64_t key = group->keys[i];
        uint32_t node = rows.place ? rows.place(rows.context, profile, row)
                                   : node_of_key(key, layout.partitions);
        node = layout.partitions > layout.nodes ? node % layout.nodes : node;
        node_rows[node] += rows.weights ? rows.weights[row] : 1;
        node_bytes[node] += rows.bytes ? rows.bytes[row] : 0;
    }
}

/* Lists the places in the group, and the counts so far, of the values that may be among the
 * commonest. Returns how many. */
static size_t count_group(ValueShare *share, const Group *group, const uint64_t *weights,
                          uint32_t *contenders, uint64_t *totals) {
    ValueCounts counts = share->counts;
    TopValue last = share->top[TOP_VALUES - 1];
    size_t found = 0;
    for (size_t i = 0; i < AHEAD; i++) {
        value_counts_prefetch(&counts, group->keys[i]);
    }
    for (size_t i = 0, count = group->count; i < count; i++) {
        value_counts_prefetch(&counts, group->keys[i + AHEAD]);
        uint64_t total =
            value_counts_add(&counts, group->keys[i], weights ? weights[group->rows[i]] : 1);
        contenders[found] = (uint32_t)i;
        totals[found] = total;
        found += total >= last.rows;
    }
    share->counts = counts;
    return found;
}

/* A value's last row has its full count, and going backwards spares its others the trouble. */
static void rank_group(TopValue *top, const Group *group, const uint32_t *contenders,
                       const uint64_t *totals, size_t count) {
    for (size_t i = count; i-- > 0;) {
        uint64_t key = group->keys[contenders[i]];
        if (!outranks(key, totals[i], &top[TOP_VALUES - 1])) {
            continue;
        }
        bool is_listed = false;
        for (size_t at = 0; at < TOP_VALUES; at++) {
            is_listed |= (top[at].key == key) & (top[at].rows >= totals[i]);
        }
        if (!is_listed) {
            TopValue *value = rank_value(top, key, totals[i]);
            value->newcomer = value->text.data ? 0 : group->rows[contenders[i]] + (size_t)1;
        }
    }
}

/* A value is spelled only if it is still in the list after the rows that brought it there. */
static void spell_newcomers(const KeyProfile *profile, TopValue *top, const KeyRows *rows) {
    for (size_t at = 0; at < TOP_VALUES; at++) {
        if (top[at].newcomer) {
            rows->spell(rows->context, profile, top[at].newcomer - 1, &top[at].text);
            top[at].newcomer = 0;
        }
    }
}

void key_profile_add(KeyProfile *profile, size_t share, const KeyRows *rows) {
    ValueShare own = profile->shares[share];
    Group group;
    uint32_t contenders[GROUP];
    uint64_t totals[GROUP];
    for (size_t first = 0; first < rows->count; first += GROUP) {
        fill_group(&group, *rows, first, share, profile->share_count);
        place_group(profile, &group, *rows, own.node_rows, own.node_bytes);
        size_t count = count_group(&own, &group, rows->weights, contenders, totals);
        rank_group(own.top, &group, contenders, totals, count);
    }
    spell_newcomers(profile, own.top, rows);
    profile->shares[share] = own;
}

static void free_shares(KeyProfile *profile) {
    for (size_t i = 0; i < profile->share_count; i++) {
        ValueShare *share = &profile->shares[i];
        for (size_t at = 0; at < TOP_VALUES; at++) {
            free(share->top[at].text.data);
        }
        value_counts_close(&share->counts);
        free(share->node_rows);
    }
    free(profile->shares);
    profile->shares = NULL;
    profile->share_count = 0;
}

/* Returns the number of values. */
static uint64_t merge_shares(KeyProfile *profile) {
    uint64_t values = 0;
    profile->is_exact = true;
    profile->node_bytes =
        profile->row_bytes > 0 ? memory_new(profile->layout.nodes, sizeof(uint64_t)) : NULL;
    for (size_t i = 0; i < profile->share_count; i++) {
        ValueShare *share = &profile->shares[i];
        values += value_counts_distinct(&share->counts);
        profile->is_exact &= value_counts_are_exact(&share->counts);
        for (uint32_t node = 0; node < profile->layout.nodes; node++) {
            profile->node_rows[node] += share->node_rows[node];
            profile->rows += share->node_rows[node];
            if (profile->node_bytes) {
                profile->node_bytes[node] += share->node_bytes[node];
                profile->bytes += share->node_bytes[node];
            }
        }
        for (TopValue *value = share->top; value < share->top + TOP_VALUES && value->rows;
             value++) {
            if (outranks(value->key, value->rows, &profile->top[TOP_VALUES - 1])) {
                rank_value(profile->top, value->key, value->rows)->text = value->text;
                value->text = (Text){0};
            }
        }
    }
    free_shares(profile);
    return min_u64(values, profile->rows);
}

Evenness evenness_of(const uint64_t *node_rows, uint32_t nodes, uint32_t partitions) {
    double total = 0;
    double most = 0;
    for (uint32_t node = 0; node < nodes; node++) {
        total += (double)node_rows[node];
        most = fmax(most, (double)node_rows[node]);
    }
    Evenness evenness = {0};
    double mean = total / nodes;
    double squares = 0;
    for (uint32_t node = 0; node < nodes; node++) {
        double rows = (double)node_rows[node];
        uint32_t held = partitions / nodes + (node < partitions % nodes);
        double due = total * held / partitions;
        squares += (rows - mean) * (rows - mean);
        evenness.empty_nodes += rows == 0;
        evenness.off_nodes += fabs(rows - mean) > mean / 10;
        evenness.is_uneven |= evenness_deviates(rows, due, nodes, REPORTING_TOLERANCE);
    }
    if (total > 0) {
        evenness.skew_coefficient = nodes > 1 ? 100 * sqrt(squares / (nodes - 1)) / mean : 0;
        evenness.idle_fraction = 1 - mean / most;
    }
    return evenness;
}

/* AnalyticDB's rule. NULL hashes like any other value, so here it counts as one. */
static Verdict verdict_of(const KeyProfile *profile, uint64_t values) {
    uint64_t partitions = max_u64(profile->layout.partitions, 1);
    if (profile->is_placement) {
        return profile->evenness.is_uneven ? VERDICT_SKEWED : VERDICT_SUITABLE;
    }
    if (values < partitions) {
        return VERDICT_UNSUITABLE;
    }
    return profile->top[0].rows > profile->rows / partitions ? VERDICT_SKEWED : VERDICT_SUITABLE;
}

static bool has_null_value(const KeyProfile *profile) {
    return profile->column_count == 1 && profile->nulls > 0;
}

void key_profile_finish(KeyProfile *profile) {
    profile->distinct = merge_shares(profile) - has_null_value(profile);
    key_profile_judge(profile);
}

uint64_t key_profile_most_bytes(const KeyProfile *profile) {
    uint64_t most = 0;
    for (uint32_t node = 0; profile->node_bytes && node < profile->layout.nodes; node++) {
        most = max_u64(most, profile->node_bytes[node]);
    }
    return most;
}

/* Bytes fall a row at a time, so chance is judged in rows of the size that holds most of them. */
static bool has_uneven_bytes(const KeyProfile *profile) {
    Layout layout = profile->layout;
    double most = (double)key_profile_most_bytes(profile);
    double due = (double)profile->bytes * (double)divide_up(layout.partitions, layout.nodes) /
                 layout.partitions;
    return most > due && evenness_deviates(most / profile->row_bytes, due / profile->row_bytes,
                                           layout.nodes, REPORTING_TOLERANCE);
}

double key_profile_load(const KeyProfile *profile) {
    double by_rows = 1 / (1 - profile->evenness.idle_fraction);
    return profile->has_uneven_bytes
               ? fmax(by_rows, (double)key_profile_most_bytes(profile) * profile->layout.nodes /
                                   (double)profile->bytes)
               : by_rows;
}

void key_profile_judge(KeyProfile *profile) {
    uint64_t values = profile->distinct + has_null_value(profile);
    profile->has_uneven_bytes = has_uneven_bytes(profile);
    Layout layout = profile->layout;
    profile->evenness = evenness_of(profile->node_rows, layout.nodes, layout.partitions);
    profile->verdict = verdict_of(profile, values);
    bool is_too_small_to_tell =
        profile->verdict == VERDICT_UNSUITABLE
            ? 2 * values >= profile->rows
            : !evenness_deviates((double)profile->top[0].rows,
                                 (double)profile->rows / layout.partitions, layout.partitions, 0);
    profile->is_good = !profile->evenness.is_uneven && !profile->has_uneven_bytes &&
                       (profile->verdict == VERDICT_SUITABLE || is_too_small_to_tell);
}

void key_profile_free(KeyProfile *profile) {
    for (size_t i = 0; i < TOP_VALUES; i++) {
        free(profile->top[i].text.data);
        profile->top[i] = (TopValue){0};
    }
    free_shares(profile);
    strings_free(&profile->node_names);
    free(profile->node_rows);
    free(profile->node_bytes);
    profile->node_rows = profile->node_bytes = NULL;
}
