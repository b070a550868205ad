#include "harness/advise/schema/design.h"

#include "harness/advise/findings.h"
#include "harness/advise/schema/search.h"
#include "kernels/base/numbers.h"

#include <math.h>

/* A table is small up to these, and up to this part of the largest table's rows. */
enum { SMALL_ROWS = 1000000, SMALL_BYTES = 256 << 20, SMALL_PART = 10 };

/* The first is the present one. */
typedef LIST(TableStorage) StorageOptions;

typedef struct {
    Region region;
    Design *design;
    uint64_t largest_rows;
    StorageOptions *options; /* by table */
    DesignProblem costs;
} Designer;

static uint64_t rows_of(const Design *design, size_t table) {
    return design->tables[table].present.table->keys->rows;
}

static void compare_sizes(Designer *designer) {
    Design *design = designer->design;
    for (size_t i = 0; i < design->joins->count; i++) {
        const size_t *tables = design->joins->items[i].join.tables;
        for (Side side = LEFT; side < SIDES; side++) {
            uint64_t rows = rows_of(design, tables[side]);
            designer->largest_rows = max_u64(designer->largest_rows, rows);
            design->tables[tables[side]].has_larger_partner |=
                rows < rows_of(design, tables[other_side(side)]);
        }
    }
}

static bool may_replicate(const Designer *designer, const TableSummary *table) {
    const SqlDialect *dialect = summary_dialect(table);
    uint64_t rows = table->keys->rows, limit = designer->design->replicate_limit;
    uint64_t usual =
        min_u64(designer->largest_rows / SMALL_PART,
                dialect->most_replicated_rows ? dialect->most_replicated_rows : SMALL_ROWS);
    return dialect->statements[STORE_REPLICATED].write && rows > 0 &&
           (limit == USUAL_LIMIT ? rows <= usual && table->keys->bytes <= SMALL_BYTES
                                 : rows <= limit);
}

static void offer_key(Designer *designer, StorageOptions *options, const KeyProfile *key) {
    const TableSummary *table = options->items[0].table;
    bool is_new = true;
    for (size_t i = 0; i < options->count; i++) {
        is_new &= options->items[i].key != key;
    }
    if (is_new) {
        LIST_ADD_IN(&designer->region, options, {table, STORE_BY_KEY, key, key});
    }
}

/* A key that no join uses is offered only to mend uneven storage: which of two even keys is ahead
 * depends on tomorrow's rows. */
static StorageOptions options_of(Designer *designer, const DesignedTable *designed) {
    const TableSummary *table = designed->present.table;
    StorageOptions options = {0};
    LIST_ADD_IN(&designer->region, &options, designed->present);
    if (!designed->keys->count || table->partitioning == PARTITIONING_OTHER) {
        return options;
    }
    for (size_t i = 0; i < designed->keys->count; i++) {
        const KeyColumns *columns = &designed->keys->items[i];
        const KeyProfile *key = summary_find_key(table, columns->items, columns->count);
        if (summary_grade(table, key) <= GRADE_NEARLY_EVEN) {
            offer_key(designer, &options, key);
        }
    }
    if (!designed->present.spread || !designed->present.spread->is_good) {
        const KeyProfile *best = summary_best(table);
        if (best) {
            offer_key(designer, &options, best);
        } else if (summary_dialect(table)->statements[STORE_WITHOUT_KEY].write &&
                   !table->has_more_columns) {
            LIST_ADD_IN(&designer->region, &options, {table, .storage_kind = STORE_WITHOUT_KEY});
        }
    }
    if (designed->present.storage_kind != STORE_REPLICATED && may_replicate(designer, table)) {
        LIST_ADD_IN(&designer->region, &options, {table, .storage_kind = STORE_REPLICATED});
    }
    return options;
}

/* Rewriting a table must gain a part of what its own rows take in each join. So a large table is
 * left alone for a trifle, while a tiny one is worth replicating for one. */
static void charge_changes(Designer *designer, size_t table, uint64_t times) {
    const TableSummary *summary = designer->options[table].items[0].table;
    uint32_t nodes = summary->keys->layout.nodes;
    double rows = fmax((double)summary->keys->rows, nodes);
    JoinStatistics own = {nodes, JOIN_INNER, &summary->speeds,
                          .inputs = {{rows, sizeof(Row), .stored_load = 1, .is_placed = true},
                                     {0, sizeof(Row), .is_placed = true}}};
    double seconds = cost_of_join(&own, SIDES).seconds;
    DesignVariable *choice = &designer->costs.choices[table];
    for (size_t option = 1; option < choice->option_count; option++) {
        choice->costs[option] += LEAST_GAIN * (double)times * seconds;
    }
}

/* A replicated table that is joined to a larger one reaches its smaller partners within that
 * join's output, which lies wherever the larger table does. */
static JoinChoice plan_in_schema(const Design *design, const TableJoin *join,
                                 TableStorage sides[SIDES], SkewModel skew) {
    for (Side side = LEFT; side < SIDES; side++) {
        if (sides[side].storage_kind == STORE_REPLICATED &&
            design->tables[join->tables[side]].has_larger_partner &&
            rows_of(design, join->tables[side]) > rows_of(design, join->tables[other_side(side)])) {
            sides[side] = (TableStorage){sides[side].table, .storage_kind = STORE_WITHOUT_KEY};
        }
    }
    return join_plan_choose(join, sides, skew);
}

static void charge_join(Designer *designer, const CountedJoin *counted) {
    const size_t *tables = counted->join.tables;
    const StorageOptions *left = &designer->options[tables[LEFT]];
    const StorageOptions *right = &designer->options[tables[RIGHT]];
    bool is_self_join = left == right;
    size_t count = left->count * (is_self_join ? 1 : right->count);
    double *costs = is_self_join ? designer->costs.choices[tables[LEFT]].costs
                                 : region_new(&designer->region, count * sizeof(double));
    for (size_t i = 0; i < count; i++) {
        TableStorage sides[SIDES] = {left->items[is_self_join ? i : i / right->count],
                                     right->items[i % right->count]};
        costs[i] += (double)counted->times *
                    plan_in_schema(designer->design, &counted->join, sides, SKEW_WITHOUT_NOISE)
                        .cost.seconds;
    }
    if (!is_self_join) {
        designer->costs.pairings[designer->costs.pairing_count++] =
            (PairCost){{tables[LEFT], tables[RIGHT]}, costs};
    }
    charge_changes(designer, tables[LEFT], counted->times);
    charge_changes(designer, tables[RIGHT], counted->times);
}

static void price_options(Designer *designer) {
    Region *region = &designer->region;
    const Design *design = designer->design;
    size_t count = design->table_count;
    designer->options = region_new(region, count * sizeof(StorageOptions));
    designer->costs =
        (DesignProblem){region_new(region, count * sizeof(DesignVariable)), count,
                        region_new(region, design->joins->count * sizeof(PairCost)), 0};
    for (size_t table = 0; table < count; table++) {
        designer->options[table] = options_of(designer, &design->tables[table]);
        size_t options = designer->options[table].count;
        designer->costs.choices[table] =
            (DesignVariable){options, region_new(region, options * sizeof(double))};
    }
    for (size_t i = 0; i < design->joins->count; i++) {
        charge_join(designer, &design->joins->items[i]);
    }
}

static double total_seconds(const Design *design, bool as_advised) {
    double seconds = 0;
    for (const CountedJoin *at = design->joins->items;
         at < design->joins->items + design->joins->count; at++) {
        seconds += (double)at->times * design_join_plan(design, &at->join, as_advised).cost.seconds;
    }
    return seconds;
}

/* The same costs, but that an uneven table may not stay as it is if it has another option. */
static DesignProblem only_even(Designer *designer) {
    Region *region = &designer->region;
    DesignProblem even = designer->costs;
    even.choices = region_new(region, even.choice_count * sizeof(DesignVariable));
    for (size_t table = 0; table < even.choice_count; table++) {
        DesignVariable *choice = &even.choices[table];
        *choice = designer->costs.choices[table];
        if (choice->option_count > 1 && !table_storage_is_even(designer->options[table].items)) {
            size_t size = choice->option_count * sizeof(double);
            choice->costs = memcpy(region_new(region, size), choice->costs, size);
            choice->costs[0] = INFINITY;
        }
    }
    return even;
}

/* Advises the cheapest of these choices, and returns whether that gains. */
static bool try_choices(Designer *designer, DesignProblem choices) {
    Design *design = designer->design;
    size_t *chosen = region_new(&designer->region, design->table_count * sizeof(size_t));
    double as_it_is = search_total(&designer->costs, chosen);
    design->is_best = search_least(&choices, SEARCH_EFFORT, chosen);
    for (size_t table = 0; table < design->table_count; table++) {
        design->tables[table].advised = designer->options[table].items[chosen[table]];
    }
    return search_total(&choices, chosen) < as_it_is &&
           total_seconds(design, true) < total_seconds(design, false);
}

/* Uneven tables are left as they are only if mending them all would gain nothing. */
void design_choose(Design *design) {
    Designer designer = {.design = design};
    compare_sizes(&designer);
    price_options(&designer);
    if (!try_choices(&designer, only_even(&designer)) && !try_choices(&designer, designer.costs)) {
        for (size_t table = 0; table < design->table_count; table++) {
            design->tables[table].advised = design->tables[table].present;
        }
    }
    region_free(&designer.region);
}

JoinChoice design_join_plan(const Design *design, const TableJoin *join, bool as_advised) {
    TableStorage sides[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        const DesignedTable *table = &design->tables[join->tables[side]];
        sides[side] = as_advised ? table->advised : table->present;
    }
    return plan_in_schema(design, join, sides, SKEW_AS_COUNTED);
}
