/* Where each result's benchmarks ran, in words that say only what tells the results apart. Records
 * with the same words can be compared. */
#pragma once

#include "harness/results/result.h"

/* A text for each result. */
typedef struct {
    Texts settings, platforms, forecasts;
} Venues;

Venues venues_of(const Results *results);
void venues_free(Venues *venues);

/* The hardware, link, MPI, compiler and rank count; or the links that a prediction is for. */
const char *venue_setting(const Venues *venues, const Benchmark *record);

/* That, without the size of the launch: what the runs of a scaling study share. */
const char *venue_platform(const Venues *venues, const Benchmark *record);
