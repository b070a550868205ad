/* Joins a rank's partitions with a plug-in's local join. A thread copies both sides of a partition
 * into arrays, in which a row's id is its position. The plug-in names the rows that match, and the
 * pairs and the unmatched rows of every join type follow from that. */
#include "kernels/join/local_join.h"

#include "include/skewbench.h"
#include "kernels/base/heartbeat.h"
#include "kernels/simd/loops.h"

#include <stdlib.h>

/* One side of a partition, by position. */
typedef struct {
    skewbench_row *rows;
    uint64_t *refs;
    uint8_t *matched;
    size_t count, capacity;
} CopiedRows;

enum { COPIED_ROW_BYTES = sizeof(skewbench_row) + sizeof(uint64_t) + sizeof(uint8_t) };

/* One for each thread. */
struct skewbench_output {
    LINE_ALIGNED uint64_t pairs[SIDES][BATCH_ROOM];
    size_t pair_count;
    PairConsumer consumer;
    CopiedRows sides[SIDES];
};

static void flush_pairs(skewbench_output *output) {
    pairs_push(output->consumer, LEFT, output->pairs[LEFT], output->pairs[RIGHT],
               output->pair_count);
    output->pair_count = 0;
    heartbeat();
}

/* Returns false if an id was never given out. Its pairs are then dropped, so verification fails. */
static bool mark_matched(const CopiedRows *side, const skewbench_row *rows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (rows[i].id >= side->count) {
            return false;
        }
        side->matched[rows[i].id] = true;
    }
    return true;
}

void skewbench_emit(skewbench_output *output, const skewbench_row *left, size_t left_count,
                    const skewbench_row *right, size_t right_count) {
    if (!left_count || !right_count || !mark_matched(&output->sides[LEFT], left, left_count) ||
        !mark_matched(&output->sides[RIGHT], right, right_count) || !output->consumer.take) {
        return;
    }
    for (size_t i = 0; i < left_count; i++) {
        for (size_t j = 0; j < right_count; j++) {
            output->pairs[LEFT][output->pair_count] = output->sides[LEFT].refs[left[i].id];
            output->pairs[RIGHT][output->pair_count] = output->sides[RIGHT].refs[right[j].id];
            if (++output->pair_count == BATCH_ROWS) {
                flush_pairs(output);
            }
        }
    }
}

/* Not memory_new, whose failure a thread of a team could not pass on. */
static bool make_room(CopiedRows *side, size_t rows) {
    if (rows > side->capacity || !side->rows) {
        free(side->rows);
        side->capacity = rows + rows / 8 + 1;
        side->rows = malloc(side->capacity * COPIED_ROW_BYTES);
    }
    return side->rows;
}

static bool copy_rows(CopiedRows *side, const Partition *partition) {
    if (!make_room(side, partition->rows)) {
        return false;
    }
    side->refs = (uint64_t *)(side->rows + side->capacity);
    side->matched = memset(side->refs + side->capacity, 0, partition->rows);
    side->count = 0;
    for (size_t index = 0; index < partition->batches; index++) {
        LINE_ALIGNED Row space[BATCH_ROWS];
        Batch batch = partition_read(partition, index, space);
        for (size_t i = 0; i < batch.count; i++, side->count++) {
            side->rows[side->count] = (skewbench_row){batch.rows[i].key, side->count};
            side->refs[side->count] = batch.rows[i].ref;
        }
    }
    return true;
}

static bool join_partition(const LocalJoin *join, const skewbench_local_join *plugin,
                           uint32_t index, skewbench_output *output) {
    CopiedRows *left = &output->sides[LEFT];
    CopiedRows *right = &output->sides[RIGHT];
    if (!copy_rows(left, &join->partitions[LEFT][index]) ||
        !copy_rows(right, &join->partitions[RIGHT][index]) ||
        (left->count && right->count &&
         !plugin->join(left->rows, left->count, right->rows, right->count, output))) {
        return false;
    }
    flush_pairs(output);
    for (Side side = LEFT; side < SIDES; side++) {
        probe_report_matches(&join->output->reporting[side], &join->partitions[side][index],
                             output->sides[side].matched);
    }
    return true;
}

uint64_t plugin_join_run(const LocalJoin *join, const skewbench_local_join *plugin) {
    uint64_t lacking = 0;
#pragma omp parallel reduction(max : lacking)
    {
        skewbench_output output = {.consumer = join->output->pairs};
        meter_enter(join->meter, PHASE_PROBE);
#pragma omp for schedule(dynamic)
        for (uint32_t index = 0; index < join->partition_count; index++) {
            if (!lacking && !join_partition(join, plugin, index, &output)) {
                lacking = COPIED_ROW_BYTES * (join->partitions[LEFT][index].rows +
                                              join->partitions[RIGHT][index].rows + 1);
            }
        }
        free(output.sides[LEFT].rows);
        free(output.sides[RIGHT].rows);
    }
    return lacking;
}
