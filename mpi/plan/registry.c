#include "mpi/plan/registry.h"

#include "kernels/base/parse.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

/* Names stand unquoted in lists of options, in benchmarks' names and in suites. */
static bool is_valid_name(const char *name) {
    return name && *name && strlen(name) < MOST_NAME_BYTES &&
           name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")] == '\0';
}

static const char *fault_of_entry(const Entries *entries, const char *name, bool has_function) {
    if (!is_valid_name(name)) {
        return "a name is 1 to 31 small letters, digits and hyphens";
    }
    if (strcmp(name, "all") == 0 || parse_choice("", name, entries->names, &(Error){0}) >= 0) {
        return "the name is taken";
    }
    if (entries->count == MOST_REGISTERED) {
        return "there are 64 already";
    }
    return has_function ? NULL : "it has no function";
}

static skewbench_status enter(Registry *registry, Entries *entries, const char *name,
                              const void *item, const char *fault) {
    if (fault) {
        error_set(&registry->error, STATUS_BAD_INPUT, "cannot register '%s': %s", name ? name : "",
                  fault);
        return SKEWBENCH_BAD_INPUT;
    }
    entries->names[entries->count] = name;
    entries->items[entries->count++] = item;
    return SKEWBENCH_OK;
}

static const char *fault_of_strategy(const Strategy *strategy) {
    for (size_t i = 0; i < strategy_parameter_count(strategy); i++) {
        const Parameter *parameter = &strategy->parameters[i];
        if (!is_valid_name(parameter->name)) {
            return "a parameter's name is 1 to 31 small letters, digits and hyphens";
        }
        if (!(parameter->least <= parameter->most) || isinf(parameter->value) ||
            parameter->value < parameter->least || parameter->value > parameter->most) {
            return "a parameter's default is not between its least and its most";
        }
    }
    return strategy_detection_exists(strategy) ? NULL : "it asks for unknown statistics";
}

skewbench_status skewbench_register_strategy(Registry *registry, const Strategy *strategy) {
    const char *fault = fault_of_entry(&registry->strategies, strategy->name, strategy->plan);
    return enter(registry, &registry->strategies, strategy->name, strategy,
                 fault ? fault : fault_of_strategy(strategy));
}

skewbench_status skewbench_register_exchange(Registry *registry,
                                             const skewbench_exchange *exchange) {
    return enter(registry, &registry->exchanges, exchange->name, exchange,
                 fault_of_entry(&registry->exchanges, exchange->name, exchange->move));
}

skewbench_status skewbench_register_local_join(Registry *registry,
                                               const skewbench_local_join *join) {
    return enter(registry, &registry->local_joins, join->name, join,
                 fault_of_entry(&registry->local_joins, join->name, join->join));
}

void registry_open(Registry *registry) {
    *registry = (Registry){0};
    for (size_t i = 0; i < STRATEGIES; i++) {
        skewbench_register_strategy(registry, strategies[i]);
    }
    for (Transport transport = TRANSPORT_ALLTOALLV; transport < TRANSPORTS; transport++) {
        enter(registry, &registry->exchanges, transport_names[transport], NULL, NULL);
    }
    enter(registry, &registry->local_joins, "hash", NULL, NULL);
}

static void read_value(const char *strategy, Parameter *parameter, const char *text, Error *error) {
    char *suffix = NULL;
    double value = strtod(text, &suffix);
    uint64_t scale = parse_suffix(suffix);
    value = value * (double)scale + 0; /* adding 0 turns -0 into 0 */
    if (suffix == text || !scale || !isfinite(value) || value < parameter->least ||
        value > parameter->most || (parameter->is_whole && value != floor(value))) {
        error_set(error, STATUS_BAD_INPUT, "%s:%s takes a %snumber from %.15g to %.15g, not '%s'",
                  strategy, parameter->name, parameter->is_whole ? "whole " : "", parameter->least,
                  parameter->most, text);
    }
    parameter->value = value;
}

/* `settings` is what follows the name's colon, or NULL. */
static void read_settings(Strategy *strategy, char *settings, Error *error) {
    const char *names[SKEWBENCH_MOST_PARAMETERS + 1] = {0};
    bool is_given[SKEWBENCH_MOST_PARAMETERS] = {0};
    for (size_t i = 0; i < strategy_parameter_count(strategy); i++) {
        names[i] = strategy->parameters[i].name;
    }
    if (settings && !names[0]) {
        error_set(error, STATUS_BAD_INPUT, "%s has no parameters", strategy->name);
    }
    for (char *value; (value = strsep(&settings, ":"));) {
        int number = parse_choice("parameter", strsep(&value, "="), names, error);
        if (number < 0) {
            return;
        }
        if (is_given[number]) {
            error_set(error, STATUS_BAD_INPUT, "%s:%s is given twice; give it once", strategy->name,
                      names[number]);
        }
        is_given[number] = true;
        read_value(strategy->name, &strategy->parameters[number], value ? value : "", error);
    }
}

static void name_settings(TunedStrategy *tuned, const Strategy *defaults) {
    char *end = stpcpy(tuned->name, defaults->name);
    for (size_t i = 0; i < strategy_parameter_count(defaults); i++) {
        const Parameter *parameter = &tuned->strategy.parameters[i];
        if (!isnan(parameter->value) && parameter->value != defaults->parameters[i].value) {
            end += snprintf(end, (size_t)(tuned->name + sizeof tuned->name - end), ":%s=%.15g",
                            parameter->name, parameter->value);
        }
    }
    tuned->strategy.name = tuned->name;
}

Status registry_strategy(const Registry *registry, const char *text, TunedStrategy *tuned,
                         Error *error) {
    char *name = memory_printf("%s", text);
    char *settings = name;
    int number =
        parse_choice("strategy", strsep(&settings, ":"), registry->strategies.names, error);
    if (number >= 0) {
        const Strategy *defaults = registry->strategies.items[number];
        /* A program that calls the library may have a locale with a decimal comma. */
        locale_t before = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
        tuned->strategy = *defaults;
        read_settings(&tuned->strategy, settings, error);
        name_settings(tuned, defaults);
        freelocale(uselocale(before));
    }
    free(name);
    return error->status;
}
