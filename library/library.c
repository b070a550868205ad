/* The contexts and the join of include/skewbench.h. Only libskewbench.so has this folder's code. */
#include "kernels/base/numbers.h"
#include "kernels/base/parse.h"
#include "kernels/simd/loops.h"
#include "library/arrays.h"
#include "library/recovery.h"
#include "mpi/comm/communicator.h"
#include "mpi/exec/hash_join.h"
#include "mpi/plan/registry.h"

#include <inttypes.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

_Static_assert((int)SKEWBENCH_INVALID_PLAN == STATUS_WRONG &&
                   (int)SKEWBENCH_BAD_INPUT == STATUS_BAD_INPUT &&
                   (int)SKEWBENCH_NO_MEMORY == STATUS_NO_MEMORY,
               "the public statuses are the engine's");

struct skewbench_context {
    Cluster cluster;
    Registry registry;
    PageArena memory;
    Error error;
};

/* These choices hold for the whole process, and never change. */
static void set_up_process(void) {
    loops_select(NULL);
    memory_on_exhaustion(recovery_exhausted);
}

skewbench_status skewbench_open(MPI_Comm comm, skewbench_context **context) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up_process);
    skewbench_context *opened = calloc(1, sizeof *opened);
    Cluster cluster;
    Status status = cluster_duplicate(comm,
                                      !context ? STATUS_BAD_INPUT
                                      : opened ? STATUS_OK
                                               : STATUS_NO_MEMORY,
                                      &cluster);
    if (status == STATUS_OK && opened) {
        registry_open(&opened->registry);
        opened->cluster = cluster;
        opened->cluster.registry = &opened->registry;
    } else {
        free(opened);
        opened = NULL;
    }
    if (context) {
        *context = opened;
    }
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it fails without `context`
    return (skewbench_status)status;
}

void skewbench_close(skewbench_context *context) {
    if (context) {
        page_arena_close(&context->memory);
        cluster_close(&context->cluster);
        free(context);
    }
}

const char *skewbench_message(const skewbench_context *context) {
    return context ? context->error.message : "there is no context";
}

skewbench_registry *skewbench_registry_of(skewbench_context *context) {
    return &context->registry;
}

/* One call of skewbench_join. */
typedef struct {
    skewbench_context *context;
    const skewbench_table *arrays[SIDES];
    skewbench_options options;
    Delivery delivery;
    TunedStrategy strategy;
    JoinSpec spec;
} Call;

static void read_names(Call *call, Error *error) {
    const skewbench_options *options = &call->options;
    const Registry *registry = &call->context->registry;
    registry_strategy(registry, options->strategy ? options->strategy : "auto", &call->strategy,
                      error);
    if (options->exchange) {
        call->spec.schedule.transport = transport_chosen(
            parse_choice("exchange", options->exchange, registry->exchanges.names, error));
    }
    call->spec.local_join = registry_local_join(
        registry, options->local_join ? parse_choice("local join", options->local_join,
                                                     registry->local_joins.names, error)
                                      : -1);
}

static Status read_arguments(Call *call, int rank, Error *error) {
    const skewbench_options *options = &call->options;
    const char *fault = !call->delivery.consumer                ? "the consumer is NULL"
                        : (unsigned)options->type >= JOIN_TYPES ? "the join type is unknown"
                        : options->threads < 0                  ? "the threads are negative"
                        : call->context->cluster.size > MAX_NODES
                            ? "the communicator has over 65,536 ranks"
                            : NULL;
    *error = call->context->registry.error;
    call->context->registry.error = (Error){0};
    if (fault) {
        error_set(error, STATUS_BAD_INPUT, "on rank %d, %s", rank, fault);
    }
    arrays_check(call->arrays[LEFT], LEFT, rank, error);
    arrays_check(call->arrays[RIGHT], RIGHT, rank, error);
    read_names(call, error);
    call->spec.type = (JoinType)options->type;
    call->spec.strategy = &call->strategy.strategy;
    return error->status;
}

static Status check_agreement(const Cluster *cluster, const JoinSpec *spec, Error *error) {
    const char *names[] = {join_type_names[spec->type], spec->strategy->name,
                           registry_exchange_name(cluster->registry, spec->schedule.transport),
                           spec->local_join ? spec->local_join->name : ""};
    uint64_t hash = 0;
    for (size_t i = 0; i < LENGTH(names); i++) {
        hash = hash_mix(hash + span_hash(span_of(names[i])));
    }
    return cluster_all_equal(cluster, hash)
               ? STATUS_OK
               : error_set(error, STATUS_BAD_INPUT,
                           "the ranks differ in their join type, strategy, exchange or local join");
}

static uint64_t usable_threads(const skewbench_options *options) {
    enum { MOST_THREADS = 1024 };
    int most = cluster_allows_threads() && omp_get_level() == 0
                   ? (int)min_u64((uint64_t)omp_get_thread_limit(), MOST_THREADS)
                   : 1;
    return clamp_u64((uint64_t)options->threads, 1, (uint64_t)most);
}

static uint64_t cache_bytes(int level, uint64_t otherwise) {
    long bytes = sysconf(level);
    return bytes > 0 ? (uint64_t)bytes : otherwise;
}

/* Every rank must plan for the same machine. Its speeds, which only `auto` uses, are nominal. */
static void describe_machine(const Cluster *cluster, Call *call) {
    enum { THREADS, LIMIT, PRIVATE_CACHE, SHARED_CACHE, SHARERS, FACTS };
    JoinSpec *spec = &call->spec;
    uint64_t rows = call->arrays[LEFT]->rows + call->arrays[RIGHT]->rows;
    cluster_max(cluster, &rows, 1);
    Machine nominal = speeds_nominal(1).machine;
    uint64_t limit = call->options.memory_limit;
    uint64_t least[FACTS] = {
        usable_threads(&call->options), limit ? min_u64(limit, INT64_MAX) : 256 * MIB + 64 * rows,
        cache_bytes(_SC_LEVEL2_CACHE_SIZE, nominal.private_cache),
        cache_bytes(_SC_LEVEL3_CACHE_SIZE, nominal.shared_cache) / (uint64_t)cluster->host_size,
        (uint64_t)cluster->link_sharers};
    cluster_min(cluster, least, FACTS);
    spec->memory_limit = least[LIMIT];
    spec->machine = (Machine){(int)least[THREADS], least[PRIVATE_CACHE], least[SHARED_CACHE]};
    spec->speeds = speeds_nominal(spec->machine.threads);
    spec->speeds.machine = spec->machine;
    spec->speeds.ranks_per_host = (uint32_t)least[SHARERS];
    spec->schedule = exchange_schedule(spec->schedule, (uint32_t)cluster->size,
                                       cluster->shares_memory, &spec->machine);
}

static void run_plan(Cluster *cluster, Call *call, const Plan *plan, Meter *meter) {
    const JoinSpec *spec = &call->spec;
    const Table *tables = call->delivery.tables;
    Budget budget = budget_of(spec, plan);
    if (!budget.fits) {
        error_set(&call->context->error, STATUS_NO_MEMORY,
                  "%s needs a memory limit of %" PRIu64 " bytes, and has %" PRIu64,
                  spec->strategy->name, needed_limit(cluster, tables, *spec), spec->memory_limit);
        return;
    }
    page_arena_reserve(&call->context->memory, budget.arena_bytes);
    cluster->checkpoint();
    cluster->checkpoint = NULL;
    hash_join_run(&(HashJoin){cluster, tables, plan, &budget, spec->seed, &call->context->memory,
                              meter, .output = {arrays_deliver, &call->delivery}});
}

static void join(Cluster *cluster, void *context) {
    Call *call = context;
    Error *error = &call->context->error;
    if (read_arguments(call, cluster->rank, error) != STATUS_OK ||
        check_agreement(cluster, &call->spec, error) != STATUS_OK) {
        return;
    }
    describe_machine(cluster, call);
    omp_set_dynamic(false);
    omp_set_num_threads(call->spec.machine.threads);
    Semantics semantics = semantics_of(call->spec.type, &(TableFacts){0});
    Table tables[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        tables[side] = arrays_to_table(cluster, call->arrays[side],
                                       semantics.reported_rows[side] != REPORT_NONE);
    }
    call->delivery.tables = tables;
    Meter meter = meter_start(NULL, NULL);
    Plan plan = strategy_plan(cluster, tables, &call->spec, &meter);
    if (strategy_check(cluster, &plan, call->spec.strategy, error) == STATUS_OK) {
        run_plan(cluster, call, &plan, &meter);
    }
    plan_free(&plan);
    table_free(&tables[LEFT]);
    table_free(&tables[RIGHT]);
}

static void release_memory(void *call) {
    page_arena_close(&((Call *)call)->context->memory);
}

/* Leaves the caller's OpenMP settings as they were. */
static void run(Call *call) {
    int threads = omp_get_max_threads();
    int is_dynamic = omp_get_dynamic();
    recovery_run(&call->context->cluster, join, release_memory, call, &call->context->error);
    omp_set_num_threads(threads);
    omp_set_dynamic(is_dynamic);
}

skewbench_status skewbench_join(skewbench_context *context, const skewbench_table *left,
                                const skewbench_table *right, const skewbench_options *options,
                                skewbench_consumer *consumer, void *argument) {
    if (!context) {
        return SKEWBENCH_BAD_INPUT;
    }
    Call call = {context,
                 {left, right},
                 options ? *options : (skewbench_options){0},
                 {NULL, consumer, argument},
                 .spec = {.broadcast_side = SIDES, .seed = 1}};
    if (omp_get_level() == 0) {
        run(&call);
    } else {
        /* The engine takes the calling thread for thread 0, which it is in a team of its own. */
#pragma omp parallel num_threads(1)
        run(&call);
    }
    return (skewbench_status)context->error.status;
}
