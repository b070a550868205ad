/* libskewbench: distributed hash joins under skew, for MPI programs and for plug-ins.
 *
 * A program joins its own arrays with skewbench_join. A plug-in adds a strategy, an exchange or a
 * local join, either to `skewbench --plugin FILE` or to a program's context. Both build with
 *
 *     mpicc FILE.c $(pkg-config --cflags --libs skewbench)
 *
 * and a plug-in also with -shared -fPIC. Start every struct from zeros: a zero asks for the
 * default. A function that all ranks must call together says "Collective". */
#ifndef SKEWBENCH_H
#define SKEWBENCH_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define SKEWBENCH_API extern "C" __attribute__((visibility("default")))
#else
#define SKEWBENCH_API extern __attribute__((visibility("default")))
#endif

/* Structs may change from one version to the next, so plug-ins and programs are built for one. */
#define SKEWBENCH_VERSION "0.3.0"

/* The values are those of the command's exit statuses. */
typedef enum {
    SKEWBENCH_OK,
    SKEWBENCH_INVALID_PLAN, /* a strategy's plan cannot run, or would lose or repeat rows */
    SKEWBENCH_BAD_INPUT,
    SKEWBENCH_NO_MEMORY,
} skewbench_status;

typedef enum { SKEWBENCH_LEFT, SKEWBENCH_RIGHT } skewbench_side;

/* The last three give left rows alone. The last is SQL's NOT IN, in which a NULL on the right
 * leaves no row. */
typedef enum {
    SKEWBENCH_INNER_JOIN,
    SKEWBENCH_LEFT_JOIN,
    SKEWBENCH_RIGHT_JOIN,
    SKEWBENCH_FULL_JOIN,
    SKEWBENCH_SEMI_JOIN,
    SKEWBENCH_ANTI_JOIN,
    SKEWBENCH_NOT_IN_JOIN,
} skewbench_join_type;

/* Joining a program's arrays
 * ==========================
 *
 * The library neither prints nor ends the program: a failure on any rank becomes the same status
 * and message on all, and the context stays usable. Only a failure inside MPI or the OpenMP runtime
 * is fatal. Contexts share nothing, so under MPI_THREAD_MULTIPLE threads may each use one. */

typedef struct skewbench_context skewbench_context;

/* Makes a context on a duplicate of an intracommunicator, or sets it to NULL. Collective. */
SKEWBENCH_API skewbench_status skewbench_open(MPI_Comm comm, skewbench_context **context);

/* Frees the context, and the working memory that it keeps from one join to the next. Call it
 * before MPI_Finalize. It accepts NULL. Collective. */
SKEWBENCH_API void skewbench_close(skewbench_context *context);

/* Why the context's latest join failed, or "". */
SKEWBENCH_API const char *skewbench_message(const skewbench_context *context);

/* Stands for the missing half of a pair. */
#define SKEWBENCH_NO_ROW UINT64_MAX

/* One rank's rows of a table. The join copies them. */
typedef struct {
    size_t rows;
    const uint64_t *keys;
    const uint64_t *ids; /* any values but SKEWBENCH_NO_ROW; they need not be distinct */
    const bool *is_null; /* optional: the rows whose key is NULL, and so matches nothing */
} skewbench_table;

/* Takes a batch of output rows: the ids left[i] and right[i], for i below `count`. The arrays last
 * until it returns. With several threads, they call it at once. It must not call this library. */
typedef void skewbench_consumer(void *argument, const uint64_t *left, const uint64_t *right,
                                size_t count);

/* All ranks give the same type and names. They use the least of their limits and threads. */
typedef struct {
    skewbench_join_type type;
    const char *strategy;   /* as for --strategy, such as "flow:threshold=0.001"; default "auto" */
    const char *exchange;   /* as for --exchange */
    const char *local_join; /* as for --local-join */
    /* Bytes of working memory on a rank, besides the copy of its rows. A larger join takes several
     * passes. The default is 256 MiB, plus 64 bytes for each row of the fullest rank. */
    uint64_t memory_limit;
    int threads; /* default 1; also 1 under MPI_THREAD_SINGLE, and inside an OpenMP region */
} skewbench_options;

/* Joins two tables on equal keys. Each output row goes to the consumer of one rank, in no order.
 * `options` may be NULL. After a failure, discard any rows that were delivered. Collective. */
SKEWBENCH_API skewbench_status skewbench_join(skewbench_context *context,
                                              const skewbench_table *left,
                                              const skewbench_table *right,
                                              const skewbench_options *options,
                                              skewbench_consumer *consumer, void *argument);

/* Strategies
 * ==========
 *
 * A strategy turns statistics into a plan, which says where each row goes. It moves nothing, so it
 * serves every join type, and predictions for any number of nodes. Every rank calls it with the
 * same statistics, inside the timer, and must get the same plan: use no MPI, clock or state. */

typedef struct skewbench_plan skewbench_plan;
typedef struct skewbench_statistics skewbench_statistics;
typedef struct skewbench_spec skewbench_spec; /* the join that is being planned */

/* The statistics that are gathered for a strategy. It is charged for their time. */
typedef enum {
    SKEWBENCH_SIZES,   /* the tables' rows and bytes, which all the others include */
    SKEWBENCH_OVERLAP, /* the share of the larger table's rows that have a partner */
    SKEWBENCH_SAMPLE,  /* the keys that are frequent in a sample */
    SKEWBENCH_SKETCH,  /* the same, after each node's sample has passed a SpaceSaving sketch */
    SKEWBENCH_WEIGHTS, /* also keys that make many pairs, recounted if an error could overload */
    SKEWBENCH_BUCKETS, /* no keys, but the rows in each bucket of the hash range */
} skewbench_detection;

/* A number that users set with NAME:KEY=VALUE. Two names also steer the statistics: `sample`, the
 * rows drawn from each node (1,024 without it; for the overlap, from all nodes together), and
 * `sketch`, a sketch's counters (128). */
typedef struct {
    const char *name, *help;
    double value; /* the default; NAN if the strategy works one out for each join */
    double least, most;
    bool is_whole;
} skewbench_parameter;

enum { SKEWBENCH_MOST_PARAMETERS = 8 };

typedef struct skewbench_strategy {
    const char *name;
    skewbench_detection detection;
    /* The plan starts by hashing both sides, unless their storage makes that unnecessary. */
    void (*plan)(skewbench_plan *plan, const skewbench_statistics *statistics,
                 const skewbench_spec *spec);
    skewbench_parameter parameters[SKEWBENCH_MOST_PARAMETERS];
} skewbench_strategy;

/* The value of one of the strategy's parameters; NAN if it has none of that name. */
SKEWBENCH_API double skewbench_parameter_value(const skewbench_spec *spec, const char *name);
SKEWBENCH_API skewbench_join_type skewbench_type(const skewbench_spec *spec);

/* Arrays of two are indexed by skewbench_side. */
typedef struct {
    uint32_t nodes;
    uint32_t buckets;    /* equal parts of the hash range; each node has an equal run of them */
    uint64_t rows[2];    /* without those whose key is NULL */
    uint64_t nulls[2];   /* those */
    double row_bytes[2]; /* on average */
    double overlap;      /* under SKEWBENCH_OVERLAP */
    size_t keys;         /* how many frequent keys were found */
} skewbench_summary;

SKEWBENCH_API skewbench_summary skewbench_summarize(const skewbench_statistics *statistics);

typedef struct {
    size_t number; /* from 0, by most rows first */
    uint64_t key;
    double rows[2];        /* estimated */
    bool is_even[2];       /* whether those rows are stored evenly over the nodes */
    uint32_t node, bucket; /* where our own hash function puts it */
} skewbench_key;

/* A frequent key, by its number. Past the last, one that has no rows and that no plan accepts. */
SKEWBENCH_API skewbench_key skewbench_frequent_key(const skewbench_statistics *statistics,
                                                   size_t number);

/* A side's rows in a bucket, without those of frequent keys. They are counted under
 * SKEWBENCH_BUCKETS, and otherwise estimated. Past the last bucket, 0. */
SKEWBENCH_API double skewbench_bucket_rows(const skewbench_statistics *statistics,
                                           skewbench_side side, uint32_t bucket);

/* The rest change the plan. It is checked before it runs, so a mistake gets a message. If memory
 * runs out, they do not return: the join fails as a whole. */

/* Joins a frequent key on a grid of left_lines x right_lines distinct nodes, which are listed row
 * by row and are copied. Each left row is copied along one of the grid's rows, and each right row
 * along one of its columns, so every pair meets once. A grid of 1 x 1 just moves the key. */
SKEWBENCH_API void skewbench_plan_grid(skewbench_plan *plan, const skewbench_statistics *statistics,
                                       size_t number, uint32_t left_lines, uint32_t right_lines,
                                       const uint32_t *nodes);

/* Spreads one side's rows of a frequent key over all nodes, or lets them stay where they are, and
 * broadcasts the other side's. */
SKEWBENCH_API void skewbench_plan_spread(skewbench_plan *plan,
                                         const skewbench_statistics *statistics, size_t number,
                                         skewbench_side side, bool stays);

/* Sends all of one side to every node, and leaves the other where it is. */
SKEWBENCH_API void skewbench_plan_broadcast(skewbench_plan *plan, skewbench_side side);

/* Sends the hashed rows of each bucket to the node that the array names for it. It is copied. */
SKEWBENCH_API void skewbench_plan_buckets(skewbench_plan *plan, const uint32_t *nodes);

/* Drops a side's rows before they move, by a Bloom filter of the other side's keys. `matching` is
 * the share of them that are expected to have a partner. */
SKEWBENCH_API void skewbench_plan_filter(skewbench_plan *plan, const skewbench_spec *spec,
                                         skewbench_side side, double matching);

typedef enum {
    SKEWBENCH_NULLS_HASH, /* all to one node, as they go unless the plan says otherwise */
    SKEWBENCH_NULLS_SPREAD,
    SKEWBENCH_NULLS_STAY,
} skewbench_null_move;

/* Says where the rows with a NULL key go, if the join type emits them. */
SKEWBENCH_API void skewbench_plan_nulls(skewbench_plan *plan, skewbench_side side,
                                        skewbench_null_move move);

/* Exchanges
 * =========
 *
 * Rows travel in rounds of bounded size, and an exchange moves one round's messages. */

/* The arguments of an MPI_Alltoallv on MPI_UINT64_T. A rank sends nothing to itself. */
typedef struct {
    MPI_Comm comm;
    const uint64_t *send;
    const int *send_counts, *send_offsets;
    uint64_t *receive;
    const int *receive_counts, *receive_offsets;
    size_t most_words; /* no message of this round is longer; the same on all ranks */
} skewbench_round;

typedef struct skewbench_exchange {
    const char *name;
    /* Returns when this rank's messages have arrived, and `send` may be overwritten. `*state` is
     * the exchange's own for this communicator, and starts as NULL. Collective, on the main thread.
     */
    void (*move)(const skewbench_round *round, void **state);
    /* Optional: frees a state that is not NULL, before its communicator goes. Collective. */
    void (*close)(void *state);
} skewbench_exchange;

/* Local joins
 * ===========
 *
 * A rank cuts its rows into partitions by a hash of the key, and a local join finds the matches in
 * one of them. Outer, semi and anti joins follow from those matches. */

typedef struct {
    uint64_t key;
    uint64_t id; /* means nothing outside one call of the local join */
} skewbench_row;

typedef struct skewbench_output skewbench_output;

typedef struct skewbench_local_join {
    const char *name;
    /* Emits each pair of rows with equal keys once. Neither side is empty, and it may reorder both.
     * Threads call it at once, on different partitions. It returns false if it lacks memory. */
    bool (*join)(skewbench_row *left, size_t left_count, skewbench_row *right, size_t right_count,
                 skewbench_output *output);
} skewbench_local_join;

/* Says that each of these left rows matches each of these right rows. Call it on the thread that
 * was given `output`. */
SKEWBENCH_API void skewbench_emit(skewbench_output *output, const skewbench_row *left,
                                  size_t left_count, const skewbench_row *right,
                                  size_t right_count);

/* Registering
 * =========== */

typedef struct skewbench_registry skewbench_registry;

/* Opens the function that `--plugin FILE` calls, and records the version that it is built for:
 *
 *     SKEWBENCH_PLUGIN(registry) {
 *         skewbench_register_strategy(registry, &my_strategy);
 *     } */
#define SKEWBENCH_PLUGIN(registry)                                                                 \
    SKEWBENCH_API const char skewbench_plugin_version[];                                           \
    const char skewbench_plugin_version[] = SKEWBENCH_VERSION;                                     \
    SKEWBENCH_API void skewbench_plugin(skewbench_registry *);                                     \
    void skewbench_plugin(skewbench_registry *registry) /* NOLINT(bugprone-macro-parentheses) */

/* The registry in which a program's joins look up names. Every rank registers the same. */
SKEWBENCH_API skewbench_registry *skewbench_registry_of(skewbench_context *context);

/* The struct must last as long as the registry. Names, also those of parameters, are up to 31
 * small letters, digits and hyphens. A name that is taken or a missing function is refused, and the
 * command, or the context's next join, then fails with the reason. */
SKEWBENCH_API skewbench_status skewbench_register_strategy(skewbench_registry *registry,
                                                           const skewbench_strategy *strategy);
SKEWBENCH_API skewbench_status skewbench_register_exchange(skewbench_registry *registry,
                                                           const skewbench_exchange *exchange);
SKEWBENCH_API skewbench_status skewbench_register_local_join(skewbench_registry *registry,
                                                             const skewbench_local_join *join);

#endif
