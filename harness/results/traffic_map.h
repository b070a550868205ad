/* Who sent how much to whom. A small cluster has a line for each rank. In a large one a line stands
 * for a band of consecutive ranks, and the busiest ranks have bands to themselves, so that the map
 * stays small and still shows them. */
#pragma once

#include "harness/results/schema.h"

enum { MOST_TRAFFIC_BANDS = 128 };

typedef struct {
    Counts band_ranks;  /* how many ranks each band has, from rank 0 on */
    LIST(Counts) bytes; /* of rows, from each band to each band */
} TrafficMap;

extern const Schema traffic_map_schema;

/* A map with no bytes yet, for ranks that sent and received this much. */
TrafficMap traffic_map_open(const uint64_t *sent, const uint64_t *received, size_t ranks);

/* Adds what one rank sent to each rank. */
void traffic_map_add(TrafficMap *map, size_t sender, const uint64_t *bytes_to);

/* The map of all ranks' `bytes_to`; an empty one for a single rank. Collective. */
TrafficMap traffic_map_gather(const Cluster *cluster, const uint64_t *bytes_to);
