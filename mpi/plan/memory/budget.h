/* How a join divides a rank's memory. It depends on the plan and the limit alone, so every rank,
 * the planner and a prediction all come to the same one, and no row need be counted for it. */
#pragma once

#include "kernels/join/partitioner.h"
#include "mpi/plan/memory/exchange_shape.h"
#include "mpi/plan/semantics.h"

/* What a row of the build side may come to: itself, its part of a table, and a note. */
enum { BUILD_ROW_BYTES = PARTITIONED_ROW_BYTES + TABLE_ROW_BYTES + 1 };

typedef struct {
    bool fits;
    uint64_t needed_bytes; /* if not, about the least limit with which this plan would */
    Semantics semantics;
    Side build_side;
    uint32_t passes, partitions;
    uint64_t pass_rows; /* of the build side, expected on a node */
    bool may_overflow;  /* a node's build rows of one pass might not fit in `build_room` */

    ExchangeShape keyed[SIDES], nulls[SIDES];
    PartitionerShape partitioners[SIDES];
    uint64_t tuple_bytes[SIDES]; /* what a row's tuple is expected to add to a hold */

    uint64_t limit;
    uint64_t plan_bytes;    /* outside the arena */
    uint64_t lasting_bytes; /* the filter, the copies' notes and the exchanges' buffers */
    uint64_t build_room;    /* for rows of BUILD_ROW_BYTES, and their tuples */
    uint64_t arena_bytes;   /* the most that any node can take */
} Budget;

Budget budget_of(const JoinSpec *spec, const Plan *plan);

/* The parts of a block in which `held` is the side that is held. */
uint64_t budget_table_bytes(const Budget *budget, uint64_t rows, uint64_t largest_partition);
uint64_t budget_flag_bytes(const Budget *budget, Side held, uint64_t rows);

/* The room for a chunk of the other side, for rows of PARTITIONED_ROW_BYTES and their tuples. */
uint64_t budget_chunk_room(const Budget *budget, Side held, RowVolume volume,
                           uint64_t largest_partition);

/* The most memory of a node that gets these keyed rows over all passes. */
uint64_t budget_peak(const Budget *budget, Side held, const RowVolume volumes[SIDES],
                     uint64_t largest_partition);

/* Whether a node that gets these build rows may make all nodes hold the probe side as well, in the
 * second sweep of a pass that is joined in blocks. */
bool budget_may_reverse(const Budget *budget, RowVolume built);

/* A small build side that is whole on its rank already is not partitioned or copied. */
bool budget_builds_in_place(const Budget *budget, const Plan *plan);
