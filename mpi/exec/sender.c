#include "mpi/exec/sender.h"

#include "kernels/base/heartbeat.h"
#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"

/* Field by field: copying a whole struct that was just built would wait for all earlier stores. */
static void lend_space(SendSlot *slot, void *start, size_t bytes) {
    slot->next = start;
    slot->end = (char *)start + bytes;
}

void sender_open(Sender *sender, const Sending *sending) {
    size_t number = (size_t)(sender - sending->senders);
    memset(sender, 0, offsetof(Sender, routed));
    sender->routed.copied_count = sender->next_copied = sender->next_row = sender->queue.count = 0;
    sender->next_copy = 0;
    sender->number = number;
    sender->sending = sending;
    if (sending->scans_in_stripes) {
        const MorselShare *share = &sending->morsels.shares[number];
        sender->order = route_scan_order(share->unclaimed, share->end);
    }
    if (sending->channel) {
        sender->slots = channel_slots(sending->channel, number);
        sender->oversized = channel_oversized(sending->channel, number);
    }
}

static void give_own_rows(Sender *sender, Batch batch) {
    const RowConsumer *consumer = &sender->sending->own_rows;
    if (batch.count) {
        consumer->take(consumer->context, batch);
    }
    sender->own_count += batch.count;
}

static void route_next_batch(Sender *sender) {
    const Sending *sending = sender->sending;
    const Route *route = &sending->route;
    Batch batch = route_scan(&sender->order, &sending->source, sender->morsel.next++);
    if (sending->source.fixed_bytes) {
        batch = loops->list_fixed(batch, sending->source.fixed_bytes, sender->selected);
    }
    batch = route_select(route, batch, sender->selected, sending->stopped);
    if (!route->is_local || (route->has_hot_keys && route->hot_seen)) {
        route_place(route, batch, &sender->routed);
    }
    if (route->is_local || route->way == ROUTE_BROADCAST) {
        give_own_rows(sender, batch);
    }
    sender->batch = batch;
    sender->queue = route->is_local ? (Batch){0} : batch;
    sender->next_row = sender->next_copied = 0;
    heartbeat();
    if (sending->channel) {
        channel_advance(sending->channel);
    }
}

/* Queues the next batch of copies of the latest batch's hot rows. */
static void queue_copies(Sender *sender) {
    const Route *route = &sender->sending->route;
    Routed *routed = &sender->routed;
    size_t count = 0;
    while (count < BATCH_ROWS && sender->next_copied < routed->copied_count) {
        CopiedRow row = routed->copied[sender->next_copied];
        sender->copies[count] = sender->batch.rows[row.index];
        routed->nodes[count++] =
            hot_key_node(row.hot, route->side, row.line, sender->next_copy, route->plan->nodes);
        if (++sender->next_copy == hot_key_copies(row.hot, route->side)) {
            sender->next_copy = 0;
            sender->next_copied++;
        }
    }
    sender->queue = batch_of(sender->copies, count);
    sender->next_row = 0;
}

/* With few nodes, consecutive rows stall on the same slot's cursor. It is quicker to select each
 * node's rows with vector instructions, if the whole queue is sure to fit. */
static bool copy_by_node(const Sender *sender, uint32_t own_node) {
    enum { FEW_NODES = 3 };
    const Route *route = &sender->sending->route;
    bool to_all = route->way == ROUTE_BROADCAST, has_tuples = route->format.has_tuples;
    uint32_t first = to_all ? route->home : 0, end = to_all ? first + 1 : route->plan->nodes;
    size_t most_bytes = BATCH_ROOM * (has_tuples ? route->fixed_bytes : sizeof(Row));
    bool suits = sender->next_row == 0 && end - first <= FEW_NODES &&
                 (!has_tuples || route_has_short_tuples(route));
    for (uint32_t node = first; suits && node < end; node++) {
        const SendSlot *slot = &sender->slots[node];
        suits = node == own_node || (size_t)(slot->end - slot->next) >= most_bytes;
    }
    LINE_ALIGNED Row leaving[BATCH_ROOM];
    for (uint32_t node = first; suits && node < end; node++) {
        SendSlot *slot = &sender->slots[node];
        bool packs = has_tuples && node != own_node;
        Row *rows = packs ? leaving : (Row *)slot->next;
        size_t count = loops->select_place(sender->queue, sender->routed.nodes, node, rows);
        if (packs) {
            loops->pack_fixed(batch_of(rows, count), route->fixed_bytes, slot->next);
        }
        slot->next += count * (packs ? route->fixed_bytes : sizeof(Row));
    }
    return suits;
}

/* Returns the position in the queue at which it stopped. The rows are copied in a separate loop;
 * otherwise each load of a cursor would wait for the address of the previous row's store. */
static size_t copy_rows(Batch queue, const uint32_t *nodes, size_t first, SendSlot *slots) {
    Row *places[BATCH_ROWS];
    size_t end = first;
    for (; end < queue.count && slots[nodes[end]].next != slots[nodes[end]].end; end++) {
        SendSlot *slot = &slots[nodes[end]];
        places[end] = (Row *)slot->next;
        slot->next += sizeof(Row);
    }
    for (size_t i = first; i < end; i++) {
        *places[i] = queue.rows[i];
    }
    return end;
}

/* Returns false if the tuple must wait for the next round. */
static bool send_tuple(const Sender *sender, uint32_t node, const Tuple *tuple) {
    SendSlot *slot = &sender->slots[node];
    size_t bytes = tuple_bytes(tuple);
    if (bytes <= (size_t)(slot->end - slot->next)) {
        slot->next = mempcpy(slot->next, tuple, bytes);
        slot->tuples++;
        return true;
    }
    if (bytes <= (size_t)(slot->end - slot->start) || sender->oversized->tuple) {
        return false;
    }
    *sender->oversized = (OversizedRow){tuple, node};
    return true;
}

/* These two send the listed rows' tuples, and return how many they have sent.
 *
 * Stored tuples lie end to end. If they are small, the next batch's are prefetched to L2 meanwhile,
 * since the hardware does not follow a reader that skips the rank's own. */
static size_t send_tuples(const Sender *sender, const uint32_t *listed, size_t count) {
    enum { TUPLES_AHEAD = 16 };
    const Row *rows = sender->queue.rows;
    uint64_t following = rows[sender->queue.count - 1].ref, span = following - rows[0].ref;
    bool are_small = count && span < (uint64_t)BATCH_ROWS * SMALL_TUPLE_BYTES;
    size_t lines = are_small ? divide_up(span / LINE_BYTES, count) : 0;
    size_t at = 0;
    for (size_t asked = 0, bytes = LINE_BYTES; at < count; at++) {
        for (; asked < count && asked <= at + TUPLES_AHEAD; asked++) {
            tuple_prefetch_at(rows[listed[asked]].ref, bytes);
        }
        for (size_t line = 0; line < lines; line++) {
            __builtin_prefetch(tuple_at(following += LINE_BYTES), 0, 2);
        }
        const Tuple *tuple = tuple_at(rows[listed[at]].ref);
        bytes = tuple_bytes(tuple);
        if (!send_tuple(sender, sender->routed.nodes[listed[at]], tuple)) {
            break;
        }
    }
    return at;
}

static size_t send_fixed_tuples(const Sender *sender, const uint32_t *listed, size_t count) {
    size_t bytes = sender->sending->route.fixed_bytes;
    SendSlot *slots = sender->slots;
    char *places[BATCH_ROWS];
    size_t fitting = 0;
    for (; fitting < count; fitting++) {
        SendSlot *slot = &slots[sender->routed.nodes[listed[fitting]]];
        if (bytes > (size_t)(slot->end - slot->next)) {
            break;
        }
        places[fitting] = slot->next;
        slot->next += bytes;
    }
    loops->copy_fixed(sender->queue.rows, listed, fitting, bytes, places);
    return fitting;
}

/* As copy_rows, for tuples. Only those that leave are read here, and they are listed first, to
 * spare a branch. */
static size_t copy_tuples(Sender *sender, uint32_t own_node) {
    const Route *route = &sender->sending->route;
    const uint32_t *nodes = sender->routed.nodes;
    Batch queue = sender->queue;
    uint32_t leaving[BATCH_ROOM];
    size_t count = loops->list_between(nodes + sender->next_row, queue.count - sender->next_row,
                                       (NumberRange){0, route->plan->nodes - 1, own_node},
                                       (uint32_t)sender->next_row, leaving);
    size_t sent = route_has_short_tuples(route) ? send_fixed_tuples(sender, leaving, count)
                                                : send_tuples(sender, leaving, count);
    size_t end = sent < count ? leaving[sent] : queue.count;
    Batch pending = {queue.rows + sender->next_row, end - sender->next_row, queue.ahead};
    sender->slots[own_node].next +=
        sizeof(Row) * loops->select_place(pending, nodes + sender->next_row, own_node, sender->own);
    return end;
}

/* Returns false if a slot is full. */
static bool copy_queue(Sender *sender) {
    const Route *route = &sender->sending->route;
    /* In a broadcast the consumer has had the rows, and home's slot is the one that is sent. */
    uint32_t own_node = route->way == ROUTE_BROADCAST ? route->plan->nodes : route->home;
    Row unsent[BATCH_ROWS];
    lend_space(&sender->slots[route->plan->nodes], unsent, sizeof unsent);
    lend_space(&sender->slots[own_node], sender->own, sizeof sender->own);
    sender->next_row = copy_by_node(sender, own_node) ? sender->queue.count
                       : route->format.has_tuples     ? copy_tuples(sender, own_node)
                                                  : copy_rows(sender->queue, sender->routed.nodes,
                                                              sender->next_row, sender->slots);
    give_own_rows(sender,
                  (Batch){sender->own, (size_t)((Row *)sender->slots[own_node].next - sender->own),
                          sender->queue.ahead});
    lend_space(&sender->slots[own_node], NULL, 0);
    lend_space(&sender->slots[route->plan->nodes], NULL, 0);
    return sender->next_row == sender->queue.count;
}

static bool has_work(Sender *sender) {
    return sender->next_row < sender->queue.count ||
           sender->next_copied < sender->routed.copied_count ||
           morsels_have_next(&sender->sending->morsels, sender->number, &sender->morsel);
}

void sender_fill(Sender *sender, uint64_t most_own_rows) {
    while (!(sender->finished = !has_work(sender)) &&
           sender->own_count + BATCH_ROWS <= most_own_rows) {
        if (sender->next_row < sender->queue.count) {
            if (!copy_queue(sender)) {
                return;
            }
        } else if (sender->next_copied < sender->routed.copied_count) {
            queue_copies(sender);
        } else {
            route_next_batch(sender);
        }
    }
}
