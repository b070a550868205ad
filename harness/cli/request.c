#include "harness/cli/request.h"

#include "harness/host/pinning.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *const STYLES[] = {"sparse", "dense", "strided", "sorted", NULL};
static const char *const DETECTIONS[] = {"sample", "exact", "gaussdb", NULL};
static const char *const BROADCAST_SIDES[] = {"left", "right", "smaller", NULL};
static const char *const STORAGES[] = {"row-id",     "join-key", "round-robin",
                                       "replicated", "in-order", NULL};

static const char *const WIDTH_OPTIONS[SIDES + 1] = {"left-width", "right-width", "width"};

static const uint64_t NOT_GIVEN = UINT64_MAX;

Request request_new(void) {
    Request request = {
        .seed = DEFAULT_SEED,
        .repetitions = 5,
        .given = {
            .rows = {NOT_GIVEN, NOT_GIVEN}, .type = -1, .style = -1, .broadcast_side = SIDES}};
    for (Knob knob = 0; knob < KNOBS; knob++) {
        request.given.knobs[knob] = -1;
    }
    return request;
}

void request_free(Request *request) {
    free(request->given.common.nulls.items);
    free(request->given.sides[LEFT].nulls.items);
    free(request->given.sides[RIGHT].nulls.items);
}

static Option knob_option(Request *request, Knob knob, const char *value, uint64_t most,
                          const char *help) {
    return (Option){knob_names[knob],
                    value,
                    help,
                    OPTION_NUMBER,
                    &request->given.knobs[knob],
                    .max = most,
                    .choices = workload_names(knob)};
}

void request_add_seed_option(Request *request, Options *options) {
    options_add(options, "",
                &(Option){"seed", "N", "seeds the data and the sample (default 1)", OPTION_COUNT,
                          &request->seed, .max = INT64_MAX},
                1);
}

void request_add_workload_options(Request *request, Options *options) {
    const Option list[] = {
        {"left-rows", "N", "rows in a workload's left table; takes K M G and Ki Mi Gi",
         OPTION_COUNT, &request->given.rows[LEFT], .max = MAX_ROWS},
        {"right-rows", "N", "rows in its right table", OPTION_COUNT, &request->given.rows[RIGHT],
         .max = MAX_ROWS},
        {"width", "BYTES",
         "a row's size: a multiple of 8, from 16 (default) to 4096;\n--left-width and "
         "--right-width set one side's",
         OPTION_COUNT, &request->given.widths[SIDES], sizeof(Row), .max = MOST_WIDTH},
        {"left-width", "BYTES", NULL, OPTION_COUNT, &request->given.widths[LEFT], sizeof(Row),
         .max = MOST_WIDTH},
        {"right-width", "BYTES", NULL, OPTION_COUNT, &request->given.widths[RIGHT], sizeof(Row),
         .max = MOST_WIDTH},
        knob_option(request, KNOB_ZIPF, "S", 10, "the Zipf exponent of {}"),
        knob_option(request, KNOB_RIGHT_ZIPF, "S", 10, "the right table's own exponent in {}"),
        {knob_names[KNOB_HOT_COUNT], "N", "how many keys are hot in {} (default 40)", OPTION_COUNT,
         &request->given.hot_count, 1, MOST_HOT_KEYS, workload_names(KNOB_HOT_COUNT)},
        knob_option(request, KNOB_HOT_SHARE, "F", 1,
                    "the share of rows that they hold together (default 0.5)"),
        knob_option(request, KNOB_MATCH_RATE, "F", 1,
                    "the share of non-NULL left rows that have a partner, in {}"),
        knob_option(request, KNOB_NULL_SHARE, "F", 1, "the share of left keys that are NULL"),
        {"keys", "STYLE",
         "sparse (over 64 bits), dense (1..N), strided (multiples of 2^32)\nor sorted",
         OPTION_CHOICE, &request->given.style, .choices = STYLES},
    };
    options_add(options, "", list, LENGTH(list));
    request_add_seed_option(request, options);
    options->operand_help = "Workloads: {}";
    options->operand_choices = workload_names(KNOBS);
}

void request_add_table_options(Request *request, Options *options) {
    const Option list[] = {
        {"left", "FILE", "the left table: a file, a folder or - for standard input", OPTION_TEXT,
         .target = &request->files[LEFT].path},
        {"left-key", "COLS", "its key columns, by name or by position from 1", OPTION_TEXT,
         .target = &request->files[LEFT].key},
        {"right", "FILE", "the right table", OPTION_TEXT, .target = &request->files[RIGHT].path},
        {"right-key", "COLS", "its key columns", OPTION_TEXT, .target = &request->files[RIGHT].key},
        {"key-type", "TYPE",
         "compare keys as number or text; or say whether 007 and 7, and other\ndoubtful spellings, "
         "match: loose or strict (default: detect)",
         OPTION_CHOICE, &request->given.key_type, .choices = key_type_names},
        {"stored-by", "RULE",
         "where rows start: row-id (default), join-key, round-robin,\nin-order, replicated, or a "
         "file's columns",
         OPTION_TEXT, .target = &request->given.stored_by[SIDES]},
        {"left-stored-by", "RULE", NULL, OPTION_TEXT, .target = &request->given.stored_by[LEFT]},
        {"right-stored-by", "RULE", NULL, OPTION_TEXT, .target = &request->given.stored_by[RIGHT]},
        {"carry", "COLS", "a file's columns that travel with the key, at their real size",
         OPTION_TEXT, .target = &request->given.common.carry},
        {"left-carry", "COLS", NULL, OPTION_TEXT, .target = &request->given.sides[LEFT].carry},
        {"right-carry", "COLS", NULL, OPTION_TEXT, .target = &request->given.sides[RIGHT].carry},
    };
    options_add(options, "", list, LENGTH(list));
    file_flags_add(options, "", &request->given.common);
    file_flags_add(options, "left-", &request->given.sides[LEFT]);
    file_flags_add(options, "right-", &request->given.sides[RIGHT]);
}

/* Each strategy's, in their order, and then "all". */
static const char *const *strategy_choices(void) {
    static const char *names[STRATEGIES + 2] = {[STRATEGIES] = "all"};
    for (size_t i = 0; i < STRATEGIES; i++) {
        names[i] = strategies[i]->name;
    }
    return names;
}

void request_add_plan_options(Request *request, Options *options) {
    const Option list[] = {
        {"type", "TYPE", "{}", OPTION_CHOICE, &request->given.type, .choices = join_type_names},
        {"hot-keys", "V,V", "take these keys as hot", OPTION_TEXT, .target = &request->hot_keys},
    };
    options_add(options, "", list, LENGTH(list));
    request_add_strategy_options(request, options);
}

void request_add_strategy_options(Request *request, Options *options) {
    const Option list[] = {
        {"strategy", "A,B", "{} (the default: every one that gives the right rows)", OPTION_TEXT,
         &request->given.strategies, .choices = strategy_choices()},
        {"detect", "HOW", "find hot keys by sample (default), exact counts, or gaussdb's rule",
         OPTION_CHOICE, &request->given.detection, .choices = DETECTIONS},
        {"broadcast-side", "SIDE", "what broadcast sends: left, right or smaller (default)",
         OPTION_CHOICE, &request->given.broadcast_side, .choices = BROADCAST_SIDES},
        {"memory-limit", "SIZE", "working memory per rank (default: its share of what is free)",
         OPTION_COUNT, &request->memory_limit, 1, .max = INT64_MAX},
        {"threads", "N", "threads per rank (default: its share of the cores)", OPTION_COUNT,
         &request->threads, 1, .max = MAX_THREADS},
    };
    options_add(options, "", list, LENGTH(list));
}

void request_add_run_options(Request *request, Options *options) {
    const Option list[] = {
        {"repetitions", "N", "timed runs after one warm-up (default 5)", OPTION_COUNT,
         &request->repetitions, 1, .max = 100000},
        {"round-size", "SIZE", "the most that a rank sends in one round of the exchange",
         OPTION_COUNT, &request->schedule.round_bytes, 1, .max = GIB},
        {"peers-per-call", "N", "ranks addressed by one MPI_Alltoallv", OPTION_COUNT,
         &request->schedule.peers_per_call, 1, .max = MAX_NODES},
        {"vector", "SET", "portable, avx2 or avx512 (default: the best there is)", OPTION_TEXT,
         .target = &request->vector},
    };
    options_add(options, "", list, LENGTH(list));
}

static void add_strategy(Request *request, const Strategy *strategy) {
    for (size_t i = 0; i < request->strategy_count; i++) {
        if (request->strategies[i] == strategy) {
            return;
        }
    }
    request->strategies[request->strategy_count++] = strategy;
}

Status request_resolve_strategies(Request *request, Error *error) {
    request->detection = (Detection)request->given.detection;
    request->broadcast_side = (Side)request->given.broadcast_side;
    const char *const *names = strategy_choices();
    Words given = words_split(request->given.strategies ? request->given.strategies : "all");
    for (size_t i = 0; i < max_u64(given.count, 1); i++) {
        int chosen = options_choose("strategy", given.count ? given.items[i] : "", names, error);
        request->all_strategies |= chosen == STRATEGIES;
        for (int index = 0; index < STRATEGIES; index++) {
            if (index == chosen || (chosen == STRATEGIES && index < SOUND_STRATEGIES)) {
                add_strategy(request, strategies[index]);
            }
        }
    }
    words_free(&given);
    return error->status;
}

Status request_pick_output_strategy(Request *request, Error *error) {
    if (!request->given.strategies) {
        request->strategies[0] = &strategy_auto;
        request->strategy_count = 1;
    }
    if (request->strategy_count > 1) {
        return error_set(error, STATUS_BAD_INPUT,
                         "--output writes one strategy's rows; name one with --strategy");
    }
    return STATUS_OK;
}

static Status resolve_widths(Request *request, Error *error) {
    const uint64_t *given = request->given.widths;
    for (Side side = LEFT; side <= SIDES; side++) {
        if (given[side] % sizeof(uint64_t)) {
            return error_set(error, STATUS_BAD_INPUT, "--%s must be a multiple of 8, not %" PRIu64,
                             WIDTH_OPTIONS[side], given[side]);
        }
    }
    for (Side side = LEFT; side < SIDES; side++) {
        uint64_t width = max_u64(given[side] ? given[side] : given[SIDES], sizeof(Row));
        request->workload.payload_bytes[side] = (uint32_t)(width - sizeof(Row));
    }
    return STATUS_OK;
}

static Status resolve_workload(Request *request, const char *name, Error *error) {
    int chosen = options_choose("workload", name, workload_names(KNOBS), error);
    if (chosen < 0) {
        return error->status;
    }
    if (request->given.common.carry || request->given.sides[LEFT].carry ||
        request->given.sides[RIGHT].carry) {
        return error_set(error, STATUS_BAD_INPUT, "--carry is for files; a workload takes --width");
    }
    Workload *workload = &request->workload;
    *workload = workloads[chosen];
    workload->style = request->given.style >= 0 ? (KeyStyle)request->given.style : workload->style;
    for (Side side = LEFT; side < SIDES; side++) {
        workload->rows[side] = request->given.rows[side] == NOT_GIVEN ? workload->rows[side]
                                                                      : request->given.rows[side];
    }
    request->storages[LEFT] = workload->left_storage;
    if (request->given.hot_count) {
        request->given.knobs[KNOB_HOT_COUNT] = (double)request->given.hot_count;
    }
    return resolve_widths(request, error) == STATUS_OK
               ? workload_tune(workload, request->given.knobs, error)
               : error->status;
}

const char *request_shaping_option(const Request *request) {
    for (Side side = LEFT; side <= SIDES; side++) {
        if (request->given.widths[side]) {
            return WIDTH_OPTIONS[side];
        }
    }
    for (Knob knob = 0; knob < KNOBS; knob++) {
        if (request->given.knobs[knob] >= 0) {
            return knob_names[knob];
        }
    }
    return request->given.hot_count    ? knob_names[KNOB_HOT_COUNT]
           : request->given.style >= 0 ? "keys"
                                       : NULL;
}

static Status resolve_file(Request *request, Side side, Error *error) {
    FileSide *file = &request->files[side];
    if (!file->path || !file->key) {
        return error_set(error, STATUS_BAD_INPUT, "a join on files needs --%s%s", side_name(side),
                         file->path ? "-key COLS" : " FILE");
    }
    if (request->given.rows[side] != NOT_GIVEN) {
        return error_set(error, STATUS_BAD_INPUT, "--%s-rows is for workloads, not files",
                         side_name(side));
    }
    if (request_shaping_option(request)) {
        return error_set(error, STATUS_BAD_INPUT, "--%s is for workloads, not files",
                         request_shaping_option(request));
    }
    if (request->files[other_side(side)].path && strcmp(file->path, "-") == 0 &&
        strcmp(request->files[other_side(side)].path, "-") == 0) {
        return error_set(error, STATUS_BAD_INPUT, "only one table can come from standard input");
    }
    FileFlags flags = file_flags_merge(&request->given.sides[side], &request->given.common);
    file->any_null_matters = request->given.type == JOIN_NOT_IN;
    file->count_column = flags.count_column;
    file->node_column = flags.node_column;
    file->carry = flags.carry;
    return file_flags_read(&flags, &file->options, error);
}

static Status resolve_storage(Request *request, Side side, Error *error) {
    FileSide *file = &request->files[side];
    const char *rule = request->given.stored_by[request->given.stored_by[side] ? side : SIDES];
    if (rule && file->node_column) {
        return error_set(error, STATUS_BAD_INPUT,
                         "--stored-by and --node-column both say where the %s rows are; give one",
                         side_name(side));
    }
    if (rule) {
        /* For a file, a word that names no rule names columns. */
        int chosen =
            options_choose("--stored-by", rule, STORAGES, request->on_files ? &(Error){0} : error);
        request->storages[side] = chosen < 0 ? STORED_BY_COLUMN : (Storage)chosen;
        file->stored_by = chosen < 0 ? rule : NULL;
    }
    file->storage = request->storages[side] =
        file->node_column ? STORED_BY_COLUMN : request->storages[side];
    if (request->storages[LEFT] == STORED_REPLICATED &&
        request->storages[RIGHT] == STORED_REPLICATED) {
        error_set(error, STATUS_BAD_INPUT,
                  "with both tables replicated there is nothing to distribute; use "
                  "--left-stored-by or --right-stored-by");
    }
    return error->status;
}

Status request_resolve(Request *request, const Options *options, Error *error) {
    const FileSide *files = request->files;
    request->on_files =
        files[LEFT].path || files[RIGHT].path || files[LEFT].key || files[RIGHT].key;
    if (options->operand_count > !request->on_files) {
        return error_set(error, STATUS_BAD_INPUT,
                         "unexpected '%s': give one workload, or --left and --right",
                         options->operands[options->operand_count - 1]);
    }
    if (!request->on_files && options->operand_count == 0) {
        return error_set(error, STATUS_BAD_INPUT,
                         "name a workload, such as zipf, or give files; --help says how");
    }
    if (!request->on_files) {
        resolve_workload(request, options->operands[0], error);
    }
    for (Side side = LEFT; side < SIDES && error->status == STATUS_OK; side++) {
        if (!request->on_files || resolve_file(request, side, error) == STATUS_OK) {
            resolve_storage(request, side, error);
        }
    }
    request->type =
        request->given.type >= 0 ? (JoinType)request->given.type : request->workload.type;
    request->key_type = (KeyType)request->given.key_type;
    return request_resolve_strategies(request, error);
}

void request_claim_inputs(const Request *request, Claims *claims) {
    for (Side side = LEFT; side < SIDES; side++) {
        claim_input(claims, request->files[side].path);
    }
}

char *request_workload_name(const Request *request) {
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

static void name_text(Text *name, const char *label, const char *value) {
    if (value) {
        text_printf(name, "/%s:%s", label, value);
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

/* Only what the user chose is named, so that a new option leaves old names as they were. */
static void name_options(const Request *request, Text *name) {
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
            text_printf(name, "/%s:%" PRIu64, WIDTH_OPTIONS[side], request->given.widths[side]);
        }
    }
    name_text(name, "rows", request->rows_are_per_core ? "per-core" : NULL);
    name_text(name, "keys", request->given.style >= 0 ? STYLES[request->given.style] : NULL);
    name_text(name, "carry", request->given.common.carry);
    name_text(name, "left-carry", request->given.sides[LEFT].carry);
    name_text(name, "right-carry", request->given.sides[RIGHT].carry);
    name_text(name, "stored", request->given.stored_by[SIDES]);
    name_text(name, "left-stored", request->given.stored_by[LEFT]);
    name_text(name, "right-stored", request->given.stored_by[RIGHT]);
    name_text(name, "detect", request->detection ? DETECTIONS[request->detection] : NULL);
    name_text(name, "hot", request->hot_keys);
    name_text(name, "sends",
              request->broadcast_side != SIDES ? BROADCAST_SIDES[request->broadcast_side] : NULL);
    name_text(name, "vector", request->vector);
    name_count(name, "limit", request->memory_limit, request->memory_limit > 0);
    name_count(name, "round", request->schedule.round_bytes, request->schedule.round_bytes > 0);
    name_count(name, "peers", request->schedule.peers_per_call,
               request->schedule.peers_per_call > 0);
    name_count(name, "seed", request->seed, request->seed != DEFAULT_SEED);
}

char *request_name_for(const Request *request, const char *subject, const char *kind,
                       const Strategy *strategy, uint32_t nodes, int threads) {
    Text name = {0};
    text_printf(&name, "%s", subject);
    name_options(request, &name);
    text_printf(&name, "/%s/%s/ranks:%u/threads:%d", kind, strategy->name, nodes, threads);
    /* One word of valid UTF-8, for the tools that match it. */
    bool is_utf8 = span_is_utf8((Span){name.data, name.length});
    for (char *at = name.data; *at; at++) {
        *at =
            (char)((unsigned char)*at <= ' ' || ((unsigned char)*at > '~' && !is_utf8) ? '_' : *at);
    }
    return name.data;
}

char *request_benchmark_name(const Request *request, const Strategy *strategy, uint32_t nodes,
                             int threads) {
    char *workload = request_workload_name(request);
    char *name = request_name_for(request, workload, join_type_names[request->type], strategy,
                                  nodes, threads);
    free(workload);
    return name;
}
