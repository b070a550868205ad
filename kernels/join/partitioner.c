#include "kernels/join/partitioner.h"

#include "kernels/base/numbers.h"
#include "kernels/rows/tuple.h"
#include "kernels/simd/loops.h"

#include <omp.h>

HoldShape hold_shape(const Machine *machine, uint32_t partitions, uint64_t bytes, size_t width) {
    ScatterShape shape = {partitions, LONG_STAGE_ROWS, .has_tuples = width > 0};
    shape.fits_cache = bytes <= machine->private_cache * (size_t)machine->threads;
    /* Longer stages are shipped less often, but are slower to fill as they crowd the cache. */
    while (shape.stage_rows > LONG_STAGE_ROWS / 4 &&
           scatter_bytes(shape) > machine->private_cache * 3 / 2) {
        shape.stage_rows /= 2;
    }
    /* Up to a huge page, so that the thread which fills a slab is the first to touch it; less when
     * the slabs' unused ends would be a noticeable part of the memory. */
    shape.slab_packets =
        clamp_u64(bytes / 64 / (uint64_t)machine->threads, PACKET_BYTES, 2 * MIB) / PACKET_BYTES;
    return (HoldShape){machine->threads, shape};
}

/* Each thread may leave a packet of each partition short. */
uint64_t hold_most_batches(HoldShape shape, uint64_t rows) {
    return rows / PACKET_ROWS + min_u64((uint64_t)shape.threads * shape.scatter.partitions, rows);
}

/* The same goes for tuples, and the ends of their packets and of the slabs may stay unused. */
static uint64_t most_packets(HoldShape shape, Intake intake) {
    uint64_t for_tuples = divide_up(intake.tuple_bytes, PACKET_BYTES - SMALL_TUPLE_BYTES) +
                          min_u64((uint64_t)shape.threads * shape.scatter.partitions, intake.rows);
    return hold_most_batches(shape, intake.rows) + (shape.scatter.has_tuples ? for_tuples : 0) +
           (uint64_t)shape.threads * shape.scatter.slab_packets;
}

/* What one thread's share of the packets holds of one partition. */
typedef struct {
    size_t packets, rows;
} Tally;

uint64_t hold_bytes(HoldShape shape, Intake intake) {
    uint64_t partitions = shape.scatter.partitions;
    uint64_t per_thread =
        sizeof(Scatter) + scatter_bytes(shape.scatter) + partitions * sizeof(Tally);
    uint64_t bytes = (uint64_t)shape.threads * per_thread + partitions * sizeof(Partition) +
                     most_packets(shape, intake) * (PACKET_BYTES + sizeof(Tag) + sizeof(Extent));
    return round_up(bytes, ARENA_ALIGNMENT) + 5 * (uint64_t)ARENA_ALIGNMENT;
}

void hold_open(Hold *hold, Depot *depot, HoldShape shape) {
    *hold = (Hold){shape, depot, .start = arena_mark(&depot->arena)};
    hold->scatters = arena_take(&depot->arena, (size_t)shape.threads, sizeof(Scatter));
#pragma omp parallel for if (shape.scatter.partitions > 1)
    for (int thread = 0; thread < shape.threads; thread++) {
        hold->scatters[thread] = scatter_open(depot, shape.scatter);
    }
    hold->first_packet = depot->arena.used / PACKET_BYTES;
}

static void take_rows(void *context, Batch batch) {
    const Hold *hold = context;
    loops->scatter(&hold->scatters[omp_get_thread_num()], batch);
}

static void take_lasting_tuples(void *context, Batch batch) {
    Hold *hold = context;
    hold->lasting_bytes +=
        loops->scatter_tuples(&hold->scatters[omp_get_thread_num()], batch, false);
}

static void take_passing_tuples(void *context, Batch batch) {
    const Hold *hold = context;
    loops->scatter_tuples(&hold->scatters[omp_get_thread_num()], batch, true);
}

RowConsumer hold_consumer(Hold *hold) {
    return (RowConsumer){hold->shape.scatter.has_tuples ? take_lasting_tuples : take_rows, hold};
}

RowConsumer hold_copying_consumer(Hold *hold) {
    return (RowConsumer){hold->shape.scatter.has_tuples ? take_passing_tuples : take_rows, hold};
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
                   tallies + (size_t)thread * hold->shape.scatter.partitions};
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
        Tally *tally = &tallies[thread * shape.scatter.partitions];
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
    Partition *partitions = arena_take(arena, shape.scatter.partitions, sizeof *partitions);
    Extent *extents = arena_take(arena, hold->end_packet - hold->first_packet, sizeof *extents);
    Tally *tallies =
        arena_take_zeroed(arena, (size_t)shape.threads * shape.scatter.partitions, sizeof *tallies);
#pragma omp parallel for if (shape.scatter.partitions > 1)
    for (int thread = 0; thread < shape.threads; thread++) {
        tally_packets(hold->depot->tags, share_of(hold, tallies, thread));
    }
    for (size_t index = 0, place = 0; index < shape.scatter.partitions;
         place += partitions[index++].batches) {
        partitions[index] =
            (Partition){.base = depot_rows(hold->depot), .extents = extents + place};
        lay_out(&partitions[index], tallies + index, shape, place);
    }
#pragma omp parallel for if (shape.scatter.partitions > 1)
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
    /* Rounding the two ends apart would let the total depend on the threads. */
    arena_take_from_end(arena, -(arena->used_at_end - hold->start.used_at_end) % ARENA_ALIGNMENT);
    size_t taken = arena->used - hold->start.used + arena->used_at_end - hold->start.used_at_end;
    arena_take(arena, hold_bytes(hold->shape, intake) - taken, 1);
}
