/* Follows each benchmark through many results, and finds where its figures changed.
 * docs/regressions.md gives the method, and docs/figures.md its measured rates of error. */
#pragma once

#include "harness/results/result.h"

/* The smallest relative change of time that is reported, unless the user sets another. */
static const double HISTORY_THRESHOLD = 0.05;

/* Lower is better in each. */
typedef enum { MEASURE_TIME, MEASURE_BYTES, MEASURE_MEMORY, MEASURE_BALANCE, MEASURES } Measure;
extern const char *const measure_names[MEASURES];

/* One run of a benchmark. */
typedef struct {
    const Result *result; /* has the date and the commit */
    const Benchmark *record;
    double when;             /* seconds since 1970 */
    double values[MEASURES]; /* seconds, bytes sent, peak bytes, load ratio; NAN for none */
    Interval interval;       /* of the seconds */
    double copy_seconds;     /* of the memory-copy benchmark; 0 if it was not run */
} Run;

typedef enum { CHANGE_STEP, CHANGE_DRIFT } ChangeKind;

/* From the best to the worst. */
typedef enum {
    SERIES_STEADY, /* of a series that has no change */
    SERIES_BETTER,
    SERIES_MENDED,   /* worse, and then back */
    SERIES_ENDED,    /* worse, in a series that is no longer run */
    SERIES_ACCEPTED, /* still worse, and the user has accepted it */
    SERIES_UNCLEAR,  /* still worse, but the machine's state could be the cause */
    SERIES_WORSE,
    SERIES_FAILED, /* of a series that is now wrong, or no longer fits */
    SERIES_VERDICTS
} SeriesVerdict;

typedef struct {
    Measure measure;
    ChangeKind kind;
    /* Indexes into the series' runs: the last at the old level, the first that left it, and the
     * first at the new level. The last two are equal for a step, and differ for a drift. */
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
    bool is_discounted;   /* its times are adjusted to the machine's usual state */
    bool has_ended;       /* later results no longer have it */
    Run failure;          /* if it now fails, the first of those runs; else `record` is NULL */
    bool latest_is_slow;  /* beyond the noise, but in too few runs to count as a step */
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

Status history_write_json(const History *history, const Strings *left_out, const char *path,
                          Error *error);

/* The worst verdict among its changes, or SERIES_FAILED. */
SeriesVerdict series_verdict(const RunSeries *series);

/* The number of series with this verdict. */
size_t history_count(const History *history, SeriesVerdict standing);

/* Zero if it has no run. */
static inline double series_latest_seconds(const RunSeries *series) {
    return series->runs.count ? series->runs.items[series->runs.count - 1].values[MEASURE_TIME] : 0;
}

/* 0.1 is 10% more. A count of bytes that was zero is taken to have been one. */
static inline double change_size(const Change *change) {
    return change->after / (change->before > 0 ? change->before : 1) - 1;
}
