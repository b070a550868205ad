/* How a join divides a rank's memory, in bytes. The budget depends only on the plan and the
 * limit, so every rank, the planner and a prediction compute the same one without counting rows.
 *
 * A pass joins one slice of the hash range. A block is as much of a pass's build side as fits in
 * memory, normally all of it. A chunk is the part of the probe side that is partitioned at a
 * time. */
#pragma once

#include "kernels/join/partitioner.h"
#include "mpi/plan/join_spec.h"
#include "mpi/plan/memory/exchange_shape.h"
#include "mpi/plan/plan.h"
#include "mpi/plan/semantics.h"

/* The most that a build row takes: the row, its share of a hash table, and a match flag. */
enum { BUILD_ROW_BYTES = PARTITIONED_ROW_BYTES + TABLE_ROW_BYTES + 1 };

typedef struct {
    bool fits;
    uint64_t needed_bytes; /* if not, about the least limit with which this plan would fit */
    Semantics semantics;
    Side build_side;
    const struct skewbench_local_join *local_join; /* as in JoinSpec; it needs partitions */
    uint32_t passes, partitions;
    uint64_t pass_rows; /* of the build side, expected on a node */
    bool may_overflow;  /* a node's build rows of one pass might not fit in `build_room` */

    ExchangeShape keyed[SIDES], nulls[SIDES];
    PartitionerShape partitioners[SIDES];
    uint64_t tuple_bytes[SIDES]; /* the expected bytes of tuple that a partitioner copies per row */

    uint64_t limit;
    uint64_t plan_bytes;    /* outside the arena */
    uint64_t lasting_bytes; /* the Bloom filter, the match bitmaps and the exchange buffers */
    uint64_t build_room;    /* for rows of BUILD_ROW_BYTES, and their tuples */
    uint64_t arena_bytes;   /* the most that any node can take */

    bool is_pipelined;    /* the join is a query's */
    BuildShape table;     /* of such a join */
    bool needs_its_array; /* if a key repeats, the join must be planned again */
} Budget;

Budget budget_of(const JoinSpec *spec, const Plan *plan);

/* The hash tables and the match flags of a block. `held` is the side that the block is built on. */
uint64_t budget_table_bytes(const Budget *budget, uint64_t rows, uint64_t largest_partition);
uint64_t budget_flag_bytes(const Budget *budget, Side held, uint64_t rows);

/* The room for a chunk of the other side, for rows of PARTITIONED_ROW_BYTES and their tuples. */
uint64_t budget_chunk_room(const Budget *budget, Side held, RowVolume volume,
                           uint64_t largest_partition);

/* A bound on the memory of a node that receives these keyed rows over all passes. */
uint64_t budget_peak(const Budget *budget, Side held, const RowVolume volumes[SIDES],
                     uint64_t largest_partition);

/* Whether a node that receives these build rows may force a pass into several blocks and a
 * second sweep, in which all nodes build on the probe side. */
bool budget_may_reverse(const Budget *budget, RowVolume built);

/* Whether every tuple that is emitted has just been read from a partition of short fixed ones. */
static inline bool budget_caches_tuples(const Budget *budget) {
    return budget->partitions > 1 && !scatter_has_tuple_pages(budget->partitioners[LEFT].scatter) &&
           !scatter_has_tuple_pages(budget->partitioners[RIGHT].scatter);
}

/* Whether the build side is small and entirely local, so that it is neither partitioned nor
 * copied. */
bool budget_builds_in_place(const Budget *budget, const Plan *plan);

/* pipeline_budget.c: the budget of a query's join, which budget_of and budget_peak turn to. It has
 * no blocks, chunks or partitions, and `fits` says whether one pass will do. */

Budget pipeline_budget(const JoinSpec *spec, const Plan *plan);

/* The memory of a node that builds on this many rows over all passes. */
uint64_t pipeline_budget_peak(const Budget *budget, uint64_t rows);

/* The exchange for a side of a join or an aggregate. It has no slots if no row moves. */
ExchangeShape pipeline_exchange_shape(const JoinSpec *spec, const Plan *plan, Side side,
                                      bool keeps_nulls);

/* match_bits.c: outer, semi and anti joins must know whether any copy of a row found a partner, so
 * the ranks OR a bitmap of matches (mpi/exec/match_tracker.h). These functions give its size. */

/* The 64-bit words of a side's bitmap: a bit for each row if the whole side is copied, and
 * otherwise one for each hot key. Zero if the side needs none. */
size_t match_bits_words(const Plan *plan, const Semantics *semantics, Side side);

/* The bytes that each node sends, and receives, to OR the bitmaps and any Bloom filter. */
uint64_t match_bits_traffic(const Plan *plan, const Semantics *semantics);

/* needed_limit.c: finds the memory limit to suggest when a join does not fit. */

/* Returns the join's own limit if it fits, and otherwise about the least limit that does. A
 * plan's sample and filter grow with the limit, so the join is planned again for each limit that
 * is tried. Collective. */
uint64_t needed_limit(const Cluster *cluster, const Table tables[SIDES], JoinSpec spec);
