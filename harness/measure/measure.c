#include "harness/measure/measure.h"

#include "harness/cli/messages.h"
#include "harness/host/counters.h"
#include "harness/host/host_memory.h"
#include "harness/measure/calibrate.h"
#include "harness/measure/output_rows.h"
#include "harness/measure/plan_record.h"
#include "harness/measure/timing.h"
#include "harness/report/terminal/format.h"
#include "harness/results/result_file.h"
#include "harness/results/samples.h"

#include <inttypes.h>
#include <omp.h>
#include <stdlib.h>

/* One strategy's runs. */
typedef struct {
    const Measurer *measurer;
    JoinSpec spec;
    JoinMemory memory;
    JoinRun run; /* the latest, or the first that was wrong */
    bool is_wrong;
    Samples seconds, phases[PHASES];
} Trial;

static JoinRun run_checked(void *context, const JoinTaps *taps) {
    Trial *trial = context;
    const Job *job = trial->measurer->job;
    JoinRun run = join_run(job->cluster, job->dataset.tables, &trial->spec, &trial->memory, taps);
    if (!trial->is_wrong) {
        Answer expected = trial->measurer->expected.answer;
        trial->run = run;
        trial->is_wrong =
            run.answer.rows != expected.rows || run.answer.checksum != expected.checksum;
    }
    return run;
}

static double timed_run(void *context) {
    Trial *trial = context;
    progress("%s: repetition %zu", trial->spec.strategy->name, trial->seconds.count + 1);
    JoinRun run = run_checked(trial, &(JoinTaps){0});
    samples_add(&trial->seconds, run.seconds);
    for (Phase phase = 0; phase < PHASES; phase++) {
        samples_add(&trial->phases[phase], run.phase_seconds[phase]);
    }
    return run.seconds;
}

/* Reading counters at every change of phase takes time, so they get a run of their own. */
static json_t *counted_run(Trial *trial) {
    Counters *counters = counters_start(trial->spec.machine.threads);
    uint64_t any = counters != NULL;
    cluster_max(trial->measurer->job->cluster, &any, 1);
    if (any) {
        run_checked(
            trial, &(JoinTaps){.hook = counters ? counters_enter : NULL, .hook_context = counters});
    }
    return counters_finish(counters);
}

static json_t *describe_rank(Trial *trial, uint64_t resident_before) {
    const Pinning *pinning = trial->measurer->job->pinning;
    json_t *own = record_of_load(&trial->run.load);
    set_count(own, "peak_rss_bytes", host_memory_peak());
    set_count(own, "start_rss_bytes", resident_before);
    for (int thread = 0; thread < pinning->machine.threads; thread++) {
        json_array_append_new(member_or_new(own, "cpus", json_array),
                              json_integer(pinning->cpus[thread]));
    }
    if (!trial->is_wrong) {
        for (Phase phase = 0; phase < PHASES; phase++) {
            set_number(member_or_new(own, "phase_seconds", json_object), phase_names[phase],
                       samples_median(&trial->phases[phase]));
        }
        json_object_set_new(own, "counters", counted_run(trial));
    }
    return own;
}

static void set_answer(json_t *object, Answer answer) {
    set_count(object, "output_rows", answer.rows);
    json_object_set_new(object, "checksum", json_sprintf("%016" PRIx64, answer.checksum));
}

static void set_outcome(json_t *record, const Trial *trial) {
    const Job *job = trial->measurer->job;
    NodeLoad *loads = cluster_gather_all(job->cluster, &trial->run.load, sizeof(NodeLoad)).data;
    set_number(record, "load_ratio",
               join_load_ratio(loads, (uint32_t)job->cluster->size, job->dataset.tables));
    free(loads);
    set_answer(record, trial->run.answer);
    json_object_set_new(record, "verified", json_boolean(!trial->is_wrong));
    if (trial->is_wrong) {
        set_text(record, "status", "wrong");
        set_answer(member_or_new(record, "expected", json_object),
                   trial->measurer->expected.answer);
        return;
    }
    for (size_t i = 0; i < trial->seconds.count; i++) {
        json_array_append_new(member_or_new(record, "seconds", json_array),
                              json_real(trial->seconds.values[i]));
    }
    set_number(record, "copy_seconds", trial->measurer->copy_seconds);
}

/* Returns Google Benchmark's report, or NULL. */
static json_t *run_trial(Trial *trial, const Sizing *sizing, json_t *record, Error *error) {
    const Job *job = trial->measurer->job;
    json_t *report = NULL;
    uint64_t resident_before = host_memory_reset_peak();
    join_memory_open(&trial->memory, sizing);
    progress("%s: warming up", trial->spec.strategy->name);
    run_checked(trial, &(JoinTaps){0});
    if (!trial->is_wrong) {
        report = timing_repeat(job->cluster, text_at(record, "name"),
                               (int)job->request->repetitions, timed_run, trial);
    }
    json_object_set_new(record, "per_rank",
                        json_gather(job->cluster, describe_rank(trial, resident_before)));
    if (!trial->is_wrong && trial->measurer->output_path) {
        progress("writing %s", trial->measurer->output_path);
        output_rows_write(job->cluster, trial->measurer->output_path, run_checked, trial, error);
    }
    join_memory_close(&trial->memory);
    set_outcome(record, trial);
    free(trial->seconds.values);
    for (Phase phase = 0; phase < PHASES; phase++) {
        free(trial->phases[phase].values);
    }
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

static void calibrate(Measurer *measurer) {
    const Job *job = measurer->job;
    if (job->pinning->shares_processors) {
        warn_once("threads outnumber cores, so wall time hides imbalance; row and byte figures "
                  "stay exact");
    }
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

json_t *measure_strategy(Measurer *measurer, const Strategy *strategy, json_t *result,
                         Error *error) {
    Job *job = measurer->job;
    Trial trial = {.measurer = measurer, .spec = job->spec};
    trial.spec.strategy = strategy;
    if (strategy == &strategy_auto) {
        trial.spec.speeds = calibrate_speeds(job->cluster, &job->spec);
    }
    /* This plan is only described and sized. Every run makes its own, inside the timer. */
    Meter meter = meter_start(NULL, NULL);
    Plan plan = strategy_plan(job->cluster, job->dataset.tables, &trial.spec, &meter);
    double start = omp_get_wtime();
    Sizing sizing = sizing_check(job->cluster, job->dataset.tables, &trial.spec, &plan);
    double sizing_seconds = omp_get_wtime() - start;
    json_t *record = job_record(job, strategy);
    json_t *report = NULL;
    set_text(record, "vector", loops->name);
    set_count(record, "memory_limit", job->spec.memory_limit);
    set_number(record, "sizing_seconds", sizing_seconds);
    if (!measurer->is_repeating) {
        record_set_plan(record, job, &trial.spec, &plan, sizing.fits ? sizing.passes : 1);
    }
    plan_free(&plan);
    if (sizing.fits) {
        calibrate(measurer);
        report = run_trial(&trial, &sizing, record, error);
    } else {
        set_text(record, "status", "does-not-fit");
        json_object_set_new(record, "verified", json_false());
        set_count(record, "needed_bytes", sizing.needed_bytes);
    }
    if (result) {
        return result_add(result, "joins", record, report);
    }
    json_decref(record);
    return NULL;
}

Status measure_verdict(const json_t *result, bool tolerant, Error *error) {
    const json_t *records = json_object_get(result, "joins");
    const json_t *unfit = NULL;
    bool any_fits = false;
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        const json_t *expected = json_object_get(record, "expected");
        if (text_at_is(record, "status", "wrong")) {
            return error_set(
                error, STATUS_WRONG,
                "%s gave a wrong result: expected %s rows with checksum %s, got %s rows with "
                "checksum %s",
                text_at(record, "strategy"), format_count(count_at(expected, "output_rows")).text,
                text_at(expected, "checksum"), format_count(count_at(record, "output_rows")).text,
                text_at(record, "checksum"));
        }
        bool fits = text_at_is(record, "status", "ok");
        any_fits |= fits;
        unfit =
            !fits && (!unfit || count_at(record, "needed_bytes") < count_at(unfit, "needed_bytes"))
                ? record
                : unfit;
    }
    if (unfit && !(tolerant && any_fits)) {
        uint64_t needed = count_at(unfit, "needed_bytes");
        return error_set(error, STATUS_NO_MEMORY,
                         "%s does not fit in memory: it needs %s (%" PRIu64
                         " bytes) on its fullest rank, and the limit is %s",
                         text_at(unfit, "strategy"), format_bytes(needed).text, needed,
                         format_bytes(count_at(unfit, "memory_limit")).text);
    }
    return STATUS_OK;
}
