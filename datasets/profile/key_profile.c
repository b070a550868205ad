#include "datasets/profile/key_profile.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/relation/evenness.h"

#include <stdlib.h>

const char *const verdict_names[] = {"suitable", "skewed", "unsuitable"};

void key_profile_start(KeyProfile *profile, Layout layout, size_t memory) {
    key_profile_free(profile);
    profile->layout = profile->is_placement ? (Layout){layout.nodes, layout.nodes} : layout;
    profile->node_rows = memory_new(layout.nodes, sizeof(uint64_t));
    profile->counts = value_counts_open(memory);
    profile->rows = profile->nulls = 0;
}

/* A value is spelled only when it enters the list, which few ever do. */
static void rank_value(KeyProfile *profile, const KeyRows *rows, size_t row, uint64_t total) {
    TopValue *top = profile->top;
    size_t at = 0;
    while (at < TOP_VALUES - 1 && top[at].rows && top[at].hash != rows->hashes[row]) {
        at++;
    }
    if (!top[at].rows || top[at].hash != rows->hashes[row]) {
        free(top[at].text.data);
        top[at] = (TopValue){.hash = rows->hashes[row]};
        rows->spell(rows->context, profile, row, &top[at].text);
    }
    top[at].rows = total;
    for (; at > 0 && top[at - 1].rows < total; at--) {
        TopValue passed = top[at - 1];
        top[at - 1] = top[at];
        top[at] = passed;
    }
}

void key_profile_add(KeyProfile *profile, const KeyRows *rows) {
    enum { ROWS_AHEAD = 16 };
    Layout layout = profile->layout;
    for (size_t i = 0; i < rows->count; i++) {
        uint64_t later = rows->hashes[min_u64(i + ROWS_AHEAD, rows->count - 1)];
        __builtin_prefetch(&profile->counts.slots[later & profile->counts.mask]);
        uint64_t weight = rows->weights[i];
        uint32_t node = profile->is_placement
                            ? rows->nodes[i]
                            : hash_pick(rows->hashes[i], layout.partitions) % layout.nodes;
        profile->node_rows[node] += weight;
        profile->rows += weight;
        profile->nulls += rows->nulls[i] ? weight : 0;
        uint64_t total = value_counts_add(&profile->counts, rows->hashes[i], weight);
        if (total > profile->top[TOP_VALUES - 1].rows) {
            rank_value(profile, rows, i, total);
        }
    }
}

/* AnalyticDB's rule. NULL hashes like any other value, so here it counts as one. */
static Verdict verdict_of(const KeyProfile *profile, uint64_t values) {
    uint32_t partitions = profile->layout.partitions;
    if (profile->is_placement) {
        return profile->evenness.is_uneven ? VERDICT_SKEWED : VERDICT_SUITABLE;
    }
    if (values < partitions) {
        return VERDICT_UNSUITABLE;
    }
    return profile->top[0].rows > profile->rows / partitions ? VERDICT_SKEWED : VERDICT_SUITABLE;
}

void key_profile_finish(KeyProfile *profile) {
    uint64_t values = min_u64(value_counts_distinct(&profile->counts), profile->rows);
    profile->distinct = values - (profile->column_count == 1 && profile->nulls > 0);
    profile->is_exact = value_counts_are_exact(&profile->counts);
    value_counts_close(&profile->counts);
    Layout layout = profile->layout;
    profile->evenness = evenness_of(profile->node_rows, layout.nodes, layout.partitions);
    profile->verdict = verdict_of(profile, values);
    bool is_too_small_to_tell =
        profile->verdict == VERDICT_UNSUITABLE
            ? 2 * values >= profile->rows
            : !is_off_due((double)profile->top[0].rows, (double)profile->rows / layout.partitions,
                          layout.partitions, 0);
    profile->is_good = !profile->evenness.is_uneven &&
                       (profile->verdict == VERDICT_SUITABLE || is_too_small_to_tell);
}

void key_profile_free(KeyProfile *profile) {
    for (size_t i = 0; i < TOP_VALUES; i++) {
        free(profile->top[i].text.data);
        profile->top[i] = (TopValue){0};
    }
    value_counts_close(&profile->counts);
    free(profile->node_rows);
    profile->node_rows = NULL;
}
