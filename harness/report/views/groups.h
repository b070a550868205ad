/* Sorts records into those that one table, plot or row shows together. */
#pragma once

#include "harness/results/benchmark.h"
#include "kernels/base/format.h"

typedef struct {
    char *label;
    const char *where;
    Benchmarks records;
    double position; /* of a step in a sweep */
} RecordGroup;

typedef LIST(RecordGroup) RecordGroups;

/* Adds the record to the group with this label and place, and returns that. Takes the label. */
RecordGroup *groups_add(RecordGroups *groups, char *label, const char *where,
                        const Benchmark *record);
void groups_free(RecordGroups *groups);

/* A name as words, which read better and can be wrapped. The caller frees it. */
char *label_of_name(const char *name);

#define PREDICTED_MARK " (predicted)"

/* What a record shares with the strategies that it is compared with. It lacks the parts of the name
 * that start with any of `varying`, a list that ends with NULL, or is NULL. */
char *label_of_job(const Benchmark *record, const char *const *varying);

/* Adds the record to the step at this position, unless that is NAN. The steps stay in order. */
void steps_add(RecordGroups *steps, double position, const Benchmark *record);

/* The group's records, with a step for each number of nodes. */
RecordGroups steps_by_nodes(const RecordGroup *group);

/* A record of each strategy in the groups, in the order of their first. Free `items`. */
Benchmarks groups_strategies(const RecordGroups *groups);

/* The group's latest record of the same strategy, or NULL. */
const Benchmark *group_find(const RecordGroup *group, const Benchmark *like);

/* Measured, or else predicted. 0 if it has no time. */
double record_seconds(const Benchmark *record);

/* The interval of a measured median, or the range of a prediction. Both ends are record_seconds if
 * it has neither. */
Interval record_seconds_range(const Benchmark *record);

/* Of the records that have a time. */
Spread group_seconds(const RecordGroup *group);

/* Each group is a curve: predictions that differ only in their nodes, fewest first. Measured
 * records are left out. */
RecordGroups curves_of(const Benchmarks *records);

/* More nodes help while each doubling takes at least this part off the time. */
static const double CURVE_LEAST_GAIN = 0.1;

/* The first record that no more nodes improve on by that much: the last, if they help to the end.
 * NULL if none has a time, as when no plan fits in memory. */
const Benchmark *curve_knee(const Benchmarks *curve);
