#include "harness/advise/joins/diagnose.h"
#include "harness/cli/commands.h"
#include "harness/host/shared_file.h"
#include "harness/report/terminal/print_join.h"
#include "harness/results/figures.h"
#include "harness/results/file_kinds.h"
#include "harness/run/measure.h"
#include "harness/run/recorder.h"
#include "kernels/base/numbers.h"

static const char USAGE[] =
    "Usage: skewbench join WORKLOAD [options]\n"
    "       skewbench join --left FILE --left-key COLS --right FILE --right-key COLS [options]\n\n"
    "Runs a join under each strategy, verifies it, and compares time, balance and "
    "memory.\n" REQUEST_HELP;

typedef struct {
    Request request;
    Recorder recorder;
    const char *output_path; /* optional: will get the output rows */
    bool brief, prints_lines;
} JoinCommand;

static Status check_output(JoinCommand *command, const Cluster *cluster, Error *error) {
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

static Status claim_files(JoinCommand *command, const Cluster *cluster, const Pinning *pinning,
                          Error *error) {
    if (cluster->rank == 0) {
        request_claim_inputs(&command->request, &command->recorder.claims);
    }
    if (recorder_open(&command->recorder, cluster, pinning, error) == STATUS_OK &&
        command->output_path) {
        check_output(command, cluster, error);
    }
    return error->status;
}

static void measure_all(const JoinCommand *command, Job *job, Error *error) {
    const Recorder *recorder = &command->recorder;
    Measurer measurer = {.job = job, .output_path = command->output_path};
    for (size_t i = 0; i < command->request.strategy_count && error->status == STATUS_OK; i++) {
        const Benchmark *record =
            measure_strategy(&measurer, command->request.strategies[i], recorder->result, error);
        if (recorder->prints && record) {
            if (i == 0) {
                print_join_heading(record);
            }
            print_join_row(record);
        }
        recorder_save(recorder, job->cluster, error);
    }
    if (measurer.knows_answer && error->status == STATUS_OK) {
        diagnose_join(job, measurer.expected.pairs, recorder->result);
    }
}

static Status run(const Cluster *cluster, JoinCommand *command, Error *error) {
    Recorder *recorder = &command->recorder;
    Pinning pinning = pinning_open();
    Job job = {0};
    if (claim_files(command, cluster, &pinning, error) == STATUS_OK &&
        job_open(&job, cluster, &pinning, &command->request, 0, error) == STATUS_OK) {
        measure_all(command, &job, error);
    }
    if (recorder_finish(recorder, cluster, error) == STATUS_OK) {
        if (recorder->prints) {
            print_join_details(recorder->result, command->brief);
        }
        if (recorder->prints && command->prints_lines) {
            figures_print_lines(recorder->result);
        }
        measure_verdict(recorder->result, command->request.all_strategies, error);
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
        !options.help_wanted && request_resolve(&command.request, &options, error) == STATUS_OK &&
        (!command.output_path ||
         request_pick_output_strategy(&command.request, error) == STATUS_OK)) {
        run(cluster, &command, error);
    }
    request_free(&command.request);
    return error->status;
}
