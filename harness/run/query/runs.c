/* How a query is verified and measured. Its fragments run in turn, and their times add up. A
 * strategy's first run also hands each fragment's rows over, from which the later ones are loaded.
 */
#include "harness/run/query/query.h"

#include "harness/host/host_memory.h"
#include "harness/run/timing.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>

typedef struct {
    ExpectedOfQuery expected;
    Samples operator_seconds[MAX_OPERATORS]; /* of the timed runs */
} FragmentTrial;

typedef struct {
    FragmentRun *runs; /* these two are for each fragment */
    FragmentTrial *trials;
    size_t prepared; /* how many are ready for this strategy */
    size_t reached;  /* by the latest run, which stops after one that fails */
    size_t paged;    /* the one that holds the memory */
} QueryRuns;

/* Each join is planned when its inputs are known, so nothing can be planned beforehand. */
static void begin(Trial *trial) {
    size_t count = trial->job->loaded.fragment_count;
    QueryRuns *query = trial->state = memory_new(1, sizeof *query);
    query->runs = memory_new(count, sizeof *query->runs);
    query->trials = memory_new(count, sizeof *query->trials);
}

static ExpectedOfQuery verify(const Job *job, const Fragment *fragment, Error *error) {
    return verify_query(job->cluster, fragment->query, fragment->tables,
                        host_memory_share(job->cluster), error);
}

static void expect(Job *job, Measurer *measurer, Error *error) {
    measurer->first_fragment = verify(job, job->loaded.fragments, error);
}

/* To copy_time, the stored columns are blocks like any others. Returns 0 while some are missing. */
static double time_copy(const Job *job) {
    if (!loaded_query_last(&job->loaded)->prepared) {
        return 0;
    }
    Table tables[SIDES] = {{.format.has_tuples = true}, {.format.has_tuples = true}};
    LIST(TupleBlock) columns = {0};
    for (size_t scan = 0; scan < job->loaded.fragment_count * MAX_OPERATORS; scan++) {
        const BaseTable *table =
            &job->loaded.fragments[scan / MAX_OPERATORS].tables[scan % MAX_OPERATORS];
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

static bool prepare_next(Trial *trial) {
    QueryRuns *query = trial->state;
    size_t index = query->prepared++;
    Fragment *fragment = &trial->job->loaded.fragments[index];
    if (query_job_prepare(trial->job, fragment, trial->error) == STATUS_OK) {
        query->trials[index].expected =
            index ? verify(trial->job, fragment, trial->error) : trial->measurer->first_fragment;
    }
    return trial->error->status == STATUS_OK;
}

/* Returns whether it gave the right answer. */
static bool run_fragment(Trial *trial, size_t index, QueryHooks hooks, bool hands_over) {
    const Job *job = trial->job;
    QueryRuns *query = trial->state;
    const Fragment *fragment = &job->loaded.fragments[index];
    QueryRun *run = &query->runs[index].run;
    QueryAnswer expected = query->trials[index].expected.answer;
    hooks.keeps_rows = hands_over && query_result_is_wanted(job, trial->measurer, fragment,
                                                            expected, trial->error);
    query_take_pages(fragment->prepared, job->loaded.fragments[query->paged].prepared);
    query->paged = index;
    query_run_free(run);
    *run = query_run(fragment->prepared, &job->spec, &hooks, trial->error);
    bool is_right = run->status == STATUS_OK && run->answer.rows == expected.rows &&
                    run->answer.checksum == expected.checksum;
    if (is_right && hooks.keeps_rows) {
        query_result_hand_over(job, trial->measurer, fragment, run, trial->error);
    }
    return is_right && trial->error->status == STATUS_OK;
}

/* Of the first `count` fragments. Its answer is the last one's, which then becomes the one that is
 * expected: the run went on only if those before were right. */
static RunSummary summarize(Trial *trial, size_t count) {
    const QueryRuns *query = trial->state;
    RunSummary summary = {.status = RUN_OK};
    AnswerRecord *expected = &trial->measurer->expected;
    for (size_t index = 0; index < count; index++) {
        const QueryRun *run = &query->runs[index].run;
        summary.status = run->status == STATUS_NO_MEMORY ? RUN_DOES_NOT_FIT : RUN_OK;
        summary.answer = (AnswerRecord){run->answer.rows, .checksum = run->answer.checksum};
        *expected = (AnswerRecord){query->trials[index].expected.answer.rows,
                                   .checksum = query->trials[index].expected.answer.checksum};
        summary.seconds += run->seconds;
        summary.wire_bytes += run->wire_bytes;
        for (Phase phase = 0; phase < PHASES; phase++) {
            summary.phase_seconds[phase] += run->phase_seconds[phase];
        }
    }
    return summary;
}

static RunSummary run(Trial *trial, PhaseHook *hook, void *hook_context) {
    const LoadedQuery *loaded = &trial->job->loaded;
    QueryRuns *query = trial->state;
    bool is_first = query->prepared == 0, goes_on = true;
    for (query->reached = 0; goes_on && query->reached < loaded->fragment_count;) {
        if (is_first && !prepare_next(trial)) {
            break;
        }
        size_t index = query->reached++;
        goes_on = run_fragment(trial, index, (QueryHooks){.hook = hook, hook_context},
                               is_first && query->reached < loaded->fragment_count);
        for (size_t number = 0;
             trial->is_timed && number < loaded->fragments[index].query->operator_count; number++) {
            LIST_ADD(&query->trials[index].operator_seconds[number],
                     query->runs[index].run.works[number].seconds);
        }
    }
    return summarize(trial, query->reached);
}

/* Collective. */
static void gather_works(const Job *job, QueryRuns *query, size_t index) {
    size_t operators = job->loaded.fragments[index].query->operator_count;
    OperatorWork *works = query->runs[index].run.works;
    for (size_t number = 0; number < operators; number++) {
        works[number].seconds = samples_take_median(&query->trials[index].operator_seconds[number]);
    }
    query->runs[index].works =
        cluster_gather_all(job->cluster, works, operators * sizeof *works).data;
}

/* The plans and the heavy values take time to collect, so they get a run of their own. A wrong
 * strategy gets one too, since its plan shows where it went wrong. */
static void describe(Trial *trial, RankRecord *own) {
    const Job *job = trial->job;
    QueryRuns *query = trial->state;
    for (size_t index = 0; index < query->reached && trial->error->status == STATUS_OK; index++) {
        gather_works(job, query, index);
        bool was_right = trial_goes_on(trial);
        if (!run_fragment(trial, index, query_describing_hooks(job, &query->runs[index]),
                          was_right && index + 1 == query->reached) &&
            was_right) {
            trial_check(trial, summarize(trial, index + 1));
        }
    }
    if (trial->error->status != STATUS_OK) {
        return;
    }
    query_record_node(own, job, query->runs, query->reached, (uint32_t)job->cluster->rank);
    query_record_operators(&trial->record, job, query->runs, query->reached);
    if (trial->measurer->copy_seconds == 0) {
        trial->measurer->copy_seconds = time_copy(job);
    }
}

static uint64_t sufficient_limit(const Job *job, const QueryRuns *query) {
    uint64_t bytes = 0;
    for (size_t index = 0; index < query->reached; index++) {
        bytes = max_u64(bytes, query->runs[index].run.needed_bytes);
        bytes = max_u64(bytes, query_sufficient_limit(job->loaded.fragments[index].prepared,
                                                      query->trials[index].expected.operator_rows,
                                                      job->spec.machine.threads));
    }
    return bytes;
}

static void end(Trial *trial) {
    const Job *job = trial->job;
    QueryRuns *query = trial->state;
    Benchmark *record = &trial->record;
    if (record->verified) {
        record->answer.output_rows = trial->measurer->final.rows;
        record->answer.checksum = trial->measurer->final.checksum;
    } else if (record->status == RUN_DOES_NOT_FIT) {
        record->needed_bytes = sufficient_limit(job, query);
    }
    query_drop_pages(job->loaded.fragments[query->paged].prepared);
    for (size_t index = 0; index < job->loaded.fragment_count; index++) {
        for (size_t number = 0; number < MAX_OPERATORS; number++) {
            free(query->trials[index].operator_seconds[number].items);
        }
    }
    fragment_runs_free(query->runs, job->loaded.fragment_count);
    free(query->trials);
    free(query);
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
    .predict = query_job_predict,
    .close = query_job_close,
};
