#include "harness/advise/diagnose.h"
#include "harness/cli/commands.h"
#include "harness/report/report.h"
#include "harness/run/prediction.h"

#include <stdlib.h>

static const char JOIN_USAGE[] =
    "Usage: skewbench predict --nodes N WORKLOAD [options]\n"
    "       skewbench predict --nodes N --left FILE --left-key COLS "
    "--right FILE --right-key COLS\n"
    "       skewbench predict --nodes N --stats FILE, with tables' names for --left and --right\n"
    "       skewbench predict --nodes N --query NAME, or --sql FILE --table NAME=PATH...\n\n"
    "Works out each node's rows, bytes and memory under each strategy, and the time, in one "
    "process.\n"
    "For a query's options, add --query or --sql to --help.\n" REQUEST_HELP;

static const char QUERY_USAGE[] =
    "Usage: skewbench predict --nodes N --query NAME [options]\n"
    "       skewbench predict --nodes N --sql FILE --table NAME=PATH... [options]\n\n"
    "Works out each node's rows, bytes and memory in each operator of a query, and the time.\n";

static void print_details(const PredictOptions *predicted, const Result *result, bool brief) {
    if (predicted->has_lists) {
        print_job_curves(result);
    } else {
        print_job_details(result, brief);
    }
}

static void run(const Cluster *cluster, const PredictOptions *predicted, Recorder *recorder,
                bool brief, Error *error) {
    Pinning pinning = pinning_open();
    request_claim_inputs(predicted->request, &recorder->claims);

    if (recorder_open(recorder, cluster, &pinning, error) == STATUS_OK) {
        predictor_run(&(Predictor){predicted, cluster, &pinning, recorder,
                                   recorder->prints && !predicted->has_lists ? print_job_row : NULL,
                                   diagnose_job},
                      error);
    }
    if (recorder_finish(recorder, cluster, error) == STATUS_OK && recorder->prints) {
        print_details(predicted, recorder->result, brief);
    }
    pinning_close(&pinning);
    recorder_close(recorder);
}

Status command_predict(const Cluster *cluster, int argc, char **argv, Error *error) {
    Request request = request_new();
    PredictOptions predicted = {.request = &request};
    Recorder recorder = {.predicts = true};
    bool brief = false;
    Options options = {0};
    predict_options_add(&predicted, &options, argc, argv);

    options_add(&options, TOPIC_COMMON,
                &(Option){"brief", NULL, "print the comparison without the plans", OPTION_FLAG,
                          .target = &brief},
                1);
    recorder_add_option(&recorder, &options);
    options.usage = request.is_query ? QUERY_USAGE : JOIN_USAGE;
    if (options_parse(&options, argc, argv, true, error) == STATUS_OK && !options.help_wanted &&
        predict_options_resolve(&predicted, &options, error) == STATUS_OK) {
        run(cluster, &predicted, &recorder, brief, error);
    }
    free(predicted.cases.items);
    request_free(&request);
    return error->status;
}
