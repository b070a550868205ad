/* The cheapest path through a grid of levels, as in Viterbi's algorithm: at each value a path stays
 * on its level, or pays for a step from the best path so far. A value's cost is capped, so that an
 * outlier cannot buy a step however far out it is. */
#include "harness/regress/history/steps.h"

#include <math.h>
#include <stdlib.h>

static double cost_of(const Staircase *stairs, size_t index, double level) {
    double distance = (stairs->values->items[index] - level) / stairs->noise;
    return distance * distance < stairs->outlier_cost ? distance * distance : stairs->outlier_cost;
}

bool steps_is_outlier(const Staircase *stairs, size_t index, double level) {
    return cost_of(stairs, index, level) == stairs->outlier_cost;
}

/* The best way to have come to a level. */
typedef struct {
    double level, cost;
    size_t since;
} Path;

typedef LIST(Path) Paths;

/* The levels are the values themselves, thinned to a fraction of the noise. */
static Paths start_paths(const Staircase *stairs) {
    Samples sorted = samples_copy(stairs->values->items, stairs->values->count);
    samples_median(&sorted);
    Paths paths = {0};
    for (size_t i = 0; i < sorted.count; i++) {
        if (i == 0 || sorted.items[i] > paths.items[paths.count - 1].level + stairs->noise / 8) {
            LIST_ADD(&paths, (Path){.level = sorted.items[i]});
        }
    }
    free(sorted.items);
    return paths;
}

/* Takes the level off the grid: to the mean of the values that belong to it. */
static Tread settled(const Staircase *stairs, Tread tread) {
    double sum = 0;
    double count = 0;
    for (size_t i = tread.start; i < tread.end; i++) {
        if (!steps_is_outlier(stairs, i, tread.level)) {
            sum += stairs->values->items[i] - tread.level;
            count++;
        }
    }
    tread.level += sum / fmax(count, 1);
    return tread;
}

void steps_fit(Staircase *stairs) {
    size_t count = stairs->values->count;
    Paths paths = start_paths(stairs);
    Path *best = memory_new(count + 1, sizeof *best); /* through the first so many values */
    for (size_t i = 0; i < count; i++) {
        double after_step = best[i].cost + stairs->step_cost;
        best[i + 1].cost = INFINITY;
        for (Path *path = paths.items; path < paths.items + paths.count; path++) {
            *path = path->cost > after_step ? (Path){path->level, after_step, i} : *path;
            path->cost += cost_of(stairs, i, path->level);
            best[i + 1] = path->cost < best[i + 1].cost ? *path : best[i + 1];
        }
    }
    stairs->treads.count = 0;
    for (size_t end = count; end > 0; end = best[end].since) {
        LIST_ADD(&stairs->treads, (Tread){0});
    }
    for (size_t end = count, at = stairs->treads.count; at > 0; end = best[end].since) {
        stairs->treads.items[--at] =
            settled(stairs, (Tread){best[end].since, end, best[end].level});
    }
    free(best);
    free(paths.items);
}
