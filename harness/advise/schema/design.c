/* Chooses how all the joined tables are stored, for the least predicted time of their joins. */
#include "harness/advise/schema/design.h"

#include "harness/advise/findings.h"
#include "harness/advise/schema/search.h"
#include "kernels/base/numbers.h"

#include <assert.h>
#include <math.h>

/* A table may be replicated up to these rows and bytes, and up to this fraction of the largest
 * table. */
enum { SMALL_ROWS = 1000000, SMALL_BYTES = 256 << 20, SMALL_PART = 10 };

/* The ways in which a table could be stored. The first is how it is stored now. */
typedef LIST(StorageOption) StorageOptions;

typedef struct {
    Region region;
    Design *design;
    uint64_t largest_rows;
    StorageOptions *options; /* by table */
    CostFunction costs;      /* its first terms are the tables' own, in their order */
} DesignBuilder;

static uint64_t rows_of(const Design *design, size_t table) {
    return design->tables[table].present.table->keys.items->rows;
}

static void compare_sizes(DesignBuilder *builder) {
    Design *design = builder->design;
    for (size_t i = 0; i < design->joins->count; i++) {
        const size_t *tables = design->joins->items[i].join.tables;
        for (Side side = LEFT; side < SIDES; side++) {
            uint64_t rows = rows_of(design, tables[side]);
            builder->largest_rows = max_u64(builder->largest_rows, rows);
            design->tables[tables[side]].has_larger_partner |=
                rows < rows_of(design, tables[other_side(side)]);
        }
    }
}

static bool may_replicate(const DesignBuilder *builder, const TableSummary *table) {
    const SqlDialect *dialect = summary_dialect(table);
    uint64_t rows = table->keys.items->rows, limit = builder->design->replicate_limit;
    uint64_t usual =
        min_u64(builder->largest_rows / SMALL_PART,
                dialect->most_replicated_rows ? dialect->most_replicated_rows : SMALL_ROWS);
    return dialect->statements[STORE_REPLICATED].write && rows > 0 &&
           (limit == USUAL_LIMIT ? rows <= usual && table->keys.items->bytes <= SMALL_BYTES
                                 : rows <= limit);
}

static void offer_key(DesignBuilder *builder, StorageOptions *options, const KeyProfile *key) {
    const TableSummary *table = options->items[0].table;
    bool is_new = true;
    for (size_t i = 0; i < options->count; i++) {
        is_new &= options->items[i].key != key;
    }
    if (is_new) {
        LIST_ADD_IN(&builder->region, options, {table, STORE_BY_KEY, key, key});
    }
}

/* A key that no join uses is offered only to fix uneven storage, because the difference between two
 * even keys is noise. */
static StorageOptions options_of(DesignBuilder *builder, const DesignedTable *designed) {
    const TableSummary *table = designed->present.table;
    StorageOptions options = {0};
    LIST_ADD_IN(&builder->region, &options, designed->present);
    if (!designed->keys->count || table->partitioning == PARTITIONING_OTHER) {
        return options;
    }
    for (size_t i = 0; i < designed->keys->count; i++) {
        const KeyColumns *columns = &designed->keys->items[i];
        const KeyProfile *key = summary_find_key(table, columns->items, columns->count);
        if (summary_grade(table, key) <= GRADE_NEARLY_EVEN) {
            offer_key(builder, &options, key);
        }
    }
    if (!designed->present.spread || !designed->present.spread->is_good) {
        const KeyProfile *best = summary_best(table);
        if (best) {
            offer_key(builder, &options, best);
        } else if (summary_dialect(table)->statements[STORE_WITHOUT_KEY].write &&
                   !table->has_more_columns) {
            LIST_ADD_IN(&builder->region, &options, {table, .storage_kind = STORE_WITHOUT_KEY});
        }
    }
    if (designed->present.storage_kind != STORE_REPLICATED && may_replicate(builder, table)) {
        LIST_ADD_IN(&builder->region, &options, {table, .storage_kind = STORE_REPLICATED});
    }
    return options;
}

/* Charges each change LEAST_GAIN of the time that the table's own rows take in a join. A large
 * table is then not rewritten for a small gain, while a tiny one is replicated for any. */
static void charge_changes(DesignBuilder *builder, size_t table, uint64_t times) {
    const TableSummary *summary = builder->options[table].items[0].table;
    uint32_t nodes = summary->keys.items->layout.nodes;
    double rows = fmax((double)summary->keys.items->rows, nodes);
    JoinStatistics own = {nodes, JOIN_INNER, &summary->speeds,
                          .inputs = {{rows, sizeof(Row), .stored_load = 1, .is_placed = true},
                                     {0, sizeof(Row), .is_placed = true}}};
    double seconds = cost_of_join(&own, SIDES).seconds;
    for (size_t option = 1; option < builder->options[table].count; option++) {
        builder->costs.terms.items[table].costs[option] += LEAST_GAIN * (double)times * seconds;
    }
}

/* A replicated table that is joined to a larger one meets its smaller partners as a part of that
 * join's output, which is distributed like the larger table. */
static JoinPlanRecord plan_in_schema(const Design *design, const TableJoin *join,
                                     StorageOption sides[SIDES], SkewModel skew) {
    for (Side side = LEFT; side < SIDES; side++) {
        if (sides[side].storage_kind == STORE_REPLICATED &&
            design->tables[join->tables[side]].has_larger_partner &&
            rows_of(design, join->tables[side]) > rows_of(design, join->tables[other_side(side)])) {
            sides[side] = (StorageOption){sides[side].table, .storage_kind = STORE_WITHOUT_KEY};
        }
    }
    return join_plan_choose(join, sides, skew);
}

static void charge_join(DesignBuilder *builder, const CountedJoin *counted) {
    const size_t *tables = counted->join.tables;
    assert(max_u64(tables[LEFT], tables[RIGHT]) < builder->costs.variable_count);
    const StorageOptions *left = &builder->options[tables[LEFT]];
    const StorageOptions *right = &builder->options[tables[RIGHT]];
    bool is_self_join = left == right;
    size_t count = left->count * (is_self_join ? 1 : right->count);
    double *costs =
        is_self_join
            ? builder->costs.terms.items[tables[LEFT]].costs
            : cost_function_add_term(&builder->region, &builder->costs, tables, SIDES).costs;
    for (size_t i = 0; i < count; i++) {
        StorageOption sides[SIDES] = {left->items[is_self_join ? i : i / right->count],
                                      right->items[i % right->count]};
        costs[i] += (double)counted->times *
                    plan_in_schema(builder->design, &counted->join, sides, SKEW_WITHOUT_NOISE)
                        .estimate.seconds;
    }
    charge_changes(builder, tables[LEFT], counted->times);
    charge_changes(builder, tables[RIGHT], counted->times);
}

static void price_options(DesignBuilder *builder) {
    Region *region = &builder->region;
    const Design *design = builder->design;
    size_t count = design->table_count;
    builder->options = region_new(region, count * sizeof(StorageOptions));
    builder->costs =
        (CostFunction){count, .value_counts = region_new(region, count * sizeof(size_t))};
    for (size_t table = 0; table < count; table++) {
        builder->options[table] = options_of(builder, &design->tables[table]);
        builder->costs.value_counts[table] = builder->options[table].count;
        cost_function_add_term(region, &builder->costs, &table, 1);
    }
    for (size_t i = 0; i < design->joins->count; i++) {
        charge_join(builder, &design->joins->items[i]);
    }
}

static double total_seconds(const Design *design, bool as_advised) {
    double seconds = 0;
    for (const CountedJoin *at = design->joins->items;
         at < design->joins->items + design->joins->count; at++) {
        seconds +=
            (double)at->times * design_join_plan(design, &at->join, as_advised).estimate.seconds;
    }
    return seconds;
}

/* The same costs, except that a skewed table must change if it has another option. */
static CostFunction only_even(DesignBuilder *builder) {
    CostFunction even = builder->costs;
    for (size_t table = 0; table < even.variable_count; table++) {
        const StorageOptions *options = &builder->options[table];
        if (options->count > 1 && !storage_option_is_even(options->items)) {
            cost_function_add_term(&builder->region, &even, &table, 1).costs[0] = INFINITY;
        }
    }
    return even;
}

/* Advises the cheapest solution of this problem, and returns whether that gains. */
static bool try_problem(DesignBuilder *builder, CostFunction problem) {
    Design *design = builder->design;
    size_t *chosen = region_new(&builder->region, design->table_count * sizeof(size_t));
    double as_it_is = cost_function_total(&builder->costs, chosen);
    design->is_best = search_least(&problem, SEARCH_EFFORT, chosen);
    for (size_t table = 0; table < design->table_count; table++) {
        design->tables[table].advised = builder->options[table].items[chosen[table]];
    }
    return cost_function_total(&problem, chosen) < as_it_is &&
           total_seconds(design, true) < total_seconds(design, false);
}

/* Skewed tables are left as they are only if fixing them all would gain nothing. */
void design_choose(Design *design) {
    DesignBuilder builder = {.design = design};
    compare_sizes(&builder);
    price_options(&builder);
    if (!try_problem(&builder, only_even(&builder)) && !try_problem(&builder, builder.costs)) {
        for (size_t table = 0; table < design->table_count; table++) {
            design->tables[table].advised = design->tables[table].present;
        }
    }
    region_free(&builder.region);
}

JoinPlanRecord design_join_plan(const Design *design, const TableJoin *join, bool as_advised) {
    StorageOption sides[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        const DesignedTable *table = &design->tables[join->tables[side]];
        sides[side] = as_advised ? table->advised : table->present;
    }
    return plan_in_schema(design, join, sides, SKEW_AS_COUNTED);
}
