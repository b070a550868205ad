/* What the files of this folder share. */
#pragma once

#include "harness/options/request.h"

extern const char *const style_names[], *const detection_names[], *const broadcast_side_names[];
extern const char *const width_options[SIDES + 1];

static const uint64_t NOT_GIVEN = UINT64_MAX;

extern const char *const storage_names[];

void request_add_schedule_options(Request *request, Options *options);
Status request_check_statistics(const Request *request, Error *error);
Status request_resolve_query(Request *request, const Options *options, Error *error);

/* strategies.c: --strategy. */
void request_add_strategy_option(Request *request, Options *options);
Status request_resolve_strategies(Request *request, Error *error);
