#include "harness/calibrate/calibration.h"
#include "harness/cli/commands.h"
#include "harness/host/claims.h"
#include "harness/options/request.h"
#include "harness/report/report.h"
#include "harness/results/file_kinds.h"
#include "kernels/base/numbers.h"

#include <string.h>

static const char USAGE[] =
    "Usage: skewbench calibrate [--json FILE] [options]\n\n"
    "Measures the cores and the links of a launch, for --machine in predict, join and query.\n"
    "Launch it as you would a join, with two hosts or more to measure the network.\n";

typedef struct {
    const char *path;
    uint64_t threads, seconds;
    int exchange;
    Claims claims;
} CalibrateCommand;

static void run(const Cluster *cluster, const CalibrateCommand *command, Error *error) {
    Pinning pinning = pinning_open();
    pinning_apply(&pinning, cluster, (int)command->threads);
    Context context = context_describe(cluster, &pinning);
    Calibration calibration = calibrate_fully(
        cluster, &pinning, transport_chosen(command->exchange), (double)command->seconds);
    bool reports = calibration_check(&calibration, error) == STATUS_OK && cluster->rank == 0;
    if (reports && (!command->path || strcmp(command->path, "-") != 0)) {
        print_calibration(&calibration);
    }
    if (reports && command->path) {
        machine_file_write(&calibration, &context, command->path, error);
    }
    schema_free(&context_schema, &context);
    pinning_close(&pinning);
}

Status command_calibrate(const Cluster *cluster, int argc, char **argv, Error *error) {
    CalibrateCommand command = {.seconds = 15, .exchange = -1};
    Options options = {.usage = USAGE};
    const Option list[] = {
        {"json", "FILE", "write the machine's file; with - it is all that is printed", OPTION_TEXT,
         .target = &command.path},
        FORCE_OPTION(&command.claims),
        {"threads", "N", "threads per rank (default: its share of the cores)", OPTION_COUNT,
         &command.threads, 1, .max = MAX_THREADS},
        {"seconds", "N", "about the longest to take; less means smaller trials (default 15)",
         OPTION_COUNT, &command.seconds, 1, .max = 3600},
        exchange_option(&command.exchange),
    };
    options_add(&options, TOPIC_COMMON, list, LENGTH(list));
    plugins_add_option(&options);
    options_parse(&options, argc, argv, cluster->rank == 0, error);
    if (cluster_agree(cluster, error) != STATUS_OK || options.help_wanted) {
        return error->status;
    }
    if (options.operand_count) {
        return error_set(error, STATUS_BAD_INPUT, "unexpected '%s'", options.operands[0]);
    }
    if (cluster->rank == 0) {
        claim_output(&command.claims, command.path, &kind_machine, error);
    }
    if (cluster_agree(cluster, error) == STATUS_OK) {
        run(cluster, &command, error);
    }
    claims_free(&command.claims);
    return cluster_agree(cluster, error);
}
