/* A join's rows fall into lots: each frequent value, the NULLs, and the rest, which is taken to be
 * even. A remedy gives each side of a lot a way to travel, and the busiest node's work is priced by
 * the model that predicts our own joins. */
#include "harness/advise/joins/outlook.h"

#include "mpi/model/forecast.h"

#include <math.h>
#include <stdlib.h>

typedef enum {
    TRAVEL_HASHED,
    TRAVEL_STAYS,
    TRAVEL_DEALT,
    TRAVEL_SALTED,
    TRAVEL_COPIED,
    TRAVEL_GATHERED
} Travel;

enum { ALL_NODES = MAX_NODES };

typedef struct {
    double rows[SIDES], output;
    uint32_t node; /* that it hashes to, or ALL_NODES */
    Travel traits[SIDES];
} Lot;

typedef struct {
    double rows[SIDES], output, received;
} Load;

typedef struct {
    const JoinCase *join;
    Load *loads, everywhere;
    double routed, sent, all_sent; /* the first two on the node that stores most */
} Tally;

double outlook_value_output(const JoinCase *join, const FrequentValue *value) {
    double output = join->semantics.emits_pairs * value->rows[LEFT] * value->rows[RIGHT];
    for (Side side = LEFT; side < SIDES; side++) {
        Report verdict = value->rows[other_side(side)] > 0 ? REPORT_MATCHED : REPORT_UNMATCHED;
        output += join->semantics.lone_rows[side] == verdict ? value->rows[side] : 0;
    }
    return output;
}

/* As many rows are taken to have a partner as there are pairs. */
static Lot cold_lot(const JoinCase *join, double *pairs) {
    Lot lot = {{join_input_keyed(&join->inputs[LEFT]), join_input_keyed(&join->inputs[RIGHT])},
               .node = ALL_NODES};
    *pairs = join->pairs;
    for (const FrequentValue *value = join->values.items;
         value < join->values.items + join->values.count; value++) {
        lot.rows[LEFT] = fmax(lot.rows[LEFT] - value->rows[LEFT], 0);
        lot.rows[RIGHT] = fmax(lot.rows[RIGHT] - value->rows[RIGHT], 0);
        *pairs = fmax(*pairs - value->rows[LEFT] * value->rows[RIGHT], 0);
    }
    lot.output = join->semantics.emits_pairs * *pairs;
    for (Side side = LEFT; side < SIDES; side++) {
        double matched = fmin(lot.rows[side], *pairs);
        Report report = join->semantics.lone_rows[side];
        lot.output += report == REPORT_MATCHED     ? matched
                      : report == REPORT_UNMATCHED ? lot.rows[side] - matched
                                                   : 0;
    }
    return lot;
}

double outlook_output_rows(const JoinCase *join) {
    double output = cold_lot(join, &(double){0}).output;
    for (size_t i = 0; i < join->values.count; i++) {
        output += outlook_value_output(join, &join->values.items[i]);
    }
    for (Side side = LEFT; side < SIDES; side++) {
        output += join->semantics.keeps_nulls[side] * join->inputs[side].nulls;
    }
    return output;
}

/* The fullest of `nodes` bins that SALTS balls are thrown into. */
double outlook_salt_load(uint32_t nodes) {
    double mean = (double)SALTS / nodes;
    return fmax(mean + sqrt(2 * mean * log(nodes)), 3) / mean;
}

/* Returns the load that a side's rows of the lot go to, and sets the share of them that it gets. */
static Load *destination(Tally *tally, const Lot *lot, Side side, double *share) {
    const JoinCase *join = tally->join;
    const JoinInput *input = &join->inputs[side];
    Travel way = lot->traits[side];
    *share = 1;
    if (way == TRAVEL_GATHERED) {
        return tally->loads;
    }
    if (lot->node != ALL_NODES &&
        (way == TRAVEL_HASHED || (way == TRAVEL_STAYS && input->is_placed))) {
        return &tally->loads[lot->node];
    }
    if (way != TRAVEL_COPIED) {
        *share = (way == TRAVEL_SALTED                       ? outlook_salt_load(join->nodes)
                  : way == TRAVEL_STAYS && !input->is_placed ? input->stored_load
                                                             : 1) /
                 join->nodes;
    }
    return &tally->everywhere;
}

static void add_lot(Tally *tally, Lot lot) {
    double nodes = tally->join->nodes, share = 0;
    for (Side side = LEFT; side < SIDES; side++) {
        const JoinInput *input = &tally->join->inputs[side];
        Travel way = lot.traits[side];
        Load *load = destination(tally, &lot, side, &share);
        load->rows[side] += lot.rows[side] * share;
        if (way != TRAVEL_STAYS && !(way == TRAVEL_HASHED && input->is_placed)) {
            double bytes = lot.rows[side] * input->row_bytes * (nodes - 1) / nodes;
            double sent = way == TRAVEL_COPIED ? bytes * nodes : bytes;
            load->received += bytes * share;
            tally->routed += lot.rows[side] * input->stored_load / nodes;
            tally->sent += sent * input->stored_load / nodes;
            tally->all_sent += sent;
        }
    }
    Side maker = lot.traits[LEFT] == TRAVEL_COPIED || lot.rows[LEFT] == 0 ? RIGHT : LEFT;
    Load *load = destination(
        tally, &lot, lot.traits[maker] == TRAVEL_COPIED ? other_side(maker) : maker, &share);
    load->output += lot.output * share;
}

/* The side that goes to every node whole, or SIDES. */
static Side copied_side(const JoinCase *join, const Remedy *remedy) {
    if (remedy->kind == REMEDY_NONE || remedy->kind == REMEDY_FILTER) {
        Side side = remedy->kind == REMEDY_NONE ? RIGHT : remedy->side;
        return join->dialect->joins.broadcasts_right && !join_case_preserves(join, side) ? side
                                                                                         : SIDES;
    }
    return remedy->kind == REMEDY_BROADCAST || remedy->kind == REMEDY_REPLICATE ||
                   remedy->kind == REMEDY_LONE_ROWS
               ? remedy->side
               : SIDES;
}

/* Sets the ways of a lot that is not hot. `partners` is how many rows a key filter can let by. */
static Lot routed(const JoinCase *join, const Remedy *remedy, Lot lot, double partners) {
    Side copied = copied_side(join, remedy);
    for (Side side = LEFT; side < SIDES; side++) {
        lot.traits[side] = side == copied                          ? TRAVEL_COPIED
                           : copied != SIDES                       ? TRAVEL_STAYS
                           : join->dialect->joins.broadcasts_right ? TRAVEL_GATHERED
                                                                   : TRAVEL_HASHED;
    }
    if (remedy->kind == REMEDY_FILTER) {
        lot.rows[remedy->side] = fmin(lot.rows[remedy->side], partners);
    }
    return lot;
}

static Lot spread(const JoinCase *join, const Remedy *remedy, Lot lot, Side side) {
    Side other = other_side(side);
    bool is_salted = remedy->kind == REMEDY_SALT;
    lot.traits[side] = is_salted                      ? TRAVEL_SALTED
                       : remedy->kind == REMEDY_SPLIT ? TRAVEL_STAYS
                                                      : TRAVEL_DEALT;
    lot.traits[other] = is_salted ? TRAVEL_SALTED : TRAVEL_COPIED;
    if (is_salted) {
        lot.rows[other] *= SALTS;
    } else if (remedy->kind == REMEDY_SPLIT && !join->semantics.emits_pairs) {
        lot.rows[other] = fmin(lot.rows[other], 1);
    }
    return lot;
}

static void add_values(Tally *tally, const Remedy *remedy) {
    const JoinCase *join = tally->join;
    for (size_t i = 0; i < join->values.count; i++) {
        const FrequentValue *value = &join->values.items[i];
        Lot lot = {{value->rows[LEFT], value->rows[RIGHT]},
                   outlook_value_output(join, value),
                   .node = value->node};
        lot = routed(join, remedy, lot, value->rows[LEFT] * value->rows[RIGHT]);
        for (Side side = LEFT; side < SIDES && i < MAX_LISTED_VALUES; side++) {
            lot = remedy->spreads[side][i] ? spread(join, remedy, lot, side) : lot;
        }
        add_lot(tally, lot);
    }
}

static void add_nulls(Tally *tally, const Remedy *remedy, Side side, double rows, uint32_t node) {
    Lot lot = {.output = rows, .node = node};
    lot.rows[side] = rows;
    lot = routed(tally->join, remedy, lot, 0);
    bool is_spread = remedy->spreads_nulls[side] || remedy->kind == REMEDY_SPLIT;
    add_lot(tally, is_spread ? spread(tally->join, remedy, lot, side) : lot);
}

/* How often a side is read. */
static double scans(const JoinCase *join, const Remedy *remedy, Side side) {
    bool has_lone_rows = join_case_preserves(join, side);
    switch (remedy->kind) {
    case REMEDY_FILTER:
        return 1 + (side != remedy->side);
    case REMEDY_LONE_ROWS:
        return 2 + (side == remedy->side);
    case REMEDY_SPLIT:
        return 1 + has_lone_rows + (remedy_value_count(remedy, side) > 0) +
               (remedy_value_count(remedy, other_side(side)) > 0) * (1 + has_lone_rows);
    case REMEDY_SALT:
        return 1 + (side != remedy->side);
    default:
        return 1;
    }
}

/* A key filter is itself a join, of a table where it lies with the other's broadcast keys. */
static void add_key_filter(Tally *tally, Side filtered) {
    const JoinInput *inputs = tally->join->inputs;
    Side other = other_side(filtered);
    double keys = inputs[other].distinct_keys;
    Lot lot = {.node = ALL_NODES};
    lot.rows[filtered] = inputs[filtered].rows;
    lot.traits[filtered] = TRAVEL_STAYS;
    lot.rows[other] = keys;
    lot.traits[other] = TRAVEL_COPIED;
    add_lot(tally, lot);
}

static Tally tally_of(const JoinCase *join, const Remedy *remedy) {
    Tally tally = {join, .loads = memory_new(join->nodes, sizeof(Load))};
    double pairs = 0;
    Lot cold = cold_lot(join, &pairs);
    const JoinInput *source = &join->inputs[other_side(remedy->side)];
    add_lot(&tally, routed(join, remedy, cold,
                           pairs * fmax(source->distinct_keys / fmax(source->rows, 1), 1)));
    add_values(&tally, remedy);
    for (Side side = LEFT; side < SIDES; side++) {
        const JoinInput *input = &join->inputs[side];
        if (join->semantics.keeps_nulls[side]) {
            add_nulls(&tally, remedy, side, input->wholly_null_rows, join->null_node);
            add_nulls(&tally, remedy, side, input->nulls - input->wholly_null_rows, ALL_NODES);
        }
    }
    if (remedy->kind == REMEDY_FILTER || remedy->kind == REMEDY_LONE_ROWS) {
        add_key_filter(&tally,
                       remedy->kind == REMEDY_FILTER ? remedy->side : other_side(remedy->side));
    }
    return tally;
}

CostEstimate outlook_of_join(const JoinCase *join, const Remedy *remedy) {
    Tally tally = tally_of(join, remedy);
    const Load *all = &tally.everywhere;
    Side copied = copied_side(join, remedy);
    Side built =
        copied != SIDES && remedy->kind != REMEDY_FILTER ? copied : join_case_smaller(join);
    bool moves = remedy->kind != REMEDY_REPLICATE;
    PlainWork work = {.routed_rows = moves * tally.routed};
    for (Side side = LEFT; side < SIDES; side++) {
        const JoinInput *input = &join->inputs[side];
        work.scanned_rows +=
            scans(join, remedy, side) * input->rows * input->stored_load / join->nodes;
    }
    CostEstimate estimate = {.bytes_sent = (uint64_t)fmin(moves * tally.all_sent, 0x1p62)};
    double share =
        (join->inputs[LEFT].rows + join->inputs[RIGHT].rows + outlook_output_rows(join)) /
        join->nodes;
    for (const Load *own = tally.loads; own < tally.loads + join->nodes; own++) {
        work.built_rows = all->rows[built] + own->rows[built];
        work.probed_rows = all->rows[other_side(built)] + own->rows[other_side(built)];
        work.output_rows = all->output + own->output;
        work.moved_bytes = moves * fmax(tally.sent, all->received + own->received);
        estimate.seconds =
            fmax(estimate.seconds, forecast_plain(&work, join->nodes, join->speeds).seconds);
        estimate.load_ratio =
            fmax(estimate.load_ratio,
                 (work.built_rows + work.probed_rows + work.output_rows) / fmax(share, 1e-9));
    }
    free(tally.loads);
    return estimate;
}
