/* The records of how tables are stored: what `inspect` finds, and a suite's storage cases.
 * docs/formats.md says what the members mean. */
#pragma once

#include "datasets/profile/key_profile.h"
#include "harness/results/nodes.h"

typedef struct {
    char *value; /* NULL for NULL */
    uint64_t rows;
} TopValueRecord;

typedef struct {
    char *table;
    Strings columns;
    LIST(TopValueRecord) top_values;
    Counts node_rows, node_bytes;
    NodesRecord nodes;
    uint64_t rows, distinct, nulls, top_rows, empty_nodes, nodes_off_mean, partitions;
    char *top_value, *key_type;
    double skew_coefficient, idle_fraction;
    Verdict verdict;
    bool uneven, uneven_bytes, counts_are_exact, estimated, real_placement;
} KeyRecord;

typedef LIST(KeyRecord) KeyRecords;

typedef struct {
    char *name, *reported;
    KeyRecords keys;
} StorageRecord;

/* The predicted cost of a plan, or of several in a row. */
typedef struct {
    double load_ratio;
    uint64_t bytes_sent;   /* by all nodes */
    double seconds;        /* without latency and planning */
    double total_seconds;  /* with them; 0 in earlier files */
    bool is_nominal;       /* no machine file gave the rates */
    double even_rows;      /* not stored: an even share of the rows, which weights `load_ratio` */
    uint64_t busiest_rows; /* the most input rows that a node has in one step; 0 in earlier files */
    uint64_t bytes_read;   /* from stored tables; 0 in earlier files, and for an aggregate */
} CostEstimate;

/* Something that was noticed, and optionally the SQL that mends it. */
typedef struct {
    char *kind, *text, *sql;
    char *database, *cost; /* of the SQL */
    char *remedy;          /* for a join or an aggregate: the method's name */
    CostEstimate before, after;
    bool has_estimates;
} Finding;

typedef LIST(Finding) Findings;

typedef struct {
    uint64_t count, idle_nodes, overloaded_nodes, advised_count;
} PartitionsRecord;

typedef struct {
    char *column, *advised_grain;
    uint64_t kept, kept_rows, dropped, dropped_rows, null_rows;
    char *newest, *oldest_kept; /* these and the rest only if some are kept */
    double least_rows, median_rows, most_rows;
} SubpartitionsRecord;

typedef struct {
    uint64_t partitions_without, rows_without, partitions_with, rows_with, matching_rows;
} PruningRecord;

typedef struct {
    char *table;
    uint64_t rows;
    bool needs_new_key, current_is_assumed;
    bool replicate; /* it should be on every node */
    KeyRecord current, best;
    Findings advice;
    PartitionsRecord partitions;
    SubpartitionsRecord subpartitions;
    PruningRecord pruning;
    bool has_best, has_partitions, has_subpartitions, has_pruning;
} TableRecord;

/* What becomes of one side's rows in a join. */
typedef enum { FLOW_STAYS, FLOW_HASHED, FLOW_BROADCAST, FLOWS } Flow;

typedef struct {
    Flow left, right;
    bool local;
    CostEstimate estimate; /* of one run */
} JoinPlanRecord;

typedef struct {
    char *left, *right, *type;
    Strings left_columns, right_columns;
    uint64_t times;
    JoinPlanRecord before, after;
} SchemaJoinRecord;

/* The joins that keys were chosen for. docs/formats.md says what the members mean. */
typedef struct {
    LIST(SchemaJoinRecord) joins;
    Finding finding; /* of all the changes together, whose statements are with their tables */
    bool is_best;
} DesignRecord;

typedef struct {
    KeyRecords keys;          /* table by table, best first */
    LIST(TableRecord) tables; /* worst first */
    DesignRecord design;
    bool has_design;
} InspectResult;

extern const Schema storage_schema, finding_schema, inspect_result_schema;
