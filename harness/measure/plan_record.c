#include "harness/measure/plan_record.h"

#include "harness/results/json.h"
#include "kernels/base/memory.h"

#include <math.h>
#include <stdlib.h>

/* What the hot rows of a side do, in the words of GaussDB's plans where it has any. */
static void add_hot_streams(Text *stream, const Plan *plan, Side side) {
    enum { LOCAL, ROUND_ROBIN, BROADCAST, GRID, KINDS };
    static const char *const names[KINDS] = {"LOCAL", "ROUNDROBIN", "BROADCAST", "GRID"};
    bool has[KINDS] = {false};
    for (size_t i = 0; i < plan_hot_count(plan); i++) {
        const HotKey *hot = &plan->hot_keys[i];
        uint32_t copies = hot_key_copies(hot, side);
        has[hot->stays[side]                      ? LOCAL
            : copies == 1 && hot->lines[side] > 1 ? ROUND_ROBIN
            : copies == plan->nodes               ? BROADCAST
                                                  : GRID] = true;
    }
    for (size_t kind = 0; kind < KINDS; kind++) {
        if (has[kind]) {
            text_printf(stream, " PART %s", names[kind]);
        }
    }
}

static json_t *describe_side(const Plan *plan, const Semantics *semantics, Side side) {
    static const char *const moves[] = {"REDISTRIBUTE", "LOCAL", "BROADCAST", "REPLICATED"};
    static const char *const null_moves[] = {"hashed to one node", "spread", "left in place"};
    bool has_hot = plan_hot_count(plan) > 0 && !plan_copies_all(plan, side);
    Text stream = {0};
    text_printf(
        &stream, "%s%s", has_hot && plan->nodes > 1 ? "PART " : "",
        moves[plan_is_prehashed(plan, side) || plan->nodes == 1 ? MOVE_STAY : plan->moves[side]]);
    if (has_hot && plan->nodes > 1) {
        add_hot_streams(&stream, plan, side);
    }
    json_t *described = json_pack("{ss sb}", "stream", stream.data, "has_hot_keys", has_hot);
    free(stream.data);
    if (plan->tables[side].null_rows) {
        set_count(described, "null_rows", plan->tables[side].null_rows);
        set_text(described, "nulls",
                 semantics->keeps_nulls[side] ? null_moves[plan->null_moves[side]] : "dropped");
    }
    if (plan_filters(plan, side)) {
        set_count(described, "filter_bytes", plan->filter_words * sizeof(uint64_t));
    }
    return described;
}

static void set_estimates(json_t *described, const Plan *plan, const JoinSpec *spec) {
    for (size_t i = 0; i < plan->estimate_count; i++) {
        const Estimate *estimate = &plan->estimates[i];
        json_array_append_new(member_or_new(described, "estimates", json_array),
                              json_pack("{ss sf sf sf sb}", "plan", estimate->name, "seconds",
                                        estimate->seconds, "busiest_rows", estimate->busiest_rows,
                                        "busiest_bytes", estimate->busiest_bytes, "fits",
                                        estimate->fits));
    }
    if (plan->estimate_count) {
        set_text(described, "chosen", plan->estimates[plan->chosen].name);
        set_number(described, "row_seconds", spec->speeds.row_seconds);
        set_number(described, "byte_seconds", spec->speeds.byte_seconds);
    }
}

static json_t *judge_detection(const Job *job, const JoinSpec *spec, const Plan *plan) {
    JoinSpec exact_spec = *spec;
    exact_spec.counts_exactly = true;
    exact_spec.hot_keys = NULL;
    exact_spec.hot_key_count = 0;
    Meter meter = meter_start(NULL, NULL);
    Plan exact = strategy_plan(job->cluster, job->dataset.tables, &exact_spec, &meter);
    size_t found = 0;
    double largest_missed = 0;
    for (size_t i = 0; i < plan_hot_count(&exact); i++) {
        const HotKey *hot = &exact.hot_keys[i];
        bool was_found = key_index_find(&plan->hot_index, hot->key) != KEY_ABSENT;
        found += was_found;
        for (Side side = LEFT; side < SIDES && !was_found; side++) {
            largest_missed = fmax(largest_missed,
                                  hot->rows[side] / fmax((double)plan->tables[side].keyed_rows, 1));
        }
    }
    json_t *detection = json_object();
    set_count(detection, "sampled_rows", plan->sampled_rows);
    set_count(detection, "found", found);
    set_count(detection, "missed", plan_hot_count(&exact) - found);
    set_count(detection, "needless", plan_hot_count(plan) - found);
    set_number(detection, "largest_missed_share", largest_missed);
    plan_free(&exact);
    return detection;
}

void record_set_plan(json_t *record, const Job *job, const JoinSpec *spec, const Plan *plan,
                     uint32_t passes) {
    Semantics semantics = semantics_of(spec->type, plan->tables);
    json_t *described = json_pack(
        "{so so ss si si sb}", "left", describe_side(plan, &semantics, LEFT), "right",
        describe_side(plan, &semantics, RIGHT), "build_side", side_name(plan_build_side(plan)),
        "partitions", (int)sizing_footprint(spec, plan, passes).partitions, "passes", (int)passes,
        "packs_buckets", plan->bucket_nodes != NULL);
    set_estimates(described, plan, spec);
    json_object_set_new(record, "plan", described);
    uint64_t *keys = memory_new(plan_hot_count(plan), sizeof *keys);
    for (size_t i = 0; i < plan_hot_count(plan); i++) {
        keys[i] = plan->hot_keys[i].key;
    }
    json_object_set_new(record, "hot_keys", job_key_names(job, keys, plan_hot_count(plan)));
    free(keys);
    if (spec->strategy->survey.detection != DETECT_NOTHING) {
        json_object_set_new(record, "detection", judge_detection(job, spec, plan));
    }
}

json_t *record_of_load(const NodeLoad *load) {
    json_t *entry = json_object();
    set_count(entry, "left_rows", load->rows[LEFT]);
    set_count(entry, "right_rows", load->rows[RIGHT]);
    set_count(entry, "output_rows", load->output_rows);
    set_count(entry, "bytes_sent", load->bytes_sent);
    set_count(entry, "peak_join_bytes", load->peak_bytes);
    return entry;
}
