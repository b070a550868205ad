/* What the commands that work on one job share: its options, its files, and its result. */
#pragma once

#include "harness/measure/job.h"
#include "harness/results/recorder.h"

typedef struct {
    Request request;
    Recorder recorder;
    const char *output_path; /* optional: will get the output rows */
    bool brief;
    Pinning pinning;
    Job job;
} JobCommand;

/* Claims the files, opens the recorder and loads the tables. `predicted_nodes` is 0 for a real
 * join. Close the command even after an error. Collective. */
Status job_command_open(JobCommand *command, const Cluster *cluster, uint32_t predicted_nodes,
                        Error *error);

/* Prints a record's line in the comparison, after the heading if it is the first. */
void job_command_show(const JobCommand *command, const Benchmark *benchmark);

/* Saves the complete result and prints its details, unless there has been an error. Collective. */
Status job_command_finish(const JobCommand *command, const Cluster *cluster, Error *error);

void job_command_close(JobCommand *command);
