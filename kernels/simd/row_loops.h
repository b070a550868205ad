/* The loops that hash, select, partition and sum up rows. */
#pragma once

#include "kernels/base/hash.h"
#include "kernels/base/numbers.h"
#include "kernels/rows/checksum.h"
#include "kernels/simd/lanes.h"

static void place(Batch batch, uint32_t nodes, uint32_t *restrict places) {
    for (size_t i = 0; i < batch.count; i++) {
        places[i] = hash_pick(hash_mix(batch.rows[i].key), nodes);
    }
}

static void pick(Batch batch, Picker picker, uint64_t *picks) {
    pick_shifted(batch, picker, 0, picks);
}

static size_t select_rows(Batch batch, const uint64_t *values, uint64_t bits, bool with_bits,
                          Row *chosen) {
    unsigned flip = with_bits ? ALL_LANES : 0;
    size_t count = 0;
    size_t i = 0;
    for (; i + LANES <= batch.count; i += LANES) {
        for (size_t line = 0; line < LANES; line += ROWS_PER_LINE) {
            prefetch_rows(batch.ahead + i + line);
        }
        count += store_chosen_rows(chosen + count, zero_lanes(lanes_load(values + i) & bits) ^ flip,
                                   batch.rows + i);
    }
    for (; i < batch.count; i++) {
        chosen[count] = batch.rows[i];
        count += ((values[i] & bits) != 0) == with_bits;
    }
    return count;
}

INLINE void ship_stage(Scatter *scatter, uint32_t partition, uint32_t stage_rows) {
    size_t end = scatter->ends[partition];
    end = end % PACKET_ROWS ? end : scatter_open_packet(scatter, partition);
    scatter->ends[partition] = end + stage_rows;
    const Row *stage = scatter->stages + (size_t)partition * stage_rows;
    Row *to = depot_rows(scatter->depot) + end;
    for (size_t row = 0; row < stage_rows; row += ROWS_PER_LINE) {
        stream_line(to + row, stage + row);
    }
}

/* The stages are too many for L1, so the line that a later row will land in is fetched early. */
enum { STAGES_AHEAD = 8 };

INLINE void stage_row(Scatter *scatter, Row *stages, uint32_t *cursors, const uint64_t *picks,
                      Row row, uint32_t stage_rows) {
    __builtin_prefetch(stages + cursors[picks[STAGES_AHEAD]], 1);
    uint64_t partition = picks[0];
    uint32_t cursor = cursors[partition];
    stages[cursor++] = row;
    cursors[partition] = cursor;
    if (__builtin_expect(cursor % stage_rows == 0, 0)) {
        cursors[partition] = cursor - stage_rows;
        ship_stage(scatter, (uint32_t)partition, stage_rows);
    }
}

INLINE void scatter_in_stages(Scatter *scatter, Batch batch, uint32_t stage_rows) {
    uint64_t picks[BATCH_ROWS + STAGES_AHEAD];
    pick_shifted(batch, scatter->picker, 0, picks);
    memset(picks + batch.count, 0, STAGES_AHEAD * sizeof *picks);
    Row *stages = scatter->stages;
    uint32_t *cursors = scatter->cursors;
    size_t i = 0;
    for (; i + ROWS_PER_LINE <= batch.count; i += ROWS_PER_LINE) {
        prefetch_rows(batch.ahead + i);
#pragma GCC unroll 4
        for (size_t row = i; row < i + ROWS_PER_LINE; row++) {
            stage_row(scatter, stages, cursors, picks + row, batch.rows[row], stage_rows);
        }
    }
    for (; i < batch.count; i++) {
        stage_row(scatter, stages, cursors, picks + i, batch.rows[i], stage_rows);
    }
}

/* With a constant length, a stage is shipped without a loop. */
static void scatter(Scatter *scatter, Batch batch) {
    if (scatter->stage_rows == 32) {
        scatter_in_stages(scatter, batch, 32);
    } else if (scatter->stage_rows == 16) {
        scatter_in_stages(scatter, batch, 16);
    } else {
        scatter_in_stages(scatter, batch, 8);
    }
}

static void stream_copy(void *to, const void *from, size_t bytes) {
    enum { LINE = 64 };
    size_t done = min_u64(-(uintptr_t)to % LINE, bytes);
    memcpy(to, from, done);
    for (; done + LINE <= bytes; done += LINE) {
        stream_line((char *)to + done, (const char *)from + done);
    }
    memcpy((char *)to + done, (const char *)from + done, bytes - done);
}

INLINE void mark_lanes(const Row *rows, uint32_t word_count, uint64_t *words, uint64_t *bits) {
    Lanes hashes = hash_lanes(keys_of(rows));
    lanes_store(words, pick_lanes((Picker){BLOOM_WORD_FACTOR, word_count}, hashes));
    Lanes places = multiply_low(hashes >> 32 ^ hashes >> 7, lanes_all(BLOOM_BITS_FACTOR)) >> 20;
    Lanes marks = {0};
    for (unsigned shift = 0; shift < 24; shift += 6) {
        marks |= lanes_all(1) << (places >> shift & 63);
    }
    lanes_store(bits, marks);
}

static void mark_bloom(Batch batch, uint32_t word_count, uint64_t *words, uint64_t *bits) {
    size_t i = 0;
    for (; i + LANES <= batch.count; i += LANES) {
        mark_lanes(batch.rows + i, word_count, words + i, bits + i);
    }
    if (i < batch.count) {
        Row last[LANES] = {{0}};
        memcpy(last, batch.rows + i, (batch.count - i) * sizeof(Row));
        mark_lanes(last, word_count, words + i, bits + i);
    }
}

/* checksum_weight in the low half of each lane. */
INLINE Lanes weights(Side side, Lanes ids) {
    Lanes product = multiply_low(ids ^ (ids >> 32), lanes_all(CHECKSUM_FACTORS[side]));
    return (product ^ (product >> 32)) | 1;
}

static uint64_t checksum(const uint64_t *left, const uint64_t *right, size_t count) {
    Lanes sums = {0};
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        sums += multiply_low(weights(LEFT, lanes_load(left + i)),
                             weights(RIGHT, lanes_load(right + i)));
    }
    uint64_t sum = 0;
    for (size_t lane = 0; lane < LANES; lane++) {
        sum += sums[lane];
    }
    for (; i < count; i++) {
        sum += (uint64_t)checksum_weight(LEFT, left[i]) * checksum_weight(RIGHT, right[i]);
    }
    return sum;
}
