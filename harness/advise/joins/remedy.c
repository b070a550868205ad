/* The hints, rewrites and storage changes that can speed up a join, and the choice among them. */
#include "harness/advise/joins/joins.h"

#include "kernels/base/format.h"
#include "kernels/base/numbers.h"

#include <math.h>

const char *const remedy_names[REMEDY_KINDS] = {"none",      "broadcast", "replicate",
                                                "skew-hint", "setting",   "key-filter",
                                                "lone-rows", "split",     "salt"};

/* A table of which only the keys are known may be wide. */
static bool fits_every_node(const JoinCase *join, Side side) {
    enum { WIDE_ROW = 1024 };
    const JoinInput *input = &join->inputs[side];
    return join_case_is_small(join, side,
                              fmax(input->size.row_bytes, input->lacks_width * WIDE_ROW));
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

/* Only a salt can copy the rows of a preserved side, since it can copy them to just those salts
 * that have partners. A split treats one side, so that it reads no table more than twice. */
static bool can_spread(const JoinCase *join, const Remedy *remedy, const FrequentValue *value,
                       Side side) {
    bool copies_preserved = join_case_preserves(join, other_side(side));
    switch (remedy->kind) {
    case REMEDY_SPLIT:
        return !copies_preserved && side == remedy->side;
    case REMEDY_SALT:
        return !copies_preserved || join->semantics.emits_pairs;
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
            (remedy->kind != REMEDY_SPLIT || side == remedy->side) &&
            (remedy->kind != REMEDY_SKEW_HINT || !input->has_partly_null_skew);
    }
    for (size_t i = 0; i < min_u64(join->values.count, MAX_LISTED_VALUES) && picked < most; i++) {
        const FrequentValue *value = &join->values.items[i];
        Side side = value->rows[RIGHT] > value->rows[LEFT] ? RIGHT : LEFT;
        picked += remedy->spreads[side][i] =
            is_named(value) && is_hot(join, value) && can_spread(join, remedy, value, side);
    }
    return picked > 0;
}

/* Pieces of at most half an even share, which leaves room for the shuffle's compression. Returns
 * whether they split a partition. */
static bool pick_settings(const JoinCase *join, Remedy *remedy) {
    enum { FACTOR = 2 };
    const InputSize *input = &join->inputs[remedy->side].size;
    double size = exp2(floor(log2(fmax(input->rows * input->row_bytes / join->nodes / 2, 1))));
    size = fmin(size, join->planner.split.size);
    remedy->split = (SplitSettings){FACTOR, size, size};
    remedy->forces_split = join->feeds_same_key;
    return planner_split(join, remedy, remedy->side).extra_pieces > 0;
}

/* Picks the remedy's hot values, and returns whether it is valid for this join in this database. */
static bool applies(const JoinCase *join, Remedy *remedy) {
    const SqlDialect *dialect = join->dialect;
    const JoinTraits *traits = &dialect->joins;
    Side side = remedy->side;
    bool may_be_copied = !join_case_preserves(join, side), is_small = fits_every_node(join, side);
    bool hashes = !traits->broadcasts_right;
    bool may_union = traits->is_tested && join->semantics.emits_pairs;
    switch (remedy->kind) {
    case REMEDY_BROADCAST:
        return may_be_copied &&
               (hashes ? traits->broadcast_hint && is_small : side == join_case_smaller(join));
    case REMEDY_REPLICATE:
        return may_be_copied && hashes && is_small && dialect->statements[STORE_REPLICATED].write &&
               (!dialect->most_replicated_rows ||
                join->inputs[side].size.rows <= (double)dialect->most_replicated_rows);
    case REMEDY_SKEW_HINT:
        return side == LEFT && traits->skew_hint && pick_values(join, remedy);
    case REMEDY_SETTING:
        return traits->set_split && pick_settings(join, remedy);
    case REMEDY_FILTER:
        return !traits->gathers_subqueries && may_be_copied &&
               join_case_is_small(join, other_side(side), (double)(join->key_parts * sizeof(Row)));
    case REMEDY_UNMATCHED:
        return may_union && !may_be_copied && is_small;
    case REMEDY_SPLIT:
        return may_union && hashes && pick_values(join, remedy);
    case REMEDY_SALT:
        return side == LEFT && traits->salting && pick_values(join, remedy);
    default:
        return false;
    }
}

/* A planner that splits the hot partitions may still move a large table for a small one. NOT IN
 * depends on every right row, so no rewrite may filter or copy them. */
static RemedyKinds useful_kinds(const JoinCase *join, const Remedy *unasked) {
    return join->nodes == 1 || semantics_emit_nothing(&join->semantics) ||
                   unasked->kind == REMEDY_BROADCAST
               ? 0
           : planner_copes(unasked)    ? 1U << REMEDY_FILTER | 1U << REMEDY_UNMATCHED
           : join->type == JOIN_NOT_IN ? 1U << REMEDY_REPLICATE
                                       : ALL_REMEDIES;
}

static bool is_far_better(CostEstimate simpler, CostEstimate other) {
    return cost_gains(simpler, other) && other.load_ratio < simpler.load_ratio / 1.5;
}

/* The better of a kind's two sides, or REMEDY_NONE if neither gains. */
static Remedy best_of_kind(const JoinCase *join, RemedyKind kind, CostEstimate before) {
    Remedy best = {REMEDY_NONE, .estimate = before};
    for (Side side = LEFT; side < SIDES; side++) {
        Remedy remedy = {.kind = kind, .side = side};
        if (applies(join, &remedy)) {
            remedy.estimate = remedy_cost(join, &remedy);
            best = cost_gains(best.estimate, remedy.estimate) ? remedy : best;
        }
    }
    return best;
}

Remedy remedy_choose(const JoinCase *join, const Remedy *unasked, RemedyKinds kinds) {
    Remedy gaining[REMEDY_KINDS];
    size_t count = 0;
    kinds &= useful_kinds(join, unasked);
    for (RemedyKind kind = REMEDY_NONE + 1; kind < REMEDY_KINDS; kind++) {
        if (kinds >> kind & 1) {
            gaining[count] = best_of_kind(join, kind, unasked->estimate);
            count += gaining[count].kind != REMEDY_NONE;
        }
    }
    for (size_t i = 0; i < count; i++) {
        bool is_beaten = false;
        for (size_t later = i + 1; later < count; later++) {
            is_beaten |= is_far_better(gaining[i].estimate, gaining[later].estimate);
        }
        if (!is_beaten) {
            return gaining[i];
        }
    }
    return (Remedy){REMEDY_NONE, .estimate = unasked->estimate};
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
    case REMEDY_SETTING:
        return region_printf(region, "Have adaptive execution split the large partitions of %s",
                             own);
    case REMEDY_FILTER:
        return region_printf(region, "Filter %s by the keys of %s before it moves", own, other);
    case REMEDY_UNMATCHED:
        return region_printf(region, "Broadcast %s, and add its unmatched rows in a second step",
                             own);
    case REMEDY_SPLIT:
        return region_printf(region, "Set aside the rows with %s, so that they stay where they are",
                             spread);
    default:
        return region_printf(region, "Salt %s", spread);
    }
}

const char *remedy_caveat(const JoinCase *join, const Remedy *remedy) {
    static const char *const costs[REMEDY_KINDS] = {
        [REMEDY_BROADCAST] = "Every node holds the broadcast table, so drop this if it grows.",
        [REMEDY_SKEW_HINT] = "The hint needs skew_option to be on, and holds for today's values.",
        [REMEDY_SETTING] =
            "It needs adaptive execution, and holds for the session: RESET the settings "
            "afterwards. A partition splits into no more pieces than tasks wrote it.",
        [REMEDY_FILTER] = "The small table is read twice, and its keys must be broadcast: run "
                          "ANALYZE, and check with EXPLAIN.",
        [REMEDY_UNMATCHED] = "The keys of both tables are read again, and the small one must be "
                             "broadcast: run ANALYZE, and check with EXPLAIN.",
        [REMEDY_SPLIT] = "Both parts of the UNION ALL read the tables, and the partners of "
                         "hot rows must be broadcast: run ANALYZE, and check with EXPLAIN. The "
                         "rows stay right when other values become hot.",
        [REMEDY_SALT] = "The partners of a hot value are copied up to 256 times. The rows stay "
                        "right when other values become hot."};
    if (join->dialect->joins.broadcasts_right) {
        return remedy->kind == REMEDY_BROADCAST
                   ? costs[REMEDY_BROADCAST]
                   : "The small table is read more than once, and every shard holds its keys.";
    }
    return costs[remedy->kind];
}
