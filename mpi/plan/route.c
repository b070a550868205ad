#include "mpi/plan/route.h"

#include "kernels/base/bits.h"
#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"

static Route route_open(const Plan *plan, Side side, uint32_t home) {
    const TableFacts *table = &plan->inputs[side].table;
    return (Route){plan,          side,
                   table->format, table_facts_are_fixed(table) ? format_widest(table->format) : 0,
                   home,          ROUTE_LOCAL,
                   .passes = 1};
}

Route route_keyed(const Plan *plan, Side side, uint32_t home, const Bloom *filter, uint64_t seed) {
    Route route = route_open(plan, side, home);
    route.filter = plan->inputs[side].filter_words ? filter : NULL;
    route.salt = ranking_salt(seed, side);
    route.is_local = plan_keeps_local(plan, side);
    route.has_hot_keys = plan_routes_hot(plan, side);
    if (!plan_keeps_cold_rows(plan, side)) {
        route.way = plan->inputs[side].move == MOVE_BROADCAST ? ROUTE_BROADCAST : ROUTE_BY_KEY;
    }
    return route;
}

Route route_nulls(const Plan *plan, Side side, uint32_t home) {
    const Movement *input = &plan->inputs[side];
    Route route = route_open(plan, side, home);
    route.is_local = input->null_move == NULLS_STAY || plan->nodes == 1 ||
                     input->table.null_rows == 0 ||
                     (input->null_move == NULLS_HASH && plan_keeps_cold_rows(plan, side));
    if (!route.is_local) {
        route.way = input->null_move == NULLS_HASH ? ROUTE_BY_KEY : ROUTE_BY_ID;
    }
    return route;
}

enum { STRIPE_BATCHES = 4 };

static bool are_coprime(size_t a, size_t b) {
    while (b) {
        size_t rest = a % b;
        a = b;
        b = rest;
    }
    return a == 1;
}

/* A stride of the golden ratio spreads any few consecutive stripes evenly over the range. */
ScanOrder route_scan_order(size_t first, size_t end) {
    ScanOrder order = {first, .stripes = min_u64((end - first) / STRIPE_BATCHES, UINT32_MAX)};
    order.stride = (size_t)(0.618034 * (double)order.stripes);
    while (!are_coprime(order.stripes, order.stride)) {
        order.stride++;
    }
    return order;
}

static size_t place_in_order(const ScanOrder *order, size_t index) {
    size_t stripe = (index - order->first) / STRIPE_BATCHES;
    if (stripe >= order->stripes) {
        return index;
    }
    return index + (stripe * order->stride % order->stripes - stripe) * STRIPE_BATCHES;
}

Batch route_scan(const ScanOrder *order, const Partition *rows, size_t index) {
    Batch batch = partition_batch(rows, place_in_order(order, index));
    if (index + 1 < rows->batches) {
        batch.ahead = partition_batch(rows, place_in_order(order, index + 1)).rows;
    }
    return batch;
}

Batch route_select(const Route *route, Batch batch, Row *space, RowConsumer stopped) {
    if (route->passes > 1) {
        Picker passes = {PASS_FACTOR, route->passes};
        batch = batch_of(space, loops->select_pick(batch, passes, route->pass, space));
    }
    if (!route->filter) {
        return batch;
    }
    LINE_ALIGNED uint64_t values[BATCH_ROOM];
    bloom_test(route->filter, batch, values);
    if (stopped.take) {
        LINE_ALIGNED Row rows[BATCH_ROOM];
        stopped.take(stopped.context,
                     batch_of(rows, loops->select(batch, values, UINT64_MAX, true, rows)));
    }
    return batch_of(space, loops->select(batch, values, UINT64_MAX, false, space));
}

static inline uint32_t line_of(const Route *route, const HotKey *hot, Row row, uint32_t lines) {
    uint64_t hash = ranking_hash(route->salt, row_id(route->format.has_tuples, row));
    return ranking_line(rankings_get(&route->plan->rankings, hot->ranking, route->side), hash,
                        lines);
}

/* Each row's hot key, or split bucket, as its number from 1. Returns how many rows have one. */
static size_t look_up_grids(const Plan *plan, Batch batch, uint64_t *numbers) {
    if (!plan->splits_buckets) {
        return loops->look_up(&plan->hot_table, batch, false, numbers);
    }
    LINE_ALIGNED uint32_t buckets[BATCH_ROOM];
    LINE_ALIGNED Row rows[BATCH_ROOM];
    loops->place(batch, plan->nodes * BUCKETS_PER_NODE, buckets);
    for (size_t i = 0; i < batch.count; i++) {
        rows[i] = (Row){buckets[i], 1};
    }
    return loops->look_up(&plan->hot_table, batch_of(rows, batch.count), false, numbers);
}

static void place_hot_rows(const Route *shared_route, Batch batch, Routed *routed) {
    /* A copy stays in registers, where the original might alias the stores below. */
    const Route route = *shared_route;
    const HotKey *hot_keys = route.plan->hot_keys;
    uint32_t nodes = route.plan->nodes;
    LINE_ALIGNED uint64_t numbers[BATCH_ROOM];
    if (look_up_grids(route.plan, batch, numbers) == 0) {
        return;
    }
    if (route.plan->inputs[route.side].hot_rows_stay && !route.hot_seen) {
        for (size_t i = 0; i < batch.count; i++) {
            uint32_t is_hot = -(uint32_t)((uint32_t)numbers[i] != NO_ROW);
            routed->nodes[i] = (route.home & is_hot) | (routed->nodes[i] & ~is_hot);
        }
        return;
    }
    /* The hot rows are listed without a branch, which would be mispredicted on skewed data. */
    LINE_ALIGNED uint64_t hot_rows[BATCH_ROOM];
    for (size_t at = 0, count = loops->list_found(numbers, batch.count, hot_rows); at < count;
         at++) {
        uint32_t i = (uint32_t)hot_rows[at];
        const HotKey *hot = &hot_keys[numbers[i] - 1];
        if (route.hot_seen) {
            bits_add(route.hot_seen, numbers[i] - 1);
        }
        if (hot->stays[route.side]) {
            routed->nodes[i] = route.home;
        } else if (hot_key_copies(hot, route.side) == 1) {
            uint32_t cell =
                line_of(&route, hot, batch.rows[i], hot->lines[route.side] + hot->repeats);
            routed->nodes[i] = hot_key_cell_node(hot, cell, nodes);
        } else {
            routed->nodes[i] = nodes;
            routed->copied[routed->copied_count++] =
                (CopiedRow){i, line_of(&route, hot, batch.rows[i], hot->lines[route.side]), hot};
        }
    }
}

void route_place(const Route *route, Batch batch, Routed *routed) {
    uint32_t home = route->home;
    routed->copied_count = 0;
    if (route->way == ROUTE_BY_KEY) {
        placement_place(&route->plan->placement, batch, routed->nodes);
    } else if (route->way == ROUTE_BY_ID) {
        for (size_t i = 0; i < batch.count; i++) {
            routed->nodes[i] =
                node_of_key(row_id(route->format.has_tuples, batch.rows[i]), route->plan->nodes);
        }
    } else {
        for (size_t i = 0; i < batch.count; i++) {
            routed->nodes[i] = home;
        }
    }
    if (route->has_hot_keys) {
        place_hot_rows(route, batch, routed);
    }
}

static void add_keys(void *bloom, Batch batch) {
    bloom_add(bloom, batch);
}

Bloom route_build_filter(const Plan *plan, const Table tables[SIDES], uint64_t *words) {
    Bloom bloom = {words, plan_filter_words(plan)};
    if (bloom.word_count) {
        table_scan(&tables[other_side(plan_filtered_side(plan))], (RowConsumer){add_keys, &bloom});
    }
    return bloom;
}
