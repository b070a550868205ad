#include "harness/run/query_measure.h"

#include "harness/host/host_memory.h"
#include "harness/run/copy_time.h"
#include "harness/run/counters.h"
#include "harness/run/measure.h"
#include "harness/run/query_record.h"
#include "harness/run/timing.h"
#include "harness/run/traffic_watch.h"
#include "kernels/base/format.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"

#include <stdlib.h>

/* One strategy's runs. */
typedef struct {
    QueryMeasurer *measurer;
    JoinSpec spec;
    Error *error;
    Ending ending;
    QueryRun run; /* the latest, or the first that failed */
    Samples phases[PHASES], operator_seconds[MAX_OPERATORS];
} Trial;

static bool goes_on(const Trial *trial) {
    return trial->ending == ENDING_OK && trial->error->status == STATUS_OK;
}

static double run_checked(Trial *trial, const QueryTaps *taps) {
    if (goes_on(trial)) {
        query_run_free(&trial->run);
        trial->run = query_run(trial->measurer->job->prepared, &trial->spec, taps, trial->error);
        QueryAnswer right = trial->measurer->expected.answer;
        bool is_right =
            trial->run.answer.rows == right.rows && trial->run.answer.checksum == right.checksum;
        trial->ending = trial->run.status == STATUS_NO_MEMORY ? ENDING_DOES_NOT_FIT
                        : is_right                            ? ENDING_OK
                                                              : ENDING_WRONG;
    }
    return trial->run.seconds;
}

static double timed_run(void *context) {
    Trial *trial = context;
    progress("%s: repetition %zu", trial->spec.strategy->name, trial->phases[0].count + 1);
    double seconds = run_checked(trial, &(QueryTaps){0});
    for (Phase phase = 0; phase < PHASES; phase++) {
        LIST_ADD(&trial->phases[phase], trial->run.phase_seconds[phase]);
    }
    for (size_t number = 0; number < trial->measurer->job->loaded.query->operator_count; number++) {
        LIST_ADD(&trial->operator_seconds[number], trial->run.works[number].seconds);
    }
    return seconds;
}

static void count_events(Trial *trial, RankRecord *own) {
    Counters *counters = counters_start(trial->spec.machine.threads);
    uint64_t any = counters != NULL;
    cluster_max(trial->measurer->job->cluster, &any, 1);
    if (any) {
        run_checked(trial, &(QueryTaps){.hook = counters ? counters_enter : NULL,
                                        .hook_context = counters});
    }
    counters_finish(counters, own->counters);
}

/* Sets every rank's figures from the latest run, and returns its operators' on all ranks. */
static OperatorWork *record_ranks(Trial *trial, uint64_t resident_before, Execution *execution) {
    const QueryJob *job = trial->measurer->job;
    const Query *query = job->loaded.query;
    for (size_t number = 0; number < query->operator_count; number++) {
        trial->run.works[number].seconds = samples_take_median(&trial->operator_seconds[number]);
    }
    OperatorWork *works =
        cluster_gather_all(job->cluster, trial->run.works, query->operator_count * sizeof *works)
            .data;
    RankRecord own = query_record_of_node(query, trial->run.works);
    measure_describe_rank(&own, job->pinning, trial->run.wire_bytes, resident_before,
                          trial->phases);
    if (goes_on(trial)) {
        count_events(trial, &own);
    }
    schema_gather(job->cluster, &rank_schema, &own, &execution->per_rank);
    return works;
}

/* Whether the next run should keep its rows for the coordinator. */
static bool wants_rows(QueryMeasurer *measurer, uint64_t rows, Error *error) {
    const QueryJob *job = measurer->job;
    if (measurer->has_finished) {
        return false;
    }
    measurer->final_rows = rows;
    if (!measurer->output_path && !job->loaded.must_finish) {
        return false;
    }
    bool can_gather = query_job_can_gather(job, rows);
    if (!can_gather && measurer->output_path) {
        error_set(
            error, STATUS_NO_MEMORY,
            "the result's %s rows do not fit in the first rank's memory, so %s is not written",
            format_count(rows).text, measurer->output_path);
    } else if (!can_gather) {
        warn_once("the result is too large to gather, so its rows are counted before any HAVING or "
                  "LIMIT");
    }
    return can_gather;
}

static void finish(QueryMeasurer *measurer, const QueryRun *run, Error *error) {
    progress("finishing the result");
    measurer->final_rows = query_job_finish(measurer->job, run, measurer->output_path, error);
    measurer->has_finished = true;
}

/* The plans, the traffic and the heavy values take time to collect, so they get a run of their own.
 */
static void describe(Trial *trial, const OperatorWork *works, Execution *execution) {
    QueryMeasurer *measurer = trial->measurer;
    ShownPlans *plans = memory_new(1, sizeof *plans);
    QueryTaps taps = query_describing_taps(measurer->job, plans);
    taps.keeps_rows = goes_on(trial) && wants_rows(measurer, trial->run.answer.rows, trial->error);
    Trial again = {measurer, trial->spec, trial->error, .ending = ENDING_OK};
    TrafficWatch watch = traffic_watch_start(measurer->job->cluster);
    run_checked(&again, &taps);
    execution->traffic = traffic_watch_finish(watch);
    if (taps.keeps_rows && goes_on(&again)) {
        finish(measurer, &again.run, trial->error);
    }
    query_record_operators(execution, measurer->job,
                           again.run.facts ? again.run.facts : trial->run.facts, plans, works);
    if (goes_on(trial) && !goes_on(&again) && again.run.facts) {
        query_run_free(&trial->run);
        trial->run = again.run;
        trial->ending = again.ending;
    } else {
        query_run_free(&again.run);
    }
    free(plans);
}

static void record_ending(Benchmark *record, const Trial *trial) {
    const QueryMeasurer *measurer = trial->measurer;
    record->status = trial->ending;
    record->verified = trial->ending == ENDING_OK;
    record->answer =
        (AnswerRecord){record->verified ? measurer->final_rows : trial->run.answer.rows,
                       .checksum = trial->run.answer.checksum};
    record->timing.copy_seconds = measurer->copy_seconds;
    if (trial->ending == ENDING_WRONG) {
        record->expected = (AnswerRecord){measurer->expected.answer.rows,
                                          .checksum = measurer->expected.answer.checksum};
    } else if (trial->ending == ENDING_DOES_NOT_FIT) {
        record->needed_bytes =
            max_u64(trial->run.needed_bytes,
                    query_ample_limit(measurer->job->prepared, measurer->expected.operator_rows,
                                      trial->spec.machine.threads));
    }
    if (!record->verified) {
        schema_free(&timing_schema, &record->timing);
    }
}

/* Returns Google Benchmark's report, or NULL. */
static char *run_trial(Trial *trial, Benchmark *record) {
    const QueryJob *job = trial->measurer->job;
    char *report = NULL;
    uint64_t resident_before = host_memory_reset_peak();
    progress("%s: warming up", trial->spec.strategy->name);
    record->timing.first_seconds = run_checked(trial, &(QueryTaps){0});
    bool has_run = trial->ending != ENDING_DOES_NOT_FIT && trial->error->status == STATUS_OK;
    if (goes_on(trial)) {
        report = timing_repeat(job->cluster, job->pinning, record, (int)job->request->repetitions,
                               timed_run, trial);
    }
    if (has_run) {
        OperatorWork *works = record_ranks(trial, resident_before, &record->execution);
        describe(trial, works, &record->execution);
        free(works);
    }
    record_ending(record, trial);
    query_run_free(&trial->run);
    query_drop_pages(job->prepared);
    return report;
}

/* To the yardstick, the stored columns are blocks like any others. */
static double time_copy(const QueryJob *job) {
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
    double seconds = calibrate_copy(job->cluster, tables, &job->spec);
    free(columns.items);
    return seconds;
}

const Benchmark *query_measure(QueryMeasurer *measurer, const Strategy *strategy, Result *result,
                               Error *error) {
    const QueryJob *job = measurer->job;
    measure_warn_if_crowded(job->pinning);
    if (!measurer->knows_answer) {
        progress("working out the right answer");
        measurer->expected = verify_query(job->cluster, job->loaded.query, job->loaded.tables,
                                          host_memory_share(job->cluster), error);
        measurer->knows_answer = true;
    }
    if (error->status != STATUS_OK) {
        return NULL;
    }
    measurer->copy_seconds = measurer->copy_seconds > 0 ? measurer->copy_seconds : time_copy(job);
    Trial trial = {measurer, job->spec, error, .ending = ENDING_OK};
    trial.spec.strategy = strategy;
    Benchmark record = query_record(job, strategy);
    record.vector = text_copy(loops->name);
    record.reported = text_copy(measurer->reported);
    record.is_control = measurer->is_control;
    record.memory_limit = job->spec.memory_limit;
    char *report = run_trial(&trial, &record);
    return result_add(error->status == STATUS_OK ? result : NULL, &record, report);
}

/* A prediction's own times mean nothing. */
static void record_prediction(Benchmark *record, const QueryJob *job, const QueryRun *run,
                              ShownPlans *plans) {
    const Query *query = job->loaded.query;
    OperatorWork *works = memory_new(job->nodes * query->operator_count, sizeof *works);
    for (uint32_t node = 0; node < job->nodes; node++) {
        OperatorWork *own = works + node * query->operator_count;
        for (size_t number = 0; number < query->operator_count; number++) {
            own[number].work = query_work(run, number, node)->work;
        }
        LIST_ADD(&record->execution.per_rank, query_record_of_node(query, own));
    }
    query_record_operators(&record->execution, job, run->facts, plans, works);
    record->predicted = true;
    record->modelled = job->loaded.tables->law;
    record->memory_limit = job->request->memory_limit;
    free(works);
}

const Benchmark *query_measure_predicted(QueryMeasurer *measurer, const Strategy *strategy,
                                         Result *result, Error *error) {
    const QueryJob *job = measurer->job;
    JoinSpec spec = job->spec;
    spec.strategy = strategy;
    ShownPlans *plans = memory_new(1, sizeof *plans);
    QueryTaps taps = query_describing_taps(job, plans);
    progress("predicting %s", strategy->name);
    uint64_t own_bytes = host_memory_share(job->cluster);
    QueryRun run = query_predict(job->prepared, &spec, own_bytes, &taps, error);
    Benchmark record = query_record(job, strategy);
    record_prediction(&record, job, &run, plans);
    if (run.status == STATUS_OK && wants_rows(measurer, run.answer.rows, error)) {
        query_run_free(&run);
        run =
            query_predict(job->prepared, &spec, own_bytes, &(QueryTaps){.keeps_rows = true}, error);
        if (run.status == STATUS_OK) {
            finish(measurer, &run, error);
        }
    }
    if (run.status == STATUS_NO_MEMORY) {
        error_set(error, STATUS_NO_MEMORY,
                  "the prediction does not fit in memory: it makes every operator's rows in this "
                  "process, "
                  "which takes over %s besides the tables, and %s is free",
                  format_bytes(run.needed_bytes).text, format_bytes(own_bytes).text);
    }
    record.answer.output_rows = measurer->final_rows;
    query_run_free(&run);
    query_drop_pages(job->prepared);
    free(plans);
    return result_add(error->status == STATUS_OK ? result : NULL, &record, NULL);
}
