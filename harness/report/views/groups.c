#include "harness/report/views/groups.h"

#include "kernels/base/text.h"

#include <math.h>
#include <stdlib.h>

RecordGroup *groups_add(RecordGroups *groups, char *label, const char *where,
                        const Benchmark *record) {
    size_t at = 0;
    while (at < groups->count && (strcmp(groups->items[at].label, label) != 0 ||
                                  strcmp(groups->items[at].where, where) != 0)) {
        at++;
    }
    if (at == groups->count) {
        LIST_ADD(groups, (RecordGroup){label, .where = where});
    } else {
        free(label);
    }
    LIST_ADD(&groups->items[at].records, record);
    return &groups->items[at];
}

void groups_free(RecordGroups *groups) {
    for (size_t i = 0; i < groups->count; i++) {
        free(groups->items[i].label);
        free(groups->items[i].records.items);
    }
    free(groups->items);
}

/* Only the colon that ends an option's label is the name's own. Any other is in a user's text. */
char *label_of_name(const char *name) {
    Text label = {0};
    text_add(&label, "", 0);
    for (bool is_in_option_label = false; *name; name++) {
        if (*name == '/') {
            text_printf(&label, ", ");
        } else {
            text_add(&label, *name == ':' && is_in_option_label ? " " : name, 1);
        }
        is_in_option_label = *name == '/' || (is_in_option_label && *name != ':');
    }
    return label.data;
}

char *label_of_job(const Benchmark *record, const char *const *varying) {
    char *name = benchmark_job_name(record, "as:");
    for (; varying && *varying; varying++) {
        char *shorter = benchmark_name_without(&(Benchmark){.name = name}, *varying, NULL);
        free(name);
        name = shorter;
    }
    char *words = label_of_name(name);
    char *label = memory_printf("%s%s", words, record->predicted ? PREDICTED_MARK : "");
    free(words);
    free(name);
    return label;
}

void steps_add(RecordGroups *steps, double position, const Benchmark *record) {
    if (!isfinite(position)) {
        return;
    }
    RecordGroup *step = groups_add(steps, memory_printf("%.10g", position), "", record);
    step->position = position;
    for (; step > steps->items && step[-1].position > position; step--) {
        RecordGroup later = step[-1];
        step[-1] = *step;
        *step = later;
    }
}

RecordGroups steps_by_nodes(const RecordGroup *group) {
    RecordGroups steps = {0};
    for (size_t i = 0; i < group->records.count; i++) {
        steps_add(&steps, fmax((double)group->records.items[i]->ranks, 1), group->records.items[i]);
    }
    return steps;
}

static bool same_strategy(const Benchmark *a, const Benchmark *b) {
    return a->strategy && b->strategy ? strcmp(a->strategy, b->strategy) == 0
                                      : a->strategy == b->strategy;
}

const Benchmark *group_find(const RecordGroup *group, const Benchmark *like) {
    const Benchmark *found = NULL;
    for (size_t i = 0; i < group->records.count; i++) {
        const Benchmark *record = group->records.items[i];
        found =
            same_strategy(record, like) && (!found || record->run >= found->run) ? record : found;
    }
    return found;
}

Benchmarks groups_strategies(const RecordGroups *groups) {
    RecordGroup firsts = {0};
    for (size_t i = 0; i < groups->count; i++) {
        const Benchmarks *records = &groups->items[i].records;
        for (size_t j = 0; j < records->count; j++) {
            if (!group_find(&firsts, records->items[j])) {
                LIST_ADD(&firsts.records, records->items[j]);
            }
        }
    }
    return firsts.records;
}

Spread group_seconds(const RecordGroup *group) {
    Spread spread = {0};
    for (size_t i = 0; i < group->records.count; i++) {
        double seconds = record_seconds(group->records.items[i]);
        spread = seconds > 0 ? spread_with(spread, seconds, spread.max == 0) : spread;
    }
    return spread;
}

double record_seconds(const Benchmark *record) {
    return record->status != RUN_OK ? 0
           : record->predicted      ? record->execution.forecast.predicted_seconds
                                    : record->timing.median_seconds;
}

Interval record_seconds_range(const Benchmark *record) {
    const Samples *ends = &record->execution.forecast.predicted_range_seconds;
    Interval range = record->predicted && ends->count == 2
                         ? (Interval){ends->items[0], .high = ends->items[1]}
                         : record->timing.median_interval;
    double seconds = record_seconds(record);
    return seconds > 0 && range.low > 0 ? range : (Interval){seconds, .high = seconds};
}

RecordGroups curves_of(const Benchmarks *records) {
    RecordGroups curves = {0};
    for (size_t i = 0; i < records->count; i++) {
        const Benchmark *record = records->items[i];
        if (!record->predicted) {
            continue;
        }
        char *name = benchmark_name_without(record, "ranks:", NULL);
        Benchmarks *curve = &groups_add(&curves, name, "", record)->records;
        for (size_t at = curve->count - 1; at > 0 && curve->items[at - 1]->ranks > record->ranks;
             at--) {
            curve->items[at] = curve->items[at - 1];
            curve->items[at - 1] = record;
        }
    }
    return curves;
}

static bool improves_on(const Benchmark *more, const Benchmark *fewer) {
    double doublings = log2((double)more->ranks / (double)fewer->ranks);
    return record_seconds(more) <= record_seconds(fewer) * pow(1 - CURVE_LEAST_GAIN, doublings);
}

const Benchmark *curve_knee(const Benchmarks *curve) {
    const Benchmark *knee = NULL;
    for (size_t i = 0; i < curve->count; i++) {
        const Benchmark *record = curve->items[i];
        knee = record_seconds(record) > 0 && (!knee || improves_on(record, knee)) ? record : knee;
    }
    return knee;
}
