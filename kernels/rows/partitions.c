#include "kernels/rows/partitions.h"

#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"

Partition partition_in_place(const Row *rows, size_t count) {
    return (Partition){.base = rows, .pieces = divide_up(count, BATCH_ROWS), .rows = count};
}

static Slab slab_share(Slab slab, int thread, int threads) {
    size_t begin = share_start(slab.count, (size_t)thread, (size_t)threads);
    size_t count = share_start(slab.count, (size_t)thread + 1, (size_t)threads) - begin;
    return (Slab){slab.packets + begin * PACKET_ROWS, slab.tags + begin, count, count};
}

/* What one thread's share of the packets holds of one partition. */
typedef struct {
    size_t packets, rows;
} Tally;

static void tally_packets(Slab share, Tally *tallies) {
    for (size_t i = 0; i < share.count; i++) {
        tallies[share.tags[i].stream].packets += share.tags[i].rows != 0;
        tallies[share.tags[i].stream].rows += share.tags[i].rows;
    }
}

/* Sizes a partition whose extents start at `place`, and turns each of its tallies' packet count
 * into that thread's place. */
static void lay_out(Partition *partition, Tally *tallies, size_t stride, int threads,
                    size_t place) {
    for (size_t thread = 0; thread < (size_t)threads; thread++) {
        Tally *tally = &tallies[thread * stride];
        size_t packets = tally->packets;
        tally->packets = place + partition->pieces;
        partition->pieces += packets;
        partition->rows += tally->rows;
    }
}

static void list_packets(Slab share, const Row *base, Tally *places, Extent *extents) {
    size_t first = (size_t)(share.packets - base);
    for (size_t i = 0; i < share.count; i++, first += PACKET_ROWS) {
        Tag tag = share.tags[i];
        if (tag.rows) {
            extents[places[tag.stream].packets++] = (Extent){first & (UINT64_MAX >> 8), tag.rows};
        }
    }
}

Partition *partitions_index(Arena *arena, Slab packets, int threads, uint32_t count) {
    Partition *partitions = arena_take(arena, count, sizeof *partitions);
    Extent *extents = arena_take(arena, packets.count, sizeof *extents);
    Tally *tallies = arena_take_zeroed(arena, (size_t)threads * count, sizeof *tallies);
#pragma omp parallel for
    for (int thread = 0; thread < threads; thread++) {
        tally_packets(slab_share(packets, thread, threads), tallies + (size_t)thread * count);
    }
    for (size_t index = 0, place = 0; index < count; place += partitions[index++].pieces) {
        partitions[index] = (Partition){.base = packets.packets, .extents = extents + place};
        lay_out(&partitions[index], tallies + index, count, threads, place);
    }
#pragma omp parallel for
    for (int thread = 0; thread < threads; thread++) {
        list_packets(slab_share(packets, thread, threads), packets.packets,
                     tallies + (size_t)thread * count, extents);
    }
    return partitions;
}

size_t partitions_index_bytes(size_t packets, int threads, uint32_t count) {
    return packets * sizeof(Extent) +
           count * (sizeof(Partition) + (size_t)threads * sizeof(Tally)) +
           3 * (size_t)ARENA_ALIGNMENT;
}

/* Buffers start empty, so the packets written never catch up with the one being read. */
static void split_share(Depot *depot, Arena *scratch, Slab share, uint32_t count) {
    Scatter scatter = scatter_open(depot, scratch, count);
    scatter.kept = (Slab){share.packets, share.tags, 0, share.count};
    uint32_t nodes[PACKET_ROWS];
    uint32_t hashes[PACKET_ROWS];
    uint32_t streams[PACKET_ROWS];
    for (size_t i = 0; i < share.count; i++) {
        const Row *rows = share.packets + i * PACKET_ROWS;
        size_t row_count = share.tags[i].rows;
        share.tags[i] = (Tag){0};
        loops->hash(rows, row_count, 0, 1, nodes, hashes);
        loops->pick_streams(nodes, hashes, row_count, count, count, streams);
        loops->scatter(&scatter, rows, streams, row_count);
    }
    loops->drain(&scatter);
}

void partitions_split(Depot *depot, Arena *scratch, Slab packets, int threads, uint32_t count) {
#pragma omp parallel for
    for (int thread = 0; thread < threads; thread++) {
        split_share(depot, scratch, slab_share(packets, thread, threads), count);
    }
}
