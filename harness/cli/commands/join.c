#include "harness/advise/joins/diagnose.h"
#include "harness/cli/commands.h"
#include "harness/cli/job_command.h"
#include "harness/measure/measure.h"
#include "harness/results/figures.h"
#include "kernels/base/numbers.h"

static const char USAGE[] =
    "Usage: skewbench join WORKLOAD [options]\n"
    "       skewbench join --left FILE --left-key COLS --right FILE --right-key COLS [options]\n\n"
    "Runs a join under each strategy, verifies it, and compares time, balance and "
    "memory.\n" REQUEST_HELP;

static void measure_all(JobCommand *command, Error *error) {
    const Recorder *recorder = &command->recorder;
    Measurer measurer = {.job = &command->job, .output_path = command->output_path};
    for (size_t i = 0; i < command->request.strategy_count && error->status == STATUS_OK; i++) {
        job_command_show(command, measure_strategy(&measurer, command->request.strategies[i],
                                                   recorder->result, error));
        recorder_save(recorder, command->job.cluster, error);
    }
    if (command->request.on_files && measurer.knows_answer && error->status == STATUS_OK) {
        diagnose_join(&command->job, measurer.expected.pairs, recorder->result);
    }
}

static Status run(const Cluster *cluster, JobCommand *command, bool prints_lines, Error *error) {
    if (job_command_open(command, cluster, 0, error) == STATUS_OK) {
        measure_all(command, error);
    }
    if (job_command_finish(command, cluster, error) == STATUS_OK) {
        if (command->recorder.prints && prints_lines) {
            figures_print_lines(command->recorder.result);
        }
        measure_verdict(command->recorder.result, command->request.all_strategies, error);
    }
    job_command_close(command);
    return cluster_agree(cluster, error);
}

Status command_join(const Cluster *cluster, int argc, char **argv, Error *error) {
    JobCommand command = {.request = request_new()};
    bool prints_lines = false;
    Options options = {.usage = USAGE};
    const Option own[] = {
        {"output", "FILE", "write one strategy's rows as CSV (default strategy: auto)", OPTION_TEXT,
         .target = &command.output_path},
        {"brief", NULL, "print the comparison without the plans", OPTION_FLAG,
         .target = &command.brief},
        {"result-lines", NULL, "end with a RESULT line for each strategy, as suite does",
         OPTION_FLAG, .target = &prints_lines},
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
        run(cluster, &command, prints_lines, error);
    }
    request_free(&command.request);
    return error->status;
}
