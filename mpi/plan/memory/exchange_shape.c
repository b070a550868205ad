#include "mpi/plan/memory/exchange_shape.h"

#include "kernels/base/numbers.h"
#include "kernels/rows/scatter.h"

Schedule exchange_schedule(Schedule wanted, uint32_t nodes, bool one_host, const Machine *machine) {
    /* A round's buffer is read twice, so it should fit in cache. But each message must be large
     * enough to amortise its latency, and the round to amortise its synchronisation. */
    uint64_t per_thread = max_u64(machine->private_cache / 2, 512 * KIB);
    uint64_t in_cache = per_thread * (uint64_t)machine->threads;
    uint64_t round_bytes = max_u64(in_cache, min_u64((nodes - 1) * (128 * KIB), 16 * MIB));
    /* Each MPI_Alltoallv loops over all ranks, so a large cluster addresses several peers per
     * call. */
    uint64_t peers = one_host ? nodes : divide_up(nodes, 16);
    return (Schedule){wanted.round_bytes ? wanted.round_bytes : round_bytes,
                      min_u64(wanted.peers_per_call ? wanted.peers_per_call : peers, nodes)};
}

ExchangeShape exchange_shape(const JoinSpec *spec, const Route *route, uint64_t most_rows) {
    enum { LEAST_SLOT = 512, LINE = 64 };
    uint32_t nodes = route->plan->nodes;
    ExchangeShape shape = {spec->machine.threads, (int)spec->schedule.peers_per_call,
                           .nodes = nodes};
    shape.small_tuple_bytes = format_is_wide(route->format)
                                  ? min_u64(format_widest(route->format), SMALL_TUPLE_BYTES)
                                  : 0;
    if (!route->is_local) {
        uint64_t threads = (uint64_t)shape.threads;
        uint64_t widest = format_widest(route->format);
        uint64_t round = min_u64(spec->schedule.round_bytes, spec->memory_limit / 32);
        uint64_t wanted = max_u64(round / (nodes - 1) / threads, LEAST_SLOT);
        /* A slot needs no more room than one thread's share of the rows, nor a peer than all of
         * them. */
        uint64_t share = min_u64(most_rows, round_up(divide_up(most_rows, threads), BATCH_ROWS));
        shape.slots = route->way == ROUTE_BROADCAST ? 1 : nodes - 1;
        shape.slot_bytes = round_up(max_u64(min_u64(wanted, share * widest), widest), LINE);
        shape.inbox_bytes =
            (nodes - 1) * min_u64(threads * shape.slot_bytes, round_up(most_rows * widest, LINE));
    }
    return shape;
}

size_t exchange_buffer_bytes(ExchangeShape shape) {
    size_t slots = (size_t)shape.threads * exchange_slots_per_thread(shape);
    size_t copies = exchange_is_double_buffered(shape) ? 2 : 1;
    return round_up(EXCHANGE_HEADER_BYTES +
                        copies * (exchange_outbox_bytes(shape) + shape.inbox_bytes) +
                        slots * (EXCHANGE_SLOT_STATE_BYTES + sizeof(size_t)),
                    ARENA_ALIGNMENT);
}

size_t exchange_transfer_bytes(uint32_t ranks) {
    return round_up((size_t)ranks * EXCHANGE_PEER_BYTES, ARENA_ALIGNMENT);
}

size_t exchange_channel_bytes(ExchangeShape shape) {
    return shape.slots ? exchange_buffer_bytes(shape) + exchange_transfer_bytes(shape.nodes) : 0;
}

size_t exchange_bytes(ExchangeShape shape) {
    return round_up(exchange_state_bytes(shape), ARENA_ALIGNMENT) + exchange_channel_bytes(shape);
}

uint64_t exchange_margin(ExchangeShape shape, uint64_t row_bytes) {
    return (uint64_t)shape.threads * BATCH_ROWS * (row_bytes + shape.small_tuple_bytes);
}

uint64_t exchange_least_room(ExchangeShape shape, uint64_t row_bytes) {
    uint64_t arriving = shape.inbox_bytes / sizeof(Row) * row_bytes +
                        (shape.small_tuple_bytes ? shape.inbox_bytes : 0);
    return max_u64(arriving, exchange_margin(shape, row_bytes));
}
