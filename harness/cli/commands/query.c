#include "harness/advise/queries/diagnose_query.h"
#include "harness/cli/commands.h"
#include "harness/report/terminal/print_join.h"
#include "harness/report/terminal/print_query.h"
#include "harness/results/figures.h"
#include "harness/results/file_kinds.h"
#include "harness/run/measure.h"
#include "harness/run/query_measure.h"
#include "harness/run/recorder.h"
#include "kernels/base/numbers.h"

static const char USAGE[] =
    "Usage: skewbench query NAME [options]\n"
    "       skewbench query --sql FILE --table NAME=PATH... [options]\n\n"
    "Runs a query of joins and aggregates under each strategy, verifies it, and shows its plan\n"
    "with each operator's rows, bytes, time and memory.\n";

typedef struct {
    Request request;
    QueryChoice choice;
    Recorder recorder;
    const char *output_path;
    bool brief, prints_lines;
} QueryCommand;

static Status claim_files(QueryCommand *command, const Cluster *cluster, const Pinning *pinning,
                          Error *error) {
    Recorder *recorder = &command->recorder;
    if (cluster->rank == 0) {
        request_claim_inputs(&command->request, &recorder->claims);
        sql_options_claim_inputs(&command->choice.sql, &recorder->claims);
    }
    if (recorder_open(recorder, cluster, pinning, error) == STATUS_OK && cluster->rank == 0) {
        claim_output(&recorder->claims, command->output_path, &kind_query_rows, error);
    }
    recorder->prints &= !command->output_path || strcmp(command->output_path, "-") != 0;
    return cluster_agree(cluster, error);
}

static void run_strategies(QueryCommand *command, QueryJob *job, Error *error) {
    const Recorder *recorder = &command->recorder;
    QueryMeasurer measurer = {.job = job, .output_path = command->output_path};
    for (size_t i = 0; i < command->request.strategy_count && error->status == STATUS_OK; i++) {
        const Benchmark *record =
            query_measure(&measurer, command->request.strategies[i], recorder->result, error);
        if (recorder->prints && record) {
            if (i == 0) {
                print_query_heading(record);
            }
            print_join_row(record);
        }
        if (error->status == STATUS_OK) {
            recorder_save(recorder, job->cluster, error);
        }
    }
    if (error->status == STATUS_OK) {
        diagnose_query(job, recorder->result);
    }
}

static Status run(const Cluster *cluster, QueryCommand *command, Error *error) {
    Recorder *recorder = &command->recorder;
    Pinning pinning = pinning_open();
    QueryJob job = {cluster, &command->request, .choice = &command->choice};
    if (claim_files(command, cluster, &pinning, error) == STATUS_OK &&
        query_job_open(&job, &pinning, 0, error) == STATUS_OK) {
        run_strategies(command, &job, error);
    }
    if (recorder_finish(recorder, cluster, error) == STATUS_OK) {
        if (recorder->prints) {
            print_query_details(recorder->result, command->brief);
        }
        if (recorder->prints && command->prints_lines) {
            figures_print_lines(recorder->result);
        }
        measure_verdict(recorder->result, command->request.all_strategies, error);
    }
    query_job_close(&job);
    pinning_close(&pinning);
    recorder_close(recorder);
    return cluster_agree(cluster, error);
}

Status command_query(const Cluster *cluster, int argc, char **argv, Error *error) {
    QueryCommand command = {.request = request_new()};
    Request *request = &command.request;
    Options options = {.usage = USAGE};
    const Option own[] = {
        {"output", "FILE", "write one strategy's result as CSV (default strategy: auto)",
         OPTION_TEXT, .target = &command.output_path},
        {"result-lines", NULL, "end with a RESULT line for each strategy, as suite does",
         OPTION_FLAG, .target = &command.prints_lines},
        {"brief", NULL, "print the comparison without the plans", OPTION_FLAG,
         .target = &command.brief},
    };
    options_add(&options, "", own, LENGTH(own));
    request_add_run_options(request, &options);
    recorder_add_option(&command.recorder, &options);
    query_choice_add_options(&command.choice, request, &options);
    if (options_parse(&options, argc, argv, cluster->rank == 0, error) == STATUS_OK &&
        !options.help_wanted &&
        query_choice_resolve(&command.choice, request, &options, error) == STATUS_OK &&
        (!command.output_path || request_pick_output_strategy(request, error) == STATUS_OK)) {
        run(cluster, &command, error);
    }
    query_choice_free(&command.choice);
    request_free(request);
    return error->status;
}
