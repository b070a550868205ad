#include "kernels/join/partitioner.h"

#include "kernels/base/numbers.h"
#include "kernels/rows/tuple.h"
#include "kernels/simd/loops.h"

#include <omp.h>

/* A whole page, or else a power of two of buffers. */
static uint32_t page_bytes_within(uint64_t affordable, size_t buffer_bytes) {
    size_t bytes = buffer_bytes;
    while (bytes < LEAST_PAGE_BYTES || 2 * bytes <= min_u64(affordable, PAGE_BYTES)) {
        bytes *= 2;
    }
    return affordable >= PAGE_BYTES ? PAGE_BYTES : (uint32_t)bytes;
}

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
            scatter_buffer_bytes(shape) > LONGEST_BUFFER_BYTES)) {
        shape.buffer_rows /= 2;
    }
    /* A thread has a buffer and an open page for each partition. Neither may outweigh the rows. */
    uint64_t affordable =
        max_u64(bytes / 3, 8 * machine->private_cache) / (uint64_t)machine->threads / partitions;
    if (scatter_buffer_bytes(shape) > affordable && shape.buffer_rows == LONG_BUFFER_ROWS) {
        shape.buffer_rows /= 2;
    }
    shape.page_bytes = page_bytes_within(affordable, scatter_buffer_bytes(shape));
    /* Up to a huge page, so that the thread which fills a slab is the first to touch it; less when
     * the slabs' unused ends would be a noticeable part of the memory. */
    size_t unit = PAGE_BYTES * (size_t)(shape.page_bytes >> __builtin_ctz(shape.page_bytes));
    shape.slab_bytes =
        clamp_u64(bytes / 64 / (uint64_t)machine->threads, unit, 2 * MIB) / unit * unit;
    return (PartitionerShape){machine->threads, shape};
}

/* Each thread may leave, of each partition, rows in a buffer and a page that has only one buffer.
 */
static uint64_t most_remainders(PartitionerShape shape, uint64_t rows) {
    return min_u64((uint64_t)shape.threads * shape.scatter.partitions, rows);
}

static uint64_t most_row_pages(PartitionerShape shape, uint64_t rows) {
    size_t page_rows = scatter_page_rows(shape.scatter);
    uint64_t unused = most_remainders(shape, rows) * (page_rows - shape.scatter.buffer_rows);
    return (rows + unused) / page_rows;
}

uint64_t partitioner_most_extents(PartitionerShape shape, uint64_t rows) {
    return most_row_pages(shape, rows) + most_remainders(shape, rows);
}

/* The same holds for pages of tuples, whose ends may stay unused. So may the last slabs. */
static uint64_t most_slab_bytes(PartitionerShape shape, RowVolume volume) {
    uint64_t threads = (uint64_t)shape.threads;
    uint64_t groups = ((shape.scatter.partitions - 1) >> scatter_tuple_shift(shape.scatter)) + 1;
    uint64_t tuple_pages = divide_up(volume.tuple_bytes, PAGE_BYTES - SMALL_TUPLE_BYTES) +
                           min_u64(threads * groups, volume.rows);
    uint64_t last_slabs = threads * shape.scatter.slab_bytes;
    return most_row_pages(shape, volume.rows) * shape.scatter.page_bytes + last_slabs +
           (scatter_has_tuple_pages(shape.scatter) ? tuple_pages * PAGE_BYTES + last_slabs : 0);
}

/* The pages and rows of one partition within one thread's share of the pages. */
typedef struct {
    size_t page_count, rows;
} PageCount;

uint64_t partitioner_bytes(PartitionerShape shape, RowVolume volume) {
    uint64_t partitions = shape.scatter.partitions;
    uint64_t per_thread =
        sizeof(Scatter) + scatter_bytes(shape.scatter) + partitions * sizeof(PageCount);
    uint64_t bytes =
        (uint64_t)shape.threads * per_thread + partitions * sizeof(Partition) +
        most_slab_bytes(shape, volume) +
        partitioner_most_extents(shape, volume.rows) * (sizeof(Extent) + sizeof(PageTag));
    return round_up(bytes, ARENA_ALIGNMENT) + 5 * (uint64_t)ARENA_ALIGNMENT;
}

void partitioner_open(Partitioner *partitioner, PageArena *pages, PartitionerShape shape) {
    *partitioner = (Partitioner){shape, pages, .start = arena_mark(&pages->arena)};
    partitioner->scatters = arena_take(&pages->arena, (size_t)shape.threads, sizeof(Scatter));
    partitioner->origin = pages->arena.used + (size_t)shape.threads * scatter_bytes(shape.scatter);
#pragma omp parallel for if (shape.scatter.partitions > 1)
    for (int thread = 0; thread < shape.threads; thread++) {
        partitioner->scatters[thread] = scatter_open(pages, shape.scatter);
        partitioner->scatters[thread].origin = partitioner->origin;
    }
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

/* Lists the pages of each partition, by a counting sort of their tags. */
typedef struct {
    const Partitioner *partitioner;
    size_t page_count;
    PageCount *tallies; /* per thread and partition */
    Partition *partitions;
} PageIndex;

/* Counts the extent; or, once its partition has room for extents, lists it. */
static inline void add_extent(const Partition *partition, PageCount *tally, Extent extent) {
    if (extent.rows && partition) {
        ((Extent *)partition->extents)[tally->page_count] = extent;
    }
    tally->page_count += extent.rows != 0;
    tally->rows += extent.rows;
}

/* Adds a thread's share of the pages, and its own remainders. */
static inline void add_extents(const PageIndex *index, size_t thread, const Partition *partitions) {
    const Partitioner *partitioner = index->partitioner;
    ScatterShape shape = partitioner->shape.scatter;
    size_t threads = (size_t)partitioner->shape.threads;
    PageCount *tallies = index->tallies + thread * shape.partitions;
    size_t end = share_start(index->page_count, thread + 1, threads);
    for (size_t page = share_start(index->page_count, thread, threads); page < end; page++) {
        PageTag tag = partitioner->pages->tags[page];
        size_t first = (partitioner->origin + page * shape.page_bytes) / sizeof(Row);
        add_extent(partitions ? &partitions[tag.partition] : NULL, &tallies[tag.partition],
                   (Extent){first & (UINT64_MAX >> 16), tag.rows});
    }
    for (uint32_t number = 0; number < shape.partitions; number++) {
        add_extent(partitions ? &partitions[number] : NULL, &tallies[number],
                   scatter_remainder(&partitioner->scatters[thread], number));
    }
}

/* Sizes a partition, and replaces each thread's page count with that thread's first extent. */
static Partition size_partition(const PageIndex *index, size_t number) {
    PartitionerShape shape = index->partitioner->shape;
    Partition partition = {page_arena_rows(index->partitioner->pages),
                           .fixed_bytes = shape.scatter.fixed_bytes,
                           .further_ahead = PAGE_BYTES / 2 / shape.scatter.page_bytes};
    for (size_t thread = 0; thread < (size_t)shape.threads; thread++) {
        PageCount *tally = &index->tallies[thread * shape.scatter.partitions + number];
        size_t page_count = tally->page_count;
        tally->page_count = partition.batches;
        partition.batches += page_count;
        partition.rows += tally->rows;
    }
    return partition;
}

static Partition *index_pages(const Partitioner *partitioner, uint64_t rows) {
    PartitionerShape shape = partitioner->shape;
    size_t threads = (size_t)shape.threads;
    size_t count = shape.scatter.partitions;
    Arena *arena = &partitioner->pages->arena;
    PageIndex index = {partitioner, .page_count = (arena->used - partitioner->origin) /
                                                  shape.scatter.page_bytes};
    index.tallies = arena_take(arena, threads * count, sizeof(PageCount));
    index.partitions = arena_take(arena, count, sizeof(Partition));
    Extent *extents = arena_take(arena, partitioner_most_extents(shape, rows), sizeof *extents);
#pragma omp parallel if (count > 1)
    {
#pragma omp for
        for (size_t thread = 0; thread < threads; thread++) {
            memset(index.tallies + thread * count, 0, count * sizeof(PageCount));
            add_extents(&index, thread, NULL);
        }
#pragma omp for
        for (size_t number = 0; number < count; number++) {
            index.partitions[number] = size_partition(&index, number);
        }
#pragma omp single
        for (size_t number = 0; number < count; extents += index.partitions[number++].batches) {
            index.partitions[number].extents = extents;
        }
#pragma omp for nowait
        for (size_t thread = 0; thread < threads; thread++) {
            add_extents(&index, thread, index.partitions);
        }
    }
    return index.partitions;
}

void partitioner_close(Partitioner *partitioner, RowVolume volume) {
    Arena *arena = &partitioner->pages->arena;
#pragma omp parallel for
    for (int thread = 0; thread < partitioner->shape.threads; thread++) {
        scatter_close(&partitioner->scatters[thread]);
    }
    partitioner->partitions = index_pages(partitioner, volume.rows);
    /* Rounding the two ends of the arena separately would make the total depend on the threads. */
    arena_take_from_end(arena,
                        -(arena->used_at_end - partitioner->start.used_at_end) % ARENA_ALIGNMENT);
    size_t taken =
        arena->used - partitioner->start.used + arena->used_at_end - partitioner->start.used_at_end;
    arena_take(arena, partitioner_bytes(partitioner->shape, volume) - taken, 1);
}
