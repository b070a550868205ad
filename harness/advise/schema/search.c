/* Dominated options are dropped, and the rest is solved by variable elimination. That is exact, and
 * takes linear time for chains, stars and snowflakes. Where a term would grow too large, a local
 * search fixes a different subset of the variables in each round. */
#include "harness/advise/schema/search.h"

#include "harness/advise/schema/elimination.h"
#include "kernels/base/region.h"

#include <math.h>

enum { MOST_ROUNDS = 400, MOST_IDLE_ROUNDS = 60, ROUND_EFFORT = 1 << 10 };

static double pair_cost(const DesignProblem *all, const PairCost *pair, size_t first,
                        size_t second) {
    return pair->costs[first * all->variables[pair->variables[1]].option_count + second];
}

double search_total(const DesignProblem *all, const size_t *options) {
    double total = 0;
    for (size_t i = 0; i < all->variable_count; i++) {
        total += all->variables[i].costs[options[i]];
    }
    for (const PairCost *pair = all->pairs; pair < all->pairs + all->pair_count; pair++) {
        total += pair_cost(all, pair, options[pair->variables[0]], options[pair->variables[1]]);
    }
    return total;
}

typedef struct {
    Region region;
    const DesignProblem *all;
    Indexes *open;  /* by variable: the options that may still win */
    Indexes *pairs; /* by variable: those that it is in */
} DesignSearch;

/* Whether `rival` costs no more than `option`, whatever the other variables are. */
static bool is_dominated(const DesignSearch *search, size_t variable, size_t option, size_t rival) {
    const DesignProblem *all = search->all;
    double lead = all->variables[variable].costs[option] - all->variables[variable].costs[rival];
    for (size_t i = 0; i < search->pairs[variable].count; i++) {
        const PairCost *pair = &all->pairs[search->pairs[variable].items[i]];
        bool is_first = pair->variables[0] == variable;
        const Indexes *others = &search->open[pair->variables[is_first]];
        double least = INFINITY;
        for (const size_t *other = others->items; other < others->items + others->count; other++) {
            least = fmin(least, is_first ? pair_cost(all, pair, option, *other) -
                                               pair_cost(all, pair, rival, *other)
                                         : pair_cost(all, pair, *other, option) -
                                               pair_cost(all, pair, *other, rival));
        }
        lead += least;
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

static void narrow_options(DesignSearch *search) {
    const DesignProblem *all = search->all;
    search->open = region_new(&search->region, all->variable_count * sizeof(Indexes));
    search->pairs = region_new(&search->region, all->variable_count * sizeof(Indexes));
    for (size_t variable = 0; variable < all->variable_count; variable++) {
        for (size_t option = 0; option < all->variables[variable].option_count; option++) {
            if (isfinite(all->variables[variable].costs[option])) {
                LIST_ADD_IN(&search->region, &search->open[variable], option);
            }
        }
    }
    for (size_t i = 0; i < all->pair_count; i++) {
        LIST_ADD_IN(&search->region, &search->pairs[all->pairs[i].variables[0]], i);
        LIST_ADD_IN(&search->region, &search->pairs[all->pairs[i].variables[1]], i);
    }
    for (bool has_dropped = true; has_dropped;) {
        has_dropped = false;
        for (size_t variable = 0; variable < all->variable_count; variable++) {
            has_dropped |= drop_dominated(search, variable);
        }
    }
}

/* The costs as terms whose values are places in `open`. */
static CostFunction sum_of_costs(DesignSearch *search) {
    Region *region = &search->region;
    const DesignProblem *all = search->all;
    CostFunction sum = {.variable_count = all->variable_count,
                        .value_counts = region_new(region, all->variable_count * sizeof(size_t))};
    for (size_t variable = 0; variable < all->variable_count; variable++) {
        const Indexes *open = &search->open[variable];
        CostTerm term = {.costs = region_new(region, open->count * sizeof(double))};
        LIST_ADD_IN(region, &term.variables, variable);
        for (size_t i = 0; i < open->count; i++) {
            term.costs[i] = all->variables[variable].costs[open->items[i]];
        }
        sum.value_counts[variable] = open->count;
        LIST_ADD_IN(region, &sum.terms, term);
    }
    for (const PairCost *pair = all->pairs; pair < all->pairs + all->pair_count; pair++) {
        const Indexes *first = &search->open[pair->variables[0]];
        const Indexes *second = &search->open[pair->variables[1]];
        CostTerm term = {.costs =
                             region_new(region, first->count * second->count * sizeof(double))};
        LIST_ADD_IN(region, &term.variables, pair->variables[0]);
        LIST_ADD_IN(region, &term.variables, pair->variables[1]);
        for (size_t i = 0; i < first->count * second->count; i++) {
            term.costs[i] = pair_cost(all, pair, first->items[i / second->count],
                                      second->items[i % second->count]);
        }
        LIST_ADD_IN(region, &sum.terms, term);
    }
    return sum;
}

static double take_values(const DesignSearch *search, const size_t *values, size_t *options) {
    for (size_t variable = 0; variable < search->all->variable_count; variable++) {
        options[variable] = search->open[variable].items[values[variable]];
    }
    return search_total(search->all, options);
}

bool search_least(const DesignProblem *all, size_t effort, size_t *options) {
    DesignSearch search = {.all = all};
    narrow_options(&search);
    CostFunction sum = sum_of_costs(&search);
    size_t *values = region_new(&search.region, all->variable_count * sizeof(size_t));
    bool is_least = elimination_solve(&sum, effort, values);
    double total = take_values(&search, values, options);
    for (uint64_t round = 0, idle = 0; !is_least && round < MOST_ROUNDS && idle < MOST_IDLE_ROUNDS;
         round++) {
        elimination_improve(&sum, effort < ROUND_EFFORT ? effort : ROUND_EFFORT, round, values);
        double before = total;
        total = take_values(&search, values, options);
        idle = total < before ? 0 : idle + 1;
    }
    region_free(&search.region);
    return is_least;
}
