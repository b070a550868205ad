/* How a query is verified, run and predicted. */
#include "harness/run/query/query.h"

#include "harness/host/host_memory.h"
#include "harness/run/timing.h"
#include "kernels/base/format.h"
#include "kernels/base/numbers.h"
#include "mpi/verify/verify_query.h"

#include <stdlib.h>

typedef struct {
    QueryRun run;                            /* the latest */
    Samples operator_seconds[MAX_OPERATORS]; /* of the timed runs */
    ShownPlans plans;
} QueryRuns;

/* Each join is planned when its inputs are known, so nothing can be planned beforehand. */
static void begin(Trial *trial) {
    trial->state = memory_new(1, sizeof(QueryRuns));
}

static void expect(Job *job, Measurer *measurer, Error *error) {
    ExpectedOfQuery expected = verify_query(job->cluster, job->loaded.query, job->loaded.tables,
                                            host_memory_share(job->cluster), error);
    measurer->expected = (AnswerRecord){expected.answer.rows, .checksum = expected.answer.checksum};
    memcpy(measurer->operator_rows, expected.operator_rows, sizeof expected.operator_rows);
}

/* To copy_time, the stored columns are blocks like any others. */
static double time_copy(const Job *job) {
    Table tables[SIDES] = {{.format.has_tuples = true}, {.format.has_tuples = true}};
    LIST(TupleBlock) columns = {0};
    for (const BaseTable *table = job->loaded.tables; table < job->loaded.tables + MAX_OPERATORS;
         table++) {
        for (size_t i = 0; i < table->scan.columns.count; i++) {
            LIST_ADD(&columns, (TupleBlock){(char *)table->shards[0].columns[i],
                                            table->shards[0].rows * sizeof(Word), 0});
        }
    }
    tables[LEFT].blocks = columns.items;
    tables[LEFT].block_count = columns.count;
    double seconds = copy_time(job->cluster, tables, &job->spec);
    free(columns.items);
    return seconds;
}

static RunSummary run_with(Trial *trial, const QueryHooks *hooks) {
    QueryRun *run = &((QueryRuns *)trial->state)->run;
    query_run_free(run);
    *run = query_run(trial->job->prepared, &trial->job->spec, hooks, trial->error);
    RunSummary summary = {run->status == STATUS_NO_MEMORY ? RUN_DOES_NOT_FIT : RUN_OK,
                          {run->answer.rows, .checksum = run->answer.checksum},
                          run->seconds,
                          .wire_bytes = run->wire_bytes};
    memcpy(summary.phase_seconds, run->phase_seconds, sizeof run->phase_seconds);
    return summary;
}

static RunSummary run(Trial *trial, PhaseHook *hook, void *hook_context) {
    QueryRuns *query = trial->state;
    RunSummary summary = run_with(trial, &(QueryHooks){.hook = hook, .hook_context = hook_context});
    for (size_t number = 0; trial->is_timed && number < trial->job->loaded.query->operator_count;
         number++) {
        LIST_ADD(&query->operator_seconds[number], query->run.works[number].seconds);
    }
    return summary;
}

/* The plans and the heavy values take time to collect, so they get a run of their own. A wrong
 * strategy gets one too, since its plan shows where it went wrong. */
static void describe(Trial *trial, RankRecord *own) {
    const Job *job = trial->job;
    QueryRuns *query = trial->state;
    size_t operators = job->loaded.query->operator_count;
    for (size_t number = 0; number < operators; number++) {
        query->run.works[number].seconds = samples_take_median(&query->operator_seconds[number]);
    }
    query_record_node(own, job->loaded.query, query->run.works);
    OperatorWork *works =
        cluster_gather_all(job->cluster, query->run.works, operators * sizeof *works).data;

    bool was_right = trial_goes_on(trial);
    QueryHooks hooks = query_describing_hooks(job, &query->plans);
    hooks.keeps_rows = was_right && query_result_is_wanted(job, trial->measurer,
                                                           query->run.answer.rows, trial->error);
    if (trial->error->status == STATUS_OK) {
        RunSummary described = run_with(trial, &hooks);
        if (was_right) {
            trial_check(trial, described);
        }
    }
    if (hooks.keeps_rows && trial_goes_on(trial)) {
        query_result_finish(job, trial->measurer, &query->run, trial->error);
    }
    query_record_operators(&trial->record.execution, job, query->run.facts, &query->plans, works);
    free(works);
}

static void end(Trial *trial) {
    const Job *job = trial->job;
    QueryRuns *query = trial->state;
    Benchmark *record = &trial->record;
    if (record->verified) {
        record->answer.output_rows = trial->measurer->final_rows;
    } else if (record->status == RUN_DOES_NOT_FIT) {
        record->needed_bytes =
            max_u64(query->run.needed_bytes,
                    query_sufficient_limit(job->prepared, trial->measurer->operator_rows,
                                           job->spec.machine.threads));
    }
    query_run_free(&query->run);
    query_drop_pages(job->prepared);
    free(query);
}

/* The times of a prediction's own run mean nothing, and are left out. */
static void record_prediction(Benchmark *record, const Job *job, const QueryRun *run,
                              ShownPlans *plans) {
    const Query *query = job->loaded.query;
    OperatorWork *works = memory_new(job->nodes * query->operator_count, sizeof *works);
    for (uint32_t node = 0; node < job->nodes; node++) {
        OperatorWork *own = works + node * query->operator_count;
        for (size_t number = 0; number < query->operator_count; number++) {
            own[number].work = query_work(run, number, node)->work;
        }
        RankRecord rank = {0};
        query_record_node(&rank, query, own);
        LIST_ADD(&record->execution.per_rank, rank);
    }
    query_record_operators(&record->execution, job, run->facts, plans, works);
    free(works);
}

static Status predict(Job *job, Measurer *measurer, Benchmark *record, Error *error) {
    ShownPlans *plans = memory_new(1, sizeof *plans);
    QueryHooks hooks = query_describing_hooks(job, plans);
    uint64_t own_bytes = host_memory_to_reserve(job->cluster);
    QueryRun run = query_predict(job->prepared, &job->spec, own_bytes, &hooks, error);
    record_prediction(record, job, &run, plans);
    if (run.exceeds_limit) {
        benchmark_predict_unfit(record, run.needed_limit);
    }
    if (run.status == STATUS_OK && query_result_is_wanted(job, measurer, run.answer.rows, error)) {
        query_run_free(&run);
        run = query_predict(job->prepared, &job->spec, own_bytes, &(QueryHooks){.keeps_rows = true},
                            error);
        if (run.status == STATUS_OK) {
            query_result_finish(job, measurer, &run, error);
        }
    }
    if (run.status == STATUS_NO_MEMORY) {
        error_set(error, STATUS_NO_MEMORY,
                  "the prediction does not fit in memory: it makes every operator's rows in this "
                  "process, which takes over %s besides the tables, and %s is free",
                  format_bytes(run.needed_bytes).text, format_bytes(own_bytes).text);
    }
    record->answer.output_rows = measurer->final_rows;
    query_run_free(&run);
    query_drop_pages(job->prepared);
    free(plans);
    return error->status;
}

const JobKind job_kind_query = {
    .open = query_job_open,
    .label = query_record_label,
    .begin = begin,
    .expect = expect,
    .time_copy = time_copy,
    .run = run,
    .describe = describe,
    .end = end,
    .predict = predict,
    .close = query_job_close,
};
