/* A new key evens out scans, but a join on the old key must then move every row, and is as skewed
 * as before. So both are priced. The other table of such a join is unknown, and is taken to be
 * empty. */
#include "harness/advise/storage/summary.h"

#include "harness/advise/findings.h"
#include "kernels/base/format.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

/* Whether the profile comes from a node column. Storage without a key is also a placement, but has
 * no column. */
static bool is_exported_placement(const KeyProfile *key) {
    return key->is_placement && key->column_count;
}

/* The rows cannot show that a placement follows a column with unique values. With the database's
 * own hash, though, that column gives every node exactly the rows that it has. */
const KeyProfile *key_advice_present(const TableSummary *summary) {
    const KeyProfile *now = summary->keys.items;
    if (!is_exported_placement(now)) {
        return now->is_placement ? NULL : now;
    }
    for (const KeyProfile *key = now + 1; key < now + summary->keys.count; key++) {
        if (memcmp(key->node_rows, now->node_rows, now->layout.nodes * sizeof(uint64_t)) == 0) {
            return key;
        }
    }
    return summary->placing_column ? summary_single_key(summary, summary->placing_column - 1)
                                   : NULL;
}

/* Whether joins are assumed to hash on this key. A column with fewer values than nodes is used in
 * predicates, or is joined to a table that is broadcast. A combination of used columns counts only
 * if it is the present key. */
static bool is_joined_on(const TableSummary *summary, const KeyProfile *key) {
    return !key->is_placement && summary_is_used(summary, key) &&
           key->verdict != VERDICT_UNSUITABLE &&
           (key->column_count == 1 || key == summary->keys.items);
}

CostEstimate key_advice_cost(const TableSummary *summary, const KeyProfile *key, double load) {
    const KeyProfile *now = summary->keys.items;
    const KeyProfile *present = key_advice_present(summary);
    uint32_t nodes = now->layout.nodes;
    double rows = (double)now->rows, stored = load > 0 ? load : key ? key_profile_load(key) : 1;
    CostEstimate cost = cost_of_scan(rows, stored, nodes, &summary->speeds);
    for (const KeyProfile *on = now; on < now + summary->keys.count; on++) {
        if (is_joined_on(summary, on)) {
            bool is_local = on == (key == now ? present : key);
            double busiest =
                rows / nodes * (is_local ? stored : key_profile_load(on == present ? now : on));
            JoinStatistics join = {
                nodes, JOIN_INNER, &summary->speeds,
                .inputs = {{rows, sizeof(Row), .stored_load = stored, .is_placed = is_local},
                           {0, sizeof(Row), .is_placed = true}}};
            cost_set_busiest(&join, (double[]){busiest, 0}, busiest, rows);
            cost_add(&cost, cost_of_join(&join, SIDES), 1);
        }
    }
    return cost;
}

/* A key that keeps a join local may be worth a little unevenness. */
static const KeyProfile *quickest_key(const TableSummary *summary) {
    const KeyProfile *best = summary_best(summary);
    for (const KeyProfile *key = summary->keys.items;
         key < summary->keys.items + summary->keys.count; key++) {
        if (is_joined_on(summary, key) && summary_grade(summary, key) <= GRADE_NEARLY_EVEN &&
            cost_gains(key_advice_cost(summary, best, 0), key_advice_cost(summary, key, 0))) {
            best = key;
        }
    }
    return best;
}

void key_advice_set_sql(Finding *finding, const TableSummary *summary, const KeyProfile *key,
                        TableDesign design) {
    Strings names = key ? summary_key_names(summary, key) : (Strings){0};
    design.storage_kind = key                   ? STORE_BY_KEY
                          : design.storage_kind ? design.storage_kind
                                                : STORE_WITHOUT_KEY;
    design.table = summary->table;
    design.key = &names;
    design.nodes = summary->keys.items[0].layout.nodes;
    design.sharding = key && !key->has_text ? summary->database.sharding : SHARDING_CITY_HASH;
    finding_set_design(finding, summary_dialect(summary), &design);
    strings_free(&names);
}

/* The present storage of a table, and the best alternative. */
typedef struct {
    const TableSummary *summary;
    const KeyProfile *now, *present, *best;
    Findings *advice;
    TableDesign design;
    Text state; /* how the table is stored, as the start of a sentence */
    CostEstimate before;
} KeyDecision;

DisplayText key_advice_shown(const TableSummary *summary, const KeyProfile *key) {
    Strings names = summary_key_names(summary, key);
    Region region = {0};
    const char *list = sql_identifiers(&region, summary_dialect(summary)->quoting, &names);
    DisplayText shown = span_shown(span_of(list), 120);
    region_free(&region);
    strings_free(&names);
    return shown;
}

/* In such a database the table most likely has no hash key at all. */
static bool is_conditional(const TableSummary *summary) {
    return summary->present_is_assumed && summary_dialect(summary)->has_no_default_key;
}

static void describe_state(KeyDecision *decision) {
    const KeyProfile *now = decision->now;
    Text *state = &decision->state;
    if (decision->summary->partitioning == PARTITIONING_NONE) {
        text_printf(state, "The table is not partitioned");
        return;
    }
    text_printf(state,
                now->is_placement                   ? "The real placement is "
                : is_conditional(decision->summary) ? "Storage by (%s) would be "
                                                    : "Storage by (%s) is ",
                key_advice_shown(decision->summary, now).text);
    Layout layout = now->layout;
    uint64_t most_bytes = key_profile_most_bytes(now);
    bool has_large_rows = most_bytes > MIB && most_bytes / 2 > now->bytes / layout.nodes;
    if (!now->evenness.is_uneven && (now->has_uneven_bytes || (now->is_good && has_large_rows))) {
        text_printf(state, "%s: one node holds %s of %s",
                    now->is_good ? "as even as a few very large rows allow" : "skewed in bytes",
                    format_bytes(most_bytes).text, format_bytes(now->bytes).text);
    } else {
        bool is_by_chance = now->evenness.off_nodes > 0 && layout.partitions % layout.nodes == 0;
        text_printf(state, !now->is_good  ? "skewed"
                           : is_by_chance ? "as even as chance allows for so few rows"
                                          : "even");
    }
}

double key_advice_idle(const KeyProfile *key) {
    return 100 * (1 - 1 / key_profile_load(key));
}

void key_advice_add_needs(Finding *finding, const SqlDialect *dialect, bool doubts_types) {
    const char *needs = dialect->local_join_needs;
    if (needs) {
        finding_add_words(finding, "A local join needs %s%s.",
                          doubts_types ? "keys of one type, " : "", needs);
    } else if (doubts_types && !dialect->joins_type_families) {
        finding_add_words(finding, "A local join needs keys of one type.");
    }
}

static void advise_new_key(const KeyDecision *decision, CostEstimate after) {
    const TableSummary *summary = decision->summary;
    const KeyProfile *best = decision->best;
    Finding *finding = NULL;
    if (decision->now->is_good) {
        finding = findings_add(decision->advice, "new-key",
                               "%s, but joins or predicates use (%s), which leaves %.1f%% idle.",
                               decision->state.data, key_advice_shown(summary, best).text,
                               key_advice_idle(best));
    } else if (best) {
        finding = findings_add(decision->advice, "new-key",
                               "%s. By (%s) the nodes are %.1f%% idle, not %.1f%%.",
                               decision->state.data, key_advice_shown(summary, best).text,
                               key_advice_idle(best), key_advice_idle(decision->now));
    } else {
        finding = findings_add(
            decision->advice, "new-key",
            "%s, and no column or combination in this file makes an even key. Without a "
            "key, storage is even but every join moves rows.",
            decision->state.data);
    }
    const KeyProfile *present = decision->present;
    if (present && present->verdict != VERDICT_UNSUITABLE && !summary_is_used(summary, present)) {
        finding_add_words(finding, "If joins use (%s), name it in --used-by first.",
                          key_advice_shown(summary, present).text);
    }
    if (summary->present_is_assumed) {
        finding_add_words(finding, "The present key is only assumed: check it first.");
    } else if (!present && decision->now->is_good && is_exported_placement(decision->now)) {
        finding_add_words(finding,
                          "The file does not show the present key: if it is this one, keep it.");
    }
    if (after.bytes_sent < decision->before.bytes_sent) {
        key_advice_add_needs(finding, summary_dialect(summary), true);
    }
    finding_set_estimates(finding, decision->before, after);
    key_advice_set_sql(finding, summary, best, decision->design);
}

static void advise_no_change(const KeyDecision *decision) {
    const KeyProfile *now = decision->now;
    findings_add(decision->advice, "keep", "%s: no change needed%s%s.", decision->state.data,
                 now->layout.partitions % now->layout.nodes ? " to the key" : "",
                 decision->summary->present_is_assumed ? " if the table is stored so" : "");
}

/* The figures show what the evenest storage would cost. */
static void advise_keeping(const KeyDecision *decision, bool is_tolerable) {
    const TableSummary *summary = decision->summary;
    const KeyProfile *evenest = summary_best(summary);
    evenest = evenest && evenest->is_good && evenest != decision->present ? evenest : NULL;
    CostEstimate after = key_advice_cost(summary, evenest, 0);
    Text other = {0};
    text_printf(&other, evenest ? "By (%s)" : "Without a key",
                evenest ? key_advice_shown(summary, evenest).text : "");
    findings_add(decision->advice, "keep",
                 "%s, with %.1f%% idle, but other storage is predicted to gain nothing: keep the "
                 "key. %s, a scan and the joins would take %s, not %s, and move %s, not %s.%s",
                 decision->state.data, key_advice_idle(decision->now), other.data,
                 format_seconds(after.seconds).text, format_seconds(decision->before.seconds).text,
                 format_bytes(after.bytes_sent).text,
                 format_bytes(decision->before.bytes_sent).text,
                 is_tolerable ? "" : " 'skewbench predict' has advice for such a join.");
    free(other.data);
}

/* Returns whether the table needs a new key. */
static bool answer(const KeyDecision *decision) {
    const TableSummary *summary = decision->summary;
    const KeyProfile *now = decision->now, *best = decision->best;
    CostEstimate after = key_advice_cost(summary, best, 0);
    /* The difference between two nearly even keys is noise from the hash and from today's rows. */
    bool is_tolerable = decision->present && summary_is_nearly_even(decision->present) &&
                        summary_is_nearly_even(now);
    bool is_change = best ? best != decision->present : !is_tolerable;
    bool evens_out = !now->is_good && (!best || best->is_good || !is_tolerable);
    bool gains = is_change && cost_gains(decision->before, after) &&
                 (evens_out || (best && after.bytes_sent < decision->before.bytes_sent));
    if (now->is_good && !gains) {
        advise_no_change(decision);
    } else if (!best && summary->has_more_columns) {
        findings_add(decision->advice, "unknown",
                     "%s. A better key may be among the columns that were not exported, or could "
                     "not be read. Export its other columns too.",
                     decision->state.data);
    } else if (!best && !summary_dialect(summary)->statements[STORE_WITHOUT_KEY].write) {
        findings_add(decision->advice, "unknown",
                     "%s, and no column in this file makes an even key that %s takes. Add one, "
                     "such as a serial number.",
                     decision->state.data, sql_dialect_title(summary_dialect(summary)));
    } else if (gains) {
        advise_new_key(decision, after);
    } else if (decision->before.bytes_sent < key_advice_cost(summary, NULL, 0).bytes_sent) {
        advise_keeping(decision, is_tolerable);
        return !is_tolerable;
    } else {
        findings_add(decision->advice, "keep",
                     "%s, with %.1f%% idle, but no other key is predicted to gain: keep the key.",
                     decision->state.data, key_advice_idle(now));
        return !is_tolerable;
    }
    return !now->is_good;
}

void key_advice_give(TableRecord *table, const TableSummary *summary, TableDesign design) {
    KeyDecision decision = {.summary = summary,
                            .now = summary->keys.items,
                            .present = key_advice_present(summary),
                            .best = quickest_key(summary),
                            .advice = &table->advice,
                            .design = design,
                            .before = key_advice_cost(summary, summary->keys.items, 0)};
    if (decision.now->rows == 0) {
        findings_add(&table->advice, "keep", "The table has no rows: no change needed.");
    } else if (summary->partitioning == PARTITIONING_OTHER) {
        findings_add(&table->advice, "keep",
                     "The table is divided by range, list, inheritance or a key that the "
                     "statistics do not cover, so its skew is not judged. --key tries a hash key.");
    } else if (summary->partitioning == PARTITIONING_UNKNOWN) {
        findings_add(&table->advice, "unknown",
                     "The export names no hash key for the table, so its skew is not judged. "
                     "--stored-by names one.");
    } else {
        describe_state(&decision);
        table->needs_new_key = answer(&decision) && !is_conditional(summary);
        free(decision.state.data);
    }
    if (decision.best) {
        table->has_best = true;
        table->best = key_record_in_summary(summary, decision.best);
    }
}
