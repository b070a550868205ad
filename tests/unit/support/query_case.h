/* Queries for tests: every rank holds all their tables' rows, and can work out the answer with
 * nested loops. */
#pragma once

#include "kernels/base/list.h"
#include "mpi/query/run.h"
#include "tests/unit/support/support.h"

enum { TEST_COLUMNS = 80 };

/* A word for every column of the query, by its number. */
typedef struct {
    Word words[TEST_COLUMNS];
} TestRow;

typedef LIST(TestRow) TestRows;

typedef struct {
    Query *query;
    TestRows tables[MAX_OPERATORS]; /* by scan */
    JoinSpec spec;
    int ranks;
    bool skips_nested_loop; /* it is too large, so only the verifier judges */
} QueryCase;

QueryCase query_case_new(int ranks, const Strategy *strategy);
void query_case_free(QueryCase *test);

/* A scan of `rows` rows of `width` words. Its columns are the query's last. */
size_t query_case_scan(QueryCase *test, const Word *words, size_t rows, size_t width);

/* A tree of all kinds of operator, over tables of up to `most_rows` skewed rows. */
QueryCase query_case_random(Random *random, int most_ranks, size_t most_rows);

/* The root's rows, with only its outputs, by nested loops. False if there are too many. */
bool query_nested_loop(const QueryCase *test, TestRows *rows);

typedef struct {
    char problem[160]; /* empty if all is well */
    Status status;
    uint64_t rows, needed_bytes, ample_bytes;
    uint64_t bytes_sent[MAX_OPERATORS], hot_keys[MAX_OPERATORS], passes[MAX_OPERATORS];
    bool uses_array[MAX_OPERATORS], merges_first[MAX_OPERATORS];
    double load_ratios[MAX_OPERATORS];
} QueryOutcome;

/* Runs the query on the first ranks. Checks its rows against the nested loops, the verifier and a
 * prediction, and its memory against the limit. All ranks get the outcome. Collective. */
QueryOutcome query_case_check(const Cluster *world, const QueryCase *test);
