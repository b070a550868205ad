#include "harness/advise/schema/join_price.h"

#include "datasets/databases/key_placement.h"
#include "kernels/base/numbers.h"
#include "mpi/model/forecast.h"

#include <math.h>

/* One table, as the join sees it. */
typedef struct {
    TableStorage stored;
    const KeyProfile *key;  /* the join's */
    bool is_preserved;      /* rows without a partner come out, NULL keys among them */
    double rows, kept_rows; /* the second without the NULL keys that it drops */
    double stored_rows;     /* on the fullest node */
} Input;

typedef struct {
    const TableJoin *join;
    SkewModel loads;
    Input inputs[SIDES];
    double nodes;
    double output_rows, hottest_output; /* the second of one value */
} Case;

static bool counts_as_even(const KeyProfile *key, SkewModel loads) {
    return !key || (loads == SKEW_WITHOUT_NOISE && key->is_good);
}

static Input input_of(const TableJoin *join, Side side, TableStorage stored, SkewModel loads) {
    Input input = {stored, summary_find_key(stored.table, join->columns[side], join->column_count),
                   .is_preserved = join->type == JOIN_FULL ||
                                   join->type == (side == LEFT ? JOIN_LEFT : JOIN_RIGHT)};
    input.rows = (double)input.key->rows;
    input.kept_rows = input.rows - (input.is_preserved ? 0 : (double)input.key->nulls);
    input.stored_rows =
        stored.storage_kind == STORE_REPLICATED
            ? input.rows
            : input.rows / input.key->layout.nodes *
                  (counts_as_even(stored.spread, loads) ? 1 : key_profile_load(stored.spread));
    return input;
}

/* The fewer values are taken to be among the more. Columns that belong together have fewer
 * combinations than statistics suggest, so no table is believed to have more than the other has
 * rows. */
static void estimate_output(Case *study) {
    const KeyProfile *left = study->inputs[LEFT].key, *right = study->inputs[RIGHT].key;
    double rest[SIDES] = {(double)(left->rows - left->nulls), (double)(right->rows - right->nulls)};
    double values =
        (double)min_u64(max_u64(left->distinct, right->distinct),
                        left->column_count > 1 ? min_u64(left->rows, right->rows) : UINT64_MAX);
    double pairs = 0;
    for (const TopValue *a = left->top; a < left->top + TOP_VALUES; a++) {
        for (const TopValue *b = right->top; b < right->top + TOP_VALUES; b++) {
            if (a->key == b->key && a->key != NULL_KEY && a->rows && b->rows) {
                pairs += (double)a->rows * (double)b->rows;
                study->hottest_output =
                    fmax(study->hottest_output, (double)a->rows * (double)b->rows);
                rest[LEFT] -= (double)a->rows;
                rest[RIGHT] -= (double)b->rows;
                values--;
            }
        }
    }
    pairs += fmax(rest[LEFT], 0) * fmax(rest[RIGHT], 0) / fmax(values, 1);
    if (study->join->type == JOIN_SEMI) {
        pairs = fmin(pairs, (double)left->rows);
        study->hottest_output = 0;
    }
    for (const Input *input = study->inputs; input < study->inputs + SIDES; input++) {
        pairs = fmax(pairs, input->is_preserved ? input->rows : 0);
    }
    study->output_rows = pairs;
}

/* The rows that the fullest node has to join when they lie by this key. */
static double busiest_by(const Input *input, const KeyProfile *key, SkewModel loads) {
    if (counts_as_even(key, loads)) {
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

/* `keys` are those that the rows meet by, or NULL if one side is on every node. */
static JoinPrice price_plan(const Case *study, const Flow flows[SIDES],
                            const KeyProfile *const *keys) {
    JoinPrice price = {.flows = {flows[LEFT], flows[RIGHT]}};
    PlainWork work = {0};
    double nodes = study->nodes, sent = 0, received = 0, joined[SIDES], shares[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        const Input *input = &study->inputs[side];
        double own = input->stored_rows * input->kept_rows / fmax(input->rows, 1);
        bool lies_by_key =
            keys && (flows[side] == FLOW_HASHED || input->stored.spread == keys[side]);
        joined[side] = flows[side] == FLOW_BROADCAST ? input->kept_rows
                       : lies_by_key                 ? busiest_by(input, keys[side], study->loads)
                                                     : own;
        shares[side] = joined[side] / fmax(input->kept_rows, 1);
        double copies = flows[side] == FLOW_STAYS    ? 0
                        : flows[side] == FLOW_HASHED ? (nodes - 1) / nodes
                                                     : nodes - 1;
        sent += own * copies;
        received += copies > 0 ? joined[side] * (nodes - 1) / nodes : 0;
        work.scanned_rows += input->stored_rows;
        work.routed_rows += copies > 0 ? own : 0;
        price.bytes_sent += input->kept_rows * copies * sizeof(Row);
        price.fair_rows += input->rows / nodes;
    }
    Side larger = study->inputs[RIGHT].rows > study->inputs[LEFT].rows ? RIGHT : LEFT;
    work.output_rows = keys ? fmax(study->output_rows * shares[larger], study->hottest_output)
                            : study->output_rows * fmin(shares[LEFT], shares[RIGHT]);
    work.built_rows = fmin(joined[LEFT], joined[RIGHT]);
    work.probed_rows = fmax(joined[LEFT], joined[RIGHT]);
    work.moved_bytes = fmax(sent, received) * sizeof(Row);
    price.busiest_rows = joined[LEFT] + joined[RIGHT] + work.output_rows;
    price.fair_rows += study->output_rows / nodes;
    price.seconds =
        forecast_plain(&work, (uint32_t)nodes, &study->inputs[LEFT].stored.table->speeds).seconds;
    return price;
}

static void keep_quicker(JoinPrice *best, JoinPrice other) {
    *best = other.seconds < best->seconds ? other : *best;
}

/* A row that may come out alone would do so on every node that has a copy. */
static void try_copying(const Case *study, Side side, JoinPrice *best) {
    const Input *input = &study->inputs[side];
    bool is_there = input->stored.storage_kind == STORE_REPLICATED || study->nodes == 1;
    bool meets_whole = study->inputs[other_side(side)].stored.storage_kind == STORE_REPLICATED ||
                       study->nodes == 1;
    bool may_be_alone = input->is_preserved || (study->join->type == JOIN_SEMI && side == LEFT);
    if (!may_be_alone || (is_there && meets_whole)) {
        Flow flows[SIDES] = {FLOW_STAYS, FLOW_STAYS};
        flows[side] = is_there ? FLOW_STAYS : FLOW_BROADCAST;
        keep_quicker(best, price_plan(study, flows, NULL));
    }
}

/* A cast hides the stored key from the planner, unless it only relabels a text. A guessed type is
 * taken to be the one that needs no conversion. */
static bool is_converted(const ColumnSummary *column, KeyCast cast) {
    return cast && !column->stored.is_guessed &&
           !(cast == CAST_TO_TEXT && column->stored.type == TYPE_TEXT);
}

bool join_types_match(const TableJoin *join, const TableSummary *const tables[SIDES], size_t part) {
    const ColumnSummary *left = &tables[LEFT]->columns[join->columns[LEFT][part]];
    const ColumnSummary *right = &tables[RIGHT]->columns[join->columns[RIGHT][part]];
    return summary_types_match(summary_dialect(tables[LEFT]), left, right) &&
           !is_converted(left, join->casts[LEFT][part]) &&
           !is_converted(right, join->casts[RIGHT][part]);
}

static bool key_types_match(const Case *study, Side side, const KeyProfile *key) {
    const TableSummary *tables[] = {study->inputs[LEFT].stored.table,
                                    study->inputs[RIGHT].stored.table};
    bool match = true;
    for (size_t part = 0; part < study->join->column_count; part++) {
        for (size_t i = 0; i < key->column_count; i++) {
            match &= study->join->columns[side][part] != key->columns[i] ||
                     join_types_match(study->join, tables, part);
        }
    }
    return match;
}

/* Where the keys' types differ, one side must be converted and moved. */
static void try_hashing(const Case *study, Side side, const KeyProfile *by, JoinPrice *best) {
    KeyColumns own = key_columns_of(by->columns, by->column_count);
    KeyColumns partner = join_partner_key(study->join, side, &own);
    const Input *other = &study->inputs[other_side(side)];
    const KeyProfile *keys[SIDES] = {by, by};
    keys[other_side(side)] = summary_find_key(other->stored.table, partner.items, partner.count);
    if (keys[other_side(side)]) {
        Flow flows[SIDES];
        flows[side] = study->inputs[side].stored.key == by ? FLOW_STAYS : FLOW_HASHED;
        flows[other_side(side)] =
            other->stored.key == keys[other_side(side)] && key_types_match(study, side, by)
                ? FLOW_STAYS
                : FLOW_HASHED;
        keep_quicker(best, price_plan(study, flows, keys));
    }
}

JoinPrice join_price(const TableJoin *join, const TableStorage sides[SIDES], SkewModel loads) {
    Case study = {
        join,
        loads,
        {input_of(join, LEFT, sides[LEFT], loads), input_of(join, RIGHT, sides[RIGHT], loads)},
        .nodes = sides[LEFT].table->keys->layout.nodes};
    estimate_output(&study);
    JoinPrice best = {.seconds = INFINITY};
    for (Side side = LEFT; side < SIDES && study.nodes > 1; side++) {
        if (sides[side].key) {
            try_hashing(&study, side, sides[side].key, &best);
        }
    }
    try_copying(&study, RIGHT, &best);
    try_copying(&study, LEFT, &best);
    if (study.nodes > 1) {
        try_hashing(&study, LEFT, study.inputs[LEFT].key, &best);
    }
    return best;
}
