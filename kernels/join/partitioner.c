#include "kernels/join/partitioner.h"

#include "kernels/base/numbers.h"
#include "kernels/rows/tuple.h"
#include "kernels/simd/loops.h"

#include <omp.h>

PartitionerShape partitioner_shape(const Machine *machine, uint32_t partitions, JoinSize size) {
    enum { LONGEST_BUFFER_BYTES = 768 }; /* a page would end in too long a gap */
    ScatterShape shape = {partitions, LONG_BUFFER_ROWS, .has_tuples = size.width > 0,
                          .fixed_bytes = join_size_fixed_bytes(size)};
    uint64_t bytes = size.rows * scatter_item_bytes(shape);
    shape.fits_cache = bytes <= machine->private_cache * (size_t)machine->threads;
    /* Longer write-combining buffers are flushed less often, but are slower to fill once they
     * crowd the cache. */
    while (shape.buffer_rows > LONG_BUFFER_ROWS / 4 &&
           (scatter_bytes(shape) > machine->private_cache * 3 / 2 ||
            shape.buffer_rows * scatter_item_bytes(shape) > LONGEST_BUFFER_BYTES)) {
        shape.buffer_rows /= 2;
    }
    /* Up to a huge page, so that the thread which fills a slab is the first to touch it; less when
     * the slabs' unused ends would be a noticeable part of the memory. */
    shape.slab_pages =
        clamp_u64(bytes / 64 / (uint64_t)machine->threads, PAGE_BYTES, 2 * MIB) / PAGE_BYTES;
    return (PartitionerShape){machine->threads, shape};
}

/* Each thread may leave one page of each partition partly filled. */
uint64_t partitioner_most_batches(PartitionerShape shape, uint64_t rows) {
    return rows / scatter_page_rows(shape.scatter) +
           min_u64((uint64_t)shape.threads * shape.scatter.partitions, rows);
}

/* The same holds for pages of tuples, and the ends of those pages and of the slabs may stay
 * unused. */
static uint64_t most_pages(PartitionerShape shape, RowVolume volume) {
    uint64_t for_tuples = divide_up(volume.tuple_bytes, PAGE_BYTES - SMALL_TUPLE_BYTES) +
                          min_u64((uint64_t)shape.threads * shape.scatter.partitions, volume.rows);
    return partitioner_most_batches(shape, volume.rows) +
           (scatter_has_tuple_pages(shape.scatter) ? for_tuples : 0) +
           (uint64_t)shape.threads * shape.scatter.slab_pages;
}

/* The pages and rows of one partition within one thread's share of the pages. */
typedef struct {
    size_t page_count, rows;
} PageCount;

uint64_t partitioner_bytes(PartitionerShape shape, RowVolume volume) {
    uint64_t partitions = shape.scatter.partitions;
    uint64_t per_thread =
        sizeof(Scatter) + scatter_bytes(shape.scatter) + partitions * sizeof(PageCount);
    uint64_t bytes = (uint64_t)shape.threads * per_thread + partitions * sizeof(Partition) +
                     most_pages(shape, volume) * (PAGE_BYTES + sizeof(PageTag) + sizeof(Extent));
    return round_up(bytes, ARENA_ALIGNMENT) + 5 * (uint64_t)ARENA_ALIGNMENT;
}

void partitioner_open(Partitioner *partitioner, PageArena *pages, PartitionerShape shape) {
    *partitioner = (Partitioner){shape, pages, .start = arena_mark(&pages->arena)};
    partitioner->scatters = arena_take(&pages->arena, (size_t)shape.threads, sizeof(Scatter));
#pragma omp parallel for if (shape.scatter.partitions > 1)
    for (int thread = 0; thread < shape.threads; thread++) {
        partitioner->scatters[thread] = scatter_open(pages, shape.scatter);
    }
    partitioner->first_page = pages->arena.used / PAGE_BYTES;
}

static void take_rows(void *context, Batch batch) {
    const Partitioner *partitioner = context;
    loops->scatter(&partitioner->scatters[omp_get_thread_num()], batch);
}

static void take_lasting_tuples(void *context, Batch batch) {
    Scatter *scatter = &((const Partitioner *)context)->scatters[omp_get_thread_num()];
    scatter->copied_bytes += loops->scatter_tuples(scatter, batch, false);
}

static void take_passing_tuples(void *context, Batch batch) {
    const Partitioner *partitioner = context;
    loops->scatter_tuples(&partitioner->scatters[omp_get_thread_num()], batch, true);
}

static void take_fixed_tuples(void *context, Batch batch) {
    const Partitioner *partitioner = context;
    loops->scatter_fixed(&partitioner->scatters[omp_get_thread_num()], batch);
}

static RowConsumer consumer_with(Partitioner *partitioner, void (*take_tuples)(void *, Batch)) {
    ScatterShape shape = partitioner->shape.scatter;
    return (RowConsumer){shape.fixed_bytes  ? take_fixed_tuples
                         : shape.has_tuples ? take_tuples
                                            : take_rows,
                         partitioner};
}

RowConsumer partitioner_consumer(Partitioner *partitioner) {
    return consumer_with(partitioner, take_lasting_tuples);
}

RowConsumer partitioner_copying_consumer(Partitioner *partitioner) {
    return consumer_with(partitioner, take_passing_tuples);
}

uint64_t partitioner_copied_bytes(Partitioner *partitioner, uint64_t rows) {
    uint64_t bytes = rows * partitioner->shape.scatter.fixed_bytes;
    for (int thread = 0; thread < partitioner->shape.threads; thread++) {
        bytes += partitioner->scatters[thread].copied_bytes;
        partitioner->scatters[thread].copied_bytes = 0;
    }
    return bytes;
}

/* One thread's share of the arena's pages. */
typedef struct {
    size_t begin, end;
    PageCount *tallies;
} PageShare;

static PageShare share_of(const Partitioner *partitioner, PageCount *tallies, int thread) {
    size_t page_count = partitioner->end_page - partitioner->first_page;
    size_t threads = (size_t)partitioner->shape.threads;
    return (PageShare){partitioner->first_page + share_start(page_count, (size_t)thread, threads),
                       partitioner->first_page +
                           share_start(page_count, (size_t)thread + 1, threads),
                       tallies + (size_t)thread * partitioner->shape.scatter.partitions};
}

static void count_pages(const PageTag *tags, PageShare share) {
    for (size_t page = share.begin; page < share.end; page++) {
        share.tallies[tags[page].partition].page_count += tags[page].rows != 0;
        share.tallies[tags[page].partition].rows += tags[page].rows;
    }
}

/* Sizes a partition whose extents start at `place`, and replaces each thread's page count with
 * that thread's starting index. */
static void lay_out(Partition *partition, PageCount *tallies, PartitionerShape shape,
                    size_t place) {
    for (size_t thread = 0; thread < (size_t)shape.threads; thread++) {
        PageCount *tally = &tallies[thread * shape.scatter.partitions];
        size_t page_count = tally->page_count;
        tally->page_count = place + partition->batches;
        partition->batches += page_count;
        partition->rows += tally->rows;
    }
}

static void list_pages(const PageTag *tags, PageShare share, Extent *extents) {
    for (size_t page = share.begin; page < share.end; page++) {
        if (tags[page].rows) {
            extents[share.tallies[tags[page].partition].page_count++] =
                (Extent){page * PAGE_ROWS & (UINT64_MAX >> 16), tags[page].rows};
        }
    }
}

static Partition *index_pages(const Partitioner *partitioner) {
    PartitionerShape shape = partitioner->shape;
    Arena *arena = &partitioner->pages->arena;
    Partition *partitions = arena_take(arena, shape.scatter.partitions, sizeof *partitions);
    Extent *extents =
        arena_take(arena, partitioner->end_page - partitioner->first_page, sizeof *extents);
    PageCount *tallies =
        arena_take_zeroed(arena, (size_t)shape.threads * shape.scatter.partitions, sizeof *tallies);
#pragma omp parallel for if (shape.scatter.partitions > 1)
    for (int thread = 0; thread < shape.threads; thread++) {
        count_pages(partitioner->pages->tags, share_of(partitioner, tallies, thread));
    }
    for (size_t index = 0, place = 0; index < shape.scatter.partitions;
         place += partitions[index++].batches) {
        partitions[index] = (Partition){.base = page_arena_rows(partitioner->pages),
                                        .extents = extents + place,
                                        .fixed_bytes = shape.scatter.fixed_bytes};
        lay_out(&partitions[index], tallies + index, shape, place);
    }
#pragma omp parallel for if (shape.scatter.partitions > 1)
    for (int thread = 0; thread < shape.threads; thread++) {
        list_pages(partitioner->pages->tags, share_of(partitioner, tallies, thread), extents);
    }
    return partitions;
}

void partitioner_close(Partitioner *partitioner, RowVolume volume) {
    Arena *arena = &partitioner->pages->arena;
#pragma omp parallel for
    for (int thread = 0; thread < partitioner->shape.threads; thread++) {
        scatter_drain(&partitioner->scatters[thread]);
    }
    partitioner->end_page = arena->used / PAGE_BYTES;
    partitioner->partitions = index_pages(partitioner);
    /* Rounding the two ends of the arena separately would make the total depend on the threads. */
    arena_take_from_end(arena,
                        -(arena->used_at_end - partitioner->start.used_at_end) % ARENA_ALIGNMENT);
    size_t taken =
        arena->used - partitioner->start.used + arena->used_at_end - partitioner->start.used_at_end;
    arena_take(arena, partitioner_bytes(partitioner->shape, volume) - taken, 1);
}
