#include "harness/run/measure.h"

#include "harness/host/host_memory.h"
#include "harness/run/copy_time.h"
#include "harness/run/counters.h"
#include "harness/run/output_rows.h"
#include "harness/run/plan_record.h"
#include "harness/run/timing.h"
#include "harness/run/traffic_watch.h"
#include "kernels/base/format.h"
#include "kernels/base/messages.h"
#include "kernels/simd/loops.h"
#include "mpi/model/needed_limit.h"

#include <inttypes.h>
#include <omp.h>
#include <stdlib.h>

/* One strategy's runs. */
typedef struct {
    const Measurer *measurer;
    JoinSpec spec;
    Plan plan; /* only checked and described: every run makes its own, inside the timer */
    Budget budget;
    Depot memory;
    JoinRun run; /* the latest, or the first that was wrong */
    bool is_wrong;
    Samples phases[PHASES];
} Trial;

static JoinRun run_checked(void *context, const JoinTaps *taps) {
    Trial *trial = context;
    const Job *job = trial->measurer->job;
    JoinRun run = join_run(job->cluster, job->dataset.tables, &trial->spec, &trial->memory, taps);
    if (!trial->is_wrong) {
        trial->run = run;
        trial->is_wrong = !answers_equal(run.answer, trial->measurer->expected.answer);
    }
    return run;
}

static double timed_run(void *context) {
    Trial *trial = context;
    progress("%s: repetition %zu", trial->spec.strategy->name, trial->phases[0].count + 1);
    JoinRun run = run_checked(trial, &(JoinTaps){0});
    for (Phase phase = 0; phase < PHASES; phase++) {
        LIST_ADD(&trial->phases[phase], run.phase_seconds[phase]);
    }
    return run.seconds;
}

/* Reading counters at every change of phase takes time, so they get a run of their own. */
static void counted_run(Trial *trial, RankRecord *own) {
    Counters *counters = counters_start(trial->spec.machine.threads);
    uint64_t any = counters != NULL;
    cluster_max(trial->measurer->job->cluster, &any, 1);
    if (any) {
        run_checked(
            trial, &(JoinTaps){.hook = counters ? counters_enter : NULL, .hook_context = counters});
    }
    counters_finish(counters, own->counters);
}

void measure_describe_rank(RankRecord *own, const Pinning *pinning, uint64_t wire_bytes,
                           uint64_t resident_before, Samples phases[PHASES]) {
    own->wire_bytes = wire_bytes;
    own->has_wire_bytes = true;
    own->peak_rss_bytes = host_memory_peak();
    own->start_rss_bytes = resident_before;
    for (int thread = 0; thread < pinning->machine.threads; thread++) {
        LIST_ADD(&own->cpus, (uint64_t)pinning->cpus[thread]);
    }
    for (Phase phase = 0; phase < PHASES; phase++) {
        own->phase_seconds[phase] = samples_take_median(&phases[phase]);
    }
}

static RankRecord describe_rank(Trial *trial, uint64_t resident_before) {
    RankRecord own = record_of_work(&trial->run.work);
    measure_describe_rank(&own, trial->measurer->job->pinning, trial->run.wire_bytes,
                          resident_before, trial->phases);
    if (!trial->is_wrong) {
        counted_run(trial, &own);
    }
    return own;
}

static AnswerRecord record_of_answer(Answer answer) {
    return (AnswerRecord){answer.rows, answer.checksum, answer.payload_checksum};
}

static void record_outcome(Benchmark *record, const Trial *trial) {
    const Job *job = trial->measurer->job;
    Work *works = cluster_gather_all(job->cluster, &trial->run.work, sizeof(Work)).data;
    record_totals(&record->execution, job, works);
    record_join_time(&record->execution, job, works, &trial->plan, &trial->budget);
    free(works);
    record->answer = record_of_answer(trial->run.answer);
    record->verified = !trial->is_wrong;
    record->timing.copy_seconds = trial->measurer->copy_seconds;
    if (trial->is_wrong) {
        record->status = ENDING_WRONG;
        record->expected = record_of_answer(trial->measurer->expected.answer);
        schema_free(&timing_schema, &record->timing); /* a wrong result has no times */
    }
}

/* Returns Google Benchmark's report, or NULL. */
static char *run_trial(Trial *trial, Benchmark *record, Error *error) {
    const Job *job = trial->measurer->job;
    char *report = NULL;
    uint64_t resident_before = host_memory_reset_peak();
    progress("%s: warming up", trial->spec.strategy->name);
    TrafficWatch watch = traffic_watch_start(job->cluster);
    record->timing.first_seconds = run_checked(trial, &(JoinTaps){0}).seconds;
    record->execution.traffic = traffic_watch_finish(watch);
    if (!trial->is_wrong) {
        report = timing_repeat(job->cluster, job->pinning, record, (int)job->request->repetitions,
                               timed_run, trial);
    }
    RankRecord own = describe_rank(trial, resident_before);
    schema_gather(job->cluster, &rank_schema, &own, &record->execution.per_rank);
    if (!trial->is_wrong && trial->measurer->output_path) {
        progress("writing %s", trial->measurer->output_path);
        output_rows_write(job->cluster, trial->measurer->output_path, run_checked, trial, error);
    }
    depot_close(&trial->memory);
    record_outcome(record, trial);
    return report;
}

/* Small tables can make an output that takes hours, and silence would look like a hang. */
static void warn_if_enormous(uint64_t output_rows, const Table tables[SIDES]) {
    enum { MANY_ROWS = 1000000000, TIMES_THE_INPUT = 10 };
    uint64_t input_rows = tables[LEFT].total_rows + tables[RIGHT].total_rows;
    if (output_rows >= MANY_ROWS && output_rows / TIMES_THE_INPUT >= input_rows) {
        warn_once("the output will be enormous: every run produces %s rows. 'skewbench predict' "
                  "gives the load without running the join",
                  format_count(output_rows).text);
    }
}

void measure_warn_if_crowded(const Pinning *pinning) {
    if (pinning->shares_processors) {
        warn_once("threads outnumber cores, so wall time hides imbalance; row and byte figures "
                  "stay exact");
    }
}

static void calibrate(Measurer *measurer) {
    const Job *job = measurer->job;
    measure_warn_if_crowded(job->pinning);
    if (!measurer->knows_answer) {
        progress("working out the right answer");
        measurer->expected = verify_expected(job->cluster, job->dataset.tables, job->spec.type,
                                             job->spec.memory_limit);
        measurer->knows_answer = true;
        warn_if_enormous(measurer->expected.answer.rows, job->dataset.tables);
    }
    if (measurer->copy_seconds == 0) {
        progress("timing a copy of the tables");
        measurer->copy_seconds = calibrate_copy(job->cluster, job->dataset.tables, &job->spec);
    }
}

const Benchmark *measure_strategy(Measurer *measurer, const Strategy *strategy, Result *result,
                                  Error *error) {
    Job *job = measurer->job;
    Trial trial = {.measurer = measurer, .spec = job->spec};
    trial.spec.strategy = strategy;
    Meter meter = meter_start(NULL, NULL);
    Plan *plan = &trial.plan;
    *plan = strategy_plan(job->cluster, job->dataset.tables, &trial.spec, &meter);
    if (plan_check(plan, strategy->name, error) != STATUS_OK) {
        plan_free(plan);
        return NULL;
    }
    double start = omp_get_wtime();
    trial.budget = budget_of(&trial.spec, plan);
    double sizing_seconds = omp_get_wtime() - start;
    Benchmark record = job_record(job, strategy, plan);
    record.vector = text_copy(loops->name);
    record.reported = text_copy(measurer->reported);
    record.memory_limit = job->spec.memory_limit;
    record.sizing_seconds = sizing_seconds;
    record_plan(&record.execution, job, &trial.spec, plan, &trial.budget);
    uint32_t choice = plan->estimate_count ? 1U << plan->chosen : 0;
    if (!measurer->is_repeating || (choice & ~measurer->judged_choices)) {
        measurer->judged_choices |= choice;
        record_detection(&record.execution, job, &trial.spec, plan);
    }
    char *report = NULL;
    if (trial.budget.fits) {
        calibrate(measurer);
        report = run_trial(&trial, &record, error);
    } else {
        record.status = ENDING_DOES_NOT_FIT;
        record.needed_bytes = needed_limit(job->cluster, job->dataset.tables, trial.spec);
    }
    plan_free(plan);
    return result_add(result, &record, report);
}

Status measure_verdict(const Result *result, bool tolerant, Error *error) {
    const Benchmark *unfit = NULL; /* the one that came closest */
    bool any_fits = false;
    for (size_t i = 0; result && i < result->benchmarks.count; i++) {
        const Benchmark *record = result->benchmarks.items[i];
        if (benchmark_is_wrong_on_purpose(record)) {
            continue;
        }
        if (record->status == ENDING_WRONG &&
            record->answer.checksum == record->expected.checksum &&
            record->answer.output_rows == record->expected.output_rows) {
            return error_set(
                error, STATUS_WRONG,
                "%s gave a wrong result: the right rows came out with the wrong payloads",
                record->strategy);
        }
        if (record->status == ENDING_WRONG) {
            return error_set(error, STATUS_WRONG,
                             "%s gave a wrong result: expected %s rows with checksum %016" PRIx64
                             ", got %s rows with checksum %016" PRIx64,
                             record->strategy, format_count(record->expected.output_rows).text,
                             record->expected.checksum,
                             format_count(record->answer.output_rows).text,
                             record->answer.checksum);
        }
        any_fits |= record->strategy && record->status == ENDING_OK;
        if (record->status == ENDING_DOES_NOT_FIT &&
            (!unfit || record->needed_bytes < unfit->needed_bytes)) {
            unfit = record;
        }
    }
    if (unfit && !(tolerant && any_fits)) {
        return error_set(error, STATUS_NO_MEMORY,
                         "%s does not fit in memory: it needs %s (%" PRIu64
                         " bytes) on its fullest rank, and the limit is %s",
                         unfit->strategy, format_bytes(unfit->needed_bytes).text,
                         unfit->needed_bytes, format_bytes(unfit->memory_limit).text);
    }
    return STATUS_OK;
}
