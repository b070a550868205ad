/* The cluster that a join or a query is predicted for. */
#pragma once

#include "harness/cli/request.h"

typedef struct {
    uint64_t nodes;
} PredictOptions;

void predict_options_add(PredictOptions *predicted, Request *request, Options *options);
Status predict_options_check(const PredictOptions *predicted, const Request *request, Error *error);
