#include "mpi/model/predict.h"
#include "harness/advise/joins/diagnose.h"
#include "harness/cli/commands.h"
#include "harness/cli/job_command.h"
#include "harness/cli/messages.h"
#include "harness/cli/predict_options.h"
#include "harness/host/host_memory.h"
#include "harness/measure/plan_record.h"
#include "harness/report/terminal/format.h"
#include "kernels/base/numbers.h"
#include "mpi/model/needed_limit.h"

#include <stdlib.h>

static const char USAGE[] =
    "Usage: skewbench predict --nodes N WORKLOAD [options]\n"
    "       skewbench predict --nodes N --left FILE --left-key COLS "
    "--right FILE --right-key COLS\n"
    "       skewbench predict --nodes N --query NAME, or --sql FILE --table NAME=PATH...\n\n"
    "Works out each node's rows, bytes and memory under each strategy, in "
    "one process.\n"
    "For a query's options, add --query or --sql to --help.\n" REQUEST_HELP;

typedef struct {
    JobCommand common;
    PredictOptions predicted;
} PredictCommand;

static void predict_strategy(const JobCommand *command, const KeyCounts *counts,
                             const Strategy *strategy, Error *error) {
    const Job *job = &command->job;
    const Table *tables = job->dataset.tables;
    JoinSpec spec = job->spec;
    spec.strategy = strategy;
    progress("predicting %s", strategy->name);
    Meter meter = meter_start(NULL, NULL);
    Plan plan = strategy_plan(job->cluster, tables, &spec, &meter);
    if (plan_check(&plan, strategy->name, error) != STATUS_OK) {
        plan_free(&plan);
        return;
    }
    Budget budget = budget_of(&spec, &plan);
    Work *works = predict_work(tables, counts, &spec, &plan);
    Benchmark record = job_record(job, strategy, &plan);
    record.predicted = true;
    record.memory_limit = job->request->memory_limit;
    Execution *execution = &record.execution;
    record_plan(execution, job, &spec, &plan, &budget);
    record_detection(execution, job, &spec, &plan);
    uint64_t needed = budget.fits ? 0 : needed_limit(job->cluster, tables, spec);
    for (uint32_t node = 0; node < plan.nodes; node++) {
        /* A join that cannot run within the limit is shown with the memory that it needs. */
        works[node].peak_bytes = budget.fits ? works[node].peak_bytes : needed;
        works[node].passes = budget.fits ? works[node].passes : 1;
        LIST_ADD(&execution->per_rank, record_of_work(&works[node]));
        record.answer.output_rows += works[node].output_rows;
    }
    record_totals(execution, job, works);
    record_join_time(execution, &job->target, works, &plan, &budget);
    free(works);
    plan_free(&plan);
    job_command_show(command, result_add(command->recorder.result, &record, NULL));
}

static void predict_all(const JobCommand *command, Error *error) {
    const Job *job = &command->job;
    Result *result = command->recorder.result;
    uint64_t needed = key_counts_bytes(job->dataset.tables);
    bool is_modelled = job->dataset.tables[LEFT].model;
    if (command->request.method == (is_modelled ? METHOD_EXACT : METHOD_MODELLED)) {
        error_set(error, STATUS_BAD_INPUT,
                  is_modelled
                      ? "--method exact needs the tables' rows, or their histograms"
                      : "--method modelled needs a workload, or a histogram with --count-column");
        return;
    }
    if (needed > host_memory_share(job->cluster)) {
        error_set(error, STATUS_NO_MEMORY,
                  "counting the keys does not fit in memory: it needs %s besides the tables",
                  format_bytes(needed).text);
        return;
    }
    progress("counting the keys");
    KeyCounts counts = key_counts_take(job->dataset.tables);
    if (counts.pairs > 0x1p62) {
        error_set(error, STATUS_BAD_INPUT,
                  "the join has about %.1e rows, which is past the limit of 2^62", counts.pairs);
    }
    for (size_t i = 0; i < command->request.strategy_count && error->status == STATUS_OK; i++) {
        predict_strategy(command, &counts, command->request.strategies[i], error);
    }
    if (command->request.on_files && error->status == STATUS_OK) {
        diagnose_join(job, (uint64_t)counts.pairs, result);
    }
    key_counts_free(&counts);
}

static void run(const Cluster *cluster, PredictCommand *command, Error *error) {
    JobCommand *common = &command->common;
    if (job_command_open(common, cluster, (uint32_t)command->predicted.nodes, error) == STATUS_OK) {
        predict_all(common, error);
    }
    job_command_finish(common, cluster, error);
    job_command_close(common);
}

/* A query has options of its own, some under the same names. */
static bool names_a_query(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        size_t length = strcspn(argv[i], "=");
        if (span_equals((Span){argv[i], length}, "--query") ||
            span_equals((Span){argv[i], length}, "--sql")) {
            return true;
        }
    }
    return false;
}

Status command_predict(const Cluster *cluster, int argc, char **argv, Error *error) {
    if (names_a_query(argc, argv)) {
        return command_predict_query(cluster, argc, argv, error);
    }
    PredictCommand command = {.common = {.request = request_new(), .recorder.predicts = true}};
    Request *request = &command.common.request;
    Options options = {.usage = USAGE};
    const Option own[] = {
        {"brief", NULL, "print the comparison without the plans", OPTION_FLAG,
         .target = &command.common.brief},
    };
    predict_options_add(&command.predicted, request, &options);
    options_add(&options, "", own, LENGTH(own));
    request_add_plan_options(request, &options);
    recorder_add_option(&command.common.recorder, &options);
    request_add_workload_options(request, &options);
    request_add_table_options(request, &options);
    if (options_parse(&options, argc, argv, true, error) == STATUS_OK && !options.help_wanted &&
        request_resolve(request, &options, error) == STATUS_OK &&
        predict_options_check(&command.predicted, request, error) == STATUS_OK) {
        run(cluster, &command, error);
    }
    request_free(request);
    return error->status;
}
