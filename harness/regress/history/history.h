/* Follows each benchmark through many results, and finds where its figures changed.
 * docs/regressions.md gives the method, and docs/figures.md its measured rates of error. */
#pragma once

#include "harness/results/result.h"

/* The change of time from which one counts, unless the user names another. */
static const double HISTORY_THRESHOLD = 0.05;

/* In each of them, less is better. */
typedef enum { MEASURE_TIME, MEASURE_BYTES, MEASURE_MEMORY, MEASURE_BALANCE, MEASURES } Measure;
extern const char *const measure_names[MEASURES];

/* One run of a benchmark. */
typedef struct {
    const Result *result; /* has the date and the commit */
    const Benchmark *record;
    double when;             /* seconds since 1970 */
    double values[MEASURES]; /* seconds, bytes sent, peak bytes, load ratio; NAN for none */
    Interval interval;       /* of the seconds */
    double copy_seconds;     /* the yardstick; 0 for none */
} Run;

typedef enum { CHANGE_STEP, CHANGE_DRIFT, CHANGE_KINDS } ChangeKind;

/* From the best to the worst. */
typedef enum {
    SERIES_STEADY, /* of a series that has no change */
    SERIES_BETTER,
    SERIES_MENDED,   /* worse, and then back */
    SERIES_ENDED,    /* worse, in a series that is no longer run */
    SERIES_ACCEPTED, /* worse still, and the user knows */
    SERIES_UNCLEAR,  /* worse still, but the machine's state could be the cause */
    SERIES_WORSE,
    SERIES_FAILED, /* of a series that is now wrong, or no longer fits */
    SERIES_VERDICTS
} SeriesVerdict;

typedef struct {
    Measure measure;
    ChangeKind kind;
    /* Among the series' runs: the last at the old level, the first that left it, and the first at
     * the new one. The last two are the same for a step. */
    size_t previous, first, last;
    double before, after; /* the levels */
    SeriesVerdict standing;
    Phase phase; /* of a change in time: the one that moved most, or PHASE_NONE */
    double phase_before, phase_after; /* its seconds */
    Strings notes;                    /* sentences on what else changed there */
} Change;

/* The runs of one benchmark in one setting: those that were measured and right, in finished files.
 */
typedef struct {
    const char *name;
    size_t setting;       /* in the history's list */
    LIST(Run) runs;       /* oldest first; none if it always failed */
    LIST(Change) changes; /* by measure, and then oldest first */
    bool is_discounted;   /* its levels of time are those of the machine's usual state */
    bool has_ended;       /* later results no longer have it */
    Run failure;          /* if it now fails, the first of those runs; else `record` is NULL */
    bool latest_is_slow;  /* beyond its noise, but in too few runs to be a step */
} RunSeries;

/* Hardware, link, MPI, compiler and rank count. Times compare only within one setting. */
typedef struct {
    const Context *context; /* of its first result */
    char *label;            /* what sets it apart from the others; empty if there are none */
    size_t results;
} Setting;

/* Borrows from the results. */
typedef struct {
    LIST(Setting) settings; /* both in order of appearance */
    LIST(RunSeries) series;
} History;

/* The results are sorted. */
History history_of(const Results *results, double threshold);
void history_free(History *history);

/* Accepts the changes that had arrived before `when`, in seconds since 1970. */
void history_accept(History *history, double when);

/* The worst of its changes' standings, unless it has failed. */
SeriesVerdict series_verdict(const RunSeries *series);

/* The number of series with this standing. */
size_t history_count(const History *history, SeriesVerdict standing);

/* Zero if it has no run. */
static inline double series_latest_seconds(const RunSeries *series) {
    return series->runs.count ? series->runs.items[series->runs.count - 1].values[MEASURE_TIME] : 0;
}

/* 0.1 is 10% more. A count of bytes that was zero is taken to have been one. */
static inline double change_size(const Change *change) {
    return change->after / (change->before > 0 ? change->before : 1) - 1;
}
