#include "harness/run/query_job.h"

#include "harness/host/host_memory.h"
#include "harness/host/whole_file.h"
#include "harness/results/file_kinds.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"

#include <omp.h>
#include <stdlib.h>

/* An exact prediction holds every operator's rows too, up to this many times its tables' bytes. */
static const double EXACT_BYTES_PER_BYTE = 6.5;

static const char *remedy_for(const QueryJob *job) {
    return !job->predicts ? REMEDY_HOSTS : job->choice->builtin ? REMEDY_MODEL : "Use fewer rows";
}

static Status load_builtin(QueryJob *job, Error *error) {
    BuiltinData data;
    query_choice_data(job->choice, job->request->seed, &data, error);
    data.database = &job->request->database.choice;
    uint64_t bytes = builtin_bytes(&data) / (uint64_t)job->cluster->size;
    data.is_modelled = job->predicts && method_is_modelled((Method)job->request->method,
                                                           EXACT_BYTES_PER_BYTE * (double)bytes);
    if (job_check_room(job->cluster, data.is_modelled ? 0 : bytes, remedy_for(job), error) ==
        STATUS_OK) {
        progress("generating the tables of %s", data.builtin->name);
        builtin_load(job->cluster, &data, job->nodes, &job->loaded);
    }
    return error->status;
}

Status query_job_open(QueryJob *job, Pinning *pinning, uint32_t predicted_nodes, Error *error) {
    const Cluster *cluster = job->cluster;
    LoadedQuery *loaded = &job->loaded;
    job->pinning = pinning;
    job->nodes = predicted_nodes ? predicted_nodes : (uint32_t)cluster->size;
    job->predicts = predicted_nodes > 0;
    if (job->request->method == METHOD_MODELLED && !job->choice->builtin) {
        return error_set(error, STATUS_BAD_INPUT,
                         "--method modelled is for built-in queries, not --sql");
    }
    if (job_set_up_ranks(cluster, pinning, job->request, job->predicts, &job->calibration, error) !=
        STATUS_OK) {
        return error->status;
    }
    /* A prediction runs the operators, and so needs the threads that they are sized for. */
    if (job->calibration.speeds.machine.threads != pinning->machine.threads) {
        pinning_apply(pinning, cluster, job->calibration.speeds.machine.threads);
    }
    double start = omp_get_wtime();
    if ((job->choice->builtin ? load_builtin(job, error)
                              : sql_options_load(cluster, &job->choice->sql, job->nodes, loaded,
                                                 error)) != STATUS_OK ||
        query_check(loaded->query, error) != STATUS_OK ||
        job_check_room(cluster, query_stored_bytes(loaded->query, loaded->tables), remedy_for(job),
                       error) != STATUS_OK) {
        return error->status;
    }
    progress("storing the tables");
    job->prepared = query_prepare(cluster, loaded->query, loaded->tables);
    job->load_seconds = omp_get_wtime() - start;
    JobSize size = {job->nodes, .has_query = true};
    for (size_t scan = 0; scan < loaded->query->operator_count; scan++) {
        size.rows += loaded->tables[scan].total_rows;
    }
    job->target = job_target(cluster, pinning, job->request, size, &job->calibration);
    job->spec = job_spec(cluster, &job->calibration.speeds.machine, job->request, &job->target,
                         predicted_nodes);
    return STATUS_OK;
}

void query_job_close(QueryJob *job) {
    query_release(job->prepared);
    loaded_query_free(&job->loaded);
}

bool query_job_can_gather(const QueryJob *job, uint64_t rows) {
    /* As they were kept, with room to grow; as they are gathered; and as they are finished. */
    enum { COPIES = 4 };
    return (double)rows * (double)(job->loaded.query->outputs.count * sizeof(Word)) * COPIES <=
           (double)host_memory_share(job->cluster) * job->cluster->host_size;
}

/* In slices, as one message has under 2 GiB. */
static Word *gather_words(const Cluster *cluster, const Word *own, size_t count, size_t total) {
    Word *all = memory_resize(NULL, cluster->rank == 0 ? total : 0, sizeof(Word));
    size_t *counts = memory_new(2 * (size_t)cluster->size, sizeof *counts);
    size_t *arriving = counts + cluster->size;
    uint64_t before = rows_before_rank(cluster, count);
    uint64_t *places = cluster_gather_all(cluster, &before, sizeof before).data;
    size_t slice = divide_up(32 * MIB, (uint64_t)cluster->size);
    uint64_t most = count;
    cluster_max(cluster, &most, 1);
    for (size_t done = 0; done < most; done += slice) {
        counts[0] = min_u64(count - min_u64(done, count), slice);
        Bytes arrived =
            cluster_shuffle(cluster, counts[0] ? own + done : all, sizeof(Word), counts, arriving);
        const Word *next = arrived.data;
        for (int rank = 0; arrived.size && rank < cluster->size; next += arriving[rank++]) {
            memcpy(all + places[rank], next, arriving[rank] * sizeof(Word));
            places[rank] += arriving[rank];
        }
        free(arrived.data);
    }
    free(places);
    free(counts);
    return all;
}

uint64_t query_job_finish(const QueryJob *job, const QueryRun *run, const char *path,
                          Error *error) {
    const LoadedQuery *loaded = &job->loaded;
    size_t width = loaded->query->outputs.count;
    Word *words =
        gather_words(job->cluster, run->rows, run->row_count * width, run->answer.rows * width);
    uint64_t rows = 0;
    WholeFile file = {0};
    if (job->cluster->rank == 0 && (!path || whole_file_open(&file, path, error) == STATUS_OK)) {
        loaded->source->finish(loaded->context, (ResultRows){words, run->answer.rows}, file.stream,
                               &rows, error);
        if (path && whole_file_close(&file, error) == STATUS_OK && !whole_file_is_stream(path)) {
            file_mark(path, &kind_query_rows);
        }
    }
    free(words);
    cluster_agree(job->cluster, error);
    return rows;
}
