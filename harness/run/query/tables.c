/* Generates or reads the tables of a query. */
#include "harness/run/query/query.h"

#include "kernels/base/messages.h"

#include <omp.h>

/* An exact prediction holds every operator's rows too, up to this many times its tables' bytes. */
static const double EXACT_BYTES_PER_BYTE = 6.5;

static Status load_builtin(Job *job, Error *error) {
    BuiltinData data;
    request_builtin_data(job->request, &data, error);
    data.database = &job->request->database.choice;
    uint64_t bytes = builtin_bytes(&data) / (uint64_t)job->cluster->size;
    data.is_modelled = job->predicts && method_is_modelled(job->request->method,
                                                           EXACT_BYTES_PER_BYTE * (double)bytes);
    if (job_check_room(job, data.is_modelled ? 0 : bytes, error) == STATUS_OK) {
        progress("generating the tables of %s", data.builtin->name);
        builtin_load(job->cluster, &data, job->nodes, &job->loaded);
    }
    return error->status;
}

static Status load_sql(Job *job, Error *error) {
    return job->request->method == METHOD_MODELLED
               ? error_set(error, STATUS_BAD_INPUT,
                           "--method modelled is for built-in queries, not --sql")
               : sql_options_load(job->cluster, &job->request->query.sql,
                                  &job->request->database.choice, job->predicts ? job->nodes : 0,
                                  &job->loaded, error);
}

static void place_near_threads(const Pinning *pinning, const BaseTable *table) {
    for (size_t column = 0; table->shards && column < table->scan.columns.count; column++) {
        numa_place_shares(pinning, table->shards[0].columns[column], table->shards[0].rows,
                          sizeof(Word));
    }
}

Status query_job_prepare(Job *job, Fragment *fragment, Error *error) {
    const LoadedQuery *loaded = &job->loaded;
    if (fragment->reads_fragments) {
        fragment_unload(fragment);
        loaded->source->load(loaded->context, (size_t)(fragment - loaded->fragments), error);
    }
    if (error->status != STATUS_OK || fragment->prepared ||
        query_check(fragment->query, error) != STATUS_OK) {
        return error->status;
    }
    for (size_t scan = 0; scan < fragment->query->operator_count && !job->predicts; scan++) {
        place_near_threads(job->pinning, &fragment->tables[scan]);
    }
    fragment->prepared = query_prepare(job->cluster, fragment->query, fragment->tables);
    return STATUS_OK;
}

Status query_job_open(Job *job, Error *error) {
    /* A prediction runs the operators, and so needs the threads that they are sized for. */
    if (job->calibration.speeds.machine.threads != job->pinning->machine.threads) {
        pinning_apply(job->pinning, job->cluster, job->calibration.speeds.machine.threads);
    }
    double start = omp_get_wtime();
    if ((job->request->query.builtin ? load_builtin : load_sql)(job, error) != STATUS_OK ||
        query_job_prepare(job, job->loaded.fragments, error) != STATUS_OK) {
        return error->status;
    }
    job->load_seconds = omp_get_wtime() - start;
    job->input_rows = job->loaded.input_rows;
    job_set_spec(job);
    return STATUS_OK;
}

void query_job_close(Job *job) {
    loaded_query_free(&job->loaded);
}
