#include "kernels/rows/scatter.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>
#include <string.h>

void page_arena_open(PageArena *pages, size_t bytes) {
    arena_open(&pages->arena, bytes);
    /* Not memory_new: a huge page would be a poor use of a small limit. */
    pages->tags = calloc(bytes / PAGE_BYTES + 1, sizeof(PageTag));
    if (!pages->tags) {
        memory_exhausted(bytes / PAGE_BYTES * sizeof(PageTag));
    }
}

void page_arena_reserve(PageArena *pages, size_t bytes) {
    if (pages->arena.capacity < bytes) {
        page_arena_close(pages);
        page_arena_open(pages, bytes);
    }
}

void page_arena_close(PageArena *pages) {
    if (pages->arena.base) {
        arena_close(&pages->arena);
    }
    free(pages->tags);
    *pages = (PageArena){0};
}

size_t scatter_bytes(ScatterShape shape) {
    size_t each = shape.buffer_rows * scatter_item_bytes(shape) + sizeof(size_t) +
                  sizeof(uint32_t) + (scatter_has_tuple_pages(shape) ? sizeof(size_t) : 0);
    return round_up(shape.partitions * each, ARENA_ALIGNMENT);
}

Scatter scatter_open(PageArena *pages, ScatterShape shape) {
    size_t with_tuples = scatter_has_tuple_pages(shape) ? shape.partitions : 0;
    Scatter scatter = {shape, .pages = pages};
    scatter.buffers = arena_take(&pages->arena, scatter_bytes(shape), 1);
    scatter.ends = (size_t *)(scatter.buffers + (size_t)shape.partitions * shape.buffer_rows *
                                                    scatter_item_bytes(shape));
    scatter.tuple_ends = scatter.ends + shape.partitions;
    scatter.cursors = (uint32_t *)(scatter.tuple_ends + with_tuples);
    memset(scatter.ends, 0, (shape.partitions + with_tuples) * sizeof(size_t));
    for (uint32_t partition = 0; partition < shape.partitions; partition++) {
        scatter.cursors[partition] = partition * shape.buffer_rows;
    }
    return scatter;
}

static size_t take_page(Scatter *scatter) {
    PageArena *pages = scatter->pages;
    size_t slab_pages = scatter->shape.slab_pages;
    if (scatter->next_page == scatter->slab_end) {
        const Row *slab = arena_take(&pages->arena, slab_pages, PAGE_BYTES);
        scatter->next_page = (size_t)(slab - page_arena_rows(pages)) / PAGE_ROWS;
        scatter->slab_end = scatter->next_page + slab_pages;
        memset(pages->tags + scatter->next_page, 0, slab_pages * sizeof(PageTag));
    }
    return scatter->next_page++;
}

size_t scatter_open_page(Scatter *scatter, uint32_t partition) {
    size_t page = take_page(scatter);
    scatter->pages->tags[page] =
        (PageTag){(uint16_t)partition, (uint16_t)scatter_page_rows(scatter->shape)};
    return page * PAGE_BYTES;
}

size_t scatter_open_tuple_page(Scatter *scatter) {
    return take_page(scatter) * PAGE_BYTES;
}

static void drain_rows(Scatter *scatter, uint32_t partition) {
    const PageArena *pages = scatter->pages;
    size_t item_bytes = scatter_item_bytes(scatter->shape);
    size_t buffer_bytes = item_bytes * scatter->shape.buffer_rows;
    size_t staged = scatter->cursors[partition] % scatter->shape.buffer_rows;
    size_t end = staged ? scatter_end(scatter, partition, buffer_bytes) : scatter->ends[partition];
    if (staged || end % PAGE_BYTES) {
        memcpy(pages->arena.base + end, scatter->buffers + partition * buffer_bytes,
               staged * item_bytes);
        pages->tags[end / PAGE_BYTES].rows = (uint16_t)(end % PAGE_BYTES / item_bytes + staged);
    }
}

void scatter_drain(Scatter *scatter) {
    for (uint32_t partition = 0; partition < scatter->shape.partitions; partition++) {
        drain_rows(scatter, partition);
    }
    atomic_thread_fence(memory_order_seq_cst);
}
