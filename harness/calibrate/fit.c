/* Least squares, by improving one rate at a time. Each rate is also drawn weakly to its guess,
 * which settles those that only ever occur together. */
#include "harness/calibrate/fit.h"

#include <math.h>

/* Doubling a rate weighs as much as missing a trial by the root of this, 4%. */
static const double PULL = 0.0016;

/* No step is free. One that the trials cannot tell from its neighbours keeps this part of its
 * guess. */
static const double LEAST_SHARE = 1.0 / 16;

enum { SWEEPS = 200 };

double equation_seconds(const Equation *equation, const double step_seconds[STEPS]) {
    double seconds = 0;
    for (Step step = 0; step < STEPS; step++) {
        seconds += equation->counts[step] * step_seconds[step];
    }
    return seconds;
}

/* How many times slower than the guess the trials were on the whole. */
static double slowness(const Equations *equations, const double guesses[STEPS]) {
    double measured = 0;
    double guessed = 0;
    for (size_t i = 0; i < equations->count; i++) {
        measured += equations->items[i].seconds;
        guessed += equation_seconds(&equations->items[i], guesses);
    }
    return measured > 0 && guessed > 0 ? measured / guessed : 1;
}

static double best_rate(const Equations *equations, const double rates[STEPS], Step step,
                        double guess) {
    double weighted = PULL / guess;
    double weights = PULL / guess / guess;
    for (size_t i = 0; i < equations->count; i++) {
        const Equation *equation = &equations->items[i];
        double count = equation->counts[step];
        if (count > 0 && equation->scale > 0) {
            double rest =
                equation->seconds - equation_seconds(equation, rates) + count * rates[step];
            weighted += count * rest / equation->scale / equation->scale;
            weights += count * count / equation->scale / equation->scale;
        }
    }
    return fmax(weighted / weights, LEAST_SHARE * guess);
}

void fit_rates(const Equations *equations, double step_seconds[STEPS]) {
    double factor = slowness(equations, step_seconds);
    double guesses[STEPS];
    for (Step step = 0; step < STEPS; step++) {
        guesses[step] = step_seconds[step] *= factor;
    }
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (Step step = 0; step < STEPS; step++) {
            step_seconds[step] = best_rate(equations, step_seconds, step, guesses[step]);
        }
    }
}
