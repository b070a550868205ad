/* Weighted least squares with a ridge penalty, solved by coordinate descent. The unknowns are
 * the rates r, in seconds per step. With g the first guess, scaled to the trials' total time, it
 * minimises
 *
 *   sum over equations of ((seconds - sum of count * r) / scale)^2
 *       + PULL * sum over steps of ((r - g) / g)^2
 *
 * subject to r >= LEAST_SHARE * g. The penalty decides the rates of steps that always occur
 * together. */
#include "harness/calibrate/trials.h"

#include <math.h>

/* Doubling a rate costs as much as an error of sqrt(PULL) = 4% in one equation. */
static const double PULL = 0.0016;

/* No step is free. A rate that the trials cannot separate from others keeps this fraction of its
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

/* The trials' total measured time over their total time at the guessed rates. */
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
