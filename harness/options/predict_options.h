/* A `predict` command line, or such a line of a suite. */
#pragma once

#include "harness/options/request.h"
#include "kernels/base/list.h"

/* What one record is predicted for. */
typedef struct {
    uint32_t nodes;
    const Strategy *strategy;
    double link_rate; /* negative if not given */
} PredictedCase;

/* Set `request`; the others start zeroed. */
typedef struct {
    Request *request;

    LIST(PredictedCase) cases; /* by nodes, then strategy, then rate; numbers rise */
    bool has_lists;            /* of nodes or of rates */
    struct {
        const char *nodes, *link_rates;
    } given;
} PredictOptions;

/* A query has options of its own, some under a join's names, so this looks at the words. */
void predict_options_add(PredictOptions *predicted, Options *options, int argc, char **argv);

/* Fills in the request and the cases. */
Status predict_options_resolve(PredictOptions *predicted, const Options *options, Error *error);

/* The name of a case's record. The caller frees it. */
char *predict_options_name(const PredictOptions *predicted, PredictedCase which, int threads);
