/* The quickest plan that any of the databases has for a join whose tables are stored in given ways:
 * each side stays, is hashed to other nodes, or is broadcast. */
#include "harness/advise/schema/design.h"

#include "datasets/databases/database.h"
#include "harness/advise/cost.h"
#include "kernels/base/numbers.h"

#include <math.h>

/* One input of the join. */
typedef struct {
    StorageOption stored;
    const KeyProfile *key;  /* the join's */
    bool is_preserved;      /* rows without a partner come out, NULL keys among them */
    double rows, kept_rows; /* the second without the NULL keys that it drops */
    double stored_rows;     /* on the fullest node */
} SchemaJoinInput;

typedef struct {
    const TableJoin *join;
    SkewModel skew;
    SchemaJoinInput inputs[SIDES];
    double nodes;
    double output_rows, hottest_output; /* the second of one value */
} SchemaJoin;

static bool counts_as_even(const KeyProfile *key, SkewModel skew) {
    return !key || (skew == SKEW_WITHOUT_NOISE && key->is_good);
}

static SchemaJoinInput input_of(const TableJoin *join, Side side, StorageOption stored,
                                SkewModel skew) {
    SchemaJoinInput input = {
        stored, summary_find_key(stored.table, join->columns[side], join->column_count),
        .is_preserved =
            join->type == JOIN_FULL || join->type == (side == LEFT ? JOIN_LEFT : JOIN_RIGHT)};
    input.rows = (double)input.key->rows;
    input.kept_rows = input.rows - (input.is_preserved ? 0 : (double)input.key->nulls);
    input.stored_rows =
        stored.storage_kind == STORE_REPLICATED
            ? input.rows
            : input.rows / input.key->layout.nodes *
                  (counts_as_even(stored.spread, skew) ? 1 : key_profile_load(stored.spread));
    return input;
}

/* Assumes containment: the side with fewer distinct values finds them all in the other.
 * Independence overestimates the distinct values of correlated columns, so those of a composite key
 * are capped at the smaller table's rows. */
static void estimate_output(SchemaJoin *pair) {
    const KeyProfile *left = pair->inputs[LEFT].key, *right = pair->inputs[RIGHT].key;
    double rest[SIDES] = {(double)(left->rows - left->nulls), (double)(right->rows - right->nulls)};
    double values =
        (double)min_u64(max_u64(left->distinct, right->distinct),
                        left->column_count > 1 ? min_u64(left->rows, right->rows) : UINT64_MAX);
    double pairs = 0;
    for (const TopValue *a = left->top; a < left->top + TOP_VALUES; a++) {
        for (const TopValue *b = right->top; b < right->top + TOP_VALUES; b++) {
            if (a->key == b->key && a->key != NULL_KEY && a->rows && b->rows) {
                pairs += (double)a->rows * (double)b->rows;
                pair->hottest_output =
                    fmax(pair->hottest_output, (double)a->rows * (double)b->rows);
                rest[LEFT] -= (double)a->rows;
                rest[RIGHT] -= (double)b->rows;
                values--;
            }
        }
    }
    pairs += fmax(rest[LEFT], 0) * fmax(rest[RIGHT], 0) / fmax(values, 1);
    if (pair->join->type == JOIN_SEMI) {
        pairs = fmin(pairs, (double)left->rows);
        pair->hottest_output = 0;
    }
    for (const SchemaJoinInput *input = pair->inputs; input < pair->inputs + SIDES; input++) {
        pairs = fmax(pairs, input->is_preserved ? input->rows : 0);
    }
    pair->output_rows = pairs;
}

/* The rows that the fullest node has to join when they lie by this key. */
static double busiest_by(const SchemaJoinInput *input, const KeyProfile *key, SkewModel skew) {
    if (counts_as_even(key, skew)) {
        return input->kept_rows / key->layout.nodes;
    }
    KeyPlacement placement = key_placement_of(&input->stored.table->database, TYPE_UNSAID, 1);
    Placement partitions = {key_placement_function(&placement), key->layout.partitions, NULL};
    uint32_t null_node = placement_node(&partitions, NULL_KEY) % key->layout.nodes;
    uint64_t dropped = input->is_preserved || key->column_count > 1 ? 0 : key->nulls;
    uint64_t most = 0;
    for (uint32_t node = 0; node < key->layout.nodes; node++) {
        uint64_t rows = key->node_rows[node];
        most = max_u64(most, rows - (node == null_node ? min_u64(dropped, rows) : 0));
    }
    return (double)most * input->kept_rows / fmax(input->rows - (double)dropped, 1);
}

/* Prices a plan, and keeps it if it is the fastest so far. `keys` are those that the rows are
 * hashed by, or NULL if one side is on every node. */
static void try_plan(const SchemaJoin *pair, const Flow flows[SIDES], const KeyProfile *const *keys,
                     JoinPlanRecord *best) {
    JoinStatistics join = {(uint32_t)pair->nodes, pair->join->type,
                           .speeds = &pair->inputs[LEFT].stored.table->speeds};
    double busiest[SIDES], shares[SIDES];
    bool is_local = flows[LEFT] == FLOW_STAYS && flows[RIGHT] == FLOW_STAYS;
    Side broadcast = SIDES;
    for (Side side = LEFT; side < SIDES; side++) {
        const SchemaJoinInput *input = &pair->inputs[side];
        double stored_share = input->stored_rows / fmax(input->rows, 1);
        bool lies_by_key =
            keys && (flows[side] == FLOW_HASHED || input->stored.spread == keys[side]);
        busiest[side] = flows[side] == FLOW_BROADCAST ? input->kept_rows
                        : lies_by_key                 ? busiest_by(input, keys[side], pair->skew)
                                                      : stored_share * input->kept_rows;
        shares[side] = busiest[side] / fmax(input->kept_rows, 1);
        broadcast = flows[side] == FLOW_BROADCAST ? side : broadcast;
        join.inputs[side] = (InputSize){input->rows,
                                        sizeof(Row),
                                        input->rows - input->kept_rows,
                                        .stored_load = stored_share * pair->nodes,
                                        .is_placed = flows[side] == FLOW_STAYS,
                                        .is_replicated = is_local && input->stored.storage_kind ==
                                                                         STORE_REPLICATED};
    }
    Side larger = pair->inputs[RIGHT].rows > pair->inputs[LEFT].rows ? RIGHT : LEFT;
    double output = keys ? fmax(pair->output_rows * shares[larger], pair->hottest_output)
                         : pair->output_rows * fmin(shares[LEFT], shares[RIGHT]);
    for (Side side = LEFT; side < SIDES; side++) { /* a copied side is whole on every node */
        busiest[side] = side == broadcast || join.inputs[side].is_replicated ? 0 : busiest[side];
    }
    cost_set_busiest(&join, busiest, output, pair->output_rows);
    JoinPlanRecord choice = {flows[LEFT], flows[RIGHT], is_local, cost_of_join(&join, broadcast)};
    *best = choice.estimate.seconds < best->estimate.seconds ? choice : *best;
}

/* A preserved side cannot be broadcast, since every node would emit its unmatched rows. */
static void try_copying(const SchemaJoin *pair, Side side, JoinPlanRecord *best) {
    const SchemaJoinInput *input = &pair->inputs[side];
    bool is_there = input->stored.storage_kind == STORE_REPLICATED || pair->nodes == 1;
    bool meets_whole =
        pair->inputs[other_side(side)].stored.storage_kind == STORE_REPLICATED || pair->nodes == 1;
    bool may_be_alone = input->is_preserved || (pair->join->type == JOIN_SEMI && side == LEFT);
    if (!may_be_alone || (is_there && meets_whole)) {
        Flow flows[SIDES] = {FLOW_STAYS, FLOW_STAYS};
        flows[side] = is_there ? FLOW_STAYS : FLOW_BROADCAST;
        try_plan(pair, flows, NULL, best);
    }
}

/* A cast hides the stored key from the planner, unless it only relabels a text. A guessed type is
 * taken to be the one that needs no conversion. */
static bool is_converted(const ColumnSummary *column, KeyCast cast) {
    return cast && !column->stored.is_guessed &&
           !(cast == CAST_TO_TEXT && column->stored.type == TYPE_TEXT);
}

bool join_plan_types_match(const TableJoin *join, const TableSummary *const tables[SIDES],
                           size_t part) {
    const ColumnSummary *left = &tables[LEFT]->columns[join->columns[LEFT][part]];
    const ColumnSummary *right = &tables[RIGHT]->columns[join->columns[RIGHT][part]];
    return summary_types_match(summary_dialect(tables[LEFT]), left, right) &&
           !is_converted(left, join->casts[LEFT][part]) &&
           !is_converted(right, join->casts[RIGHT][part]);
}

static bool key_types_match(const SchemaJoin *pair, Side side, const KeyProfile *key) {
    const TableSummary *tables[] = {pair->inputs[LEFT].stored.table,
                                    pair->inputs[RIGHT].stored.table};
    bool match = true;
    for (size_t part = 0; part < pair->join->column_count; part++) {
        for (size_t i = 0; i < key->column_count; i++) {
            match &= pair->join->columns[side][part] != key->columns[i] ||
                     join_plan_types_match(pair->join, tables, part);
        }
    }
    return match;
}

/* Where the keys' types differ, one side must be converted and moved. */
static void try_hashing(const SchemaJoin *pair, Side side, const KeyProfile *by,
                        JoinPlanRecord *best) {
    KeyColumns own = key_columns_of(by->columns, by->column_count);
    KeyColumns partner = given_joins_partner_key(pair->join, side, &own);
    const SchemaJoinInput *other = &pair->inputs[other_side(side)];
    const KeyProfile *keys[SIDES] = {by, by};
    keys[other_side(side)] = summary_find_key(other->stored.table, partner.items, partner.count);
    if (keys[other_side(side)]) {
        Flow flows[SIDES];
        flows[side] = pair->inputs[side].stored.key == by ? FLOW_STAYS : FLOW_HASHED;
        flows[other_side(side)] =
            other->stored.key == keys[other_side(side)] && key_types_match(pair, side, by)
                ? FLOW_STAYS
                : FLOW_HASHED;
        try_plan(pair, flows, keys, best);
    }
}

JoinPlanRecord join_plan_choose(const TableJoin *join, const StorageOption sides[SIDES],
                                SkewModel skew) {
    SchemaJoin pair = {
        join,
        skew,
        {input_of(join, LEFT, sides[LEFT], skew), input_of(join, RIGHT, sides[RIGHT], skew)},
        .nodes = sides[LEFT].table->keys.items->layout.nodes};
    estimate_output(&pair);
    JoinPlanRecord best = {.estimate.seconds = INFINITY};
    for (Side side = LEFT; side < SIDES && pair.nodes > 1; side++) {
        if (sides[side].key) {
            try_hashing(&pair, side, sides[side].key, &best);
        }
    }
    try_copying(&pair, RIGHT, &best);
    try_copying(&pair, LEFT, &best);
    if (pair.nodes > 1) {
        try_hashing(&pair, LEFT, pair.inputs[LEFT].key, &best);
    }
    return best;
}
