/* The words that a request's options take. For this folder alone. */
#pragma once

#include "harness/options/request.h"

extern const char *const style_names[], *const detection_names[], *const broadcast_side_names[];
extern const char *const width_options[SIDES + 1];

static const uint64_t NOT_GIVEN = UINT64_MAX;

/* Each strategy's, in their order, and then "all". */
const char *const *strategy_choices(void);
extern const char *const storage_names[];

Status request_check_statistics(const Request *request, Error *error);
