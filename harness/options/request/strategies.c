/* The part of request.h that names strategies and their parameters. */
#include "harness/options/request/parts.h"
#include "kernels/base/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static void print_parameters(const Strategy *strategy) {
    for (size_t i = 0; i < strategy_parameter_count(strategy); i++) {
        const Parameter *parameter = &strategy->parameters[i];
        char *name = memory_printf("%s:%s", strategy->name, parameter->name);
        Text help = {0};
        text_printf(&help, "%s", parameter->help ? parameter->help : "a number");
        if (!isnan(parameter->value)) {
            text_printf(&help, " (default %.15g)", parameter->value);
        }
        options_print_entry(name, NULL, help.data, NULL);
        free(help.data);
        free(name);
    }
}

static void end_help(void) {
    const Entries *entries = &plugins_registry()->strategies;
    puts("\nParameters, as in --strategy flow:threshold=0.0001:sample=4Ki,balanced:");
    for (size_t i = 0; i < entries->count; i++) {
        print_parameters(entries->items[i]);
    }
}

void request_add_strategy_option(Request *request, Options *options) {
    options_add(options, TOPIC_COMMON,
                &(Option){"strategy", "A,B",
                          "{}, all (the default: every one that gives the right rows); each takes "
                          "the parameters below",
                          OPTION_TEXT, &request->given.strategies,
                          .choices = plugins_registry()->strategies.names},
                1);
    options->end_help = end_help;
}

static void add_strategy(Request *request, const char *text, Error *error) {
    TunedStrategy *tuned = region_new(&request->region, sizeof *tuned);
    if (registry_strategy(plugins_registry(), text, tuned, error) != STATUS_OK) {
        return;
    }
    for (size_t i = 0; i < request->strategy_count; i++) {
        if (strcmp(request->strategies[i]->name, tuned->name) == 0) {
            return;
        }
    }
    request->strategies =
        region_grow(&request->region, request->strategies, request->strategy_count,
                    &request->strategy_capacity, sizeof(Strategy *));
    request->strategies[request->strategy_count++] = &tuned->strategy;
}

static void add_all(Request *request, Error *error) {
    const Entries *entries = &plugins_registry()->strategies;
    request->all_strategies = true;
    for (size_t i = 0; i < entries->count; i++) {
        if (!strategy_is_control(entries->items[i])) {
            add_strategy(request, entries->names[i], error);
        }
    }
}

Status request_resolve_strategies(Request *request, Error *error) {
    Strings given = csv_split(request->given.strategies ? request->given.strategies : "all");
    for (size_t i = 0; i < max_u64(given.count, 1); i++) {
        const char *text = given.count ? given.items[i] : "";
        if (strcasecmp(text, "all") == 0) {
            add_all(request, error);
        } else {
            add_strategy(request, text, error);
        }
    }
    strings_free(&given);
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
