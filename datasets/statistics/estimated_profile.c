/* What storing a table by a key would do, judged from statistics. */
#include "datasets/statistics/catalog.h"

#include "datasets/databases/node_labels.h"
#include "datasets/statistics/histogram.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    KeyProfile *profile;
    const DatabaseChoice *database;
    TypedColumn parts[MAX_KEY_PARTS];
    Histogram histogram;
    double *node_rows;
} ProfileEstimator;

static uint32_t partition_of(const ProfileEstimator *estimator, const KnownValue *value) {
    uint32_t partitions = estimator->profile->layout.partitions;
    if (!database_places(estimator->database)) {
        return node_of_key(value->key, partitions);
    }
    Value parts[MAX_KEY_PARTS];
    Datum stored[MAX_KEY_PARTS];
    histogram_parts(&estimator->histogram, value, parts);
    for (size_t part = 0; part < estimator->histogram.parts; part++) {
        stored[part] = stored_column_read(&estimator->parts[part].stored, &parts[part],
                                          span_hash(parts[part].text));
    }
    return database_node(estimator->database, stored, estimator->histogram.parts, partitions);
}

/* The counts at `count` evenly spaced quantiles of a Poisson distribution, in ascending order. */
static void poisson_quantiles(double mean, double *counts, uint32_t count) {
    enum { DEVIATIONS = 6, STEPS_PER_DEVIATION = 16, NEARLY_NORMAL = 1000000 };
    double modest = fmin(mean, NEARLY_NORMAL), deviation = sqrt(modest);
    double step = ceil(deviation / STEPS_PER_DEVIATION);
    double at = fmax(floor(modest - DEVIATIONS * deviation), 0) - step, below = 0;
    for (uint32_t i = 0; i < count; i++) {
        while (below < (i + 0.5) / count && at < modest + DEVIATIONS * (deviation + 1)) {
            at += step;
            below += step * exp(at * log(modest) - modest - lgamma_r(at + 1, &(int){0}));
        }
        counts[i] = mean + (at - modest) * sqrt(mean / modest);
    }
}

/* Spreads the unlisted values by the quantiles of a Poisson distribution. A random draw could make
 * an even key look skewed, and equal shares would hide the skew of a key with few values. */
static void spread_unlisted_values(ProfileEstimator *estimator) {
    Layout layout = estimator->profile->layout;
    const Histogram *histogram = &estimator->histogram;
    uint32_t used = (uint32_t)min_u64(layout.nodes, layout.partitions);
    double *values = memory_new(used, sizeof *values), total = 0;
    poisson_quantiles(histogram->effective_others / used, values, used);
    for (uint32_t node = used - 1; node > 0; node--) {
        uint32_t other = hash_pick(hash_seeded(histogram->known.count, node), node + 1);
        double own = values[node];
        values[node] = values[other];
        values[other] = own;
    }
    for (uint32_t node = 0; node < used; node++) {
        uint32_t held = layout.partitions / used + (node < layout.partitions % used);
        total += values[node] *= held;
    }
    for (uint32_t node = 0; node < used; node++) {
        estimator->node_rows[node] += histogram->other_rows * values[node] / total;
    }
    free(values);
}

static void place_rows(ProfileEstimator *estimator) {
    KeyProfile *profile = estimator->profile;
    const Histogram *histogram = &estimator->histogram;
    uint32_t nodes = profile->layout.nodes;
    estimator->node_rows = memory_new(nodes, sizeof(double));
    for (size_t i = 0; i < histogram->known.count; i++) {
        const KnownValue *value = &histogram->known.items[i];
        estimator->node_rows[partition_of(estimator, value) % nodes] += value->rows;
    }
    if (histogram->other_values > 0) {
        spread_unlisted_values(estimator);
    }
    Rounding rounding = {0};
    profile->node_rows = memory_new(nodes, sizeof(uint64_t));
    for (uint32_t node = 0; node < nodes; node++) {
        profile->node_rows[node] = rounding_next(&rounding, estimator->node_rows[node]);
    }
    free(estimator->node_rows);
}

static Text spell(const Histogram *histogram, const KnownValue *value) {
    Value parts[MAX_KEY_PARTS];
    histogram_parts(histogram, value, parts);
    Text text = {0};
    for (size_t part = 0; part < histogram->parts; part++) {
        if (histogram->parts > 1 || !parts[part].is_null) {
            text_printf(&text, "%s%s", part ? "," : "",
                        parts[part].is_null ? "NULL" : parts[part].text.data);
        }
    }
    return text;
}

/* Merges the common values with the other known ones, which are equally frequent, in order of rows.
 */
static void list_top(KeyProfile *profile, const Histogram *histogram) {
    const KnownValue *common = histogram->known.items, *rest = common + histogram->common_count;
    const KnownValue *common_end = rest, *end = histogram->known.items + histogram->known.count;
    for (size_t i = 0; i < min_u64(TOP_VALUES, histogram->known.count) && profile->rows; i++) {
        bool is_common = common < common_end && (rest == end || common->rows >= rest->rows);
        const KnownValue *value = is_common ? common++ : rest++;
        profile->top[i] = (TopValue){value->key, max_u64((uint64_t)(value->rows + 0.01), 1),
                                     .text = spell(histogram, value)};
    }
}

static void describe(const ProfileEstimator *estimator, const TypedColumn *columns) {
    KeyProfile *profile = estimator->profile;
    double keyed = 1;
    for (size_t part = 0; part < profile->column_count; part++) {
        const TypedColumn *column = &columns[profile->columns[part]];
        keyed *= 1 - column->statistics->null_share;
        profile->has_text |= column->reading.kind != KIND_NUMBER;
    }
    profile->nulls = (uint64_t)round((1 - keyed) * (double)profile->rows);
    double values = histogram_distinct(&estimator->histogram);
    bool has_null_value = profile->column_count == 1 && keyed < 1;
    profile->distinct = min_u64((uint64_t)values - has_null_value,
                                profile->rows - (has_null_value ? profile->nulls : 0));
    profile->node_names = node_names(NULL, estimator->database, profile->layout.nodes);
    profile->node_note =
        typed_columns_note(estimator->database, estimator->parts, profile->column_count);
}

void profile_estimate(KeyProfile *profile, uint64_t rows, const TypedColumn *columns,
                      const DatabaseChoice *database) {
    ProfileEstimator estimator = {profile, .database = database};
    for (size_t part = 0; part < profile->column_count; part++) {
        estimator.parts[part] = columns[profile->columns[part]];
    }
    estimator.histogram =
        histogram_of(rows, estimator.parts, profile->column_count, NULLS_AS_VALUES);
    profile->rows = rows;
    place_rows(&estimator);
    list_top(profile, &estimator.histogram);
    describe(&estimator, columns);
    key_profile_judge(profile);
    histogram_free(&estimator.histogram);
}
