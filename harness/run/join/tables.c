/* Generates or reads the two tables of a join. */
#include "harness/run/join/join.h"

#include "datasets/generate/generate.h"
#include "datasets/load/load.h"
#include "harness/host/host_memory.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"
#include "mpi/predict/key_counts.h"

#include <omp.h>
#include <stdlib.h>

static uint64_t generated_bytes(const Job *job) {
    const Request *request = job->request;
    uint64_t needed = 0;
    uint64_t tuple_bytes = 0;
    for (Side side = LEFT; side < SIDES; side++) {
        uint64_t holders =
            request->storages[side] == STORED_REPLICATED ? 1 : (uint64_t)job->cluster->size;
        needed += divide_up(request->workload.rows[side], holders) * sizeof(Row);
        uint64_t payload = job->predicts ? 0 : request->workload.payload_bytes[side];
        tuple_bytes +=
            payload ? divide_up(request->workload.rows[side], holders) * tuple_bytes_for(payload)
                    : 0;
    }
    return needed + tuple_bytes + (request->workload.has_nulls ? needed / 2 : 0);
}

static Status generate_tables(Job *job, Error *error) {
    const Request *request = job->request;
    const uint64_t *rows = request->workload.rows;
    uint64_t needed =
        generated_bytes(job) + (job->predicts ? key_counts_bytes_for(rows[LEFT], rows[RIGHT]) : 0);
    bool is_modelled = job->predicts && method_is_modelled(request->method, (double)needed);
    if (job_check_room(job, is_modelled ? 0 : needed, error) != STATUS_OK) {
        return error->status;
    }
    Generator generator = generator_open(&request->workload, request->seed);
    Dataset *dataset = &job->dataset;
    dataset->shape = (KeyShape){.parts = 1,
                                .is_number = {true},
                                .is_integer = true,
                                .columns = {{TYPE_INT8, .has_nulls = request->workload.has_nulls}}};
    dataset_place(dataset, &request->database.choice, job->nodes);
    dataset->node_note = node_note_of(&request->database.choice, dataset->shape.columns,
                                      (const char *[]){"the generated keys"}, 1);
    Placement placement = {key_placement_function(&dataset->placement), job->nodes, NULL};
    if (is_modelled) {
        generate_modelled_tables(&generator, request->storages, placement, request->seed,
                                 dataset->tables);
        return STATUS_OK;
    }
    for (Side side = LEFT; side < SIDES; side++) {
        progress("generating the %s table of %s", side_name(side), request->workload.name);
        dataset->tables[side] = generate_table(job->cluster, &generator, side,
                                               request->storages[side], placement, job->predicts);
    }
    return STATUS_OK;
}

static Status read_tables(Job *job, Error *error) {
    const Request *request = job->request;
    Dataset *dataset = &job->dataset;
    LoadRules rules = {request->key_type,
                       job->nodes,
                       host_memory_share(job->cluster),
                       .database = &request->database.choice,
                       .method = job->predicts ? request->method : METHOD_EXACT,
                       .seed = request->seed};
    if ((request->statistics.path
             ? request_load_statistics(request, job->cluster, &rules, dataset, error)
             : load_files(job->cluster, request->files, &rules, dataset, error)) != STATUS_OK) {
        return error->status;
    }
    if (request->type == JOIN_NOT_IN && dataset->shape.parts > 1 && dataset->has_null_keys) {
        return error_set(error, STATUS_BAD_INPUT,
                         "NOT IN on a composite key with NULLs compares the key part by part, "
                         "which a hash join cannot do; --type anti is NOT EXISTS");
    }
    for (size_t i = 0; i < dataset->notes.count; i++) {
        warn_once("%s", dataset->notes.items[i]);
    }
    return STATUS_OK;
}

/* A listed key that no row has is dropped: it could only cost time. */
static Status find_hot_keys(Job *job, Error *error) {
    Strings values = csv_split(job->request->hot_keys);
    size_t parts = job->dataset.shape.parts;
    job->spec.hot_keys = job->hot_keys = memory_new(values.count, sizeof(uint64_t));
    if (values.count % parts != 0) {
        error_set(error, STATUS_BAD_INPUT,
                  "--hot-keys needs %zu values for each key, one for each column", parts);
    }
    for (size_t i = 0; i + parts <= values.count && error->status == STATUS_OK; i += parts) {
        if (dataset_find_key(&job->dataset, job->cluster, values.items + i,
                             &job->hot_keys[job->spec.hot_key_count])) {
            job->spec.hot_key_count++;
        } else if (strcmp(values.items[i], "NULL") != 0) { /* NULLs are spread anyway */
            warn_once("--hot-keys: no row has the key '%s'",
                      span_shown(span_of(values.items[i]), 40).text);
        }
    }
    strings_free(&values);
    return error->status;
}

static void sample_tables(Job *job) {
    SamplingSpec sampling = {DETECT_SAMPLE, .samples_per_node = 1, .least_sample = 32 * KIB,
                             .memory_limit = job->spec.memory_limit, .seed = job->spec.seed};
    Statistics statistics = statistics_gather(job->cluster, job->dataset.tables, &sampling);
    memcpy(job->sampled, statistics.tables, sizeof job->sampled);
    free(statistics.keys);
    for (Side side = LEFT; side < SIDES; side++) {
        uint64_t clustered = table_clustered_rows(&job->dataset.tables[side]);
        cluster_sum(job->cluster, &clustered, 1);
        job->sampled[side].clustered_share =
            (double)clustered / (double)max_u64(job->sampled[side].keyed_rows, 1);
    }
}

static void place_near_threads(const Pinning *pinning, const Table *table) {
    const Rows *rows = &table->shards[0].keyed;
    numa_place_shares(pinning, rows->rows, rows->count, sizeof(Row));
    if (rows->are_packed && rows->count) {
        numa_place_shares(pinning, tuple_at(rows->rows[0].ref), rows->count,
                          format_widest(table->format));
    }
}

Status join_job_open(Job *job, Error *error) {
    double start = omp_get_wtime();
    if ((job->request->on_files ? read_tables : generate_tables)(job, error) != STATUS_OK) {
        return error->status;
    }
    for (Side side = LEFT; side < SIDES && !job->predicts; side++) {
        place_near_threads(job->pinning, &job->dataset.tables[side]);
    }
    job->load_seconds = omp_get_wtime() - start;
    job->input_rows = job->dataset.tables[LEFT].total_rows + job->dataset.tables[RIGHT].total_rows;
    job_set_spec(job);
    sample_tables(job);
    return job->request->hot_keys ? find_hot_keys(job, error) : STATUS_OK;
}

void join_job_close(Job *job) {
    join_prediction_free(job->prediction);
    dataset_free(&job->dataset);
    free(job->hot_keys);
}
