/* The result file of a running command. It is saved after every benchmark, so a job that is killed
 * keeps what it had finished. An earlier result at that path stays until the run has ended: the
 * saves go to NAME.unfinished meanwhile. */
#pragma once

#include "harness/host/claims.h"
#include "harness/host/pinning.h"
#include "harness/options/options.h"
#include "harness/results/result.h"

typedef struct {
    const char *path; /* from --json; may be NULL */
    Result *result;   /* on the first rank */
    bool prints;      /* this rank shows results to the user */
    bool predicts;    /* so it must not replace measurements, which cannot be made again */
    Claims claims;    /* of the whole command, on the first rank */
    char *unfinished; /* where saves go, if `path` holds an earlier result */
} Recorder;

void recorder_add_option(Recorder *recorder, Options *options);

/* Claims the file, so the command's inputs must be claimed first. All three are collective. */
Status recorder_open(Recorder *recorder, const Cluster *cluster, const Pinning *pinning,
                     Error *error);
Status recorder_save(const Recorder *recorder, const Cluster *cluster, Error *error);

/* Marks the result complete and saves it, unless there has been an error. */
Status recorder_finish(const Recorder *recorder, const Cluster *cluster, Error *error);

void recorder_close(Recorder *recorder);
