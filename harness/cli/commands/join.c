#include "harness/advise/diagnose.h"
#include "harness/cli/commands.h"
#include "harness/host/shared_file.h"
#include "harness/measure/measure.h"
#include "harness/report/terminal/print_join.h"
#include "harness/results/figures.h"
#include "harness/results/recorder.h"
#include "harness/results/result_file.h"
#include "kernels/base/numbers.h"

static const char USAGE[] =
    "Usage: skewbench join WORKLOAD [options]\n"
    "       skewbench join --left FILE --left-key COLS --right FILE --right-key COLS [options]\n\n"
    "Runs a join under each strategy, verifies it, and compares time, balance and "
    "memory.\n" REQUEST_HELP;

typedef struct {
    Request request;
    Recorder recorder;
    const char *output_path;
    bool brief, prints_lines;
} JoinCommand;

static Status check_output(const Cluster *cluster, JoinCommand *command, Error *error) {
    Request *request = &command->request;
    if (!request->given.strategies) {
        request->strategies[0] = &strategy_auto;
        request->strategy_count = 1;
    }
    if (request->strategy_count > 1) {
        return error_set(error, STATUS_BAD_INPUT,
                         "--output writes one strategy's rows; name one with --strategy");
    }
    if (cluster->rank == 0) {
        claim_output(&command->recorder.claims, command->output_path, &kind_joined_rows, error);
    }
    SharedFile trial;
    if (cluster_agree(cluster, error) == STATUS_OK) {
        shared_file_open(cluster, &trial, command->output_path, error);
        shared_file_close(cluster, &trial, &(Error){.status = STATUS_BAD_INPUT});
    }
    return error->status;
}

static void measure_all(const JoinCommand *command, Job *job, Error *error) {
    const Recorder *recorder = &command->recorder;
    Measurer measurer = {.job = job, .output_path = command->output_path};
    for (size_t i = 0; i < command->request.strategy_count && error->status == STATUS_OK; i++) {
        const json_t *record =
            measure_strategy(&measurer, command->request.strategies[i], recorder->result, error);
        if (recorder->prints) {
            if (i == 0) {
                print_join_heading(record);
            }
            print_join_row(record);
        }
        recorder_save(recorder, job->cluster, error);
    }
    if (command->request.on_files && measurer.knows_answer && error->status == STATUS_OK) {
        diagnose_join(job, measurer.expected.pairs, recorder->result);
    }
}

static Status run(const Cluster *cluster, JoinCommand *command, Error *error) {
    const Request *request = &command->request;
    Recorder *recorder = &command->recorder;
    if (cluster->rank == 0) {
        request_claim_inputs(request, &recorder->claims);
    }
    Pinning pinning = pinning_open();
    Job job = {0};
    if (recorder_open(recorder, cluster, &pinning, error) == STATUS_OK &&
        (!command->output_path || check_output(cluster, command, error) == STATUS_OK) &&
        job_open(&job, cluster, &pinning, request, 0, error) == STATUS_OK) {
        measure_all(command, &job, error);
    }
    if (recorder_finish(recorder, cluster, error) == STATUS_OK) {
        if (recorder->prints) {
            print_join_details(recorder->result, command->brief);
        }
        if (recorder->prints && command->prints_lines) {
            figures_print_lines(recorder->result);
        }
        measure_verdict(recorder->result, request->all_strategies, error);
    }
    job_close(&job);
    pinning_close(&pinning);
    recorder_close(recorder);
    return cluster_agree(cluster, error);
}

Status command_join(const Cluster *cluster, int argc, char **argv, Error *error) {
    JoinCommand command = {.request = request_new()};
    Options options = {.usage = USAGE};
    const Option own[] = {
        {"output", "FILE", "write one strategy's rows as CSV (default strategy: auto)", OPTION_TEXT,
         .target = &command.output_path},
        {"brief", NULL, "print the comparison without the plans", OPTION_FLAG,
         .target = &command.brief},
        {"result-lines", NULL, "end with a RESULT line for each strategy, as suite does",
         OPTION_FLAG, .target = &command.prints_lines},
    };
    request_add_plan_options(&command.request, &options);
    request_add_run_options(&command.request, &options);
    recorder_add_option(&command.recorder, &options);
    options_add(&options, "", own, LENGTH(own));
    request_add_workload_options(&command.request, &options);
    request_add_table_options(&command.request, &options);
    if (options_parse(&options, argc, argv, cluster->rank == 0, error) == STATUS_OK &&
        !options.help_wanted && request_resolve(&command.request, &options, error) == STATUS_OK) {
        run(cluster, &command, error);
    }
    request_free(&command.request);
    return error->status;
}
