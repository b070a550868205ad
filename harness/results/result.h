/* All that one launch found. Its file is Google Benchmark's JSON, with our members added. */
#pragma once

#include "harness/host/claims.h"
#include "harness/results/benchmark.h"
#include "harness/results/context.h"
#include "harness/results/storage.h"

#include <stdio.h>

/* Ends the name of a result that is being saved beside an earlier one. */
#define UNFINISHED_ENDING ".unfinished"

/* Starts zeroed. */
typedef struct {
    char *file; /* that it was loaded from */
    Context context;
    bool complete;
    Benchmarks benchmarks; /* of all kinds; the result owns them, and they never move */
    LIST(StorageRecord) storage;
    Findings findings;
    struct json_t *library_report; /* Google Benchmark's part, on its way to the file */
} Result;

typedef LIST(Result) Results;

/* Takes a measurement or a prediction, and the report of Google Benchmark's that goes with it,
 * which may be NULL. One whose name is there already is another round. Returns the record as it now
 * stands. Without a `result`, as beyond the first rank, it only frees both. */
const Benchmark *result_add(Result *result, Benchmark *benchmark, char *report);

Status result_write(const Result *result, const char *path, Error *error);
void result_free(Result *result);

/* Adds a file of this or an earlier release, unless it is damaged. */
Status results_read(Results *results, const char *path, Error *error);

/* The records of one benchmark, from each result that has it. Free `items`. */
Benchmarks results_named(const Results *results, const char *name);

/* Oldest first; those of one date keep their order. */
void results_sort(Results *results);
void results_free(Results *results);

/* folder.c: reads the results of many launches: a file, or a folder of them at any depth. */

/* Adds the results in order of name, and claims their files. Without `left_out` it fails at the
 * first damaged one. With it, a file that is damaged, unfinished or undated gets a sentence there,
 * and what `history` wrote in the folder is passed over. */
Status folder_read(const char *path, Results *results, Strings *left_out, Claims *claims,
                   Error *error);
