/* Applies a plan to vectors, with the router that joins of two tables use (mpi/plan/route.h). */
#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"
#include "mpi/query/operators/exchange.h"

#include <omp.h>

/* In place of a node. */
enum { DROPPED = MAX_NODES + 1 };

/* One vector on its way. */
typedef struct {
    const Router *router;
    Vectors vectors;
    bool has_nulls, is_null[VECTOR_ROWS];
    uint32_t own[VECTOR_ROWS], leaving[VECTOR_ROWS], nodes[VECTOR_ROWS];
    size_t own_count, leaving_count;
} RoutedVector;

static void send_listed(RoutedVector *vector) {
    const Router *router = vector->router;
    if (vector->leaving_count) {
        router->send(router->context, vector->vectors, vector->leaving, vector->nodes,
                     vector->leaving_count);
    }
    vector->leaving_count = 0;
}

/* A copied row is not filtered, since the node that emits it expects it on its grid. */
static void apply_filter(const Router *router, Batch batch, const bool *is_null, uint32_t *nodes) {
    LINE_ALIGNED uint64_t lacking[BATCH_ROOM];
    bloom_test(router->keyed.filter, batch, lacking);
    uint32_t instead = router->spec->keeps_stopped ? router->keyed.home : DROPPED;
    uint64_t stopped = 0;
    for (size_t i = 0; i < batch.count; i++) {
        bool stops = (lacking[i] != 0) & (nodes[i] < router->run->nodes) & !(is_null && is_null[i]);
        nodes[i] = stops ? instead : nodes[i];
        stopped += stops;
    }
    router->stopped[omp_get_thread_num()].count += router->spec->keeps_stopped ? stopped : 0;
}

static void place_nulls(const Router *router, Batch batch, const bool *is_null, uint32_t *nodes) {
    Routed routed;
    route_place(&router->nulls, batch, &routed);
    for (size_t i = 0; i < batch.count; i++) {
        nodes[i] = !is_null[i] ? nodes[i] : router->spec->keeps_nulls ? routed.nodes[i] : DROPPED;
    }
}

static void drop_other_passes(const ExchangeSpec *spec, Batch batch, uint32_t *nodes) {
    for (size_t i = 0; i < batch.count; i++) {
        bool is_due =
            key_pick((Picker){PASS_FACTOR, spec->passes}, batch.rows[i].key) == spec->pass;
        nodes[i] = is_due ? nodes[i] : DROPPED;
    }
}

/* In a broadcast, a row that stays is also sent, unless its key is NULL. */
static void list_rows(RoutedVector *vector, uint32_t first, const uint32_t *nodes, size_t count) {
    const Route *route = &vector->router->keyed;
    NumberRange own = {route->home, route->home, DROPPED};
    NumberRange others = {0, route->plan->nodes - 1,
                          route->way == ROUTE_BROADCAST ? DROPPED : route->home};
    vector->own_count +=
        loops->list_between(nodes, count, own, first, vector->own + vector->own_count);
    uint32_t *leaving = vector->leaving + vector->leaving_count;
    size_t listed = loops->list_between(nodes, count, others, first, leaving);
    if (vector->has_nulls && route->way == ROUTE_BROADCAST) {
        size_t keyed = 0;
        for (size_t i = 0; i < listed; i++) {
            leaving[keyed] = leaving[i];
            keyed += !vector->is_null[leaving[i]];
        }
        listed = keyed;
    }
    uint32_t *restrict leaving_nodes = vector->nodes + vector->leaving_count;
    for (size_t i = 0; i < listed; i++) {
        leaving_nodes[i] = nodes[leaving[i] - first];
    }
    vector->leaving_count += listed;
}

static void list_copies(RoutedVector *vector, uint32_t first, CopiedRow row) {
    const Route *route = &vector->router->keyed;
    for (uint32_t copy = 0; copy < hot_key_copies(row.hot, route->side); copy++) {
        uint32_t node = hot_key_node(row.hot, route->side, row.line, copy, route->plan->nodes);
        if (vector->leaving_count >= BATCH_ROWS) {
            send_listed(vector);
        }
        if (node == route->home) {
            vector->own[vector->own_count++] = first + row.index;
        } else {
            vector->leaving[vector->leaving_count] = first + row.index;
            vector->nodes[vector->leaving_count++] = node;
        }
    }
}

static void route_batch(RoutedVector *vector, uint32_t first, Batch batch) {
    const Router *router = vector->router;
    const bool *is_null = vector->has_nulls ? vector->is_null + first : NULL;
    Routed routed;
    route_place(&router->keyed, batch, &routed);
    if (is_null) {
        place_nulls(router, batch, is_null, routed.nodes);
    }
    if (router->spec->passes > 1) {
        drop_other_passes(router->spec, batch, routed.nodes);
    }
    if (router->keyed.filter) {
        apply_filter(router, batch, is_null, routed.nodes);
    }
    list_rows(vector, first, routed.nodes, batch.count);
    for (const CopiedRow *row = routed.copied; row < routed.copied + routed.copied_count; row++) {
        if (routed.nodes[row->index] != DROPPED) {
            list_copies(vector, first, *row);
        }
    }
}

static void route_by_keys(RoutedVector *vector) {
    const RowKey *key = vector->router->spec->key;
    uint64_t space[VECTOR_ROWS];
    const uint64_t *keys = row_key_values(key, vector->vectors, space);
    for (uint32_t first = 0; first < vector->vectors.count; first += BATCH_ROWS) {
        LINE_ALIGNED Row rows[BATCH_ROOM];
        route_batch(vector, first, row_key_batch(key, vector->vectors, keys, first, rows));
    }
}

/* Every row stays and is sent, whatever its key. A broadcast side has no filter and no hot keys. */
static void broadcast_all(RoutedVector *vector) {
    size_t count = vector->own_count = vector->leaving_count = vector->vectors.count;
    uint32_t home = vector->router->keyed.home;
    vector_list_all(vector->leaving, count);
    for (size_t i = 0; i < count; i++) {
        vector->nodes[i] = home;
    }
}

static void route_vectors(void *context, Vectors vectors) {
    const Router *router = context;
    const ExchangeSpec *spec = router->spec;
    RoutedVector vector;
    vector.router = router;
    vector.vectors = vectors;
    vector.own_count = vector.leaving_count = 0;
    vector.has_nulls = row_key_nulls(spec->key, vectors, vector.is_null);
    if (router->keyed.way == ROUTE_BROADCAST && !vector.has_nulls && spec->passes == 1) {
        broadcast_all(&vector);
    } else {
        route_by_keys(&vector);
    }
    send_listed(&vector);
    vectors_push(router->own_rows,
                 vector.own_count == vectors.count
                     ? vectors
                     : vectors_select(vectors, router->input->width, vector.own, vector.own_count,
                                      &router->buffers[omp_get_thread_num()]));
}

Router router_open(VectorStream *input, const ExchangeSpec *spec, RowSender *send, void *context) {
    return (Router){input->run,
                    input,
                    spec,
                    stream_buffers_open(input->run, input->width),
                    thread_counts_open(input->run),
                    .send = send,
                    .context = context};
}

void router_start(Router *router, uint32_t node) {
    const ExchangeSpec *spec = router->spec;
    uint32_t home = (uint32_t)router->run->cluster->rank + node;
    router->keyed = route_keyed(spec->plan, spec->side, home, spec->filter, router->run->spec.seed);
    router->nulls = route_nulls(spec->plan, spec->side, home);
    /* The channel of a broadcast cannot address one node. */
    router->nulls.way = router->keyed.way == ROUTE_BROADCAST ? ROUTE_LOCAL : router->nulls.way;
}

void router_push(Router *router, Push push) {
    const ExchangeSpec *spec = router->spec;
    router->own_rows = push.consumer;
    Push routed = push_to(push, route_vectors, router);
    routed.purpose = spec->pass > 0 && push.purpose == PUSH_FIRST ? PUSH_AGAIN : push.purpose;
    router->input->push(router->input, routed);

    /* The join counts every row that it is given, and these are not joined. */
    uint64_t stopped = thread_counts_take(router->run, router->stopped);
    if (push.purpose == PUSH_FIRST) {
        Work *work = &query_work(router->run->result, spec->number, push.node)->work;
        work->rows[spec->side] -= stopped;
        work->keyed[spec->side].rows -= stopped;
    }
}
