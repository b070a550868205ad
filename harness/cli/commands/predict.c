#include "mpi/model/predict.h"
#include "harness/advise/diagnose.h"
#include "harness/cli/commands.h"
#include "harness/cli/messages.h"
#include "harness/host/host_memory.h"
#include "harness/measure/calibrate.h"
#include "harness/measure/plan_record.h"
#include "harness/report/terminal/format.h"
#include "harness/report/terminal/print_join.h"
#include "harness/results/recorder.h"
#include "harness/results/result_file.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>

static const char USAGE[] = "Usage: skewbench predict --nodes N WORKLOAD [options]\n"
                            "       skewbench predict --nodes N --left FILE --left-key COLS "
                            "--right FILE --right-key COLS\n\n"
                            "Works out each node's rows, bytes and memory under each strategy, in "
                            "one process.\n" REQUEST_HELP;

typedef struct {
    Request request;
    Recorder recorder;
    uint64_t nodes;
    double gigabits;
    bool brief;
} PredictCommand;

static json_t *predict_strategy(const Job *job, const KeyCounts *counts, const Strategy *strategy) {
    const Table *tables = job->dataset.tables;
    JoinSpec spec = job->spec;
    spec.strategy = strategy;
    progress("predicting %s", strategy->name);
    Meter meter = meter_start(NULL, NULL);
    Plan plan = strategy_plan(job->cluster, tables, &spec, &meter);
    NodeLoad *loads = predict_loads(tables, counts, &spec, &plan);
    json_t *record = job_record(job, strategy);
    json_object_set_new(record, "predicted", json_true());
    if (job->request->memory_limit) {
        set_count(record, "memory_limit", job->request->memory_limit);
    }
    record_set_plan(record, job, &spec, &plan, 1);
    uint64_t output_rows = 0;
    for (uint32_t node = 0; node < plan.nodes; node++) {
        json_array_append_new(member_or_new(record, "per_rank", json_array),
                              record_of_load(&loads[node]));
        output_rows += loads[node].output_rows;
    }
    set_count(record, "output_rows", output_rows);
    set_number(record, "load_ratio", join_load_ratio(loads, plan.nodes, tables));
    free(loads);
    plan_free(&plan);
    return record;
}

static void predict_all(const PredictCommand *command, const Job *job, Error *error) {
    const Recorder *recorder = &command->recorder;
    uint64_t needed = predict_counts_bytes(job->dataset.tables);
    if (needed > host_memory_share(job->cluster)) {
        error_set(error, STATUS_NO_MEMORY,
                  "counting the keys does not fit in memory: it needs %s besides the tables",
                  format_bytes(needed).text);
        return;
    }
    progress("counting the keys");
    KeyCounts counts = predict_count_keys(job->dataset.tables);
    if (counts.pairs > 0x1p62) {
        error_set(error, STATUS_BAD_INPUT,
                  "the join has about %.1e rows, which is past the limit of 2^62", counts.pairs);
    }
    for (size_t i = 0; i < command->request.strategy_count && error->status == STATUS_OK; i++) {
        const json_t *record =
            result_add(recorder->result, "joins",
                       predict_strategy(job, &counts, command->request.strategies[i]), NULL);
        if (recorder->prints) {
            if (i == 0) {
                print_join_heading(record);
            }
            print_join_row(record);
        }
    }
    if (command->request.on_files && error->status == STATUS_OK) {
        diagnose_join(job, (uint64_t)counts.pairs, recorder->result);
    }
    predict_free_counts(&counts);
}

static void run(const Cluster *cluster, PredictCommand *command, Error *error) {
    const Request *request = &command->request;
    Recorder *recorder = &command->recorder;
    request_claim_inputs(request, &recorder->claims);
    Pinning pinning = pinning_open();
    Job job = {0};
    if (recorder_open(recorder, cluster, &pinning, error) == STATUS_OK &&
        job_open(&job, cluster, &pinning, request, (uint32_t)command->nodes, error) == STATUS_OK) {
        job.spec.speeds = calibrate_nominal_speeds(command->gigabits, job.spec.machine.threads);
        predict_all(command, &job, error);
    }
    if (recorder_finish(recorder, cluster, error) == STATUS_OK && recorder->prints) {
        print_join_details(recorder->result, command->brief);
    }
    job_close(&job);
    pinning_close(&pinning);
    recorder_close(recorder);
}

static Status check(const PredictCommand *command, Error *error) {
    if (command->nodes == 0) {
        return error_set(error, STATUS_BAD_INPUT, "predict needs --nodes N");
    }
    if (command->gigabits <= 0) {
        return error_set(error, STATUS_BAD_INPUT, "--link-rate must be above 0");
    }
    for (size_t i = 0; i < command->request.strategy_count; i++) {
        if (command->request.strategies[i] == &strategy_naive_broadcast) {
            return error_set(error, STATUS_BAD_INPUT,
                             "naive-broadcast is wrong on purpose, and only a real join shows how");
        }
    }
    return STATUS_OK;
}

Status command_predict(const Cluster *cluster, int argc, char **argv, Error *error) {
    PredictCommand command = {.request = request_new(), .gigabits = 10};
    Options options = {.usage = USAGE};
    const Option own[] = {
        {"nodes", "N", "the datanodes to predict for", OPTION_COUNT, &command.nodes, 1,
         .max = MAX_NODES},
        {"link-rate", "GBIT", "the network that auto plans for, in Gbit/s (default 10)",
         OPTION_NUMBER, &command.gigabits, .max = 100000},
        {"brief", NULL, "print the comparison without the plans", OPTION_FLAG,
         .target = &command.brief},
        /* Taken so that a join's command line can be predicted as it is. */
        {"repetitions", "N", NULL, OPTION_COUNT, &command.request.repetitions, 1,
         .max = UINT32_MAX},
    };
    options_add(&options, "", own, LENGTH(own));
    request_add_plan_options(&command.request, &options);
    recorder_add_option(&command.recorder, &options);
    request_add_workload_options(&command.request, &options);
    request_add_table_options(&command.request, &options);
    if (options_parse(&options, argc, argv, true, error) == STATUS_OK && !options.help_wanted &&
        request_resolve(&command.request, &options, error) == STATUS_OK &&
        check(&command, error) == STATUS_OK) {
        run(cluster, &command, error);
    }
    request_free(&command.request);
    return error->status;
}
