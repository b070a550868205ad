#include "mpi/query/layout.h"

RowLayout layout_by(const Column *columns, size_t count, const ColumnHash *hash, const Plan *plan) {
    RowLayout layout = {count <= MAX_LAYOUT_PARTS ? count : 0, .types = column_hash_types(hash)};
    layout.is_private = plan && (plan->placement.bucket_nodes ||
                                 plan->placement.function != column_hash_function(hash, count));
    for (size_t part = 0; part < layout.part_count; part++) {
        bits_add(layout.parts[part], columns[part]);
    }
    return layout;
}

bool layout_keeps_together(const RowLayout *layout, const Columns *columns) {
    bool keeps = layout->part_count > 0 && !layout->nulls_stray;
    for (size_t part = 0; part < layout->part_count; part++) {
        bool has_part = false;
        for (size_t i = 0; i < columns->count; i++) {
            has_part |= bits_has(layout->parts[part], columns->items[i]);
        }
        keeps &= has_part;
    }
    return keeps;
}

static bool partitioners(const RowLayout *layout, size_t part, const JoinKey *key, Side side) {
    return bits_has(layout->parts[part], key->columns[side]);
}

static bool is_usable(const RowLayout *layout, const Join *join) {
    return !layout->is_private && !(layout->nulls_stray && join_matches_nulls(join));
}

/* Whether the rows are where the hash of the whole key puts them. */
static bool is_hashed_by_key(const RowLayout *layout, JoinKeying keying, Side side) {
    const Join *join = keying.join;
    bool is_hashed = is_usable(layout, join) && layout->part_count == join->key_count &&
                     layout->types == column_hash_types(keying.hash) &&
                     (join->key_count == 1 || keying.salt == 0);
    for (size_t part = 0; is_hashed && part < layout->part_count; part++) {
        is_hashed = partitioners(layout, part, &join->keys[part], side);
    }
    return is_hashed;
}

/* Whether both are hashed by the same keys, which may be only some, or in another order. */
static bool are_hashed_alike(const RowLayout inputs[SIDES], const Join *join) {
    bool alike = is_usable(&inputs[LEFT], join) && is_usable(&inputs[RIGHT], join) &&
                 inputs[LEFT].types == inputs[RIGHT].types && inputs[LEFT].part_count > 0 &&
                 inputs[LEFT].part_count == inputs[RIGHT].part_count;
    for (size_t part = 0; alike && part < inputs[LEFT].part_count; part++) {
        alike = false;
        for (const JoinKey *key = join->keys; key < join->keys + join->key_count; key++) {
            alike |= partitioners(&inputs[LEFT], part, key, LEFT) &&
                     partitioners(&inputs[RIGHT], part, key, RIGHT);
        }
    }
    return alike;
}

void layout_meet(const RowLayout inputs[SIDES], JoinKeying keying, Table tables[SIDES]) {
    const Join *join = keying.join;
    bool is_hashed[SIDES] = {is_hashed_by_key(&inputs[LEFT], keying, LEFT),
                             is_hashed_by_key(&inputs[RIGHT], keying, RIGHT)};
    bool meet_otherwise = !(is_hashed[LEFT] && is_hashed[RIGHT]) && are_hashed_alike(inputs, join);
    for (Side side = LEFT; side < SIDES; side++) {
        Distribution *distribution = &tables[side].distribution;
        distribution->columns = is_hashed[side] || meet_otherwise ? BY_KEY
                                : inputs[side].part_count         ? BY_OTHER_COLUMNS
                                                                  : BY_NO_COLUMN;
        distribution->placement.function = meet_otherwise
                                               ? &placement_observed
                                               : column_hash_function(keying.hash, join->key_count);
    }
}

/* What is known of the output's distribution through one side's columns. */
static RowLayout layout_of_side(const RowLayout *input, JoinKeying keying, const Plan *plan,
                                const Semantics *semantics, Side side) {
    const Join *join = keying.join;
    const Movement *movement = &plan->inputs[side];
    /* A sample may have missed the NULLs. */
    bool emits_nulls = semantics->keeps_nulls[side] &&
                       (movement->table.null_rows > 0 ||
                        (movement->table.is_estimated && keying.may_be_null[side]));
    if (plan_copies_all(plan, side) || join_pads(join, side) ||
        (side == RIGHT && !join_emits_pairs(join))) {
        return (RowLayout){0};
    }
    if (plan_keeps_local(plan, side)) {
        return !emits_nulls || route_nulls(plan, side, 0).is_local ? *input : (RowLayout){0};
    }
    /* Hot keys are joined on grids, and rows that a filter rejected are emitted where they were
     * stored. */
    if (plan_hot_count(plan) ||
        (movement->filter_words && semantics->reported_rows[side] == REPORT_UNMATCHED)) {
        return (RowLayout){0};
    }
    Column keys[MAX_JOIN_KEYS] = {0};
    for (size_t i = 0; i < join->key_count; i++) {
        keys[i] = join->keys[i].columns[side];
    }
    RowLayout layout = layout_by(keys, join->key_count, keying.hash, plan);
    layout.is_private |= join->key_count > 1 && keying.salt;
    layout.nulls_stray = emits_nulls;
    return layout;
}

RowLayout layout_after_join(const RowLayout inputs[SIDES], JoinKeying keying, const Plan *plan,
                            const Semantics *semantics) {
    const Join *join = keying.join;
    Side side = LEFT;
    RowLayout layout = layout_of_side(&inputs[side], keying, plan, semantics, side);
    if (!layout.part_count) {
        side = RIGHT;
        layout = layout_of_side(&inputs[side], keying, plan, semantics, side);
    }
    for (size_t part = 0; join->type == JOIN_INNER && part < layout.part_count; part++) {
        for (const JoinKey *key = join->keys; key < join->keys + join->key_count; key++) {
            if (partitioners(&layout, part, key, side)) {
                bits_add(layout.parts[part], key->columns[other_side(side)]);
            }
        }
    }
    return layout;
}
