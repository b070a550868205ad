/* Loads are in rows: those that a node joins plus those that it emits. A node's load differs
 * from the plan's estimate for three independent reasons, whose variances add up: sampling error
 * in the frequent keys, hashing those keys' rows to the lines of their grids, and hashing the
 * cold keys to nodes. On P nodes,
 *
 *   overload = sqrt(2 ln(10 P)) * sqrt(variance) / a node's even share
 *
 * and a recount is taken if that exceeds RISKED_OVERLOAD. */
#include "mpi/plan/sampling/sample.h"

#include "kernels/base/numbers.h"
#include "mpi/plan/packing.h"

#include <math.h>

/* As fractions of a node's even share: the overload that is accepted to avoid a recount, and the
 * standard deviation that hashing one key's rows may still cause after it. */
static const double RISKED_OVERLOAD = 0.03, KEPT_DEVIATION = 0.0004;

/* Below this many rows per node, an overload of a few percent costs less than one more
 * collective. */
static const double LEAST_SHARE = 100000;

/* A recount of this many rows per node leaves its load a standard deviation of about 0.5%. */
enum { DRAWS_PER_NODE = 32768 };

static double output_of(JoinScale scale, const double rows[SIDES]) {
    return scale.has_pairs ? rows[LEFT] * rows[RIGHT] : rows[LEFT];
}

static double load_of(JoinScale scale, const double rows[SIDES]) {
    return rows[LEFT] + rows[RIGHT] + output_of(scale, rows);
}

static double cold_output(JoinScale scale, const TableFacts tables[SIDES]) {
    return scale.has_pairs ? cold_pairs(tables) : tables[LEFT].cold_rows;
}

JoinScale risk_scale(const Statistics *statistics, const SamplingSpec *sampling) {
    const TableFacts *tables = statistics->tables;
    JoinScale scale = {statistics->nodes, .has_pairs = sampling->weighs_pairs};
    double rows =
        (double)(tables[LEFT].keyed_rows + tables[RIGHT].keyed_rows) + cold_output(scale, tables);
    for (size_t i = 0; i < statistics->key_count; i++) {
        rows += output_of(scale, statistics->keys[i].rows);
    }
    scale.share = rows / statistics->nodes;
    return scale;
}

/* The key's grid will have about this many cells, and this many lines on a side. */
static double cells_of(JoinScale scale, const KeyFacts *key) {
    return fmin(fmax(load_of(scale, key->rows) / (scale.share * CELL_SHARE), 1), scale.nodes);
}

static double lines_of(JoinScale scale, const KeyFacts *key, Side side) {
    double cells = cells_of(scale, key);
    double squareness = key->rows[side] / fmax(key->rows[other_side(side)], 1);
    return fmin(fmax(sqrt(cells * squareness), 1), cells);
}

/* The variance of a cell's output that is due to hashing one side's rows to lines. */
static double hashing_variance(JoinScale scale, const KeyFacts *key, Side side) {
    double partners = key->rows[other_side(side)] / lines_of(scale, key, other_side(side));
    return scale.has_pairs ? partners * partners *
                                 ranking_variance(key->rows[side], lines_of(scale, key, side), 1)
                           : 0;
}

uint32_t risk_slots(JoinScale scale, const KeyFacts *key, Side side) {
    double kept = KEPT_DEVIATION * scale.share;
    if (hashing_variance(scale, key, side) <= kept * kept) {
        return 1;
    }
    /* A grid of all the nodes may be a single line, as their number may be prime. */
    double across = cells_of(scale, key) < scale.nodes ? lines_of(scale, key, other_side(side)) : 1;
    double kept_rows = kept * across / key->rows[other_side(side)];
    double slots = key->rows[side] / (3 * kept_rows * kept_rows); /* by ranking_variance */
    return (uint32_t)ceil(
        fmin(fmin(fmax(slots, lines_of(scale, key, side)), key->rows[side]), INT32_MAX));
}

/* The most rows that a side is known to have of one key. */
static double most_repeats(const Statistics *statistics, Side side) {
    double most = statistics->tables[side].cold_repeats;
    for (size_t i = 0; i < statistics->key_count; i++) {
        most = fmax(most, statistics->keys[i].rows[side]);
    }
    return most;
}

/* How far the key's load may exceed the sample's estimate, at two standard deviations. */
static double error_of(JoinScale scale, const TableFacts tables[SIDES], const KeyFacts *key,
                       const double repeats[SIDES]) {
    double most[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        double unseen = (double)tables[side].stride - 1;
        double rows = key->rows[side];
        most[side] =
            rows > 1 ? rows + 2 * sqrt(rows * unseen) : fmin(1 + 4 * unseen, repeats[side]);
    }
    return load_of(scale, most) - load_of(scale, key->rows);
}

/* The fraction of the nodes that will join a part of the key. */
static double covered_by(JoinScale scale, const KeyFacts *key) {
    Side larger = key->rows[RIGHT] > key->rows[LEFT] ? RIGHT : LEFT;
    double copies = key->rows[other_side(larger)] * scale.nodes;
    bool stays = key->even[larger] && copies <= STAYING_OVERHEAD * load_of(scale, key->rows);
    return stays ? 1 : cells_of(scale, key) / scale.nodes;
}

/* A bound on the maximum of 10 P normal variables, in standard deviations: the busiest node of
 * ten joins. */
static double deviations_of(JoinScale scale) {
    return sqrt(2 * log(10.0 * scale.nodes));
}

static double listed_variance(JoinScale scale, const Statistics *statistics,
                              const double repeats[SIDES]) {
    double variance = 0;
    double worst = 0;
    for (size_t i = 0; i < statistics->key_count; i++) {
        const KeyFacts *key = &statistics->keys[i];
        double covered = covered_by(scale, key);
        /* An error that all nodes share equally causes no imbalance. */
        double error = error_of(scale, statistics->tables, key, repeats) / (covered * scale.nodes) *
                       (1 - covered);
        variance += covered * error * error / 4 +
                    cells_of(scale, key) / scale.nodes *
                        (hashing_variance(scale, key, LEFT) + hashing_variance(scale, key, RIGHT));
        worst = fmax(worst, error / deviations_of(scale));
    }
    return fmax(variance, worst * worst);
}

/* The variance of a node's load from cold keys. All rows of a key, and its output, fall on one
 * node. */
static double cold_variance(JoinScale scale, const TableFacts tables[SIDES]) {
    const TableFacts *many = &tables[side_of_most_repeats(tables)];
    double load = tables[LEFT].cold_rows + tables[RIGHT].cold_rows + cold_output(scale, tables);
    return load * load * many->cold_repeats / fmax(many->cold_rows, 1) / scale.nodes;
}

static double overload_of(JoinScale scale, double variance) {
    return deviations_of(scale) * sqrt(variance) / fmax(scale.share, 1);
}

RecountFacts risk_recount(const Statistics *statistics, const SamplingSpec *sampling) {
    const TableFacts *tables = statistics->tables;
    if (!sampling->balances || statistics->nodes == 1 || tables[LEFT].distribution.is_replicated ||
        tables[RIGHT].distribution.is_replicated) {
        return (RecountFacts){0};
    }
    JoinScale scale = risk_scale(statistics, sampling);
    double repeats[SIDES] = {most_repeats(statistics, LEFT), most_repeats(statistics, RIGHT)};
    /* In a many-to-many join a key's load is the product of two estimates, so errors are
     * magnified. */
    bool is_many_to_many = scale.has_pairs && repeats[LEFT] > 1 && repeats[RIGHT] > 1;
    bool is_large = scale.share >= LEAST_SHARE;
    double listed = is_large || is_many_to_many ? listed_variance(scale, statistics, repeats) : 0;
    double cold = is_large ? cold_variance(scale, tables) : 0;
    /* If the output is far larger than the tables, a recount is cheap, so less risk is accepted. */
    double input = (double)(tables[LEFT].keyed_rows + tables[RIGHT].keyed_rows) / scale.nodes;
    double risked = 20 * input < scale.share ? RISKED_OVERLOAD / 2 : RISKED_OVERLOAD;
    if (overload_of(scale, listed + cold) <= risked) {
        return (RecountFacts){0};
    }
    RecountFacts recount = {.weighs_buckets = overload_of(scale, cold) > RISKED_OVERLOAD / 3,
                            .ranks = is_many_to_many};
    for (Side side = LEFT; side < SIDES; side++) {
        uint64_t stride = max_u64(tables[side].keyed_rows / scale.nodes / DRAWS_PER_NODE, 1);
        recount.strides[side] = is_many_to_many ? 1 : repeats[side] > 1 ? stride : 0;
    }
    return recount;
}

/* A node has many keys just below any limit, and their deviations add up. */
double risk_least_pairs(const Statistics *statistics, const SamplingSpec *sampling) {
    return RISKED_OVERLOAD / 24 * risk_scale(statistics, sampling).share;
}
