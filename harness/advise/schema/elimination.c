#include "harness/advise/schema/elimination.h"

#include <math.h>

static const size_t FIXED = SIZE_MAX;

typedef struct {
    Indexes neighbours;  /* the variables that are left and share a term with it */
    double combinations; /* of its values and theirs */
    size_t position;     /* its place in the order, or FIXED */
    bool is_removed;
    CostTerms terms; /* its bucket: those of which it is the first variable to be eliminated */
} Variable;

typedef struct {
    Region region;
    const CostFunction *sum;
    Variable *variables;
    Indexes order;
    bool fixes_some;
} Elimination;

static size_t place_in(const Indexes *list, size_t item) {
    size_t at = 0;
    while (at < list->count && list->items[at] != item) {
        at++;
    }
    return at;
}

static void add_once(Region *region, Indexes *list, size_t item) {
    if (place_in(list, item) == list->count) {
        LIST_ADD_IN(region, list, item);
    }
}

static double combinations_of(const CostFunction *sum, const Indexes *variables) {
    double combinations = 1;
    for (size_t i = 0; i < variables->count; i++) {
        combinations *= (double)sum->value_counts[variables->items[i]];
    }
    return combinations;
}

CostTerm cost_function_add_term(Region *region, CostFunction *sum, const size_t *variables,
                                size_t count) {
    CostTerm term = {0};
    for (size_t i = 0; i < count; i++) {
        LIST_ADD_IN(region, &term.variables, variables[i]);
    }
    term.costs = region_new(region, (size_t)combinations_of(sum, &term.variables) * sizeof(double));
    LIST_ADD_IN(region, &sum->terms, term);
    return term;
}

double cost_function_term(const CostFunction *sum, const CostTerm *term, const size_t *values) {
    size_t cell = 0;
    for (size_t i = 0; i < term->variables.count; i++) {
        size_t variable = term->variables.items[i];
        cell = cell * sum->value_counts[variable] + values[variable];
    }
    return term->costs[cell];
}

double cost_function_total(const CostFunction *sum, const size_t *values) {
    double total = 0;
    for (size_t i = 0; i < sum->terms.count; i++) {
        total += cost_function_term(sum, &sum->terms.items[i], values);
    }
    return total;
}

static void count_combinations(Elimination *own, size_t variable) {
    own->variables[variable].combinations =
        (double)own->sum->value_counts[variable] *
        combinations_of(own->sum, &own->variables[variable].neighbours);
}

static void make_neighbours(Elimination *own, const Indexes *group) {
    for (const size_t *a = group->items; a < group->items + group->count; a++) {
        for (const size_t *b = group->items; b < group->items + group->count; b++) {
            if (a != b && !own->variables[*a].is_removed && !own->variables[*b].is_removed) {
                add_once(&own->region, &own->variables[*a].neighbours, *b);
            }
        }
    }
}

static void remove_variable(Elimination *own, size_t variable, bool is_fixed) {
    Variable *removed = &own->variables[variable];
    removed->is_removed = true;
    own->fixes_some |= is_fixed;
    if (!is_fixed) {
        removed->position = own->order.count;
        LIST_ADD_IN(&own->region, &own->order, variable);
        make_neighbours(own, &removed->neighbours);
    }
    for (size_t i = 0; i < removed->neighbours.count; i++) {
        Indexes *theirs = &own->variables[removed->neighbours.items[i]].neighbours;
        indexes_remove_at(theirs, place_in(theirs, variable));
        count_combinations(own, removed->neighbours.items[i]);
    }
}

/* Removes the variable that is cheapest to eliminate. If that exceeds `effort`, it fixes one at its
 * present value instead, preferring those with many neighbours. Returns false when none is left. */
static bool remove_next(Elimination *own, size_t effort, uint64_t seed) {
    size_t cheapest = 0, busiest = 0;
    double fewest = INFINITY, most = -1;
    for (size_t i = 0; i < own->sum->variable_count; i++) {
        const Variable *variable = &own->variables[i];
        if (variable->is_removed) {
            continue;
        }
        double weight = (double)variable->neighbours.count * (double)hash_seeded(seed, i);
        cheapest = variable->combinations < fewest ? i : cheapest;
        fewest = fmin(fewest, variable->combinations);
        busiest = weight > most ? i : busiest;
        most = fmax(most, weight);
    }
    if (most >= 0) {
        bool is_fixed = fewest > (double)effort && most > 0;
        remove_variable(own, is_fixed ? busiest : cheapest, is_fixed);
    }
    return most >= 0;
}

static Elimination choose_order(const CostFunction *sum, size_t effort, uint64_t seed) {
    Elimination own = {.sum = sum};
    own.variables = region_new(&own.region, sum->variable_count * sizeof(Variable));
    for (size_t i = 0; i < sum->variable_count; i++) {
        own.variables[i] = (Variable){.position = FIXED, .is_removed = sum->value_counts[i] == 1};
    }
    for (size_t i = 0; i < sum->terms.count; i++) {
        make_neighbours(&own, &sum->terms.items[i].variables);
    }
    for (size_t i = 0; i < sum->variable_count; i++) {
        count_combinations(&own, i);
    }
    while (remove_next(&own, effort, seed)) {
    }
    return own;
}

static void add_to_bucket(Elimination *own, CostTerm term) {
    size_t first = FIXED;
    for (size_t i = 0; i < term.variables.count; i++) {
        size_t position = own->variables[term.variables.items[i]].position;
        first = position < first ? position : first;
    }
    if (first != FIXED) {
        LIST_ADD_IN(&own->region, &own->variables[own->order.items[first]].terms, term);
    }
}

/* Gives the variable its optimal value for the present values of the others, and returns the sum of
 * its terms. */
static double minimise(const Elimination *own, size_t variable, size_t *values) {
    const CostTerms *terms = &own->variables[variable].terms;
    double least = INFINITY;
    size_t best = 0;
    for (size_t value = 0; value < own->sum->value_counts[variable]; value++) {
        values[variable] = value;
        double cost = 0;
        for (size_t i = 0; i < terms->count; i++) {
            cost += cost_function_term(own->sum, &terms->items[i], values);
        }
        best = cost < least ? value : best;
        least = fmin(least, cost);
    }
    values[variable] = best;
    return least;
}

static void eliminate(Elimination *own, size_t variable, size_t *values) {
    const Indexes *neighbours = &own->variables[variable].neighbours;
    CostTerm least = {0};
    for (size_t i = 0; i < neighbours->count; i++) {
        if (own->variables[neighbours->items[i]].position != FIXED) {
            LIST_ADD_IN(&own->region, &least.variables, neighbours->items[i]);
        }
    }
    size_t cells = (size_t)combinations_of(own->sum, &least.variables);
    least.costs = region_new(&own->region, cells * sizeof(double));
    for (size_t cell = 0; cell < cells; cell++) {
        for (size_t i = least.variables.count, rest = cell; i-- > 0;) {
            size_t other = least.variables.items[i];
            values[other] = rest % own->sum->value_counts[other];
            rest /= own->sum->value_counts[other];
        }
        least.costs[cell] = minimise(own, variable, values);
    }
    add_to_bucket(own, least);
}

static void eliminate_all(Elimination *own, size_t *values) {
    for (size_t i = 0; i < own->sum->terms.count; i++) {
        add_to_bucket(own, own->sum->terms.items[i]);
    }
    for (size_t position = 0; position < own->order.count; position++) {
        eliminate(own, own->order.items[position], values);
    }
    for (size_t position = own->order.count; position-- > 0;) {
        minimise(own, own->order.items[position], values);
    }
}

bool elimination_solve(const CostFunction *sum, size_t effort, size_t *values) {
    Elimination own = choose_order(sum, effort, 0);
    if (!own.fixes_some) {
        eliminate_all(&own, values);
    }
    region_free(&own.region);
    return !own.fixes_some;
}

void elimination_improve(const CostFunction *sum, size_t effort, uint64_t seed, size_t *values) {
    Elimination own = choose_order(sum, effort, seed);
    eliminate_all(&own, values);
    region_free(&own.region);
}
