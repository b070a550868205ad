/* A strategy runs once to warm up, then for the timed repetitions, and then once for each thing
 * that would disturb the timer: hardware counters, a query's plans, an output file. Every run is
 * verified. */
#include "harness/run/job_kind.h"

#include "harness/host/host_memory.h"
#include "harness/run/timing.h"
#include "kernels/base/format.h"
#include "kernels/base/messages.h"
#include "kernels/simd/loops.h"
#include "mpi/exec/transfer.h"

#include <inttypes.h>
#include <stdlib.h>

void trial_check(Trial *trial, RunSummary run) {
    trial->latest = run;
    if (run.status == RUN_OK && !answers_are_equal(&run.answer, &trial->measurer->expected)) {
        trial->latest.status = RUN_WRONG;
    }
}

static double run_checked(Trial *trial, PhaseHook *hook, void *hook_context) {
    if (trial_goes_on(trial)) {
        trial_check(trial, trial->job->kind->run(trial, hook, hook_context));
    }
    return trial->latest.seconds;
}

/* Routing depends only on the data and the seed, so this run's traffic is that of all the others,
 * and its messages are too. */
static void warm_up(Trial *trial) {
    const Cluster *cluster = trial->job->cluster;
    progress("%s: warming up", trial->record.strategy);
    uint64_t *bytes_to = memory_new((size_t)cluster->size, sizeof *bytes_to);
    transfer_watch(cluster, bytes_to);
    transfer_start_checks(cluster);
    trial->record.timing.first_seconds = run_checked(trial, NULL, NULL);
    if (!transfer_finish_checks(cluster) && trial->latest.status == RUN_OK) {
        trial->latest.status = RUN_WRONG;
    }
    transfer_watch(cluster, NULL);
    if (trial->latest.status != RUN_DOES_NOT_FIT) {
        trial->record.execution.traffic = traffic_map_gather(cluster, bytes_to);
    }
    free(bytes_to);
}

static double timed_run(void *context) {
    Trial *trial = context;
    progress("%s: repetition %zu", trial->record.strategy, trial->phases[0].count + 1);
    trial->is_timed = true;
    double seconds = run_checked(trial, NULL, NULL);
    trial->is_timed = false;
    for (Phase phase = 0; phase < PHASES; phase++) {
        LIST_ADD(&trial->phases[phase], trial->latest.phase_seconds[phase]);
    }
    return seconds;
}

static void count_events(Trial *trial, RankRecord *own) {
    Counters *counters = counters_start(trial->job->spec.machine.threads);
    uint64_t any = counters != NULL;
    cluster_max(trial->job->cluster, &any, 1);
    if (any) {
        run_checked(trial, counters ? counters_enter : NULL, counters);
    }
    counters_finish(counters, own->counters);
}

static RankRecord describe_process(Trial *trial, uint64_t resident_before) {
    const Pinning *pinning = trial->job->pinning;
    RankRecord own = {.wire_bytes = trial->latest.wire_bytes,
                      .has_wire_bytes = true,
                      .start_rss_bytes = resident_before,
                      .peak_rss_bytes = host_memory_peak()};
    for (int thread = 0; thread < pinning->machine.threads; thread++) {
        LIST_ADD(&own.cpus, (uint64_t)pinning->cpus[thread]);
    }
    for (Phase phase = 0; phase < PHASES; phase++) {
        own.phase_seconds[phase] = samples_take_median(&trial->phases[phase]);
    }
    return own;
}

/* Returns Google Benchmark's report, or NULL. */
static char *run_trial(Trial *trial) {
    const Job *job = trial->job;
    uint64_t resident_before = host_memory_reset_peak();
    warm_up(trial);
    if (trial->latest.status == RUN_DOES_NOT_FIT || trial->error->status != STATUS_OK) {
        return NULL;
    }
    char *report = trial_goes_on(trial)
                       ? timing_repeat(job->cluster, job->pinning, &trial->record,
                                       (int)job->request->repetitions, timed_run, trial)
                       : NULL;
    RankRecord own = describe_process(trial, resident_before);
    if (trial_goes_on(trial)) {
        count_events(trial, &own);
    }
    job->kind->describe(trial, &own);
    schema_gather(job->cluster, &rank_schema, &own, &trial->record.execution.per_rank);
    return report;
}

/* What a run is judged by: the right answer, and the time of a plain copy. */
static void take_references(Job *job, Measurer *measurer, Error *error) {
    if (job->pinning->shares_processors) {
        warn_once("threads outnumber cores, so wall time hides imbalance; row and byte figures "
                  "stay exact");
    }
    if (!measurer->knows_answer) {
        progress("working out the right answer");
        job->kind->expect(job, measurer, error);
        measurer->knows_answer = true;
    }
    if (measurer->copy_seconds == 0 && error->status == STATUS_OK) {
        progress("timing a copy of the tables");
        measurer->copy_seconds = job->kind->time_copy(job);
    }
}

static void record_status(Trial *trial) {
    Benchmark *record = &trial->record;
    record->status = trial->latest.status;
    record->verified = record->status == RUN_OK;
    record->answer = trial->latest.answer;
    record->timing.copy_seconds = trial->measurer->copy_seconds;
    if (record->status == RUN_WRONG) {
        record->expected = trial->measurer->expected;
    }
    if (!record->verified) {
        schema_free(&timing_schema, &record->timing);
    }
}

const Benchmark *measure_strategy(Job *job, Measurer *measurer, const Strategy *strategy,
                                  Result *result, Error *error) {
    job->spec.strategy = strategy;
    Trial trial = {job, measurer, error, .record = job_record(job)};
    trial.record.vector = text_copy(loops->name);
    trial.record.prefetch = text_copy(prefetch_name());
    trial.record.reported = text_copy(measurer->reported);
    trial.record.is_control = measurer->is_control;

    job->kind->begin(&trial);
    if (trial_goes_on(&trial)) {
        take_references(job, measurer, error);
    }
    char *report = trial_goes_on(&trial) ? run_trial(&trial) : NULL;
    record_status(&trial);
    job->kind->end(&trial);
    return result_add(error->status == STATUS_OK ? result : NULL, &trial.record, report);
}

static Status refuse_wrong(const Benchmark *record, Error *error) {
    const AnswerRecord *got = &record->answer, *right = &record->expected;
    if (benchmark_had_bad_message(record)) {
        return error_set(error, STATUS_WRONG,
                         "the exchange %s failed verification: it lost or changed a message of %s",
                         record->exchange, record->strategy);
    }
    const char *local_join = record->local_join ? record->local_join : "";
    const char *with = *local_join ? " with the local join " : "";
    if (got->checksum == right->checksum && got->output_rows == right->output_rows) {
        return error_set(
            error, STATUS_WRONG,
            "%s%s%s gave a wrong result: the right rows came out with the wrong payloads",
            record->strategy, with, local_join);
    }
    return error_set(error, STATUS_WRONG,
                     "%s%s%s gave a wrong result: expected %s rows with checksum %016" PRIx64
                     ", got %s rows with checksum %016" PRIx64,
                     record->strategy, with, local_join, format_count(right->output_rows).text,
                     right->checksum, format_count(got->output_rows).text, got->checksum);
}

Status measure_verdict(const Result *result, bool tolerant, Error *error) {
    const Benchmark *unfit = NULL; /* the one that came closest */
    bool any_fits = false;
    for (size_t i = 0; result && i < result->benchmarks.count; i++) {
        const Benchmark *record = result->benchmarks.items[i];
        if (benchmark_is_wrong_on_purpose(record)) {
            continue;
        }
        if (record->status == RUN_WRONG) {
            return refuse_wrong(record, error);
        }
        any_fits |= record->strategy && record->status == RUN_OK;
        if (benchmark_was_refused(record) &&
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
