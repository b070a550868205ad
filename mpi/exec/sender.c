#include "mpi/exec/sender.h"

static void report_stopped(Sender *sender) {
    const Routed *routed = &sender->routed;
    bool is_copied[BATCH_ROWS] = {false};
    for (size_t i = 0; i < routed->copied_count; i++) {
        is_copied[routed->copied[i].index] = true;
    }
    Row stopped[BATCH_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < routed->piece.count; i++) {
        stopped[count] = routed->piece.rows[i];
        count += (routed->nodes[i] == NO_NODE) & !is_copied[i];
    }
    sender->report_stopped(sender->context, sender->route->side, (Piece){stopped, count, stopped},
                           sender->sink);
}

static void queue_next_piece(Sender *sender) {
    Routed *routed = &sender->routed;
    route_rows(sender->route, partition_piece(sender->source, sender->next_piece++), routed);
    if (sender->route->filter && sender->report_stopped) {
        report_stopped(sender);
    }
    loops->pick_streams(routed->nodes, routed->hashes, routed->piece.count, sender->partitions,
                        sender->scatter.streams, sender->streams);
    sender->rows = routed->piece.rows;
    sender->row_count = routed->piece.count;
    sender->next_copied = 0;
}

/* Queues the next batch of copies of the current piece's hot rows. */
static void queue_copies(Sender *sender) {
    const Route *route = sender->route;
    const Routed *routed = &sender->routed;
    size_t count = 0;
    while (count < BATCH_ROWS && sender->next_copied < routed->copied_count) {
        CopiedRow row = routed->copied[sender->next_copied];
        uint32_t node =
            hot_key_node(row.hot, route->side, row.line, sender->next_copy, route->plan->nodes);
        sender->copies[count] = routed->piece.rows[row.index];
        sender->streams[count++] =
            node * sender->partitions + partition_of(routed->hashes[row.index], sender->partitions);
        if (++sender->next_copy == hot_key_copies(row.hot, route->side)) {
            sender->next_copy = 0;
            sender->next_copied++;
        }
    }
    sender->rows = sender->copies;
    sender->row_count = count;
}

static bool outbox_is_full(const Sender *sender) {
    const Slab *outbox = &sender->scatter.outbox;
    return outbox->count > 0 && outbox->count == outbox->capacity;
}

void sender_fill(Sender *sender) {
    while (!sender->finished && !outbox_is_full(sender)) {
        size_t at = sender->next_row;
        if (at < sender->row_count) {
            sender->next_row += loops->scatter(&sender->scatter, sender->rows + at,
                                               sender->streams + at, sender->row_count - at);
        } else if (sender->next_copied < sender->routed.copied_count) {
            queue_copies(sender);
            sender->next_row = 0;
        } else if (sender->next_piece < sender->end_piece) {
            queue_next_piece(sender);
            sender->next_row = 0;
        } else {
            sender->finished = loops->drain(&sender->scatter);
        }
    }
}
