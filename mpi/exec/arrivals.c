#include "mpi/exec/arrivals.h"

#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"

#include <stdatomic.h>

static char *segment_end(char *segment) {
    return segment + sizeof(uint64_t) + *(const uint64_t *)segment;
}

size_t arrivals_framing_bytes(Arrivals arrivals, ExchangeShape shape) {
    size_t bytes = 0;
    for (char *at = arrivals.next; shape.segments && at < arrivals.end; at = segment_end(at)) {
        bytes += sizeof(uint64_t);
    }
    return bytes;
}

/* An atomic operation waits for the thread's streaming stores to reach memory, so a claim takes
 * many batches. */
void arrivals_queue(ArrivalQueue *queue, Arrivals arrivals, ExchangeShape shape,
                    const Route *route) {
    enum { CLAIMS_PER_THREAD = 4 };
    size_t row_bytes = route->format.has_tuples ? route->fixed_bytes : sizeof(Row);
    size_t claimed_rows =
        round_up(arrivals.rows / (size_t)shape.threads / CLAIMS_PER_THREAD + 1, BATCH_ROWS);
    *queue =
        (ArrivalQueue){arrivals.next, arrivals.end,
                       !route->format.has_tuples || route_has_short_tuples(route) ? row_bytes : 0,
                       shape.threads == 1 ? SIZE_MAX : claimed_rows * row_bytes};
}

static bool claim(ArrivalQueue *queue, ClaimedRows *claimed) {
    for (char *first = queue->next; first != queue->end;) {
        char *end = queue->claim_bytes
                        ? first + min_u64(queue->claim_bytes, (size_t)(queue->end - first))
                        : segment_end(first);
        if (atomic_compare_exchange_weak(&queue->next, &first, end)) {
            *claimed = (ClaimedRows){first + (queue->claim_bytes ? 0 : sizeof(uint64_t)), end};
            return true;
        }
    }
    return false;
}

/* Rows, or short tuples of one size. */
static Batch next_fixed(ClaimedRows *claimed, size_t row_bytes, Row *space) {
    size_t count = min_u64((size_t)(claimed->end - claimed->next) / row_bytes, BATCH_ROWS);
    Batch batch = {(const Row *)claimed->next, count,
                   (const Row *)(claimed->next + count * row_bytes)};
    claimed->next += count * row_bytes;
    return row_bytes > sizeof(Row) ? loops->list_fixed(batch, row_bytes, space) : batch;
}

/* Otherwise a tuple's header tells where the next one starts. */
static Batch next_tuples(ClaimedRows *claimed, Row *space) {
    size_t count = 0;
    char *next = claimed->next;
    for (; count < BATCH_ROWS && next < claimed->end; next += tuple_bytes((const Tuple *)next)) {
        __builtin_prefetch(next + 1024);
        space[count++] = tuple_row((const Tuple *)next);
    }
    claimed->next = next;
    return batch_of(space, count);
}

Batch arrivals_next(ArrivalQueue *queue, ClaimedRows *claimed, Row *space) {
    while (claimed->next == claimed->end) {
        if (!claim(queue, claimed)) {
            return (Batch){0};
        }
    }
    return queue->short_bytes ? next_fixed(claimed, queue->short_bytes, space)
                              : next_tuples(claimed, space);
}
