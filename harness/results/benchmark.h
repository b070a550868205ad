/* The record of one benchmark. The terminal, `compare` and `report` all show this struct, whether
 * it was just measured or was loaded from a file. docs/formats.md says what the members mean.
 *
 * To add a member, add it here and to its table in benchmark_schema.c. To add a kind, add it to
 * BenchmarkKind and give it a section there. */
#pragma once

#include "harness/results/nodes.h"
#include "harness/results/traffic_map.h"
#include "kernels/base/meter.h"
#include "kernels/base/text.h"
#include "kernels/rows/row.h"
#include "mpi/plan/cost/forecast.h"

typedef enum { BENCHMARK_JOIN, BENCHMARK_QUERY, BENCHMARK_KERNEL, BENCHMARK_KINDS } BenchmarkKind;

typedef enum { RUN_OK, RUN_WRONG, RUN_DOES_NOT_FIT, RUN_STATUSES } RunStatus;
extern const char *const run_status_names[RUN_STATUSES];

typedef struct {
    char *event;
    Counts threads;
} EventCount;

typedef LIST(EventCount) EventCounts;

typedef struct {
    uint64_t left_rows, right_rows, output_rows, bytes_sent, peak_join_bytes;
    uint64_t bytes_received, wire_bytes;
    bool has_bytes_received, has_wire_bytes;

    /* A prediction has none of these. */
    uint64_t start_rss_bytes, peak_rss_bytes;
    Counts cpus;
    double phase_seconds[PHASES]; /* the median of `phase_rounds` */
    Samples phase_rounds[PHASES];
    EventCounts counters[PHASES];
    double seconds; /* an operator has this in their place */
} RankRecord;

typedef LIST(RankRecord) RankRecords;

/* What one side's rows do. */
typedef struct {
    char *stream, *nulls;
    bool has_hot_keys;
    uint64_t null_rows, filter_bytes;
} StreamRecord;

typedef struct {
    char *plan;
    double seconds, busiest_rows, busiest_bytes;
    bool fits;
} EstimateRecord;

typedef struct {
    StreamRecord left, right;
    char *build_side;
    char *table; /* in a query: "array" or "hash" */
    uint64_t partitions, passes;
    bool packs_buckets;
    uint64_t split_buckets;

    /* Only `auto` has these. */
    LIST(EstimateRecord) estimates;
    char *chosen;
    double row_seconds, byte_seconds;
} PlanRecord;

typedef struct {
    uint64_t sampled_rows, found, missed, needless;
    double largest_missed_share;
} DetectionRecord;

/* The time that the model gives a plan. It has one if `predicted_seconds` is above 0. */
typedef struct {
    double predicted_seconds;
    double predicted_phase_seconds[PHASES], bound_seconds[BOTTLENECKS]; /* each adds up to that */
    char *bound; /* the name of the largest of those */

    /* What it is for; an operator has none of these. */
    double link_rate, link_latency; /* in Gbit/s and microseconds; 0 if all nodes share a host */
    uint64_t ranks_per_host;
    char *assumed;                   /* may be NULL */
    Samples predicted_range_seconds; /* its two ends; earlier files have none */
} ForecastRecord;

typedef struct OperatorRecord OperatorRecord;
typedef LIST(OperatorRecord) OperatorRecords;

/* A plan, and the work that it gave each rank. These figures repeat exactly, but for a query's
 * memory. A query's plans are in its operators, and its own has only what `auto` chose for them. */
typedef struct {
    PlanRecord plan;
    Strings hot_keys;
    DetectionRecord detection;
    bool has_plan, has_detection;
    uint64_t passes;
    RankRecords per_rank; /* none if it did not fit */
    double load_ratio;
    TrafficMap traffic; /* of a whole join or query that ran on several ranks */
    ForecastRecord forecast;
    OperatorRecords operators; /* inputs first */
} Execution;

typedef enum { RECORDED_JOIN, RECORDED_AGGREGATE, RECORDED_KINDS } RecordedKind;

/* A stored table, or the operator with the number `from`. */
typedef struct {
    char *table;
    uint64_t table_rows, from;
    char *untimed; /* optional: the steps with which DuckDB made the table */
    Counts reads;  /* the operators whose rows it was made from */
} InputRecord;

typedef struct {
    char *value;
    uint64_t left_rows, right_rows; /* from a sample */
} HeavyValueRecord;

struct OperatorRecord {
    RecordedKind kind;
    uint64_t number; /* its place among the query's, from 1 */
    char *description, *keys;
    LIST(InputRecord) inputs;
    uint64_t input_rows, output_rows;
    uint64_t conditions; /* that its output then had to meet; only earlier files have any */
    char *stream;        /* an aggregate's */
    bool merges_first;
    uint64_t hot_key_count; /* `hot_keys` names those that are heavy values too */
    LIST(HeavyValueRecord) heavy_values;
    Execution execution;
};

/* Repetitions that ran one after the other, on the same pages. */
typedef struct {
    uint64_t repetitions;
    double median_seconds, copy_seconds;
    double phase_seconds[PHASES];      /* each on the rank where it is longest */
    double mean_phase_seconds[PHASES]; /* over ranks, so that they add up to the time */
    char *chosen;                      /* the plan that `auto` ran */
} Round;

typedef struct {
    Samples seconds;
    Samples queued_seconds; /* for each of those, if known: a thread's longest wait for a core */
    double first_seconds, copy_seconds;

    /* Set when the benchmark is added to a result. */
    LIST(Round) rounds;
    double median_seconds, rows_per_second, copies;
    Interval median_interval;
} Timing;

typedef struct {
    uint64_t output_rows, checksum;
    uint64_t payload_checksum; /* 0 for narrow rows */
} AnswerRecord;

typedef struct {
    char *workload, *type;
    uint64_t seed, left_table_rows, right_table_rows;
    double left_row_bytes, right_row_bytes; /* on average; 0 in older files, whose rows had 16 */
    double zipf;
    bool has_zipf;
} JoinRecord;

typedef struct {
    char *query, *untimed;
    uint64_t seed;
    double scale;      /* 0 for SQL */
    char *final_steps; /* optional: those with which DuckDB made the result from the operators' rows
                        */
} QueryRecord;

typedef struct {
    char *event;
    double count;
} EventRate;

typedef struct {
    LIST(EventRate) counters_per_row;
    double phase_seconds[PHASES]; /* if the kernel is a phase of its own */
} KernelRecord;

typedef struct {
    char *name;
    double value;
} ParameterRecord;

typedef struct {
    BenchmarkKind kind;
    size_t run; /* not stored: the place of its file among those that were loaded together */
    char *name, *vector, *prefetch, *reported;
    uint64_t ranks, threads, input_rows;
    RunStatus status;
    Timing timing;

    /* Of the kinds that run under a strategy and give an answer. */
    char *strategy;                   /* with the parameters that differ from their defaults */
    LIST(ParameterRecord) parameters; /* all that have a value */
    char *exchange;                   /* the transport; NULL on one node, and in older files */
    char *local_join;                 /* a plug-in's, or NULL */
    bool verified, predicted;
    bool modelled;   /* predicted from the keys' counts, without routing every row */
    bool estimated;  /* and those counts come from a database's statistics */
    bool is_control; /* its strategy is wrong on purpose, and a suite expects that */
    AnswerRecord answer, expected;
    NodesRecord nodes;
    uint64_t memory_limit, needed_bytes;
    double load_seconds, encode_seconds, sizing_seconds;
    Execution execution;         /* under `auto`, of the plan that most rounds chose */
    LIST(Execution) other_plans; /* those that its other rounds chose */

    JoinRecord join;
    QueryRecord query;
    KernelRecord kernel;
} Benchmark;

/* Borrowed records. */
typedef LIST(const Benchmark *) Benchmarks;

/* A kind's array in the result file. */
typedef struct {
    const char *name;
    const Schema *schema;
} Section;

extern const Section benchmark_sections[BENCHMARK_KINDS];
extern const Schema rank_schema, plan_schema, timing_schema;

void benchmark_free(Benchmark *benchmark);

/* Marks a prediction as over its memory limit. It loses its times and shows the memory that it
 * needs, but keeps its plan, rows and bytes. */
void benchmark_predict_unfit(Benchmark *prediction, uint64_t needed_bytes);

/* A run that did not fit in memory. Unlike such a prediction, it has no figures. */
bool benchmark_was_refused(const Benchmark *benchmark);

/* It ran, and nothing went wrong. */
bool benchmark_is_timed(const Benchmark *benchmark);

bool benchmark_is_wrong_on_purpose(const Benchmark *benchmark);

bool answers_are_equal(const AnswerRecord *a, const AnswerRecord *b);

/* Whether it is wrong only because its exchange lost or changed a message, which was sent again. */
bool benchmark_had_bad_message(const Benchmark *benchmark);

/* A suite may both run and predict one join, so its predictions have this in their names. */
#define SUITE_PREDICTION_PART "/as:predicted"
bool benchmark_is_suite_prediction(const Benchmark *benchmark);

/* The first with this name, or NULL. */
const Benchmark *benchmarks_find(const Benchmarks *benchmarks, const char *name);

/* The name without the parts between slashes that start with `first` or `second`; either may be
 * NULL. Benchmarks that differ only there get the same. The caller frees it. */
char *benchmark_name_without(const Benchmark *benchmark, const char *first, const char *second);

/* The name without the strategy: what the strategies that it is compared with share. Nor has it the
 * part that starts with `varying`, which may be NULL. The caller frees it. */
char *benchmark_job_name(const Benchmark *benchmark, const char *varying);

/* A name's options are its parts of the form "/label:value". This finds the next from `*at` on, and
 * moves past it. Returns false if there is none. */
bool benchmark_name_next_option(const char **at, Span *label, Span *value);

/* NAN if the name has no such option. */
double benchmark_name_number(const char *name, const char *label);

typedef struct {
    double min, max, sum;
} Spread;

Spread spread_with(Spread spread, double value, bool is_first);

/* Of one of RankRecord's counts, as in OVER_RANKS(execution, bytes_sent).sum. */
#define OVER_RANKS(execution, count) execution_spread(execution, offsetof(RankRecord, count))
Spread execution_spread(const Execution *execution, size_t offset);
Spread execution_phase_spread(const Execution *execution, Phase phase);
Spread operator_seconds(const OperatorRecord *op);

/* A rank's rows in and out. */
uint64_t rank_load(const RankRecord *rank);

/* The first with the most of those. */
size_t execution_busiest_rank(const Execution *execution);
