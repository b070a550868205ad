/* The result file of a running command. It is saved after every benchmark, so a job that is killed
 * keeps what it had finished. */
#pragma once

#include "harness/cli/options.h"
#include "harness/host/pinning.h"

#include <jansson.h>

typedef struct {
    const char *path; /* from --json; may be NULL */
    json_t *result;   /* on the first rank */
    bool prints;      /* this rank shows results to the user */
} Recorder;

void recorder_add_option(Recorder *recorder, Options *options);

/* Checks that the file can be written and is none of `inputs`. All three are collective. */
Status recorder_open(Recorder *recorder, const Cluster *cluster, const Pinning *pinning,
                     const char *const *inputs, size_t input_count, Error *error);
Status recorder_save(const Recorder *recorder, const Cluster *cluster, Error *error);

/* Marks the result complete and saves it, unless there has been an error. Does not free it. */
Status recorder_finish(const Recorder *recorder, const Cluster *cluster, Error *error);
