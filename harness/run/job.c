/* A job is a join or a query with its tables loaded, ready to run or be predicted under any
 * strategy. */
#include "harness/run/job_kind.h"

#include "harness/host/host_memory.h"
#include "kernels/base/format.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"
#include "mpi/exec/exchange.h"

#include <math.h>

Status job_check_room(const Job *job, uint64_t needed, Error *error) {
    uint64_t available = host_memory_share(job->cluster);
    cluster_max(job->cluster, &needed, 1);
    const char *remedy = !job->predicts ? "Use fewer rows or more hosts"
                         : job->request->query.sql.path
                             ? "Use fewer rows"
                             : "With --method modelled, their size does not matter";
    return needed <= available
               ? STATUS_OK
               : error_set(error, STATUS_NO_MEMORY,
                           "the tables do not fit in memory: they need %s on each rank, which has "
                           "%s. %s",
                           format_bytes(needed).text, format_bytes(available).text, remedy);
}

static uint64_t memory_limit(const Cluster *cluster, uint64_t wanted, bool predicts) {
    if (predicts) {
        return wanted ? wanted : INT64_MAX;
    }
    uint64_t available = host_memory_share(cluster);
    if (wanted > available) {
        warn_once("--memory-limit is more than a rank has free; it will keep within what there is");
    }
    return wanted ? min_u64(wanted, available) : host_memory_to_reserve(cluster);
}

void job_set_spec(Job *job) {
    const Request *request = job->request;
    if (!request->target.path) {
        JobSize size = {job->nodes, .rows = job->input_rows, .has_query = request->is_query,
                        .memory_limit = request->memory_limit ? request->memory_limit : UINT64_MAX};
        job->calibration =
            calibrate_briefly(job->cluster, job->pinning, request->schedule.transport, size);
        job->calibration.is_for_other_cores = job->predicts;
    }
    job->target = target_of(&job->calibration, &request->target, job->nodes);
    const Machine *machine = &job->calibration.speeds.machine;
    bool one_host = job->predicts ? job->nodes <= job->target.speeds.ranks_per_host
                                  : job->cluster->shares_memory;
    job->spec =
        (JoinSpec){.type = request->type,
                   .local_join = request->local_join,
                   .detection = request->detection,
                   .broadcast_side = request->broadcast_side,
                   .seed = request->seed,
                   .memory_limit = memory_limit(job->cluster, request->memory_limit, job->predicts),
                   .machine = *machine,
                   .schedule = exchange_schedule(request->schedule, job->nodes, one_host, machine),
                   .speeds = job->predicts ? job->target.repeatable : job->target.speeds};
}

/* Chooses the vector loops, pins the threads and reads the machine file. */
static Status set_up_ranks(Job *job, Error *error) {
    const Cluster *cluster = job->cluster;
    const Request *request = job->request;
    if (!loops_select(request->vector)) {
        error_set(
            error, STATUS_BAD_INPUT,
            "--vector %s: this processor has no such set; the sets are portable, avx2 and avx512",
            request->vector);
    }
    if (cluster_agree(cluster, error) != STATUS_OK) {
        return error->status;
    }
    pinning_apply(job->pinning, cluster, (int)request->threads);
    if (request->detection == DETECT_GAUSSDB && request->all_strategies) {
        warn_once(
            "--detect gaussdb applies to partial, prpd, salt and flow; balanced and auto weigh "
            "keys by their own rule");
    }
    const char *path = request->target.path;
    if (path && machine_file_read(cluster, path, &job->calibration, error) != STATUS_OK) {
        return error->status;
    }
    Speeds *speeds = &job->calibration.speeds;
    if (!path || !job->predicts) {
        speeds->machine = job->pinning->machine;
        speeds->threads_per_core = fmax(job->pinning->threads_per_core, 1);
    } else if (request->threads && (int)request->threads != speeds->machine.threads) {
        job->calibration.is_for_other_cores = true;
        speeds->machine.threads = (int)request->threads;
    }
    return STATUS_OK;
}

Status job_open(Job *job, const Cluster *cluster, Pinning *pinning, const Request *request,
                uint32_t predicted_nodes, Error *error) {
    *job = (Job){request->is_query ? &job_kind_query : &job_kind_join,
                 cluster,
                 request,
                 pinning,
                 .predicts = predicted_nodes > 0,
                 .nodes = predicted_nodes ? predicted_nodes : (uint32_t)cluster->size};
    return set_up_ranks(job, error) == STATUS_OK ? job->kind->open(job, error) : error->status;
}

void job_close(Job *job) {
    if (job->kind) {
        job->kind->close(job);
    }
}

Benchmark job_record(const Job *job) {
    int threads = job->spec.machine.threads;
    Benchmark record = {
        .name = request_benchmark_name(job->request, job->spec.strategy, job->nodes, threads),
        .strategy = text_copy(job->spec.strategy->name),
        .exchange = job->nodes > 1 ? text_copy(registry_exchange_name(plugins_registry(),
                                                                      job->spec.schedule.transport))
                                   : NULL,
        .local_join = text_copy(job->spec.local_join ? job->spec.local_join->name : NULL),
        .ranks = job->nodes,
        .threads = (uint64_t)threads,
        .input_rows = job->input_rows,
        .predicted = job->predicts,
        .memory_limit = job->predicts ? job->request->memory_limit : job->spec.memory_limit,
        .load_seconds = job->load_seconds,
    };
    for (size_t i = 0; i < strategy_parameter_count(job->spec.strategy); i++) {
        const Parameter *parameter = &job->spec.strategy->parameters[i];
        if (!isnan(parameter->value)) {
            LIST_ADD(&record.parameters,
                     (ParameterRecord){text_copy(parameter->name), parameter->value});
        }
    }
    job->kind->label(job, &record);
    return record;
}
