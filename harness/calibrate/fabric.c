#include "harness/calibrate/fabric.h"

#include <assert.h>
#include <math.h>

/* The first few hosts share a switch. At the other end, the ratio of a tree's uplinks and the
 * collisions of its routes no longer depend on the hosts. */
static double typical_congestion(double hosts) {
    return fmin(sqrt(fmax(hosts / 6, 1)), 4);
}

static FabricPoint last_measured(const Calibration *calibration) {
    return calibration->fabric_points ? calibration->fabric[calibration->fabric_points - 1]
                                      : (FabricPoint){calibration_hosts(calibration), 1};
}

double fabric_congestion(const Calibration *calibration, uint32_t hosts) {
    FabricPoint below = {1, 1};
    for (size_t i = 0; i < calibration->fabric_points; below = calibration->fabric[i++]) {
        FabricPoint above = calibration->fabric[i];
        if (hosts <= above.hosts) {
            double way = (double)(hosts - below.hosts) / (double)(above.hosts - below.hosts);
            return below.congestion + way * (above.congestion - below.congestion);
        }
    }
    FabricPoint last = last_measured(calibration);
    return last.congestion *
           fmax(typical_congestion(hosts) / typical_congestion((double)last.hosts), 1);
}

double fabric_uncertainty(const Calibration *calibration, uint32_t hosts) {
    static const double MEASURED = 1.5, FAR_BEYOND = 4;
    double beyond = fmax(hosts / (double)last_measured(calibration).hosts, 1);
    return calibration_spans_hosts(calibration) ? fmin(MEASURED * cbrt(beyond), FAR_BEYOND)
                                                : UNMEASURED_NETWORK;
}

void fabric_fit(Calibration *calibration, const double *two_way_seconds) {
    assert(calibration->fabric_points > 0);
    size_t last = calibration->fabric_points - 1;
    Link *link = &calibration->speeds.network;
    double on_all = link_two_way_seconds(link);
    double on_two = last ? fmax(fmin(two_way_seconds[0], on_all), link->byte_seconds) : on_all;
    for (size_t i = 0; i <= last; i++) {
        calibration->fabric[i].congestion =
            fmax((i < last ? two_way_seconds[i] : on_all) / on_two, 1);
    }
    link->duplex = fmax(on_two / link->byte_seconds - 1, 0);
    link->message /= calibration->fabric[last].congestion;
}
