/* Checks the model's network term on more hosts than there are: `make simulate` runs this under
 * SimGrid's SMPI. The link is calibrated on a few of the simulated hosts, as a user would; then the
 * exchange's own rounds run on all of them, and their simulated time is compared with the model's.
 */
#include "harness/calibrate/links.h"
#include "mpi/plan/cost/stage.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* The rounds' bytes mean nothing, so simulated hosts can all have them on the same pages. */
#ifndef SMPI_SHARED_MALLOC
#define SMPI_SHARED_MALLOC malloc
#define SMPI_SHARED_FREE free
#endif

enum { CALIBRATED_HOSTS = 8, ROUNDS = 100 };
static const double MOST_ERROR = 0.3;

/* What a round has for each peer. */
typedef struct {
    const char *name;
    int hot_nodes;      /* these get a full message */
    size_t cold_shares; /* and the others one of so many shares of it */
    bool is_sent;       /* it is the hot nodes' messages for others that are full */
    size_t full_bytes;
} Skew;

static size_t message_bytes(const void *context, int from, int to) {
    enum { APART = 5 };
    const Skew *skew = context;
    int node = skew->is_sent ? from : to;
    bool is_hot = node % APART == 0 && node / APART < skew->hot_nodes;
    return round_up(skew->full_bytes / (is_hot ? 1 : skew->cold_shares), sizeof(uint64_t));
}

static double predicted_round(const Speeds *speeds, int nodes, Schedule schedule,
                              const Skew *skew) {
    Stage stage = stage_open(speeds, (uint32_t)nodes);
    for (int node = 0; node < nodes; node++) {
        Traffic traffic = {0};
        for (int peer = 0; peer < nodes; peer++) {
            traffic.bytes_sent += peer == node ? 0 : ROUNDS * message_bytes(skew, node, peer);
            traffic.bytes_received += peer == node ? 0 : ROUNDS * message_bytes(skew, peer, node);
        }
        stage_add_node(&stage, &(StepCounts){0}, traffic);
    }
    CommCost comm = {.exchanges = 1,
                     .peer_bytes = (double)round_up(skew->full_bytes, sizeof(uint64_t)),
                     .peers_per_call = (int)schedule.peers_per_call};
    return stage_forecast(&stage, &comm).seconds / ROUNDS;
}

static Schedule schedule_for(int nodes, const Speeds *speeds) {
    return exchange_schedule((Schedule){.transport = TRANSPORT_ALLTOALLV}, (uint32_t)nodes, false,
                             &speeds->machine);
}

static Speeds calibrate(const Cluster *world) {
    Speeds speeds = speeds_nominal(1);
    Cluster few;
    if (cluster_first_ranks(world, CALIBRATED_HOSTS, &few)) {
        speeds.network = link_measure(&few, 1, schedule_for(few.size, &speeds), 0);
        cluster_close(&few);
    }
    if (world->rank == 0) {
        printf("%d hosts, calibrated on %d at %.3g Gbit/s and %.3g us; a round takes:\n",
               world->size, CALIBRATED_HOSTS, link_gigabits(&speeds.network),
               1e6 * speeds.network.latency);
    }
    return speeds;
}

int main(int argc, char **argv) {
    Skew skews[] = {{"even", .cold_shares = 1},
                    {"one hot receiver", 1, .cold_shares = 16},
                    {"four warm receivers", 4, .cold_shares = 2},
                    {"one hot sender", 1, 16, .is_sent = true}};
    Cluster world = cluster_start(&argc, &argv);
    Speeds speeds = calibrate(&world);
    Schedule schedule = schedule_for(world.size, &speeds);
    size_t full_bytes = schedule.round_bytes / max_u64((uint64_t)world.size - 1, 1);
    ExchangeShape shape =
        pattern_shape(schedule, (uint32_t)world.size, round_up(full_bytes, sizeof(uint64_t)));
    void *space = SMPI_SHARED_MALLOC(exchange_buffer_bytes(shape));
    bool is_close = true;
    for (Skew *skew = skews; skew < skews + LENGTH(skews); skew++) {
        skew->full_bytes = full_bytes;
        double simulated =
            pattern_time(&(Pattern){&world, shape, space, message_bytes, skew, 0}, 0);
        if (world.rank == 0) {
            double predicted = predicted_round(&speeds, world.size, schedule, skew);
            printf("  %-20s %8.3f ms simulated, %8.3f ms predicted, %+4.0f%%\n", skew->name,
                   1e3 * simulated, 1e3 * predicted, 100 * (predicted / simulated - 1));
            fflush(stdout);
            is_close &= fabs(predicted / simulated - 1) <= MOST_ERROR;
        }
    }
    SMPI_SHARED_FREE(space);
    cluster_stop(&world);
    return !is_close;
}
