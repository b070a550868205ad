/* The part of request.h that declares the options. */
#include "harness/host/pinning.h"
#include "harness/options/request/parts.h"
#include "kernels/base/numbers.h"

const char *const style_names[] = {"sparse", "dense", "strided", "sorted", NULL};
const char *const detection_names[] = {"sample", "exact", "gaussdb", NULL};
const char *const broadcast_side_names[] = {"left", "right", "smaller", NULL};
const char *const width_options[SIDES + 1] = {"left-width", "right-width", "width"};

Request request_new(void) {
    Request request = {.query.scale = -1,
                       .seed = DEFAULT_SEED,
                       .repetitions = 5,
                       .method = METHOD_BY_SIZE,
                       .target = target_options_new(),
                       .broadcast_side = SIDES,
                       .given = {.rows = {NOT_GIVEN, NOT_GIVEN},
                                 .type = -1,
                                 .style = -1,
                                 .exchange = -1,
                                 .local_join = -1}};
    for (Knob knob = 0; knob < KNOBS; knob++) {
        request.given.knobs[knob] = -1;
    }
    return request;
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

static void add_seed_option(Request *request, Options *options) {
    options_add(options, TOPIC_COMMON,
                &(Option){"seed", "N", "seeds the data and the sample (default 1)", OPTION_COUNT,
                          &request->seed, .max = INT64_MAX},
                1);
}

void request_add_workload_options(Request *request, Options *options) {
    const Option list[] = {
        {"left-rows", "N",
         "rows in a workload's left table, or in the table whose most frequent\nkeys a histogram "
         "lists; takes K M G and Ki Mi Gi",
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
         OPTION_CHOICE, &request->given.style, .choices = style_names},
    };
    options_add(options, TOPIC_WORKLOAD, list, LENGTH(list));
    add_seed_option(request, options);
    options->operand_help = "Workloads: {}";
    options->operand_choices = workload_names(KNOBS);
}

static void add_table_options(Request *request, Options *options) {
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
         OPTION_CHOICE, &request->key_type, .choices = key_type_names},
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
    options_add(options, TOPIC_TABLES, list, LENGTH(list));
    file_flags_add(options, "", &request->given.common);
    file_flags_add(options, "left-", &request->given.sides[LEFT]);
    file_flags_add(options, "right-", &request->given.sides[RIGHT]);
}

static void add_strategy_options(Request *request, Options *options) {
    const Option list[] = {
        {"memory-limit", "SIZE", "working memory per rank (default: its share of what is free)",
         OPTION_COUNT, &request->memory_limit, 1, .max = INT64_MAX},
        {"threads", "N", "threads per rank (default: its share of the cores)", OPTION_COUNT,
         &request->threads, 1, .max = MAX_THREADS},
        {"machine", "FILE", "predict times, and plan auto, with calibrate's file", OPTION_TEXT,
         .target = &request->target.path},
    };
    const Option tuning[] = {
        {"detect", "HOW", "find hot keys by sample (default), exact counts, or gaussdb's rule",
         OPTION_CHOICE, &request->detection, .choices = detection_names},
        {"broadcast-side", "SIDE", "what broadcast sends: left, right or smaller (default)",
         OPTION_CHOICE, &request->broadcast_side, .choices = broadcast_side_names},
    };
    request_add_strategy_option(request, options);
    options_add(options, TOPIC_COMMON, list, LENGTH(list));
    options_add(options, TOPIC_TUNING, tuning, LENGTH(tuning));

    database_options_add(options, &request->database);
    database_options_add_settings(options, &request->database);
}

void request_add_join_options(Request *request, Options *options) {
    const Option list[] = {
        {"type", "TYPE", "{}", OPTION_CHOICE, &request->given.type, .choices = join_type_names},
    };
    const Option tuning[] = {
        {"hot-keys", "V,V", "take these keys as hot", OPTION_TEXT, .target = &request->hot_keys},
    };
    options_add(options, TOPIC_COMMON, list, LENGTH(list));
    options_add(options, TOPIC_TUNING, tuning, LENGTH(tuning));
    add_strategy_options(request, options);
    request_add_workload_options(request, options);
    add_table_options(request, options);
}

void request_add_scale_option(Request *request, Options *options) {
    enum { MOST_SCALE = 1000000 };
    options_add(options, TOPIC_COMMON,
                &(Option){"scale", "F", "multiplies the rows of a built-in query (default 1)",
                          OPTION_NUMBER, &request->query.scale, .max = MOST_SCALE},
                1);
}

void request_add_query_options(Request *request, Options *options) {
    request->is_query = true;
    request_add_scale_option(request, options);
    static const char *const styles[] = {[KEYS_SPARSE] = "sparse", [KEYS_DENSE] = "dense", NULL};
    options_add(options, TOPIC_COMMON,
                &(Option){"keys", "STYLE",
                          "a built-in query's keys: dense (default), or sparse (over 64 bits)",
                          OPTION_CHOICE, &request->given.style, .choices = styles},
                1);
    add_seed_option(request, options);
    add_strategy_options(request, options);
    sql_options_add(options, &request->query.sql);
    options->operand_help = "Built-in queries: {}";
    options->operand_choices = builtin_query_names();
}

Option exchange_option(int *choice) {
    return (Option){
        "exchange",
        "NAME",
        "how rows travel: {}\n(default: the first within a host, the second between hosts)",
        OPTION_CHOICE,
        choice,
        .choices = plugins_registry()->exchanges.names};
}

void request_add_schedule_options(Request *request, Options *options) {
    const Option list[] = {
        exchange_option(&request->given.exchange),
        {"round-size", "SIZE", "the most that a rank sends in one round of the exchange",
         OPTION_COUNT, &request->schedule.round_bytes, 1, .max = GIB},
        {"peers-per-call", "N", "ranks addressed by one MPI_Alltoallv or MPI_Ialltoallv",
         OPTION_COUNT, &request->schedule.peers_per_call, 1, .max = MAX_NODES},
    };
    options_add(options, TOPIC_TUNING, list, LENGTH(list));
}

void request_add_run_options(Request *request, Options *options) {
    const Option list[] = {
        {"repetitions", "N", "timed runs after one warm-up (default 5)", OPTION_COUNT,
         &request->repetitions, 1, .max = 100000},
    };
    const Option tuning[] = {
        {"vector", "SET", "portable, avx2 or avx512 (default: the best there is)", OPTION_TEXT,
         .target = &request->vector},
    };
    options_add(options, TOPIC_COMMON, list, LENGTH(list));
    options_add(options, TOPIC_TUNING, tuning, LENGTH(tuning));
    options_add(options, TOPIC_TUNING,
                &(Option){"local-join", "NAME", "{} (default: the last; plug-ins add to these)",
                          OPTION_CHOICE, &request->given.local_join,
                          .choices = plugins_registry()->local_joins.names},
                !request->is_query);
    request_add_schedule_options(request, options);
}
