/* Dynamic programming over a grid of levels, as in Viterbi's algorithm. It minimises
 *
 *   sum over values of min(((value - level) / noise)^2, outlier_cost) + steps * step_cost
 *
 * The cap keeps a single outlier from justifying a step, however large it is. */
#include "harness/regress/history/fits.h"

#include <math.h>
#include <stdlib.h>

static double cost_of(const StepFit *steps, size_t index, double level) {
    double distance = (steps->values->items[index] - level) / steps->noise;
    return distance * distance < steps->outlier_cost ? distance * distance : steps->outlier_cost;
}

bool steps_is_outlier(const StepFit *steps, size_t index, double level) {
    return cost_of(steps, index, level) == steps->outlier_cost;
}

/* The cheapest path that ends at a level. */
typedef struct {
    double level, cost;
    size_t since;
} Path;

typedef LIST(Path) Paths;

/* The candidate levels are the values themselves, thinned to a spacing of a fraction of the
 * noise. */
static Paths start_paths(const StepFit *steps) {
    Samples sorted = samples_copy(steps->values->items, steps->values->count);
    samples_median(&sorted);
    Paths paths = {0};
    for (size_t i = 0; i < sorted.count; i++) {
        if (i == 0 || sorted.items[i] > paths.items[paths.count - 1].level + steps->noise / 8) {
            LIST_ADD(&paths, (Path){.level = sorted.items[i]});
        }
    }
    free(sorted.items);
    return paths;
}

/* Replaces the segment's grid level with the mean of its values. */
static Segment with_mean_level(const StepFit *steps, Segment segment) {
    double sum = 0;
    double count = 0;
    for (size_t i = segment.start; i < segment.end; i++) {
        if (!steps_is_outlier(steps, i, segment.level)) {
            sum += steps->values->items[i] - segment.level;
            count++;
        }
    }
    segment.level += sum / fmax(count, 1);
    return segment;
}

void steps_fit(StepFit *steps) {
    size_t count = steps->values->count;
    Paths paths = start_paths(steps);
    /* the best path through each prefix of the values */
    Path *best = memory_new(count + 1, sizeof *best);
    for (size_t i = 0; i < count; i++) {
        double after_step = best[i].cost + steps->step_cost;
        best[i + 1].cost = INFINITY;
        for (Path *path = paths.items; path < paths.items + paths.count; path++) {
            *path = path->cost > after_step ? (Path){path->level, after_step, i} : *path;
            path->cost += cost_of(steps, i, path->level);
            best[i + 1] = path->cost < best[i + 1].cost ? *path : best[i + 1];
        }
    }
    steps->segments.count = 0;
    for (size_t end = count; end > 0; end = best[end].since) {
        LIST_ADD(&steps->segments, (Segment){0});
    }
    for (size_t end = count, at = steps->segments.count; at > 0; end = best[end].since) {
        steps->segments.items[--at] =
            with_mean_level(steps, (Segment){best[end].since, end, best[end].level});
    }
    free(best);
    free(paths.items);
}
