/* Dominated options are dropped, and the rest is solved by variable elimination. That is exact, and
 * takes linear time for chains, stars and snowflakes. Where a term would grow too large, a local
 * search fixes a different subset of the variables in each round. */
#include "harness/advise/schema/search.h"

#include "harness/advise/schema/elimination.h"
#include "kernels/base/region.h"

#include <math.h>

enum { MOST_ROUNDS = 400, MOST_IDLE_ROUNDS = 60, ROUND_EFFORT = 1 << 10 };

static double pairing_cost(const DesignProblem *all, const PairCost *pairing, size_t first,
                           size_t second) {
    return pairing->costs[first * all->choices[pairing->choices[1]].option_count + second];
}

double search_total(const DesignProblem *all, const size_t *options) {
    double total = 0;
    for (size_t i = 0; i < all->choice_count; i++) {
        total += all->choices[i].costs[options[i]];
    }
    for (const PairCost *pair = all->pairings; pair < all->pairings + all->pairing_count; pair++) {
        total += pairing_cost(all, pair, options[pair->choices[0]], options[pair->choices[1]]);
    }
    return total;
}

typedef struct {
    Region region;
    const DesignProblem *all;
    Indexes *open;     /* by choice: the options that may still win */
    Indexes *pairings; /* by choice: those that it is in */
} DesignSearch;

/* Whether `rival` costs no more than `option`, whatever the other choices are. */
static bool is_dominated(const DesignSearch *search, size_t choice, size_t option, size_t rival) {
    const DesignProblem *all = search->all;
    double lead = all->choices[choice].costs[option] - all->choices[choice].costs[rival];
    for (size_t i = 0; i < search->pairings[choice].count; i++) {
        const PairCost *pair = &all->pairings[search->pairings[choice].items[i]];
        bool is_first = pair->choices[0] == choice;
        const Indexes *others = &search->open[pair->choices[is_first]];
        double least = INFINITY;
        for (const size_t *other = others->items; other < others->items + others->count; other++) {
            least = fmin(least, is_first ? pairing_cost(all, pair, option, *other) -
                                               pairing_cost(all, pair, rival, *other)
                                         : pairing_cost(all, pair, *other, option) -
                                               pairing_cost(all, pair, *other, rival));
        }
        lead += least;
    }
    return lead >= 0;
}

/* Works backwards, so that the first of equal options stays. Returns whether any was dropped. */
static bool drop_dominated(DesignSearch *search, size_t choice) {
    Indexes *open = &search->open[choice];
    size_t before = open->count;
    for (size_t at = open->count; at-- > 0;) {
        bool loses = false;
        for (size_t rival = 0; rival < open->count && !loses; rival++) {
            loses =
                rival != at && is_dominated(search, choice, open->items[at], open->items[rival]);
        }
        if (loses) {
            indexes_remove_at(open, at);
        }
    }
    return open->count < before;
}

static void narrow_options(DesignSearch *search) {
    const DesignProblem *all = search->all;
    search->open = region_new(&search->region, all->choice_count * sizeof(Indexes));
    search->pairings = region_new(&search->region, all->choice_count * sizeof(Indexes));
    for (size_t choice = 0; choice < all->choice_count; choice++) {
        for (size_t option = 0; option < all->choices[choice].option_count; option++) {
            if (isfinite(all->choices[choice].costs[option])) {
                LIST_ADD_IN(&search->region, &search->open[choice], option);
            }
        }
    }
    for (size_t i = 0; i < all->pairing_count; i++) {
        LIST_ADD_IN(&search->region, &search->pairings[all->pairings[i].choices[0]], i);
        LIST_ADD_IN(&search->region, &search->pairings[all->pairings[i].choices[1]], i);
    }
    for (bool has_dropped = true; has_dropped;) {
        has_dropped = false;
        for (size_t choice = 0; choice < all->choice_count; choice++) {
            has_dropped |= drop_dominated(search, choice);
        }
    }
}

/* The costs as terms whose variables are the choices, and whose values are places in `open`. */
static CostFunction sum_of_costs(DesignSearch *search) {
    Region *region = &search->region;
    const DesignProblem *all = search->all;
    CostFunction sum = {.variable_count = all->choice_count,
                        .value_counts = region_new(region, all->choice_count * sizeof(size_t))};
    for (size_t choice = 0; choice < all->choice_count; choice++) {
        const Indexes *open = &search->open[choice];
        CostTerm term = {.costs = region_new(region, open->count * sizeof(double))};
        LIST_ADD_IN(region, &term.variables, choice);
        for (size_t i = 0; i < open->count; i++) {
            term.costs[i] = all->choices[choice].costs[open->items[i]];
        }
        sum.value_counts[choice] = open->count;
        LIST_ADD_IN(region, &sum.terms, term);
    }
    for (const PairCost *pair = all->pairings; pair < all->pairings + all->pairing_count; pair++) {
        const Indexes *first = &search->open[pair->choices[0]];
        const Indexes *second = &search->open[pair->choices[1]];
        CostTerm term = {.costs =
                             region_new(region, first->count * second->count * sizeof(double))};
        LIST_ADD_IN(region, &term.variables, pair->choices[0]);
        LIST_ADD_IN(region, &term.variables, pair->choices[1]);
        for (size_t i = 0; i < first->count * second->count; i++) {
            term.costs[i] = pairing_cost(all, pair, first->items[i / second->count],
                                         second->items[i % second->count]);
        }
        LIST_ADD_IN(region, &sum.terms, term);
    }
    return sum;
}

static double take_values(const DesignSearch *search, const size_t *values, size_t *options) {
    for (size_t choice = 0; choice < search->all->choice_count; choice++) {
        options[choice] = search->open[choice].items[values[choice]];
    }
    return search_total(search->all, options);
}

bool search_least(const DesignProblem *all, size_t effort, size_t *options) {
    DesignSearch search = {.all = all};
    narrow_options(&search);
    CostFunction sum = sum_of_costs(&search);
    size_t *values = region_new(&search.region, all->choice_count * sizeof(size_t));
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
