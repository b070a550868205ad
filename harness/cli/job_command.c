#include "harness/cli/job_command.h"

#include "harness/host/shared_file.h"
#include "harness/report/terminal/print_join.h"

static Status check_output(JobCommand *command, const Cluster *cluster, Error *error) {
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

Status job_command_open(JobCommand *command, const Cluster *cluster, uint32_t predicted_nodes,
                        Error *error) {
    if (cluster->rank == 0) {
        request_claim_inputs(&command->request, &command->recorder.claims);
    }
    command->pinning = pinning_open();
    if (recorder_open(&command->recorder, cluster, &command->pinning, error) != STATUS_OK ||
        (command->output_path && check_output(command, cluster, error) != STATUS_OK)) {
        return error->status;
    }
    return job_open(&command->job, cluster, &command->pinning, &command->request, predicted_nodes,
                    error);
}

void job_command_show(const JobCommand *command, const Benchmark *benchmark) {
    if (command->recorder.prints && benchmark) {
        if (command->recorder.result->benchmarks.count == 1) {
            print_join_heading(benchmark);
        }
        print_join_row(benchmark);
    }
}

Status job_command_finish(const JobCommand *command, const Cluster *cluster, Error *error) {
    if (recorder_finish(&command->recorder, cluster, error) == STATUS_OK &&
        command->recorder.prints) {
        print_join_details(command->recorder.result, command->brief);
    }
    return error->status;
}

void job_command_close(JobCommand *command) {
    job_close(&command->job);
    pinning_close(&command->pinning);
    recorder_close(&command->recorder);
}
