/* The part of request.h that is for predictions. */
#include "harness/options/request/parts.h"
#include "harness/results/samples.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>

enum { MOST_VALUES = 64, MOST_GIGABITS = 100000 };

/* Slower than any link, and keeps every time finite. */
static const double LEAST_GIGABITS = 1e-6;

static bool names_a_query(int argc, char **argv) {
    bool names = false;
    for (int i = 1; i < argc; i++) {
        Span option = {argv[i], strcspn(argv[i], "=")};
        names |= span_equals(option, "--query") || span_equals(option, "--sql");
    }
    return names;
}

void request_add_predict_options(Request *request, Options *options, int argc, char **argv) {
    static const char *const methods[] = {"exact", "modelled", "auto", NULL};
    const Option list[] = {
        {"nodes", "N,N", "the datanodes to predict for; a list gives time against nodes",
         OPTION_TEXT, .target = &request->given.nodes},
        {"link-rate", "GBIT,GBIT",
         "a host's link in Gbit/s, each way (default: the machine's, or 10)", OPTION_TEXT,
         .target = &request->given.link_rates},
        {"method", "HOW", "{} (default): every row is routed, unless that takes about 2 GiB",
         OPTION_CHOICE, &request->method, .choices = methods},
        /* Taken so that a run's command line can be predicted as it is. */
        {"repetitions", "N", NULL, OPTION_COUNT, &request->repetitions, 1, .max = UINT32_MAX},
    };
    const Option link[] = {
        {"link-latency", "MICROSECONDS", "of a small message (default: the machine's, or 10)",
         OPTION_NUMBER, &request->target.microseconds, .max = 1000000},
        {"ranks-per-host", "N", "nodes that share a host's link (default: the machine's, or 1)",
         OPTION_COUNT, &request->target.ranks_per_host, 1, .max = MAX_NODES},
        {"oversubscription", "R",
         "of the fabric; 1 is full bisection (default: measured, or typical)", OPTION_NUMBER,
         &request->target.oversubscription, 1, .max = 1000},
        {"memory-bandwidth", "GB", "a host's, in GB/s (default: the machine's, or 300)",
         OPTION_NUMBER, &request->target.memory_bandwidth, 1, .max = 1000000},
    };
    options_add(options, TOPIC_COMMON, list, LENGTH(list));
    options_add(options, TOPIC_TUNING, link, LENGTH(link));
    request_add_schedule_options(request, options);
    if (names_a_query(argc, argv)) {
        options_add(options, TOPIC_COMMON,
                    &(Option){"query", "NAME", "a built-in query", OPTION_TEXT,
                              .target = &request->query.name},
                    1);
        request_add_query_options(request, options);
    } else {
        request_add_join_options(request, options);
        statistics_options_add(options, &request->statistics);
    }
}

/* Keeps the values rising, and each of them once. */
static void insert_value(Samples *values, double value) {
    size_t at = 0;
    while (at < values->count && values->items[at] < value) {
        at++;
    }
    if (at == values->count || values->items[at] != value) {
        LIST_ADD(values, value);
        memmove(values->items + at + 1, values->items + at,
                (values->count - 1 - at) * sizeof value);
        values->items[at] = value;
    }
}

/* Reads each value between the commas as `item` would be read. */
static Samples read_values(Option item, const char *text, Error *error) {
    Samples values = {0};
    Strings words = csv_split(text);
    if (words.count == 0 || words.count > MOST_VALUES) {
        error_set(error, STATUS_BAD_INPUT, "%s takes from 1 to %d values", item.name, MOST_VALUES);
    }
    for (size_t i = 0; i < words.count && error->status == STATUS_OK; i++) {
        uint64_t count = 0;
        double number = 0;
        item.target = item.kind == OPTION_COUNT ? (void *)&count : &number;
        options_read_value(&item, words.items[i], error);
        insert_value(&values, item.kind == OPTION_COUNT ? (double)count : number);
    }
    strings_free(&words);
    return values;
}

static Samples read_link_rates(const char *text, Error *error) {
    if (!text) {
        return samples_copy(&(double){-1}, 1);
    }
    Samples rates = read_values(
        (Option){"--link-rate", .kind = OPTION_NUMBER, .max = MOST_GIGABITS}, text, error);
    if (rates.count && rates.items[0] < LEAST_GIGABITS) {
        error_set(error, STATUS_BAD_INPUT, "--link-rate is in Gbit/s, and must be at least %f",
                  LEAST_GIGABITS);
    }
    return rates;
}

static Status list_cases(Request *request, Error *error) {
    Samples nodes = read_values((Option){"--nodes", .kind = OPTION_COUNT, .min = 1, MAX_NODES},
                                request->given.nodes, error);
    Samples rates = read_link_rates(request->given.link_rates, error);
    if (nodes.count > 1 && request_reads_stream(request)) {
        error_set(error, STATUS_BAD_INPUT,
                  "the files are read again for each number of nodes, so a list of --nodes takes "
                  "neither standard input nor a pipe");
    }
    for (size_t n = 0; n < nodes.count && error->status == STATUS_OK; n++) {
        for (size_t s = 0; s < request->strategy_count; s++) {
            for (size_t r = 0; r < rates.count; r++) {
                LIST_ADD_IN(&request->region, &request->cases,
                            (PredictedCase){(uint32_t)nodes.items[n], request->strategies[s],
                                            rates.items[r]});
            }
        }
    }
    request->has_lists = nodes.count > 1 || rates.count > 1;
    free(nodes.items);
    free(rates.items);
    return error->status;
}

Status request_resolve_prediction(Request *request, const Options *options, Error *error) {
    if (request_resolve(request, options, error) != STATUS_OK) {
        return error->status;
    }
    if (!request->given.nodes) {
        return error_set(error, STATUS_BAD_INPUT, "predict needs --nodes N");
    }
    for (size_t i = 0; i < request->strategy_count; i++) {
        if (strategy_is_control(request->strategies[i])) {
            return error_set(error, STATUS_BAD_INPUT,
                             "naive-broadcast is wrong on purpose, and only a real run shows how");
        }
    }
    return list_cases(request, error);
}
