/* Dominated options are dropped, and the rest is solved by variable elimination. That is exact, and
 * takes linear time for chains, stars and snowflakes. Where a term would grow too large, a local
 * search fixes a different subset of the variables in each round. */
#include "harness/advise/schema/search.h"

#include <math.h>

enum { MOST_ROUNDS = 400, MOST_IDLE_ROUNDS = 60, ROUND_EFFORT = 1 << 10 };

typedef struct {
    Region region;
    const CostFunction *all;
    Indexes *open;   /* by variable: the options that may still win */
    Indexes *terms;  /* by variable: those that it is in */
    size_t *options; /* by variable: the combination that is being priced */
} DesignSearch;

/* The least that `option` costs more than `rival` in one term, over its other variable's options.
 */
static double least_lead(const DesignSearch *search, const CostTerm *term, size_t variable,
                         size_t option, size_t rival) {
    bool is_pair = term->variables.count == 2;
    size_t other = term->variables.items[is_pair && term->variables.items[0] == variable];
    double least = INFINITY;
    for (size_t i = 0; i < (is_pair ? search->open[other].count : 1); i++) {
        search->options[other] = search->open[other].items[i];
        search->options[variable] = option;
        double cost = cost_function_term(search->all, term, search->options);
        search->options[variable] = rival;
        least = fmin(least, cost - cost_function_term(search->all, term, search->options));
    }
    return least;
}

/* Whether `rival` costs no more than `option`, whatever the other variables are. */
static bool is_dominated(const DesignSearch *search, size_t variable, size_t option, size_t rival) {
    const Indexes *terms = &search->terms[variable];
    double lead = 0;
    for (size_t i = 0; i < terms->count; i++) {
        lead +=
            least_lead(search, &search->all->terms.items[terms->items[i]], variable, option, rival);
    }
    return lead >= 0;
}

/* Works backwards, so that the first of equal options stays. Returns whether any was dropped. */
static bool drop_dominated(DesignSearch *search, size_t variable) {
    Indexes *open = &search->open[variable];
    size_t before = open->count;
    for (size_t at = open->count; at-- > 0;) {
        bool loses = false;
        for (size_t rival = 0; rival < open->count && !loses; rival++) {
            loses =
                rival != at && is_dominated(search, variable, open->items[at], open->items[rival]);
        }
        if (loses) {
            indexes_remove_at(open, at);
        }
    }
    return open->count < before;
}

static bool is_ruled_out(const DesignSearch *search, size_t variable, size_t option) {
    bool is_out = false;
    for (size_t i = 0; i < search->terms[variable].count; i++) {
        const CostTerm *term = &search->all->terms.items[search->terms[variable].items[i]];
        is_out |= term->variables.count == 1 && !isfinite(term->costs[option]);
    }
    return is_out;
}

static void narrow_options(DesignSearch *search) {
    const CostFunction *all = search->all;
    search->open = region_new(&search->region, all->variable_count * sizeof(Indexes));
    search->terms = region_new(&search->region, all->variable_count * sizeof(Indexes));
    for (size_t term = 0; term < all->terms.count; term++) {
        const Indexes *variables = &all->terms.items[term].variables;
        for (size_t i = 0; i < variables->count; i++) {
            LIST_ADD_IN(&search->region, &search->terms[variables->items[i]], term);
        }
    }
    for (size_t variable = 0; variable < all->variable_count; variable++) {
        for (size_t option = 0; option < all->value_counts[variable]; option++) {
            if (!is_ruled_out(search, variable, option)) {
                LIST_ADD_IN(&search->region, &search->open[variable], option);
            }
        }
    }
    for (bool has_dropped = true; has_dropped;) {
        has_dropped = false;
        for (size_t variable = 0; variable < all->variable_count; variable++) {
            has_dropped |= drop_dominated(search, variable);
        }
    }
}

/* The same costs, with places in `open` for values. */
static CostFunction open_costs(DesignSearch *search) {
    const CostFunction *all = search->all;
    CostFunction sum = {all->variable_count,
                        .value_counts =
                            region_new(&search->region, all->variable_count * sizeof(size_t))};
    for (size_t variable = 0; variable < all->variable_count; variable++) {
        sum.value_counts[variable] = search->open[variable].count;
    }
    for (const CostTerm *term = all->terms.items; term < all->terms.items + all->terms.count;
         term++) {
        const size_t *variables = term->variables.items, count = term->variables.count;
        double *costs = cost_function_add_term(&search->region, &sum, variables, count).costs;
        const Indexes *first = &search->open[variables[0]],
                      *last = &search->open[variables[count - 1]];
        for (size_t cell = 0; cell < last->count * (count == 2 ? first->count : 1); cell++) {
            search->options[variables[0]] = first->items[cell / last->count];
            search->options[variables[count - 1]] = last->items[cell % last->count];
            costs[cell] = cost_function_term(all, term, search->options);
        }
    }
    return sum;
}

static double take_values(const DesignSearch *search, const size_t *values) {
    for (size_t variable = 0; variable < search->all->variable_count; variable++) {
        search->options[variable] = search->open[variable].items[values[variable]];
    }
    return cost_function_total(search->all, search->options);
}

bool search_least(const CostFunction *all, size_t effort, size_t *options) {
    DesignSearch search = {.all = all, .options = options};
    narrow_options(&search);
    CostFunction sum = open_costs(&search);
    size_t *values = region_new(&search.region, all->variable_count * sizeof(size_t));
    bool is_least = elimination_solve(&sum, effort, values);
    double total = take_values(&search, values);
    for (uint64_t round = 0, idle = 0; !is_least && round < MOST_ROUNDS && idle < MOST_IDLE_ROUNDS;
         round++) {
        elimination_improve(&sum, effort < ROUND_EFFORT ? effort : ROUND_EFFORT, round, values);
        double before = total;
        total = take_values(&search, values);
        idle = total < before ? 0 : idle + 1;
    }
    region_free(&search.region);
    return is_least;
}
