/* The cluster that times are predicted for: a calibration, and what the user says of the links. */
#pragma once

#include "harness/calibrate/machine_file.h"
#include "harness/cli/options.h"

/* Made by target_options_new. */
typedef struct {
    const char *path;              /* optional: a machine's file */
    double gigabits, microseconds; /* negative if not given */
    uint64_t ranks_per_host;       /* 0 if not given */
} TargetOptions;

TargetOptions target_options_new(void);

/* --machine; and --link-latency and --ranks-per-host. */
void target_add_file_option(TargetOptions *given, Options *options);
void target_add_link_options(TargetOptions *given, Options *options);

/* The file's calibration, or else nominal speeds, which are the same on every run. Collective. */
Status target_calibration(const Cluster *cluster, const TargetOptions *given,
                          const Machine *machine, Calibration *calibration, Error *error);

typedef struct {
    Speeds speeds;
    Speeds planning;   /* for `auto`: without a file the cores are nominal, so that plans repeat */
    char assumed[400]; /* a sentence about all that was neither in a file nor given; may be empty */
} Target;

/* Pure, so one calibration serves any number of nodes and links. */
Target target_of(const Calibration *calibration, const TargetOptions *given, uint32_t nodes);
