/* What advice would gain. Each alternative becomes a Plan and is priced by estimate_plan, as `auto`
 * prices its drafts, and so by the model of time behind predictions. */
#pragma once

#include "harness/results/storage.h"
#include "mpi/plan/cost/speeds.h"
#include "mpi/plan/plan.h"

/* A smaller gain is within the model's error. */
static const double LEAST_GAIN = 0.05;

/* The one rule for giving advice. It leaves out latency and planning, which do not grow with the
 * tables, so that a sample of a table gets the advice that the whole would. */
static inline bool cost_gains(CostEstimate before, CostEstimate after) {
    return after.seconds < (1 - LEAST_GAIN) * before.seconds;
}

/* A join's input. */
typedef struct {
    double rows, row_bytes;
    double nulls;           /* of those rows */
    double colliding_nulls; /* of those, the ones that hash to one node; the rest spread evenly */
    double stored_load;     /* the fullest node's rows over an even share, before any exchange */
    bool is_placed;         /* hashing on the key would leave it where it is */
    bool is_replicated;
} InputSize;

/* A join before it has a plan. Zeroed but for the first four members, it has no frequent keys. */
typedef struct {
    uint32_t nodes;
    JoinType type;
    const Speeds *speeds;
    InputSize inputs[SIDES];

    LIST(KeyFacts) keys;
    LIST(double) output_rows; /* of each key */
    double cold_output;       /* of all other keys but NULL */
} JoinStatistics;

/* Lists a frequent key that hashes to `node`. Its rows are among those of the inputs. */
void cost_add_key(JoinStatistics *join, uint32_t node, const double rows[SIDES], double output);

/* Lists a key that stands for all skew, so that one node has these rows in and out. */
void cost_set_busiest(JoinStatistics *join, const double rows[SIDES], double output,
                      double all_output);

/* The plan that hashes whatever is not in place, for the caller to change. */
Plan cost_open_plan(const JoinStatistics *join);

/* Prices the plan. Frees it, and the lists of `join`. */
CostEstimate cost_of_plan(Plan *plan, JoinStatistics *join);

/* For a join that broadcasts one side, or neither for SIDES. */
CostEstimate cost_of_join(JoinStatistics *join, Side broadcast);

/* Reading a table where it lies, which needs no plan. */
CostEstimate cost_of_scan(double rows, double stored_load, uint32_t nodes, const Speeds *speeds);

/* Adds work that follows the work in `sum`, so many times. */
void cost_add(CostEstimate *sum, CostEstimate part, double times);
