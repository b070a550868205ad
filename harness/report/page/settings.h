/* Where each result's benchmarks ran, in words that say only what tells the results apart. Records
 * with the same words can be compared. */
#pragma once

#include "harness/results/result.h"
#include "kernels/base/key_index.h"

typedef struct {
    Strings settings, platforms; /* a text for each result */
    KeyIndex predictions;        /* numbers the predicted records, by their addresses */
    Strings forecasts;           /* a text for each of those */
} SettingLabels;

SettingLabels setting_labels_of(const Results *results);
void setting_labels_free(SettingLabels *settings);

/* "links of 25 Gbit/s and 10 us". The caller frees it. */
char *setting_links_label(const ForecastRecord *forecast);

/* The hardware, link, MPI, compiler and rank count; or the links that a prediction is for. */
const char *setting_label(const SettingLabels *settings, const Benchmark *record);

/* That, without the size of the launch: what the runs of a scaling study share. */
const char *setting_platform_label(const SettingLabels *settings, const Benchmark *record);
