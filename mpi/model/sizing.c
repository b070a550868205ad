/* If a rank could hold both tables whole, one pass is safe and nothing need be counted. Otherwise a
 * census routes every row without moving it, and tells each rank what it would receive in each
 * slice of the hash range. One key never spans slices, so a key that overflows a rank cannot be
 * helped by more passes, and the join is refused. */
#include "mpi/model/sizing.h"

#include "kernels/base/numbers.h"
#include "mpi/exec/settle.h"
#include "mpi/model/census.h"

#include <stdlib.h>
#include <string.h>

/* Up to a huge page, so that the thread which fills a slab is the first to touch it; less when the
 * slabs' unused ends would be a noticeable part of the memory. */
static size_t slab_packets(const JoinSpec *spec, const Plan *plan) {
    uint64_t stored =
        (plan->tables[LEFT].largest_shard + plan->tables[RIGHT].largest_shard) * sizeof(Row);
    uint64_t bytes = min_u64(stored, spec->memory_limit) / 64 / (uint64_t)spec->machine.threads;
    return clamp_u64(bytes, PACKET_BYTES, 2 * MIB) / PACKET_BYTES;
}

Footprint sizing_footprint(const JoinSpec *spec, const Plan *plan, uint32_t passes) {
    static const Bloom any_filter;
    const Machine *machine = &spec->machine;
    Semantics semantics = semantics_of(spec->type, plan->tables);
    Footprint footprint = {.machine = machine,
                           .build_side = plan_build_side(plan),
                           .slab_packets = slab_packets(spec, plan),
                           .plan_bytes = plan_bytes(plan)};
    footprint.partitions =
        local_join_fan_out(machine, plan_rows_per_node(plan, plan_build_side(plan)) / passes);
    size_t scratch = 0;
    size_t words = plan->filter_words;
    for (Side side = LEFT; side < SIDES; side++) {
        footprint.keyed[side] =
            route_for_pass(route_keyed(plan, side, 0, &any_filter, 0), 0, passes);
        footprint.nulls[side] = route_for_pass(route_nulls(plan, side, 0), 0, passes);
        scratch =
            max_u64(scratch, exchange_scratch_bytes(machine, spec->schedule, &footprint.keyed[side],
                                                    footprint.partitions));
        scratch = max_u64(
            scratch, exchange_scratch_bytes(machine, spec->schedule, &footprint.nulls[side], 1));
        words += settle_words(plan, &semantics, side);
    }
    footprint.scratch_bytes = round_up(scratch, ARENA_ALIGNMENT);
    footprint.lasting_bytes = footprint.scratch_bytes + (size_t)machine->threads * sizeof(Sink) +
                              words * sizeof(uint64_t) + 4 * (size_t)ARENA_ALIGNMENT;
    return footprint;
}

static uint64_t hash_table_bytes(const Footprint *footprint, const Intake *intake) {
    enum { CHANCE_ROWS = 64 };
    uint64_t partitions = footprint->partitions;
    uint64_t threads = (uint64_t)footprint->machine->threads;
    uint64_t largest[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        largest[side] = min_u64(intake->keyed[side], 2 * intake->keyed[side] / partitions +
                                                         intake->lumped[side] + CHANCE_ROWS);
    }
    Side build = footprint->build_side;
    uint64_t most = min_u64(largest[build], max_u64(largest[other_side(build)], CHAINED_MAX_ROWS));
    uint64_t ordinary =
        partitions < threads ? 0 : min_u64(2 * intake->keyed[build] / partitions, most);
    return max_u64(local_join_space(most), local_join_space(ordinary) * threads);
}

uint64_t sizing_bytes(const Footprint *footprint, const Intake *intake) {
    const Machine *machine = footprint->machine;
    uint64_t keyed = hash_table_bytes(footprint, intake);
    uint64_t nulls = 0;
    for (Side side = LEFT; side < SIDES; side++) {
        keyed += exchange_depot_bytes(machine, footprint->slab_packets, &footprint->keyed[side],
                                      footprint->partitions, intake->keyed[side]);
        nulls =
            max_u64(nulls, exchange_depot_bytes(machine, footprint->slab_packets,
                                                &footprint->nulls[side], 1, intake->nulls[side]));
    }
    return depot_bytes(footprint->lasting_bytes + max_u64(keyed, nulls)) + footprint->plan_bytes;
}

static int compare_counts(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a;
    uint64_t second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static uint64_t median_slice(const uint64_t slices[SLICES]) {
    uint64_t sorted[SLICES];
    memcpy(sorted, slices, sizeof sorted);
    qsort(sorted, SLICES, sizeof *sorted, compare_counts);
    return sorted[SLICES / 2];
}

static uint64_t fullest_pass(const JoinSpec *spec, const Plan *plan, const Census *census,
                             uint32_t passes) {
    Intake intakes[SLICES] = {0};
    for (Side side = LEFT; side < SIDES; side++) {
        uint64_t usual = median_slice(census->keyed[side]);
        for (uint32_t slice = 0; slice < SLICES; slice++) {
            Intake *intake = &intakes[route_pass_of(slice, passes)];
            uint64_t rows = census->keyed[side][slice];
            intake->keyed[side] += rows;
            intake->lumped[side] += rows - min_u64(rows, usual);
            intake->nulls[side] += census->nulls[side][slice];
        }
    }
    Footprint footprint = sizing_footprint(spec, plan, passes);
    uint64_t most = 0;
    for (uint32_t pass = 0; pass < passes; pass++) {
        most = max_u64(most, sizing_bytes(&footprint, &intakes[pass]));
    }
    return most;
}

static Sizing fewest_passes(const Cluster *cluster, const JoinSpec *spec, const Plan *plan,
                            const Census *census) {
    Sizing sizing = {.needed_bytes = UINT64_MAX,
                     .reserved_bytes =
                         spec->memory_limit - min_u64(plan_bytes(plan), spec->memory_limit)};
    for (uint32_t passes = 1; !sizing.fits && sizing.passes < SLICES; passes += 1 + passes / 8) {
        sizing.passes = (uint32_t)min_u64(passes, SLICES);
        uint64_t needed = fullest_pass(spec, plan, census, sizing.passes);
        cluster_max(cluster, &needed, 1);
        sizing.needed_bytes = min_u64(sizing.needed_bytes, needed);
        sizing.fits = needed <= spec->memory_limit;
    }
    return sizing;
}

Sizing sizing_check(const Cluster *cluster, const Table tables[SIDES], const JoinSpec *spec,
                    const Plan *plan) {
    Intake everything = {0};
    for (Side side = LEFT; side < SIDES; side++) {
        everything.keyed[side] = everything.lumped[side] = plan->tables[side].keyed_rows;
        everything.nulls[side] = plan->tables[side].null_rows;
    }
    Footprint footprint = sizing_footprint(spec, plan, 1);
    uint64_t worst = sizing_bytes(&footprint, &everything);
    cluster_max(cluster, &worst, 1);
    if (worst <= spec->memory_limit) {
        return (Sizing){true, 1, worst, worst};
    }
    Census census = census_take(cluster, tables, spec, plan);
    return fewest_passes(cluster, spec, plan, &census);
}
