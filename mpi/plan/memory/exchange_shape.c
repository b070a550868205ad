#include "mpi/plan/memory/exchange_shape.h"

#include "kernels/base/numbers.h"
#include "kernels/rows/scatter.h"

#include <math.h>

const char *const transport_names[TRANSPORTS + 1] = {"", "alltoallv", "overlapped", "by-host"};

Schedule exchange_schedule(Schedule wanted, uint32_t nodes, bool one_host, const Machine *machine) {
    /* A round's buffer is read twice, so it should fit in cache. But each message must be large
     * enough to amortise its latency, and the round to amortise its synchronisation. */
    uint64_t per_thread = max_u64(machine->private_cache / 2, 512 * KIB);
    uint64_t least = max_u64(per_thread * min_u64((uint64_t)machine->threads, 2),
                             min_u64((nodes - 1) * (128 * KIB), 16 * MIB));
    uint64_t round_bytes = max_u64(per_thread * (uint64_t)machine->threads, least);
    /* Each MPI_Alltoallv loops over all ranks, so a large cluster addresses several peers per
     * call. */
    uint64_t peers = one_host ? nodes : divide_up(nodes, 16);
    /* In shared memory the cores do the copying, so there is nothing to overlap. */
    Transport transport = one_host ? TRANSPORT_ALLTOALLV : TRANSPORT_OVERLAPPED;
    return (Schedule){wanted.round_bytes ? wanted.round_bytes : round_bytes,
                      min_u64(wanted.peers_per_call ? wanted.peers_per_call : peers, nodes),
                      wanted.transport ? wanted.transport : transport, one_host,
                      wanted.round_bytes ? 0 : round_bytes - least};
}

enum { LEAST_SLOT = 512, LINE = 64 };

/* A slot holds the `wanted` bytes, but needs no more room than one thread's `share` of the rows.
 *
 * If rows differ in width, it need not hold the widest either. Those that do not fit are sent
 * apart, one a round from each node, so they must be rare. By Markov's inequality they are at most
 * one in RARE of the table's rows, or in a small table about one for each pair of nodes. */
static uint64_t slot_bytes(const JoinSpec *spec, const Route *route, uint64_t wanted,
                           uint64_t share) {
    enum { RARE = 16 };
    const TableFacts *table = &route->plan->inputs[route->side].table;
    uint64_t widest = format_widest(route->format);
    uint64_t most = min_u64(wanted, share * widest);
    if (spec->pipeline || route->fixed_bytes) {
        return max_u64(most, widest);
    }
    double rows = (double)(table->keyed_rows + table->null_rows);
    double pairs = (double)route->plan->nodes * route->plan->nodes;
    uint64_t ordinary = min_u64(widest, (uint64_t)(table->row_bytes * fmin(RARE, rows / pairs)));
    uint64_t likely = max_u64(2 * share * (uint64_t)table->row_bytes, LEAST_SLOT);
    return max_u64(min_u64(most, likely), ordinary);
}

/* Many threads' rounds are large, and their buffers would outweigh a small table. */
static uint64_t round_bytes(Schedule schedule, const Route *route, uint64_t most_rows) {
    enum { FEWEST_ROUNDS = 32 };
    double bytes = (double)most_rows * route->plan->inputs[route->side].table.row_bytes *
                   (route->way == ROUTE_BROADCAST ? route->plan->nodes : 1);
    uint64_t least =
        schedule.round_bytes - min_u64(schedule.spare_round_bytes, schedule.round_bytes);
    return clamp_u64((uint64_t)(bytes / FEWEST_ROUNDS), least, schedule.round_bytes);
}

ExchangeShape exchange_shape(const JoinSpec *spec, const Route *route, uint64_t most_rows) {
    uint32_t nodes = route->plan->nodes;
    uint64_t widest = format_widest(route->format);
    ExchangeShape shape = {spec->schedule.transport, spec->machine.threads,
                           (int)spec->schedule.peers_per_call, .nodes = nodes};
    shape.small_tuple_bytes =
        format_is_wide(route->format) ? min_u64(widest, SMALL_TUPLE_BYTES) : 0;
    if (route->is_local) {
        return shape;
    }
    uint64_t threads = (uint64_t)shape.threads;
    /* Relaying takes buffers for four more rounds. */
    uint64_t parts = shape.transport == TRANSPORT_BY_HOST ? 64 : 32;
    uint64_t round =
        min_u64(round_bytes(spec->schedule, route, most_rows), spec->memory_limit / parts);
    uint64_t wanted = max_u64(round / (nodes - 1) / threads, LEAST_SLOT);
    uint64_t share =
        clamp_u64(round_up(divide_up(most_rows, threads), BATCH_ROWS), 1, max_u64(most_rows, 1));
    shape.is_broadcast = route->way == ROUTE_BROADCAST;
    shape.scans_in_stripes = !shape.is_broadcast && !spec->schedule.one_host;
    shape.slots = shape.is_broadcast ? 1 : nodes - 1;
    shape.slot_bytes = round_up(slot_bytes(spec, route, wanted, share), LINE);
    /* About two segments arrive for each thread. */
    bool needs_segments =
        threads > 1 && route->format.has_tuples && !route->fixed_bytes && !spec->pipeline;
    shape.segments =
        needs_segments ? (uint32_t)clamp_u64(2 * threads / (nodes - 1), 1, threads) : 0;
    shape.inbox_bytes =
        (nodes - 1) * (min_u64(threads * shape.slot_bytes, round_up(most_rows * widest, LINE)) +
                       round_up(exchange_framing_bytes(shape), LINE));
    shape.oversized_bytes =
        widest > shape.slot_bytes ? round_up(widest + needs_segments * sizeof(uint64_t), LINE) : 0;
    return shape;
}

size_t exchange_slots_bytes(ExchangeShape shape) {
    size_t slots = (size_t)shape.threads * (exchange_slots_per_thread(shape) + 1);
    return round_up(EXCHANGE_HEADER_BYTES + exchange_outbox_bytes(shape) +
                        slots * (EXCHANGE_SLOT_STATE_BYTES + sizeof(size_t)),
                    ARENA_ALIGNMENT);
}

size_t exchange_buffer_bytes(ExchangeShape shape) {
    return round_up(exchange_outboxes(shape) * exchange_outbox_bytes(shape) +
                        exchange_inboxes(shape) * (shape.inbox_bytes + shape.oversized_bytes) +
                        2 * exchange_relay_bytes(shape),
                    ARENA_ALIGNMENT);
}

size_t exchange_transfer_bytes(uint32_t ranks) {
    return round_up((size_t)ranks * EXCHANGE_PEER_BYTES, ARENA_ALIGNMENT);
}

size_t exchange_channel_bytes(ExchangeShape shape) {
    return shape.slots ? exchange_slots_bytes(shape) + exchange_buffer_bytes(shape) +
                             exchange_transfer_bytes(shape.nodes)
                       : 0;
}

size_t exchange_bytes(ExchangeShape shape) {
    return round_up(exchange_state_bytes(shape), ARENA_ALIGNMENT) + exchange_channel_bytes(shape);
}

uint64_t exchange_margin(ExchangeShape shape, uint64_t row_bytes) {
    return (uint64_t)shape.threads * BATCH_ROWS * (row_bytes + shape.small_tuple_bytes);
}

uint64_t exchange_least_room(ExchangeShape shape, uint64_t row_bytes) {
    uint64_t arriving = shape.inbox_bytes / sizeof(Row) * row_bytes +
                        (shape.small_tuple_bytes ? shape.inbox_bytes : 0) +
                        (shape.oversized_bytes ? row_bytes + shape.oversized_bytes : 0);
    return max_u64(arriving, exchange_margin(shape, row_bytes));
}
