/* Compiled once per instruction set. Each loop does one thing to a batch of rows, and is written
 * once, on the vectors of lanes.h. None has a branch that depends on an ordinary row. */
#include "kernels/simd/loops.h"

#include "kernels/simd/build_loops.h"
#include "kernels/simd/probe_loops.h"
#include "kernels/simd/row_loops.h"
#include "kernels/simd/scatter_loops.h"
#include "kernels/simd/tuple_loops.h"
#include "kernels/simd/vector_loops.h"

const Loops LOOPS_SYMBOL = {
    .name = LOOPS_NAME,
    .place = place,
    .pick = pick_batch,
    .select_pick = select_pick,
    .select = select_rows,
    .select_place = select_place,
    .scatter = scatter,
    .scatter_tuples = scatter_tuples,
    .scatter_fixed = scatter_fixed,
    .list_fixed = list_fixed,
    .copy_fixed = copy_fixed,
    .pack_fixed = pack_fixed,
    .insert = insert,
    .fill_runs = fill_runs,
    .look_up = look_up,
    .list_found = list_unmarked,
    .emit_pairs = emit_pairs,
    .mark_bloom = mark_bloom,
    .test_bloom = test_bloom,
    .read_tuples = read_tuples,
    .checksum = checksum,
    .address_slots = address_slots,
    .add_digit = add_digit,
    .fold_keys = fold_keys,
    .list_between = list_between,
};
