#include "harness/suite/entry.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static uint64_t origin_of(const SweepLine *line) {
    uint64_t hash = line->line;
    for (char **word = line->words.items; word < line->words.items + line->words.count; word++) {
        bool is_apart = strcmp(*word, "--strategy") == 0;
        if (is_apart || strstr(*word, "--strategy=") == *word) {
            word += is_apart && word + 1 < line->words.items + line->words.count;
        } else {
            hash = hash_seeded(hash, span_hash(span_of(*word)));
        }
    }
    return hash;
}

/* Takes `name`. Returns whether it passes the filter, and is no repeat: a list of strategies in
 * which one is swept names the others each time. */
static bool offer_name(SuiteEntry *entry, const SuiteSettings *settings, char *name) {
    bool passes = !settings->filter || regexec(settings->filter, name, 0, NULL, 0) == 0;
    size_t known = settings->offered->count;
    uint64_t hash = hash_seeded(entry->origin, span_hash(span_of(name)));
    passes = passes && key_index_add(settings->offered, hash) == known;
    if (passes) {
        strings_add(&entry->names, span_of(name));
    }
    free(name);
    return passes;
}

static Status size_join(SuiteEntry *entry, Error *error) {
    Request *request = &entry->request;
    for (Side side = LEFT; side < SIDES; side++) {
        if (request->on_files &&
            (request->rows_are_per_core || strcmp(request->files[side].path, "-") == 0)) {
            return error_set(error, STATUS_BAD_INPUT,
                             "a suite's files are read in every round, so they take neither "
                             "standard input nor --rows-per-core");
        }
        uint64_t cores = request->rows_are_per_core ? entry->ranks * request->threads : 1;
        request->workload.rows[side] =
            min_u64(request->workload.rows[side], MAX_ROWS / cores) * cores;
    }
    return STATUS_OK;
}

static Status refuse_stream(Error *error) {
    return error_set(error, STATUS_BAD_INPUT,
                     "a suite's files are read more than once, so they take neither standard "
                     "input nor a pipe");
}

static Status check_query(const SuiteEntry *entry, Error *error) {
    const Request *request = &entry->request;
    if (entry->measurer.is_control &&
        (request->strategy_count > 1 || !strategy_is_control(request->strategies[0]))) {
        return error_set(error, STATUS_BAD_INPUT,
                         "--control is for --strategy naive-broadcast alone");
    }
    return request_reads_stream(request) ? refuse_stream(error) : STATUS_OK;
}

/* A join or a query, with a benchmark for each strategy. */
static Status parse_planned(SuiteEntry *entry, bool is_query, const Strings *words,
                            const SuiteSettings *settings, Error *error) {
    Request *request = &entry->request;
    request->threads = (uint64_t)settings->threads;
    const Option own[] = {
        {"ranks", "N", NULL, OPTION_COUNT, &entry->ranks, 1, .max = MAX_NODES},
        {"reported", "TEXT", NULL, OPTION_TEXT, .target = &entry->measurer.reported},
        {is_query ? "control" : "rows-per-core", NULL, NULL, OPTION_FLAG,
         .target = is_query ? &entry->measurer.is_control : &request->rows_are_per_core},
    };
    Options options = {.region = &request->region};
    options_add(&options, TOPIC_COMMON, own, LENGTH(own));
    request_add_run_options(request, &options);
    (is_query ? request_add_query_options : request_add_join_options)(request, &options);
    if (options_parse(&options, (int)words->count, words->items, false, error) != STATUS_OK ||
        request_resolve(request, &options, error) != STATUS_OK ||
        (is_query ? check_query(entry, error) : size_join(entry, error)) != STATUS_OK) {
        return error->status;
    }
    if (entry->ranks > (uint64_t)settings->cluster->size) {
        return error_set(error, STATUS_BAD_INPUT,
                         "--ranks %" PRIu64 " is more than the %d that were launched", entry->ranks,
                         settings->cluster->size);
    }
    size_t kept = 0;
    uint32_t ranks = (uint32_t)entry->ranks;
    for (size_t i = 0; i < request->strategy_count; i++) {
        const Strategy *strategy = request->strategies[kept] = request->strategies[i];
        kept += offer_name(entry, settings,
                           request_benchmark_name(request, strategy, ranks, (int)request->threads));
    }
    request->strategy_count = kept;
    return STATUS_OK;
}

/* A node has the line's threads, or else those of its machine's file, or else the suite's. */
static Status settle_predicted_threads(Request *request, const SuiteSettings *settings,
                                       Error *error) {
    int threads = settings->threads;
    Calibration calibration;
    if (request->target.path && machine_file_read(settings->cluster, request->target.path,
                                                  &calibration, error) == STATUS_OK) {
        threads = calibration.speeds.machine.threads;
    }
    request->threads = request->threads ? request->threads : (uint64_t)threads;
    return error->status;
}

/* The first rank predicts alone. */
static Status parse_prediction(SuiteEntry *entry, const Strings *words,
                               const SuiteSettings *settings, Error *error) {
    Request *request = &entry->request;
    Options options = {.region = &request->region};
    request_add_predict_options(request, &options, (int)words->count, words->items);
    if (options_parse(&options, (int)words->count, words->items, false, error) != STATUS_OK ||
        request_resolve_prediction(request, &options, error) != STATUS_OK ||
        settle_predicted_threads(request, settings, error) != STATUS_OK) {
        return error->status;
    }
    if (request_reads_stream(request)) {
        return refuse_stream(error);
    }
    entry->ranks = 1;
    request->is_suite_prediction = true;
    size_t kept = 0;
    for (size_t i = 0; i < request->cases.count; i++) {
        PredictedCase which = request->cases.items[kept] = request->cases.items[i];
        Request named = *request;
        named.target.gigabits = which.link_rate;
        kept += offer_name(
            entry, settings,
            request_benchmark_name(&named, which.strategy, which.nodes, (int)request->threads));
    }
    request->cases.count = kept;
    return STATUS_OK;
}

Status entry_parse(SuiteEntry *entry, const SweepLine *line, const SuiteSettings *settings,
                   Error *error) {
    enum { JOIN, QUERY, PREDICT, KERNEL, STORAGE };
    static const char *const kinds[] = {"join", "query", "predict", "kernel", "storage", NULL};
    const Strings *words = &line->words;
    *entry = (SuiteEntry){.request = request_new(), .ranks = (uint64_t)settings->cluster->size};
    entry->origin = origin_of(line);
    entry->request.seed = settings->seed;
    entry->request.memory_limit = settings->memory_limit;
    entry->request.given.exchange = settings->exchange;
    entry->request.repetitions = settings->repetitions;
    int kind = parse_choice("kind of benchmark", words->items[0], kinds, error);
    if (kind == JOIN || kind == QUERY) {
        return parse_planned(entry, kind == QUERY, words, settings, error);
    }
    if (kind == PREDICT) {
        return parse_prediction(entry, words, settings, error);
    }
    if (kind < 0 || words->count != 2) {
        return error_set(error, STATUS_BAD_INPUT, "'%s' takes one name", words->items[0]);
    }
    entry->request.threads = (uint64_t)settings->threads;
    if (kind == KERNEL && (entry->kernel = kernel_bench_named(words->items[1], error))) {
        offer_name(entry, settings,
                   memory_printf("kernel/%s/ranks:%d/threads:%d", entry->kernel->name,
                                 settings->cluster->size, settings->threads));
    }
    int chosen = kind == STORAGE
                     ? parse_choice("storage case", words->items[1], storage_case_names, error)
                     : -1;
    if (chosen >= 0) {
        entry->storage_case = storage_case_names[chosen];
        entry->ranks = 1;
        offer_name(entry, settings, memory_printf("storage/%s", entry->storage_case));
    }
    return error->status;
}

void entry_free(SuiteEntry *entry) {
    region_free(&entry->request.region);
    strings_free(&entry->names);
}

Status entry_try_files(const SuiteEntry *entry, const Cluster *cluster, Pinning *pinning,
                       Error *error) {
    const Request *request = &entry->request;
    if ((!request->on_files && !request->query.sql.path) || entry->names.count == 0) {
        return STATUS_OK;
    }
    uint64_t has_pipe = cluster->rank == 0 && request_reads_stream(request);
    cluster_max(cluster, &has_pipe, 1);
    Cluster subset;
    if (!has_pipe && cluster_first_ranks(cluster, (int)entry->ranks, &subset)) {
        uint32_t nodes = request->cases.count ? request->cases.items[0].nodes : 0;
        Job job;
        job_open(&job, &subset, pinning, request, nodes, error);
        job_close(&job);
        cluster_close(&subset);
    }
    cluster_sleeping_barrier(cluster);
    return cluster_agree(cluster, error);
}

static void show_and_save(const EntryRun *run, const Cluster *cluster, const Benchmark *record,
                          Error *error) {
    if (run->printer) {
        print_suite_benchmark(run->printer, record);
    }
    recorder_save(run->recorder, cluster, error);
}

static void run_strategies(SuiteEntry *entry, const EntryRun *run, const Cluster *cluster,
                           Error *error) {
    Job job;
    job_open(&job, cluster, run->pinning, &entry->request, 0, error);
    entry->measurer.copy_seconds = 0;
    for (size_t i = 0; i < entry->request.strategy_count && error->status == STATUS_OK; i++) {
        const Benchmark *record = measure_strategy(
            &job, &entry->measurer, entry->request.strategies[i], run->recorder->result, error);
        if (error->status == STATUS_OK) {
            show_and_save(run, cluster, record, error);
        }
    }
    entry->measurer.is_repeating = true;
    job_close(&job);
}

/* Another round would give the same, so only the first predicts, and the last shows that. */
static void run_prediction(SuiteEntry *entry, const EntryRun *run, const Cluster *cluster,
                           Error *error) {
    if (!entry->has_predicted && predictor_run(&(Predictor){&entry->request, cluster, run->pinning,
                                                            .recorder = run->recorder},
                                               error) == STATUS_OK) {
        recorder_save(run->recorder, cluster, error);
    }
    entry->has_predicted = true;
    if (!run->printer || error->status != STATUS_OK) {
        return;
    }
    Benchmarks records = {0};
    for (size_t i = 0; i < entry->names.count; i++) {
        LIST_ADD(&records,
                 benchmarks_find(&run->recorder->result->benchmarks, entry->names.items[i]));
    }
    print_suite_predictions(run->printer, &records, entry->request.has_lists);
    free(records.items);
}

static void run_on(SuiteEntry *entry, const EntryRun *run, const Cluster *cluster, Error *error) {
    if (entry->kernel) {
        pinning_apply(run->pinning, cluster, (int)entry->request.threads);
        const Benchmark *record =
            kernel_bench_run(entry->kernel, entry->names.items[0], cluster, run->pinning,
                             (int)entry->request.repetitions, run->recorder->result, error);
        show_and_save(run, cluster, record, error);
    } else if (entry->storage_case) {
        const StorageRecord *record =
            storage_case_run(entry->storage_case, entry->names.items[0], run->recorder->result);
        if (run->printer) {
            print_suite_storage(run->printer, record);
        }
        recorder_save(run->recorder, cluster, error);
    } else if (entry->request.cases.count) {
        run_prediction(entry, run, cluster, error);
    } else {
        run_strategies(entry, run, cluster, error);
    }
}

Status entry_run(SuiteEntry *entry, const EntryRun *run, Error *error) {
    Cluster subset;
    if (cluster_first_ranks(run->cluster, (int)entry->ranks, &subset)) {
        run_on(entry, run, &subset, error);
        cluster_close(&subset);
    }
    cluster_sleeping_barrier(run->cluster);
    return cluster_agree(run->cluster, error);
}
