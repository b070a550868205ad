/* Three models of the residuals r are tried, and each pays a penalty for its parameters:
 *
 *   independent      r[i] = e[i]
 *   autocorrelated   r[i] = phi * r[i - 1] + e[i], an AR(1) process
 *   two modes        r[i] = mode[s[i]] + e[i], where the states s are independent or a Markov chain
 *
 * The errors e are normal with standard deviation sigma, so a run costs (e / sigma)^2 + 2 ln
 * sigma, but never more than an outlier does. */
#include "harness/regress/history/fits.h"

#include "kernels/base/numbers.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* One run in twenty is an outlier, anywhere in a range of 1: -2 ln(0.05 sqrt(2 pi)). */
static const double OUTLIER_COST = 4.15;

/* These were chosen by simulation; tests/unit/test_trend.c holds the rates that they give. */
static const double CORRELATION_PENALTY = 1, TWO_MODES_PENALTY = 4, MARKOV_PENALTY = 8;

typedef struct {
    double cost;
    double deviation; /* of the errors that are no outliers */
} Likelihood;

/* An outlier does not carry over to the next run. */
static Likelihood likelihood_at(const Samples *residuals, double phi, double sigma) {
    double scale_cost = 2 * log(sigma);
    double cost = -log(1 - phi * phi);
    double squares = 0;
    double count = 0;
    double expected = 0;
    for (size_t i = 0; i < residuals->count; i++) {
        double error = residuals->items[i] - expected;
        double square = error * error * (i ? 1 : 1 - phi * phi);
        double own = scale_cost + square / sigma / sigma;
        bool is_outlier = own > OUTLIER_COST;
        cost += is_outlier ? OUTLIER_COST : own;
        squares += is_outlier ? 0 : square;
        count += !is_outlier;
        expected = phi * (is_outlier ? expected : residuals->items[i]);
    }
    return (Likelihood){cost, sqrt(squares / fmax(count, 1))};
}

/* Sigma and the set of outliers depend on each other, so they are found by iteration. */
static double autoregressive_cost(const Samples *residuals, double phi, double least_deviation) {
    enum { ITERATIONS = 5 };
    Likelihood fit = {.deviation = sqrt(samples_variance(residuals))};
    for (int i = 0; i < ITERATIONS; i++) {
        fit = likelihood_at(residuals, phi, fmax(fit.deviation, least_deviation));
    }
    return fit.cost;
}

/* -2 ln of the likelihood of two outcomes' counts, at their observed frequencies. */
static double bernoulli_cost(double first, double second) {
    double all = fmax(first + second, 1);
    return -2 * (first * log(fmax(first, 1) / all) + second * log(fmax(second, 1) / all));
}

/* The cost of the sequence of modes. A chain must switch often enough: a slowdown that is mended
 * and then returns makes three switches, and is no noise. */
static double states_cost(const Samples *residuals, double border) {
    enum { FEWEST_SWITCHES = 4 };
    double moves[2][2] = {{0}};
    double slow = residuals->items[0] > border;
    for (size_t i = 1; i < residuals->count; i++) {
        moves[residuals->items[i - 1] > border][residuals->items[i] > border]++;
        slow += residuals->items[i] > border;
    }
    double independent = TWO_MODES_PENALTY + bernoulli_cost(slow, (double)residuals->count - slow);
    double chain = MARKOV_PENALTY + bernoulli_cost(moves[0][0], moves[0][1]) +
                   bernoulli_cost(moves[1][0], moves[1][1]);
    return moves[0][1] + moves[1][0] < FEWEST_SWITCHES ? independent : fmin(independent, chain);
}

/* The residuals above `border` are in the slow mode. */
static double two_modes_cost(const Samples *residuals, double border, double least_deviation) {
    Samples members[2] = {{0}};
    for (size_t i = 0; i < residuals->count; i++) {
        LIST_ADD(&members[residuals->items[i] > border], residuals->items[i]);
    }
    /* A single run is an outlier, and no mode. */
    bool has_two = members[0].count > 1 && members[1].count > 1;
    const double modes[] = {samples_take_median(&members[0]), samples_take_median(&members[1])};
    Samples errors = {0};
    for (size_t i = 0; i < residuals->count; i++) {
        LIST_ADD(&errors, residuals->items[i] - modes[residuals->items[i] > border]);
    }
    double cost = autoregressive_cost(&errors, 0, least_deviation);
    free(errors.items);
    return has_two ? cost + states_cost(residuals, border) : INFINITY;
}

double noise_cost(const Samples *residuals, double least_deviation) {
    static const double CORRELATIONS[] = {0.3, 0.5, 0.65, 0.8, 0.9, 0.96};
    /* A border is tried halfway between each of these quantiles and its complement. */
    static const double QUANTILES[] = {0.05, 0.2, 0.4};
    double cost = autoregressive_cost(residuals, 0, least_deviation);
    for (size_t i = 0; i < LENGTH(CORRELATIONS); i++) {
        cost = fmin(cost, CORRELATION_PENALTY +
                              autoregressive_cost(residuals, CORRELATIONS[i], least_deviation));
    }
    Samples sorted = samples_copy(residuals->items, residuals->count);
    samples_median(&sorted);
    for (size_t i = 0; i < LENGTH(QUANTILES); i++) {
        size_t tail = (size_t)(QUANTILES[i] * (double)sorted.count);
        double border = (sorted.items[tail] + sorted.items[sorted.count - 1 - tail]) / 2;
        cost = fmin(cost, two_modes_cost(residuals, border, least_deviation));
    }
    free(sorted.items);
    return cost;
}
