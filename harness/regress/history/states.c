/* A virtual machine keeps one state for a while and then another, as when its processors are moved.
 * The copy yardstick tells the states apart, but not what they do to a join, which may even be
 * faster where the copy is slower. So that is learned from nearby runs whose copies differ. */
#include "harness/regress/history/states.h"

#include "harness/regress/gate.h"

#include <math.h>
#include <stdlib.h>

enum { NEARBY = 10, MOST_VOTES = 10 };

/* How far the time moves with the copy, where the copy rises (1) or falls (-1). The further the
 * copy moves, the more a pair of runs counts. */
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
    /* A regression may come with a change of state, but it does not leave with it. So only what
     * both ways agree on is the machine's. */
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
