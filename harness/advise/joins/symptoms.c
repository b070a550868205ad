/* Diagnoses a join that redistributes both sides by hash. */
#include "harness/advise/joins/joins.h"

#include "harness/advise/findings.h"
#include "kernels/base/format.h"

#include <math.h>
#include <stdlib.h>

enum { VALUES_IN_A_SENTENCE = 5 };

/* Skew is not reported in a table that is tiny beside the other, since it costs nothing. */
static bool is_uneven(const JoinCase *join, double busiest, double total) {
    double share = (join->inputs[LEFT].size.rows + join->inputs[RIGHT].size.rows) / join->nodes;
    return evenness_is_overloaded(busiest, total, join->nodes, REPORTING_TOLERANCE) &&
           busiest - total / join->nodes > REPORTING_TOLERANCE / 2 * share;
}

static const char *node_in_words(const JoinCase *join, uint32_t node) {
    const Strings *names = join->node_names;
    const char *word = databases[join->dialect->database]->node_word;
    return !names         ? "one node"
           : names->count ? region_printf(join->region, "%s %s", word,
                                          span_shown(span_of(names->items[node]), 40).text)
                          : region_printf(join->region, "%s %u", word, node);
}

/* `side` is SIDES to weigh a value by its pairs. */
static double weight_of(const FrequentValue *value, Side side) {
    return side == SIDES ? value->rows[LEFT] * value->rows[RIGHT] : value->rows[side];
}

/* The values with the most rows of one side, or with the most output rows. */
typedef struct {
    const FrequentValue *heaviest[VALUES_IN_A_SENTENCE + 1];
    size_t count, unlisted;
    Side side;
    uint32_t node; /* the busiest when all keys are hashed */
    double busiest, total;
} HeavyHitters;

static void rank_hitter(HeavyHitters *hitters, const FrequentValue *value) {
    size_t at = hitters->count;
    for (; at > 0 &&
           weight_of(hitters->heaviest[at - 1], hitters->side) < weight_of(value, hitters->side);
         at--) {
        hitters->heaviest[at] = hitters->heaviest[at - 1];
    }
    hitters->heaviest[at] = value;
    *(hitters->count < VALUES_IN_A_SENTENCE ? &hitters->count : &hitters->unlisted) += 1;
}

/* Returns no values unless hashing would overload a node. */
static HeavyHitters find_heavy_hitters(const JoinCase *join, Side side, double total) {
    HeavyHitters hitters = {.side = side, .total = total};
    double *loads = memory_new(join->nodes, sizeof *loads);
    double cold = total;
    for (size_t i = 0; i < join->values.count; i++) {
        const FrequentValue *value = &join->values.items[i];
        double weight = weight_of(value, side);
        loads[value->node] += weight;
        hitters.node = loads[value->node] > loads[hitters.node] ? value->node : hitters.node;
        cold -= weight;
        bool is_heavy = weight > 1 && weight > 0.1 * total / join->nodes;
        if (is_heavy && value->parts) {
            rank_hitter(&hitters, value);
        }
        hitters.unlisted += is_heavy && !value->parts;
    }
    hitters.busiest = loads[hitters.node] + fmax(cold, 0) / join->nodes;
    hitters.count = is_uneven(join, hitters.busiest, total) ? hitters.count : 0;
    free(loads);
    return hitters;
}

static const char *list_hitters(const JoinCase *join, const HeavyHitters *hitters) {
    Text text = {0};
    for (size_t i = 0; i < hitters->count; i++) {
        const FrequentValue *value = hitters->heaviest[i];
        text_printf(&text, "%s %s (%.3g%%)", i ? "," : "",
                    span_shown(span_of(join_sql_value(join, value, ", ")), 60).text,
                    fmin(100 * weight_of(value, hitters->side) / hitters->total, 100));
    }
    text_printf(&text, hitters->unlisted ? " and %zu more." : ".", hitters->unlisted);
    return region_text(join->region, &text);
}

static void check_shuffle(Findings *findings, const JoinCase *join, Side side) {
    HeavyHitters hitters = find_heavy_hitters(join, side, join_input_keyed(&join->inputs[side]));
    if (hitters.count) {
        findings_add(
            findings, "shuffle",
            "Shuffle skew: hashing %s gives %s about %.1f times its share. Hot values, of its "
            "non-NULL keys:%s",
            join->inputs[side].name, node_in_words(join, hitters.node),
            hitters.busiest * join->nodes / hitters.total, list_hitters(join, &hitters));
    }
}

static void check_nulls(Findings *findings, const JoinCase *join, Side side) {
    const JoinInput *input = &join->inputs[side];
    double nulls = input->size.colliding_nulls;
    if (join->semantics.keeps_nulls[side] &&
        is_uneven(join, nulls + (input->size.rows - nulls) / join->nodes, input->size.rows)) {
        findings_add(findings, "null",
                     "NULL skew: %s rows of %s (%.3g%%) have a NULL key. This join keeps them, and "
                     "hashing sends them all to %s.",
                     format_count((uint64_t)nulls).text, input->name,
                     100 * nulls / input->size.rows, node_in_words(join, join->null_node));
    }
}

/* Where one side is unique, the output only mirrors the other side's shuffle skew. */
static void check_output(Findings *findings, const JoinCase *join) {
    HeavyHitters hitters = find_heavy_hitters(join, SIDES, join->pairs);
    double input_share =
        (join_input_keyed(&join->inputs[LEFT]) + join_input_keyed(&join->inputs[RIGHT])) /
        join->nodes;
    if (hitters.count &&
        fmin(hitters.heaviest[0]->rows[LEFT], hitters.heaviest[0]->rows[RIGHT]) > 1 &&
        hitters.busiest > input_share / 2) {
        findings_add(findings, "output",
                     "Output skew: keys that repeat on both sides make %s put out %.1f times its "
                     "share of the %s matching pairs. Values:%s",
                     node_in_words(join, hitters.node), hitters.busiest * join->nodes / join->pairs,
                     format_count((uint64_t)join->pairs).text, list_hitters(join, &hitters));
    }
}

/* A planner broadcasts a small table by itself where it may, so that is not worth a finding. */
static void check_traffic(Findings *findings, const JoinCase *join, CostEstimate before,
                          const Remedy *remedy) {
    enum { FEWEST_ROWS = 10000 };
    Side small = join_case_smaller(join);
    const JoinInput *inputs = join->inputs, *large = &inputs[other_side(small)];
    bool hashes = !join->dialect->joins.broadcasts_right;
    if (remedy->estimate.seconds > 0.7 * before.seconds || large->size.rows < FEWEST_ROWS ||
        (hashes && (!join_case_preserves(join, small) ||
                    (remedy->kind != REMEDY_FILTER && remedy->kind != REMEDY_UNMATCHED)))) {
        return;
    }
    Formatted few = format_count((uint64_t)inputs[small].size.rows);
    Formatted many = format_count((uint64_t)large->size.rows);
    if (hashes) {
        findings_add(findings, "traffic",
                     "Needless traffic: all %s rows of %s are hashed for the %s rows of %s, which "
                     "cannot be broadcast because the join preserves them.",
                     many.text, large->name, few.text, inputs[small].name);
    } else if (!join_case_preserves(join, RIGHT)) {
        findings_add(findings, "traffic",
                     "Needless traffic: GLOBAL copies all %s rows of %s to every shard, and builds "
                     "on them, for the %s rows of %s.%s",
                     many.text, large->name, few.text, inputs[small].name,
                     join->type == JOIN_LEFT ? " Do not swap the sides: in a GLOBAL RIGHT JOIN "
                                               "every shard emits its own unmatched rows."
                                             : "");
    } else {
        findings_add(findings, "traffic",
                     "Needless traffic: in a GLOBAL %s JOIN every shard emits its own unmatched "
                     "rows, so one server must gather all %s rows of %s to get this right.",
                     join->type == JOIN_FULL ? "FULL" : "RIGHT", many.text, large->name);
    }
}

bool symptoms_add(Findings *findings, const JoinCase *join, CostEstimate before,
                  const Remedy *remedy) {
    size_t known = findings->count;
    check_traffic(findings, join, before, remedy);
    for (Side side = LEFT; side < SIDES; side++) {
        check_shuffle(findings, join, side);
        check_nulls(findings, join, side);
    }
    if (join->semantics.emits_pairs) {
        check_output(findings, join);
    }
    return findings->count > known;
}

static const char *planner_in_words(const JoinCase *join, const Remedy *unasked) {
    const JoinInput *input = &join->inputs[unasked->side];
    return unasked->kind == REMEDY_SETTING ? "adaptive execution splits the large partitions"
           : join->type == JOIN_NOT_IN
               ? region_printf(join->region, "for NOT IN it broadcasts %s", input->name)
               : region_printf(
                     join->region, "given current statistics, it broadcasts %s%s", input->name,
                     input->lacks_width ? ", unless its rows are far wider than its keys" : "");
}

void symptoms_explain(Finding *finding, const JoinCase *join, const Remedy *unasked,
                      const Remedy *ideal, const char *obstacle) {
    const char *title = sql_dialect_title(join->dialect);
    if (ideal->kind != REMEDY_NONE) {
        finding_add_words(finding, "The remedy '%s' would gain, but %s.", remedy_names[ideal->kind],
                          obstacle);
    } else if (planner_copes(unasked)) {
        finding_add_words(finding, "%s avoids this by itself: %s. Change nothing.", title,
                          planner_in_words(join, unasked));
        finding_set_remedy(finding, remedy_names[REMEDY_NONE], unasked->estimate,
                           unasked->estimate);
    } else if (join->dialect->joins.broadcasts_right && !join_case_preserves(join, RIGHT)) {
        finding_add_words(finding,
                          "%s does not hash: its GLOBAL JOIN broadcasts %s, so hot values "
                          "cost nothing unless the tables are sharded by them.",
                          title, join->inputs[RIGHT].name);
    } else {
        finding_add_words(finding, "No hint or rewrite for %s is predicted to gain.%s", title,
                          join->dialect->joins.is_tested
                              ? ""
                              : " A split or a salt is not advised, as it is untested there.");
    }
}
