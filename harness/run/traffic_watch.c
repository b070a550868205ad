#include "harness/run/traffic_watch.h"

#include "mpi/exec/transfer.h"

#include <stdlib.h>

TrafficWatch traffic_watch_start(const Cluster *cluster) {
    TrafficWatch watch = {cluster, memory_new((size_t)cluster->size, sizeof *watch.bytes_to)};
    transfer_watch(watch.bytes_to);
    return watch;
}

TrafficMap traffic_watch_finish(TrafficWatch watch) {
    transfer_watch(NULL);
    TrafficMap map = traffic_map_gather(watch.cluster, watch.bytes_to);
    free(watch.bytes_to);
    return map;
}
