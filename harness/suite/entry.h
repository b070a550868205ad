/* One line of a suite, checked and ready to run in every round. */
#pragma once

#include "harness/report/report.h"
#include "harness/run/run.h"
#include "harness/suite/kernel_bench.h"
#include "harness/suite/sweep.h"
#include "kernels/base/key_index.h"

#include <regex.h>

/* What the suite's command line says. */
typedef struct {
    const Cluster *cluster;
    int threads;
    uint64_t repetitions;
    uint64_t seed, memory_limit;
    uint64_t rows[SIDES];  /* for strong scaling; 0 if not given */
    int exchange;          /* as exchange_option sets it */
    const regex_t *filter; /* optional */
    KeyIndex *offered;     /* a hash of each benchmark so far, and of its `origin` */
} SuiteSettings;

typedef struct {
    const KernelBench *kernel; /* or else: */
    const char *storage_case;  /* or else a join or a query: */
    Request request;           /* if it has cases, it is predicted for them */
    bool has_predicted;
    uint64_t ranks;
    uint64_t origin; /* a hash of its line's number and words, apart from the strategies */
    Strings names;   /* of its benchmarks that pass the filter */
    Measurer measurer;
} SuiteEntry;

/* The line must outlive the entry, and the entry must not move. Free it even after an error.
 * Collective. */
Status entry_parse(SuiteEntry *entry, const SweepLine *line, const SuiteSettings *settings,
                   Error *error);
void entry_free(SuiteEntry *entry);

/* Loads the entry's files, if it will run on any, and drops them again. Collective. */
Status entry_try_files(const SuiteEntry *entry, const Cluster *cluster, Pinning *pinning,
                       Error *error);

typedef struct {
    const Cluster *cluster;
    Pinning *pinning;
    const Recorder *recorder; /* saves after each benchmark */
    SuitePrinter *printer;    /* NULL where and while nothing is shown */
} EntryRun;

/* Runs one round of the entry's benchmarks. Collective. */
Status entry_run(SuiteEntry *entry, const EntryRun *run, Error *error);

/* storage_case.c: the field cases of storage skew, profiled as `inspect` would but without a file.
 */

extern const char *const storage_case_names[];

/* Adds a record to the result's `storage`, unless it is there, and returns it until the next call.
 */
const StorageRecord *storage_case_run(const char *case_name, const char *name, Result *result);

/* scaling.c: the suite `scaling`, whose sizes follow the launch. */

/* The caller frees it. Collective. */
char *scaling_suite_text(const SuiteSettings *settings);

/* About how long one round of one of its entries takes, with all that is outside the timer. */
double scaling_round_seconds(const SuiteEntry *entry, const Calibration *calibration);

/* builtin.c: the named suites. */

typedef struct {
    const char *name, *summary;
    uint64_t rounds, repetitions;
    const char *text; /* as sweep.h reads it; NULL for `scaling` */
} BuiltinSuite;

/* Ends with one that has no name. */
extern const BuiltinSuite builtin_suites[];
