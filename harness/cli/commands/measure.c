/* The commands `join` and `query`. */
#include "harness/advise/diagnose.h"
#include "harness/cli/commands.h"
#include "harness/host/whole_file.h"
#include "harness/report/report.h"
#include "harness/results/figures.h"
#include "harness/results/file_kinds.h"
#include "harness/run/run.h"
#include "kernels/base/numbers.h"

static const char JOIN_USAGE[] =
    "Usage: skewbench join WORKLOAD [options]\n"
    "       skewbench join --left FILE --left-key COLS --right FILE --right-key COLS [options]\n\n"
    "Runs a join under each strategy, verifies it, and compares time, balance and "
    "memory.\n" REQUEST_HELP;

static const char QUERY_USAGE[] =
    "Usage: skewbench query NAME [options]\n"
    "       skewbench query --sql FILE --table NAME=PATH... [options]\n\n"
    "Runs a query of joins and aggregates under each strategy, verifies it, and shows its plan\n"
    "with each operator's rows, bytes, time and memory.\n";

enum { FORMULAS_GUARD, FORMULAS_KEEP };

typedef struct {
    Request request;
    Recorder recorder;
    Measurer measurer;
    bool brief, prints_lines;
    int formulas;
} MeasureCommand;

/* A query's rows are written by the first rank, and a join's by all, which must all see the file.
 */
static Status claim_output_rows(MeasureCommand *command, const Cluster *cluster, Error *error) {
    const char *path = command->measurer.output_path;
    bool is_query = command->request.is_query;
    if (cluster->rank == 0) {
        claim_output(&command->recorder.claims, path,
                     is_query ? &kind_query_rows : &kind_joined_rows, error);
    }
    command->measurer.keeps_formulas = command->formulas == FORMULAS_KEEP;
    command->measurer.writes_parquet = span_matches_any(span_of(path), "*.parquet|*.parq");
    if (command->measurer.writes_parquet && (!is_query || whole_file_is_stream(path))) {
        error_set(error, STATUS_BAD_INPUT, "cannot write %s: %s", path,
                  is_query ? "Parquet goes to a regular file" : "a join's rows are written as CSV");
    }
    command->recorder.prints &= strcmp(path, "-") != 0;
    if (cluster_agree(cluster, error) == STATUS_OK && !is_query) {
        SharedFile trial;
        shared_file_open(cluster, &trial, path, error);
        shared_file_close(cluster, &trial, &(Error){.status = STATUS_BAD_INPUT});
    }
    return error->status;
}

static Status claim_files(MeasureCommand *command, const Cluster *cluster, const Pinning *pinning,
                          Error *error) {
    if (cluster->rank == 0) {
        request_claim_inputs(&command->request, &command->recorder.claims);
    }
    if (recorder_open(&command->recorder, cluster, pinning, error) == STATUS_OK &&
        command->measurer.output_path) {
        claim_output_rows(command, cluster, error);
    }
    return error->status;
}

static void measure_all(MeasureCommand *command, Job *job, Error *error) {
    const Recorder *recorder = &command->recorder;
    for (size_t i = 0; i < command->request.strategy_count && error->status == STATUS_OK; i++) {
        const Benchmark *record = measure_strategy(
            job, &command->measurer, command->request.strategies[i], recorder->result, error);
        if (recorder->prints && record) {
            print_job_row(record, i == 0);
        }
        if (error->status == STATUS_OK) {
            recorder_save(recorder, job->cluster, error);
        }
    }
    if (command->measurer.knows_answer && error->status == STATUS_OK) {
        diagnose_job(job, recorder->result);
    }
}

static Status run(const Cluster *cluster, MeasureCommand *command, Error *error) {
    Recorder *recorder = &command->recorder;
    Pinning pinning = pinning_open();
    Job job = {0};
    if (claim_files(command, cluster, &pinning, error) == STATUS_OK &&
        job_open(&job, cluster, &pinning, &command->request, 0, error) == STATUS_OK) {
        measure_all(command, &job, error);
    }
    if (recorder_finish(recorder, cluster, error) == STATUS_OK) {
        if (recorder->prints) {
            print_job_details(recorder->result, command->brief);
        }
        if (recorder->prints && command->prints_lines) {
            figures_print_lines(recorder->result);
        }
        measure_verdict(recorder->result, command->request.all_strategies, error);
    }
    job_close(&job);
    pinning_close(&pinning);
    recorder_close(recorder);
    return cluster_agree(cluster, error);
}

static Status parse_and_run(const Cluster *cluster, bool is_query, int argc, char **argv,
                            Error *error) {
    MeasureCommand command = {.request = request_new()};
    Request *request = &command.request;
    Options options = {.usage = is_query ? QUERY_USAGE : JOIN_USAGE, .region = &request->region};
    const Option own[] = {
        {"output", "FILE",
         is_query ? "write one strategy's result as CSV, or as Parquet to FILE.parquet\n(default "
                    "strategy: auto)"
                  : "write one strategy's rows as CSV (default strategy: auto)",
         OPTION_TEXT, .target = &command.measurer.output_path},
        {"brief", NULL, "print the comparison without the plans", OPTION_FLAG,
         .target = &command.brief},
        {"result-lines", NULL, "end with a RESULT line for each strategy, as suite does",
         OPTION_FLAG, .target = &command.prints_lines},
    };
    (is_query ? request_add_query_options : request_add_join_options)(request, &options);
    request_add_run_options(request, &options);
    recorder_add_option(&command.recorder, &options);
    options_add(&options, TOPIC_COMMON, own, LENGTH(own));
    static const char *const formulas[] = {"guard", "keep", NULL};
    options_add(&options, TOPIC_COMMON,
                &(Option){"formulas", "WHAT",
                          "guard (default) puts a ' before texts that a spreadsheet would "
                          "run;\nkeep writes CSV exactly",
                          OPTION_CHOICE, &command.formulas, .choices = formulas},
                is_query);
    plugins_add_option(&options);
    options_parse(&options, argc, argv, cluster->rank == 0, error);
    if (cluster_agree(cluster, error) == STATUS_OK && !options.help_wanted &&
        request_resolve(request, &options, error) == STATUS_OK &&
        (!command.measurer.output_path ||
         request_pick_output_strategy(request, error) == STATUS_OK)) {
        run(cluster, &command, error);
    }
    region_free(&request->region);
    return error->status;
}

Status command_join(const Cluster *cluster, int argc, char **argv, Error *error) {
    return parse_and_run(cluster, false, argc, argv, error);
}

Status command_query(const Cluster *cluster, int argc, char **argv, Error *error) {
    return parse_and_run(cluster, true, argc, argv, error);
}
