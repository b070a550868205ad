#include "kernels/rows/scatter.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>
#include <string.h>

void page_arena_open(PageArena *pages, size_t bytes) {
    arena_open(&pages->arena, bytes);
    /* Not memory_new: a huge page would be a poor use of a small limit. */
    pages->tags = calloc(bytes / LEAST_PAGE_BYTES + 1, sizeof(PageTag));
    if (!pages->tags) {
        memory_exhausted(bytes / LEAST_PAGE_BYTES * sizeof(PageTag));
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
    size_t each = scatter_buffer_bytes(shape) + sizeof(OpenPage) + sizeof(uint32_t) +
                  (scatter_has_tuple_pages(shape) ? sizeof(size_t) : 0);
    return round_up(shape.partitions * each, ARENA_ALIGNMENT);
}

Scatter scatter_open(PageArena *pages, ScatterShape shape) {
    size_t with_tuples = scatter_has_tuple_pages(shape) ? shape.partitions : 0;
    Scatter scatter = {shape, .pages = pages,
                       .page_buffers = (uint8_t)(shape.page_bytes / scatter_buffer_bytes(shape))};
    scatter.buffers = arena_take(&pages->arena, scatter_bytes(shape), 1);
    scatter.open_pages =
        (OpenPage *)(scatter.buffers + shape.partitions * scatter_buffer_bytes(shape));
    scatter.tuple_ends = (size_t *)(scatter.open_pages + shape.partitions);
    scatter.cursors = (uint32_t *)(scatter.tuple_ends + with_tuples);
    memset(scatter.open_pages, 0, shape.partitions * sizeof(OpenPage));
    memset(scatter.tuple_ends, 0, with_tuples * sizeof(size_t));
    for (uint32_t partition = 0; partition < shape.partitions; partition++) {
        scatter.cursors[partition] = partition * shape.buffer_rows;
    }
    return scatter;
}

static PageTag *tag_at(const Scatter *scatter, size_t byte) {
    return scatter->pages->tags + (byte - scatter->origin) / scatter->shape.page_bytes;
}

static size_t take_page(Scatter *scatter, PageSlab *slab, size_t bytes) {
    if (slab->next == slab->end) {
        Arena *arena = &scatter->pages->arena;
        size_t start =
            (size_t)((char *)arena_take(arena, scatter->shape.slab_bytes, 1) - arena->base);
        *slab = (PageSlab){start, start + scatter->shape.slab_bytes, tag_at(scatter, start)};
        memset(slab->tag, 0, (size_t)(tag_at(scatter, slab->end) - slab->tag) * sizeof(PageTag));
    }
    slab->next += bytes;
    return slab->next - bytes;
}

OpenPage scatter_open_page(Scatter *scatter, uint32_t partition) {
    size_t start = take_page(scatter, &scatter->row_slab, scatter->shape.page_bytes);
    *scatter->row_slab.tag++ = (PageTag){
        (uint16_t)partition, (uint16_t)(scatter->page_buffers * scatter->shape.buffer_rows)};
    return (OpenPage){start & UINT64_MAX >> 8, scatter->page_buffers};
}

size_t scatter_open_tuple_page(Scatter *scatter) {
    return take_page(scatter, &scatter->tuple_slab, PAGE_BYTES);
}

void scatter_close(Scatter *scatter) {
    ScatterShape shape = scatter->shape;
    for (uint32_t partition = 0; partition < shape.partitions; partition++) {
        OpenPage page = scatter->open_pages[partition];
        if (page.free_buffers) {
            tag_at(scatter, page.next)->rows -= (uint16_t)(page.free_buffers * shape.buffer_rows);
        }
    }
    atomic_thread_fence(memory_order_seq_cst);
}

Extent scatter_remainder(const Scatter *scatter, uint32_t partition) {
    const Row *buffer =
        (const Row *)(scatter->buffers + partition * scatter_buffer_bytes(scatter->shape));
    return (Extent){
        (uint64_t)(buffer - page_arena_rows(scatter->pages)) & (UINT64_MAX >> 16),
        (uint16_t)(scatter->cursors[partition] - partition * scatter->shape.buffer_rows)};
}
