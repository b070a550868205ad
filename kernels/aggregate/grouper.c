/* Adaptive pre-aggregation. Each thread merges its rows in a table that fits its cache. Once
 * that is full it keeps the groups that it has, which under skew are the hot ones, and spills
 * the rows of all others to partitions in memory. When too few rows find their group, the table
 * is spilled and starts empty. If it merged hardly any, rows bypass it for a while, twice as
 * long each time.
 *
 * At the end each partition is merged separately, again in cache. A thread that has spilled more
 * than its share of the pool merges its own partitions early, and reuses their pages. */
#include "kernels/aggregate/grouper.h"

#include "kernels/base/heartbeat.h"
#include "kernels/base/numbers.h"

#include <omp.h>
#include <string.h>

/* Looking a row up costs about a quarter of spilling and merging it. */
enum { ROWS_PER_WORTHWHILE_HIT = 4, MOST_PARTITION_BITS = 10 };
typedef struct SpillPage {
    struct SpillPage *earlier;
    size_t rows; /* once it is no longer being filled */
    Word words[];
} SpillPage;

/* One thread's state. */
typedef struct {
    _Alignas(64) Spill spill;
    const Grouper *grouper;
    SpillPage **pages; /* per partition, the latest */
    SpillPage *spare_pages, *lost_page;
    Slabs slabs;
    size_t page_count, most_pages;
    Word *rows;
    const Word **columns;

    GroupTable cache, merged;
    uint64_t taken_rows, spilled_rows;
    uint64_t cached_rows;                /* that have gone into the cache since it was empty */
    uint64_t recent_rows, recent_hits;   /* since the hit rate was last checked */
    uint64_t passing_rows, next_passing; /* rows that are to bypass the cache */

} Worker;

struct Grouper {
    const GroupShape *shape;
    const GroupLoops *loops;
    Pool *pool;
    size_t bytes;
    int threads;
    size_t partitions, page_rows, page_bytes, cache_groups;
    uint32_t every_row[VECTOR_ROWS];
    Worker workers[];
};

static void seal_page(Worker *worker, size_t partition) {
    SpillPage *page = worker->pages[partition];
    Cursor *cursor = &worker->spill.cursors[partition];
    if (page &&
        cursor->end == page->words + worker->grouper->page_rows * worker->cache.shape->width) {
        page->rows = (size_t)(cursor->next - page->words) / worker->cache.shape->width;
        worker->spilled_rows -= worker->grouper->page_rows - page->rows;
    }
    *cursor = (Cursor){0};
}

static void turn_page(Spill *spill, Cursor *cursor) {
    Worker *worker = (Worker *)spill;
    const Grouper *grouper = worker->grouper;
    SpillPage **latest = &worker->pages[cursor - spill->cursors];
    SpillPage *page = worker->spare_pages;
    if (page) {
        worker->spare_pages = page->earlier;
    } else if (!worker->slabs.was_refused) {
        page = slabs_take(&worker->slabs, grouper->page_bytes);
    }
    if (page) {
        *page = (SpillPage){*latest, grouper->page_rows};
        *latest = page;
        worker->page_count++;
        worker->spilled_rows += grouper->page_rows;
    }
    Word *words = (page ? page : worker->lost_page)->words;
    *cursor = (Cursor){words, words + grouper->page_rows * grouper->shape->width};
}

static void spill_table(Worker *worker, GroupTable *table) {
    const Grouper *grouper = worker->grouper;
    for (size_t done = 0; done < table->count; done += VECTOR_ROWS) {
        grouper->loops->spill(grouper->shape, &worker->spill,
                              group_table_rows(table) + done * grouper->shape->width,
                              grouper->every_row, min_u64(table->count - done, VECTOR_ROWS));
    }
    group_table_clear(table);
}

/* Pages lie all over memory, where no hardware prefetcher finds the next. */
static void prefetch_page(const Grouper *grouper, const SpillPage *page) {
    for (size_t at = 0; page && at < grouper->page_bytes; at += 64) {
        __builtin_prefetch((const char *)page + at, 0, 2);
    }
}

static void merge_pages(Worker *worker, const SpillPage *page) {
    const Grouper *grouper = worker->grouper;
    GroupTable *table = &worker->merged;
    uint32_t missed[VECTOR_ROWS];
    for (; page && group_table_reserve(table, table->count + page->rows); page = page->earlier) {
        prefetch_page(grouper, page->earlier);

        size_t misses = grouper->loops->merge_found(table, page->words, page->rows, missed);
        grouper->loops->insert(table, page->words, missed, misses);

        heartbeat();
    }
}

static void compact(Worker *worker) {
    for (size_t partition = 0; partition < worker->grouper->partitions; partition++) {
        seal_page(worker, partition);
        merge_pages(worker, worker->pages[partition]);
        for (SpillPage *page; (page = worker->pages[partition]); worker->page_count--) {
            worker->pages[partition] = page->earlier;
            page->earlier = worker->spare_pages;
            worker->spare_pages = page;
        }
        spill_table(worker, &worker->merged);
    }
    worker->most_pages = max_u64(worker->most_pages, 2 * worker->page_count);
}

static void check_hit_rate(Worker *worker, size_t rows, size_t hits) {
    size_t groups = worker->cache.count;
    worker->recent_rows += rows;
    worker->recent_hits += hits;
    if (worker->recent_rows < groups / 4) {
        return;
    }
    if (worker->recent_hits * ROWS_PER_WORTHWHILE_HIT < worker->recent_rows) {
        bool has_paid = worker->cached_rows >= groups + groups / 2;
        worker->next_passing = has_paid ? 0 : max_u64(2 * worker->next_passing, 8 * groups);
        worker->passing_rows = worker->next_passing;
        worker->cached_rows = 0;
        spill_table(worker, &worker->cache);
    }
    worker->recent_rows = worker->recent_hits = 0;
}

static void take_through_cache(Worker *worker, size_t count) {
    const Grouper *grouper = worker->grouper;
    GroupTable *cache = &worker->cache;
    uint32_t missed[VECTOR_ROWS];
    size_t before = cache->count;
    size_t misses = grouper->loops->merge_found(cache, worker->rows, count, missed);
    if (before + misses <= grouper->cache_groups && group_table_reserve(cache, before + misses)) {
        grouper->loops->insert(cache, worker->rows, missed, misses);

        worker->cached_rows += count;
        return;
    }
    grouper->loops->spill(grouper->shape, &worker->spill, worker->rows, missed, misses);

    worker->cached_rows += count - misses;
    check_hit_rate(worker, count, count - misses);
}

static void take_vectors(void *context, Vectors vectors) {
    Grouper *grouper = context;
    Worker *worker = &grouper->workers[omp_get_thread_num()];
    if (__atomic_load_n(&grouper->pool->refused, __ATOMIC_RELAXED) ||
        !group_table_reserve(&worker->cache, 1)) {
        return;
    }
    worker->taken_rows += vectors.count;
    grouper->loops->transpose(grouper->shape, vectors, worker->rows);
    for (size_t word = 0; word < grouper->shape->width; word++) {
        vector_prefetch_next(vectors.columns[word], vectors.count);
    }
    if (worker->passing_rows) {
        worker->passing_rows -= min_u64(worker->passing_rows, vectors.count);
        grouper->loops->spill(grouper->shape, &worker->spill, worker->rows, grouper->every_row,
                              vectors.count);
    } else {
        take_through_cache(worker, vectors.count);
    }
    if (worker->page_count > worker->most_pages) {
        compact(worker);
    }
}

VectorConsumer grouper_consumer(Grouper *grouper) {
    return (VectorConsumer){take_vectors, grouper};
}

size_t grouper_cache_groups(const GroupShape *shape, size_t bytes) {
    size_t groups = bytes / group_table_row_bytes(shape);
    return max_u64((size_t)1 << bits_for(groups + 1) >> 1, VECTOR_ROWS);
}

/* The caches, and the pages that are partly filled, each get a sixteenth of the pool at most. */
static Grouper size_grouper(const GroupShape *shape, Pool *pool, const Machine *machine,
                            uint64_t expected_rows) {
    Grouper grouper = {shape, group_loops_for(shape), pool, .threads = machine->threads};
    size_t row_bytes = shape->width * sizeof(Word);
    size_t group_bytes = group_table_row_bytes(shape);
    size_t affordable = pool->range.capacity / 16 / (size_t)machine->threads;
    grouper.cache_groups = grouper_cache_groups(shape, min_u64(machine->private_cache, affordable));
    uint64_t wanted = max_u64(expected_rows / max_u64(machine->private_cache / 2 / group_bytes, 1),
                              16 * (uint64_t)machine->threads);
    unsigned bits = bits_for(min_u64(wanted, affordable / max_u64(2 * KIB, 8 * row_bytes)));
    grouper.partitions = (size_t)1 << clamp_u64(bits, 1, MOST_PARTITION_BITS);
    size_t page_bytes = min_u64(affordable / grouper.partitions, 4 * KIB);
    grouper.page_rows =
        clamp_u64((max_u64(page_bytes, KIB) - sizeof(SpillPage)) / row_bytes, 4, VECTOR_ROWS);
    grouper.page_bytes = round_up(sizeof(SpillPage) + grouper.page_rows * row_bytes, 64);
    return grouper;
}

static size_t worker_bytes(const Grouper *grouper) {
    return round_up(grouper->shape->width * (sizeof(Vector) + sizeof(Word *)) +
                        grouper->partitions * (sizeof(Cursor) + sizeof(SpillPage *)) +
                        grouper->page_bytes,
                    128);
}

static void open_worker(Worker *worker, const Grouper *grouper, void *space) {
    size_t quota = pool_free_bytes(grouper->pool) / 4 / (size_t)grouper->threads;
    *worker = (Worker){.grouper = grouper,
                       .slabs = slabs_open(grouper->pool, grouper->threads),
                       .most_pages = max_u64(quota / grouper->page_bytes, 2 * grouper->partitions),
                       .rows = space,
                       .cache = group_table_open(grouper->shape, grouper->pool),
                       .merged = group_table_open(grouper->shape, grouper->pool)};
    worker->columns = (const Word **)((Vector *)space + grouper->shape->width);
    worker->spill = (Spill){(Cursor *)(worker->columns + grouper->shape->width),
                            bits_for(grouper->partitions), turn_page};
    worker->pages = (SpillPage **)(worker->spill.cursors + grouper->partitions);
    worker->lost_page = (SpillPage *)(worker->pages + grouper->partitions);
    memset(worker->spill.cursors, 0, grouper->partitions * (sizeof(Cursor) + sizeof(SpillPage *)));
}

Grouper *grouper_open(const GroupShape *shape, Pool *pool, const Machine *machine,
                      uint64_t expected_rows) {
    Grouper sized = size_grouper(shape, pool, machine, expected_rows);
    size_t threads = (size_t)machine->threads;
    size_t head = round_up(sizeof(Grouper) + threads * sizeof(Worker), 128);
    sized.bytes = head + threads * worker_bytes(&sized);
    Grouper *grouper = pool_take(pool, sized.bytes);
    if (!grouper) {
        return NULL;
    }
    *grouper = sized;
    for (uint32_t i = 0; i < VECTOR_ROWS; i++) {
        grouper->every_row[i] = i;
    }
    for (size_t thread = 0; thread < threads; thread++) {
        open_worker(&grouper->workers[thread], grouper,
                    (char *)grouper + head + thread * worker_bytes(grouper));
    }
    return grouper;
}

static void push_rows(Worker *worker, const Word *rows, size_t count, VectorConsumer consumer) {
    size_t width = worker->grouper->shape->width;
    VectorBuffer buffer = {worker->columns, (Vector *)worker->rows};
    for (size_t done = 0; done < count; done += VECTOR_ROWS) {
        vectors_push(consumer, vectors_of_rows(rows + done * width, width,
                                               min_u64(count - done, VECTOR_ROWS), &buffer));
        heartbeat();
    }
}

static void push_partition(Grouper *grouper, size_t partition, VectorConsumer consumer) {
    Worker *worker = &grouper->workers[omp_get_thread_num()];
    for (int thread = 0; thread < grouper->threads; thread++) {
        merge_pages(worker, grouper->workers[thread].pages[partition]);
    }
    if (worker->merged.count) {
        push_rows(worker, group_table_rows(&worker->merged), worker->merged.count, consumer);
        group_table_clear(&worker->merged);
    }
}

static Grouped outcome_of(const Grouper *grouper) {
    Grouped grouped = {.bytes = grouper->bytes};
    for (int thread = 0; thread < grouper->threads; thread++) {
        const Worker *worker = &grouper->workers[thread];
        grouped.bytes +=
            worker->slabs.bytes + worker->merged.capacity * group_table_row_bytes(grouper->shape);
        grouped.rows += worker->taken_rows;
        grouped.spilled_rows += worker->spilled_rows;

        grouped.has_overflowed |= worker->cache.has_overflowed || worker->merged.has_overflowed;
    }
    return grouped;
}

Grouped grouper_finish(Grouper *grouper, VectorConsumer consumer) {
#pragma omp parallel for
    for (int thread = 0; thread < grouper->threads; thread++) {
        Worker *worker = &grouper->workers[thread];
        spill_table(worker, &worker->cache);
        group_table_close(&worker->cache);
        for (size_t partition = 0; partition < grouper->partitions; partition++) {
            seal_page(worker, partition);
        }
    }

#pragma omp parallel for schedule(dynamic)
    for (size_t partition = 0; partition < grouper->partitions; partition++) {
        push_partition(grouper, partition, consumer);
    }
    Grouped grouped = outcome_of(grouper);
    for (int thread = 0; thread < grouper->threads; thread++) {
        group_table_close(&grouper->workers[thread].merged);
        slabs_give_back(&grouper->workers[thread].slabs);
    }
    pool_give(grouper->pool, grouper, grouper->bytes);
    return grouped;
}
