/* A program that checks libskewbench.so through its header alone. It is linked with the examples'
 * plug-ins, and takes the name of a check and then the strategies to try. It prints only failures.
 */
#include <dlfcn.h>
#include <omp.h>
#include <skewbench.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void register_two_choice(skewbench_registry *registry);
void register_put(skewbench_registry *registry);
void register_sort_merge(skewbench_registry *registry);

#define CHECK(holds)                                                                               \
    ((holds) ? (void)0                                                                             \
             : (void)(printf("line %d: not true: %s\n", __LINE__, #holds), fflush(stdout),         \
                      MPI_Abort(MPI_COMM_WORLD, 1)))

enum { MOST_ROWS = 3000, KEYS = 500, TYPES = SKEWBENCH_NOT_IN_JOIN + 1 };

typedef struct {
    uint64_t keys[MOST_ROWS], ids[MOST_ROWS];
    bool is_null[MOST_ROWS];
    size_t rows;
} Arrays;

static uint64_t mix(uint64_t value) {
    value = (value ^ value >> 31) * 0x9e3779b97f4a7c15U + 1;
    return (value ^ value >> 29) * 0xbf58476d1ce4e5b9U;
}

/* Any rank can make any rank's rows. The seed decides whether a rank has none, whether there are
 * NULLs, and whether ids are small and repeat, or take all 64 bits. */
static void fill(Arrays *arrays, uint64_t seed, int side, int rank) {
    uint64_t own = mix(mix(seed) + 2 * (uint64_t)rank + (uint64_t)side);
    arrays->rows = own % 7 == 0 ? 0 : own % (side ? MOST_ROWS / 10 : MOST_ROWS);
    for (size_t i = 0; i < arrays->rows; i++) {
        uint64_t random = mix(own + i) >> 8;
        arrays->keys[i] = random % 3 ? random / 3 % KEYS : random / 3 % 2;
        arrays->ids[i] = mix(seed) >> 20 & 1 ? mix(random) - 1 : i;
        arrays->is_null[i] = mix(seed) >> (21 + side) & 1 && random % 17 == 0;
    }
}

static skewbench_table table_of(const Arrays *arrays) {
    return (skewbench_table){arrays->rows, arrays->keys, arrays->ids, arrays->is_null};
}

/* The rows, and the sum of mix(left id) x mix(~right id) over them. */
typedef struct {
    uint64_t rows, sum;
} Answer;

static void add_pairs(void *answer, const uint64_t *left, const uint64_t *right, size_t count) {
#pragma omp critical(answer)
    for (size_t i = 0; i < count; i++) {
        ((Answer *)answer)->rows++;
        ((Answer *)answer)->sum += mix(left[i]) * mix(~right[i]);
    }
}

static void add_product(Answer *answer, Answer left, Answer right) {
    answer->rows += left.rows * right.rows;
    answer->sum += left.sum * right.sum;
}

static Answer expected_answer(uint64_t seed, skewbench_join_type type, int ranks) {
    Answer sides[2][KEYS + 1] = {0}; /* the last is NULL's */
    uint64_t right_rows = 0;
    for (int part = 0; part < 2 * ranks; part++) {
        Arrays arrays;
        fill(&arrays, seed, part % 2, part / 2);
        for (size_t i = 0; i < arrays.rows; i++) {
            Answer *key = &sides[part % 2][arrays.is_null[i] ? KEYS : arrays.keys[i]];
            key->rows++;
            key->sum += mix(part % 2 ? ~arrays.ids[i] : arrays.ids[i]);
            right_rows += (uint64_t)part % 2;
        }
    }
    Answer answer = {0};
    for (size_t key = 0; key <= KEYS; key++) {
        bool matches = key < KEYS && sides[0][key].rows && sides[1][key].rows;
        bool is_not_in = !matches && !sides[1][KEYS].rows && (key < KEYS || !right_rows);
        bool alone[TYPES] = {false, !matches, false, !matches, matches, !matches, is_not_in};
        if (matches && type <= SKEWBENCH_FULL_JOIN) {
            add_product(&answer, sides[0][key], sides[1][key]);
        }
        if (alone[type]) {
            add_product(&answer, sides[0][key], (Answer){1, mix(~SKEWBENCH_NO_ROW)});
        }
        if (!matches && (type == SKEWBENCH_RIGHT_JOIN || type == SKEWBENCH_FULL_JOIN)) {
            add_product(&answer, (Answer){1, mix(SKEWBENCH_NO_ROW)}, sides[1][key]);
        }
    }
    return answer;
}

static int rank_in(MPI_Comm comm) {
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

static void check_same_on_all(MPI_Comm comm, skewbench_status status) {
    int least[] = {(int)status, -(int)status};
    MPI_Allreduce(MPI_IN_PLACE, least, 2, MPI_INT, MPI_MIN, comm);
    CHECK(least[0] == -least[1]);
}

/* All ranks must get one status, and if it is OK, the right rows. */
static skewbench_status join(skewbench_context *context, MPI_Comm comm, uint64_t seed,
                             skewbench_options options) {
    Arrays arrays[2];
    fill(&arrays[0], seed, 0, rank_in(comm));
    fill(&arrays[1], seed, 1, rank_in(comm));
    skewbench_table tables[] = {table_of(&arrays[0]), table_of(&arrays[1])};
    Answer answer = {0};
    skewbench_status status =
        skewbench_join(context, &tables[0], &tables[1], &options, add_pairs, &answer);
    check_same_on_all(comm, status);
    CHECK((status == SKEWBENCH_OK) == !*skewbench_message(context));
    if (status == SKEWBENCH_OK) {
        int ranks = 0;
        MPI_Comm_size(comm, &ranks);
        MPI_Allreduce(MPI_IN_PLACE, &answer, 2, MPI_UINT64_T, MPI_SUM, comm);
        Answer expected = expected_answer(seed, options.type, ranks);
        CHECK(answer.rows == expected.rows && answer.sum == expected.sum);
    }
    return status;
}

static skewbench_context *open_with_plugins(MPI_Comm comm) {
    skewbench_context *context = NULL;
    CHECK(skewbench_open(comm, &context) == SKEWBENCH_OK);
    register_two_choice(skewbench_registry_of(context));
    register_put(skewbench_registry_of(context));
    register_sort_merge(skewbench_registry_of(context));
    return context;
}

static void check_results(MPI_Comm comm, char **strategies, size_t exchange_count) {
    static const char *const exchanges[] = {"overlapped", "alltoallv", "by-host", "put"};
    skewbench_context *context = open_with_plugins(comm);
    int threads = omp_get_max_threads();
    for (uint64_t seed = 0; strategies[seed / 2 / TYPES]; seed++) {
        uint64_t random = mix(~seed) >> 8;
        skewbench_options options = {
            (skewbench_join_type)(seed % TYPES), strategies[seed / 2 / TYPES],
            exchanges[random % exchange_count],  random & 16 ? "hash" : "sort-merge",
            random & 32 ? 2000000 : 0,           random & 64 ? 2 + rank_in(comm) : 0};
        skewbench_status status = join(context, comm, seed, options);
        fputs(skewbench_message(context), stdout);
        CHECK(status == SKEWBENCH_OK);
    }
    CHECK(omp_get_max_threads() == threads);
    skewbench_close(context);
}

/* Two threads join at once on communicators of their own, one of them in the opposite order. */
static void check_two_communicators(char **strategies) {
    MPI_Comm comms[2];
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[0]);
    MPI_Comm_split(MPI_COMM_WORLD, rank_in(MPI_COMM_WORLD) == 0, -rank_in(MPI_COMM_WORLD),
                   &comms[1]);
#pragma omp parallel num_threads(2)
    check_results(comms[omp_get_thread_num()], strategies, 1);
}

/* The last rank alone makes the mistake. */
static void check_refusal(skewbench_context *context, skewbench_table table,
                          skewbench_options options, const char *message) {
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    bool is_last = rank_in(MPI_COMM_WORLD) == ranks - 1;
    skewbench_table empty = {0};
    skewbench_status status = skewbench_join(context, &empty, is_last ? &table : &empty,
                                             is_last ? &options : NULL, add_pairs, NULL);
    CHECK(status == (options.memory_limit ? SKEWBENCH_NO_MEMORY : SKEWBENCH_BAD_INPUT));
    CHECK(strstr(skewbench_message(context), message));
    CHECK(join(context, MPI_COMM_WORLD, 1, (skewbench_options){0}) == SKEWBENCH_OK);
}

static void check_arguments(void) {
    skewbench_context *context = NULL;
    CHECK(skewbench_open(MPI_COMM_NULL, &context) == SKEWBENCH_BAD_INPUT && !context);
    CHECK(skewbench_open(MPI_COMM_WORLD, rank_in(MPI_COMM_WORLD) ? &context : NULL) ==
          SKEWBENCH_BAD_INPUT);
    CHECK(skewbench_join(context, NULL, NULL, NULL, NULL, NULL) == SKEWBENCH_BAD_INPUT);
    CHECK(skewbench_open(MPI_COMM_WORLD, &context) == SKEWBENCH_OK);
    CHECK(skewbench_join(context, NULL, NULL, NULL, NULL, NULL) == SKEWBENCH_BAD_INPUT);
    const uint64_t no_row = SKEWBENCH_NO_ROW;
    const struct {
        skewbench_table table;
        skewbench_options options;
        const char *message;
    } cases[] = {
        {.table = {.rows = 1}, .message = "lacks keys or ids"},
        {.table = {1, &no_row, &no_row, NULL}, .message = "SKEWBENCH_NO_ROW"},
        {.options.type = (skewbench_join_type)TYPES, .message = "type is unknown"},
        {.options.threads = -1, .message = "negative"},
        {.options.strategy = "flow:sketch=0", .message = "flow:sketch takes"},
        {.options.exchange = "put", .message = "unknown exchange"},
        {.options.local_join = "merge", .message = "unknown local join"},
        {.options.type = SKEWBENCH_SEMI_JOIN, .message = "the ranks differ"},
        {.options.strategy = "auto:sample=9", .message = "the ranks differ"},
        {.options.memory_limit = 1, .message = "needs a memory limit of"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        check_refusal(context, cases[i].table, cases[i].options, cases[i].message);
    }
    skewbench_register_exchange(skewbench_registry_of(context),
                                &(skewbench_exchange){.name = "by-host"});
    check_refusal(context, (skewbench_table){0}, (skewbench_options){0}, "the name is taken");
    skewbench_close(context);
}

/* The allocator's functions are replaced, to fail the library's nth call and to find its leaks. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-*)
void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);
void __libc_free(void *block);

enum { MOST_BLOCKS = 128 };
static _Thread_local bool watches;
static _Thread_local long calls_to_failure;
static _Thread_local void *blocks[MOST_BLOCKS];

static void replace_block(const void *old, void *block) {
    for (size_t i = 0; watches && i < MOST_BLOCKS; i++) {
        if (blocks[i] == old) {
            blocks[i] = block;
            return;
        }
    }
}

static bool is_library(const void *caller) {
    Dl_info info;
    return watches && dladdr(caller, &info) && strstr(info.dli_fname, "libskewbench");
}

#define ALLOCATE(old, call)                                                                        \
    bool is_watched = is_library(__builtin_return_address(0));                                     \
    void *made = is_watched && --calls_to_failure == 0 ? NULL : (call);                            \
    if (is_watched && made) {                                                                      \
        replace_block(old, made);                                                                  \
    }                                                                                              \
    return made

void *malloc(size_t bytes) {
    ALLOCATE(NULL, __libc_malloc(bytes));
}

void *calloc(size_t count, size_t size) {
    ALLOCATE(NULL, __libc_calloc(count, size));
}

void *realloc(void *block, size_t bytes) {
    ALLOCATE(block, __libc_realloc(block, bytes));
}

void *aligned_alloc(size_t alignment, size_t bytes) {
    ALLOCATE(NULL, __libc_memalign(alignment, bytes));
}

void free(void *block) {
    replace_block(block, NULL);
    __libc_free(block);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-*)

/* Fails each of a join's allocations in turn, on one rank or on all. */
static void check_lack_of_memory(skewbench_options options, bool on_all) {
    long call = 1;
    for (skewbench_status status = SKEWBENCH_NO_MEMORY; status != SKEWBENCH_OK; call++) {
        calls_to_failure = on_all || rank_in(MPI_COMM_WORLD) == 1 ? call : 0;
        watches = true;
        skewbench_context *context = NULL;
        status = skewbench_open(MPI_COMM_WORLD, &context);
        check_same_on_all(MPI_COMM_WORLD, status);
        if (status == SKEWBENCH_OK) {
            register_two_choice(skewbench_registry_of(context));
            register_sort_merge(skewbench_registry_of(context));
            status = join(context, MPI_COMM_WORLD, 3, options);
            calls_to_failure = 0;
            CHECK(join(context, MPI_COMM_WORLD, 3, options) == SKEWBENCH_OK);
        }
        skewbench_close(context);
        watches = false;
        CHECK(status == SKEWBENCH_OK || status == SKEWBENCH_NO_MEMORY);
        for (size_t i = 0; i < MOST_BLOCKS; i++) {
            CHECK(!blocks[i]);
        }
    }
    CHECK(call > 10);
}

int main(int argc, char **argv) {
    skewbench_context *context = NULL;
    skewbench_status before_mpi = skewbench_open(MPI_COMM_WORLD, &context);
    bool is_concurrent = strcmp(argv[1], "communicators") == 0;
    int level = 0;
    MPI_Init_thread(&argc, &argv, is_concurrent ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED,
                    &level);
    CHECK(before_mpi == SKEWBENCH_BAD_INPUT);
    if (is_concurrent) {
        CHECK(level == MPI_THREAD_MULTIPLE);
        check_two_communicators(argv + 2);
    } else if (strcmp(argv[1], "results") == 0) {
        check_results(MPI_COMM_WORLD, argv + 2, 4);
    } else if (strcmp(argv[1], "memory") == 0) {
        for (int i = 2; i < argc; i++) {
            check_lack_of_memory((skewbench_options){SKEWBENCH_FULL_JOIN, argv[i],
                                                     .local_join = i % 3 ? "hash" : "sort-merge"},
                                 i % 2);
        }
    } else {
        check_arguments();
    }
    MPI_Finalize();
}
