/* The part of request.h that names benchmarks. */
#include "harness/options/request/parts.h"
#include "harness/results/benchmark.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <inttypes.h>
#include <stdlib.h>

char *request_subject_name(const Request *request) {
    const char *sql = request->query.sql.path;
    if (request->is_query) {
        return text_copy(!sql                ? request->query.name
                         : strrchr(sql, '/') ? strrchr(sql, '/') + 1
                                             : sql);
    }
    if (!request->on_files) {
        return memory_printf("%s", request->workload.name);
    }
    char *left = table_file_table_name(request->files[LEFT].path);
    char *right = table_file_table_name(request->files[RIGHT].path);
    char *name = memory_printf("%s(%s)+%s(%s)", left, request->files[LEFT].key, right,
                               request->files[RIGHT].key);
    free(left);
    free(right);
    return name;
}

/* A slash separates the parts of a name, so one in a user's text is written as in a URL. */
static void add_part(Text *name, const char *text) {
    for (; *text; text++) {
        text_printf(name, *text == '/' ? "%%2F" : "%c", *text);
    }
}

static void name_text(Text *name, const char *label, const char *value) {
    if (value) {
        text_printf(name, "/%s:", label);
        add_part(name, value);
    }
}

static void name_count(Text *name, const char *label, uint64_t value, bool is_named) {
    if (is_named) {
        const char *unit = value && value % MIB == 0 ? "Mi" : value && value % KIB == 0 ? "Ki" : "";
        text_printf(name, "/%s:%" PRIu64 "%s", label,
                    value / (*unit == 'M' ? MIB
                             : *unit      ? KIB
                                          : 1),
                    unit);
    }
}

static void name_database(Text *name, const DatabaseOptions *database) {
    const DatabaseChoice *choice = &database->choice;
    name_text(name, "database", choice->id ? database_names[choice->id] : NULL);
    name_text(name, "sharding", choice->sharding ? sharding_names[choice->sharding] : NULL);
    for (size_t i = 0; i < database->column_types.count; i++) {
        name_text(name, "type", database->column_types.items[i]);
    }
}

static void name_number(Text *name, const char *label, double value) {
    if (value >= 0) {
        text_printf(name, "/%s:%.15g", label, value);
    }
}

static void name_target(Text *name, const TargetOptions *target) {
    const char *slash = target->path ? strrchr(target->path, '/') : NULL;
    name_text(name, "machine", slash ? slash + 1 : target->path);
    name_count(name, "per-host", target->ranks_per_host, target->ranks_per_host > 0);
    name_number(name, "bandwidth", target->memory_bandwidth > 0 ? target->memory_bandwidth : -1);
    name_number(name, "oversubscription",
                target->oversubscription > 0 ? target->oversubscription : -1);
    name_number(name, "latency", target->microseconds);
    name_number(name, "link", target->gigabits);
}

/* Only what the user chose is named, so that a new option leaves old names as they were. */
static void name_options(const Request *request, Text *name) {
    /* Always, since SQL under a name without it ran by another plan, and had another checksum. */
    JoinOrder order = sql_options_join_order(&request->query.sql, &request->database.choice);
    name_text(name, "order", request->query.sql.path ? join_order_names[order] : NULL);
    for (size_t i = 0; i < request->query.sql.stored_by.count; i++) {
        name_text(name, "stored", request->query.sql.stored_by.items[i]);
    }
    for (Knob knob = 0; knob < KNOBS; knob++) {
        if (request->given.knobs[knob] >= 0) {
            text_printf(name, "/%s:%.*g", knob_names[knob], knob == KNOB_HOT_COUNT ? 15 : 6,
                        request->given.knobs[knob]);
        }
    }
    name_count(name, "left", request->given.rows[LEFT], request->given.rows[LEFT] != NOT_GIVEN);
    name_count(name, "right", request->given.rows[RIGHT], request->given.rows[RIGHT] != NOT_GIVEN);
    for (int side = SIDES; side >= 0; side--) {
        if (request->given.widths[side]) {
            text_printf(name, "/%s:%" PRIu64, width_options[side], request->given.widths[side]);
        }
    }
    name_text(name, "rows", request->rows_are_per_core ? "per-core" : NULL);
    name_text(name, "keys", request->given.style >= 0 ? style_names[request->given.style] : NULL);
    name_text(name, "from", request->statistics.path ? "stats" : NULL);
    name_text(name, "carry", request->given.common.carry);
    name_text(name, "left-carry", request->given.sides[LEFT].carry);
    name_text(name, "right-carry", request->given.sides[RIGHT].carry);
    name_text(name, "stored", request->given.stored_by[SIDES]);
    name_text(name, "left-stored", request->given.stored_by[LEFT]);
    name_text(name, "right-stored", request->given.stored_by[RIGHT]);
    name_database(name, &request->database);
    name_text(name, "detect", request->detection ? detection_names[request->detection] : NULL);
    name_text(name, "hot", request->hot_keys);
    name_text(name, "sends",
              request->broadcast_side != SIDES ? broadcast_side_names[request->broadcast_side]
                                               : NULL);
    name_text(name, "vector", request->vector);
    name_count(name, "limit", request->memory_limit, request->memory_limit > 0);
    name_text(name, "exchange",
              request->schedule.transport
                  ? registry_exchange_name(plugins_registry(), request->schedule.transport)
                  : NULL);
    name_text(name, "local-join", request->local_join ? request->local_join->name : NULL);
    name_count(name, "round", request->schedule.round_bytes, request->schedule.round_bytes > 0);
    name_count(name, "peers", request->schedule.peers_per_call,
               request->schedule.peers_per_call > 0);
    name_count(name, "seed", request->seed, request->seed != DEFAULT_SEED);
    name_target(name, &request->target);
    text_printf(name, "%s", request->is_suite_prediction ? SUITE_PREDICTION_PART : "");
}

char *request_benchmark_name(const Request *request, const Strategy *strategy, uint32_t nodes,
                             int threads) {
    Text name = {0};
    char *subject = request_subject_name(request);
    add_part(&name, subject);
    if (request->query.scale >= 0) {
        text_printf(&name, "/scale:%g", request->query.scale);
    }
    free(subject);
    name_options(request, &name);
    const char *kind = request->is_query ? "query" : join_type_names[request->type];
    text_printf(&name, "/%s/%s/ranks:%u/threads:%d", kind, strategy->name, nodes, threads);
    /* One word of valid UTF-8, for the tools that match it. */
    bool is_utf8 = span_is_utf8((Span){name.data, name.length});
    for (char *at = name.data; *at; at++) {
        *at =
            (char)((unsigned char)*at <= ' ' || ((unsigned char)*at > '~' && !is_utf8) ? '_' : *at);
    }
    return name.data;
}
