#include "harness/advise/diagnose.h"
#include "harness/cli/commands.h"
#include "harness/report/report.h"
#include "harness/run/run.h"

#define EXAMPLE_EXPORT FREQUENT_KEYS_QUERY("KEY", "TABLE")

static const char JOIN_USAGE[] =
    "Usage: skewbench predict --nodes N WORKLOAD [options]\n"
    "       skewbench predict --nodes N --left FILE --left-key COLS "
    "--right FILE --right-key COLS\n"
    "       skewbench predict --nodes N --stats FILE, with tables' names for --left and --right\n"
    "       skewbench predict --nodes N --query NAME, or --sql FILE --table NAME=PATH...\n\n"
    "Works out each node's rows, bytes and memory under each strategy, and the time, in one "
    "process.\n"
    "For a table too large to export, give --left-rows N, --left-count-column n and the rows of\n"
    "  " EXAMPLE_EXPORT "\n"
    "For a query's options, add --query or --sql to --help.\n" REQUEST_HELP;

static const char QUERY_USAGE[] =
    "Usage: skewbench predict --nodes N --query NAME [options]\n"
    "       skewbench predict --nodes N --sql FILE --table NAME=PATH... [options]\n\n"
    "Works out each node's rows, bytes and memory in each operator of a query, and the time.\n";

static void run(const Cluster *cluster, Request *request, Recorder *recorder, bool brief,
                Error *error) {
    Pinning pinning = pinning_open();
    request_claim_inputs(request, &recorder->claims);

    if (recorder_open(recorder, cluster, &pinning, error) == STATUS_OK) {
        predictor_run(&(Predictor){request, cluster, &pinning, recorder,
                                   recorder->prints && !request->has_lists ? print_job_row : NULL,
                                   diagnose_job},
                      error);
    }
    if (recorder_finish(recorder, cluster, error) == STATUS_OK && recorder->prints) {
        if (request->has_lists) {
            print_job_curves(recorder->result);
        } else {
            print_job_details(recorder->result, brief);
        }
    }
    pinning_close(&pinning);
    recorder_close(recorder);
}

Status command_predict(const Cluster *cluster, int argc, char **argv, Error *error) {
    Request request = request_new();
    Recorder recorder = {.predicts = true};
    bool brief = false;
    Options options = {.region = &request.region};
    request_add_predict_options(&request, &options, argc, argv);
    options_add(&options, TOPIC_COMMON,
                &(Option){"brief", NULL, "print the comparison without the plans", OPTION_FLAG,
                          .target = &brief},
                1);
    recorder_add_option(&recorder, &options);
    plugins_add_option(&options);
    options.usage = request.is_query ? QUERY_USAGE : JOIN_USAGE;
    if (options_parse(&options, argc, argv, true, error) == STATUS_OK && !options.help_wanted &&
        request_resolve_prediction(&request, &options, error) == STATUS_OK) {
        run(cluster, &request, &recorder, brief, error);
    }
    region_free(&request.region);
    return error->status;
}
