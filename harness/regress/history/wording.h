/* A history in words, the same for the terminal, Markdown and the report. Commits and file names
 * are other people's text, which the caller must quote. */
#pragma once

#include "harness/regress/history/history.h"
#include "kernels/base/format.h"

/* The names in the JSON; and the labels for people, in capitals where they need attention. */
extern const char *const series_verdict_names[SERIES_VERDICTS],
    *const series_verdict_labels[SERIES_VERDICTS];

/* "time +10.2%: 12.0 ms -> 13.2 ms" */
Formatted change_format(const Change *change);

/* "probe: 4.00 ms -> 5.20 ms", or empty. */
Formatted change_format_phase(const Change *change);

/* "3f2a9c1 (2026-03-01)". Free it. */
char *run_describe(const Run *run);

/* A sentence on its size, place and phase. Free it. */
char *change_describe(const RunSeries *series, const Change *change);

/* Sentences on findings other than changes, such as a failure. Free them with strings_free. */
Strings series_remarks(const RunSeries *series);

/* "13 series in 60 result(s): 1 regressed, ...". Free it. */
char *history_describe(const History *history);
