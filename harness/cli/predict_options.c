#include "harness/cli/predict_options.h"

#include "kernels/base/numbers.h"

void predict_options_add(PredictOptions *predicted, Request *request, Options *options) {
    static const char *const methods[] = {"exact", "modelled", "auto", NULL};
    const Option list[] = {
        {"nodes", "N", "the datanodes to predict for", OPTION_COUNT, &predicted->nodes, 1,
         .max = MAX_NODES},
        {"link-rate", "GBIT", "a host's link in Gbit/s, each way (default: the machine's, or 10)",
         OPTION_NUMBER, &request->target.gigabits, .max = 100000},
        {"method", "HOW", "{} (default): every row is routed, unless that takes about 2 GiB",
         OPTION_CHOICE, &request->method, .choices = methods},
        /* Taken so that a run's command line can be predicted as it is. */
        {"repetitions", "N", NULL, OPTION_COUNT, &request->repetitions, 1, .max = UINT32_MAX},
    };
    options_add(options, "", list, LENGTH(list));
    target_add_link_options(&request->target, options);
}

Status predict_options_check(const PredictOptions *predicted, const Request *request,
                             Error *error) {
    if (predicted->nodes == 0) {
        return error_set(error, STATUS_BAD_INPUT, "predict needs --nodes N");
    }
    if (request->target.gigabits == 0) {
        return error_set(error, STATUS_BAD_INPUT, "--link-rate must be above 0");
    }
    for (size_t i = 0; i < request->strategy_count; i++) {
        if (request->strategies[i] == &strategy_naive_broadcast) {
            return error_set(error, STATUS_BAD_INPUT,
                             "naive-broadcast is wrong on purpose, and only a real run shows how");
        }
    }
    return STATUS_OK;
}
