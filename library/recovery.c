#include "library/recovery.h"

#include <assert.h>
#include <setjmp.h>
#include <stdlib.h>

typedef struct {
    const Cluster *cluster;
    Error *error;
    jmp_buf exit;
    void **blocks; /* allocated and not yet freed; a few dozen */
    size_t count, capacity;
} Recovery;

/* The allocator has no argument by which to pass this. It is set only during a call. */
static _Thread_local Recovery *current;

/* The library is linked with --wrap, so the engine's calls of these four functions come here. The
 * program's, a plug-in's and MPI's do not. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t bytes);
void *__real_aligned_alloc(size_t alignment, size_t bytes);
void __real_free(void *block);

static bool can_track(void) {
    if (current && current->count == current->capacity) {
        size_t capacity = 2 * current->capacity + 64;
        void **blocks = __real_realloc(current->blocks, capacity * sizeof *blocks);
        if (!blocks) {
            return false;
        }
        current->blocks = blocks;
        current->capacity = capacity;
    }
    return true;
}

static void *track(void *block) {
    if (current && block) {
        current->blocks[current->count++] = block;
    }
    return block;
}

static void forget(const void *block) {
    for (size_t i = current ? current->count : 0; i > 0; i--) {
        if (current->blocks[i - 1] == block) {
            current->blocks[i - 1] = current->blocks[--current->count];
            return;
        }
    }
}

void *__wrap_calloc(size_t count, size_t size) {
    return can_track() ? track(__real_calloc(count, size)) : NULL;
}

void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
    return can_track() ? track(__real_aligned_alloc(alignment, bytes)) : NULL;
}

void *__wrap_realloc(void *block, size_t bytes) {
    void *moved = can_track() ? __real_realloc(block, bytes) : NULL;
    if (moved) {
        forget(block);
    }
    return track(moved);
}

void __wrap_free(void *block) {
    forget(block);
    __real_free(block);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)

static void checkpoint(void) {
    if (cluster_agree(current->cluster, current->error) != STATUS_OK) {
        longjmp(current->exit, 1);
    }
}

void recovery_exhausted(size_t bytes) {
    assert(current);
    error_set(current->error, STATUS_NO_MEMORY, "out of memory: rank %d could not get %zu bytes",
              current->cluster->rank, bytes);
    checkpoint();
}

/* A function of its own, since longjmp leaves the variables of setjmp's caller undefined. */
static void attempt(void (*work)(Cluster *cluster, void *context), void *context) {
    Cluster checked = *current->cluster;
    checked.checkpoint = checkpoint;
    if (setjmp(current->exit) == 0) {
        work(&checked, context);
        checkpoint();
    }
}

Status recovery_run(const Cluster *cluster, void (*work)(Cluster *cluster, void *context),
                    void (*clean_up)(void *context), void *context, Error *error) {
    Recovery recovery = {cluster, .error = error};
    current = &recovery;
    attempt(work, context);
    if (error->status != STATUS_OK) {
        clean_up(context);
        while (recovery.count) {
            __real_free(recovery.blocks[--recovery.count]);
        }
    }
    current = NULL;
    __real_free(recovery.blocks);
    return error->status;
}
