/* How a join is planned, verified and run. */
#include "harness/run/join/join.h"

#include "harness/run/timing.h"
#include "kernels/base/format.h"
#include "kernels/base/messages.h"
#include "mpi/plan/memory/budget.h"
#include "mpi/verify/verify.h"

#include <omp.h>
#include <stdlib.h>

typedef struct {
    SizedPlan planned;
    PageArena memory;
    Work work; /* of the latest run */
} JoinRuns;

Status join_job_plan(const Job *job, SizedPlan *planned, Error *error) {
    Meter meter = meter_start(NULL, NULL);
    planned->plan = strategy_plan(job->cluster, job->dataset.tables, &job->spec, &meter);
    if (strategy_check(job->cluster, &planned->plan, job->spec.strategy, error) == STATUS_OK) {
        double start = omp_get_wtime();
        planned->budget = budget_of(&job->spec, &planned->plan);
        planned->sizing_seconds = omp_get_wtime() - start;
    }
    return error->status;
}

static void begin(Trial *trial) {
    const Job *job = trial->job;
    Measurer *measurer = trial->measurer;
    JoinRuns *join = trial->state = memory_new(1, sizeof *join);
    if (join_job_plan(job, &join->planned, trial->error) != STATUS_OK) {
        return;
    }
    const Plan *plan = &join->planned.plan;
    trial->record.sizing_seconds = join->planned.sizing_seconds;
    join_record_plan(&trial->record, job, &join->planned);
    uint32_t choice = plan->estimate_count ? 1U << plan->chosen : 0;
    if (!measurer->is_repeating || (choice & ~measurer->judged_choices)) {
        measurer->judged_choices |= choice;
        join_record_detection(&trial->record.execution, job, plan);
    }
    if (!join->planned.budget.fits) {
        trial->latest.status = RUN_DOES_NOT_FIT;
        trial->record.needed_bytes = needed_limit(job->cluster, job->dataset.tables, job->spec);
    }
}

static AnswerRecord record_of_answer(Answer answer) {
    return (AnswerRecord){answer.rows, answer.checksum, answer.payload_checksum};
}

/* Small tables can make an output that takes hours, and silence would look like a hang. */
static void warn_if_enormous(uint64_t output_rows, uint64_t input_rows) {
    enum { MANY_ROWS = 1000000000, TIMES_THE_INPUT = 10 };
    if (output_rows >= MANY_ROWS && output_rows / TIMES_THE_INPUT >= input_rows) {
        warn_once("the output will be enormous: every run produces %s rows. 'skewbench predict' "
                  "gives the load without running the join",
                  format_count(output_rows).text);
    }
}

static void expect(Job *job, Measurer *measurer, Error *error) {
    (void)error;
    Expected expected =
        verify_expected(job->cluster, job->dataset.tables, job->spec.type, job->spec.memory_limit);
    measurer->expected = record_of_answer(expected.answer);
    job->pairs = expected.pairs;
    warn_if_enormous(expected.answer.rows, job->input_rows);
}

static double time_copy(const Job *job) {
    return copy_time(job->cluster, job->dataset.tables, &job->spec);
}

static RunSummary run_with(Trial *trial, const JoinHooks *hooks) {
    const Job *job = trial->job;
    JoinRuns *join = trial->state;
    JoinRun run =
        join_run(job->cluster, job->dataset.tables, &job->spec, &join->memory, hooks, trial->error);
    join->work = run.work;
    RunSummary summary = {RUN_OK, record_of_answer(run.answer), run.seconds,
                          .wire_bytes = run.wire_bytes};
    memcpy(summary.phase_seconds, run.phase_seconds, sizeof run.phase_seconds);
    return summary;
}

static RunSummary run(Trial *trial, PhaseHook *hook, void *hook_context) {
    return run_with(trial, &(JoinHooks){.hook = hook, .hook_context = hook_context});
}

static bool run_for_output(void *context, const JoinHooks *hooks) {
    trial_check(context, run_with(context, hooks));
    return trial_goes_on(context);
}

static void describe(Trial *trial, RankRecord *own) {
    const Job *job = trial->job;
    const JoinRuns *join = trial->state;
    const char *path = trial->measurer->output_path;
    if (path && trial_goes_on(trial)) {
        progress("writing %s", path);
        output_rows_write(job->cluster, path, run_for_output, trial, trial->error);
    }
    record_work(own, &join->work);
    Work *works = cluster_gather_all(job->cluster, &join->work, sizeof(Work)).data;
    join_record_totals(&trial->record.execution, job, works, &join->planned);
    free(works);
}

static void end(Trial *trial) {
    JoinRuns *join = trial->state;
    page_arena_close(&join->memory);
    plan_free(&join->planned.plan);
    free(join);
}

const JobKind job_kind_join = {
    .open = join_job_open,
    .label = join_record_label,
    .begin = begin,
    .expect = expect,
    .time_copy = time_copy,
    .run = run,
    .describe = describe,
    .end = end,
    .predict = join_job_predict,
    .close = join_job_close,
};
