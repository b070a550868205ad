/* The suite `scaling`, whose sizes follow the launch. It varies the ranks with all their threads,
 * and the threads of one rank. */
#include "harness/suite/entry.h"

#include "datasets/generate/zipf.h"
#include "harness/advise/cost.h"
#include "harness/host/host_memory.h"
#include "kernels/base/numbers.h"

#include <inttypes.h>

#define JOIN "join zipf --strategy redistribute,balanced"

/* With fewer rows on a core, a join measures little but latency. */
static const uint64_t LEFT_ROWS_PER_CORE = MIB;

/* One thread must be able to generate the tables in a few seconds. */
static const uint64_t MOST_ROWS_FOR_ONE_THREAD = 128 * MIB;

/* A row takes this much in its table, in the join and in the verifier together. */
static const double ROW_MEMORY_BYTES = 3 * sizeof(Row);

/* What a core takes to generate a row and to work out its part of the right answer. */
static const double PREPARING_SECONDS = 50e-9;

/* Rows of 0 stand for the workload's own sizes, which a benchmark's name leaves out. */
static void add_strong(Text *text, const uint64_t rows[SIDES], int ranks, int threads) {
    text_printf(text, JOIN " --ranks %d --threads %d", ranks, threads);
    if (rows[LEFT]) {
        text_printf(text, " --left-rows %" PRIu64 " --right-rows %" PRIu64, rows[LEFT],
                    rows[RIGHT]);
    }
    text_printf(text, "\n");
}

static void add_weak(Text *text, int ranks, int threads) {
    text_printf(text,
                JOIN " --ranks %d --threads %d --left-rows 4Mi --right-rows 1Mi --rows-per-core\n",
                ranks, threads);
}

static void choose_rows(const SuiteSettings *settings, uint64_t rows[SIDES]) {
    const uint64_t *given = settings->rows, *usual = workload_named("zipf")->rows;
    uint64_t cores = (uint64_t)settings->cluster->size * (uint64_t)settings->threads;
    uint64_t left = given[LEFT] ? given[LEFT] : max_u64(cores * LEFT_ROWS_PER_CORE, usual[LEFT]);
    bool is_usual = !given[LEFT] && !given[RIGHT] && left == usual[LEFT];
    rows[LEFT] = is_usual ? 0 : left;
    rows[RIGHT] = given[RIGHT] ? given[RIGHT] : divide_up(rows[LEFT], usual[LEFT] / usual[RIGHT]);
}

/* A study of threads on smaller tables needs its own run with all threads. */
static void add_strong_over_threads(Text *text, const uint64_t rows[SIDES],
                                    const SuiteSettings *settings, bool has_one_rank) {
    uint64_t most = max_u64(max_u64(rows[LEFT], rows[RIGHT]), 1);
    uint64_t parts = settings->cluster->size > 1 ? divide_up(most, MOST_ROWS_FOR_ONE_THREAD) : 1;
    uint64_t part[SIDES] = {divide_up(rows[LEFT], parts), divide_up(rows[RIGHT], parts)};
    for (int threads = 1; threads < settings->threads; threads *= 2) {
        add_strong(text, part, 1, threads);
    }
    if (settings->threads > 1 && (parts > 1 || !has_one_rank)) {
        add_strong(text, part, 1, settings->threads);
    }
}

char *scaling_suite_text(const SuiteSettings *settings) {
    int all_ranks = settings->cluster->size;
    uint64_t rows[SIDES];
    choose_rows(settings, rows);
    double fewest_ranks = (double)(rows[LEFT] + rows[RIGHT]) * ROW_MEMORY_BYTES /
                          (double)host_memory_share(settings->cluster);
    Text text = {0};
    add_strong_over_threads(&text, rows, settings, fewest_ranks <= 1 || all_ranks == 1);
    for (int ranks = 1; ranks < all_ranks; ranks *= 2) {
        if (ranks >= fewest_ranks) {
            add_strong(&text, rows, ranks, settings->threads);
        }
    }
    add_strong(&text, rows, all_ranks, settings->threads);
    for (int threads = 1; threads < settings->threads; threads *= 2) {
        add_weak(&text, 1, threads);
    }
    for (int ranks = 1; ranks < all_ranks; ranks *= 2) {
        add_weak(&text, ranks, settings->threads);
    }
    add_weak(&text, all_ranks, settings->threads);
    return text.data;
}

/* Plain hashing sends all rows of the most frequent key to one rank. */
static double join_seconds(const SuiteEntry *entry, const Strategy *strategy,
                           const Speeds *speeds) {
    const Workload *workload = &entry->request.workload;
    double left = (double)workload->rows[LEFT], right = (double)workload->rows[RIGHT];
    Zipf zipf = zipf_open(workload->rows[RIGHT], workload->exponent);
    double hot =
        strategy->plan == strategy_redistribute.plan ? left * zipf_drawn_share(&zipf, 1) : 0;
    JoinStatistics join = {
        (uint32_t)entry->ranks, JOIN_INNER, speeds,
        .inputs = {{left, sizeof(Row), .stored_load = 1}, {right, sizeof(Row), .stored_load = 1}},
        .cold_output = left - hot};
    cost_add_key(&join, 0, (double[]){hot, 0}, hot);
    return cost_of_join(&join, SIDES).total_seconds;
}

double scaling_round_seconds(const SuiteEntry *entry, const Calibration *calibration) {
    const Request *request = &entry->request;
    Speeds speeds = target_of(calibration, &request->target, (uint32_t)entry->ranks).speeds;
    speeds.machine.threads = (int)request->threads;
    double seconds = (double)(request->workload.rows[LEFT] + request->workload.rows[RIGHT]) *
                     PREPARING_SECONDS * speeds.threads_per_core /
                     (double)(entry->ranks * request->threads);
    for (size_t i = 0; i < request->strategy_count; i++) {
        /* One more run warms up, and another counts events. */
        seconds += (double)(request->repetitions + 2) *
                   join_seconds(entry, request->strategies[i], &speeds);
    }
    return request->strategy_count ? seconds : 0;
}
