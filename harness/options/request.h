/* The command line of a join or a query, read and checked. `join`, `query`, `predict`, `generate`
 * and the lines of a suite all fill one. */
#pragma once

#include "datasets/generate/workload.h"
#include "datasets/load/spool.h"
#include "datasets/queries/builtin.h"
#include "harness/calibrate/target.h"
#include "harness/host/claims.h"
#include "harness/options/groups.h"
#include "harness/options/plugins.h"
#include "harness/options/sql_options.h"

enum { DEFAULT_SEED = 1 };

#define REQUEST_HELP                                                                               \
    "--stored-by, --carry and the file options also come for one side, as in --left-null.\n"

/* A built-in query, or the user's SQL. */
typedef struct {
    const char *name;            /* as given; NULL for SQL */
    const BuiltinQuery *builtin; /* once resolved */
    double scale;                /* negative if not given */
    SqlOptions sql;
} QueryChoice;

/* What one record is predicted for. */
typedef struct {
    uint32_t nodes;
    const Strategy *strategy;
    double link_rate; /* negative if not given */
} PredictedCase;

typedef struct {
    Region region; /* owns all its lists, so it is the `region` of its Options */
    bool is_query;
    QueryChoice query;

    /* A join's tables. */
    bool on_files;
    Workload workload; /* with the user's sizes */
    FileSide files[SIDES];
    StatisticsOptions statistics; /* with these, a file's path is the name of its table */
    KeyType key_type;
    Storage storages[SIDES];
    DatabaseOptions database;

    JoinType type;
    const Strategy **strategies; /* each with the values of its parameters */
    size_t strategy_count, strategy_capacity;
    bool all_strategies;                    /* so one that does not fit is no failure */
    const skewbench_local_join *local_join; /* a plug-in's, for a join that runs; or NULL */
    Detection detection;
    const char *hot_keys;
    Side broadcast_side;
    Schedule schedule;
    uint64_t seed, memory_limit, threads, repetitions;
    const char *vector;
    TargetOptions target;
    bool rows_are_per_core; /* for weak scaling: the caller multiplies them */

    /* A prediction's. */
    Method method;
    LIST(PredictedCase) cases; /* by nodes, then strategy, then rate; numbers rise */
    bool has_lists;            /* of nodes or of rates */
    bool is_suite_prediction;

    /* The options as given, where the above need more than a conversion. */
    struct {
        FileFlags common, sides[SIDES];
        const char *stored_by[SIDES + 1], *strategies, *nodes, *link_rates;
        uint64_t rows[SIDES], hot_count;
        uint64_t widths[SIDES + 1];            /* 0 if not given; the last is for both sides */
        double knobs[KNOBS];                   /* negative if not given */
        int type, style, exchange, local_join; /* negative if not given */
    } given;
} Request;

/* Free its region. */
Request request_new(void);

/* A command declares the groups of options that it takes. */
void request_add_join_options(Request *request, Options *options);
void request_add_query_options(Request *request, Options *options); /* sets `is_query` */
void request_add_workload_options(Request *request, Options *options);
void request_add_scale_option(Request *request, Options *options);
void request_add_run_options(Request *request, Options *options); /* after the first two */

/* All those of `predict`. A query has options of its own, some under a join's names, so this looks
 * at the words. */
void request_add_predict_options(Request *request, Options *options, int argc, char **argv);

/* --exchange, whose target starts as -1, for transport_chosen. */
Option exchange_option(int *choice);

/* For --output, which takes one strategy. */
Status request_pick_output_strategy(Request *request, Error *error);

/* The name of an option that was given to shape a workload's keys, or NULL. */
const char *request_shaping_option(const Request *request);

/* Fills in the request from the parsed options and the operands. */
Status request_resolve(Request *request, const Options *options, Error *error);

/* The same for `predict`, which also lists the cases. */
Status request_resolve_prediction(Request *request, const Options *options, Error *error);

void request_claim_inputs(const Request *request, Claims *claims);

/* Standard input and pipes have their rows only once, which is too few for some commands. */
bool request_reads_stream(const Request *request);

/* In place of load_files, if the request has statistics. */
Status request_load_statistics(const Request *request, const Cluster *cluster,
                               const LoadRules *rules, Dataset *dataset, Error *error);

/* The sizes of a built-in query's tables. */
Status request_builtin_data(const Request *request, BuiltinData *data, Error *error);

/* The name of the workload, of the two files' tables, or of the query. The caller frees it. */
char *request_subject_name(const Request *request);

/* The name of a benchmark: the same on every run of the same work. The caller frees it. */
char *request_benchmark_name(const Request *request, const Strategy *strategy, uint32_t nodes,
                             int threads);
