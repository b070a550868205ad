#include "kernels/rows/hold.h"

#include "kernels/base/numbers.h"
#include "kernels/rows/tuple.h"
#include "kernels/simd/loops.h"

#include <omp.h>

HoldShape hold_shape(const Machine *machine, uint32_t partitions, uint64_t bytes) {
    HoldShape shape = {machine->threads, partitions, 32, 0};
    /* Longer stages are shipped less often, but are slower to fill once they leave the cache. */
    while (shape.stage_rows > 8 &&
           (size_t)partitions * shape.stage_rows * sizeof(Row) > machine->private_cache * 5 / 8) {
        shape.stage_rows /= 2;
    }
    /* Up to a huge page, so that the thread which fills a slab is the first to touch it; less when
     * the slabs' unused ends would be a noticeable part of the memory. */
    shape.slab_packets =
        clamp_u64(bytes / 64 / (uint64_t)machine->threads, PACKET_BYTES, 2 * MIB) / PACKET_BYTES;
    return shape;
}

/* Each thread may leave a packet of each partition short, and the end of a slab unused. */
static uint64_t most_packets(HoldShape shape, uint64_t rows) {
    uint64_t threads = (uint64_t)shape.threads;
    return rows / PACKET_ROWS + min_u64(threads * shape.partitions, rows) +
           threads * shape.slab_packets;
}

/* What one thread's share of the packets holds of one partition. */
typedef struct {
    size_t packets, rows;
} Tally;

uint64_t hold_span(HoldShape shape, uint64_t rows) {
    return most_packets(shape, rows) * PACKET_ROWS;
}

uint64_t hold_bytes(HoldShape shape, Intake intake) {
    uint64_t per_thread = sizeof(Scatter) + scatter_bytes(shape.partitions, shape.stage_rows) +
                          shape.partitions * sizeof(Tally);
    uint64_t bytes =
        (uint64_t)shape.threads * per_thread + shape.partitions * sizeof(Partition) +
        most_packets(shape, intake.rows) * (PACKET_BYTES + sizeof(Tag) + sizeof(Extent));
    return round_up(bytes, ARENA_ALIGNMENT) + intake.tuple_bytes + 4 * (uint64_t)ARENA_ALIGNMENT;
}

void hold_open(Hold *hold, Depot *depot, HoldShape shape) {
    *hold = (Hold){shape, depot, .start = depot->arena.used};
    hold->scatters = arena_take(&depot->arena, (size_t)shape.threads, sizeof(Scatter));
#pragma omp parallel for if (shape.partitions > 1)
    for (int thread = 0; thread < shape.threads; thread++) {
        hold->scatters[thread] =
            scatter_open(depot, shape.partitions, shape.stage_rows, shape.slab_packets);
    }
    hold->first_packet = depot->arena.used / PACKET_BYTES;
}

static void take_rows(void *context, Batch batch) {
    const Hold *hold = context;
    loops->scatter(&hold->scatters[omp_get_thread_num()], batch);
}

static void copy_and_take_rows(void *context, Batch batch) {
    const Hold *hold = context;
    uint64_t first = batch.rows[0].ref;
    uint64_t last = batch.rows[batch.count - 1].ref;
    size_t bytes = last - first + tuple_bytes(tuple_at(last));
    void *copy = arena_take_from_end(&hold->depot->arena, bytes);
    loops->stream_copy(copy, tuple_at(first), bytes);
    Row rows[BATCH_ROWS];
    for (size_t i = 0; i < batch.count; i++) {
        rows[i] = (Row){batch.rows[i].key, batch.rows[i].ref - first + (uintptr_t)copy};
    }
    take_rows(context, batch_of(rows, batch.count));
}

RowConsumer hold_consumer(Hold *hold) {
    return (RowConsumer){take_rows, hold};
}

RowConsumer hold_copying_consumer(Hold *hold) {
    return (RowConsumer){copy_and_take_rows, hold};
}

/* One thread's share of the places for packets. */
typedef struct {
    size_t begin, end;
    Tally *tallies;
} Share;

static Share share_of(const Hold *hold, Tally *tallies, int thread) {
    size_t packets = hold->end_packet - hold->first_packet;
    size_t threads = (size_t)hold->shape.threads;
    return (Share){hold->first_packet + share_start(packets, (size_t)thread, threads),
                   hold->first_packet + share_start(packets, (size_t)thread + 1, threads),
                   tallies + (size_t)thread * hold->shape.partitions};
}

static void tally_packets(const Tag *tags, Share share) {
    for (size_t packet = share.begin; packet < share.end; packet++) {
        share.tallies[tags[packet].partition].packets += tags[packet].rows != 0;
        share.tallies[tags[packet].partition].rows += tags[packet].rows;
    }
}

/* Sizes a partition whose extents start at `place`, and turns each of its tallies' packet count
 * into that thread's place. */
static void lay_out(Partition *partition, Tally *tallies, HoldShape shape, size_t place) {
    for (size_t thread = 0; thread < (size_t)shape.threads; thread++) {
        Tally *tally = &tallies[thread * shape.partitions];
        size_t packets = tally->packets;
        tally->packets = place + partition->batches;
        partition->batches += packets;
        partition->rows += tally->rows;
    }
}

static void list_packets(const Tag *tags, Share share, Extent *extents) {
    for (size_t packet = share.begin; packet < share.end; packet++) {
        if (tags[packet].rows) {
            extents[share.tallies[tags[packet].partition].packets++] =
                (Extent){packet * PACKET_ROWS & (UINT64_MAX >> 16), tags[packet].rows};
        }
    }
}

static Partition *index_packets(const Hold *hold) {
    HoldShape shape = hold->shape;
    Arena *arena = &hold->depot->arena;
    Partition *partitions = arena_take(arena, shape.partitions, sizeof *partitions);
    Extent *extents = arena_take(arena, hold->end_packet - hold->first_packet, sizeof *extents);
    Tally *tallies =
        arena_take_zeroed(arena, (size_t)shape.threads * shape.partitions, sizeof *tallies);
#pragma omp parallel for if (shape.partitions > 1)
    for (int thread = 0; thread < shape.threads; thread++) {
        tally_packets(hold->depot->tags, share_of(hold, tallies, thread));
    }
    for (size_t index = 0, place = 0; index < shape.partitions;
         place += partitions[index++].batches) {
        partitions[index] =
            (Partition){.base = depot_rows(hold->depot), .extents = extents + place};
        lay_out(&partitions[index], tallies + index, shape, place);
    }
#pragma omp parallel for if (shape.partitions > 1)
    for (int thread = 0; thread < shape.threads; thread++) {
        list_packets(hold->depot->tags, share_of(hold, tallies, thread), extents);
    }
    return partitions;
}

void hold_close(Hold *hold, Intake intake) {
    Arena *arena = &hold->depot->arena;
#pragma omp parallel for
    for (int thread = 0; thread < hold->shape.threads; thread++) {
        scatter_drain(&hold->scatters[thread]);
    }
    hold->end_packet = arena->used / PACKET_BYTES;
    hold->partitions = index_packets(hold);
    size_t end = hold->start + hold_bytes(hold->shape, (Intake){intake.rows, 0});
    arena_take(arena, end - arena->used, 1);
}
