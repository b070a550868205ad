/* Predicted time against nodes, and where more nodes stop helping. */
#include "harness/results/figures.h"

#include "datasets/read/text/records.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void insert_by_nodes(Curve *curve, const Benchmark *record) {
    LIST_ADD(curve, record);
    for (size_t at = curve->count - 1; at > 0 && curve->items[at - 1]->ranks > record->ranks;
         at--) {
        curve->items[at] = curve->items[at - 1];
        curve->items[at - 1] = record;
    }
}

Curves curves_of(const Benchmarks *records) {
    Curves curves = {0};
    Strings names = {0};
    for (size_t i = 0; i < records->count; i++) {
        if (!records->items[i]->predicted) {
            continue;
        }
        char *name = benchmark_name_without(records->items[i], "ranks:", NULL);
        size_t at = 0;
        while (at < curves.count && strcmp(names.items[at], name) != 0) {
            at++;
        }
        if (at == curves.count) {
            strings_add(&names, span_of(name));
            LIST_ADD(&curves, (Curve){0});
        }
        insert_by_nodes(&curves.items[at], records->items[i]);
        free(name);
    }
    strings_free(&names);
    return curves;
}

void curves_free(Curves *curves) {
    for (size_t i = 0; i < curves->count; i++) {
        free(curves->items[i].items);
    }
    free(curves->items);
}

double curve_link_rate(const Curve *curve) {
    double rate = 0;
    for (size_t i = 0; i < curve->count; i++) {
        rate = fmax(rate, curve->items[i]->execution.forecast.link_rate);
    }
    return rate;
}

static bool improves_on(const Benchmark *more, const Benchmark *fewer) {
    double doublings = log2((double)more->ranks / (double)fewer->ranks);
    return curve_seconds(more) <= curve_seconds(fewer) * pow(1 - CURVE_LEAST_GAIN, doublings);
}

const Benchmark *curve_knee(const Curve *curve) {
    const Benchmark *knee = NULL;
    for (size_t i = 0; i < curve->count; i++) {
        const Benchmark *record = curve->items[i];
        knee = curve_seconds(record) > 0 && (!knee || improves_on(record, knee)) ? record : knee;
    }
    return knee;
}
