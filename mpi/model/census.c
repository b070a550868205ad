#include "mpi/model/census.h"

#include "kernels/base/memory.h"
#include "mpi/plan/semantics.h"

#include <stdlib.h>

typedef uint64_t SliceCounts[SLICES];

static void count_piece(const Route *route, Piece piece, SliceCounts *by_node) {
    Routed routed;
    route_rows(route, piece, &routed);
    for (size_t i = 0; i < piece.count; i++) {
        if (routed.nodes[i] != NO_NODE) {
            by_node[routed.nodes[i]][route_slice(routed.hashes[i])]++;
        }
    }
    for (size_t i = 0; i < routed.copied_count; i++) {
        CopiedRow row = routed.copied[i];
        for (uint32_t copy = 0; copy < hot_key_copies(row.hot, route->side); copy++) {
            uint32_t node = hot_key_node(row.hot, route->side, row.line, copy, route->plan->nodes);
            by_node[node][route_slice(routed.hashes[row.index])]++;
        }
    }
}

static void count_route(const Cluster *cluster, const Rows *rows, const Route *route,
                        SliceCounts arriving) {
    size_t nodes = (size_t)cluster->size;
    SliceCounts *leaving = memory_new(2 * nodes, sizeof *leaving);
    Partition source = partition_in_place(rows->rows, rows->count);
#pragma omp parallel
    {
        SliceCounts *own = memory_new(nodes, sizeof *own);
#pragma omp for
        for (size_t index = 0; index < source.pieces; index++) {
            count_piece(route, partition_piece(&source, index), own);
        }
#pragma omp critical
        for (size_t i = 0; i < nodes * SLICES; i++) {
            leaving[i / SLICES][i % SLICES] +=
                own[route->broadcasts ? route->home : i / SLICES][i % SLICES];
        }
        free(own);
    }
    SliceCounts *from = leaving + nodes;
    cluster_transpose(cluster, leaving, from, sizeof *leaving);
    for (size_t i = 0; i < nodes * SLICES; i++) {
        arriving[i % SLICES] += from[i / SLICES][i % SLICES];
    }
    free(leaving);
}

Census census_take(const Cluster *cluster, const Table tables[SIDES], const JoinSpec *spec,
                   const Plan *plan) {
    Census census = {0};
    Semantics semantics = semantics_of(spec->type, plan->tables);
    if (semantics_emit_nothing(&semantics)) {
        return census;
    }
    Bloom filter =
        route_build_filter(plan, tables, memory_new(plan->filter_words, sizeof(uint64_t)));
    cluster_or(cluster, filter.words, filter.word_count);
    for (Side side = LEFT; side < SIDES; side++) {
        const Shard *shard = &tables[side].shards[0];
        Route keyed = route_keyed(plan, side, tables[side].first_node, &filter, spec->seed);
        count_route(cluster, &shard->keyed, &keyed, census.keyed[side]);
        if (semantics.keeps_nulls[side]) {
            Route nulls = route_nulls(plan, side, tables[side].first_node);
            count_route(cluster, &shard->nulls, &nulls, census.nulls[side]);
        }
    }
    free(filter.words);
    return census;
}
