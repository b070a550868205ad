/* The parts that several views show. */
#pragma once

#include "harness/report/document/document.h"
#include "harness/report/report.h"
#include "kernels/base/format.h"

/* job.c */
void view_job_titles(Document *doc, const Benchmark *record);
void view_job_row(Document *doc, const Benchmark *record);

/* plan.c: a join's or a query's plan. */
void view_plan(Document *doc, const Benchmark *record, bool brief);

/* A bar for each node's rows. Without `names`, nodes are numbered from 0. */
void view_node_chart(Document *doc, const Counts *rows, const Strings *names);

/* Says whether the nodes are the database's own, if one was named. */
void view_node_note(Document *doc, const char *indent, const NodesRecord *nodes);

/* query_costs.c: a paragraph on a query's costliest operator and values. */
void view_query_costs(Document *doc, const char *indent, const Execution *execution);

/* curves.c: predicted time against nodes. The records are of one job, by rising nodes. */
void view_curves(Document *doc, const Benchmarks *records);

/* forecast.c: the links that predicted times are for, and what was assumed; and one such time. */
void view_forecast_basis(Document *doc, const Benchmarks *records);
void view_forecast(Document *doc, const ForecastRecord *forecast);

/* finding.c: adds a finding, with its gain, its cost and its SQL, to the latest block. */
void view_finding(Document *doc, const Finding *finding);
void view_diagnosis(Document *doc, const Findings *findings);

/* inspection.c */
DisplayText key_record_name(const KeyRecord *key, size_t width);
void view_advice(Document *doc, const Finding *finding,
                 const char *table); /* `table` may be NULL */

/* design.c: the keys that are advised for a whole schema. */
void view_design(Document *doc, const InspectResult *result);
