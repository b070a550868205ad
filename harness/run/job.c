#include "harness/run/job.h"

#include "datasets/generate/generate.h"
#include "datasets/generate/modelled.h"
#include "datasets/load/load.h"
#include "harness/host/host_memory.h"
#include "kernels/base/format.h"
#include "kernels/base/memory.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"
#include "mpi/exec/exchange.h"
#include "mpi/model/key_counts.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

Status job_check_room(const Cluster *cluster, uint64_t needed, const char *remedy, Error *error) {
    uint64_t available = host_memory_share(cluster);
    cluster_max(cluster, &needed, 1);
    return needed <= available
               ? STATUS_OK
               : error_set(error, STATUS_NO_MEMORY,
                           "the tables do not fit in memory: they need %s on each rank, which has "
                           "%s. %s",
                           format_bytes(needed).text, format_bytes(available).text, remedy);
}

static uint64_t generated_bytes(const Job *job, bool predicts) {
    const Request *request = job->request;
    uint64_t needed = 0;
    uint64_t tuple_bytes = 0;
    for (Side side = LEFT; side < SIDES; side++) {
        uint64_t holders =
            request->storages[side] == STORED_REPLICATED ? 1 : (uint64_t)job->cluster->size;
        needed += divide_up(request->workload.rows[side], holders) * sizeof(Row);
        uint64_t payload = predicts ? 0 : request->workload.payload_bytes[side];
        tuple_bytes +=
            payload ? divide_up(request->workload.rows[side], holders) * tuple_bytes_for(payload)
                    : 0;
    }
    return needed + tuple_bytes + (request->workload.has_nulls ? needed / 2 : 0);
}

static Status generate_tables(Job *job, uint32_t nodes, bool predicts, Error *error) {
    const Request *request = job->request;
    const uint64_t *rows = request->workload.rows;
    uint64_t needed = generated_bytes(job, predicts) +
                      (predicts ? key_counts_bytes_for(rows[LEFT], rows[RIGHT]) : 0);
    bool is_modelled = predicts && method_is_modelled((Method)request->method, (double)needed);
    if (job_check_room(job->cluster, is_modelled ? 0 : needed,
                       predicts ? REMEDY_MODEL : REMEDY_HOSTS, error) != STATUS_OK) {
        return error->status;
    }
    Generator generator = generator_open(&request->workload, request->seed);
    Dataset *dataset = &job->dataset;
    dataset->shape = (KeyShape){.parts = 1,
                                .is_number = {true},
                                .is_integer = true,
                                .columns = {{TYPE_INT8, .has_nulls = request->workload.has_nulls}}};
    dataset_place(dataset, &request->database.choice, nodes);
    dataset->node_note = node_note_of(&request->database.choice, dataset->shape.columns,
                                      (const char *[]){"the generated keys"}, 1);
    Placement placement = {key_placement_function(&dataset->placement), nodes, NULL};
    if (is_modelled) {
        generate_modelled_tables(&generator, request->storages, placement, request->seed,
                                 dataset->tables);
        return STATUS_OK;
    }
    for (Side side = LEFT; side < SIDES; side++) {
        progress("generating the %s table of %s", side_name(side), request->workload.name);
        dataset->tables[side] = generate_table(job->cluster, &generator, side,
                                               request->storages[side], placement, predicts);
    }
    return STATUS_OK;
}

static Status read_tables(Job *job, uint32_t nodes, bool predicts, Error *error) {
    const Request *request = job->request;
    Dataset *dataset = &job->dataset;
    LoadRules rules = {request->key_type,
                       nodes,
                       host_memory_share(job->cluster),
                       .progress = progress,
                       .database = &request->database.choice,
                       .method = predicts ? (Method)request->method : METHOD_EXACT,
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

static uint64_t memory_limit(const Cluster *cluster, uint64_t wanted, bool predicts) {
    if (predicts) {
        return wanted ? wanted : INT64_MAX;
    }
    uint64_t available = host_memory_share(cluster);
    if (wanted > available) {
        warn_once("--memory-limit is more than a rank has free; it will keep within what there is");
    }
    return wanted ? min_u64(wanted, available) : available;
}

Status job_set_up_ranks(const Cluster *cluster, Pinning *pinning, const Request *request,
                        bool predicts, Calibration *calibration, Error *error) {
    if (!loops_select(request->vector)) {
        error_set(
            error, STATUS_BAD_INPUT,
            "--vector %s: this processor has no such set; the sets are portable, avx2 and avx512",
            request->vector);
    }
    if (cluster_agree(cluster, error) != STATUS_OK) {
        return error->status;
    }
    pinning_apply(pinning, cluster, (int)request->threads);
    if (request->detection == DETECT_GAUSSDB && request->all_strategies) {
        warn_once("--detect gaussdb applies to partial, prpd and flow; balanced and auto weigh "
                  "keys by their own rule");
    }
    const char *path = request->target.path;
    if (path && machine_file_read(cluster, path, calibration, error) != STATUS_OK) {
        return error->status;
    }
    Speeds *speeds = &calibration->speeds;
    if (!path || !predicts) {
        speeds->machine = pinning->machine;
        speeds->crowding = fmax(pinning->crowding, 1);
    } else if (request->threads) {
        speeds->machine.threads = (int)request->threads;
    }
    return STATUS_OK;
}

Target job_target(const Cluster *cluster, const Pinning *pinning, const Request *request,
                  JobSize size, Calibration *calibration) {
    if (!request->target.path) {
        size.memory_limit = request->memory_limit ? request->memory_limit : UINT64_MAX;
        *calibration = calibrate_briefly(cluster, pinning, size);
    }
    return target_of(calibration, &request->target, size.nodes);
}

JoinSpec job_spec(const Cluster *cluster, const Machine *machine, const Request *request,
                  const Target *target, uint32_t predicted_nodes) {
    uint32_t nodes = predicted_nodes ? predicted_nodes : (uint32_t)cluster->size;
    bool one_host =
        predicted_nodes ? nodes <= target->speeds.ranks_per_host : cluster->shares_memory;
    return (JoinSpec){.type = request->type,
                      .detection = request->detection,
                      .broadcast_side = request->broadcast_side,
                      .seed = request->seed,
                      .memory_limit =
                          memory_limit(cluster, request->memory_limit, predicted_nodes > 0),
                      .machine = *machine,
                      .schedule = exchange_schedule(request->schedule, nodes, one_host, machine),
                      .speeds = predicted_nodes ? target->steady : target->speeds};
}

static void sample_tables(Job *job) {
    Survey survey = {DETECT_SAMPLE, .samples_per_node = 1, .least_sample = 32 * KIB,
                     .memory_limit = job->spec.memory_limit, .seed = job->spec.seed};
    Statistics statistics = statistics_gather(job->cluster, job->dataset.tables, &survey);
    memcpy(job->sampled, statistics.tables, sizeof job->sampled);
    free(statistics.keys);
}

Status job_open(Job *job, const Cluster *cluster, Pinning *pinning, const Request *request,
                uint32_t predicted_nodes, Error *error) {
    *job = (Job){.cluster = cluster, .request = request, .pinning = pinning};
    bool predicts = predicted_nodes > 0;
    if (job_set_up_ranks(cluster, pinning, request, predicts, &job->calibration, error) !=
        STATUS_OK) {
        return error->status;
    }
    double start = omp_get_wtime();
    uint32_t nodes = predicts ? predicted_nodes : (uint32_t)cluster->size;
    if ((request->on_files ? read_tables(job, nodes, predicts, error)
                           : generate_tables(job, nodes, predicts, error)) != STATUS_OK) {
        return error->status;
    }
    job->load_seconds = omp_get_wtime() - start;
    const Table *tables = job->dataset.tables;
    JobSize size = {nodes, .rows = tables[LEFT].total_rows + tables[RIGHT].total_rows};
    job->target = job_target(cluster, pinning, request, size, &job->calibration);
    job->spec =
        job_spec(cluster, &job->calibration.speeds.machine, request, &job->target, predicted_nodes);
    sample_tables(job);
    return request->hot_keys ? find_hot_keys(job, error) : STATUS_OK;
}

void job_close(Job *job) {
    dataset_free(&job->dataset);
    free(job->hot_keys);
}

Benchmark job_record(const Job *job, const Strategy *strategy, const Plan *plan) {
    const Request *request = job->request;
    const Table *tables = job->dataset.tables;
    int threads = job->spec.machine.threads;
    return (Benchmark){
        .kind = BENCHMARK_JOIN,
        .name = request_benchmark_name(request, strategy, tables[LEFT].nodes, threads),
        .strategy = text_copy(strategy->name),
        .modelled = tables[LEFT].model,
        .estimated = job->dataset.is_estimate,
        .ranks = tables[LEFT].nodes,
        .threads = (uint64_t)threads,
        .input_rows = tables[LEFT].total_rows + tables[RIGHT].total_rows,
        .nodes = nodes_record_of(&job->dataset.node_note, &job->dataset.node_names),
        .load_seconds = job->load_seconds,
        .encode_seconds = job->dataset.encode_seconds,
        .join = {.workload = request_workload_name(request),
                 .type = text_copy(join_type_names[request->type]),
                 .seed = request->seed,
                 .left_table_rows = tables[LEFT].total_rows,
                 .right_table_rows = tables[RIGHT].total_rows,
                 .left_row_bytes = plan->inputs[LEFT].table.row_bytes,
                 .right_row_bytes = plan->inputs[RIGHT].table.row_bytes,
                 .zipf = request->workload.exponent,
                 .has_zipf = !request->on_files && request->workload.exponent >= 0},
    };
}

Strings job_key_names(const Job *job, const uint64_t *keys, size_t count) {
    Text *texts = dataset_key_texts(&job->dataset, job->cluster, keys, count);
    Strings names = {0};
    for (size_t i = 0; i < count; i++) {
        Text name = {0};
        for (const char *part = texts[i].data; part < texts[i].data + texts[i].length;
             part += strlen(part) + 1) {
            text_add(&name, ",", part != texts[i].data);
            if (job->dataset.shape.parts > 1 && strpbrk(part, ",\"")) {
                text_add_quoted(&name, part, '"');
            } else {
                text_printf(&name, "%s", part);
            }
        }
        LIST_ADD(&names, name.data);
        free(texts[i].data);
    }
    free(texts);
    return names;
}
