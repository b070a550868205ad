/* A round has three steps. Every thread routes rows into packets until its outbox is full; the
 * threads copy their outboxes into one buffer, grouped by rank; and the main thread trades that
 * buffer with the other ranks. A rank's own packets go straight to the depot, and so do those that
 * arrive. Each round starts with every rank saying whether it has more, so all ranks make the same
 * calls in the same order, and none can wait for a message that is not coming. */
#include "mpi/exec/exchange.h"

#include "kernels/base/numbers.h"
#include "mpi/exec/sender.h"
#include "mpi/exec/transfer.h"

#include <string.h>

Schedule exchange_schedule(Schedule wanted, uint32_t nodes, bool one_host, const Machine *machine,
                           uint64_t memory_limit) {
    /* A round is read back twice, so it should stay in cache; but each peer's part of it must be
     * worth a message. */
    uint64_t in_cache = machine->private_cache / 2 * (uint64_t)machine->threads;
    uint64_t round_bytes = max_u64(in_cache, min_u64(nodes * (128 * KIB), 16 * MIB));
    /* Each call walks all ranks, so a large cluster takes its peers several at a time. */
    uint64_t peers = one_host ? nodes : divide_up(nodes, 16);
    return (Schedule){
        min_u64(wanted.round_bytes ? wanted.round_bytes : round_bytes, memory_limit / 16),
        min_u64(wanted.peers_per_call ? wanted.peers_per_call : peers, nodes)};
}

/* How an exchange divides its work. The same on every rank. */
typedef struct {
    uint32_t nodes;         /* that get different rows: 1 for a broadcast */
    uint32_t first_fan_out; /* partitions per node before the exchange: all of them, or 1 */
    size_t outbox_packets;
} Shape;

/* One pass serves rank and cache if the streams' buffers fit in cache, and if each stream fills
 * enough packets that its last, short one is no great waste. */
static bool one_pass_serves(const Machine *machine, const Route *route, uint32_t partitions) {
    enum { FEWEST_PACKETS = 8 };
    uint64_t nodes = route->plan->nodes;
    uint64_t streams = nodes * partitions;
    uint64_t rows_per_thread = route->plan->tables[route->side].keyed_rows / nodes / route->passes /
                               (uint64_t)machine->threads;
    return streams <= local_join_max_streams(machine) &&
           rows_per_thread >= streams * FEWEST_PACKETS * PACKET_ROWS;
}

static Shape shape_of(const Machine *machine, Schedule schedule, const Route *route,
                      uint32_t partitions) {
    Shape shape = {1, partitions, 0};
    if (!route->is_local) {
        uint64_t copies = route->broadcasts ? route->plan->nodes - 1 : 1;
        const TableFacts *table = &route->plan->tables[route->side];
        uint64_t stored = (table->largest_shard + table->most_nulls) / PACKET_ROWS;
        /* A small table needs no more than a place for each of its packets, the short ones
         * included. */
        shape.outbox_packets =
            clamp_u64(schedule.round_bytes / copies / PACKET_BYTES / (uint64_t)machine->threads, 1,
                      stored + 2 * (uint64_t)route->plan->nodes);
    }
    if (!route->is_local && !route->broadcasts) {
        shape.nodes = route->plan->nodes;
        shape.first_fan_out = one_pass_serves(machine, route, partitions) ? partitions : 1;
    }
    return shape;
}

static bool joins_in_place(const Route *route, uint32_t partitions) {
    return partitions == 1 && route_is_idle(route);
}

size_t exchange_scratch_bytes(const Machine *machine, Schedule schedule, const Route *route,
                              uint32_t partitions) {
    if (joins_in_place(route, partitions)) {
        return 0;
    }
    Shape shape = shape_of(machine, schedule, route, partitions);
    size_t threads = (size_t)machine->threads;
    size_t per_thread = sizeof(Sender) + scatter_bytes(shape.nodes * shape.first_fan_out) +
                        slab_bytes(shape.outbox_packets) + shape.nodes * sizeof(size_t);
    size_t sending = threads * per_thread + slab_bytes(threads * shape.outbox_packets) +
                     transfer_bytes((int)route->plan->nodes) + 2 * (size_t)ARENA_ALIGNMENT;
    return max_u64(sending, threads * scatter_bytes(partitions));
}

size_t exchange_depot_bytes(const Machine *machine, size_t slab_packets, const Route *route,
                            uint32_t partitions, uint64_t rows) {
    if (joins_in_place(route, partitions)) {
        return ARENA_ALIGNMENT;
    }
    Shape shape = shape_of(machine, (Schedule){0}, route, partitions);
    size_t threads = (size_t)machine->threads;
    size_t senders = threads * (route->is_local ? 1 : route->plan->nodes);
    bool splits = shape.first_fan_out < partitions;
    size_t short_packets =
        min_u64(senders * shape.first_fan_out, rows) + (splits ? threads * partitions : 0);
    size_t packets = rows / PACKET_ROWS + short_packets + (splits ? 2 : 1) * threads * slab_packets;
    return packets * PACKET_BYTES + partitions_index_bytes(packets, machine->threads, partitions);
}

/* The state of one exchange. */
typedef struct {
    Exchange *exchange;
    Shape shape;
    bool broadcasts;
    Sender *senders;
    size_t *places; /* per thread and node: first its packet count, then its place in `grouped` */
    Slab grouped;
    Transfer transfer;
} Rounds;

static void open_sender(const Rounds *rounds, int thread, const Partition *source,
                        const Route *route) {
    const Exchange *exchange = rounds->exchange;
    uint32_t fan_out = rounds->shape.first_fan_out;
    size_t threads = (size_t)exchange->machine->threads;
    Sender *sender = &rounds->senders[thread];
    *sender = (Sender){
        .route = route,
        .source = source,
        .next_piece = share_start(source->pieces, (size_t)thread, threads),
        .end_piece = share_start(source->pieces, (size_t)thread + 1, threads),
        .partitions = fan_out,
        .scatter = scatter_open(exchange->depot, exchange->scratch, rounds->shape.nodes * fan_out),
        .report_stopped = exchange->report_stopped,
        .context = exchange->context,
        .sink = &exchange->sinks[thread],
    };
    sender->scatter.first_kept = route->home * fan_out;
    sender->scatter.kept_streams = fan_out;
    sender->scatter.posts_kept = route->broadcasts;
    sender->scatter.outbox = slab_new(exchange->scratch, rounds->shape.outbox_packets);
}

static size_t *places_of(const Rounds *rounds, int thread) {
    return rounds->places + (size_t)thread * rounds->shape.nodes;
}

/* Returns whether the thread has more to send. */
static bool fill_outbox(const Rounds *rounds, int thread) {
    Sender *sender = &rounds->senders[thread];
    Slab *outbox = &sender->scatter.outbox;
    outbox->count = 0;
    sender_fill(sender);
    size_t *counts = memset(places_of(rounds, thread), 0, rounds->shape.nodes * sizeof(size_t));
    for (size_t i = 0; i < outbox->count; i++) {
        counts[outbox->tags[i].stream / rounds->shape.first_fan_out]++;
    }
    return !sender->finished;
}

static void lay_out_parcels(Rounds *rounds) {
    const Cluster *cluster = rounds->exchange->cluster;
    Parcels *send = &rounds->transfer.send;
    size_t place = 0;
    for (uint32_t node = 0; node < rounds->shape.nodes; node++) {
        send->offsets[node] = (int)place;
        for (int thread = 0; thread < rounds->exchange->machine->threads; thread++) {
            size_t count = places_of(rounds, thread)[node];
            places_of(rounds, thread)[node] = place;
            place += count;
        }
        send->counts[node] = (int)place - send->offsets[node];
    }
    /* In a broadcast all peers get the same packets, from offset 0. */
    for (int rank = 0; rounds->broadcasts && rank < cluster->size; rank++) {
        send->counts[rank] = rank == cluster->rank ? 0 : (int)place;
    }
}

/* Returns the number of rows. */
static uint64_t group_outbox(const Rounds *rounds, int thread) {
    const Slab *outbox = &rounds->senders[thread].scatter.outbox;
    uint32_t fan_out = rounds->shape.first_fan_out;
    uint64_t rows = 0;
    for (size_t i = 0; i < outbox->count; i++) {
        Tag tag = outbox->tags[i];
        size_t place = places_of(rounds, thread)[tag.stream / fan_out]++;
        rounds->grouped.tags[place] = (Tag){tag.stream % fan_out & 0xffffff, tag.rows};
        memcpy(rounds->grouped.packets + place * PACKET_ROWS, outbox->packets + i * PACKET_ROWS,
               tag.rows * sizeof(Row));
        rows += tag.rows;
    }
    return rows;
}

/* Returns whether another round must follow. */
static bool run_round(Rounds *rounds) {
    Exchange *exchange = rounds->exchange;
    bool has_more = false;
#pragma omp parallel for reduction(|| : has_more)
    for (int thread = 0; thread < exchange->machine->threads; thread++) {
        has_more = fill_outbox(rounds, thread) || has_more;
    }
    if (rounds->shape.outbox_packets == 0) {
        return false;
    }
    meter_enter_all(exchange->meter, PHASE_EXCHANGE);
    lay_out_parcels(rounds);
    uint64_t rows = 0;
#pragma omp parallel for reduction(+ : rows)
    for (int thread = 0; thread < exchange->machine->threads; thread++) {
        rows += group_outbox(rounds, thread);
    }
    exchange->bytes_sent +=
        rows * sizeof(Row) * (rounds->broadcasts ? (uint64_t)exchange->cluster->size - 1 : 1);
    has_more = transfer_round(&rounds->transfer, rounds->grouped, has_more, exchange->depot);
    meter_enter_all(exchange->meter, PHASE_PARTITION);
    return has_more;
}

static void run_rounds(Exchange *exchange, const Partition *source, Route route, Shape shape) {
    size_t threads = (size_t)exchange->machine->threads;
    Arena *scratch = exchange->scratch;
    Rounds rounds = {.exchange = exchange, .shape = shape, .broadcasts = route.broadcasts};
    rounds.senders = arena_take(scratch, threads, sizeof(Sender));
    rounds.places = arena_take(scratch, threads * shape.nodes, sizeof(size_t));
    rounds.grouped = slab_new(scratch, threads * shape.outbox_packets);
    rounds.transfer =
        transfer_open(exchange->cluster, (int)exchange->schedule.peers_per_call, scratch);
    if (shape.nodes == 1) {
        route.home = route.first_node = 0;
    }
#pragma omp parallel for
    for (int thread = 0; thread < exchange->machine->threads; thread++) {
        open_sender(&rounds, thread, source, &route);
    }
    while (run_round(&rounds)) {
    }
    arena_rewind(scratch, 0);
}

const Partition *exchange_rows(Exchange *exchange, const Rows *rows, const Route *route,
                               uint32_t partitions) {
    Depot *depot = exchange->depot;
    Partition source = partition_in_place(rows->rows, rows->count);
    if (joins_in_place(route, partitions)) {
        return memcpy(arena_take(&depot->arena, 1, sizeof source), &source, sizeof source);
    }
    meter_enter_all(exchange->meter, PHASE_PARTITION);
    int threads = exchange->machine->threads;
    size_t start = depot->arena.used;
    Shape shape = shape_of(exchange->machine, exchange->schedule, route, partitions);
    run_rounds(exchange, &source, *route, shape);
    if (shape.first_fan_out < partitions) {
        partitions_split(depot, exchange->scratch, depot_since(depot, start), threads, partitions);
        arena_rewind(exchange->scratch, 0);
    }
    return partitions_index(&depot->arena, depot_since(depot, start), threads, partitions);
}
