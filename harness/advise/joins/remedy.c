/* The hints, rewrites and storage changes that can speed up a join, and the choice among them. */
#include "harness/advise/joins/joins.h"

#include "harness/advise/findings.h"
#include "kernels/base/format.h"
#include "kernels/base/numbers.h"

#include <math.h>

const char *const remedy_names[REMEDY_KINDS] = {"none",       "broadcast", "replicate", "skew-hint",
                                                "key-filter", "lone-rows", "split",     "salt"};

/* Whether a side is small enough to broadcast: at most 64 MiB, and far smaller than the other. */
static bool is_small(const JoinCase *join, Side side) {
    enum { FEW_ROWS = 10000, FAR_LARGER = 10 };
    const JoinInput *own = &join->inputs[side];
    double times = own->size.rows <= FEW_ROWS ? fmin(FAR_LARGER, join->nodes) : join->nodes;
    return side == join_case_smaller(join) && own->size.rows * own->size.row_bytes <= 64.0 * MIB &&
           own->size.rows * times <= join->inputs[other_side(side)].size.rows;
}

static bool is_hot(const JoinCase *join, const FrequentValue *value) {
    double work =
        join->inputs[LEFT].size.rows + join->inputs[RIGHT].size.rows + join_case_output(join);
    return fmax(value->rows[LEFT], value->rows[RIGHT]) > 1 &&
           value->rows[LEFT] + value->rows[RIGHT] + join_case_value_output(join, value) >
               0.05 * work / join->nodes;
}

/* Statistics may imply a hot value without listing it, and SQL cannot name such a value. */
static bool is_named(const FrequentValue *value) {
    return strcmp(value->parts[0], UNNAMED_VALUE) != 0;
}

static bool can_be_hinted(const JoinCase *join, const FrequentValue *value) {
    bool can = true;
    for (size_t part = 0; part < join->key_parts; part++) {
        can &= join->dialect->joins.hint_takes(value->parts[part], join->is_number[part]);
    }
    return can;
}

/* Only a split can copy the rows of a preserved side, and it finds the unmatched ones by NOT IN. */
static bool can_spread(const JoinCase *join, const Remedy *remedy, const FrequentValue *value,
                       Side side) {
    bool copies_preserved = join_case_preserves(join, other_side(side));
    switch (remedy->kind) {
    case REMEDY_SPLIT:
        return !copies_preserved || !join->dialect->joins.avoids_not_in;
    case REMEDY_SALT:
        return !copies_preserved && side == remedy->side;
    default:
        return !copies_preserved && can_be_hinted(join, value);
    }
}

/* Returns whether there is anything to spread. */
static bool pick_values(const JoinCase *join, Remedy *remedy) {
    size_t most =
        remedy->kind == REMEDY_SKEW_HINT ? join->dialect->joins.most_hinted : MAX_LISTED_VALUES;
    size_t picked = 0;
    for (Side side = LEFT; side < SIDES; side++) {
        const JoinInput *input = &join->inputs[side];
        picked += remedy->spreads_nulls[side] =
            join->semantics.keeps_nulls[side] &&
            input->size.colliding_nulls > 0.1 * input->size.rows / join->nodes &&
            (remedy->kind != REMEDY_SALT || side == remedy->side) &&
            (remedy->kind != REMEDY_SKEW_HINT || !input->has_partly_null_skew);
    }
    for (size_t i = 0; i < min_u64(join->values.count, MAX_LISTED_VALUES) && picked < most; i++) {
        const FrequentValue *value = &join->values.items[i];
        bool drops_repeats = remedy->kind == REMEDY_SPLIT && !join->semantics.emits_pairs;
        Side side = value->rows[RIGHT] > value->rows[LEFT] && !drops_repeats ? RIGHT : LEFT;
        picked += remedy->spreads[side][i] =
            is_named(value) && is_hot(join, value) && can_spread(join, remedy, value, side);
    }
    return picked > 0;
}

/* Whether the database would run this rewrite worse than the join itself. A database that
 * avoids NOT IN gets no split of a semi or anti join either. */
static bool does_harm(const JoinCase *join, RemedyKind kind) {
    const JoinTraits *traits = &join->dialect->joins;
    bool emits_pairs = join->semantics.emits_pairs;
    switch (kind) {
    case REMEDY_FILTER:
        return traits->gathers_subqueries ||
               (traits->avoids_not_in && !emits_pairs && join->type != JOIN_SEMI);
    case REMEDY_UNMATCHED:
        return traits->gathers_subqueries || traits->avoids_not_in;
    case REMEDY_SPLIT:
        return traits->gathers_subqueries || (traits->avoids_not_in && !emits_pairs);
    case REMEDY_SALT:
        return !traits->salting;
    default:
        return false;
    }
}

/* Picks the remedy's hot values, and returns whether it is valid for this join in this database. */
static bool applies(const JoinCase *join, Remedy *remedy) {
    const SqlDialect *dialect = join->dialect;
    Side side = remedy->side;
    bool may_be_copied = !join_case_preserves(join, side);
    bool hashes = !dialect->joins.broadcasts_right;
    switch (remedy->kind) {
    case REMEDY_BROADCAST:
        return may_be_copied && (hashes ? dialect->joins.broadcast_hint && is_small(join, side)
                                        : side == join_case_smaller(join));
    case REMEDY_REPLICATE:
        return may_be_copied && hashes && !dialect->joins.broadcast_hint && is_small(join, side) &&
               dialect->statements[STORE_REPLICATED].write &&
               (!dialect->most_replicated_rows ||
                join->inputs[side].size.rows <= (double)dialect->most_replicated_rows);
    case REMEDY_SKEW_HINT:
        return side == LEFT && dialect->joins.skew_hint && pick_values(join, remedy);
    case REMEDY_FILTER:
        return may_be_copied && is_small(join, other_side(side));
    case REMEDY_UNMATCHED:
        return !may_be_copied && join->semantics.emits_pairs && is_small(join, side);
    case REMEDY_SPLIT:
        return side == LEFT && hashes && pick_values(join, remedy);
    case REMEDY_SALT:
        return hashes && !join_case_preserves(join, other_side(side)) && pick_values(join, remedy);
    default:
        return false;
    }
}

static bool is_far_better(CostEstimate simpler, CostEstimate other) {
    return other.seconds < simpler.seconds / 2 && other.load_ratio < simpler.load_ratio / 1.5;
}

Remedy remedy_choose(const JoinCase *join, CostEstimate before, RemedyKinds kinds) {
    Remedy best = {REMEDY_NONE, .estimate = before};
    if (join->nodes == 1 || semantics_emit_nothing(&join->semantics)) {
        return best;
    }
    for (RemedyKind kind = REMEDY_NONE + 1; kind < REMEDY_KINDS; kind++) {
        for (Side side = LEFT; side < SIDES && kinds >> kind & 1; side++) {
            Remedy remedy = {.kind = kind, .side = side};
            if (!does_harm(join, kind) && applies(join, &remedy)) {
                remedy.estimate = remedy_cost(join, &remedy);
                bool is_rival = best.kind == REMEDY_NONE || best.kind == kind;
                best = (is_rival ? cost_gains : is_far_better)(best.estimate, remedy.estimate)
                           ? remedy
                           : best;
            }
        }
    }
    return best;
}

size_t remedy_value_count(const Remedy *remedy, Side side) {
    size_t count = 0;
    for (size_t i = 0; i < MAX_LISTED_VALUES; i++) {
        count += remedy->spreads[side][i];
    }
    return count;
}

static const char *spread_in_words(Region *region, const Remedy *remedy) {
    size_t count = remedy_value_count(remedy, LEFT) + remedy_value_count(remedy, RIGHT);
    bool has_nulls = remedy->spreads_nulls[LEFT] || remedy->spreads_nulls[RIGHT];
    const char *values =
        count == 1 ? "the hot value" : region_printf(region, "%zu hot values", count);
    return !count ? "the NULL keys"
                  : region_printf(region, "%s%s", values, has_nulls ? " and the NULL keys" : "");
}

const char *remedy_in_words(const JoinCase *join, const Remedy *remedy) {
    Region *region = join->region;
    const char *own = join->inputs[remedy->side].name;
    const char *other = join->inputs[other_side(remedy->side)].name;
    Formatted rows = format_count((uint64_t)join->inputs[remedy->side].size.rows);
    const char *spread = spread_in_words(region, remedy);
    switch (remedy->kind) {
    case REMEDY_BROADCAST:
        return region_printf(region, "Broadcast the %s rows of %s, so that %s stays where it is",
                             rows.text, own, other);
    case REMEDY_REPLICATE:
        return region_printf(region,
                             "Unless EXPLAIN shows that the %s rows of %s are broadcast, store "
                             "them on every node, so that %s stays where it is",
                             rows.text, own, other);
    case REMEDY_SKEW_HINT:
        return region_printf(region, "Have the planner spread %s", spread);
    case REMEDY_FILTER:
        return region_printf(region, "Filter %s by the keys of %s before it moves", own, other);
    case REMEDY_UNMATCHED:
        return region_printf(region, "Broadcast %s, and add its unmatched rows in a second step",
                             own);
    case REMEDY_SPLIT:
        return region_printf(region, "Set aside the rows with %s, so that they stay where they are",
                             spread);
    default:
        return region_printf(region, "Salt %s of %s", spread, own);
    }
}

const char *remedy_caveat(const JoinCase *join, const Remedy *remedy) {
    static const char *const costs[REMEDY_KINDS] = {
        [REMEDY_BROADCAST] = "Every node holds the broadcast table, so drop this if it grows.",
        [REMEDY_SKEW_HINT] = "The hint needs skew_option to be on, and holds for today's values.",
        [REMEDY_FILTER] = "The small table is read twice, and its keys must be broadcast: run "
                          "ANALYZE, and check with EXPLAIN.",
        [REMEDY_UNMATCHED] = "Both tables are read more than once, and the small one must be "
                             "broadcast: run ANALYZE, and check with EXPLAIN.",
        [REMEDY_SPLIT] = "Each part of the UNION ALL reads the tables again, and the partners of "
                         "hot rows must be broadcast: run ANALYZE, and check with EXPLAIN. The "
                         "rows stay right when other values become hot.",
        [REMEDY_SALT] = "Each hot row is hashed for its salt, so identical rows still stay "
                        "together, and its partners are copied 256 "
                        "times. The rows stay right when other values become hot."};
    if (join->dialect->joins.broadcasts_right) {
        return remedy->kind == REMEDY_BROADCAST
                   ? costs[REMEDY_BROADCAST]
                   : "The small table is read more than once, and every shard holds its keys.";
    }
    return costs[remedy->kind];
}
