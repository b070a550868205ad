/* Predicts a query's fragments in turn. Each starts from the rows that the earlier ones left. */
#include "harness/run/query/query.h"

#include "harness/host/host_memory.h"
#include "kernels/base/format.h"
#include "kernels/base/numbers.h"

/* The times of a prediction's own run mean nothing, and are left out. */
static OperatorWork *works_by_node(const Job *job, const Query *query, const QueryRun *run) {
    OperatorWork *works = memory_new(job->nodes * query->operator_count, sizeof *works);
    for (uint32_t node = 0; node < job->nodes; node++) {
        for (size_t number = 0; number < query->operator_count; number++) {
            works[node * query->operator_count + number].work = query_work(run, number, node)->work;
        }
    }
    return works;
}

static QueryRun predict_or_fail(const Job *job, const Fragment *fragment, const QueryHooks *hooks,
                                Error *error) {
    uint64_t own_bytes = host_memory_to_reserve(job->cluster);
    QueryRun run = query_predict(fragment->prepared, &job->spec, own_bytes, hooks, error);
    if (run.status == STATUS_NO_MEMORY) {
        error_set(error, STATUS_NO_MEMORY,
                  "the prediction does not fit in memory: it makes every operator's rows in this "
                  "process, which takes over %s besides the tables, and %s is free",
                  format_bytes(run.needed_bytes).text, format_bytes(own_bytes).text);
    }
    return run;
}

/* Only a first run shows whether there is room to keep the rows. */
static void predict_fragment(const Job *job, Measurer *measurer, const Fragment *fragment,
                             FragmentRun *described, Error *error) {
    QueryHooks hooks = query_describing_hooks(job, described);
    described->run = predict_or_fail(job, fragment, &hooks, error);
    described->works = works_by_node(job, fragment->query, &described->run);
    if (error->status == STATUS_OK &&
        query_result_is_wanted(job, measurer, fragment, described->run.answer, error)) {
        QueryRun run = predict_or_fail(job, fragment, &(QueryHooks){.keeps_rows = true}, error);
        if (error->status == STATUS_OK) {
            query_result_hand_over(job, measurer, fragment, &run, error);
        }
        query_run_free(&run);
    }
    query_drop_pages(fragment->prepared);
}

Status query_job_predict(Job *job, Measurer *measurer, Benchmark *record, Error *error) {
    size_t count = job->loaded.fragment_count;
    FragmentRun *runs = memory_new(count, sizeof *runs);
    uint64_t needed_limit = 0;
    for (size_t index = 0; index < count && error->status == STATUS_OK; index++) {
        Fragment *fragment = &job->loaded.fragments[index];
        if (query_job_prepare(job, fragment, error) == STATUS_OK) {
            predict_fragment(job, measurer, fragment, &runs[index], error);
            needed_limit = max_u64(needed_limit, runs[index].run.needed_limit);
        }
    }
    if (error->status == STATUS_OK) {
        for (uint32_t node = 0; node < job->nodes; node++) {
            RankRecord rank = {0};
            query_record_node(&rank, job, runs, count, node);
            LIST_ADD(&record->execution.per_rank, rank);
        }
        query_record_operators(record, job, runs, count);
        record->answer.output_rows = measurer->final.rows;
    }
    if (needed_limit) {
        benchmark_predict_unfit(record, needed_limit);
    }
    fragment_runs_free(runs, count);
    return error->status;
}
