/* A virtual machine switches between performance states, as when its processors are migrated.
 * The memory-copy benchmark tells the states apart, but not how they affect a join, which may
 * even be faster where the copy is slower. That effect is estimated from nearby runs whose copy
 * times differ. */
#include "harness/regress/history/changes.h"

#include "harness/regress/gate.h"

#include <math.h>
#include <stdlib.h>

enum { NEARBY = 10, MOST_VOTES = 10 };

/* The slope of log time against log copy time, over the pairs of runs in which the copy time
 * rises (1) or falls (-1). A pair with a larger difference has more weight. */
static double slope_where(const Samples *times, const Samples *copies, double way) {
    Samples slopes = {0};
    for (size_t later = 1; later < times->count; later++) {
        for (size_t earlier = later - min_u64(later, NEARBY); earlier < later; earlier++) {
            double moved = copies->items[later] - copies->items[earlier];
            for (int vote = 1; vote <= MOST_VOTES && way * moved > vote * log(SAME_COPY); vote++) {
                LIST_ADD(&slopes, (times->items[later] - times->items[earlier]) / moved);
            }
        }
    }
    return samples_take_median(&slopes);
}

bool states_discount(Samples *times, const Samples *copies) {
    /* A regression may coincide with a change of state, but does not go away when the state
     * changes back. So only the slope that both directions agree on is attributed to the
     * machine. */
    double rising = slope_where(times, copies, 1);
    double falling = slope_where(times, copies, -1);
    if (rising * falling <= 0) {
        return false;
    }
    double slope = fabs(rising) < fabs(falling) ? rising : falling;
    double usual = samples_median_of(copies);
    for (size_t i = 0; i < times->count; i++) {
        times->items[i] -= slope * (copies->items[i] - usual);
    }
    return true;
}
